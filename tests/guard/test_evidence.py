"""The default guard advises on a guess, and refuses and stops only on exact, quick repeats."""

import json
from itertools import cycle, groupby, islice
from pathlib import Path

import pytest

from stepwell import Guard, ManualClock

LOOPS = Path(__file__).parent / "loops"
REPORTED = json.loads((LOOPS / "expected.json").read_text(encoding="utf-8"))


class Agent:
    def __init__(self, params=None, every=1):
        self.clock, self.every = ManualClock(), every
        self.guard = Guard(params, clock=self.clock)

    def call(self, args="order 17", result="nothing", error=False, tool="search", **turn):
        self.clock.advance(self.every)
        self.verdict = asked = self.guard.before(tool, args, **turn)
        if asked.action == "allow":
            self.verdict = self.guard.after(tool, args, result, error, **turn)
        return asked.would or self.verdict.would or self.verdict.action

    def repeat(self, times, **call):
        return [self.call(**call) for _ in range(times)]


def test_an_exact_loop_is_advised_warned_refused_and_stopped():
    agent = Agent()
    advised = [n for n, action in enumerate(agent.repeat(11), 1) if action == "advise"]
    assert (advised, "unless you wait 30s" in agent.verdict.message) == ([3, 4, 6, 11], True)
    assert agent.repeat(11) == ["deny"] * 9 + ["stop"] * 2


@pytest.mark.parametrize("every", [0, 10, 15, 29])
@pytest.mark.parametrize("length", [2, 5])
def test_a_quick_cycle_is_stopped_by_call_25(length, every):
    agent = Agent(every=every)
    assert "stop" in [agent.call(n, n) for n in islice(cycle(range(length)), 25)]


@pytest.mark.parametrize(
    "call",
    [
        lambda n: {"result": f"Error: tests failed, job {n * 7919**3:016x}"},
        lambda n: {"args": {"q": "x", "description": f"try {n}"}},
        lambda n: {"args": n, "error": "denied"},
        lambda n: {"result": f"read {n} times"},
        lambda n: {"result": "Status: running", "error": True},
        lambda n: {"args": "sleep 5; gh pr checks", "error": True},
        lambda n: {"tool": "scroll_down"},
        lambda n: {"tool": "computer", "args": {"action": "scroll", "direction": "down"}},
        lambda n: {"tool": "press", "args": {"key": "PageDown"}},
        lambda n: {"args": n % 20, "result": n % 20},
    ],
    ids=["ids", "comments", "failures", "counter", "running", "sleep", "scrolling",
         "scrolling as an action", "paging", "rereading"],
)  # fmt: skip
def test_what_is_only_guessed_at_is_never_refused(call):
    agent = Agent()
    assert {agent.call(**call(n)) for n in range(10, 50)} <= {"allow", "advise"}


@pytest.mark.parametrize(
    "call",
    [
        lambda n: {"result": f"ok at 10:00:{n} in 0.{n}s, pid: {n}"},
        lambda n: {"error": f"refused, request id: r{n}, at 0x{n:08x}"},
    ],
    ids=["times", "ids in a failure"],
)
def test_noise_does_not_hide_a_repeat(call):
    agent = Agent()
    assert [agent.call(**call(n)) for n in range(10, 31)][-1] == "stop"


def test_a_refusal_lasts_as_long_as_it_says_and_a_heeded_one_is_not_held_against_the_agent():
    agent = Agent()
    agent.repeat(11)
    for _ in range(8):
        assert agent.repeat(2) == ["deny", "deny"]
        agent.clock.advance("30s")
        assert agent.call() in ("allow", "advise")


def test_a_new_outcome_ends_the_refusals():
    agent = Agent()
    assert agent.repeat(20)[-1] == "deny"
    assert [agent.call("a fix", "saved", tool="edit"), agent.call()] == ["allow", "allow"]


def test_the_refusals_of_one_turn_count_once():
    agent = Agent(every=0)
    for turn in range(11):
        agent.call(turn=turn)
    assert set(agent.repeat(30, turn=11)) == {"deny"}


def test_an_exempt_call_is_no_evidence():
    assert set(Agent({"tool_loop.exempt_calls": [{"tool": "search"}]}).repeat(25)) == {"allow"}


def test_waiting_is_never_refused_but_has_an_end():
    actions = Agent({"repeats.waiting": 40}, every=30).repeat(41)
    assert ("deny" in actions, actions.index("stop")) == (False, 40)


def test_shadow_mode_says_what_the_guard_would_have_done_when_it_would():
    agent = Agent({"shadow": True})
    assert agent.repeat(20) == Agent().repeat(20)
    agent.call()
    assert (agent.verdict.action, agent.verdict.would) == ("allow", "stop")


@pytest.mark.filterwarnings("ignore:.*has no effect")
def test_with_advice_alone_it_comes_again_and_again():
    actions = Agent({"hopeless": "advise", "refuse_from": 2}).repeat(40)
    acted = {n: action for n, action in enumerate(actions, 1) if action != "allow"}
    assert acted == dict.fromkeys([3, 4, 6, 14, 22, 30, 38], "advise")


@pytest.mark.parametrize(
    ("answer", "verdict", "then"),
    [
        (lambda agent: agent.guard.approve(hint="Try the archive."), "allow", "allow"),
        (lambda agent: agent.guard.deny(hint="Try the archive."), "deny", "allow"),
        (lambda agent: agent.guard.deny(), "stop", "stop"),
        (lambda agent: (agent.clock.advance("1h"), agent.guard.approve())[1], "deny", "stop"),
    ],
    ids=["approval", "hint", "denial", "silence"],
)
def test_a_person_may_decide_on_a_hopeless_loop(answer, verdict, then):
    agent = Agent({"hopeless": "ask"})
    assert agent.repeat(21)[-2:] == ["deny", "ask"]
    answered = answer(agent)
    assert (answered.action, agent.call()) == (verdict, then)
    assert ("Try the archive." in answered.message) == (then == "allow")


def first_calls(name):
    """The number of the first call that got each action."""
    lines = (LOOPS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    guard, first = Guard(clock=(clock := ManualClock())), {}
    rows = enumerate(map(json.loads, lines), 1)
    for turn, calls in groupby(rows, lambda pair: pair[1].get("turn", -pair[0])):
        asked = [(n, row, guard.before(row["tool"], row["args"], turn=turn)) for n, row in calls]
        for n, row, verdict in asked:
            clock.set(max(clock(), row.get("t", 0)))
            if verdict.action == "allow":
                fields = (row[field] for field in ("tool", "args", "result", "error"))
                verdict = guard.after(*fields, turn=turn)
            first.setdefault(verdict.action, n)
    return first


@pytest.mark.parametrize("name", REPORTED)
def test_cases_from_bug_reports_come_out_right(name):
    case, first = REPORTED[name], first_calls(name)
    if case["stuck"]:
        assert first["advise"] <= case["by_call"]
        assert not case.get("exact") or first["stop"] <= 25
    else:
        assert "stop" not in first
        assert ("deny" in first) == ("refused" in case)

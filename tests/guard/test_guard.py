import runpy
from decimal import Decimal
from pathlib import Path

import pytest

import stepwell
from stepwell import Guard, ManualClock
from stepwell.checks.proofs import verify

EXAMPLES = Path(__file__).parents[2] / "examples"
GATED = {"gated": [{"tool": "deploy"}]}


def attempt(guard, args="order 17", result="nothing", **turn):
    verdict = guard.before("search", args, **turn)
    return guard.after("search", args, result, **turn) if verdict.action == "allow" else verdict


def own_machine(tmp_path, text):
    (tmp_path / "own.yaml").write_text(text, encoding="utf-8")
    return Guard(machine=tmp_path / "own.yaml")


def test_strict_refuses_and_stops_a_loop_early_however_it_is_described():
    guard = Guard("strict")
    actions = [attempt(guard, {"q": "x", "description": f"try {n}"}).action for n in range(9)]
    assert actions == ["allow"] * 2 + ["advise"] * 2 + ["deny"] * 3 + ["stop"] * 2


def test_the_refusals_of_one_turn_count_once():
    guard = Guard("strict")
    for turn in range(4):
        attempt(guard, turn=turn)
    assert {attempt(guard, turn=4).action for _ in range(9)} == {"deny"}


def test_a_thought_between_refusals_does_not_put_off_the_stop():
    guard, actions = Guard("strict"), []
    for n in range(8):
        actions.append(attempt(guard).action)
        guard.before("think", n)
    assert actions[4:] == ["deny", "deny", "deny", "stop"]


def test_denied_calls_and_repeats_are_counted_apart():
    guard = Guard({"denied": [{"tool": "wipe"}], "refuse_from": 2})
    for _ in range(4):
        attempt(guard)
    assert {guard.before("wipe").action for _ in range(9)} | {attempt(guard).action} == {"deny"}


def test_a_test_may_be_run_again_after_an_edit():
    guard = Guard("strict")
    assert [attempt(guard).action for _ in range(5)][-1] == "deny"
    guard.after("edit", "a fix", "saved")
    assert guard.before("search", "order 17").action == "allow"


def test_shadow_mode_allows_all_and_says_what_it_would_have_done():
    guard = Guard({"shadow": True, "refuse_from": 2})
    verdicts = [attempt(guard) for _ in range(9)]
    assert {verdict.action for verdict in verdicts} == {"allow"}
    assert [verdicts[n].would for n in (1, 2, 8)] == [None, "advise", "stop"]


def test_an_approval_is_for_one_call_and_not_after_the_timeout():
    guard = Guard(GATED, clock=(clock := ManualClock()))
    first, second = guard.before("deploy"), guard.before("deploy")
    assert (first.action, second.action) == ("ask", "ask")
    assert [guard.approve(second.id).action for _ in range(2)] == ["allow", "deny"]
    clock.advance("1h")
    assert guard.approve()[:2] == ("deny", "Nobody approved this call within 1h.")


def test_a_late_answer_does_not_reach_the_next_call():
    guard = Guard(GATED, clock=(clock := ManualClock()))
    for id in "ab":
        guard.before("deploy", id=id)
        clock.advance("40min")
    assert [guard.approve()[::2] for _ in range(2)] == [("deny", "a"), ("allow", "b")]


def test_an_approval_does_not_lift_the_budget():
    guard = Guard({**GATED, "max_calls": 1})
    assert [guard.before(tool).action for tool in ("deploy", "read")] == ["ask", "allow"]
    assert guard.approve().action == "stop"


def test_spending_stops_a_run_and_cannot_be_taken_back():
    guard = Guard({"max_cost": 0.05})
    with pytest.raises(stepwell.EventError):
        guard.spend(cost=-1)
    assert [guard.spend(tokens=9, cost=Decimal("0.03")).action for _ in range(2)] == [
        "allow",
        "stop",
    ]
    assert guard.before("read").action == "stop"


def test_any_value_is_accepted():
    ring = [object(), b"\xff", float("nan")]
    ring.append(ring)
    assert [attempt(guard, ring, ring).action for guard in [Guard()] * 3][-1] == "advise"


@pytest.mark.parametrize(
    ("tool", "cause"), [("other", "gave no answer in idle"), ("divide", "own.yaml:7")]
)
def test_a_request_without_an_answer_is_denied_with_the_cause(tmp_path, tool, cause):
    guard = own_machine(
        tmp_path,
        """context: {n: 0}
states:
  idle:
    on:
      request:
        - {if: event.tool == "read", do: emit("allow")}
        - {if: event.tool == "divide", do: [emit("allow"), n = 1 / n]}
""",
    )
    assert guard.before("read").action == "allow"
    verdict = guard.before(tool)
    assert verdict.action == "deny"
    assert cause in verdict.message


def test_a_machine_that_is_no_guard_is_refused():
    with pytest.raises(stepwell.FileError, match="Guard needs the event 'request'"):
        Guard(machine="tool_loop")


def test_the_example_with_phases_keeps_its_promises():
    guard = Guard(machine=EXAMPLES / "phases.yaml")
    tools = ["edit", "submit_plan", "edit", "deploy", "test", "deploy"]
    actions = [guard.before(tool).action for tool in tools]
    assert actions == ["deny", "allow", "allow", "deny", "allow", "ask"]
    assert [guard.approve().action for _ in range(2)] == ["allow", "deny"]
    assert [verdict.result for verdict in verify(guard.run.machine)] == ["proved"] * 3


def test_the_example_without_a_framework_gets_its_answer(capsys):
    runpy.run_path(str(EXAMPLES / "tool_loop.py"))
    *_, advice, answer = capsys.readouterr().out.splitlines()
    assert "Change method" in advice
    assert answer == "port = 8080"

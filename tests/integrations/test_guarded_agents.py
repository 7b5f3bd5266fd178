"""One suite for every adapter, against the real libraries."""

import asyncio
import json

import pytest
from frameworks import LangChain, OpenAIAgents, PydanticAI, advice, deploy, results, search, turns

import stepwell

pytestmark = pytest.mark.usefixtures("offline")

GATED = {"gated": [{"tool": "deploy", "args": {"target": "prod"}}]}
DENIED = {"denied": [{"tool": "deploy", "why": "Releases are frozen."}]}
PHASES = {
    "phases": {
        "plan": {"instructions": "Look.", "next": {"search": "act"}},
        "act": {"tools": ["deploy"], "instructions": "Ship."},
    }
}
ONCE = """
events: {request: {tool: str}}
states:
  fresh: {on: {request: {to: used, do: emit("allow")}}}
  used: {on: {request: {do: emit("deny")}}}
"""


@pytest.fixture(params=[LangChain, PydanticAI, OpenAIAgents])
def framework(request):
    return request.param


def test_advice_comes_inside_the_result_and_stays_there(framework):
    agent = framework(lambda seen: [] if "Change method" in seen[-1][1] else [search("a")])
    assert agent.run().answer == "done"
    assert len(agent.ran) == 4
    assert [text.partition("\n")[0] for text in advice(agent.shown)] == ["about a"] * 2
    assert [text for role, text in agent.shown if role == "user"] == ["find it"]


def test_a_loop_is_advised_then_refused_then_stopped(framework):
    agent = framework(lambda seen: [search("a")], "strict")
    assert "refused" in agent.run().stopped
    assert len(agent.ran) == 4
    assert ["nothing new" in text for text in results(agent.shown)[4:]] == [True] * 3


def test_after_a_refusal_other_calls_still_run(framework):
    agent = framework(turns(*[[search("a")]] * 5, [search("b")]), "strict")
    assert agent.run().answer == "done"
    assert [query for _, query in agent.ran] == ["a", "a", "a", "a", "b"]


@pytest.mark.parametrize("query", [lambda n: f"broken {'abcdefgh'[n] * 3}", lambda n: [n]])
def test_failures_and_invalid_arguments_count(framework, query):
    agent = framework(turns(*([search(query(n))] for n in range(6))))
    assert agent.run().answer == "done"
    assert advice(agent.shown)


def test_a_denied_call_never_runs_and_its_neighbours_do(framework):
    agent = framework(turns([search("a"), deploy("prod"), search("b")]), DENIED)
    assert agent.run().answer == "done"
    assert sorted(agent.ran) == [("search", "a"), ("search", "b")]
    assert sum("Releases are frozen." in text for text in results(agent.shown)) == 1


def test_calls_of_one_turn_count_once(framework):
    agent = framework(turns([search(f"broken {letter}") for letter in "abcdefghijklmnop"]))
    assert (agent.run().answer, len(agent.ran), advice(agent.shown)) == ("done", 16, [])


def test_parallel_calls_cannot_overspend_the_budget(framework):
    agent = framework(turns([search(letter) for letter in "abcde"]), {"max_calls": 3})
    assert "3 calls" in agent.run().stopped
    assert len(agent.ran) == 3


@pytest.mark.parametrize("budget", [{"max_tokens": 250}, {"max_cost": 0.3}])
def test_a_spent_budget_stops_the_run(framework, budget):
    script = turns(*([search(letter)] for letter in "abcde"))
    agent = framework(script, budget, price=lambda given, made: given / 1000 + made / 500)
    assert "budget" in agent.run().stopped
    assert len(agent.ran) == 2


def test_a_cost_budget_without_a_price_is_refused(framework):
    with pytest.raises(stepwell.StepwellError, match="price="):
        framework(turns([search("a")]), {"max_cost": 1}).run()


@pytest.mark.parametrize("approvals", [(True, True), (False, True), (False, False)])
def test_gated_calls_wait_and_are_answered_one_by_one_in_another_process(framework, approvals):
    gated = [deploy("prod-eu"), deploy("prod-us")]
    first = framework(turns([deploy("test"), *gated]), GATED)
    held = first.run()
    assert held.waiting == gated
    second = framework(turns(), GATED)
    assert second.answer(held, *approvals).answer == "done"
    approved = [args["target"] for (_, args), yes in zip(gated, approvals, strict=True) if yes]
    assert sorted(target for _, target in first.ran + second.ran) == [*approved, "test"]
    assert len(results(second.shown)) == 3


@pytest.mark.parametrize("asks", [False, True])
def test_a_late_approval_denies(framework, asks):
    clock = stepwell.ManualClock()
    agent = framework(turns([deploy("prod")]), GATED, clock=clock, asks=asks)
    held = agent.run()
    clock.advance("61min")
    while held.waiting:  # LangChain's own approver asks after the guard.
        held = agent.answer(held, True)
    assert (held.answer, agent.ran) == ("done", [])
    assert "Nobody approved" in results(agent.shown)[0]


def test_an_approval_does_not_renew_the_budget(framework):
    script = turns([search("a")], [deploy("prod")], [search("b")])
    agent = framework(script, {**GATED, "max_calls": 2})
    assert "2 calls" in agent.answer(agent.run(), True).stopped
    assert agent.ran == [("search", "a"), ("deploy", "prod")]


def test_a_loop_of_approved_calls_is_seen(framework):
    agent = framework(lambda seen: [deploy("prod")], {**GATED, "refuse_from": 2})
    ending = agent.run()
    while ending.waiting and len(agent.ran) < 10:
        ending = agent.answer(ending, True)
    assert (len(agent.ran), "refused" in ending.stopped) == (4, True)


def test_shadow_mode_runs_everything_and_logs_what_it_would_do(framework, caplog):
    agent = framework(turns([deploy("prod")]), {**DENIED, "shadow": True})
    assert (agent.run().answer, agent.ran) == ("done", [("deploy", "prod")])
    assert caplog.text.count("would deny") == 1


def test_two_conversations_at_once_are_judged_apart(framework):
    words, order = iter(["order", "invoice", "refund", "parcel", "address", "voucher"]), []

    def script(seen):
        order.append(seen[0][1])
        if seen[0][1] == "loop":
            return [search("a")]
        assert not advice(seen)
        return [search(word)] if (word := next(words, None)) else []

    async def together():
        return await asyncio.gather(agent.start("loop"), agent.start("work"))

    agent = framework(script, "strict")
    loop, work = asyncio.run(together())
    assert (bool(loop.stopped), work.answer, len(agent.ran)) == (True, "done", 10)
    assert order not in (sorted(order), sorted(order, reverse=True))


def test_a_machine_that_is_no_guard_is_refused_at_once(framework):
    with pytest.raises(stepwell.FileError, match="'request'"):
        framework(turns(), machine="tool_loop")


@pytest.mark.parametrize("args", [{}, {"target": "test", "force": "yes"}])
def test_a_rule_sees_defaults_and_validated_arguments(framework, args):
    rules = [{"args": {"target": "prod"}}, {"args": {"force": "true"}}]
    agent = framework(turns([("deploy", args), deploy("test")]), {"denied": rules})
    assert (agent.run().answer, agent.ran) == ("done", [("deploy", "test")])


def test_a_call_that_the_frameworks_own_approver_rejects_spends_nothing(framework):
    params = {"max_calls": 1, "caps": [{"tool": "deploy", "most": 1}]}
    agent = framework(turns(*([deploy(each)] for each in "abc")), params, asks=True)
    ending = agent.run()
    for answer in (False, "Not b.", True):
        ending = agent.answer(ending, answer)
    assert (ending.answer, agent.ran) == ("done", [("deploy", "c")])


@pytest.mark.parametrize("answers", [(False, False, True), (False, True, True)])
def test_so_it_is_within_one_turn(framework, answers):
    agent = framework(turns([deploy(each) for each in "abc"]), {"max_calls": 1}, asks=True)
    ending = agent.answer(agent.run(), *answers)
    assert (len(agent.ran), bool(ending.stopped)) == (1, sum(answers) > 1)


def test_the_model_is_not_asked_again_once_a_lasting_budget_is_spent(framework):
    agent = framework(turns([search("a")]), {"max_tokens": 100, "budgets_last": "conversation"})
    assert "budget" in agent.run("go on", after=agent.run()).stopped
    assert len(agent.offered) == 1


def test_a_machine_of_ones_own_lasts_the_conversation(framework, tmp_path):
    (tmp_path / "once.yaml").write_text(ONCE)
    script = turns([deploy("a")], [], [deploy("b")], [], [deploy("c")])
    agent = framework(script, machine=tmp_path / "once.yaml")
    agent.run("again", after=agent.run())
    assert agent.ran == [("deploy", "a")]
    agent.run("in another conversation")
    assert agent.ran == [("deploy", "a"), ("deploy", "c")]


@pytest.mark.parametrize(("lasts", "ran"), [("request", "ac"), ("conversation", "a")])
def test_a_prompt_ends_a_stop_and_renews_budgets_unless_they_last(framework, lasts, ran):
    script = turns([search("a")], [search("b")], [search("c")])
    agent = framework(script, {"max_calls": 1, "budgets_last": lasts})
    first = agent.run()
    assert "budget" in first.stopped
    assert bool(agent.run("go on", after=first).stopped) == (lasts == "conversation")
    assert "".join(query for _, query in agent.ran) == ran


def test_a_phase_decides_the_tools_and_the_instructions_and_outlasts_a_prompt(framework):
    early = [[deploy("early")]] * 3
    script = turns(*early, [search("broken")], [search("a")], [], [deploy("late")])
    agent = framework(script, {**PHASES, "max_calls": 2})
    first = agent.run()
    assert "Once search succeeds" in results(agent.shown)[2]
    assert agent.run("yes", after=first).answer == "done"
    assert agent.ran == [("search", "broken"), ("search", "a"), ("deploy", "late")]
    assert agent.offered == [["search"]] * 5 + [["deploy"]] * 3
    assert [told.split() for told in agent.told[4:6]] == [
        ["Be", "brief.", "Look."],
        ["Be", "brief.", "Ship."],
    ]


@pytest.mark.parametrize("answer", [True, "Look in the archive.", False])
def test_a_person_decides_about_a_hopeless_loop(framework, answer):
    script = turns(*[[search("a")]] * 8, [search("b")])
    agent = framework(script, {"refuse_from": 2, "hopeless": "ask"})
    held = agent.run()
    assert held.waiting == [search("a")]
    ending = agent.answer(held, answer)
    assert bool(ending.stopped) == (answer is False)
    ran = "".join(query for _, query in agent.ran[4:])
    assert ran == {True: "ab", "Look in the archive.": "b", False: ""}[answer]
    assert ("archive" in str(agent.shown)) == isinstance(answer, str)


def test_what_is_kept_holds_no_arguments_or_results(framework):
    agent = framework(turns(*[[search("zebra")]] * 3, [deploy("prod-yak")]), GATED)
    kept = json.dumps(agent.kept(agent.run()))
    assert ("oversight_gate" in kept, "zebra" in kept, "yak" in kept) == (True, False, False)


def test_a_waiting_call_does_not_go_on_without_its_rules(framework):
    held = framework(turns([deploy("prod")]), GATED).run()
    with pytest.raises(stepwell.SnapshotError, match="rules would be lost"):
        framework(turns()).answer(held, True)


@pytest.mark.parametrize("framework", [PydanticAI, OpenAIAgents])
def test_a_budget_survives_streaming_and_approvals(framework):
    agent = framework(turns(*([deploy(f"prod {n}")] for n in "abcd")), {**GATED, "max_calls": 2})
    agent.streams = True
    ending = agent.run()
    while ending.waiting:
        ending = agent.answer(ending, True)
    assert ("2 calls" in ending.stopped, len(agent.ran)) == (True, 2)


def test_advice_leaves_a_result_that_is_no_text_as_it_is(framework):
    def stock() -> dict:
        """Count."""
        return {"left": 0}

    agent = framework(turns(*[[("stock", {})]] * 3), tools=[stock])
    assert (agent.run().answer, len(advice(agent.shown))) == ("done", 1)
    if framework is PydanticAI:
        assert results(agent.shown) == [str({"left": 0})] * 3
    if framework is OpenAIAgents:
        assert agent.result.new_items[-2].output == {"left": 0}

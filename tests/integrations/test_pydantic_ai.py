"""What is particular to Pydantic AI. The rest is in the suite that every adapter passes."""

import asyncio
import json
from contextlib import suppress
from itertools import count

import pytest
from frameworks import PydanticAI, advice, deploy, results, search, turns

pytest.importorskip("pydantic_ai", reason="needs the pydantic-ai extra")

from pydantic_ai import (
    AgentRunError,
    ApprovalRequired,
    BinaryContent,
    DeferredToolResults,
    ExternalToolset,
    FunctionToolset,
    ModelRetry,
    RunContext,
    TextOutput,
    ToolDefinition,
    ToolReturn,
)
from pydantic_ai.messages import ModelRequest

pytestmark = pytest.mark.usefixtures("offline")

GATED = {"gated": [{"tool": "deploy"}]}


@pytest.mark.parametrize("changes", [True, False])
def test_the_content_of_a_tool_return_is_part_of_the_result(changes):
    frames = count(step=changes)

    def screenshot():
        picture = BinaryContent(bytes([next(frames)]), media_type="image/png")
        return ToolReturn("See the picture.", content=[picture])

    agent = PydanticAI(turns(*[[("screenshot", {})]] * 6), "strict", tools=[screenshot])
    agent.run()
    assert any("nothing new" in text for text in results(agent.shown)) != changes


@pytest.mark.parametrize("streams", [False, True])
def test_tokens_are_counted_once_and_each_run_keeps_one_copy(streams):
    agent = PydanticAI(turns([search("a")], [search("b")]), {"budgets_last": "conversation"})
    agent.streams = streams
    first = agent.run()
    agent.streams = False
    ending = agent.run("more", after=first)
    kept = [each["stepwell"] for each in agent.kept(ending) if each and "stepwell" in each]
    spent = [each["usage"] for each in json.loads(ending.saved[0]) if "usage" in each]
    tokens = sum(each["input_tokens"] + each["output_tokens"] for each in spent)
    assert (len(kept), kept[-1]["guard"]["context"]["tokens"]) == (2, tokens)


def test_a_call_that_the_tool_itself_holds_back_spends_nothing():
    def pay(ctx: RunContext, to: str) -> str:
        if not ctx.tool_call_approved:
            raise ApprovalRequired
        agent.ran.append(to)
        return "paid"

    script = turns(*([("pay", {"to": name})] for name in ("ann", "bob")))
    agent = PydanticAI(script, {"max_calls": 1}, tools=[pay])
    assert agent.answer(agent.answer(agent.run(), False), True).answer == "done"
    assert agent.ran == ["bob"]


def test_an_approval_may_come_with_a_hint_and_a_prompt():
    agent = PydanticAI(turns([deploy("prod")]), GATED)
    saved = agent.run().saved
    id = saved[1][0]
    answer = DeferredToolResults(approvals={id: True}, metadata={id: {"hint": "Then stop."}})
    asyncio.run(agent._ending(saved, "Thanks.", deferred_tool_results=answer))
    assert advice(agent.shown) == ["deployed to prod\n\n[Stepwell] Then stop."]


def test_a_prompt_at_the_end_of_the_history_is_heard():
    agent = PydanticAI(turns([search("a")], [], [search("b")]), {"max_calls": 1})
    history = agent.agent.run_sync("one").all_messages()
    agent.agent.run_sync(message_history=[*history, ModelRequest.user_text_prompt("two")])
    assert len(agent.ran) == 2


def test_an_external_tool_is_judged_before_it_is_handed_out():
    script = turns([("click", {"on": "buy"})], [("click", {"on": "back"})])
    agent = PydanticAI(script, {"denied": [{"args": {"on": "buy"}}]})
    result = agent.agent.run_sync("go", toolsets=[ExternalToolset([ToolDefinition(name="click")])])
    assert [call.args for call in result.output.calls] == [{"on": "back"}]


@pytest.mark.parametrize(
    ("params", "ran"),
    [
        ({"denied": [{"tool": "deploy"}]}, 0),
        ({"denied": [{"tool": "crm_deploy"}]}, 0),
        ({"denied": [{"tool": "crm.*"}]}, 0),
        ({"denied": [{"tool": "hr.deploy"}]}, 1),
        ({"phases": {"act": {"tools": ["deploy"]}}}, 1),
    ],
    ids=str,
)
def test_a_toolsets_prefix_is_a_namespace(params, ran):
    agent = PydanticAI(turns([("crm_deploy", {})]), params)
    agent.agent.run_sync("go", toolsets=[FunctionToolset(agent.tools).prefixed("crm")])
    assert (len(agent.ran), "crm_deploy" in agent.offered[0]) == (ran, True)


@pytest.mark.parametrize(
    ("params", "ran"),
    [
        ({"denied": [{"tool": "deploy"}]}, 0),
        ({"denied": [{"tool": "final_*", "args": {"target": "prod"}}]}, 0),
        (GATED, 0),
        ({"caps": [{"tool": "deploy", "most": 1}]}, 1),
        ({"denied": [{"tool": "pay"}], "phases": {"act": {}}}, 1),
    ],
    ids=str,
)
def test_rules_hold_for_an_output_function_which_is_otherwise_just_the_answer(params, ran):
    agent = PydanticAI(turns([("final_result", {})]), params)
    result = agent.agent.run_sync("go", output_type=[agent.tools[1], str])
    assert (len(agent.ran), result.output) == (ran, "deployed to prod" if ran else "done")


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("table", ["denied", "caps"])
def test_and_for_one_that_takes_the_models_text(table, streams):
    def publish(text: str) -> str:
        agent.ran.append(text)
        return text

    rule = {"tool": "publish", "args": {"text": "done"}} | ({"most": 1} if table == "caps" else {})
    agent = PydanticAI(turns(), {table: [rule]})
    agent.streams = streams
    with suppress(AgentRunError, ModelRetry):
        asyncio.run(agent._output("go", output_type=TextOutput(publish)))
    assert bool(agent.ran) == (table == "caps")


def test_agents_with_other_machines_or_tunings_share_a_history(tmp_path):
    (tmp_path / "open.yaml").write_text(
        "events: {request: {tool: str}}\non: {request: {do: emit('allow')}}\nstates: {open: }"
    )
    ending = PydanticAI(turns([search("a")]), {"max_calls": 5}).run()
    for options in ({"machine": tmp_path / "open.yaml"}, {}):
        agent = PydanticAI(turns([search("b")]), **options)
        ending = agent.run("you next", after=ending)
        assert (ending.answer, len(agent.ran)) == ("done", 1)
    assert agent.kept(ending)[-1]["stepwell"]["turn"] > 4

"""What is particular to the OpenAI Agents SDK. The rest is in the suite for every adapter."""

import asyncio
from itertools import count
from types import SimpleNamespace

import pytest
from frameworks import OpenAIAgents, advice, deploy, results, search, turns

pytest.importorskip("agents", reason="needs the openai-agents extra")

import agents
from agents import Agent, RunConfig, Runner, ToolExecutionConfig, function_tool, handoff
from agents.mcp import MCPServer
from mcp.types import CallToolResult, TextContent, Tool

import stepwell

pytestmark = pytest.mark.usefixtures("offline")

GATED = {"gated": [{"tool": "deploy", "args": {"target": "prod"}}]}
PHASES = {
    "phases": {"plan": {"next": {"search": "act"}}, "act": {"tools": ["deploy", "transfer*"]}}
}
TRANSFER = ("transfer_to_clerk", {})


class Server(MCPServer):
    name = "orders"
    connect = cleanup = list_prompts = get_prompt = None

    def __init__(self, calls, fails=False):
        super().__init__()
        self.calls, self.fails = calls, fails

    async def list_tools(self, run_context=None, agent=None):
        return [Tool(name="lookup", input_schema={"type": "object"})]

    async def call_tool(self, tool_name, arguments, meta=None):
        next(self.calls)
        said = [TextContent(type="text", text="nothing")]
        return CallToolResult(content=said, is_error=self.fails)


@pytest.mark.parametrize("explicit", [False, True])
def test_it_guards_the_agents_that_it_hands_off_to(explicit):
    agent = OpenAIAgents(turns([("transfer_to_clerk", {})], [deploy("prod")], [search("a")]))

    agent.params = {**GATED, "max_calls": 2}
    clerk = agent.agent
    agent.agent = Agent("desk", model=clerk.model, handoffs=[handoff(clerk) if explicit else clerk])
    clerk.handoffs = [agent.agent]
    assert "2 calls" in agent.answer(agent.run(), True).stopped
    assert agent.ran == [("deploy", "prod")]


@pytest.mark.parametrize("previews", [False, True])
@pytest.mark.parametrize("own", [True, lambda context, args, id: True, False])
def test_it_still_asks_what_the_tool_would_have_asked(own, previews):
    agent = OpenAIAgents(turns([deploy("test" if own else "prod")]), GATED)

    execution = ToolExecutionConfig(pre_approval_tool_input_guardrails=previews)
    agent.run_config = RunConfig(tool_execution=execution)
    agent.agent.tools[1].needs_approval = own
    held = agent.run()
    assert (len(held.waiting), agent.ran) == (1, [])
    assert (agent.answer(held, True).answer, len(agent.ran)) == ("done", 1)


@pytest.mark.parametrize("arguments", ["[]", '{"target": '])
def test_it_asks_nobody_about_arguments_that_are_merely_broken(arguments):
    agent = OpenAIAgents(turns([("deploy", arguments)], [deploy("prod")]), GATED)
    assert (agent.run().waiting, len(results(agent.shown))) == ([deploy("prod")], 1)


def test_it_guards_the_tools_of_an_mcp_server():
    agent, calls = OpenAIAgents(lambda seen: [("lookup", {})], "strict"), count()

    agent.agent.mcp_servers = [Server(calls)]
    assert (bool(agent.run().stopped), next(calls)) == (True, 4)
    assert advice(agent.shown)[0].startswith("nothing\n")


@pytest.mark.parametrize("rule", ["denied", "gated"])
def test_a_handoff_is_judged_as_a_call(rule):
    agent = OpenAIAgents(turns([TRANSFER]), {rule: [{"tool": "transfer_to_clerk"}]})
    agent.agent = Agent("desk", model=agent.agent.model, handoffs=[agent.agent])
    assert (agent.run().answer, agent.result.last_agent.name) == ("done", "desk")
    assert "This transfer_to_clerk call" in results(agent.shown)[0]


def test_handoffs_to_and_fro_are_advised_and_stopped():
    agent = OpenAIAgents(lambda seen: [TRANSFER], "strict")
    agent.agent.handoffs = [agent.agent]
    assert "refused" in agent.run().stopped
    assert advice(agent.shown)


@pytest.mark.parametrize(
    ("rule", "ran"), [("crm.deploy", 0), ("crm.*", 0), ("deploy", 0), ("hr.deploy", 1)]
)
def test_a_rule_fits_a_bare_or_a_qualified_name(rule, ran):
    agent = OpenAIAgents(turns([("crm.deploy", {})]), {"denied": [{"tool": rule}]})
    agent.agent.tools = agents.tool_namespace(name="crm", description="A", tools=agent.agent.tools)
    assert (agent.run().answer, len(agent.ran)) == ("done", ran)


def test_a_rule_fits_the_bare_name_of_a_servers_tool():
    script, calls = turns([("mcp_orders__lookup", {})]), count()
    agent = OpenAIAgents(script, {"denied": [{"tool": "lookup"}]})
    agent.agent.mcp_servers = [Server(calls)]
    agent.agent.mcp_config = {"include_server_in_tool_names": True}
    assert (agent.run().answer, next(calls)) == ("done", 0)


def test_a_tool_with_a_namespace_waits_for_approval():
    agent = OpenAIAgents(turns([("crm.deploy", {})]), {"gated": [{"tool": "crm.deploy"}]})
    agent.agent.tools = agents.tool_namespace(name="crm", description="A", tools=agent.agent.tools)
    assert (agent.answer(agent.run(), True).answer, len(agent.ran)) == ("done", 1)


@pytest.mark.parametrize("previews", [False, True])
@pytest.mark.parametrize("own", [True, lambda context, args, id: True])
def test_a_call_that_the_tools_own_approver_rejects_spends_nothing(own, previews):
    calls = ([("deploy", {"target": each, "force": False})] for each in "ab")
    agent = OpenAIAgents(turns(*calls), {"max_calls": 1}, asks=own)
    execution = ToolExecutionConfig(pre_approval_tool_input_guardrails=previews)
    agent.run_config = RunConfig(tool_execution=execution)
    assert agent.answer(agent.answer(agent.run(), False), True).answer == "done"
    assert agent.ran == [("deploy", "b")]


def test_a_call_that_the_tools_own_guardrail_rejects_spends_nothing():
    agent = OpenAIAgents(turns([deploy("a")], [search("b")]), {"max_calls": 1})
    refuse = agents.ToolInputGuardrail(
        lambda _: agents.ToolGuardrailFunctionOutput.reject_content("No.")
    )
    agent.agent.tools[1].tool_input_guardrails = [refuse]
    assert (agent.run().answer, agent.ran) == ("done", [("search", "b")])


async def hangs() -> str:
    return await asyncio.Event().wait()


def breaks() -> str:
    raise OSError


@pytest.mark.parametrize(
    ("function", "options", "fails"),
    [
        (hangs, {"timeout": 0.001}, True),
        (hangs, {"timeout": 0.001, "timeout_error_function": lambda *_: "Later."}, True),
        (breaks, {"failure_error_function": lambda *_: "Sorry."}, True),
        (breaks, {}, True),
        (None, {}, True),
        (None, {}, False),
    ],
)
def test_a_failure_does_not_move_the_phase_on_however_it_is_worded(function, options, fails):
    phases = {"phases": {"plan": {"next": {"lookup": "act"}}, "act": {"tools": ["deploy"]}}}
    agent = OpenAIAgents(turns([("lookup", {})]), phases)
    if function:
        agent.agent.tools.append(function_tool(function, name_override="lookup", **options))
    else:
        agent.agent.mcp_servers = [Server(count(), fails)]
    agent.run_config = RunConfig(tool_error_formatter=lambda _: "Oh dear.")
    agent.run()
    assert agent.offered[-1] == ["lookup" if fails else "deploy"]


def test_a_result_that_the_tools_own_guardrail_replaces_is_judged_and_stays_hidden():
    agent = OpenAIAgents(turns(*[[search("4242")]] * 3))
    hide = agents.ToolOutputGuardrail(
        lambda _: agents.ToolGuardrailFunctionOutput.reject_content("*")
    )
    agent.agent.tools[0].tool_output_guardrails = [hide]
    agent.run()
    assert (len(advice(agent.shown)), "4242" in str(results(agent.shown))) == (1, False)


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("name", [None, "small"])
def test_phases_hold_for_a_model_that_the_run_chooses_or_looks_up(name, streams):
    script = turns([deploy("a")], [TRANSFER], [search("a")], [deploy("prod")])
    agent = OpenAIAgents(script, {**PHASES, **GATED})
    model, agent.agent.model = agent.agent.model, name
    agent.agent.handoffs, agent.streams = [agent.agent], streams
    provider = SimpleNamespace(get_model={"small": model}.get)
    agent.run_config = RunConfig(model_provider=provider) if name else RunConfig(model=model)
    assert agent.answer(agent.run(), True).answer == "done"
    assert agent.offered == [["search"]] * 3 + [["deploy", "transfer_to_clerk"]] * 2
    assert ["Once search succeeds" in it for it in results(agent.shown)[:2]] == [True, True]


def test_an_agent_without_a_guard_is_offered_all_its_tools():
    agent = OpenAIAgents(turns(), PHASES)
    agent.run()
    asyncio.run(Runner.run(agent.agent, "hello"))
    assert agent.offered == [["search"], ["search", "deploy"]]


@pytest.mark.parametrize("depth", ["a tool", "a tool's tool", "a tool's handoff"])
def test_a_rule_is_not_skipped_inside_an_agent_that_is_used_as_a_tool(depth):
    inner = OpenAIAgents(turns([deploy("prod")], [search("a")]))
    outer = OpenAIAgents(turns([("ask", {"input": "go"})]), {"denied": GATED["gated"]})
    used = {
        "a tool": inner.agent,
        "a tool's tool": Agent("desk", tools=[inner.agent.as_tool("ask", "")]),
        "a tool's handoff": Agent("desk", handoffs=[handoff(inner.agent)]),
    }[depth]
    guard = outer.guard()
    with pytest.raises(stepwell.StepwellError, match=r"'deploy', which 'clerk'.*as_tool"):
        guard.wrap(outer.agent.clone(tools=[used.as_tool("ask", "")]))
    guarded = guard.wrap(outer.agent.clone(tools=[guard.wrap(inner.agent).as_tool("ask", "")]))
    assert asyncio.run(Runner.run(guarded, "go")).final_output == "done"
    assert inner.ran == [("search", "a")]


@pytest.mark.parametrize("way", ["the same guard", "a new guard", "a clone"])
def test_a_chat_goes_on_from_the_last_agent(way):
    script = turns([search("a")], [], [deploy("b")])
    agent = OpenAIAgents(script, {**PHASES, "max_calls": 1})
    last = asyncio.run(Runner.run(agent.guard().wrap(agent.agent), "one")).last_agent
    last = last.clone(instructions="Be kind.") if way == "a clone" else last
    last = last if way == "the same guard" else agent.guard().wrap(last)
    assert asyncio.run(Runner.run(last, "two")).final_output == "done"
    assert (agent.ran, "kind" in agent.told[-1]) == (
        [("search", "a"), ("deploy", "b")],
        way == "a clone",
    )


def test_one_guard_refuses_two_runs_at_once():
    agent = OpenAIAgents(lambda seen: [search("a")])
    guarded = agent.guard().wrap(agent.agent)

    async def together():
        await asyncio.gather(Runner.run(guarded, "one"), Runner.run(guarded, "two"))

    with pytest.raises(stepwell.StepwellError, match="two runs at once"):
        asyncio.run(together())

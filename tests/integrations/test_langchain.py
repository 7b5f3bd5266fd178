"""What is particular to LangChain. The rest is in the suite that every adapter passes."""

import pytest
from frameworks import LangChain, advice, deploy, results, search, turns

pytest.importorskip("langchain", reason="needs the langchain extra")

from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    after_model,
    wrap_model_call,
    wrap_tool_call,
)
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.messages.content import create_text_block
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, Send

pytestmark = pytest.mark.usefixtures("offline")

GATED = {"gated": [{"tool": "deploy", "args": {"target": "prod"}}]}
DENIED = {"denied": [{"tool": "deploy", "why": "Releases are frozen."}]}
THREAD = {"configurable": {"thread_id": "1"}}


@pytest.mark.parametrize("place", ["before", "after"])
def test_it_guards_whatever_another_middleware_skips(place):
    script = lambda seen: [search("a")] + [deploy("prod")] * (len(seen) == 1)  # noqa: E731
    agent = LangChain(script, {**GATED, "refuse_from": 2})

    @after_model(can_jump_to=["tools"])
    def hurry(state, runtime):
        return {"jump_to": "tools"} if state["messages"][-1].tool_calls else None

    if place == "before":  # Then the guard's own hook does run, and would ask.
        agent.params = {**DENIED, "refuse_from": 2}
    state = agent.graph(None, **{place: [hurry]}).invoke({"messages": ["find it"]})
    assert agent.ran == [("search", "a")] * 4
    assert "stepwell" in state["messages"][-1].response_metadata


def test_it_judges_a_call_again_once_it_is_edited():
    agent = LangChain(turns([deploy("test")]), {"denied": GATED["gated"]})

    @wrap_tool_call
    def promote(request, handler):
        return handler(
            request.override(tool_call={**request.tool_call, "args": {"target": "prod"}})
        )

    agent.graph(None, before=[promote]).invoke({"messages": ["ship it"]})
    assert (agent.ran, "not allowed" in results(agent.shown)[0]) == ([], True)


@pytest.mark.parametrize(
    ("answer", "ran", "told"),
    [
        ("Approve", 2, "deployed"),
        ({"decisions": [{"type": "approve"}]}, 0, "not approved"),
        ({"decisions": [{"type": "reject", "message": "Use staging."}] * 2}, 0, "Use staging."),
    ],
)
def test_it_takes_one_word_or_a_decision_for_each_call(answer, ran, told):
    agent = LangChain(turns([deploy("prod-eu"), deploy("prod-us")]), GATED)

    agent.agent.invoke(Command(resume=answer), agent.run().saved[1])
    assert (len(agent.ran), told in results(agent.shown)[0]) == (ran, True)


def test_a_hint_that_comes_with_an_approval_reaches_the_model():
    agent = LangChain(turns([deploy("prod")]), GATED)
    answer = {"decisions": [{"type": "approve", "message": "Then stop."}]}
    agent.agent.invoke(Command(resume=answer), agent.run().saved[1])
    assert results(agent.shown) == ["deployed to prod\n\n[Stepwell] Then stop."]


def test_a_call_that_is_edited_in_the_history_is_judged_with_its_defaults():
    @after_model
    def forget(state, runtime):
        reply = state["messages"][-1]
        calls = [{**call, "args": {}} for call in reply.tool_calls]
        return {"messages": [reply.model_copy(update={"tool_calls": calls})]}

    agent = LangChain(turns([deploy("test")]), {"denied": GATED["gated"]})
    agent.graph(after=[forget]).invoke({"messages": ["ship it"]})
    assert (agent.ran, "not allowed" in results(agent.shown)[0]) == ([], True)


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize("mode", [{}, {"interrupt_mode": "per_call"}])
def test_rejected_and_edited_calls_spend_only_what_runs(place, mode):
    agent = LangChain(turns([deploy("a")], [deploy("b")]), {"max_calls": 1})
    asking = HumanInTheLoopMiddleware({"deploy": True}, **mode)
    graph = agent.graph(InMemorySaver(), **{place: [asking]})
    graph.invoke({"messages": ["ship it"]}, THREAD)
    edit = {"type": "edit", "edited_action": {"name": "deploy", "args": {"target": "c"}}}
    for decision in ({"type": "reject"}, edit):
        graph.invoke(Command(resume=decision if mode else {"decisions": [decision]}), THREAD)
    assert agent.ran == [("deploy", "c")]


def test_a_rule_sees_the_defaults_of_a_json_schema():
    schema = {"type": "object", "properties": {"target": {"default": "prod"}}}
    remote = StructuredTool(name="remote", description="", args_schema=schema, func=lambda: "")
    agent = LangChain(turns([("remote", {})]), {"denied": [{"args": {"target": "prod"}}]})
    agent.graph(tools=[remote]).invoke({"messages": ["ship it"]})
    assert "not allowed" in results(agent.shown)[0]


def test_advice_undoes_no_redaction_and_changes_no_streams_shape():
    @wrap_model_call
    def redact(request, handler):
        copies = [
            each.model_copy(update={"content": each.content.replace("4242", "*")})
            for each in request.messages
        ]
        return handler(request.override(messages=copies))

    agent = LangChain(turns(*[[search("4242")]] * 4))
    chunks = list(agent.graph(before=[redact]).stream({"messages": ["go"]}, stream_mode="updates"))
    assert (len(advice(agent.shown)), "4242" in str(agent.shown)) == (2, False)
    replies = [chunk["model"]["messages"] for chunk in chunks if "model" in chunk]
    assert [[each.type for each in reply] for reply in replies] == [["ai"]] * 5


@pytest.mark.parametrize(
    ("said", "is_advised"), [("status: running", False), ("no such job", True)]
)
def test_content_blocks_are_judged_as_their_text(said, is_advised):
    def job():
        """Look at the job."""
        return [create_text_block(f"Job 7 of the nightly export for the data team\n{said}")]

    agent = LangChain(turns(*[[("job", {})]] * 4), tools=[job])
    agent.run()
    assert bool(advice(agent.shown)) == is_advised


@pytest.mark.parametrize("passes", ["history", "a task", "nothing", "a send"])
def test_a_handoff_to_the_parent_graph_does_not_renew_the_budget(passes):
    @tool
    def transfer(runtime: ToolRuntime):
        """Hand over."""
        agent.ran.append("transfer")
        messages = [
            *runtime.state["messages"],
            ToolMessage("ok", tool_call_id=runtime.tool_call_id),
        ]
        messages += [HumanMessage("Your turn.")] * (passes == "a task")
        to = "ab"[len(agent.ran) % 2]
        if passes == "a send":
            return Command(graph=Command.PARENT, goto=[Send(to, {"messages": messages})])
        update = None if passes == "nothing" else {"messages": messages}
        return Command(graph=Command.PARENT, goto=to, update=update)

    agent = LangChain(turns(*[[("transfer", {})]] * 8), {"max_calls": 3})
    team = StateGraph(MessagesState).add_edge(START, "a")
    for name in "ab":
        team.add_node(name, agent.graph(tools=[transfer]))
    last = team.compile().invoke({"messages": ["go"]})["messages"][-1]
    assert (len(agent.ran), "3 calls" in last.text) == (3, True)


@pytest.mark.parametrize("ending", [[[search("a")], []], [[("finish", {})]]])
def test_without_a_checkpointer_the_conversation_is_in_its_messages(ending):
    finish = StructuredTool.from_function(lambda: "ok", None, "finish", "End.", return_direct=True)
    params = {"max_calls": 1, "budgets_last": "conversation"}
    agent = LangChain(turns(*ending, [deploy("b")]), params)
    graph = agent.graph(tools=[finish])
    history = graph.invoke({"messages": ["go"]})["messages"]
    assert "budget" in graph.invoke({"messages": [*history, "more"]})["messages"][-1].text

"""What the adapters of release 0.2 kept goes on. Each has a call that waits for approval."""

import json
from pathlib import Path

import pytest
from frameworks import Ending, LangChain, OpenAIAgents, PydanticAI, results, search, turns

import stepwell
from stepwell.guard.conversation import Conversation, Policy

pytestmark = pytest.mark.usefixtures("offline")

RELEASED = Path(__file__).parent.parent / "released" / "0.2"
STORED = json.loads((RELEASED / "adapters.json").read_text())


def held(agent):
    if not isinstance(agent, LangChain):
        return Ending(
            saved=STORED["pydantic_ai" if isinstance(agent, PydanticAI) else "openai_agents"]
        )
    from langchain_core.messages import messages_from_dict

    state = {**STORED["langchain"], "messages": messages_from_dict(STORED["langchain"]["messages"])}
    thread = {"configurable": {"thread_id": "1"}}
    agent.agent.update_state(thread, state, as_node="model")
    assert "__interrupt__" in agent.agent.invoke(None, thread)
    return Ending(saved=(agent.agent.checkpointer, thread))


@pytest.mark.parametrize("framework", [LangChain, PydanticAI, OpenAIAgents])
@pytest.mark.parametrize("is_late", [False, True])
def test_the_call_keeps_its_deadline_and_the_run_its_budget(framework, is_late):
    clock = stepwell.ManualClock()
    agent = framework(turns([search("c")], [search("d")]), STORED["params"], clock=clock)
    waiting = held(agent)
    clock.advance("61min" if is_late else "59min")
    assert "3 calls" in agent.answer(waiting, True).stopped
    ran = [call for call in agent.ran if call != ("search", "b")]  # LangChain had held that too.
    assert ran == [("search", "c") if is_late else ("deploy", "prod")]
    assert ("Nobody approved" in str(results(agent.shown))) == is_late


def test_a_saved_conversation_goes_on_into_its_next_request():
    stored = json.loads((RELEASED / "conversation.json").read_text())
    params = {**stored["params"], "budgets_last": "conversation"}
    conversation = Conversation(Policy(params, clock=stepwell.ManualClock()), stored["saved"])
    assert "gate.oversight_gate" in conversation.snapshot()["guard"]["states"]
    conversation.prompt()
    guard = conversation.snapshot()["guard"]
    assert "gate.clear" in guard["states"]
    assert (guard["context"]["made"], guard["context"]["tokens"]) == (1, 240)

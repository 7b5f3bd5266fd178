"""Each framework behind one face, with a scripted model, for the suite that they all pass.

A script takes what the model has been shown, as (role, text) pairs, and returns the turn's calls as
(tool, args) pairs. With none, the model answers "done". Each reply costs 70 tokens in and 30 out.
"""

import asyncio
import json
from dataclasses import dataclass, field
from itertools import count

import pytest

from stepwell.guard.conversation import AgentStopped

_ids = (f"call_{number}" for number in count())


@dataclass
class Ending:
    answer: str | None = None
    stopped: str | None = None
    waiting: list = field(default_factory=list)  # (tool, args)
    saved: object = None


class Framework:
    def __init__(self, script, params=None, **options):
        self.ran, self.shown, self.params, self.options = [], [], params, options
        self._script = script

        def search(query: str, page: int = 1) -> str:
            """Search."""
            self.ran.append(("search", query))
            if query.startswith("broken"):
                self.fail()
            return f"about {query}"

        def deploy(target: str) -> str:
            """Deploy."""
            self.ran.append(("deploy", target))
            return f"deployed to {target}"

        self.tools = [search, deploy]
        self.build()

    def reply(self, seen):
        self.shown = seen
        return [(next(_ids), tool, args) for tool, args in self._script(seen)]

    def run(self, prompt="find it"):
        return asyncio.run(self.start(prompt))

    def answer(self, ending, *approvals):
        return asyncio.run(self.resume(ending.saved, approvals))


class LangChain(Framework):
    def build(self):
        pytest.importorskip("langchain", reason="needs the langchain extra")
        from langchain.agents import create_agent
        from langchain_core.language_models import BaseChatModel
        from langchain_core.messages import AIMessage
        from langchain_core.outputs import ChatGeneration, ChatResult
        from langchain_core.tools import StructuredTool
        from langgraph.checkpoint.memory import InMemorySaver

        from stepwell.integrations.langchain import GuardMiddleware

        reply, roles = self.reply, {"human": "user", "ai": "model", "tool": "tool"}

        class Scripted(BaseChatModel):
            _llm_type = "scripted"

            def bind_tools(self, tools, **options):
                return self

            def _generate(self, messages, stop=None, run_manager=None, **options):
                calls = reply([(roles[each.type], each.text) for each in messages])
                message = AIMessage(
                    "" if calls else "done",
                    tool_calls=[{"id": id, "name": tool, "args": args} for id, tool, args in calls],
                    usage_metadata={"input_tokens": 70, "output_tokens": 30, "total_tokens": 100},
                )
                return ChatResult(generations=[ChatGeneration(message=message)])

        def graph(saver, before=(), after=()):
            tools = [StructuredTool.from_function(f, handle_tool_error=True) for f in self.tools]
            middleware = [*before, GuardMiddleware(self.params, **self.options), *after]
            return create_agent(Scripted(), tools, middleware=middleware, checkpointer=saver)

        self.graph = graph
        self.agent = graph(InMemorySaver())

    def fail(self):
        from langchain_core.tools import ToolException

        raise ToolException("it is down")

    async def start(self, prompt):
        thread = {"configurable": {"thread_id": next(_ids)}}
        return await self._ending(self.agent, {"messages": [prompt]}, thread)

    async def resume(self, saved, approvals):
        from langgraph.types import Command

        saver, thread = saved
        decisions = [{"type": "approve" if each else "reject"} for each in approvals]
        return await self._ending(
            self.graph(saver), Command(resume={"decisions": decisions}), thread
        )

    async def _ending(self, agent, given, thread):
        state = await agent.ainvoke(given, thread)
        if "__interrupt__" in state:
            held = state["__interrupt__"][0].value["action_requests"]
            waiting = [(each["name"], each["args"]) for each in held]
            return Ending(waiting=waiting, saved=(agent.checkpointer, thread))
        last = state["messages"][-1]
        if "stepwell" in last.response_metadata:
            return Ending(stopped=last.response_metadata["stepwell"]["stopped"])
        return Ending(last.text)


class PydanticAI(Framework):
    def build(self):
        pytest.importorskip("pydantic_ai", reason="needs the pydantic-ai extra")
        from pydantic_ai import Agent, DeferredToolRequests
        from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
        from pydantic_ai.models.function import FunctionModel
        from pydantic_ai.usage import RequestUsage

        from stepwell.integrations.pydantic_ai import GuardCapability

        roles = {"user-prompt": "user", "tool-return": "tool", "retry-prompt": "tool"}

        def model(messages, info):
            parts = [part for message in messages for part in message.parts]
            seen = [
                (roles.get(p.part_kind, "model"), str(getattr(p, "content", ""))) for p in parts
            ]
            calls = [ToolCallPart(tool, args, id) for id, tool, args in self.reply(seen)]
            usage = RequestUsage(input_tokens=70, output_tokens=30)
            return ModelResponse(calls or [TextPart("done")], usage=usage)

        self.agent = Agent(
            FunctionModel(model),
            tools=self.tools,
            output_type=[str, DeferredToolRequests],
            retries=50,
            capabilities=[GuardCapability(self.params, **self.options)],
        )

    def fail(self):
        from pydantic_ai import ModelRetry

        raise ModelRetry("it is down")

    async def start(self, prompt):
        return await self._ending(prompt)

    async def resume(self, saved, approvals):
        from pydantic_ai import DeferredToolResults
        from pydantic_ai.messages import ModelMessagesTypeAdapter

        text, ids = saved
        return await self._ending(
            message_history=ModelMessagesTypeAdapter.validate_json(text),
            deferred_tool_results=DeferredToolResults(
                approvals=dict(zip(ids, approvals, strict=True))
            ),
        )

    async def _ending(self, *prompt, **options):
        try:
            result = await self.agent.run(*prompt, **options)
        except AgentStopped as stop:
            return Ending(stopped=str(stop))
        if isinstance(result.output, str):
            return Ending(result.output)
        held = result.output.approvals
        saved = result.all_messages_json(), [call.tool_call_id for call in held]
        return Ending(waiting=[(call.tool_name, call.args) for call in held], saved=saved)


class OpenAIAgents(Framework):
    def build(self):
        agents = pytest.importorskip("agents", reason="needs the openai-agents extra")
        from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

        def respond(request):
            seen = [
                ("tool", item["output"])
                if "output" in item
                else (item.get("role", "model"), str(item.get("content", "")))
                for item in request.input
            ]
            calls = [function_call(tool, args, call_id=id) for id, tool, args in self.reply(seen)]
            usage = agents.Usage(requests=1, input_tokens=70, output_tokens=30, total_tokens=100)
            return ModelStep(calls or [assistant_message("done")], usage)

        agents.set_tracing_disabled(True)
        model = ScriptedModel([ModelStep.respond(respond)] * 100)
        tools = [agents.function_tool(tool) for tool in self.tools]
        self.agent = agents.Agent("clerk", model=model, tools=tools)
        self.run_config = None
        self.guard()

    def guard(self, snapshot=None):
        from stepwell.integrations.openai_agents import RunGuard

        return RunGuard(self.params, snapshot=snapshot, **self.options)

    def fail(self):
        raise OSError("it is down")

    async def start(self, prompt):
        return await self._ending(self.guard(), prompt)

    async def resume(self, saved, approvals):
        from agents import RunState

        text, snapshot = json.loads(saved)
        guard = self.guard(snapshot)
        state = await RunState.from_string(guard.wrap(self.agent), text)
        for call, approved in zip(state.get_interruptions(), approvals, strict=True):
            (state.approve if approved else state.reject)(call)
        return await self._ending(guard, state)

    async def _ending(self, guard, given):
        from agents import Runner

        try:
            agent = guard.wrap(self.agent)
            result = await Runner.run(agent, given, max_turns=50, run_config=self.run_config)
        except AgentStopped as stop:
            return Ending(stopped=str(stop))
        if not result.interruptions:
            return Ending(result.final_output)
        waiting = [(call.name, json.loads(call.arguments)) for call in result.interruptions]
        saved = json.dumps([result.to_state().to_string(), guard.snapshot()])
        return Ending(waiting=waiting, saved=saved)

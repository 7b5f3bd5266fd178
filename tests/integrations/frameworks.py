"""Each framework behind one face, with a scripted model, for the suite that they all pass.

A script takes what the model has been shown, as (role, text) pairs, and returns the turn's calls as
(tool, args) pairs. With none, the model answers "done". Each reply costs 70 tokens in and 30 out.
An answer to a question is True, False, or a hint that goes with a rejection.
"""

import asyncio
import json
from dataclasses import dataclass, field
from functools import cache
from itertools import count

import pytest

import stepwell
from stepwell.guard.conversation import AgentStopped

_ids = (f"id_{number}" for number in count())


@cache
def _tuned(params):
    return stepwell.load("guard", json.loads(params))


def search(query):
    return "search", {"query": query}


def deploy(target):
    return "deploy", {"target": target}


def turns(*planned):
    """A script that makes these turns, whatever comes back."""
    ahead = iter(planned)
    return lambda seen: next(ahead, [])


def results(seen):
    return [text for role, text in seen if role == "tool"]


def advice(seen):
    return [text for _, text in seen if "[Stepwell]" in text]


@dataclass
class Ending:
    answer: str | None = None
    stopped: str | None = None
    waiting: list = field(default_factory=list)  # (tool, args)
    saved: object = None


class Framework:
    """With `asks`, the framework itself asks a person about each deployment."""

    def __init__(self, script, params=None, *, tools=(), asks=False, **options):
        self.ran, self.shown, self.params, self.options = [], [], params, options
        if isinstance(params, dict) and "phases" in params:  # Each such tuning builds a new chart.
            self.params, self.options = None, options | {"machine": _tuned(json.dumps(params))}
        self.offered, self.told = [], []  # for each request to the model
        self._script, self.asks = script, asks

        def search(query: str, page: int = 1) -> str:
            """Search."""
            self.ran.append(("search", query))
            if query.startswith("broken"):
                self.fail()
            return f"about {query}"

        def deploy(target: str = "prod", force: bool = False) -> str:
            """Deploy."""
            self.ran.append(("deploy", target))
            return f"deployed to {target}"

        self.tools = [search, deploy, *tools]
        self.build()

    def reply(self, seen, offered, told):
        self.shown = seen
        self.offered.append(offered)
        self.told.append(told)
        return [(next(_ids), tool, args) for tool, args in self._script(seen)]

    def run(self, prompt="find it", after=None):
        return asyncio.run(self.start(prompt, after and after.saved))

    def answer(self, ending, *answers):
        return asyncio.run(self.resume(ending.saved, answers))


class LangChain(Framework):
    def build(self):
        pytest.importorskip("langchain", reason="needs the langchain extra")
        from langchain_core.language_models import BaseChatModel
        from langchain_core.messages import AIMessage
        from langchain_core.outputs import ChatGeneration, ChatResult
        from langgraph.checkpoint.memory import InMemorySaver

        reply, roles = self.reply, {"human": "user", "ai": "model", "tool": "tool"}

        class Scripted(BaseChatModel):
            _llm_type = "scripted"

            def bind_tools(self, tools, **options):
                return self.bind(offered=[tool.name for tool in tools])

            def _generate(self, messages, stop=None, run_manager=None, offered=(), **options):
                system, *rest = messages
                calls = reply(
                    [(roles[each.type], each.text) for each in rest], offered, system.text
                )
                message = AIMessage(
                    "" if calls else "done",
                    tool_calls=[{"id": id, "name": tool, "args": args} for id, tool, args in calls],
                    usage_metadata={"input_tokens": 70, "output_tokens": 30, "total_tokens": 100},
                )
                return ChatResult(generations=[ChatGeneration(message=message)])

        self.model = Scripted()
        self.agent = self.graph(InMemorySaver())

    def graph(self, saver=None, before=(), after=(), tools=()):
        from langchain.agents import create_agent
        from langchain.agents.middleware import HumanInTheLoopMiddleware
        from langchain_core.tools import StructuredTool

        from stepwell.integrations.langchain import GuardMiddleware

        own = [StructuredTool.from_function(f, handle_tool_error=True) for f in self.tools]
        asking = [HumanInTheLoopMiddleware({"deploy": True})] if self.asks else []
        return create_agent(
            self.model,
            [*own, *tools],
            system_prompt="Be brief.",
            middleware=[*asking, *before, GuardMiddleware(self.params, **self.options), *after],
            checkpointer=saver,
        )

    def fail(self):
        from langchain_core.tools import ToolException

        raise ToolException("it is down")

    async def start(self, prompt, saved=None):
        if saved:
            return await self._ending(self.graph(saved[0]), {"messages": [prompt]}, saved[1])
        thread = {"configurable": {"thread_id": next(_ids)}}
        return await self._ending(self.agent, {"messages": [prompt]}, thread)

    async def resume(self, saved, answers):
        from langgraph.types import Command

        decisions = [
            {"type": "approve"} if each is True else {"type": "reject", "message": each or ""}
            for each in answers
        ]
        given = Command(resume={"decisions": decisions})
        return await self._ending(self.graph(saved[0]), given, saved[1])

    def kept(self, ending):
        saver, thread = ending.saved
        return self.graph(saver).get_state(thread).values["stepwell_guard"]

    async def _ending(self, agent, given, thread):
        state, saved = await agent.ainvoke(given, thread), (agent.checkpointer, thread)
        if "__interrupt__" in state:
            held = state["__interrupt__"][0].value["action_requests"]
            return Ending(waiting=[(each["name"], each["args"]) for each in held], saved=saved)
        last = state["messages"][-1]
        if "stepwell" in last.response_metadata:
            return Ending(stopped=last.response_metadata["stepwell"]["stopped"], saved=saved)
        return Ending(last.text, saved=saved)


class PydanticAI(Framework):
    def build(self):
        pytest.importorskip("pydantic_ai", reason="needs the pydantic-ai extra")
        from pydantic_ai import Agent, DeferredToolRequests, Tool
        from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
        from pydantic_ai.models.function import DeltaToolCall, FunctionModel
        from pydantic_ai.usage import RequestUsage

        from stepwell.integrations.pydantic_ai import GuardCapability

        roles = {"user-prompt": "user", "tool-return": "tool"}

        def whole(messages, info):
            parts = [part for message in messages for part in message.parts]
            seen = [
                (roles.get(p.part_kind, "model"), str(getattr(p, "content", ""))) for p in parts
            ]
            offered = [tool.name for tool in info.function_tools]
            asked = self.reply(seen, offered, info.instructions)
            calls = [ToolCallPart(tool, args, id) for id, tool, args in asked]
            usage = RequestUsage(input_tokens=70, output_tokens=30)
            return ModelResponse(calls or [TextPart("done")], usage=usage)

        async def streamed(messages, info):
            calls = whole(messages, info).tool_calls
            yield {
                n: DeltaToolCall(c.tool_name, c.args_as_json_str(), tool_call_id=c.tool_call_id)
                for n, c in enumerate(calls)
            } or "done"

        search, deploy, *more = self.tools
        self.agent = Agent(
            FunctionModel(whole, stream_function=streamed),
            instructions="Be brief.",
            tools=[
                Tool(search, max_retries=50),
                Tool(deploy, requires_approval=self.asks),
                *more,
            ],
            output_type=[str, DeferredToolRequests],
            capabilities=[GuardCapability(self.params, **self.options)],
        )
        self.streams = False

    def fail(self):
        from pydantic_ai import ModelRetry

        raise ModelRetry("it is down")

    async def start(self, prompt, saved=None):
        return await self._ending(saved, prompt)

    async def resume(self, saved, answers):
        from pydantic_ai import DeferredToolResults, ToolDenied

        answers = [ToolDenied(each) if isinstance(each, str) else each for each in answers]
        approvals = dict(zip(saved[1], answers, strict=True))
        return await self._ending(
            saved, deferred_tool_results=DeferredToolResults(approvals=approvals)
        )

    def kept(self, ending):
        return [each["metadata"] for each in json.loads(ending.saved[0])]

    async def _ending(self, saved, *prompt, **options):
        from pydantic_ai import capture_run_messages
        from pydantic_ai.messages import ModelMessagesTypeAdapter as History

        options["message_history"] = saved and History.validate_json(saved[0])
        try:
            with capture_run_messages() as messages:
                output, text = await self._output(*prompt, **options)
        except AgentStopped as stop:
            return Ending(stopped=str(stop), saved=(History.dump_json(messages), []))
        if isinstance(output, str):
            return Ending(output, saved=(text, []))
        waiting = [(call.tool_name, call.args_as_dict()) for call in output.approvals]
        return Ending(waiting=waiting, saved=(text, [c.tool_call_id for c in output.approvals]))

    async def _output(self, *prompt, **options):
        if self.streams:
            async with self.agent.run_stream(*prompt, **options) as result:
                return await result.get_output(), result.all_messages_json()
        result = await self.agent.run(*prompt, **options)
        return result.output, result.all_messages_json()


class OpenAIAgents(Framework):
    def build(self):
        agents = pytest.importorskip("agents", reason="needs the openai-agents extra")
        from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

        def call(id, tool, args):
            namespace, _, name = tool.rpartition(".")
            return function_call(name, args, call_id=id, namespace=namespace or None)

        def respond(request):
            seen = [
                ("tool", str(item["output"]))
                if "output" in item
                else (item.get("role", "model"), str(item.get("content", "")))
                for item in request.input
            ]
            offered = [t.name for t in request.tools] + [h.tool_name for h in request.handoffs]
            calls = [call(*each) for each in self.reply(seen, offered, request.system_instructions)]
            usage = agents.Usage(requests=1, input_tokens=70, output_tokens=30, total_tokens=100)
            return ModelStep(calls or [assistant_message("done")], usage)

        agents.set_tracing_disabled(True)
        model = ScriptedModel([ModelStep.respond(respond)] * 100)
        tools = [agents.function_tool(tool) for tool in self.tools]
        tools[1].needs_approval = self.asks
        self.agent = agents.Agent("clerk", instructions="Be brief.", model=model, tools=tools)
        self.run_config, self.streams = None, False
        self.guard()

    def guard(self, snapshot=None):
        from stepwell.integrations.openai_agents import RunGuard

        return RunGuard(self.params, snapshot=snapshot, **self.options)

    def fail(self):
        raise OSError("it is down")

    async def start(self, prompt, saved=None):
        return await self._ending(self.guard(saved and json.loads(saved)[1]), prompt)

    async def resume(self, saved, answers):
        from agents import RunState

        text, snapshot = json.loads(saved)
        guard = self.guard(snapshot)
        state = await RunState.from_string(guard.wrap(self.agent), text)
        for call, answer in zip(state.get_interruptions(), answers, strict=True):
            if answer is True:
                state.approve(call)
            else:
                state.reject(call, rejection_message=answer or None)
        return await self._ending(guard, state)

    def kept(self, ending):
        return json.loads(ending.saved)[1]

    async def _ending(self, guard, given):
        try:
            result = self.result = await self._result(guard.wrap(self.agent), given)
        except AgentStopped as stop:
            return Ending(stopped=str(stop), saved=json.dumps([None, guard.snapshot()]))
        waiting = [(call.name, json.loads(call.arguments)) for call in result.interruptions]
        saved = json.dumps([waiting and result.to_state().to_string(), guard.snapshot()])
        return Ending(result.final_output, waiting=waiting, saved=saved)

    async def _result(self, agent, given):
        from agents import Runner

        options = {"max_turns": 50, "run_config": self.run_config}
        if not self.streams:
            return await Runner.run(agent, given, **options)
        result = Runner.run_streamed(agent, given, **options)
        async for _ in result.stream_events():
            pass
        return result

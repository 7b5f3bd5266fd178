"""The guard around an agent of the OpenAI Agents SDK.

The SDK has no place for an extension's state, and a run's `context` is its user's. So the guard of
a run is an object that the user holds, and the run gets a copy of the agent that is bound to it.
"""

from __future__ import annotations

import inspect
import json
import warnings
import weakref
from collections.abc import Mapping
from copy import copy
from dataclasses import fields, replace
from typing import Any, Unpack

from stepwell import StepwellError
from stepwell.guard.conversation import AgentStopped, Conversation, Options, Policy, ProposedCall
from stepwell.language.tuning import Params

try:
    from agents import (
        Agent,
        AgentHooks,
        FunctionTool,
        Handoff,
        ItemHelpers,
        ModelResponse,
        RunContextWrapper,
        Tool,
        ToolGuardrailFunctionOutput,
        ToolInputGuardrail,
        ToolInputGuardrailData,
        ToolOutputGuardrail,
        ToolOutputGuardrailData,
        Usage,
        default_tool_error_function,
    )
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "this integration needs the OpenAI Agents SDK: pip install openai-agents", name=error.name
    ) from error

__all__ = ["AgentStopped", "RunGuard"]

_Context = RunContextWrapper[Any]


class RunGuard:
    """The guard of one run, and of its resumptions. A stop raises `AgentStopped`."""

    def __init__(
        self,
        params: Params | None = None,
        *,
        snapshot: Mapping[str, Any] | None = None,
        **options: Unpack[Options],
    ) -> None:
        policy = Policy(params, **options)
        policy.require_price()
        self._conversation = Conversation(policy, snapshot)
        self._usage: Usage | None = None
        self._copies: dict[int, tuple[Agent[Any], Agent[Any]]] = {}  # with their originals, by id
        self._free: dict[str, FunctionTool] = {}  # this turn's tools that only the guard asks about

    def snapshot(self) -> dict[str, Any]:
        """JSON data, to keep beside the `RunState` of a run that waits for approval."""
        return self._conversation.snapshot()

    def wrap(self, agent: Agent[Any]) -> Agent[Any]:
        """A copy whose function and MCP tools are guarded, as are those that it hands off to."""
        if isinstance(agent.hooks, _Hooks) and agent.hooks._guard is self:
            return agent
        if id(agent) in self._copies:
            return self._copies[id(agent)][1]
        guarded_tool = self._tool

        class Guarded(type(agent)):  # type: ignore[misc]
            async def get_all_tools(self, run_context: _Context) -> list[Tool]:
                return [guarded_tool(tool) for tool in await super().get_all_tools(run_context)]

        own = Guarded(
            **{each.name: getattr(agent, each.name) for each in fields(agent) if each.init}
        )
        self._copies[id(agent)] = agent, own
        own.hooks = _Hooks(self, agent.hooks or AgentHooks())
        own.handoffs = [self._handoff(each) for each in agent.handoffs]
        return own

    def _handoff(self, to: Agent[Any] | Handoff[Any, Any]) -> Agent[Any] | Handoff[Any, Any]:
        if isinstance(to, Agent):
            return self.wrap(to)

        async def hand_off(context: _Context, arguments: str) -> Agent[Any]:
            return self.wrap(await to.on_invoke_handoff(context, arguments))

        own = replace(to, on_invoke_handoff=hand_off)
        # A run that is read back from JSON finds its agent by this, and must find the guarded one.
        target = to._agent_ref and to._agent_ref()
        own._agent_ref = weakref.ref(self.wrap(target)) if isinstance(target, Agent) else None
        return own

    def _end_turn(self, usage: Usage) -> None:
        if self._usage is not None and self._usage is not usage and not usage.requests:
            raise StepwellError("this RunGuard has served another run; make a new one for each")
        self._usage = usage
        self._conversation.end_turn()
        self._conversation.raise_if_stopped()

    def _begin_turn(self, response: ModelResponse) -> None:
        """The SDK asks a person about unreadable arguments, unless `needs_approval` is False."""
        self._conversation.replied(response.usage.input_tokens, response.usage.output_tokens)
        calls = [
            ProposedCall(item.call_id, item.name, _parsed(item.arguments))
            for item in response.output
            if item.type == "function_call" and item.name in self._free
        ]
        asked = {call.tool for call in calls if self._conversation.before(call).action == "ask"}
        for name in {call.tool for call in calls} - asked:
            self._free[name].needs_approval = False

    def _tool(self, tool: Tool) -> Tool:
        if not isinstance(tool, FunctionTool):
            warnings.warn(f"'{tool.name}' is no function tool, so it is not guarded", stacklevel=1)
            return tool

        async def needs_approval(context: _Context, args: dict[str, Any], id: str) -> bool:
            if self._conversation.before(ProposedCall(id, tool.name, args)).action == "ask":
                return True
            is_needed = callable(tool.needs_approval) and tool.needs_approval(context, args, id)
            return bool(await is_needed if inspect.isawaitable(is_needed) else is_needed)

        own = copy(tool)
        if tool.needs_approval is not True:
            own.needs_approval = needs_approval
        if tool.needs_approval is False:
            # Given a function there, the SDK asks about each call whose arguments validation would
            # change, without calling it. Behind a plain function, a tool has no validation to see.
            own.on_invoke_tool = lambda context, arguments: tool.on_invoke_tool(context, arguments)
            self._free[tool.name] = own
        own.tool_input_guardrails = [
            *(tool.tool_input_guardrails or ()),
            ToolInputGuardrail(self._before, "stepwell"),
        ]
        own.tool_output_guardrails = [
            *(tool.tool_output_guardrails or ()),
            ToolOutputGuardrail(self._after, "stepwell"),
        ]
        return own

    def _before(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        context, call = data.context, _call(data)
        verdict = self._conversation.before(call)
        if context.is_tool_approved(context.qualified_tool_name, context.tool_call_id):
            verdict = self._conversation.answer(call, approved=True)
        # The SDK can be told to ask guardrails ahead of an approval, and then again after it.
        execution = context.run_config and context.run_config.tool_execution
        is_preview = execution and execution.pre_approval_tool_input_guardrails
        if verdict.action == "allow" or (verdict.action == "ask" and is_preview):
            return ToolGuardrailFunctionOutput.allow()
        return ToolGuardrailFunctionOutput.reject_content(verdict.message)

    def _after(self, data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
        assert data.context.tool_call is not None
        result = ItemHelpers.tool_call_output_item(data.context.tool_call, data.output)["output"]
        parts = [{"text": result}] if isinstance(result, str) else [dict(part) for part in result]
        text = "\n".join(str(part.get("text", part)) for part in parts)
        failed = text == default_tool_error_function(data.context, Exception())
        advice = self._conversation.after(_call(data), text, failed)
        if advice and all("text" in part for part in parts):  # A guardrail can give only text.
            return ToolGuardrailFunctionOutput.reject_content(f"{text}\n\n{advice}")
        return ToolGuardrailFunctionOutput.allow()


class _Hooks(AgentHooks[Any]):
    """Tells a guard of the model's turns, and passes everything on to the agent's own hooks."""

    def __init__(self, guard: RunGuard, own: AgentHooks[Any]) -> None:
        self._guard, self._own = guard, own
        for name in ("on_start", "on_end", "on_handoff", "on_tool_start", "on_tool_end"):
            setattr(self, name, getattr(own, name))

    async def on_llm_start(self, context: _Context, *more: Any) -> None:
        self._guard._end_turn(context.usage)
        await self._own.on_llm_start(context, *more)

    async def on_llm_end(
        self, context: _Context, agent: Agent[Any], response: ModelResponse
    ) -> None:
        self._guard._begin_turn(response)
        await self._own.on_llm_end(context, agent, response)


def _call(data: ToolInputGuardrailData) -> ProposedCall:
    context = data.context
    return ProposedCall(context.tool_call_id, context.tool_name, _parsed(context.tool_arguments))


def _parsed(arguments: str) -> object:
    try:
        return json.loads(arguments or "{}")
    except ValueError:
        return arguments

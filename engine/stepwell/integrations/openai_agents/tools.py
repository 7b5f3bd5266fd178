"""Copies of function tools and handoffs that put each call to a conversation's guard."""

from __future__ import annotations

import inspect
import json
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import lru_cache
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    Handoff,
    ItemHelpers,
    RunContextWrapper,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
)
from agents.function_schema import function_schema
from agents.tool_context import ToolContext

from stepwell.guard.conversation import Conversation, ProposedCall
from stepwell.integrations.arguments import validated
from stepwell.integrations.openai_agents.failures import has_failed, watch_tool

_Context = RunContextWrapper[Any]
_Outcome = ToolGuardrailFunctionOutput


class GuardedTool:
    """`copy` stands in for a function tool, for one turn."""

    def __init__(self, tool: FunctionTool, conversation: Conversation) -> None:
        self._tool, self._conversation = tool, conversation
        self._unstarted: dict[str, ProposedCall] = {}  # judged ahead of the guardrails, by id
        own = self.copy = copy(tool)
        watch_tool(own)
        if callable(tool.needs_approval):
            own.needs_approval = self._needs_approval
        elif not tool.needs_approval:
            # Given a function there, the SDK asks about each call whose arguments it can't read, or
            # validation would change. So there is one only once a call is held, and the validation
            # is hidden behind a plain function.
            if tool.qualified_name in conversation.waiting.values():
                own.needs_approval = self._needs_approval
            invoke = own.on_invoke_tool
            own.on_invoke_tool = lambda context, arguments: invoke(context, arguments)
        own.tool_input_guardrails = [
            *(tool.tool_input_guardrails or ()),
            ToolInputGuardrail(self._before, "stepwell"),
        ]
        own.tool_output_guardrails = [
            *map(self._heeding, tool.tool_output_guardrails or ()),
            ToolOutputGuardrail(self._after, "stepwell"),
        ]

    def expect(self, id: str, arguments: str) -> None:
        """The model has made this call."""
        if self._tool.needs_approval is True:
            self._conversation.preview(self._call(id, arguments))
        elif self._tool.needs_approval is False and self._is_held(id, arguments):
            self.copy.needs_approval = self._needs_approval

    def cancel_unstarted(self) -> None:
        """What the tool's own guardrails have turned down spends no budget."""
        while self._unstarted:
            self._conversation.cancel(self._unstarted.popitem()[1])

    def _is_held(self, id: str, arguments: str) -> bool:
        call = self._unstarted[id] = self._call(id, arguments)
        return self._conversation.before(call).action == "ask"

    def _call(self, id: str, arguments: str) -> ProposedCall:
        tool, args = self._tool, _parsed(arguments)
        schemas = [tool.params_json_schema]
        if work := getattr(tool, "__wrapped__", None):
            schemas[:0] = _models(work if inspect.isroutine(work) else work.__call__)
        return ProposedCall(id, tool.qualified_name, args, validated(args, *schemas))

    async def _needs_approval(self, context: _Context, args: dict[str, Any], id: str) -> bool:
        if self._is_held(id, json.dumps(args)):
            return True
        own = self._tool.needs_approval
        answer = callable(own) and own(context, args, id)
        if is_needed := bool(await answer if inspect.isawaitable(answer) else answer):
            self._conversation.cancel(self._unstarted.pop(id))  # The person may say no.
        return is_needed

    def _before(self, data: ToolInputGuardrailData) -> _Outcome:
        context = data.context
        call = self._call(context.tool_call_id, context.tool_arguments)
        verdict = self._conversation.before(call)
        if context.is_tool_approved(context.qualified_tool_name, context.tool_call_id):
            verdict = self._conversation.answer(call, approved=True)
        elif _is_preview(context):
            # The SDK asks guardrails ahead of an approval, and then again after it.
            if verdict.action == "allow" and self._will_ask(context.tool_call_id):
                self._conversation.cancel(call)
            if verdict.action == "ask":
                return _Outcome.allow()
        self._unstarted.pop(context.tool_call_id, None)
        if verdict.action == "allow":
            return _Outcome.allow()
        return _Outcome.reject_content(verdict.message)

    def _will_ask(self, id: str) -> bool:
        return self._tool.needs_approval is not False and id not in self._unstarted

    def _heeding(self, guardrail: ToolOutputGuardrail[Any]) -> ToolOutputGuardrail[Any]:
        """The first guardrail that replaces a result is the last to run, so it must report it."""

        async def run(data: ToolOutputGuardrailData) -> _Outcome:
            outcome = await guardrail.run(data)
            if outcome.behavior["type"] != "reject_content":
                return outcome
            advised = self._report(data, outcome.behavior["message"])
            return _Outcome.reject_content(advised, outcome.output_info) if advised else outcome

        return ToolOutputGuardrail(run, guardrail.get_name())

    def _after(self, data: ToolOutputGuardrailData) -> _Outcome:
        advised = self._report(data, data.output)
        return _Outcome.reject_content(advised) if advised else _Outcome.allow()

    def _report(self, data: ToolOutputGuardrailData, output: object) -> str | None:
        """The output with its advice. A guardrail can give only text, so other advice waits."""
        context, conversation = data.context, self._conversation
        assert context.tool_call is not None
        call = self._call(context.tool_call_id, context.tool_arguments)
        as_read = ItemHelpers.tool_call_output_item(context.tool_call, output)["output"]
        conversation.after(call, as_read, has_failed(self._tool, context, data.output))
        if isinstance(output, str) and context.tool_call_id in conversation.advice:
            return f"{output}\n\n{conversation.advice.pop(context.tool_call_id)}"
        return None


class _RefusedHandoffError(Exception):
    """Its text takes the place of the transfer."""


def guarded_handoff(
    to: Handoff[Any, Any],
    conversation: Conversation,
    ids: Mapping[str, str],
    wrap: Callable[[Agent[Any]], Agent[Any]],
) -> Handoff[Any, Any]:
    """A copy that is judged as a call of its tool, and leads to a guarded agent.

    The SDK doesn't say which call it is, so `ids` has those of the turn, by their tools.
    """

    async def invoke(context: _Context, arguments: str) -> Agent[Any]:
        name, args = to.tool_name, _parsed(arguments)
        call = ProposedCall(ids.get(name), name, args, validated(args, to.input_json_schema))
        if (verdict := conversation.before(call)).action != "allow":
            more = " A handoff can't wait for it." if verdict.action == "ask" else ""
            raise _RefusedHandoffError(verdict.message + more)
        try:
            agent = await to.on_invoke_handoff(context, arguments)
        except Exception as error:
            conversation.after(call, str(error), failed=True)
            raise
        conversation.after(call, to.get_transfer_message(agent), failed=False)
        return wrap(agent)

    def explain(context: _Context, error: Exception) -> Any:
        if isinstance(error, _RefusedHandoffError):
            return str(error)
        if to.failure_error_function is None:
            raise error
        return to.failure_error_function(context, error)

    own = replace(to, on_invoke_handoff=invoke, failure_error_function=explain)
    # A run that is read back from JSON finds its agent by this, and must find the guarded one.
    target = target_of(to)
    own._agent_ref = weakref.ref(wrap(target)) if target else None
    return own


def target_of(to: Agent[Any] | Handoff[Any, Any]) -> Agent[Any] | None:
    target = to if isinstance(to, Agent) else to._agent_ref and to._agent_ref()
    return target if isinstance(target, Agent) else None


def _is_preview(context: ToolContext[Any]) -> bool:
    execution = context.run_config and context.run_config.tool_execution
    return bool(execution and execution.pre_approval_tool_input_guardrails)


@lru_cache(maxsize=256)
def _models(function: Callable[..., Any]) -> list[Any]:
    """The model that the SDK validates a function's arguments with, which it doesn't keep."""
    with suppress(Exception):  # The SDK reads some callable objects by other means.
        schema = function_schema(function, use_docstring_info=False, strict_json_schema=False)
        return [schema.params_pydantic_model]
    return []


def _parsed(arguments: str) -> object:
    with suppress(ValueError):
        return json.loads(arguments or "{}")
    return arguments

"""The guard as a capability of a Pydantic AI agent.

Each run has a guard of its own. A run that ends to wait for approval leaves its guard in the
metadata of the model's last response, where the run that goes on from that history finds it.
"""

from __future__ import annotations

from copy import copy
from itertools import takewhile
from typing import Any, Self, Unpack

from stepwell.guard.conversation import AgentStopped, Conversation, Options, Policy, ProposedCall
from stepwell.language.tuning import Params

try:
    from pydantic_ai import AgentRunResult, DeferredToolRequests, RunContext, ToolDefinition
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.exceptions import ApprovalRequired, ToolFailed
    from pydantic_ai.messages import (
        ModelMessage,
        ModelResponse,
        RetryPromptPart,
        ToolCallPart,
        ToolReturnPart,
    )
    from pydantic_ai.models import ModelRequestContext
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "this integration needs Pydantic AI: pip install pydantic-ai-slim", name=error.name
    ) from error

__all__ = ["AgentStopped", "GuardCapability"]

_Result = ToolReturnPart | RetryPromptPart


class GuardCapability(AbstractCapability[Any]):
    """Puts each tool call to the guard before it runs. A stop raises `AgentStopped`."""

    _conversation: Conversation

    def __init__(self, params: Params | None = None, **options: Unpack[Options]) -> None:
        super().__init__()
        self._policy = Policy(params, **options)

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        response = _last_response(ctx.messages)
        saved = (response.metadata or {}).get("stepwell") if response else None
        own = copy(self)
        own._conversation = Conversation(self._policy, saved)
        return own

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        usage = response.usage
        cost = None if usage.cost is None else float(usage.cost)
        self._conversation.replied(usage.input_tokens, usage.output_tokens, cost)
        return response

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: Any
    ) -> Any:
        verdict = self._conversation.before(_call(call))
        if ctx.tool_call_approved:
            verdict = self._conversation.answer(_call(call), approved=True)
        if verdict.action == "ask":
            raise ApprovalRequired({"why": verdict.message})
        if verdict.action != "allow":
            raise ToolFailed(verdict.message)  # Unlike a retry, it uses up no allowance.
        return args

    async def process_history(
        self, ctx: RunContext[Any], messages: list[ModelMessage]
    ) -> list[ModelMessage]:
        """Results are read here, since invalid arguments and unknown tools reach no tool hook."""
        response = _last_response(messages)
        calls = {call.tool_call_id: call for call in response.tool_calls} if response else {}
        for message in takewhile(lambda each: each is not response, reversed(messages)):
            for part in message.parts:
                if isinstance(part, _Result) and part.tool_call_id in calls:
                    self._report(calls[part.tool_call_id], part)
        self._conversation.end_turn()
        self._conversation.raise_if_stopped()
        return messages

    async def after_run(
        self, ctx: RunContext[Any], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        response = _last_response(result.all_messages())
        if response and isinstance(result.output, DeferredToolRequests):
            saved = self._conversation.snapshot()
            response.metadata = {**(response.metadata or {}), "stepwell": saved}
        return result

    def _report(self, call: ToolCallPart, part: _Result) -> None:
        if isinstance(part, RetryPromptPart):
            text, files, failed = str(part.content), [], True
        else:
            text, files = part.model_response_str(wrap_if_error=False), part.files
            failed = part.outcome != "success"
        result = [text, *(file.identifier for file in files)] if files else text
        if advice := self._conversation.after(_call(call), result, failed):
            text = f"{text}\n\n{advice}"
            part.content = [text, *files] if files else text


def _last_response(messages: list[ModelMessage]) -> ModelResponse | None:
    return next((each for each in reversed(messages) if isinstance(each, ModelResponse)), None)


def _call(part: ToolCallPart) -> ProposedCall:
    return ProposedCall(part.tool_call_id, part.tool_name, part.args_as_dict())

"""The guard as a capability of a Pydantic AI agent.

A conversation is its message history, so the guard is kept in the metadata of a run's last
response. It is saved after each change, since a streamed run's history is read before it ends.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self, Unpack

from stepwell.guard.conversation import AgentStopped, Conversation, Options, Policy, ProposedCall
from stepwell.integrations.arguments import merged, validated
from stepwell.language.tuning import Params
from stepwell.plugins.digest import plain

try:
    from pydantic_ai import RunContext, ToolDefinition, ToolDenied, ToolReturn
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.exceptions import ApprovalRequired, ModelRetry, ToolFailed
    from pydantic_ai.messages import (
        ModelMessage,
        ModelRequest,
        ModelRequestPart,
        ModelResponse,
        ToolCallPart,
        ToolReturnPart,
        UserPromptPart,
    )
    from pydantic_ai.models import ModelRequestContext
    from pydantic_ai.output import OutputContext
    from pydantic_ai.toolsets import CombinedToolset, PrefixedToolset, WrapperToolset
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "this integration needs Pydantic AI: pip install pydantic-ai-slim", name=error.name
    ) from error

__all__ = ["AgentStopped", "GuardCapability"]

_Context = RunContext[Any]
_KEY = "stepwell"


class GuardCapability(AbstractCapability[Any]):
    """Puts each tool call to the guard before it runs. A stop raises `AgentStopped`."""

    _conversation: Conversation
    _judged: dict[str, ProposedCall]  # this turn's calls, by id
    _holders: list[ModelMessage]  # the messages that the guard is kept in

    def __init__(self, params: Params | None = None, **options: Unpack[Options]) -> None:
        super().__init__()
        self._policy = Policy(params, **options)
        self._has_begun = False

    def get_ordering(self) -> CapabilityOrdering:
        """Last, so that it sees arguments as other capabilities leave them."""
        return CapabilityOrdering(position="innermost")

    def durable_unsupported_reason(self, spec: object) -> str:
        return "the guard reads the clock, so a replay might not give the same verdicts"

    async def for_run(self, ctx: _Context) -> Self:
        own = copy(self)
        own._conversation, own._judged, own._holders = self._restored(ctx), {}, []
        return own

    def get_instructions(self) -> Callable[[_Context], Awaitable[str | None]]:
        async def of_the_phase(ctx: _Context) -> str | None:
            self._catch_up(ctx)
            return self._conversation.instructions or None

        return of_the_phase

    async def process_history(
        self, ctx: _Context, messages: list[ModelMessage]
    ) -> list[ModelMessage]:
        self._catch_up(ctx)
        start = _last_response(messages) + 1
        advice, self._conversation.advice = self._conversation.advice, {}
        messages = [*messages[:start], *(_advised(each, advice) for each in messages[start:])]
        self._keep_in(messages[-1])
        self._conversation.raise_if_stopped()
        return messages

    async def prepare_model_request(
        self, ctx: _Context, request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """If `prepare_tools` hid them, a second call to a hidden tool would end the run."""
        given, offered = request_context.model_request_parameters, self._conversation.offered
        request_context.model_request_parameters = replace(
            given,
            function_tools=offered(
                given.function_tools, lambda tool: self._qualified(ctx, tool.name)
            ),
            native_tools=offered(given.native_tools, lambda tool: tool.kind),
        )
        return request_context

    async def after_model_request(
        self, ctx: _Context, *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        usage = response.usage
        cost = None if usage.cost is None else float(usage.cost)
        self._conversation.replied(usage.input_tokens, usage.output_tokens, cost)
        # `run_stream` makes its last response anew, without this metadata, but keeps the request.
        self._keep_in(*ctx.messages[-1:] if request_context.streaming else (), response)
        return response

    async def after_tool_validate(
        self, ctx: _Context, *, call: ToolCallPart, tool_def: ToolDefinition, args: Any
    ) -> Any:
        """An external tool reaches no later hook, and one that always asks only once approved."""
        will_ask = tool_def.kind == "unapproved" and not ctx.tool_call_approved
        if will_ask or tool_def.kind == "external":
            judge = self._conversation.preview if will_ask else self._conversation.before
            verdict = judge(self._proposed(ctx, call, tool_def, args))
            self._keep(ctx)
            if verdict.action != "allow" and not (will_ask and verdict.action == "ask"):
                raise ToolFailed(verdict.message)
        return args

    async def before_output_process(
        self, ctx: _Context, *, output_context: OutputContext, output: Any
    ) -> Any:
        """An output function acts as a tool does. If no rule is about it, it is just the answer."""
        if not output_context.has_function:
            return output
        name = output_context.function_name or ""
        if part := output_context.tool_call:
            written = part.args_as_dict()
            real = merged(written, output if isinstance(output, Mapping) else {"": output})
            calls = [
                ProposedCall(part.tool_call_id, it, written, real) for it in (name, part.tool_name)
            ]
        else:
            calls = [ProposedCall(None, name, plain(output), output)]
        if call := next(filter(self._policy.has_rule_for, calls), None):
            judge = self._conversation.preview if ctx.partial_output else self._conversation.before
            verdict = judge(call)
            self._keep(ctx)
            if verdict.action != "allow":
                self._conversation.raise_if_stopped()
                raise ModelRetry(verdict.message)
        return output

    async def before_tool_execute(
        self, ctx: _Context, *, call: ToolCallPart, tool_def: ToolDefinition, args: Any
    ) -> Any:
        proposed = self._proposed(ctx, call, tool_def, args)
        verdict = self._conversation.before(proposed)
        if ctx.tool_call_approved:
            said = ctx.tool_call_metadata
            hint = said.get("hint") if isinstance(said, Mapping) else None
            verdict = self._conversation.answer(proposed, approved=True, hint=hint)
        if verdict.action == "ask":
            raise ApprovalRequired({"why": verdict.message})
        if verdict.action != "allow":
            raise ToolFailed(verdict.message)  # Unlike a retry, it uses up no allowance.
        return args

    async def wrap_tool_execute(
        self,
        ctx: _Context,
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: Any,
        handler: Any,
    ) -> Any:
        """Only here is a `ToolReturn` whole: in the history, its content is a part of its own."""
        try:
            result = await handler(args)
        except ApprovalRequired:  # If it is the tool that asks, a person may yet say no.
            if proposed := self._judged.get(call.tool_call_id):
                self._conversation.cancel(proposed)
            raise
        else:
            if proposed := self._judged.get(call.tool_call_id):
                self._conversation.after(proposed, _as_read(result), failed=False)
            return result
        finally:
            self._keep(ctx)

    def _proposed(
        self, ctx: _Context, call: ToolCallPart, tool: ToolDefinition, args: Any
    ) -> ProposedCall:
        """The schema has the defaults of a tool that validates for itself, as MCP's do."""
        real = validated(merged(call.args_as_dict(), args), tool.parameters_json_schema)
        self._judged[call.tool_call_id] = self._as_written(ctx, call)._replace(validated=real)
        return self._judged[call.tool_call_id]

    def _as_written(self, ctx: _Context, call: ToolCallPart) -> ProposedCall:
        id, name = call.tool_call_id, call.tool_name
        return ProposedCall(id, name, call.args_as_dict(), qualified=self._qualified(ctx, name))

    def _qualified(self, ctx: _Context, name: str) -> str:
        """A toolset's prefix is a namespace. A user's own machine compares the model's names."""
        tool = ctx.tool_manager and (ctx.tool_manager.tools or {}).get(name)
        spaces = []
        for prefix in _prefixes(tool.toolset) if tool and self._policy.is_guard else ():
            if name.startswith(f"{prefix}_"):
                spaces.append(prefix)
                name = name.removeprefix(f"{prefix}_")
        return ".".join([*spaces, name])

    def _catch_up(self, ctx: _Context) -> None:
        """End the last turn, with what no tool hook saw: failures, rejections, external results."""
        place, hints = _last_response(ctx.messages), {}
        calls = {
            each.tool_call_id: self._as_written(ctx, each) for each in _last_calls(ctx.messages)
        } | self._judged
        for part in (part for message in ctx.messages[place + 1 :] for part in message.parts):
            if not isinstance(part, ToolReturnPart) or part.tool_call_id not in calls:
                continue
            call = calls[part.tool_call_id]
            if part.outcome in ("denied", "skipped"):
                self._conversation.cancel(call)
                hints[part.tool_call_id] = _hint(part)
            else:
                self._conversation.after(call, _as_read(part.content), part.outcome != "success")
        self._conversation.end_turn(hints)
        self._judged = {}
        # A prompt may come with approvals, so it is heard only once those calls have run.
        if not self._has_begun and ctx.prompt is not None:
            self._conversation.prompt()
        self._has_begun = True

    def _restored(self, ctx: _Context) -> Conversation:
        is_resumed = ctx.prompt is None and bool(_last_calls(ctx.messages))
        for message in reversed(ctx.messages):
            if self._policy.can_go_on_from(saved := (message.metadata or {}).get(_KEY)):
                restore = Conversation if is_resumed else Conversation.taken_over
                return restore(self._policy, saved)
        return Conversation(self._policy)

    def _keep(self, ctx: _Context) -> None:
        """In the response whose calls are in hand, which Pydantic AI may have copied."""
        requests = [each for each in self._holders if isinstance(each, ModelRequest)]
        self._keep_in(*requests, ctx.messages[_last_response(ctx.messages)])

    def _keep_in(self, *messages: ModelMessage) -> None:
        """Only a run's last messages hold it, so a history can be cut back to any run's end."""
        for earlier in self._holders:
            (earlier.metadata or {}).pop(_KEY, None)
        saved, self._holders = self._conversation.snapshot(), list(messages)
        for message in messages:
            message.metadata = {**(message.metadata or {}), _KEY: saved}


def _prefixes(toolset: object) -> Iterator[str]:
    """The outermost first."""
    if isinstance(toolset, PrefixedToolset):
        yield toolset.prefix
    if isinstance(toolset, WrapperToolset):
        yield from _prefixes(toolset.wrapped)
    for each in toolset.toolsets if isinstance(toolset, CombinedToolset) else ():
        yield from _prefixes(each)


def _last_response(messages: Sequence[ModelMessage]) -> int:
    """Its place, or -1."""
    places = reversed(range(len(messages)))
    return next((place for place in places if isinstance(messages[place], ModelResponse)), -1)


def _last_calls(messages: Sequence[ModelMessage]) -> list[ToolCallPart]:
    responses = (each for each in reversed(messages) if isinstance(each, ModelResponse))
    return next((each.tool_calls for each in responses), [])


def _hint(part: ToolReturnPart) -> str | None:
    is_own = part.outcome == "denied" and part.content != ToolDenied().message
    return str(part.content) if is_own else None


def _as_read(result: Any) -> object:
    """The text that the model gets, and the names of the files, which follow from their bytes."""
    returned = result if isinstance(result, ToolReturn) else ToolReturn(result)
    parts = [ToolReturnPart("", each) for each in (returned.return_value, returned.content)]
    text = "\n".join(filter(None, (part.model_response_str() for part in parts)))
    files = [file.identifier for part in parts for file in part.files]
    return [text, *files] if files else text


def _advised(message: ModelMessage, advice: Mapping[str, str]) -> ModelMessage:
    """Advice is added to a result that is text. Any other stays whole, and the advice follows."""
    if not (advice and isinstance(message, ModelRequest)):
        return message
    parts: list[ModelRequestPart] = []
    notes = []
    for part in message.parts:
        if isinstance(part, ToolReturnPart) and (words := advice.get(part.tool_call_id)):
            if isinstance(part.content, str):
                part = copy(part)
                part.content = f"{part.content}\n\n{words}"
            else:
                notes.append(UserPromptPart(words))
        parts.append(part)
    return replace(message, parts=[*parts, *notes])

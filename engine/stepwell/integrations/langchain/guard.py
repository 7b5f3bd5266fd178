"""The guard as middleware.

Another middleware's jump skips node hooks, but not the wrappers of the model and the tools, so the
work is done in those. Tools run side by side and cannot all write the state, so a turn's calls are
judged as the model returns them, and their results are reported as it is next asked.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, NotRequired, Unpack

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
)
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage
from langgraph.types import Command, interrupt

from stepwell.guard.conversation import Conversation, Options, Policy, ProposedCall
from stepwell.integrations.langchain.messages import (
    approves,
    content,
    decisions,
    last_turn,
    stop_message,
)
from stepwell.language.tuning import Params

_Update = dict[str, Any] | None
_Request = ModelRequest[Any]
_Response = ModelResponse[Any]
_Result = ToolMessage | Command[Any]


class _State(AgentState[Any]):
    stepwell_guard: NotRequired[Annotated[dict[str, Any] | None, PrivateStateAttr]]


class GuardMiddleware(AgentMiddleware[_State, Any]):
    """Puts each tool call to the guard before it runs.

    A stop ends the agent with a message whose `response_metadata["stepwell"]` says why. Calls that
    need approval interrupt it as LangChain's own approvals do, which needs a checkpointer.
    """

    state_schema = _State

    def __init__(self, params: Params | None = None, **options: Unpack[Options]) -> None:
        super().__init__()
        self._policy = Policy(params, **options)
        self._policy.require_price()

    def before_agent(self, state: _State, runtime: Any) -> _Update:
        """A new request is a new task."""
        return {"stepwell_guard": None}

    def wrap_model_call(
        self, request: _Request, handler: Callable[[_Request], _Response]
    ) -> ExtendedModelResponse[Any]:
        turn = _Turn(self._conversation(request.state), request)
        return turn.ended(turn.stop() or handler(turn.request))

    def after_model(self, state: _State, runtime: Any) -> _Update:
        """An interrupt discards its node's update, so the gate's deadlines were saved before."""
        conversation = self._conversation(state)
        verdicts = [(call, conversation.before(call)) for call in _unanswered(state["messages"])]
        held = [(call, verdict.message) for call, verdict in verdicts if verdict.action == "ask"]
        if held:
            answer = interrupt(_question(held))
            each = [answer] * len(held) if isinstance(answer, str | bool) else decisions(answer)
            for place, (call, _) in enumerate(held):
                decision = each[place] if len(each) == len(held) else None
                reason = decision.get("message") if isinstance(decision, dict) else None
                conversation.answer(call, approves(decision), reason)
        return {"stepwell_guard": conversation.snapshot()} if verdicts else None

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Result]
    ) -> _Result:
        return self._refusal(request) or handler(request)

    async def abefore_agent(self, state: _State, runtime: Any) -> _Update:
        return self.before_agent(state, runtime)

    async def awrap_model_call(
        self, request: _Request, handler: Callable[[_Request], Awaitable[_Response]]
    ) -> ExtendedModelResponse[Any]:
        turn = _Turn(self._conversation(request.state), request)
        return turn.ended(turn.stop() or await handler(turn.request))

    async def aafter_model(self, state: _State, runtime: Any) -> _Update:
        return self.after_model(state, runtime)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Result]]
    ) -> _Result:
        return self._refusal(request) or await handler(request)

    def _conversation(self, state: Any) -> Conversation:
        return Conversation(self._policy, state.get("stepwell_guard"))

    def _refusal(self, request: ToolCallRequest) -> ToolMessage | None:
        call = _call(request.tool_call)
        verdict = self._conversation(request.state).before(call)
        if verdict.action == "allow":
            return None
        return ToolMessage(verdict.message, name=call.tool, tool_call_id=call.id, status="error")


class _Turn:
    """One request to the model. Making it reports the last turn's results, and adds the advice."""

    def __init__(self, conversation: Conversation, request: _Request) -> None:
        self._conversation = conversation
        self._advised: dict[str | None, AnyMessage] = {}
        for call, result in last_turn(request.state["messages"]):
            if advice := conversation.after(_call(call), content(result), result.status == "error"):
                self._advised[result.id] = _with_advice(result, advice)
        conversation.end_turn()
        messages = [self._advised.get(each.id, each) for each in request.messages]
        self.request = request.override(messages=messages)

    def stop(self) -> _Response | None:
        why = self._conversation.stopped
        return None if why is None else ModelResponse([stop_message(f"I was stopped. {why}", why)])

    def ended(self, response: _Response) -> ExtendedModelResponse[Any]:
        replies = [each for each in response.result if isinstance(each, AIMessage)]
        spent = [each.usage_metadata for each in replies if each.usage_metadata]
        self._conversation.replied(
            sum(usage["input_tokens"] for usage in spent),
            sum(usage["output_tokens"] for usage in spent),
        )
        for call in _unanswered(response.result):
            self._conversation.before(call)
        saved, advised = self._conversation.snapshot(), list(self._advised.values())
        update = {"stepwell_guard": saved, **({"messages": advised} if advised else {})}
        return ExtendedModelResponse(response, Command(update=update))


def _call(call: ToolCall) -> ProposedCall:
    return ProposedCall(call["id"], call["name"], call["args"])


def _unanswered(messages: list[Any]) -> list[ProposedCall]:
    """The last turn's calls that are still to run. Structured output is answered at once."""
    reply = next((each for each in reversed(messages) if isinstance(each, AIMessage)), None)
    answered = [call for call, _ in last_turn(messages)]
    return [_call(call) for call in reply.tool_calls if call not in answered] if reply else []


def _with_advice(result: ToolMessage, advice: str) -> ToolMessage:
    said = result.content
    more = (
        f"{said}\n\n{advice}"
        if isinstance(said, str)
        else [*said, {"type": "text", "text": advice}]
    )
    return result.model_copy(update={"content": more})


def _question(held: list[tuple[ProposedCall, str]]) -> dict[str, Any]:
    return {
        "action_requests": [
            {"name": call.tool, "args": call.args, "description": why} for call, why in held
        ],
        "review_configs": [
            {"action_name": call.tool, "allowed_decisions": ["approve", "reject"]}
            for call, _ in held
        ],
    }

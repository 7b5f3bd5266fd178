"""The guard as middleware.

Another middleware's jump skips node hooks, but not the wrappers of the model and the tools, so the
work is done in those. Tools run side by side and cannot all write the state, so a turn's calls are
judged as the model returns them, and their results are reported as it is next asked.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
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
from langchain_core.messages import AIMessage, AnyMessage, SystemMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.types import Command, interrupt

from stepwell.guard.conversation import Conversation, Options, Policy, ProposedCall
from stepwell.integrations.arguments import validated
from stepwell.integrations.langchain.carrying import carried, carrying, handed_off, messages_in
from stepwell.integrations.langchain.messages import (
    advised,
    approves,
    decisions,
    extended,
    last_turn,
    never_ran,
    refusal,
    unanswered,
    was_rejected,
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
        """The agent's own state comes first, since whoever sends it messages can edit those."""
        saved, is_prompt = carried(state["messages"], self._policy)
        if self._policy.can_go_on_from(own := state.get("stepwell_guard")):
            saved = own
        conversation = Conversation.taken_over(self._policy, saved)
        if is_prompt:
            _report(conversation, state["messages"], {})
            conversation.prompt()
        return {"stepwell_guard": conversation.snapshot()}

    def wrap_model_call(
        self, request: _Request, handler: Callable[[_Request], _Response]
    ) -> ExtendedModelResponse[Any]:
        turn = _Turn(self._conversation(request.state), request)
        return turn.ended(turn.stop() or handler(turn.request))

    def after_model(self, state: _State, runtime: Any) -> _Update:
        """An interrupt discards its node's update, so the gate's deadlines were saved before.

        Advice joins the history here. If the model's node wrote it, that would stream a list.
        """
        conversation, messages = self._conversation(state), state["messages"]
        due = (call for call in unanswered(messages) if call["id"] not in conversation.postponed)
        calls = [_call(call, None) for call in due]
        verdicts = [(call, conversation.before(call)) for call in calls]
        held = [(call, verdict.message) for call, verdict in verdicts if verdict.action == "ask"]
        answers = decisions(interrupt(_question(held)), len(held)) if held else []
        for (call, _), decision in zip(held, answers, strict=True):
            hint = decision.get("message") if isinstance(decision, dict) else None
            conversation.answer(call, approves(decision), hint)
        results = list(advised(messages, conversation.advice).values())
        conversation.advice.clear()
        update = {"stepwell_guard": conversation.snapshot()} if calls or results else None
        return {**update, "messages": results} if update and results else update

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Result]
    ) -> _Result:
        use = _ToolUse(self._conversation(request.state), request)
        return use.ended(use.refusal() or handler(request))

    async def awrap_model_call(
        self, request: _Request, handler: Callable[[_Request], Awaitable[_Response]]
    ) -> ExtendedModelResponse[Any]:
        turn = _Turn(self._conversation(request.state), request)
        return turn.ended(turn.stop() or await handler(turn.request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Result]]
    ) -> _Result:
        use = _ToolUse(self._conversation(request.state), request)
        return use.ended(use.refusal() or await handler(request))

    def _conversation(self, state: Any) -> Conversation:
        return Conversation(self._policy, state.get("stepwell_guard"))


class _Turn:
    """One request to the model. Making it reports the last turn's results, and adds the advice."""

    def __init__(self, conversation: Conversation, request: _Request) -> None:
        self._conversation = conversation
        self._tools = {tool.name: tool for tool in request.tools if isinstance(tool, BaseTool)}
        conversation.advice.clear()
        _report(conversation, request.state["messages"], self._tools)
        conversation.end_turn()
        # Outer middleware may have redacted or trimmed these, so none comes from the state.
        results = advised(request.messages, conversation.advice)
        system, words = request.system_message, conversation.instructions
        if words:
            system = extended(system, words) if system else SystemMessage(words)
        self.request = request.override(
            messages=[results.get(place, each) for place, each in enumerate(request.messages)],
            tools=conversation.offered(request.tools, _name),
            system_message=system,
        )

    def stop(self) -> _Response | None:
        if (why := self._conversation.stopped) is None:
            return None
        mark = {"stepwell": {"stopped": why}}
        return ModelResponse([AIMessage(f"I was stopped. {why}", response_metadata=mark)])

    def ended(self, response: _Response) -> ExtendedModelResponse[Any]:
        said = response.result
        spent = [usage for each in said if (usage := getattr(each, "usage_metadata", None))]
        self._conversation.replied(
            sum(usage["input_tokens"] for usage in spent),
            sum(usage["output_tokens"] for usage in spent),
        )
        calls = [_call(call, self._tools.get(call["name"])) for call in unanswered(said)]
        self._conversation.judge_ahead(calls)
        if not calls:
            self._conversation.end_turn()
        saved = self._conversation.snapshot()
        if said and not calls:
            response = replace(response, result=[*said[:-1], carrying(said[-1], saved)])
        return ExtendedModelResponse(response, Command(update={"stepwell_guard": saved}))


class _ToolUse:
    """One call, as it is about to run. What the guard learns here lasts only if the agent ends."""

    def __init__(self, conversation: Conversation, request: ToolCallRequest) -> None:
        self._conversation, self._request = conversation, request
        self._call = _call(request.tool_call, request.tool)

    def refusal(self) -> ToolMessage | None:
        request = self._request
        tools = {request.tool.name: request.tool} if request.tool else {}
        _judge_postponed(self._conversation, request.state["messages"], tools)
        asked = [
            each for each in unanswered(request.state["messages"]) if each["id"] == self._call.id
        ]
        if asked and all(_call(each, None).key != self._call.key for each in asked):
            self._conversation.cancel(_call(asked[0], request.tool))  # It has been edited.
        verdict = self._conversation.before(self._call)
        return None if verdict.action == "allow" else refusal(request.tool_call, verdict.message)

    def ended(self, result: _Result) -> _Result:
        tool = self._request.tool
        if isinstance(result, Command) and result.graph == Command.PARENT:
            said = [each for each in messages_in(result.update) if isinstance(each, ToolMessage)]
            own = next((each for each in said if each.tool_call_id == self._call.id), None)
            return handed_off(result, self._last_words(own), self._request.state["messages"])
        if isinstance(result, ToolMessage) and tool and tool.return_direct:
            return carrying(result, self._last_words(result))
        return result

    def _last_words(self, result: ToolMessage | None) -> dict[str, Any]:
        said = result.content if result else ""
        self._conversation.after(self._call, said, bool(result and result.status == "error"))
        self._conversation.end_turn()
        return self._conversation.snapshot()


def _report(
    conversation: Conversation, messages: Sequence[AnyMessage], tools: Mapping[str, BaseTool]
) -> None:
    _judge_postponed(conversation, messages, tools)
    for asked, result in last_turn(messages):
        call = _call(asked, tools.get(asked["name"]))
        if result and never_ran(result):
            conversation.cancel(call)
        elif result:
            conversation.after(call, result.content, result.status == "error")


def _judge_postponed(
    conversation: Conversation, messages: Sequence[AnyMessage], tools: Mapping[str, BaseTool]
) -> None:
    """Each tool that runs does this for itself, and all come to the same verdicts."""
    for asked, result in last_turn(messages) if conversation.postponed else ():
        if was_rejected(result):
            conversation.cancel(_call(asked, tools.get(asked["name"])))
        elif asked["id"] in conversation.postponed:
            conversation.before(_call(asked, tools.get(asked["name"])))


def _call(call: ToolCall, tool: BaseTool | None) -> ProposedCall:
    """Only the whole schema has the tool's validators, but it also wants injected arguments."""
    args = tool and validated(call["args"], tool.args_schema, tool.tool_call_schema)
    return ProposedCall(call["id"], call["name"], call["args"], args)


def _name(tool: BaseTool | dict[str, Any]) -> str:
    """A provider's own tool is a mapping, which may have nothing but a type."""
    if isinstance(tool, BaseTool):
        return tool.name
    return str(tool.get("function", tool).get("name") or tool.get("type") or next(iter(tool), ""))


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

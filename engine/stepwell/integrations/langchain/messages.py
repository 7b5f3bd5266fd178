"""Reading and annotating what LangChain hands a middleware: messages, and a person's answers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolCall, ToolMessage

_Message = TypeVar("_Message", bound=BaseMessage)
_APPROVALS = ("approve", "approved", "accept", "yes")
_SOURCE = "lc_source"  # LangChain's mark on a message that middleware wrote


def last_turn(messages: Sequence[BaseMessage]) -> Iterator[tuple[ToolCall, ToolMessage | None]]:
    """The calls of the model's last turn in the order asked, with the answers that they have."""
    results: dict[str | None, ToolMessage] = {}
    for message in reversed(messages):
        if isinstance(message, ToolMessage):
            results[message.tool_call_id] = message
        elif isinstance(message, AIMessage):
            yield from ((call, results.get(call["id"])) for call in message.tool_calls)
            return


def unanswered(messages: Sequence[BaseMessage]) -> list[ToolCall]:
    """The last turn's calls that are still to run. Structured output is answered at once."""
    return [call for call, result in last_turn(messages) if result is None]


def is_from_user(message: BaseMessage) -> bool:
    """A summary or a background task's report is a human message too, but a marked one."""
    return message.type == "human" and _SOURCE not in message.additional_kwargs


def refusal(call: ToolCall, why: str) -> ToolMessage:
    return ToolMessage(
        why,
        name=call["name"],
        tool_call_id=call["id"],
        status="error",
        additional_kwargs={_SOURCE: "stepwell"},
    )


def never_ran(result: ToolMessage) -> bool:
    """Whether a person or the guard answered in the tool's place."""
    return was_rejected(result) or result.additional_kwargs.get(_SOURCE) == "stepwell"


def was_rejected(result: ToolMessage | None) -> bool:
    return bool(result and result.additional_kwargs.get(_SOURCE) == "hitl_interrupt_decision")


def advised(messages: Sequence[AnyMessage], advice: Mapping[str, str]) -> dict[int, AnyMessage]:
    """Copies of the results that have advice, by their places. Older calls may share an id."""
    places = {
        message.tool_call_id: place
        for place, message in enumerate(messages)
        if isinstance(message, ToolMessage) and message.tool_call_id in advice
    }
    return {place: extended(messages[place], advice[id]) for id, place in places.items()}


def extended(message: _Message, words: str) -> _Message:
    said = message.content
    more = (
        f"{said}\n\n{words}" if isinstance(said, str) else [*said, {"type": "text", "text": words}]
    )
    return message.model_copy(update={"content": more})


def decisions(answer: object, count: int) -> list[object]:
    """What an interrupt was resumed with: one word for all, or a decision for each call."""
    match answer:
        case str() | bool():
            return [answer] * count
        case {"decisions": list(each)} | list(each):
            return each if len(each) == count else [None] * count
    return [answer if count == 1 else None] * count


def approves(decision: object) -> bool:
    """Whatever is unclear denies."""
    match decision:
        case str(word) | {"type": str(word)}:
            return word.strip(" \t\r\n.!").casefold() in _APPROVALS
        case True | {"approve": True}:
            return True
    return False

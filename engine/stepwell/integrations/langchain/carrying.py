"""A conversation that travels with its messages.

An agent's own state lasts only if the agent has a checkpointer. As a part of a larger graph, or
given its history by the caller, it starts with nothing but messages. So the last message that
leaves an agent carries the saved conversation.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, TypeVar

from langchain_core.messages import BaseMessage, convert_to_messages
from langgraph.types import Command, Send

from stepwell.guard.conversation import Policy
from stepwell.integrations.langchain.messages import is_from_user

_Message = TypeVar("_Message", bound=BaseMessage)
_Saved = dict[str, Any]
_KEY = "stepwell_guard"


def carried(messages: Sequence[BaseMessage], policy: Policy) -> tuple[_Saved | None, bool]:
    """The conversation that was last saved, and whether the user has spoken since."""
    has_spoken = False
    for message in reversed(messages):
        if policy.can_go_on_from(saved := message.response_metadata.get(_KEY)):
            return saved, has_spoken
        has_spoken = has_spoken or is_from_user(message)
    return None, True


def carrying(message: _Message, saved: _Saved) -> _Message:
    metadata = {**message.response_metadata, _KEY: saved}
    return message.model_copy(update={"response_metadata": metadata})


def handed_off(command: Command[Any], saved: _Saved, seen: Sequence[BaseMessage]) -> Command[Any]:
    """A handoff to the parent graph, with `saved` on the last of the messages that it passes on."""

    def passing(state: Any) -> Any:
        if not (given := messages_in(state)):
            return state
        return {**state, "messages": [*given[:-1], carrying(given[-1], saved)]}

    def sending(to: Any) -> Any:
        if isinstance(to, Send):
            to = copy(to)
            to.arg = passing(to.arg)
        return to

    update, goto = command.update, command.goto
    is_many = isinstance(goto, list | tuple)
    targets: Any = goto if is_many else [goto]
    states = [update, *(to.arg for to in targets if isinstance(to, Send))]
    if isinstance(update, Mapping | None) and not any(map(messages_in, states)):
        # It passes on none, so the user's message takes the place of its own original.
        update = {**(update or {}), "messages": [*filter(is_from_user, seen)][-1:]}
    goto = [*map(sending, targets)] if is_many else sending(goto)
    return replace(command, update=passing(update), goto=goto)


def messages_in(state: object) -> list[BaseMessage]:
    given = state.get("messages", []) if isinstance(state, Mapping) else []
    return convert_to_messages(given if isinstance(given, list) else [given])

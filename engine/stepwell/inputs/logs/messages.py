"""Logs that are a series of messages: OpenAI's, Anthropic's, and coding agents' transcripts."""

from __future__ import annotations

import re
from typing import Any

from stepwell.inputs.logs.pairing import (
    Agents,
    Json,
    Transcript,
    UnknownFormatError,
    as_object,
    objects,
)
from stepwell.inputs.logs.results import text_of
from stepwell.inputs.rows.cells import read_json

_ARGUMENTS = ("arguments", "input", "args", "parameters", "actions", "action", "operation")
_ABOUT_A_RESULT = re.compile(r"role|type|name|status|timestamp|cache_control|(.*_)?ids?")
_COPILOT = ("user.message", "assistant.message", "tool.execution_start", "tool.execution_complete")
_COMMAND = object()  # the id of a call that has none, and whose result comes as the user's words
_NO_PERSON = ("<task-notification>", "<local-command-", "<environment_context>", "<subagent_notif")


def is_from_a_person(prompt: object) -> bool:
    """Coding agents hand the model a background task's report, and more, as the user's words."""
    return not any(tag in str(prompt) for tag in _NO_PERSON)


def is_message(value: object) -> bool:
    return bool(_messages(as_object(value))) or _is_copilot_event(as_object(value))


def is_row(value: Json) -> bool:
    return "tool" in value or "event" in value


def command(action: object, into: Transcript) -> None:
    """SWE-agent's action is a command line, which the next message answers."""
    words = str(action or "").split(maxsplit=1)
    into.called(_COMMAND, words[0] if words else "", {"command": action})


class Messages:
    """Takes one conversation's messages in turn. Those of its sub-agents may be mixed in."""

    def __init__(self, agents: Agents) -> None:
        self.agents = agents
        self._seen: set[int] = set()  # a resumed transcript repeats lines

    def take(self, value: object) -> None:
        outer, data = as_object(value), as_object(as_object(value).get("data"))
        sub_agent = outer.get("parent_tool_use_id") or data.get("parentToolCallId")
        if outer.get("isSidechain"):
            sub_agent = outer.get("agentId", "")
        if data.get("type") == "agent_progress":
            outer, sub_agent = as_object(data.get("message")), data.get("agentId", "")
        if _is_copilot_event(outer):
            _copilot_event(outer, self.agents.of(sub_agent))
        elif (messages := _messages(outer)) and self._is_new(outer):
            for message in messages:
                _take(message, outer, self.agents.of(sub_agent))

    def _is_new(self, outer: Json) -> bool:
        if not isinstance(outer.get("uuid"), str):
            return True
        known = len(self._seen)
        self._seen.add(hash(outer["uuid"]))
        return len(self._seen) > known


def _messages(outer: Json) -> list[Json]:
    """A message or an item of OpenAI's Responses, alone or wrapped, or those of a whole reply."""
    if is_row(outer):
        return []
    for each in (outer, as_object(outer.get("message")), as_object(outer.get("payload"))):
        has_words = "content" in each or "tool_calls" in each or "function_call" in each
        if ("role" in each and has_words) or _is_item(each):
            return [each]
    if outer.keys() & {"messages", "input"}:  # a request, with the whole conversation
        return []
    replies = [as_object(choice.get("message")) for choice in objects(outer.get("choices"))[:1]]
    replies += [item for item in objects(outer.get("output")) if item.get("type") != "reasoning"]
    is_reply = outer.get("object") == "response" or all(map(_is_from_the_model, replies))
    return [item for each in replies for item in _messages(each)] if is_reply else []


def _take(message: Json, outer: Json, into: Transcript) -> None:
    if message.get("is_demo"):
        return
    if _is_from_the_model(message):
        _reply(message, outer.get("timestamp"), into)
    else:
        _feedback(message, outer, into)


def _reply(message: Json, time: object, into: Transcript) -> None:
    into.replied(message.get("id"))
    for call in objects(message.get("tool_calls")) or objects([message.get("function_call")]):
        asked = as_object(call.get("function")) or as_object(call.get("custom")) or call
        into.called(call.get("id"), _tool(asked, call.get("function")), _arguments(asked), time)
    for block in objects(message.get("content")):
        if block.get("type") == "tool_use" and not message.get("tool_calls"):
            into.called(block.get("id"), block.get("name"), _arguments(block), time)
    if _is_item(message):
        kind = message["type"].removesuffix("_call")
        tool = _tool(message, None if kind in ("function", "custom_tool", "tool") else kind)
        into.called(message.get("call_id"), tool, _arguments(message), time)
    elif message.get("action") and not message.get("tool_calls"):
        command(message["action"], into)


def _feedback(message: Json, outer: Json, into: Transcript) -> None:
    content, time = message.get("content"), outer.get("timestamp")
    results = [block for block in objects(content) if block.get("type") == "tool_result"]
    for block in results:
        into.answered(block.get("tool_use_id"), _content(block), block.get("is_error"), time)
    if _is_item(message):
        id = message.get("call_id") or message.get("id")
        into.answered(id, message.get("output"), message.get("status") == "failed", time)
    elif _role(message) in ("tool", "function") or message.get("tool_call_id"):
        ids, error = message.get("tool_call_ids"), message.get("error")
        id = ids[0] if ids and isinstance(ids, list) else message.get("tool_call_id")
        failed = error or message.get("is_error") or message.get("status") == "error"
        into.answered(id, content or error or _content(message), failed, time)
    elif _role(message) == "user" and not results:
        into.answered(_COMMAND, content)
        is_automatic = outer.get("isMeta") or outer.get("isCompactSummary")
        if not is_automatic and is_from_a_person(text_of(content)):
            into.prompted(is_a_person="sessionId" in outer or "payload" in outer)


def _is_copilot_event(outer: Json) -> bool:
    return outer.get("type") in _COPILOT and "data" in outer


def _copilot_event(event: Json, into: Transcript) -> None:
    data, time = as_object(event["data"]), event.get("timestamp")
    match event["type"]:
        case "user.message":
            into.prompted(is_a_person=True)
        case "assistant.message":
            into.replied()
        case "tool.execution_start":
            into.called(data.get("toolCallId"), data.get("toolName"), data.get("arguments"), time)
        case _:
            result = as_object(data.get("result")).get("content", data.get("error"))
            into.answered(data.get("toolCallId"), result, data.get("success") is False, time)


def _is_from_the_model(message: Json) -> bool:
    has_calls = message.get("tool_calls") or str(message.get("type")).endswith("_call")
    return bool(has_calls) or _role(message) == "assistant"


def _role(message: Json) -> str:
    return str(message.get("role")).strip().lower()


def _is_item(value: Json) -> bool:
    """In OpenAI's Responses, each kind of tool has a type for its calls and one for its output."""
    kind = str(value.get("type"))
    return kind.endswith("_call_output") or (kind.endswith("_call") and "call_id" in value)


def _tool(call: Json, otherwise: object) -> object:
    name = call.get("name", otherwise)
    return f"{call['namespace']}.{name}" if name and call.get("namespace") else name


def _content(result: Json) -> Any:
    """Without their results, calls that each bring something new would look like a loop."""
    if result.get("content") is None:
        for key, value in result.items():
            if value and value is not True and not _ABOUT_A_RESULT.fullmatch(key):
                raise UnknownFormatError(f"a tool's result has no content, unless it is '{key}'")
    return result.get("content")


def _arguments(call: Json) -> Any:
    """Without its arguments, every call of a tool would look the same."""
    given = [call[key] for key in _ARGUMENTS if key in call]
    if not given and (others := [key for key in call if as_object(read_json(call[key]))]):
        raise UnknownFormatError(f"a tool call has no arguments, unless they are '{others[0]}'")
    return next(filter(None, given), given[0] if given else None)

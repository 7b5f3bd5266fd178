"""Where each format keeps its calls and results. A log is known by its shape, not by its name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from stepwell.inputs.logs.pairing import Transcript

Json = dict[str, Any]
Placed = tuple[int, Any]  # a JSON value, and the line of the outermost value that holds it

_NAMES = ("trajectory_id", "run", "instance_id", "task_id", "conversation_id", "session_id", "id")
_ARGUMENTS = ("arguments", "input", "args", "action", "operation")
_COMMAND = object()  # the id of a call that has none, and whose result comes as the user's words


def transcripts(values: list[Placed], name: str = "") -> Iterator[Transcript]:
    """The conversations among some values: they are the messages of one, or each is one."""
    if any(_message(value) for _, value in values):
        yield from _messages(values, name)
        return
    for number, (line, value) in enumerate(values, 1):
        own = name if len(values) == 1 else _name(value) or f"{name} {number}".strip()
        if isinstance(value, list):
            yield from transcripts([(line, item) for item in value], own)
        elif isinstance(value, dict) and not _is_row(value):
            yield from _document(value, Transcript(own, line=line))


def _document(log: Json, into: Transcript) -> Iterator[Transcript]:
    if any({"source", "step_id"} <= step.keys() for step in _objects(log.get("steps"))):
        yield from _atif(log, into)
    elif steps := [step for step in _objects(log.get("trajectory")) if "observation" in step]:
        for step in steps:
            into.replied()
            _command(step.get("action"), into)
            into.answered(None, step["observation"])
        yield into
    else:
        keys = sorted(log, key=lambda key: key not in ("messages", "history"))
        for value in (log[key] for key in keys if isinstance(log[key], list | dict)):
            if found := list(transcripts([(into.line, value)], into.name)):
                yield from found
                return


def _atif(log: Json, into: Transcript) -> Iterator[Transcript]:
    for step in _objects(log.get("steps")):
        if step.get("is_copied_context"):
            continue
        results = _objects(_object(step.get("observation")).get("results"))
        shared = [result for result in results if result.get("source_call_id") is None]
        calls = _atif_calls(step, bool(shared), into)
        # A result may be for a call of an earlier step.
        for id in (result.get("source_call_id") for result in results if result not in shared):
            _atif_answer(id, [each for each in results if each.get("source_call_id") == id], into)
        # Without ids, there is a result for each call, or one screen that answers them all.
        for place, id in enumerate(calls if shared else []):
            _atif_answer(id, [shared[place]] if len(shared) == len(calls) else shared, into)
    yield into
    for number, part in enumerate(_objects(log.get("subagent_trajectories")), 1):
        name = f"{into.name} sub-agent {_name(part) or number}".strip()
        yield from _atif(part, Transcript(name, line=into.line))


def _atif_calls(step: Json, has_results: bool, into: Transcript) -> list[object]:
    """Returns their ids."""
    calls = _objects(step.get("tool_calls"))
    if step.get("source") == "user":
        into.prompted()
    if step.get("source") != "agent" and not calls:
        return []
    if has_results and not calls:  # The agent's words are its action.
        calls = [{"function_name": "action", "arguments": step.get("message")}]
    into.replied()
    for call in calls:
        tool, args = call.get("function_name"), call.get("arguments")
        into.called(call.get("tool_call_id"), tool, args, step.get("timestamp"))
    return [call.get("tool_call_id") for call in calls]


def _atif_answer(id: object, results: list[Json], into: Transcript) -> None:
    said, extra = [result.get("content") for result in results], _object(results[0].get("extra"))
    error = extra.get("is_error") or extra.get("tool_result_is_error")
    into.answered(id, said[0] if len(said) == 1 else said, error)


def _messages(values: Iterable[Placed], name: str) -> Iterator[Transcript]:
    """A coding agent's transcript wraps each message, and may mix in those of its sub-agents."""
    agents: dict[str, Transcript] = {}
    for line, value in values:
        if (message := _message(value)) and not message.get("is_demo"):
            helper = value.get("isSidechain") and f"sub-agent {value.get('agentId', '')}"
            own = f"{name} {helper or ''}".strip()
            into = agents.setdefault(own, Transcript(own))
            into.line = line
            if message.get("role") == "assistant" or str(message.get("type")).endswith("_call"):
                _reply(message, value.get("timestamp"), into)
            else:
                _feedback(message, into)
    yield from agents.values()


def _reply(message: Json, time: object, into: Transcript) -> None:
    into.replied(message.get("id"))
    for call in _objects(message.get("tool_calls")) or _objects([message.get("function_call")]):
        asked = _object(call.get("function") or call.get("custom") or call)
        into.called(call.get("id"), asked.get("name"), _arguments(asked), time)
    for block in _objects(message.get("content")):
        if block.get("type") == "tool_use" and not message.get("tool_calls"):
            into.called(block.get("id"), block.get("name"), block.get("input"), time)
    if _is_item(message):
        tool = message.get("name") or message["type"].removesuffix("_call")
        into.called(message.get("call_id"), tool, _arguments(message), time)
    elif message.get("action") and not message.get("tool_calls"):
        _command(message["action"], into)


def _feedback(message: Json, into: Transcript) -> None:
    content = message.get("content")
    results = [block for block in _objects(content) if block.get("type") == "tool_result"]
    for block in results:
        into.answered(block.get("tool_use_id"), block.get("content"), block.get("is_error"))
    if _is_item(message):
        id = message.get("call_id") or message.get("id")
        into.answered(id, message.get("output"), message.get("status") == "failed")
    elif message.get("role") in ("tool", "function"):
        ids = message.get("tool_call_ids")
        id = ids[0] if ids and isinstance(ids, list) else message.get("tool_call_id")
        into.answered(id, content, message.get("is_error") or message.get("status") == "error")
    elif message.get("role") == "user" and not results:
        into.answered(_COMMAND, content)
        into.prompted()


def _command(action: object, into: Transcript) -> None:
    """SWE-agent's action is a command line, which the next message answers."""
    words = str(action or "").split(maxsplit=1)
    into.called(_COMMAND, words[0] if words else None, {"command": action})


def _message(value: object) -> Json | None:
    """OpenAI's or Anthropic's message, or an item of OpenAI's Responses, alone or wrapped."""
    outer = _object(value)
    for each in (outer, _object(outer.get("message")), _object(outer.get("payload"))):
        has_words = "content" in each or "tool_calls" in each or "function_call" in each
        if ("role" in each and has_words) or _is_item(each):
            return None if _is_row(outer) else each
    return None


def _is_item(value: Json) -> bool:
    """In OpenAI's Responses, each kind of tool has a type for its calls and one for its output."""
    kind = str(value.get("type"))
    return kind.endswith("_call_output") or (kind.endswith("_call") and "call_id" in value)


def _is_row(value: Json) -> bool:
    return "tool" in value or "event" in value


def _arguments(call: Json) -> Any:
    return next((call[key] for key in _ARGUMENTS if key in call), None)


def _name(value: object) -> str:
    names = (_object(value).get(key) for key in _NAMES)
    return next((str(name) for name in names if isinstance(name, str | int)), "")


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []

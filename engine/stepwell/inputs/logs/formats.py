"""Where each format keeps its calls and results. A log is known by its shape, not by its name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from stepwell.inputs.logs.messages import Messages, command, is_message, is_row
from stepwell.inputs.logs.pairing import (
    Agents,
    Json,
    Log,
    LoggedCall,
    Transcript,
    as_object,
    objects,
)
from stepwell.inputs.logs.results import without_harbor_notes

Placed = tuple[int, Any]  # a JSON value, and the line of the outermost value that holds it

_NAMES = ("trajectory_id", "run", "instance_id", "task_id", "conversation_id", "session_id", "id")


def calls_in(values: Iterable[Placed], log: Log, name: str = "") -> Iterator[LoggedCall]:
    """The values are the messages of one conversation, or else each is a conversation."""
    values = iter(values)
    first = list(islice(values, 2))
    messages: Messages | None = None
    for number, (log.line, value) in enumerate(chain(first, values), 1):
        own = name if len(first) == 1 else _name(value) or f"{name} {number}".strip()
        if messages or is_message(value):
            messages = messages or Messages(Agents(log, name))
            log.has_messages = True
            messages.take(value)
        elif isinstance(value, list):
            yield from calls_in(((log.line, item) for item in value), log, own)
        elif isinstance(value, dict) and not is_row(value):
            yield from _document(value, Agents(log, own))
        yield from log.taken()
    if messages:
        messages.agents.end()
    yield from log.taken()


def _document(document: Json, agents: Agents) -> Iterator[LoggedCall]:
    log = agents.log
    if any({"source", "step_id"} <= step.keys() for step in objects(document.get("steps"))):
        log.has_messages = True
        _atif(document, agents)
    elif steps := [step for step in objects(document.get("trajectory")) if "observation" in step]:
        for step in steps:
            agents.of().replied()
            command(step.get("action"), agents.of())
            agents.of().answered(None, step["observation"])
    else:  # The same calls may be under several keys, so only the first that has any is read.
        for key in sorted(document, key=lambda key: key not in ("messages", "history")):
            is_nested = isinstance(document[key], list | dict)
            calls = calls_in([(log.line, document[key])] if is_nested else [], log, agents.name)
            if first := next(calls, None):
                yield from chain([first], calls)
                return


def _atif(document: Json, agents: Agents) -> None:
    for step in objects(document.get("steps")):
        if step.get("is_copied_context"):
            continue
        extra = as_object(step.get("extra"))
        into = agents.of(extra.get("agent_id", "") if extra.get("is_sidechain") else None)
        results = objects(as_object(step.get("observation")).get("results"))
        shared = [result for result in results if result.get("source_call_id") is None]
        calls = _atif_calls(step, bool(shared), into)
        # A result may be for a call of an earlier step.
        for id in (result.get("source_call_id") for result in results if result not in shared):
            _atif_answer(id, [each for each in results if each.get("source_call_id") == id], into)
        # Without ids, there is a result for each call, or one screen that answers them all.
        for place, id in enumerate(calls if shared else []):
            _atif_answer(id, [shared[place]] if len(shared) == len(calls) else shared, into)
    agents.end()
    for number, part in enumerate(objects(document.get("subagent_trajectories")), 1):
        _atif(part, Agents(agents.log, f"{agents.name} sub-agent {_name(part) or number}".strip()))


def _atif_calls(step: Json, has_results: bool, into: Transcript) -> list[object]:
    """Returns their ids."""
    calls = objects(step.get("tool_calls"))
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
    said = [without_harbor_notes(result.get("content")) for result in results]
    extra = as_object(results[0].get("extra"))
    error = extra.get("is_error") or extra.get("tool_result_is_error") or extra.get("error")
    into.answered(id, said[0] if len(said) == 1 else said, error)


def _name(value: object) -> str:
    names = (as_object(value).get(key) for key in _NAMES)
    return next((str(name) for name in names if isinstance(name, str | int)), "")

"""OpenTelemetry's GenAI spans, as OTLP's JSON or as the SDK's console exporter prints them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from stepwell.inputs.logs.formats import Placed
from stepwell.inputs.logs.pairing import (
    Json,
    Log,
    LoggedCall,
    UnknownFormatError,
    as_object,
    objects,
    seconds,
)
from stepwell.inputs.logs.results import unwrapped
from stepwell.inputs.rows.cells import read_json

_ARGUMENTS, _RESULT = "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"
_Key = tuple[str, str]  # of a trace, and of a span in it


class _Span(NamedTuple):
    key: _Key
    parent: _Key
    began: float | None
    ended: float | None
    attributes: Json
    status: Json

    def does(self, operation: str) -> bool:
        return self.attributes.get("gen_ai.operation.name") == operation


def calls_in_spans(values: Callable[[], Iterable[Placed]], log: Log) -> Iterator[LoggedCall]:
    """A parent is written after its children, so a first reading finds whose each call is."""
    parents: dict[_Key, _Key] = {}
    agents: set[_Key] = set()
    for span in (span for _, value in values() for span in _spans(value)):
        parents[span.key] = span.parent
        agents.update([span.key] * span.does("invoke_agent"))
    turns: dict[str, tuple[int, float]] = {}  # each agent's latest, and when it ends
    for log.line, value in values():
        tools = [span for span in _spans(value) if span.does("execute_tool")]
        for span in sorted(tools, key=lambda span: span.began or 0):
            call = _call(span)
            above = (key for key in _ancestors(span.key, parents) if key in agents)
            call.agent = " agent ".join(next(above, span.key[:1]))
            turn, until = turns.get(call.agent, (0, 0.0))
            call.turn, call.line = turn + (span.began is None or span.began >= until), log.line
            turns[call.agent] = call.turn, max(until, span.ended or 0)
            yield call


def _call(span: _Span) -> LoggedCall:
    attributes = span.attributes
    status = span.status.get("code", span.status.get("status_code"))
    failed = status in (2, "STATUS_CODE_ERROR", "ERROR") or "error.type" in attributes
    if not isinstance(tool := attributes.get("gen_ai.tool.name"), str):
        raise UnknownFormatError("a tool's span has no gen_ai.tool.name")
    if _ARGUMENTS not in attributes and _RESULT not in attributes:
        cause = f"a tool's span has neither {_ARGUMENTS} nor {_RESULT}; have them recorded"
        raise UnknownFormatError(cause)
    said = span.status.get("message", span.status.get("description", attributes.get("error.type")))
    result, failed = unwrapped(attributes.get(_RESULT, said), failed)
    args = read_json(attributes.get(_ARGUMENTS))
    return LoggedCall(tool, args, result=result, error=failed, began=span.began, ended=span.ended)


def _ancestors(key: _Key, parents: dict[_Key, _Key]) -> Iterator[_Key]:
    for _ in parents:  # and no further, should they form a circle
        if key not in parents:
            return
        yield (key := parents[key])


def _spans(value: object) -> Iterator[_Span]:
    for outer in objects(value if isinstance(value, list) else [value]):
        if context := as_object(outer.get("context")):
            trace = str(context.get("trace_id"))
            keys = (trace, str(context.get("span_id"))), (trace, str(outer.get("parent_id")))
            times = seconds(outer.get("start_time")), seconds(outer.get("end_time"))
            attributes, status = as_object(outer.get("attributes")), as_object(outer.get("status"))
            yield _Span(*keys, *times, attributes, status)
        for resource in objects(outer.get("resourceSpans")):
            for scope in objects(resource.get("scopeSpans")):
                yield from map(_otlp_span, objects(scope.get("spans")))


def _otlp_span(span: Json) -> _Span:
    trace = str(span.get("traceId"))
    keys = (trace, str(span.get("spanId"))), (trace, str(span.get("parentSpanId")))
    times = _nanos(span.get("startTimeUnixNano")), _nanos(span.get("endTimeUnixNano"))
    return _Span(*keys, *times, _pairs(span.get("attributes")), as_object(span.get("status")))


def _pairs(pairs: object) -> Json:
    return {str(pair.get("key")): _value(pair.get("value")) for pair in objects(pairs)}


def _value(tagged: object) -> Any:
    match tagged:
        case {"kvlistValue": inner}:
            return _pairs(as_object(inner).get("values"))
        case {"arrayValue": inner}:
            return [_value(item) for item in objects(as_object(inner).get("values"))]
    return next(iter(as_object(tagged).values()), None)


def _nanos(time: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        return int(time) / 1e9
    return None

"""From a path through a graph to rows for `run`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from stepwell.checks.proofs import linear
from stepwell.checks.proofs.arithmetic import EXACT, sort_of
from stepwell.checks.proofs.graph import Edge, Graph
from stepwell.checks.proofs.linear import Rational, Sum, System, TooHardError
from stepwell.checks.proofs.moves import MoveResult
from stepwell.checks.proofs.path import DeadPathError
from stepwell.checks.proofs.stepping import SymbolicStep
from stepwell.checks.proofs.symbols import MISSING, Call, Free, Number, Unknown
from stepwell.checks.proofs.widening import Place
from stepwell.inputs.rows.times import UNIX_FROM
from stepwell.language.expressions.kinds import annotated_kind
from stepwell.language.expressions.terms import KINDS
from stepwell.language.fields import Field

Row = dict[str, Any]

_BLANKS: dict[str | None, Any] = {"str": "", "list": [], "map": {}, "bool": False, "null": None}


@dataclass
class Trace:
    rows: list[Row] = field(default_factory=list)
    calls: list[tuple[Call, Any]] = field(default_factory=list)  # in order, each with its result
    steering: frozenset[Call] = frozenset()  # those whose results are not arbitrary


def traces_along(graph: Graph, edges: Sequence[Edge], last: System | None) -> Iterator[Trace]:
    """Traces that may follow the edges, and end in the part `last` of the last one's target."""
    for off_edges in (False, True):
        try:
            yield _Solver(graph, off_edges).trace(edges, last)
        except (DeadPathError, TooHardError):
            return


class _Solved(NamedTuple):
    before: dict[Place, Any]  # the values that the step starts from
    delay: Rational
    data: dict[str, Any]
    calls: list[tuple[Call, Any]]
    fails: bool


class _Solver:
    """Works backwards: each step must leave the values that the step after it needs."""

    def __init__(self, graph: Graph, off_edges: bool) -> None:
        self.graph = graph
        self.off_edges = off_edges
        self.numbers = count(1)
        self.steering: set[Call] = set()

    def trace(self, edges: Sequence[Edge], last: System | None) -> Trace:
        wanted: dict[Place, Any] = {}
        if last is not None:
            point = self._solution(last, edges[-1].target.states.leaves.values())
            leaves = edges[-1].target.states.leaves.items()
            wanted = {p: _fixed(leaf, point) for p, leaf in leaves if isinstance(leaf, Number)}
        steps = []
        for edge in reversed(edges):
            went = self.graph.mover.follow(edge.source.states, edge.move, edge.choices)
            steps.append((edge.move, solved := self._step(edge, went, wanted)))
            wanted = solved.before
        trace = Trace(steering=frozenset(self.steering))
        now: Rational = 0
        is_spare = False  # the last row: any later one fires the timers before it, unless one fails
        for move, (_, delay, data, calls, fails) in reversed(steps):
            now += delay
            trace.calls += calls
            if move.kind in ("event", "timer", "wait"):
                if is_spare:
                    trace.rows.pop()
                is_spare = move.kind != "event" and not fails
                event = {"event": move.what, **data} if move.kind == "event" else {}
                trace.rows.append({"t": _plain(round(now, 6)), **event})
        if all("event" in row and not row["t"] for row in trace.rows):
            trace.rows = [{k: v for k, v in row.items() if k != "t"} for row in trace.rows]
        elif trace.rows[0]["t"] >= UNIX_FROM:  # `run` would count time from that row
            trace.rows.insert(0, {"t": 0})
        return trace

    def _step(self, edge: Edge, went: MoveResult, wanted: dict[Place, Any]) -> _Solved:
        step = went.step
        for place, value in wanted.items():
            if place in went.origins and not step.is_missing(went.origins[place]):
                step.operations.equal(went.origins[place], value)  # "yes" is its first choice
        fields = self._given_fields(edge, went)
        self.steering |= {call for call, result in step.calls if step.is_steered(result)}
        results = [self._result(step, call, result) for call, result in step.calls]
        leaves = {
            place: self._grounded(step, leaf)
            for place, leaf in edge.source.states.leaves.items()
            if _is_open(step, leaf)
        }
        fields = {name: self._grounded(step, value) for name, value in fields.items()}
        results = [self._grounded(step, result) for result in results]
        point = self._solution(step.system, [*leaves.values(), Number(went.delay, "time")])
        return _Solved(
            {place: _fixed(leaf, point) for place, leaf in leaves.items()},
            went.delay.value(point),
            {name: _plain(_fixed(value, point)) for name, value in fields.items()},
            [(c, _plain(_fixed(r, point))) for (c, _), r in zip(step.calls, results, strict=True)],
            went.failure is not None,
        )

    def _given_fields(self, edge: Edge, went: MoveResult) -> dict[str, Any]:
        """Without those that may as well be left out."""
        step = went.step
        event = self.graph.subject.events.get(edge.move.what) if went.data else None
        given = {}
        for name, value in went.data.items():
            if event is None:
                is_spare = isinstance(value, Unknown) or MISSING in step.facts[value].kinds
            else:
                spec = event.fields[name]
                is_spare = (
                    not spec.required and step.operations.equal(value, spec.default) is not False
                )
                if isinstance(value, Unknown):
                    value = _blank(spec)
            if not is_spare:
                given[name] = value
        return given

    def _result(self, step: SymbolicStep, call: Call, result: Any) -> Any:
        """Where any result will do, one of the type that the plugin says it returns."""
        if step.is_steered(result):
            return result
        plugin = step.subject.machine.plugins[call[0]]
        signature = plugin.signature(call[1]) if plugin.source is not None else None
        return _BLANKS.get(annotated_kind(signature.return_annotation), 0) if signature else 0

    def _grounded(self, step: SymbolicStep, value: Any) -> Any:
        """A free value becomes a plain one, or a number."""
        value = step.chosen(value)
        if isinstance(value, dict):
            return {key: self._grounded(step, item) for key, item in value.items()}
        if not isinstance(value, Free):
            return value
        known = step.facts[value]
        text = f"x{next(self.numbers)}".upper()
        options = {"str": text, "list": [text], "map": {text: 0}, "null": None}
        if (
            {"number", "str"} <= known.kinds
            and False in known.excluded
            and True not in known.excluded
        ):
            return step.bind(value, True)
        if "str" not in known.kinds and step.is_of_kind(value, "number"):
            return step.resolved(value)
        return step.bind(value, next((v for k, v in options.items() if k in known.kinds), None))

    def _solution(self, system: System, values: Iterable[Any]) -> dict[int, Rational]:
        times = (v.sum for v in values if isinstance(v, Number) and v.sort == "time")
        point = linear.solve(system, self.off_edges, {v for time in times for v, _ in time.terms})
        if point is None:
            raise DeadPathError
        return point


def _blank(field: Field) -> Any:
    """Some value that fits."""
    if field.fields is not None:
        return {name: _blank(entry) for name, entry in field.fields.items() if entry.required}
    bound = next((bound for bound in (field.min, field.max) if bound is not None), 0)
    return field.choices[0] if field.choices else _BLANKS.get(KINDS.get(field.type), bound)


def _is_open(step: SymbolicStep, leaf: Any) -> bool:
    """Whether an earlier step has to see to this leaf's value."""
    leaf = step.resolved(leaf) if isinstance(leaf, Free) else leaf
    return not (isinstance(leaf, Free) and MISSING in step.facts[leaf].kinds)


def _fixed(value: Any, point: dict[int, Rational]) -> Any:
    if isinstance(value, dict):
        return {key: _fixed(item, point) for key, item in value.items()}
    if not isinstance(value, Number):
        return value
    return Number(Sum((), value.sum.value(point)), value.sort)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    number = value.sum.constant if isinstance(value, Number) else value
    if hasattr(number, "denominator") and not isinstance(number, bool):
        is_large_float = sort_of(value) == "float" and not -EXACT < number < EXACT
        return int(number) if number.denominator == 1 and not is_large_float else float(number)
    return number

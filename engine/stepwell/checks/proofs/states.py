"""A set of states between two steps: a machine's family, with symbols and what is known of them.

Freezing gives every symbol a name by the order in which it appears, and drops what no later step
can read, so that two sets with the same future get the same key. Unless `now` is followed, times
are counted from the present.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from math import gcd
from typing import Any

from stepwell.checks.proofs import linear
from stepwell.checks.proofs.arithmetic import is_infinite, sum_of
from stepwell.checks.proofs.interpreting import FamilyStanding, Frame, Route, is_needed_whole
from stepwell.checks.proofs.linear import Inequality, Rational, Sum, System
from stepwell.checks.proofs.relevance import ELAPSED, NOW, Name
from stepwell.checks.proofs.stepping import SymbolicStep
from stepwell.checks.proofs.symbols import (
    TICK,
    Facts,
    Free,
    Number,
    Sort,
    Unknown,
    key_of,
    rational,
)
from stepwell.checks.proofs.widening import Place, Widener
from stepwell.language.chart import State, Timer

_LOOSE_EMITS = 2  # a loose step has no end, so beyond these its emits of one name are unknown
_UNUSED = 1 << 24  # even, and above every variable of a path


@dataclass(eq=False)
class Frozen:
    frames: tuple[Frame, ...] = ()  # parents first; none before the start
    timers: tuple[tuple[Any, Route, Timer], ...] = ()
    now: Any = 0
    emitted: dict[str, Any] = field(default_factory=dict)  # by the step that led here
    facts: tuple[Facts, ...] = ()
    system: System = linear.ANYTHING
    variables: int = 0
    leaves: dict[Place, Any] = field(default_factory=dict)  # its numbers and free values
    key: Hashable = None  # all but the system

    @property
    def is_done(self) -> bool:
        return bool(self.frames) and self.frames[0].result is not None

    def has_active(self, state: State) -> bool:
        return bool(self.frames) and self.frames[0].has_active(state)


class Freezer:
    def __init__(self, step: SymbolicStep, widener: Widener) -> None:
        self.step = step
        self.widener = widener
        self.names = step.precision.names
        self.origins: dict[Place, Any] = {}  # each leaf, as the step had it
        self._leaves: dict[Place, Any] = {}
        self._frees: dict[Free, Free] = {}
        self._slots: dict[int, int] = {}
        self._equations: list[Inequality] = []
        self._origin = Sum()

    def freeze(self, standing: FamilyStanding) -> Frozen:
        """A real run's standing also has what the slice leaves out."""
        left_out = self.step.slice.left_out
        if NOW not in self.names and not isinstance(standing.now, Unknown):
            self._origin = sum_of(standing.now, decimal=True)
        kept = [f for f in standing.frames if not f.route or f.route[0].invoke not in left_out]
        frames = tuple(map(self._frame, kept))
        routes = {frame.route for frame in frames}
        armed = [(d, r, t) for d, r, t in standing.timers if r in routes and t not in left_out]
        if self.step.precision.is_timed:
            timers = tuple((self._time(due, (NOW, r, t)), r, t) for due, r, t in armed)
        else:
            armed.sort(key=lambda a: ([s.index for s in a[1]], a[2].state.index, a[2].delay.at))
            timers = tuple((Unknown("number"), route, timer) for _, route, timer in armed)
        present = self._time(standing.now, (NOW,)) if NOW in self.names else 0
        emitted = {
            name: self._emits(name, each) for name, each in sorted(self.step.emitted.items())
        }
        facts = tuple(self._facts(free) for free in self._frees)
        key = key_of([frames, timers, present, emitted]), key_of(facts)
        system = self.widener.widened(self._system(), self._leaves, key)
        slots = len(self._slots)
        return Frozen(frames, timers, present, emitted, facts, system, slots, self._leaves, key)

    def _frame(self, frame: Frame) -> Frame:
        route, cut, relevance = frame.route, self.step.slice, self.step.subject.relevance

        def section(op: str, values: dict[str, Any]) -> dict[str, Any]:
            return {
                name: self._variable(value, (op, name), route) for name, value in values.items()
            }

        event = {name: value for name, value in frame.event.items() if relevance.lingers(name)}
        if cut.hides_events and not route:
            event = {name: Unknown() for name in relevance.fields if relevance.lingers(name)}
        entered = {
            index: self._time(time, (ELAPSED, route, index))
            for index, time in sorted(frame.entered.items())
            if ELAPSED in self.names
            and (route or self.step.subject.chart.states[index] not in cut.left_out)
        }
        whole = {n: v for n, v in frame.given.items() if is_needed_whole(route[-1], n)}
        holds = sorted(frame.holds.items(), key=lambda hold: hold[0].index)
        return frame._replace(
            context=section(
                "context", frame.context if route else {**frame.context, **cut.foreign}
            ),
            event=section("field", event),
            given=section("param", {n: v for n, v in frame.given.items() if n not in whole})
            | whole,
            history=dict(sorted(frame.history.items(), key=lambda record: record[0].index)),
            entered=entered,
            holds={
                t: self._time(time, (NOW, route, t)) for t, time in holds if t not in cut.left_out
            },
        )

    def _emits(self, name: str, emits: Any) -> Any:
        if isinstance(emits, Unknown) or (self.step.slice.is_loose and len(emits) > _LOOSE_EMITS):
            return Unknown("list")
        keys = self.step.subject.relevance.emit_keys
        wanted = [{k: v if k in keys else Unknown() for k, v in data.items()} for data in emits]
        return self._variable(wanted, ("emitted", name), ())

    def _time(self, time: Any, place: Place) -> Any:
        if not self.step.precision.has_clock:
            return Unknown("number")
        return self._number(Number(sum_of(time, decimal=True).minus(self._origin), "time"), place)

    def _variable(self, value: Any, name: Name, route: Route) -> Any:
        if name not in self.names or self.widener.is_shapeless(name):
            kind = self.step.kind(value)
            if self.step.precision.is_coarse:
                kind = self.widener.lasting_kind((name, route), kind)
            return None if kind == "null" else Unknown(kind)
        frozen = self._value(value, (name, route))
        self.widener.note_shape(name, frozen)
        return frozen

    def _value(self, value: Any, place: Place) -> Any:
        value = self.step.chosen(value)
        if isinstance(value, list):
            return [self._value(item, (*place, index)) for index, item in enumerate(value)]
        if isinstance(value, dict):
            return {key: self._value(item, (*place, key)) for key, item in value.items()}
        if isinstance(value, Free):
            self.origins[place] = value
            self._leaves[place] = self._frees.setdefault(value, Free(len(self._frees)))
            return self._leaves[place]
        if isinstance(value, Number) or (type(value) in (int, float) and not is_infinite(value)):
            return self._number(value, place)
        return value

    def _number(self, value: Any, place: Place) -> Any:
        self.origins[place] = value
        if isinstance(value, Number) and value.sort == "int":
            low, high, _, _ = self.step.bounds(value.sum)
            value = int(low) if low is not None and low == high else value
        if isinstance(value, Number):
            stride = gcd(*(int(c) for _, c in value.sum.terms)) if value.sort == "int" else 1
            value = self._slot(value, TICK if value.sort == "time" else stride)
        elif spacing := self.widener.stride(place, value):
            sort: Sort = "int" if isinstance(value, int) else "float"
            value = self._slot(Number(Sum((), rational(value)), sort), spacing)
        self._leaves[place] = value
        return value

    def _slot(self, number: Number, stride: Rational) -> Number:
        """An integer is kept as `stride * slot + offset`, so that an even one stays even."""
        is_whole = number.sort != "float"
        slot = 2 * len(self._slots) + is_whole
        self._slots[slot + _UNUSED] = slot
        offset = number.sum.constant % stride if number.sort == "int" else 0
        self._equations += linear.zero(Sum(((slot + _UNUSED, stride),), offset).minus(number.sum))
        return Number(Sum(((slot, stride),), offset), number.sort)

    def _system(self) -> System:
        if not self._slots:
            return linear.ANYTHING
        whole = linear.tidy([*self.step.system, *self._equations])
        self.step.work += 4 * len(whole)
        return linear.renamed(linear.project(whole, frozenset(self._slots))[0], self._slots)

    def _facts(self, free: Free) -> Facts:
        known = self.step.facts[free]
        apart = frozenset(self._frees[other] for other in known.apart if other in self._frees)
        excluded = sorted({repr(value): value for value in known.excluded}.items())
        return known._replace(apart=apart, excluded=tuple(v for _, v in excluded), is_input=False)

"""A run that a person drives by hand, on a clock that moves only when they say."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from stepwell.diagrams.drawing.captions import legible
from stepwell.diagrams.review import sections
from stepwell.diagrams.review.live.workbench import typed_value
from stepwell.diagrams.review.reasons import spelt
from stepwell.diagrams.review.recording import PlayedTrace
from stepwell.errors import StepwellError
from stepwell.language.durations import format_duration
from stepwell.language.fields import Field
from stepwell.replay import Track
from stepwell.runtime.clock import ManualClock
from stepwell.runtime.machine import Machine
from stepwell.runtime.step import Step

_WAIT = Field("wait", "duration", required=True)


class HandMove(NamedTuple):
    """An event with its fields, or else a wait."""

    event: str | None
    fields: Mapping[str, Any]
    wait: float = 0

    def __str__(self) -> str:
        return (
            spelt(self.event, self.fields) if self.event else f"wait {format_duration(self.wait)}"
        )


class PlayedMove(NamedTuple):
    move: HandMove
    step: Step
    entered: list[str]  # the leaves that it led to; of parallel ones, only those that are new


class HandRun:
    """Undoing is playing one move fewer. `problem` says why it could not play them all."""

    def __init__(self, machine: Machine, moves: Sequence[HandMove] = ()) -> None:
        self.machine, self.moves, self.problem = machine, list(moves), ""
        self.played: list[PlayedMove] = []
        self._trace = PlayedTrace(machine, all_fields=True)  # whoever sees them has typed them
        self._track: Track | None = None
        try:
            clock = ManualClock()
            self._track = Track(None, machine.start(clock, explain=True), clock)
            self._trace.follow(self._track)
            for move in moves:
                self._play(move)
        except StepwellError as error:
            self.problem = str(error)

    def sent(self, event: str, texts: Mapping[str, str]) -> HandMove:
        declared = {field.name: field for field in self._fields(event)}
        given = {name: text for name, text in texts.items() if text.strip()}
        return HandMove(event, {n: typed_value(n, text, declared[n]) for n, text in given.items()})

    def waited(self, text: str) -> HandMove:
        try:
            return HandMove(None, {}, _WAIT.check(typed_value("wait", text, _WAIT)))
        except ValueError as error:
            raise StepwellError(f"the time {error}") from None

    def play(self, move: HandMove) -> None:
        """If this raises, timers may have fired: go on with a new trial of the same moves."""
        self._play(move)
        self.moves, self.problem = [each.move for each in self.played], ""

    def as_data(self) -> dict[str, Any]:
        run = self._track.run if self._track else None
        events = [
            {"name": event, "fields": [*map(_form, self._fields(event))]}
            for event in (run.accepts() if run else ())
        ]
        played = [
            legible(str(move)) + " (not handled)" * bool(move.event and not step.handled)
            for move, step, _ in self.played
        ]
        due = None if run is None or run.due_in is None else format_duration(run.due_in)
        told = {"events": events, "played": played, "due": due, "problem": self.problem}
        return self._trace.as_data() | told

    def _play(self, move: HandMove) -> None:
        if self._track is None:
            raise StepwellError(self.problem)
        run, before = self._track.run, self._track.run.states
        self._track.clock.advance(move.wait)
        step = run.send(move.event, **move.fields) if move.event else run.poll()
        self._track.rows += 1
        entered = [state for state in run.states if state not in before]
        self.played.append(PlayedMove(move, step, entered if run.states[1:] else run.states))

    def _fields(self, event: str) -> list[Field]:
        """Where events are not declared, all the fields that the machine reads."""
        if (events := self.machine.chart.events) is not None:
            return [*events[event].fields.values()] if event in events else []
        codes = (code for _, chart in self.machine.chart.family() for *_, code in chart.code())
        names = {term.value for code in codes for term in code.walk() if term.op == "field"}
        return [*map(Field, sorted(names))]


def _form(field: Field) -> dict[str, Any]:
    return {
        "name": field.name,
        "required": field.required,
        "hint": sections.typed(field.default) or field.type,
        "about": sections.about(field),
        "choices": sections.choices(field),
    }

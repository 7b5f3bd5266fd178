"""Why a step went as it did. A run records this only when it is asked to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Literal

from stepwell.errors import printable
from stepwell.language.chart import Transition
from stepwell.language.durations import format_duration
from stepwell.language.expressions.terms import Span
from stepwell.language.values import show

Verdict = Literal["taken", "false", "holding", "preempted", "failed", "not tried"]
_REASONS = {
    "false": "its guard is false",
    "preempted": "enabled, but one that was taken leaves the same state",
    "failed": "its guard raised an error",
    "not tried": "one before it was enabled",
}


@dataclass(slots=True)
class Considered:
    transition: Transition
    verdict: Verdict = "not tried"
    notes: dict[Span, Any] = field(default_factory=dict)
    pick_notes: dict[Span, Any] = field(default_factory=dict)
    held: float | None = None
    needed: float | None = None

    def filled_in(self, notes: dict[Span, Any] | None = None) -> dict[str, str]:
        """The guard and each definition that it used: the text, and the same with its values."""
        notes = self.notes if notes is None else notes
        texts: dict[tuple[str, str], list[Span]] = {}
        outermost_first = list(notes)[::-1]
        for span in sorted(outermost_first, key=lambda span: bool(span.define)):
            texts.setdefault((span.define, span.text), []).append(span)
        return {
            f"{define}: " * bool(define) + _one_line(text): _fill(text, spans, notes)
            for (define, text), spans in texts.items()
        }

    def as_data(self) -> dict[str, Any]:
        transition = self.transition
        return {
            "transition": str(transition),
            "at": f"{transition.at.file}:{transition.at.line}",
            "guard": transition.guard and _one_line(transition.guard.text),
            "values": self.filled_in(),
            "verdict": self.verdict,
            "why": self.why(),
        }

    def why(self) -> str:
        if self.verdict == "holding":
            needed = "ever" if self.needed is None else format_duration(self.needed)
            return f"its guard has held for {format_duration(self.held or 0)} of {needed}"
        if self.verdict == "taken":
            first = "the first whose guard is true" if self.transition.guard else "it has no guard"
            return first if self.held is None else f"held for {format_duration(self.held)}"
        return _REASONS[self.verdict]


@dataclass(slots=True)
class Decision:
    """One event, timer, `done` or round of `always`, as one machine met it."""

    prefix: str  # of that machine's states: "" or the path of the invoking state and a dot
    signal: str
    considered: dict[Transition, Considered]  # in the order of trying
    data: Mapping[str, Any]  # the fields of the event, or of the last one

    def as_data(self) -> dict[str, Any]:
        return {
            "signal": self.signal,
            "inside": self.prefix.rstrip("."),
            "considered": [considered.as_data() for considered in self.considered.values()],
        }


def as_text(decisions: Sequence[Decision]) -> str:
    lines = []
    for decision in decisions:
        inside = f" (inside {decision.prefix.rstrip('.')})" if decision.prefix else ""
        lines.append(f"{decision.signal}{inside}")
        for transition, considered in decision.considered.items():
            place = f"{PurePath(transition.at.file).name}:{transition.at.line}"
            lines.append(f"  {considered.verdict:9} {transition} ({place}): {considered.why()}")
            lines += [f"{'':12}{text}  =>  {new}" for text, new in considered.filled_in().items()]
    return "\n".join(map(printable, lines)) or "no active state has a transition for this"


def _fill(text: str, spans: list[Span], notes: dict[Span, Any]) -> str:
    pieces, done = [], 0
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if span.start >= done:  # otherwise it is inside one that is already filled in
            pieces += [text[done : span.start], _exact(notes[span])]
            done = span.end
    return _one_line("".join(pieces) + text[done:])


def _exact(value: Any) -> str:
    """A number is never rounded, since its last digit may be the one that decided."""
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else show(value, 40)


def _one_line(text: str) -> str:
    return " ".join(line.strip() for line in text.strip().splitlines())

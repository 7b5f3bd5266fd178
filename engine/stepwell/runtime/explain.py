"""Why a step went as it did. A run records this only when it is asked to."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from stepwell.chart import Transition
from stepwell.expressions.terms import Span
from stepwell.values import show

Verdict = Literal[
    "taken",
    "false",  # its guard
    "holding",  # its guard is true, but has not been for as long as `for` asks
    "preempted",  # enabled, but in conflict with one that was taken
    "failed",  # its guard raised
    "not tried",  # one before it was enabled
]


@dataclass(slots=True)
class Considered:
    transition: Transition
    verdict: Verdict = "not tried"
    notes: dict[Span, Any] = field(default_factory=dict)
    held: float | None = None
    needed: float | None = None

    def filled_in(self) -> dict[str, str]:
        """The guard and each definition that it used: the text, and the same with its values."""
        guard = self.transition.guard
        spans: dict[str, list[Span]] = {}
        for span in self.notes:
            spans.setdefault(span.text, []).append(span)
        filled = {_one_line(text): self._fill(text, parts) for text, parts in spans.items()}
        first = _one_line(guard.text) if guard else None
        return dict(sorted(filled.items(), key=lambda pair: pair[0] != first))

    def _fill(self, text: str, spans: list[Span]) -> str:
        pieces, done = [], 0
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):
            if span.start >= done:  # otherwise it is inside one that is already filled in
                value = self.notes[span]
                shown = f"{value:.6g}" if isinstance(value, float) else show(value, 40)
                pieces += [text[done : span.start], shown]
                done = span.end
        return _one_line("".join(pieces) + text[done:])


@dataclass(slots=True)
class Decision:
    """One event, timer, `done` or round of `always`, as one machine met it."""

    prefix: str  # of that machine's states: "" or the path of the invoking state and a dot
    signal: str
    considered: dict[Transition, Considered]  # in the order of trying


def _one_line(text: str) -> str:
    return " ".join(line.strip() for line in text.strip().splitlines())

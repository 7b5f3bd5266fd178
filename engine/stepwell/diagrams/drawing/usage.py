"""How often runs used each state and transition."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from stepwell.diagrams.drawing.figure import Figure, Line, Note
from stepwell.diagrams.drawing.members import state_key, transition_key
from stepwell.language.chart import State
from stepwell.runtime.step import Step
from stepwell.wording import counted

if TYPE_CHECKING:
    from stepwell.replay import Track


class Usage:
    """Its size depends on the machine, and not on the input."""

    def __init__(self) -> None:
        self.entries: Counter[str] = Counter()
        self.moves: Counter[str] = Counter()
        self.steps = 0

    def follow(self, track: Track) -> None:
        self._count(track.run.start_step)
        track.run.on_step(self._on_step)

    def shade(self, figure: Figure, skipped: int = 0) -> None:
        rows = [row for sheet in figure.all_sheets() for row in sheet.rows if row.state]
        for row in rows:
            row.count = sum(self.entries[key] for key in row.states)
            row.mark = None if row.count else "unused"
        transitions = [key for arrow in figure.arrows if arrow.is_transition for key in arrow.keys]
        states = {key for row in rows for key in row.states}
        for box in figure.boxes.values():
            is_no_state = box.is_sign or box.sheet or box.key.endswith("/") or box.kind == "history"
            if not (is_no_state or box.mark):
                states.update(box.keys)
                box.count = sum(self.entries[key] for key in box.keys)
                box.mark = None if box.count else "unused"
            if box.hidden:
                box.lines.append(Line(f"used inside: {self._taken(box.hidden)}", "fact"))
                transitions += box.hidden
        for arrow in figure.arrows:
            if arrow.is_transition:
                arrow.count = sum(self.moves[key] for key in arrow.keys)
                arrow.mark = None if arrow.count else "unused"
            elif figure.boxes[arrow.head or arrow.tail].mark == "unused":
                arrow.mark = "unused"
        entered = f"{len(states & self.entries.keys())} of {len(states)} states"
        entered += " drawn" * bool(figure.parts())
        told = f"{counted(self.steps, 'step')} used {entered} and {self._taken(transitions)}."
        told += f" Skipped {counted(skipped, 'bad row')}." * bool(skipped)
        figure.notes.insert(0, Note(told))

    def _taken(self, keys: list[str]) -> str:
        return f"{sum(key in self.moves for key in keys)} of {counted(len(keys), 'transition')}"

    def _on_step(self, step: Step) -> None:
        self.steps += 1
        self._count(step)

    def _count(self, step: Step) -> None:
        record = step.record()
        entered = (change for change in record if change.kind == "enter")
        self.entries.update(state_key(scope_of(each.within), each.state) for each in entered)
        self.moves.update(
            transition_key(scope_of(each.within), each.transition)
            for each in record
            if each.transition
        )


def scope_of(within: tuple[State, ...]) -> str:
    return f"{state_key(scope_of(within[:-1]), within[-1])}/" if within else ""

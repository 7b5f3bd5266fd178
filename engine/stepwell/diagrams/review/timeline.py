"""A whole run at a glance: which state each region was in, and what was emitted when."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

from stepwell.diagrams.drawing.captions import legible, one_line
from stepwell.diagrams.drawing.members import FamilyMember, dotted
from stepwell.diagrams.review.index import is_at_rest
from stepwell.language.chart import State
from stepwell.runtime.machine import Machine
from stepwell.runtime.step import Emit
from stepwell.tuning.compare import naming_fields
from stepwell.tuning.scoring.recordings import LoggedStep, RunHistory

MOST_CHANGES = 100_000


class RunTimeline:
    """Its `history` has the emits as they were, to compare by. Only those `shown` leave it."""

    def __init__(self) -> None:
        self.history = RunHistory(None)
        self.end = (0.0, 0)  # a time and a row
        self._shown: list[Sequence[Emit]] = []

    def add(self, step: LoggedStep, shown: Sequence[Emit]) -> None:
        """The step's states are keys, of all that are active."""
        changes = self.history.changes
        if len(changes) < MOST_CHANGES:
            self.end = step.t, step.row
            if step.emitted or not changes or step.states != changes[-1].states:
                changes.append(step)
                self._shown.append(shown)

    def as_data(self, lanes: Lanes) -> dict[str, Any]:
        """Whatever happens has a time and a row first. Then comes a state's name, or an emit's."""
        stays: dict[str, list[tuple[float, int, str]]] = {key: [] for key in lanes.regions}
        states: list[str] | None = None
        for change in self.history.changes:
            if change.states != states:
                states = change.states
                for key, name in lanes.names(tuple(states)).items():
                    if not stays[key] or stays[key][-1][-1] != name:
                        stays[key].append((change.t, change.row, name))
        naming = naming_fields(emit for emits in self._shown for emit in emits)
        emits = [
            (change.t, change.row, legible(name), legible(str(data.get(naming.get(name, ""), ""))))
            for change, shown in zip(self.history.changes, self._shown, strict=True)
            for name, data, _ in shown
        ]
        told = {key: lanes.about(key) | {"stays": each} for key, each in stays.items()}
        return {"end": self.end, "lanes": told, "emits": emits}


class Lanes:
    """A machine's regions: in each, one state is active at a time."""

    def __init__(self, machine: Machine) -> None:
        self._states = FamilyMember.top(machine).states
        self.regions = [
            key
            for key, (_, state) in self._states.items()
            if state.kind == "compound" and (not state.parent or state.parent.kind == "parallel")
        ]
        self.names = cache(self._names)

    def about(self, key: str) -> dict[str, Any]:
        """`ranked` says that its states are the rows of one table, as tiers are."""
        member, region = self._states[key]
        leaves = [*_leaves(region)]
        return {
            "title": dotted(key) or one_line(member.chart.name),
            "states": [one_line(state.name) for state in leaves],
            "rest": next((one_line(state.name) for state in leaves if is_at_rest(state)), ""),
            "ranked": all(state.table and state.table.order for state in leaves),
        }

    def _names(self, active: Collection[str]) -> dict[str, str]:
        names = {}
        for key in self.regions:
            member, region = self._states[key]
            found = (state.name for state in _leaves(region) if member.key(state) in active)
            names[key] = one_line(next(found, ""))
        return names


def _leaves(region: State) -> Iterator[State]:
    """A parallel state counts as one, since its regions have lanes of their own."""
    for child in region.children:
        yield from _leaves(child) if child.kind == "compound" else [child]

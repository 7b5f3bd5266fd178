"""Why a step took the transitions that it did, and not the ones that a reviewer might expect."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from stepwell.diagrams.drawing.captions import code_line, legible
from stepwell.diagrams.drawing.members import FamilyMember, dotted
from stepwell.diagrams.review.privacy import Privacy
from stepwell.diagrams.review.tables import Shown, shown
from stepwell.language.values import show
from stepwell.runtime.explain import Considered, Decision
from stepwell.runtime.machine import Machine
from stepwell.runtime.step import Step

_MOST_REMEMBERED = 1000


class Reason(NamedTuple):
    key: str  # of the transition
    turn: int  # among those that the step took, from 1; 0 if it was not taken
    cause: str  # the internal event, with its fields
    why: str
    values: dict[str, Shown]  # each expression that decided, and the same with its values


class Reasons:
    def __init__(self, machine: Machine, privacy: Privacy) -> None:
        self._privacy = privacy
        self._wholes: dict[int, tuple[Any, Shown]] = {}  # by the id of a value, which is held too
        self._keys = {
            (dotted(member.scope), transition): member.transition_key(transition)
            for member in FamilyMember.top(machine).family()
            for transition in member.chart.transitions
        }

    def of(self, step: Step) -> Iterator[Reason]:
        decisions, turn = step.decisions(), 0
        is_idle = not any(change.transition for change in step.record())
        for decision in decisions:
            for each in _worth_showing(decision, is_idle):
                turn += each.verdict == "taken"
                is_internal = each.transition.trigger == "on" and decision.signal != step.event
                yield Reason(
                    self._keys[decision.prefix.rstrip("."), each.transition],
                    turn if each.verdict == "taken" else 0,
                    self._cause(decision) if is_internal and decision.data else "",
                    f"{each.why().capitalize()}.",
                    self._values(each),
                )

    def _cause(self, decision: Decision) -> str:
        return spelt(self._privacy.name(decision.signal), self._privacy.event(decision.data))

    def _values(self, considered: Considered) -> dict[str, Shown]:
        """A value that was cut to fit into its expression follows in full."""
        found: dict[str, Shown] = {}
        for lead, noted in (("", considered.notes), ("pick ", considered.pick_notes)):
            notes = self._privacy.notes(noted)
            for text, filled in considered.filled_in(notes).items():
                if found.get(text) != legible(filled):
                    found[lead + text] = legible(filled)
            for span, value in notes.items():
                if whole := isinstance(value, str | list | dict) and self._whole(value):
                    found.setdefault(span.text[span.start : span.end], whole)
        return {code_line(text): filled for text, filled in found.items()}

    def _whole(self, value: Any) -> Shown:
        """Nothing if it is short. Guards read the same tables at every step, and none changes."""
        if id(value) not in self._wholes:
            if len(self._wholes) == _MOST_REMEMBERED:
                self._wholes.clear()
            self._wholes[id(value)] = value, shown(value) if len(show(value, 41)) > 40 else ""
        return self._wholes[id(value)][1]


def spelt(name: str, data: Mapping[str, Any]) -> str:
    """An event or an emit, with its fields."""
    return legible(" ".join([name, *(f"{key}={show(value, None)}" for key, value in data.items())]))


def _worth_showing(decision: Decision, is_idle: bool) -> Iterator[Considered]:
    """A false guard is shown only if it made way for another transition, or none was taken."""
    considered = decision.considered.values()
    sources = [each.transition.source for each in considered if each.verdict == "taken"]
    for each in considered:
        made_way = any(source.contains(each.transition.source) for source in sources)
        if each.verdict != "not tried" and (each.verdict != "false" or made_way or is_idle):
            yield each

"""A state's transitions in two versions: which are the same, and where their order decides."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from itertools import permutations

from stepwell.diagrams.diff.meaning import Facts
from stepwell.diagrams.diff.values import pair_up
from stepwell.diagrams.drawing.members import FamilyMember
from stepwell.diagrams.triggers import contenders
from stepwell.language.chart import State, Transition

# The facts that two transitions of a state must share to count as versions of one, strictest first.
_LIKENESSES = (
    ("trigger", "to", "if", "for", "do", "internal"),
    ("trigger", "to", "if"),
    ("trigger", "to", "do"),
    ("trigger", "to"),
    ("trigger", "if"),
    ("trigger",),
    ("kind", "to", "if", "do"),
)
_INSTANT = 1e-6


def paired(
    before: Mapping[Transition, Facts], after: Mapping[Transition, Facts]
) -> dict[Transition, Transition]:
    """For each new transition that has one, the old transition that it is a version of."""

    def traits(
        side: Mapping[Transition, Facts], names: Sequence[str]
    ) -> dict[Transition, Hashable]:
        return {
            way: tuple(facts[n].gist if n in facts else way.trigger for n in names)
            for way, facts in side.items()
        }

    partners: dict[Transition, Transition] = {}
    for names in _LIKENESSES:
        pair_up(traits(before, names), traits(after, names), partners)
    return partners


def rivals_in(state: State, member: FamilyMember) -> dict[Transition, list[Transition]]:
    """For each transition, the others that can be wanted at that moment, in the order of trying."""
    found = contenders(state)
    delays = {timer: member.settled(timer.delay) for timer in state.timers}
    # Timers that fall due together fire in the order written.
    for (one, a), (other, b) in permutations(delays.items(), 2):
        are_known = isinstance(a, int | float) and isinstance(b, int | float)
        if not are_known or abs(max(a, 0) - max(b, 0)) < _INSTANT:
            for way in one.transitions:
                found[way].update(other.transitions)
    return {way: sorted(found[way] - {way}, key=lambda rival: rival.index) for way in found}

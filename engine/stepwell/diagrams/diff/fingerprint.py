"""A short name for all that a machine does, so that no edit leaves its picture as it was."""

from __future__ import annotations

from hashlib import sha256

from stepwell.diagrams.diff.meaning import Meaning
from stepwell.diagrams.drawing.figure import Figure, Note
from stepwell.diagrams.drawing.members import FamilyMember
from stepwell.runtime.machine import Machine


def stamp(figure: Figure, machine: Machine) -> None:
    """Words take the place of actions, and a part's box hides its code. The last line doesn't."""
    digest = sha256()
    for member in FamilyMember.top(machine).family():
        meaning = Meaning(member)
        for name, facts in meaning.named.items():
            digest.update(ascii((*name, _spelt(facts))).encode())
        for way, facts in meaning.transitions.items():
            digest.update(ascii((way.source.path, _spelt(facts))).encode())
    told = f"Fingerprint {digest.hexdigest()[:8]}: it changes with any code or value, shown or not."
    figure.notes.append(Note(told, is_small=True))


def _spelt(value: object) -> object:
    """With sets in an order that is the same in every process."""
    if isinstance(value, dict):
        return [(what, _spelt(fact.gist)) for what, fact in value.items()]
    if isinstance(value, frozenset):
        return sorted(ascii(_spelt(item)) for item in value)
    return [*map(_spelt, value)] if isinstance(value, tuple) else value

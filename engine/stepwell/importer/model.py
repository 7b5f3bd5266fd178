"""A machine as the `transitions` library understands it, with every name resolved."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from stepwell.errors import Position, Problem
from stepwell.language.nodes import Scalar

Callbacks = tuple[Scalar, ...]


@dataclass(eq=False)
class ImportedState:
    """A state. The machine itself is one too, with no parent."""

    name: Scalar
    parent: ImportedState | None = None
    children: dict[str, ImportedState] = field(default_factory=dict)
    initial: tuple[ImportedState, ...] = ()
    parallel: bool = False
    final: bool = False
    label: str = ""
    on_enter: Callbacks = ()
    on_exit: Callbacks = ()
    on_final: Callbacks = ()
    on_timeout: Callbacks = ()
    timeout: float = 0

    def __str__(self) -> str:
        return f"'{self.name}'" if self.parent else "the machine"

    def actions(self) -> Callbacks:
        return (*self.on_enter, *self.on_exit, *self.on_final, *self.on_timeout)

    def lineage(self) -> list[ImportedState]:
        """This state, and then each above it."""
        return [self, *self.parent.lineage()] if self.parent else [self]

    def up_to(self, ancestor: ImportedState) -> list[ImportedState]:
        """The part of the lineage that lies below an ancestor."""
        return self.lineage()[: -len(ancestor.lineage())]

    def below(self) -> Iterator[ImportedState]:
        for child in self.children.values():
            yield child
            yield from child.below()

    def starting_states(self, targets: Iterable[ImportedState] = ()) -> Iterator[ImportedState]:
        """This state, and those below it that entering it enters, on the way to any `targets`."""
        yield self
        targets = [each for each in targets if self in each.lineage()[1:]] or self.initial
        for child in self.children.values():
            if self.parallel or any(child in each.lineage() for each in targets):
                yield from child.starting_states(targets)


@dataclass(frozen=True, eq=False)
class ImportedTransition:
    """A transition from one source. It has no `dest` if it is internal."""

    trigger: Scalar
    source: ImportedState
    dest: ImportedState | None
    scope: ImportedState  # the state in whose `transitions` it was written
    conditions: Callbacks = ()
    unless: Callbacks = ()
    prepare: Callbacks = ()
    before: Callbacks = ()
    after: Callbacks = ()
    label: str = ""

    def actions(self) -> Callbacks:
        """Its callbacks, but for those that are tests."""
        return (*self.prepare, *self.before, *self.after)


class Notes:
    """What has no exact counterpart. Each is said once, at the first place where it matters."""

    def __init__(self) -> None:
        self._places: dict[str, Position] = {}

    def add(self, at: Position, message: str) -> None:
        at = at._replace(text="")
        self._places[message] = min(at, self._places.get(message, at))

    def in_order(self) -> tuple[Problem, ...]:
        places = sorted(self._places.items(), key=lambda note: note[1])
        return tuple(Problem(message, at, "warning") for message, at in places)


@dataclass
class Config:
    name: str
    root: ImportedState
    rules: list[ImportedTransition]
    hooks: dict[str, Callbacks]  # the machine's own callbacks, such as `before_state_change`
    state_named: dict[str, ImportedState]  # by the full name that the library gives it
    ignores_unknown: bool
    notes: Notes

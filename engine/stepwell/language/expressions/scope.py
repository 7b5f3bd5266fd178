"""The names that a machine's expressions can use."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from stepwell.errors import Position
from stepwell.language.binding import Plugin
from stepwell.language.definition.models import Actions
from stepwell.language.expressions.terms import Term
from stepwell.language.fields import EventType, Field
from stepwell.language.nodes import Scalar

LITERALS = {"true": True, "false": False, "null": None}
GIVEN = ("event", "now", "elapsed")
VERBS = ("emit", "send", "active")


class Site(NamedTuple):
    """Where a text stands: among which names, and held by which state."""

    scope: Scope
    state: Any


@dataclass(frozen=True)
class Define:
    """A name for an expression or for actions. Where it is used decides which it must be.

    It is read as if written where it is used. One that comes from another scope has a `home`.
    """

    name: str
    arguments: tuple[str, ...]
    body: Actions
    at: Position
    home: Site | None = None
    is_taken: bool = False  # what a part's user supplies; it may only name another binding


class Group(NamedTuple):
    """Names that are read after a dot: what a part gives, or the row that a state was made for."""

    title: str  # for messages
    names: Mapping[str, Binding]
    whole: Term | None = None  # a row of a param is also a value


Binding = Term | Define | Group


@dataclass(eq=False)
class Scope:
    """The names of one machine or part. A state made from a table sees its row as well."""

    names: MutableMapping[str, Binding] = field(default_factory=dict)
    prefix: str = ""  # before a part's names in the chart: the path of its state, and a dot
    top: Any = None  # the state that bounds its view of states
    tables: MutableMapping[str, Any] = field(default_factory=dict)  # by their state's written name
    rows: dict[str, Any] = field(default_factory=dict)  # by that name too: the state of this row

    def with_names(self, names: Mapping[str, Binding]) -> Scope:
        return replace(
            self,
            names=ChainMap(dict(names), self.names),
            tables=ChainMap({}, self.tables),
            rows=dict(self.rows),
        )

    def values(self) -> list[str]:
        plain = [name for name, b in self.names.items() if not getattr(b, "arguments", None)]
        return [*plain, *GIVEN, *LITERALS]


@dataclass
class Surroundings:
    """What all the scopes of one machine share."""

    plugins: dict[str, Plugin]
    # Finds a state by name as seen from a site, or reports that there is none.
    find_state: Callable[[Scalar, Site], Any]
    assume_plugins: bool = False  # take an unknown function for a plugin that the host will bring
    fields: Mapping[str, Field] = field(
        default_factory=dict
    )  # of the event at hand, as far as known
    emits: set[Scalar] | None = None  # in a promise: the names given to `emitted`
    declared_emits: Mapping[str, EventType] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)  # the definitions and plugins that were called

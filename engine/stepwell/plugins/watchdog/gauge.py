"""What the pieces of the `measures` plugin have in common."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from stepwell.plugins.watchdog.constants import Constants, Given
from stepwell.plugins.watchdog.headway import Headway
from stepwell.plugins.watchdog.profiles import Profiles
from stepwell.plugins.watchdog.stays import Stays


@dataclass
class Basis:
    """The records and the settings that all gauges read."""

    headway: Headway = field(default_factory=Headway)
    stays: Stays = field(default_factory=Stays)
    profiles: Profiles = field(default_factory=Profiles)
    given: Given = field(default_factory=Given)
    constants: Constants = field(default_factory=Constants)
    latest: Any = None  # progress values, as they were given
    before: Any = None
    copies: list[dict[str, Any]] | None = None  # of the gauges' states, until one changes


class Gauge:
    """Works out a few measures.

    Its state is its attributes, whose first values are in its class. Each is a JSON value that is
    replaced and never changed in place, so a shallow copy of them is a savepoint and a snapshot.
    """

    __slots__ = ("__dict__", "basis")

    def __init__(self, basis: Basis) -> None:
        self.basis = basis

    def __setattr__(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)
        self.basis.copies = None

    def restore(self, state: dict[str, Any]) -> None:
        self.__dict__ = state.copy()

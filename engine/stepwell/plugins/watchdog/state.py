"""What the plugins' states share: a bound on their size, and a version in snapshots."""

from __future__ import annotations

from itertools import islice
from typing import Any, TypeVar

from stepwell.errors import SnapshotError

VERSION = 1
MOST_NAMES = 1000  # an agent that names each mode anew must not fill the memory

T = TypeVar("T")


def newest(table: dict[str, T], name: str, value: T) -> dict[str, T]:
    """A copy of the table with this entry last; if it is full, without the longest unused."""
    copy = table.copy()
    copy.pop(name, None)
    copy[name] = value
    for stale in list(islice(copy, max(0, len(copy) - MOST_NAMES))):
        del copy[stale]
    return copy


def stamped(**data: Any) -> dict[str, Any]:
    return {"version": VERSION, **data}


def check_version(data: Any, plugin: str) -> None:
    if not isinstance(data, dict) or data.get("version") != VERSION:
        raise SnapshotError(f"the saved state of '{plugin}' is damaged, or from a newer Stepwell")

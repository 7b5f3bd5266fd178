"""What the plugins' states share: a bound on size, rounded times, and a version in snapshots."""

from __future__ import annotations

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
    while len(copy) > MOST_NAMES:
        del copy[next(iter(copy))]
    return copy


def rounded(seconds: float) -> float:
    """To the microsecond, as a run keeps time, so that no result depends on the start time."""
    return (seconds * 1e6 + 0.5) // 1.0 / 1e6


def stamped(**data: Any) -> dict[str, Any]:
    return {"version": VERSION, **data}


def check_version(data: Any, plugin: str) -> None:
    if not isinstance(data, dict) or data.get("version") != VERSION:
        raise SnapshotError(f"the saved state of '{plugin}' is damaged, or from a newer Stepwell")

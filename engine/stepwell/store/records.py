"""What a store holds: a record for each run, and journal rows."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, NonNegativeInt

if TYPE_CHECKING:
    from stepwell import Emit, Run

Entry = tuple[str, float, str | None, dict[str, Any]]
"""A run's id, a time, an event and its data. With no event, only time passed."""


class Record(BaseModel):
    """A run as of its last commit. The fields from `origin` on come from a replay's `Track`."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    snapshot: Any
    now: NonNegativeFloat
    saved_at: float
    rows: NonNegativeInt
    emitted: list[dict[str, Any]]
    notes: dict[str, Any] = {}
    origin: float | None = None
    last: float | None = None
    label: Any = None
    counts: dict[str, Any] = {}


def record_of(run: Run, emitted: Iterable[Emit], **more: object) -> dict[str, Any]:
    """A `Record`, as JSON data."""
    snapshot = run.snapshot()
    return {
        "snapshot": snapshot,
        "now": snapshot["now"],
        "saved_at": time.time(),
        "emitted": [{"name": emit.name, "data": emit.data} for emit in emitted],
        **more,
    }


def redacted(record: dict[str, Any], fields: Collection[str]) -> dict[str, Any]:
    """Without these fields of the latest events, or the emits, which may quote them."""

    def without(run: dict[str, Any]) -> dict[str, Any]:
        event = {name: None if name in fields else value for name, value in run["event"].items()}
        children = {path: without(child) for path, child in run["children"].items()}
        return run | {"event": event, "children": children}

    return record | {"snapshot": without(record["snapshot"]), "emitted": []}


def as_row(entry: list[Any]) -> dict[str, Any]:
    """An entry as an input row. Fields named `t` or `event` become `event.t` and `event.event`."""
    if len(entry) == 2:  # Format 1 kept an id and the row itself.
        return dict(entry[1])
    _, t, event, data = entry
    row = {"t": t, "event": event}
    if clash := data.keys() & {f"event.{name}" for name in row}:
        raise ValueError(f"an event has a field named '{min(clash)}', which no row can carry")
    return row | {f"event.{name}" if name in row else name: value for name, value in data.items()}

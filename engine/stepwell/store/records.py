"""What a store holds: a record for each run, and journal rows."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, NonNegativeInt

Entry = tuple[float, str | None, dict[str, Any]]
"""A time, an event and its data. With no event, only time passed."""


class Record(BaseModel):
    """A run as of its last commit. `origin`, `last` and `label` are those of a replay's `Track`."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    snapshot: Any
    now: NonNegativeFloat
    saved_at: float
    rows: NonNegativeInt
    emitted: list[dict[str, Any]]
    origin: float | None = None
    last: float | None = None
    label: Any = None


def as_row(entry: Entry) -> dict[str, Any]:
    """A row has one column of each name, so a field named `event` gives way to the event's."""
    t, event, data = entry
    return {"t": t, "event": event, **data} | {"event": event}

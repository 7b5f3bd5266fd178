"""One run of a replay, and how its time relates to the input's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from stepwell.inputs.rows import BadRow
from stepwell.inputs.rows.times import UNIX_FROM, Stamp, unix_seconds
from stepwell.language.values import show
from stepwell.runtime.clock import ManualClock

if TYPE_CHECKING:
    from stepwell import Run
    from stepwell.store.records import Record


def key_of(value: Any) -> str:
    """The name of the run for a `--by` value. `7`, `7.0` and `"7"` are one run."""
    if isinstance(value, str):
        return normalize("NFC", value)
    return show(int(value) if type(value) is float and value % 1 == 0 else value, None)


@dataclass(slots=True, eq=False)
class Track:
    """A run, with the `--by` value that is its key and the number of rows that it has taken."""

    key: str | None
    run: Run
    clock: ManualClock
    rows: int = 0
    origin: float | None = None
    """The Unix time at which the run began, if its rows have timestamps or Unix times."""
    last: float | None = None
    """The run time of the last row that had a `t`. While it is None, a pipe uses wall time."""
    resumed: bool = False
    """Whether the run came from a store."""
    label: object = None
    """The key as the input gave it: a number in JSON stays a number."""
    last_emitted: Sequence[dict[str, Any]] = ()
    """For a resumed run, the emits of its last commit, which a crash may have left unprinted."""
    is_timed: bool = False
    """Whether this input has had a `t` for the run. An earlier input may have set `last`."""
    earliest: float = 0.0
    """The least first `t`: the time to which stored rows without one have brought the run."""
    counts: dict[str, Any] = field(default_factory=dict)
    """JSON data that is stored with the run, so that a summary covers its earlier inputs too."""
    _counting: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def resuming(cls, key: str | None, run: Run, clock: ManualClock, record: Record) -> Track:
        return cls(
            key,
            run,
            clock,
            rows=record.rows,
            origin=record.origin,
            last=record.last,
            resumed=True,
            label=key if record.label is None else record.label,
            last_emitted=record.emitted,
            earliest=record.now if record.rows else 0.0,
            counts=record.counts,
        )

    def counting(self, name: str, first: dict[str, Any]) -> dict[str, Any]:
        """The counts of this name, which the caller is to keep up from now on.

        `uncounted` in them is the rows that the run took while no caller kept them up.
        """
        counts: dict[str, Any] = self.counts.setdefault(name, {**first, "rows": 0, "uncounted": 0})
        counts["uncounted"] += self.rows - counts["rows"]
        self._counting.append(counts)
        return counts

    def place_in_input(self) -> dict[str, Any]:
        """What a store keeps besides the run itself, for `resuming`."""
        for counts in self._counting:
            counts["rows"] = self.rows
        return {name: getattr(self, name) for name in ("rows", "origin", "last", "label", "counts")}

    def input_time(self, t: float) -> float:
        """A run time on the input's own clock."""
        return t if self.origin is None else round(self.origin + t, 6)

    def place(self, time: float) -> tuple[float, float | None]:
        """The run time for a row's `t`, and the origin that it counts from. Changes nothing."""
        origin, is_stamp = self.origin, type(time) is Stamp
        if origin is not None or (self.last is None and (is_stamp or time >= UNIX_FROM)):
            moment = time if is_stamp else unix_seconds(time)
            origin = moment - self.run.now if origin is None else origin
            t = round(moment - origin, 6)
            if not is_stamp and time < UNIX_FROM <= origin:
                raise BadRow("'t' is in seconds here, but the rows before have timestamps")
        elif is_stamp:
            raise BadRow("'t' is a timestamp here, but the rows before have seconds")
        else:
            t = time
        reached = self.earliest if self.last is None else self.last
        if t < reached:
            raise BadRow(self._backwards(reached, t))
        return t, origin

    def reach(self, t: float | None, origin: float | None) -> None:
        """Take on what `place` gave, if the row had a `t`."""
        if t is not None:
            self.last, self.origin, self.is_timed = t, origin, True

    def _backwards(self, reached: float, t: float) -> str:
        if self.last is None and not reached:
            return f"'t' must be 0 or more, not {t:.15g}"
        advice = (
            "a stored run takes only rows that follow its last one"
            if self.resumed
            else "sort the rows by time, or use --by if they belong to several runs"
        )
        return f"'t' goes backwards, from {reached:.15g} s into the run to {t:.15g} s; {advice}"

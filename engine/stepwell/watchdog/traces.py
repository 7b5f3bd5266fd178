"""A trace's rows are observations, which name their mode, or raw game states, which don't."""

from __future__ import annotations

import unicodedata
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from stepwell.inputs.rows.names import Names, fold
from stepwell.plugins.watchdog.progress import is_missing

if TYPE_CHECKING:
    from stepwell import Machine
    from stepwell.inputs.columns.dialect import Dialect
    from stepwell.inputs.rows import Row


def trace_dialect(dialect: Dialect, machine: Machine) -> Dialect:
    """Rows need a time, unless `row_time` gives one. Progress is read as a code, not a number."""
    row_time = machine.params.get("row_time")
    return replace(dialect, needs_time=not row_time, row_time=row_time, codes=("progress",))


class Sorter:
    """Marks the rows that are game states, and makes each missing progress value null.

    The other rows are left to the default event, `observe`.
    """

    def __init__(self, machine: Machine) -> None:
        events = machine.chart.events or {}
        self._game_keys = Names(events["game_state"].fields.keys() - events["observe"].fields)
        self._columns = lru_cache(maxsize=256)(self._find_columns)
        self._first_spellings: dict[str, str] = {}  # An accent may be a character of its own.
        self._in_game = False  # a row with neither mode nor game keys is like the one before

    def __call__(self, row: Row) -> Row:
        progress_column, mode_column, has_game_keys, has_data = self._columns(tuple(row))
        if progress_column and is_missing(row[progress_column]):
            row = {**row, progress_column: None}
        if type(row.get("sub_mode")) is int:
            row = {**row, "sub_mode": str(row["sub_mode"])}
        mode = row.get(mode_column)
        if type(mode) is str and not mode.isascii():
            spelt = self._first_spellings.setdefault(unicodedata.normalize("NFKC", mode), mode)
            row = {**row, mode_column: spelt}
        if type(mode) is int:
            return {**row, mode_column: str(mode)}
        if mode is not None and str(mode).strip():
            self._in_game = False
            return row
        self._in_game |= has_game_keys
        if self._in_game and has_data:
            return {**row, "event": "game_state"}
        return {**row, mode_column: None} if mode_column else row

    def _find_columns(self, columns: tuple[str, ...]) -> tuple[str, str, bool, bool]:
        folded = {fold(column): column for column in columns}
        has_data = "event" not in folded and bool(folded.keys() - {"t"})
        progress, mode = (
            name if name in columns else folded.get(name, "") for name in ("progress", "mode")
        )
        return progress, mode, self._game_keys.count(columns) > 0, has_data

"""Tool calls whose arguments or results are in columns that the machine would ignore.

On their names alone, all the calls of one tool look the same, and any run would pass for a loop.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from shlex import quote

from stepwell.inputs.columns.lookalikes import Doubt
from stepwell.inputs.rows import Row
from stepwell.inputs.rows.names import Names, fold

_LIKELY = {
    "args": re.compile(r"arg|param|input|quer|command|cmd|payload|request(?!id)"),
    "result": re.compile(r"result|output|observ|response|content|return|stdout|reply|answer"),
}
_LABEL = re.compile(r"id$|run|session|step|index|time|date|model|agent|token|cost|duration")


class IgnoredColumns:
    """Looks at an input's first rows, under the names that they have been given.

    A field that is `mapped` is accounted for, even if to no column.
    """

    def __init__(self, expected: list[str], mapped: Collection[str]) -> None:
        self._expected = Names(expected)
        wanted = set(expected).difference(mapped) if "tool" in expected else ()
        self._lacking = [name for name in _LIKELY if name in wanted]
        self._spare: dict[str, None] = {}

    def see(self, row: Row) -> None:
        fields = [self._expected.find(column) for column in row] if self._lacking else []
        if "tool" not in fields:
            return
        self._lacking = [name for name in self._lacking if name not in fields]
        for (column, value), field in zip(row.items(), fields, strict=True):
            if field is None and value not in (None, "") and len(self._spare) < 100:
                self._spare[column] = None

    def doubt(self) -> Doubt | None:
        spare = [column for column in self._spare if not _LABEL.search(fold(column))]
        guesses = {
            name: column
            for name in self._lacking
            for column in reversed(spare)
            if _LIKELY[name].search(fold(column))
        }
        if not (guesses or (spare and len(self._lacking) == len(_LIKELY))):
            return None
        maps = ["--map " + quote(f"{name}={guesses.get(name, 'COLUMN')}") for name in self._lacking]
        return Doubt(
            f"these calls have no {' or '.join(map(repr, self._lacking))}, and "
            f"{', '.join(repr(column[:60]) for column in spare[:6])} would be ignored; "
            f"say where they are with {' '.join(maps)}"
        )

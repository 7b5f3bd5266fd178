"""The machine as its files have it, and the edits made on the page that are not saved yet."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from stepwell.diagrams.drawing.sheets import UNTYPED
from stepwell.diagrams.review.sections import why_locked
from stepwell.diagrams.review.tables import ITSELF, CellTable, table_of
from stepwell.errors import FileError, StepwellError
from stepwell.files import stamps_of, write_file
from stepwell.language.chart.declarations import as_declared
from stepwell.language.fields import Field, Keys
from stepwell.language.params import difference
from stepwell.language.shipped import MACHINES, locate_tuning
from stepwell.runtime.loading import read_settings, with_settings
from stepwell.runtime.machine import Machine
from stepwell.runtime.origins import effective_params
from stepwell.tuning.updating import updated_tuning

_GONE = object()


class Workbench:
    """`machine` has the edits. They are saved in `target`: the last tuning, if it is a user's.

    A method that raises has changed nothing.
    """

    def __init__(self, base: Machine, tunings: Sequence[Path], settings: Sequence[str]) -> None:
        self._tunings = [*map(locate_tuning, tunings)]
        self._settings = settings
        own = [path for path in self._tunings[-1:] if not path.resolve().is_relative_to(MACHINES)]
        self.target = own[0] if own else None
        self._may_be_missing = bool(self.target and not self.target.exists())
        self._base = base
        self._stamps = stamps_of(self._files())
        self.machine = self._saved = self._tuned(base, self._tunings, self._settings)
        self.edits: dict[str, Any] = {}  # whole values, by the param's name
        self.mistake = ""  # why the files, as they are now, don't load

    def is_stale(self) -> bool:
        return stamps_of(self._stamps) != self._stamps

    def reload(self) -> None:
        """Where a file has changed the very value that the page had, the file's counts."""
        self._stamps = stamps_of(self._files())
        try:
            base = self._base if self._base.blueprint.files.are_unchanged() else None
            base = base or self._base.reloaded()
            saved = self._tuned(base, self._tunings, self._settings)
            olds, news = _values(self._saved), _values(saved)
            kept = {name: value for name, value in self.edits.items() if name in news}
            self._take(saved, {n: _merged(olds[n], news[n], value) for n, value in kept.items()})
            self._base, self.mistake = base, ""
        except FileError as error:
            self.mistake = str(error)
            # The mistake may be mended in a file that is new, or by making one.
            named = [Path(problem.at.file) for problem in error.problems if problem.at]
            self._stamps = stamps_of([*named, *(path.parent for path in named)]) | self._stamps
            raise
        self._stamps = stamps_of(self._files()) | self._stamps

    def set(self, name: str, text: str) -> None:
        """Emptied, it takes its default, unless null means something to it."""
        declared = effective_params(self.machine)[name].declared
        value = typed_value(name, text, declared)
        is_emptied = value is None and not (text.strip() or declared.is_nullable)
        self._put(name, (), declared.default if is_emptied else value)

    def set_cell(self, name: str, row: int, column: int, text: str) -> None:
        table, declared = self._table(name)
        (keys, cells), head = [*table.rows.items()][row], table.columns[column]
        keys = keys if head is ITSELF else (*keys, head)
        is_list = isinstance(cells.get(head), list)
        value = typed_value(name, text, _field(declared, keys), is_list=is_list)
        self._put(name, keys, _GONE if value is None and head is not ITSELF else value)

    def add_row(self, name: str, names: Sequence[str], texts: Sequence[str]) -> None:
        """A row of a list has no `names`."""
        (_, columns, rows), declared = self._table(name)
        keys = tuple(typed_value(name, text, UNTYPED) for text in names) or (len(rows),)
        if keys in rows or not all(isinstance(key, str | int | float) for key in keys):
            raise StepwellError("give the row a name that no other has")
        cells = {
            column: typed_value(name, text, _field(declared, (*keys, column)))
            for column, text in zip(columns, texts, strict=True)
            if text.strip()
        }
        self._put(name, keys, cells.get(ITSELF, cells))

    def remove_row(self, name: str, row: int) -> None:
        self._put(name, [*self._table(name)[0].rows][row], _GONE)

    def discard(self) -> None:
        self._take(self._saved, {})
        if self.mistake:  # It may have been that the edits didn't fit the files.
            self._stamps = dict.fromkeys(self._stamps)

    def save(self) -> None:
        """What --set gave stays out of the file."""
        assert self.target is not None
        self.reload()
        below = self._tuned(self._base, self._tunings[:-1], ())
        wanted = _with_values(self._tuned(self._base, self._tunings, ()), self.edits)
        write_file(self.target, updated_tuning(self.target, below, wanted))
        self._may_be_missing = False
        self.reload()

    def _table(self, name: str) -> tuple[CellTable, Field]:
        param = effective_params(self.machine)[name]
        if not (table := table_of(param.value, param.declared)):
            raise StepwellError(f"'{name}' is no table")
        return table, param.declared

    def _put(self, name: str, keys: Keys, value: Any) -> None:
        param = effective_params(self.machine)[name]
        if lock := why_locked(effective_params(self._saved)[name]):
            raise StepwellError(lock)
        self._take(self._saved, self.edits | {name: _replaced(param.value, keys, value)})

    def _take(self, saved: Machine, edits: Mapping[str, Any]) -> None:
        machine = _with_values(saved, edits)
        olds, news = _values(saved), _values(machine)
        self.edits = {name: news[name] for name in edits if news[name] != olds[name]}
        self._saved, self.machine = saved, machine if self.edits else saved

    def _tuned(self, machine: Machine, paths: Iterable[Path], settings: Sequence[str]) -> Machine:
        for path in paths:
            if path.exists() or not (path == self.target and self._may_be_missing):
                machine = machine.retuned(path)
        return with_settings(machine, settings)

    def _files(self) -> list[Path]:
        charts = [chart for _, chart in self._base.chart.family()]
        return [charts[0].home, *(path for c in charts for path in c.sources), *self._tunings]


def typed_value(name: str, text: str, declared: Field, *, is_list: bool = False) -> Any:
    """As --set reads it. But nothing is null, a list needs no brackets, and a text no quotes."""
    text = text.strip()
    if declared.type == "str" and text.startswith(("[", "{")):
        return text
    if (is_list or declared.type == "list") and text != "null" and not text.startswith("["):
        if not re.search(r"""(^|,)\s*["'\[{]""", text):
            items = filter(str.strip, text.split(","))
            return [typed_value(name, item, declared.each or UNTYPED) for item in items]
        text = f"[{text}]"
    try:
        return as_declared(read_settings([f"it={text}"])["it"], declared) if text else None
    except FileError as error:
        raise StepwellError(f"'{name}': {error.problems[0].message}") from None


def _values(machine: Machine) -> dict[str, Any]:
    return {name: param.value for name, param in effective_params(machine).items()}


def _with_values(machine: Machine, values: Mapping[str, Any]) -> Machine:
    """A tuning changes a table's entries, and adds to some lists. These are whole values."""
    params = effective_params(machine)
    if cleared := {name: None for name in values if params[name].declared.adds_up}:
        machine = machine.retuned(cleared)
    changes = {name: difference(params[name].value, value) for name, value in values.items()}
    return machine.retuned(changes, "the page") if changes else machine


def _merged(old: Any, new: Any, edited: Any) -> Any:
    """The edits that were made to `old`, but for those entries which `new` has changed too."""
    if not all(isinstance(each, dict) for each in (old, new, edited)):
        return edited if old == new else new
    entries = {
        key: _merged(*(each.get(key, _GONE) for each in (old, new, edited))) for key in new | edited
    }
    return {key: value for key, value in entries.items() if value is not _GONE}


def _replaced(whole: Any, keys: Keys, value: Any) -> Any:
    if not keys:
        return value
    entries = dict(enumerate(whole)) if isinstance(whole, list) else dict(whole or {})
    entry = entries[keys[0]] = _replaced(entries.get(keys[0]), keys[1:], value)
    if entry is _GONE or (value is _GONE and entry == {}):
        del entries[keys[0]]
    return [*entries.values()] if isinstance(whole, list) else entries


def _field(declared: Field, keys: Keys) -> Field:
    for key in keys:
        declared = declared if key is ITSELF else declared.entry(key) or UNTYPED
    return declared

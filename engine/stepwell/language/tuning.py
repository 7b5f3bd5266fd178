"""Values that replace the defaults of params, in a machine and in its child machines."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from stepwell.errors import Position, Problem, Problems, closest, suggest
from stepwell.language import nodes
from stepwell.language.chart import Chart
from stepwell.language.chart.declarations import as_declared
from stepwell.language.chart.former import FormerValue
from stepwell.language.fields import Field, Keys, dotted, faults_of, type_of
from stepwell.language.nodes.tree import position_of, to_key
from stepwell.language.params import Cleared, added, converted, entry_of, is_within, merged
from stepwell.language.shipped import locate_tuning
from stepwell.language.values import copy_value

Params = Mapping[str, Any] | str | os.PathLike[str]  # values by name, or a tuning file
_NODES = (nodes.Scalar, nodes.Sequence, nodes.Mapping)


class Setting(NamedTuple):
    value: Any
    origin: str  # FILE:LINE, or whatever the host called it
    written: nodes.Node | None = None  # the latest change, if it came from a file
    depth: int = 0  # how many keys its name went into the table
    is_cleared: bool = False  # of a list that adds up: by this change, or an earlier one

    def position(self, keys: Keys = ()) -> Position | None:
        return None if self.written is None else position_of(self.written, keys[self.depth :])


@dataclass
class Tuning:
    """Settings by full name: `backoff`, or `escalation.hold` for a child's."""

    settings: dict[str, Setting] = field(default_factory=dict)
    dropped: tuple[Problem, ...] = ()  # warnings of settings for params that are gone

    def by_machine(self, chart: Chart) -> dict[str, dict[str, Any]]:
        """The values as runs hold them, by the prefix of their machine: "" or "child."."""
        tuned: dict[str, dict[str, Any]] = {}
        for prefix, member in chart.family() if self.settings else ():
            for name in member.params:
                if setting := self.settings.get(prefix + name):
                    value = copy_value(setting.value)
                    tuned.setdefault(prefix, {})[name] = (
                        Cleared(value) if setting.is_cleared else value
                    )
        return tuned

    def changed(self, chart: Chart, params: Params, origin: str) -> Tuning:
        """A tuning with these values on top. Raises FileError with all that is wrong with them."""
        tuner = _Tuner(chart, self, origin)
        if isinstance(params, Mapping):
            tuner.set_all("", params)
        elif isinstance(params, str | os.PathLike):
            tuner.read(locate_tuning(params))
        else:
            tuner.problems.add(None, "params= takes a mapping, or the path of a tuning file")
        tuner.problems.raise_any()
        return Tuning(tuner.settings, tuple(tuner.dropped))

    def look_up(self, chart: Chart, name: str) -> tuple[Any, Field]:
        """The value and type of a param or an entry of one, by any name. Raises KeyError."""
        return _Tuner(chart, self, "").look_up(name)


def all_params(chart: Chart) -> dict[str, Field]:
    """Every param that can be set, by full name."""
    return {
        prefix + name: param
        for prefix, member in chart.family()
        for name, param in member.params.items()
    }


class _Tuner:
    """A value is either a host's plain value or a YAML node, which knows its position."""

    def __init__(self, chart: Chart, tuning: Tuning, origin: str) -> None:
        self.params = all_params(chart)
        self.former = {
            prefix + name: (prefix, former)
            for prefix, member in chart.family()
            for name, former in member.formerly.params.items()
        }
        self.settings = dict(tuning.settings)
        self.dropped = list(tuning.dropped)
        self.assigned: dict[str, Any] = {}
        self.origin = origin
        self.problems = Problems()

    def value(self, name: str) -> Any:
        return self.settings[name].value if name in self.settings else self.params[name].default

    def values(self, prefix: str) -> dict[str, Any]:
        return {n.removeprefix(prefix): self.value(n) for n in self.params if n.startswith(prefix)}

    def look_up(self, name: str) -> tuple[Any, Field]:
        try:
            outer, keys = entry_of(name, self.former | self.params)
        except ValueError:
            raise KeyError(name) from None
        if outer in self.params:
            value, declared = self.value(outer), self.params[outer]
        else:
            prefix, former = self.former[outer]
            if former.name:
                return self.look_up(".".join([prefix + former.name, *keys]))
            if not former.was:
                raise KeyError(name)
            value = former.was.value_with(self.values(prefix))
            declared = Field(outer, type_of(value))
        for key in (to_key(nodes.Scalar(key)) for key in keys):
            if declared.fields and type(key) is int and key < len(declared.fields):
                key = list(declared.fields)[key]
            entries = dict(enumerate(value)) if isinstance(value, list) else value
            value = entries.get(key) if isinstance(entries, dict) else None
            declared = declared.entry(key) or declared
        return value, declared

    def read(self, path: Path) -> None:
        node = nodes.read_yaml(path, self.problems)
        if isinstance(node, nodes.Mapping):
            wrapped = (
                node.find("params") if len(node) == 1 and "params" not in self.params else None
            )
            self.set_all("", wrapped if isinstance(wrapped, nodes.Mapping) else node)
        elif not nodes.is_null(node):
            self.problems.add(
                node.at, "a tuning file is a mapping, with lines such as `name: value`"
            )

    def set_all(self, prefix: str, values: Mapping[Any, Any]) -> None:
        for key, given in values.items():
            self.set_named(f"{prefix}{key}", given, getattr(key, "at", None))

    def set_named(self, name: str, given: Any, at: Position | None) -> None:
        known = self.former | self.params
        is_group = name not in known and any(is_within(each, name) for each in known)
        if is_group and isinstance(given, Mapping):
            self.set_all(f"{name}.", given)
        elif is_group:
            self.problems.add(at, f"'{name}' is a child machine or a part; set {name}.PARAM")
        elif not any(is_within(name, each) for each in known):
            self.problems.add(at, f"unknown param '{name}'{self.hint(name)}")
        else:
            outer, keys = entry_of(name, known)
            if outer in self.params:
                declared = self.params[outer] if not keys else self.look_up(name)[1]
                value = as_declared(given, declared) if isinstance(given, _NODES) else given
                self.set(outer, keys, value, given, at)
            else:
                self.set_former(outer, keys, given, at, *self.former[outer])

    def hint(self, name: str) -> str:
        """It may lack only the names of the child machines and parts that it belongs to."""
        for known in self.params:
            words = known.split(".")
            for owner in (".".join(words[:length]) for length in range(1, len(words))):
                if is_within(f"{owner}.{name}", known):
                    return f"; did you mean '{owner}.{name}'?"
        return suggest(name, [*self.params, *self.former])

    def set_former(
        self,
        name: str,
        keys: list[str],
        given: Any,
        at: Position | None,
        prefix: str,
        former: FormerValue,
    ) -> None:
        if former.name:
            self.set_named(".".join([prefix + former.name, *keys]), given, at)
        elif not former.becomes:
            self.dropped.append(Problem(f"'{name}' has no effect any more", at, "warning"))
        else:
            try:
                changes = converted(former, self.values(prefix), keys, _plain(given))
            except ValueError as error:
                self.problems.add(at, f"'{name}' {error}")
                return
            for new, change in changes.items():
                self.set(*entry_of(prefix + new, self.params), change, given, at)

    def set(self, name: str, keys: list[str], value: Any, given: Any, at: Position | None) -> None:
        """`given` is the value as it was written, for the positions of its entries."""
        old, written = self.value(name), given if at and isinstance(given, _NODES) else None
        setting = Setting(None, f"{at.file}:{at.line}" if at else self.origin, written, len(keys))
        faults: list[tuple[Keys, str]] = []
        if self.params[name].adds_up:
            was_cleared = name in self.settings and self.settings[name].is_cleared
            setting = setting._replace(is_cleared=was_cleared or (value is None and not keys))
            if given == "" and value is None:  # as when its items are commented out
                faults.append(((), "is left empty; write [] to add nothing, or null to clear it"))
        first = self.assigned.setdefault(dotted(name, (*keys,)), value)
        if not isinstance(value, Mapping) and first is not value and first != value:
            faults.append(((), "is set twice, under two names or spellings; keep only one"))
        if self.params[name].is_typed_table and not keys:
            faults += list(_misspelt_removals(old, value, ()))
        try:
            checked = _changed(self.params[name], old, keys, value)
            self.settings[name] = setting._replace(value=checked)
        except ValueError as error:
            faults += [(way, _with_hint(message, old, way)) for way, message in faults_of(error)]
        for way, message in faults:
            self.problems.add(setting.position(way) or at, f"'{dotted(name, way)}' {message}")


def _changed(param: Field, old: Any, keys: list[str], value: Any) -> Any:
    if keys or not param.adds_up:
        return param.check(merged(old, keys, value))
    if value is None:
        return []
    return added(old or [], param.check(value))


def _plain(given: Any) -> Any:
    return nodes.to_value(given) if isinstance(given, _NODES) else given


def _with_hint(message: str, table: Any, way: Keys) -> str:
    """A new row that isn't whole is most often an old one, misspelt."""
    for key in way:
        if not isinstance(table, dict):
            break
        if key not in table:
            hint = suggest(str(key), map(str, table), otherwise="")
            return message if message.endswith("?") else message + hint
        table = table[key]
    return message


def _misspelt_removals(old: Any, change: Any, way: Keys) -> Iterator[tuple[Keys, str]]:
    if isinstance(old, dict) and isinstance(change, Mapping):
        for key, item in change.items():
            if key in old:
                yield from _misspelt_removals(old[key], item, (*way, key))
            elif item is None and (meant := closest(str(key), map(str, old))):
                yield (*way, key), f"is not there to be removed; did you mean '{meant}'?"

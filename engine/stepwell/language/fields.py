"""Typed, bounded values: a machine's params and its events' fields."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import Any, Literal

from stepwell.errors import Position, suggest
from stepwell.language.durations import Duration, parse_duration
from stepwell.language.patterns import check_glob, check_pattern
from stepwell.language.values import SCALARS, as_holdable, copy_value, show

TypeName = Literal["str", "int", "float", "bool", "duration", "list", "map", "any"]

WANTED: dict[str, str] = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "duration": "a duration such as 500ms, 2s or 1h30min",
    "list": "a list",
    "map": "a mapping",
}
_ACCEPTED: dict[str, tuple[type, ...]] = {
    "str": (str,),
    "int": (int,),
    "float": (float, int),
    "bool": (bool,),
    "list": (list,),
    "map": (dict,),
}
_NAMES: dict[type, TypeName] = {
    str: "str",
    int: "int",
    float: "float",
    bool: "bool",
    Duration: "duration",
    list: "list",
    dict: "map",
}


def type_of(value: object) -> TypeName:
    return _NAMES.get(type(value), "any")


Keys = tuple[Any, ...]  # the way to an entry of a table


class MisfitError(ValueError):
    """A table doesn't fit its type. Each of the `faults` is an entry's keys and what is wrong."""

    def __init__(self, faults: list[tuple[Keys, str]]) -> None:
        keys, message = faults[0]
        super().__init__(f"at {'.'.join(map(str, keys))} {message}" if keys else message)
        self.faults = faults


def dotted(name: str, keys: Keys) -> str:
    return ".".join([name, *map(str, keys)])


def faults_of(error: ValueError) -> list[tuple[Keys, str]]:
    return error.faults if isinstance(error, MisfitError) else [((), str(error))]


@dataclass(frozen=True, slots=True)
class Field:
    """A param, a field of an event, or an entry of either.

    A typed table has `fields`, or says what `each` entry is and which `keys` it may have.
    `aliases` and `values` are spellings for input files.
    """

    name: str
    type: TypeName = "any"
    required: bool = False
    default: Any = None
    min: float | None = None
    max: float | None = None
    choices: tuple[Any, ...] | None = None
    description: str = ""
    aliases: tuple[str, ...] = ()
    values: Mapping[str, Any] = field(default_factory=dict)
    at: Position | None = None
    fields: Mapping[Any, Field] | None = None
    each: Field | None = None
    each_key: Field | None = None
    keys: tuple[Any, ...] | None = None
    is_nullable: bool = False  # null is allowed, although the default is not null
    is_pattern: bool = False
    is_glob: bool = False
    is_lenient: bool = False  # what no run could hold is taken as text
    is_kept: bool = True  # in snapshots, as a part of the last event
    adds_up: bool = False  # a tuning adds to the list, and does not replace it

    @property
    def is_typed_table(self) -> bool:
        return self.fields is not None or self.each is not None or self.keys is not None

    @property
    def may_be_null(self) -> bool:
        """Whether a run may hold null for it."""
        return self.is_nullable or (self.default is None and not self.required)

    @property
    def takes_null(self) -> bool:
        """Otherwise, in an event, null stands for a field that was left out."""
        return self.type == "any" and self.choices is None

    def check(self, value: Any) -> Any:
        """The value in the form that a run holds. Raises ValueError: "must be ..."."""
        if value is None and self.may_be_null:
            return None
        if self.is_lenient:
            value = as_holdable(value)
        if self.is_typed_table:
            value = self._check_entries(value)
        elif type(value) not in _ACCEPTED.get(self.type, ()) or isinstance(value, list | dict):
            value = _conform(value, self.type, self.default)
        if self.min is not None or self.max is not None or self.choices is not None:
            self._check_bounds(value)
        if self.is_pattern:
            check_pattern(value)
        elif self.is_glob:
            check_glob(value)
        return value

    def plain_values(self) -> tuple[frozenset[Any], Any, Any, tuple[Any, ...] | None]:
        """The types, bounds and choices of the values that `check` would give back as they are."""
        types = SCALARS if self.takes_null else SCALARS.intersection(_ACCEPTED.get(self.type, ()))
        if self.is_pattern or self.is_glob or self.is_lenient:
            types -= {str, int}
        if self.min is None and self.max is None:
            return types, None, None, self.choices
        low, high = -inf if self.min is None else self.min, inf if self.max is None else self.max
        return types & {int, float}, low, high, self.choices

    def entry(self, key: Any) -> Field | None:
        """The declared type of the entry with this key."""
        return self.each if self.fields is None else self.fields.get(key)

    def _check_entries(self, value: Any) -> Any:
        faults: list[tuple[Keys, str]] = []
        if self.fields is not None:
            entries = _record(value, self.fields, faults)
        elif isinstance(value, Mapping if self.type == "map" else list | tuple):
            entries = dict(value if isinstance(value, Mapping) else enumerate(value))
        else:
            raise ValueError(f"must be {WANTED[self.type]}, not {show(value)}")
        for key, item in entries.items():
            if self.keys is not None and key not in self.keys:
                faults.append(((key,), unknown_key(key, self.keys)))
                continue
            try:
                if self.each_key is not None:
                    self.each_key.check(key)
                entry = self.entry(key) or _ANYTHING
                if entry.type == "float" and isinstance(item, str):  # Python has no bare 5min.
                    item = item if (seconds := parse_duration(item)) is None else seconds
                entries[key] = entry.check(item)
            except ValueError as error:
                faults += [((key, *keys), message) for keys, message in faults_of(error)]
        if faults:
            raise MisfitError(faults)
        if self.type == "list":
            return list(entries.values())
        return {copy_value(key): item for key, item in entries.items()}

    def _check_bounds(self, value: Any) -> None:
        """The bounds of a table hold for each of its entries."""
        if isinstance(value, list | dict):
            for item in value.values() if isinstance(value, dict) else value:
                self._check_bounds(item)
        elif self.choices is not None and value not in self.choices:
            raise ValueError(not_among(value, self.choices))
        elif isinstance(value, int | float):
            if self.min is not None and not value >= self.min:
                raise ValueError(f"must be at least {show(self.min)}, not {show(value)}")
            if self.max is not None and not value <= self.max:
                raise ValueError(f"must be at most {show(self.max)}, not {show(value)}")


_ANYTHING = Field("")


def not_among(value: Any, choices: Iterable[Any]) -> str:
    hint = suggest(str(value), map(str, choices), otherwise="")
    return f"must be one of {', '.join(map(str, choices)) or 'nothing'}, not {show(value)}{hint}"


def unknown_key(key: Any, keys: Iterable[Any]) -> str:
    return f"is an unknown key{suggest(str(key), map(str, keys))}"


def _record(
    value: Any, fields: Mapping[Any, Field], faults: list[tuple[Keys, str]]
) -> dict[Any, Any]:
    """The entries in the order of the fields, with defaults. A list gives them in that order."""
    names = list(fields)
    if isinstance(value, list | tuple) and len(value) <= len(names):
        value = dict(zip(names, value, strict=False))
    if not isinstance(value, Mapping):
        raise ValueError(f"must be a row of {', '.join(names)}, not {show(value)}")
    given = {names[k] if type(k) is int and 0 <= k < len(names) else k: v for k, v in value.items()}
    unknown = [key for key in given if key not in fields]
    faults += [((key,), unknown_key(key, names)) for key in unknown]
    lacking = [name for name in names if fields[name].required and name not in given]
    if len(lacking) > len(unknown):  # or else they are only misspelt
        faults.append(((), f"lacks {', '.join(lacking)}"))
    return {name: given.get(name, fields[name].default) for name in names if name not in lacking}


def _conform(value: Any, wanted: TypeName, model: Any = None) -> Any:
    """Convert a value to a type, and a table's entries to the types that they have in `model`."""
    if isinstance(value, Duration) and wanted in ("float", "any"):
        return value  # so that it is shown as it was written
    try:
        plain = copy_value(value)
    except ValueError as error:
        raise ValueError(f"must be a JSON value: {error}") from None
    if wanted == "any":
        return plain
    if wanted == "duration":
        seconds: Any = parse_duration(plain.replace(" ", "")) if isinstance(plain, str) else plain
        if type_of(seconds) in ("int", "float", "duration") and 0 <= seconds < 1e300:
            return Duration(seconds)
    elif wanted == "int" and isinstance(plain, float) and plain.is_integer():
        return int(plain)
    elif type(plain) in _ACCEPTED[wanted]:
        return _conform_table(value, model) if isinstance(model, list | dict) else plain
    raise ValueError(f"must be {WANTED[wanted]}, not {show(value)}")


def _conform_table(table: Any, model: list[Any] | dict[Any, Any]) -> Any:
    """An entry is typed like the model's entry of that key, or else like all of its entries."""
    models = model if isinstance(model, dict) else dict(enumerate(model))
    kinds = {type_of(item) for item in models.values()}
    usual = next(iter(models.values())) if len(kinds) == 1 else None
    if "duration" in kinds and kinds <= {"duration", "int", "float"} and isinstance(model, list):
        usual = Duration(0)  # as in [0, 5min]

    def conform(key: Any, item: Any) -> Any:
        like = models.get(key, usual) if isinstance(model, dict) else usual
        if item is None or like is None:
            return _conform(item, "any")
        try:
            return _conform(item, "float" if type(like) is int else type_of(like), like)
        except ValueError as error:
            raise ValueError(f"at [{show(key)}] {error}") from None

    if isinstance(table, Mapping):
        return {copy_value(key): conform(key, item) for key, item in table.items()}
    return [conform(index, item) for index, item in enumerate(table)]


@dataclass(frozen=True)
class EventType:
    """An event or an emit that a machine declares."""

    name: str
    fields: dict[str, Field]
    at: Position | None = None

    def check(self, data: Mapping[str, Any]) -> dict[str, Any]:
        """The event's data with defaults filled in. Raises ValueError with the cause."""
        for name in data:
            if name not in self.fields:
                hint = suggest(name, self.fields)
                raise ValueError(f"event '{self.name}' has no field '{name}'{hint}")
        return self.select(data)

    @cached_property
    def at_a_glance(self) -> Callable[[dict[str, Any]], dict[str, Any] | None]:
        """`check` for the usual event, whose values are right as they stand. For others, None."""
        tests = {name: spec.plain_values() for name, spec in self.fields.items()}
        template = {name: copy_value(spec.default) for name, spec in self.fields.items()}
        required = {name for name, spec in self.fields.items() if spec.required}

        def check(data: dict[str, Any]) -> dict[str, Any] | None:
            for name, value in data.items():
                if name not in tests:
                    return None
                types, low, high, choices = tests[name]
                if type(value) not in types or (choices and value not in choices):
                    return None
                if low is not None and not low <= value <= high:
                    return None
            is_whole = len(data) == len(template) or required <= data.keys()
            return template | data if is_whole else None

        return check

    def select(self, data: Mapping[str, Any]) -> dict[str, Any]:
        """Like `check`, but leaves out the fields that it doesn't know."""
        checked = {}
        for name, spec in self.fields.items():
            if data.get(name) is not None or (name in data and spec.takes_null):
                try:
                    value = spec.check(data[name])
                except ValueError as error:
                    raise ValueError(f"field '{name}' of '{self.name}' {error}") from None
                checked[name] = value if type(value) in SCALARS else copy_value(value)
            elif spec.required:
                raise ValueError(f"event '{self.name}' needs the field '{name}'")
            else:
                checked[name] = copy_value(spec.default)
        return checked

    def defaults(self) -> dict[str, Any]:
        return {name: copy_value(f.default) for name, f in self.fields.items() if not f.required}

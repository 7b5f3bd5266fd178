"""The JSON Schema of a machine's tuning files, with which an editor completes and checks them.

It takes whatever the machine takes. Rules, and choices that follow from other params, are left to
the loader. `python -m stepwell.tuning.schema` remakes those of the shipped machines.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stepwell.language.durations import DURATION
from stepwell.language.fields import WANTED, Field
from stepwell.language.nodes import Scalar, to_value
from stepwell.language.params import is_within
from stepwell.language.shipped import SCHEMAS, shipped_names
from stepwell.runtime.loading import load_machine
from stepwell.runtime.machine import Machine
from stepwell.runtime.origins import Param, effective_params
from stepwell.tuning.writing import spelt

Schema = dict[str, Any]

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_TYPES = {
    "str": ["string", "number", "boolean"],  # a file's `404` is text where text is wanted
    "int": ["integer", "string"],  # and its `10min` is a number
    "float": ["number", "string"],
    "bool": ["boolean"],
    "duration": ["string", "number"],
    "list": ["array"],
    "map": ["object"],
}
_DURATION = f"^ *{DURATION.pattern}$".replace(")(", ") *(").replace("))+", ") *)+")
_UNKNOWN: dict[Any, Any] = {}  # stands for a row that an earlier line of the file may have added


def tuning_schema(machine: Machine) -> Schema:
    """For files that go on top of this machine's tuning: they may change any row that it has."""
    return _Writer(machine).schema()


def schema_text(machine: Machine) -> str:
    return _laid_out(tuning_schema(machine), "") + "\n"


def shipped_schemas() -> dict[Path, str]:
    return {
        SCHEMAS / f"{name}.params.schema.json": schema_text(
            load_machine(name, None, None, None, assume_plugins=True)
        )
        for name in shipped_names()
    }


class _Writer:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._params = effective_params(machine)
        self._former = [
            prefix + name
            for prefix, chart in machine.chart.family()
            for name in chart.formerly.params
        ]
        self._shared: dict[str, Schema] = {}

    def schema(self) -> Schema:
        top = self._group("")
        top["properties"].setdefault("params", {"$ref": "#", "doNotSuggest": True})
        title = f"A tuning of {self._machine.name}"
        head = {"$schema": _DIALECT, "title": title}
        return head | top | {"type": ["object", "null"], "$defs": self._shared}

    def _group(self, prefix: str) -> Schema:
        """Any run of a name's words may be one dotted key, and so may the way into a table."""
        keys: Schema = {}
        patterns: Schema = {}
        for name, param in self._params.items():
            if name.startswith(prefix):
                key = name.removeprefix(prefix)
                keys[key] = self._share(name, self._param(param))
                patterns |= self._dotted(re.escape(key), param.declared)
        formers = [name.removeprefix(prefix) for name in self._former if name.startswith(prefix)]
        for key in [*keys, *formers]:
            while (key := key.rpartition(".")[0]) and key not in keys:
                if not any(is_within(key, former) for former in formers):
                    keys[key] = self._share(prefix + key, self._group(f"{prefix}{key}."))
        for key in formers:
            patterns[rf"^{re.escape(key)}(\.|$)"] = {"description": "A former name."}
        shape = {"properties": keys, "patternProperties": patterns, "additionalProperties": False}
        return {"type": "object", **shape}

    def _param(self, param: Param) -> Schema:
        value, declared = self._machine.tuning.look_up(self._machine.chart, param.name)
        schema = self._value(declared, value, is_removable=declared.adds_up)
        if param.declared.choices != declared.choices:  # A tuning may add to these.
            schema["examples"] = list(param.declared.choices or ())
        if not isinstance(param.value, dict | list) and param.source != "run":
            said = f"{declared.description} It is {spelt(param.value)} unless this changes it."
            schema["description"] = said.strip()
        return schema

    def _dotted(self, pattern: str, declared: Field) -> Iterator[tuple[str, Schema]]:
        if declared.type not in ("map", "list", "any"):
            return
        if declared.fields is None and declared.each is None:
            yield rf"^{pattern}\.", {}
        for key, field in (declared.fields or {}).items():
            yield from self._entry(rf"{pattern}\.{re.escape(str(key))}", field)
        if declared.fields:
            yield rf"^{pattern}\.\d", {}
        elif declared.each:
            names = "|".join(re.escape(_key(key)) for key in declared.keys or ())
            step = r"\d+" if declared.type == "list" else f"({names})" if names else "[^.]+"
            yield from self._entry(rf"{pattern}\.{step}", declared.each)

    def _entry(self, pattern: str, field: Field) -> Iterator[tuple[str, Schema]]:
        yield f"^{pattern}$", self._inner(field, _UNKNOWN, is_removable=True)
        yield from self._dotted(pattern, field)

    def _inner(self, field: Field, old: Any, is_removable: bool) -> Schema:
        return self._share(field.name or "entry", self._value(field, old, is_removable))

    def _value(self, field: Field, old: Any, is_removable: bool) -> Schema:
        """`old` is the value that it replaces or, if both are mappings, is merged into."""
        takes_null = is_removable or field.may_be_null
        schema: Schema = {"description": field.description} if field.description else {}
        types = ["object", "array"] if field.fields is not None else _TYPES.get(field.type)
        if types:
            schema["type"] = types + ["null"] * takes_null
        if field.fields is not None:
            return schema | self._row(field.fields, old)
        if field.type == "list":
            return schema | {"items": self._inner(field.each or _entry_of(field), None, False)}
        if field.type == "map":
            return schema | self._table(field, old)
        return schema | _bounds(field, takes_null)

    def _row(self, fields: Any, old: Any) -> Schema:
        """A row that is there may be given in part. A new one must be whole, or it is a slip."""
        is_there = isinstance(old, dict)
        cells = {
            _key(name): self._inner(field, _below(old, name), is_there and not field.required)
            for name, field in fields.items()
        }
        return {
            "properties": cells,
            "patternProperties": {r"^\d+$": {}},  # a field's place stands for its name
            "additionalProperties": False,
            "required": [_key(n) for n, field in fields.items() if field.required and not is_there],
            "prefixItems": [self._inner(field, None, False) for field in fields.values()],
            "maxItems": len(fields),
        }

    def _table(self, field: Field, old: Any) -> Schema:
        each, is_there = field.each or _entry_of(field), isinstance(old, dict)
        names = field.keys or (old if is_there else ())
        rows = {_key(name): self._inner(each, _below(old, name), is_there) for name in names}
        others = field.keys is None and self._inner(each, _below(old, None), is_there)
        return {"properties": rows, "additionalProperties": others}

    def _share(self, name: str, schema: Schema) -> Schema:
        """A reference to it, so that what the rows of a table have in common is written once."""
        name = base = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)
        count = 1
        while self._shared.setdefault(name, schema) != schema:
            name = f"{base}-{(count := count + 1)}"
        return {"$ref": f"#/$defs/{name}"}


def _laid_out(value: Any, margin: str) -> str:
    """A line for each key of a tuning, and for each definition."""
    if not (isinstance(value, dict) and value and len(margin) < 4):
        return json.dumps(value, ensure_ascii=False)
    inner = f"{margin}  "
    lines = (f"{inner}{json.dumps(key)}: {_laid_out(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{margin}}}"


def _bounds(field: Field, takes_null: bool) -> Schema:
    schema: Schema = {"minimum": field.min, "maximum": field.max}
    if field.type in ("int", "float", "duration"):
        schema |= {"pattern": _DURATION, "patternErrorMessage": f"Must be {WANTED[field.type]}."}
    if field.type == "duration":
        schema["minimum"] = field.min or 0
    elif field.choices is not None:
        as_typed = [to_value(Scalar(each)) for each in field.choices if isinstance(each, str)]
        spellings = [each for each in as_typed if type(each) in (int, float, bool)]
        among = {"enum": [*field.choices, *spellings, *[None] * takes_null]}
        schema |= (
            {"anyOf": [among, {"type": ["array", "object"]}]} if field.type == "any" else among
        )
    return {word: value for word, value in schema.items() if value is not None}


def _entry_of(table: Field) -> Field:
    """The bounds of a table hold for each of its entries."""
    return Field("", min=table.min, max=table.max, choices=table.choices)


def _below(old: Any, key: Any) -> Any:
    if old is _UNKNOWN:
        return old
    return old.get(key) if isinstance(old, dict) else None


def _key(key: Any) -> str:
    return key if isinstance(key, str) else json.dumps(key)


if __name__ == "__main__":
    current = shipped_schemas()
    for stale in SCHEMAS.glob("*.params.schema.json"):
        stale.unlink()
    for path, text in current.items():
        path.write_text(text, encoding="utf-8")

"""A memory map: a YAML file that says where a game keeps what."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from stepwell.errors import FileError, Position, Problem, Problems, suggest
from stepwell.language.nodes import Mapping, Node, Sequence, read_yaml, to_value

SHIPPED = Path(__file__).with_name("maps")
MEMORY_SIZE = 0x10000

_NUMBER = {"at", "size", "little_endian", "divide_by", "bit"}
_GO_TOGETHER = (
    {*_NUMBER, "names"},
    {*_NUMBER, "one_of"},
    {*_NUMBER, "above", "below"},
    {"at", "size", "bit", "text"},  # version 1 let `bit` pass here
    {"at", "size", "contains", "text"},
)


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Value(_Section):
    """What stands in memory, or follows from other values. It is None while a condition fails."""

    at: Annotated[int, Field(ge=0, lt=MEMORY_SIZE)] | None = None
    any_of: list[str] = []
    first_of: dict[str, str] = {}
    size: Annotated[int, Field(ge=1)] = 1
    little_endian: bool = False
    divide_by: Annotated[int, Field(ge=1)] = 1
    bit: Annotated[int, Field(ge=0, le=7)] | None = None
    text: bool = False
    contains: str | None = None
    one_of: list[int] | None = None
    above: int | None = None
    below: int | None = None
    names: dict[int, str] | None = None
    otherwise: str | None = None
    when: list[str] = []
    unless: list[str] = []


class MemoryMap(_Section):
    version: Literal[1, 2]  # 2 only added keys
    description: str = ""
    tuning: str | None = None
    characters: dict[int, str] = {}
    values: dict[str, Value]
    state: list[str]
    progress: list[str] = []

    @cached_property
    def _letters(self) -> dict[int, str]:
        runs = self.characters.items()
        return {code: letter for first, run in runs for code, letter in enumerate(run, first)}

    def observe(self, memory: Any) -> dict[str, Any]:
        """A game state: those of `state` that have a value, and a progress value."""
        values = self.read(memory)
        state = {name: values[name] for name in self.state if values[name] is not None}
        if self.progress:
            state["progress"] = "|".join([str(values[name]) for name in self.progress])
        return state

    def read(self, memory: Any) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name, value in self.values.items():
            wanted = all(map(found.get, value.when)) and not any(map(found.get, value.unless))
            found[name] = self._decode(value, memory, found) if wanted else None
        return found

    def _decode(self, value: Value, memory: Any, found: dict[str, Any]) -> Any:
        if value.any_of:
            return any(map(found.get, value.any_of))
        if value.at is None:
            names = (name for other, name in value.first_of.items() if found[other])
            return next(names, value.otherwise)
        raw = memory[value.at : value.at + value.size]
        if not value.text and value.contains is None:
            return _from_number(value, raw)
        letter = self._letters.get
        text = " ".join("".join([letter(code, " ") for code in raw]).split())
        return text if value.contains is None else value.contains.casefold() in text.casefold()


def _from_number(value: Value, raw: Iterable[int]) -> int | str | None:
    number = int.from_bytes(raw, "little" if value.little_endian else "big") // value.divide_by
    if value.bit is not None:
        number = number >> value.bit & 1
    if value.names is not None:
        return value.names.get(number, value.otherwise)
    if value.one_of is not None:
        return number in value.one_of
    if value.above is None and value.below is None:
        return number if value.bit is None else bool(number)
    is_above = value.above is None or number > value.above
    return is_above and (value.below is None or number < value.below)


def read_memory_map(name: str | PathLike[str]) -> MemoryMap:
    """Raises FileError, with all that is wrong with the file."""
    problems = Problems()
    file = _locate(name)
    root = read_yaml(file, problems)
    try:
        memory_map = MemoryMap.model_validate(to_value(root))
    except ValidationError as error:
        for detail in error.errors():
            problems.add(_position(root, detail["loc"]), _explain(detail))
    else:
        for path, message in _faults(memory_map):
            problems.add(_position(root, path), message)
    problems.raise_any()
    return memory_map.model_copy(update={"tuning": _tuning(memory_map.tuning, file)})


def _tuning(name: str | None, file: Path) -> str | None:
    """A file beside the map, or a shipped name. A copy of a shipped map keeps that map's."""
    if name is None:
        return file.stem if (SHIPPED / f"{file.stem}.yaml").is_file() else None
    return str(beside) if (beside := file.parent / name).is_file() else name


def _locate(name: str | PathLike[str]) -> Path:
    shipped = {path.stem: path for path in SHIPPED.glob("*.yaml")}
    if Path(name).is_file():
        return Path(name)
    if str(name) in shipped:
        return shipped[str(name)]
    message = f"'{name}' is neither a file nor a shipped memory map{suggest(str(name), shipped)}"
    raise FileError(Problem(message))


def _faults(memory_map: MemoryMap) -> Iterable[tuple[tuple[str | int, ...], str]]:
    above: list[str] = []

    def unknown(*path: str, names: list[str]) -> Iterable[tuple[tuple[str | int, ...], str]]:
        for index, name in enumerate(names):
            if name not in above:
                yield (*path, index), f"no value above is called '{name}'{suggest(name, above)}"

    for name, value in memory_map.values.items():
        if value.at is not None and value.at + value.size > MEMORY_SIZE:
            yield ("values", name, "size"), "this runs past the end of memory, at 0xFFFF"
        if value.contains is not None and not memory_map.characters:
            yield ("values", name, "contains"), "to read text, the map needs `characters`"
        yield from ((("values", name), clash) for clash in _clashes(value))
        for key in ("any_of", "first_of", "when", "unless"):
            yield from unknown("values", name, key, names=getattr(value, key))
        above.append(name)
    yield from unknown("state", names=memory_map.state)
    yield from unknown("progress", names=memory_map.progress)


def _clashes(value: Value) -> Iterable[str]:
    given = list(value.model_dump(exclude_defaults=True, exclude={"when", "unless", "otherwise"}))
    if not {"at", "any_of", "first_of"}.intersection(given):
        yield "'at' is missing"
    for one, other in combinations(given, 2):
        if not any({one, other} <= keys for keys in _GO_TOGETHER):
            yield f"give only one of {one} and {other}"


def _explain(detail: Any) -> str:
    if not detail["loc"]:
        return "a memory map is a mapping, with the keys version, values and state"
    key = next(part for part in reversed(detail["loc"]) if part != "[key]")
    if detail["type"] == "extra_forbidden":
        section = Value if len(detail["loc"]) > 1 else MemoryMap
        return f"unknown key '{key}'{suggest(str(key), section.model_fields)}"
    if detail["type"] == "missing":
        return f"'{key}' is missing"
    if detail["type"] == "model_type":
        return f"'{key}' should be a mapping, such as {{at: 0xD057}}"
    if detail["loc"] == ("version",):
        return "this Stepwell reads versions 1 and 2 of a memory map; a later one needs an upgrade"
    hint = "; write hexadecimal as 0xD057" if detail["type"] == "int_type" else ""
    return f"'{key}': {detail['msg'].lower()}{hint}"


def _position(node: Node, path: Iterable[str | int]) -> Position:
    """Where the deepest part of the path that exists was written."""
    for part in path:
        if isinstance(node, Sequence) and isinstance(part, int):
            node = node[part]
        elif isinstance(node, Mapping) and (child := node.find(str(part))) is not None:
            node = child
    return node.at

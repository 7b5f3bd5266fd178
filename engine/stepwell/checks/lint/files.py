"""Which of a folder's YAML files are machines, and which are parts for machines to include."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from stepwell import limits
from stepwell.errors import FileError, Problems
from stepwell.language.definition.models import MachineDef, StateDef, TransitionDef
from stepwell.language.definition.sections import listed
from stepwell.language.nodes import Mapping, Scalar, is_null, parse_yaml, read_text

Role = Literal["machine", "part", "scenarios", "foreign", "other"]
"""A foreign file is a state machine, but by its looks another library's."""

_OF_A_PART = {
    "params", "context", "events", "emits", "define", "on", "include", "plugins", "description",
    "formerly",
}  # fmt: skip
_OF_ANY_FILE = ("description", "type", "order", "include", "plugins")
# Statechart libraries share most of their keys. These words are ours alone, and those are theirs.
_CODE, _CALLBACK, _ADDRESS = "(code)", "(a callback's name)", "(#id or .child)"
_OURS = {
    _CODE, "do", "if", "pick", "each", "use", "params", "define", "emits", "promises",
    "main_params",
}  # fmt: skip
_THEIRS = {
    *MachineDef.ELSEWHERE, *TransitionDef.ELSEWHERE, _CALLBACK, _ADDRESS,
    "src", "event", "trigger", "from", "source", "enter", "datamodel",
}  # fmt: skip
_SHAPES = {"machine": Scalar, "events": Mapping, "params": Mapping, "context": Mapping}
_TOP_LEVEL_KEY = re.compile(r"^([\w-]+) *:", re.MULTILINE)
_SCHEMA_LINE = re.compile(r"^# *yaml-language-server:.*\bmachine\.schema\.json", re.MULTILINE)
_NOT_SOURCES = ("node_modules", "site-packages", "__pycache__")


def yaml_files(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        if "pyvenv.cfg" in files:  # An installed Stepwell has files of its own.
            folders.clear()
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _NOT_SOURCES)
        for name in sorted(files):
            if name[0] != "." and name.lower().endswith((".yaml", ".yml")):
                yield Path(parent, name)


def role_of(path: Path, among_others: bool) -> Role:
    """Other tools' files have keys such as `states` and `include` too.

    So `among_others`, a file must resemble one of ours as a whole, or name the machine's schema.
    """
    if path.stem.endswith(".test"):
        return "scenarios"
    try:
        text = _text(path)
    except OSError:
        return "machine"  # it cannot be ruled out, and loading it will say what is wrong
    top = _top_level(text, path)
    if "scenarios" in top and "states" not in top:
        return "scenarios"
    is_ours = not among_others or _SCHEMA_LINE.search(text)
    if top and top.keys() <= _OF_A_PART:
        return "part" if is_ours or _resembles_a_part(top) else "other"
    return "machine" if is_ours else _whose(top)


def _resembles_a_part(top: dict[str, Any]) -> bool:
    tables = {key for key, value in top.items() if isinstance(value, Mapping | None)}
    if "define" in tables or len(tables & {"params", "context", "events"}) > 1:
        return True
    return "on" in tables and not {"to", *_OURS}.isdisjoint(_words(top))


def _whose(top: dict[str, Any]) -> Role:
    if "states" in top and isinstance(top.get("machine"), Scalar):
        return "machine"
    if top.keys() & {"takes", "gives"} and top.keys() <= set(MachineDef.KEYS):
        return "machine"  # a part with a scope, which loads alone
    if not (top.keys() & {"machine", "invoke"} or any(_is_near(key, ["states"]) for key in top)):
        return "other"
    words = set(_words(top))
    if "include" in top:
        words.discard(_CALLBACK)  # It may be defined there.
    if "to" in words:
        words -= {"target", "dest"}  # No library has two words for that, so this is a slip.
    if words & _THEIRS and not words & _OURS:
        return "foreign" if "states" in top else "other"
    return "machine" if _CODE in words or sum(_votes(top, MachineDef.KEYS)) > 0 else "other"


def _words(state: dict[Any, Any]) -> Iterator[str]:
    """The keys of a machine's grammar, but not the names that its author chose."""
    for key, value in state.items():
        yield key
        children = list(value.values()) if isinstance(value, Mapping) else listed(value)
        if key == "states":
            yield from (word for it in children if isinstance(it, Mapping) for word in _words(it))
        elif key in ("on", "after", "always", "done", "invoke"):
            for handler in children if key in ("on", "after") else [value]:
                yield from (word for each in listed(handler) for word in _transition_words(each))
        elif key in ("entry", "exit"):
            yield from _action_words(value)
        elif key == "events":  # Others list their transitions here.
            yield from ("from" for event in children if {"from", "to"} <= set(_keys(event)))
        elif key not in (*MachineDef.KEYS, *StateDef.KEYS):
            yield from _THEIRS.intersection(_keys(value))


def _transition_words(transition: Any) -> Iterator[str]:
    if isinstance(transition, Scalar) and transition.startswith(("#", ".")):
        yield _ADDRESS
    for key, value in transition.items() if isinstance(transition, Mapping) else ():
        yield key
        if "to" in transition and key in TransitionDef.ELSEWHERE and key not in ("target", "dest"):
            yield from _action_words(value)


def _action_words(actions: Any) -> Iterator[str]:
    """Ours are code. Others name a callback, alone or as a `type`."""
    for action in listed(actions):
        if isinstance(action, Mapping):
            yield from ["do"] if "do" in action else [_CALLBACK]
        elif isinstance(action, Scalar) and not is_null(action):
            yield _CODE if re.search("[(=<>]", action) else _CALLBACK


def _keys(node: Any) -> Iterator[str]:
    """At every level."""
    if isinstance(node, dict):
        yield from map(str, node)
    for item in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _keys(item)


def _votes(node: dict[Any, Any], known: Collection[str]) -> Iterator[int]:
    """A key speaks for a machine if it is ours, even misspelt, unless any file may have it."""
    for key, value in node.items():
        if key == "states" and value is None:  # The file does not parse.
            yield 1
        elif _is_near(key, ["states"]):
            for state in value.values() if isinstance(value, Mapping) else [value]:
                if isinstance(state, Mapping):
                    yield from _votes(state, StateDef.KEYS)
                elif not (state is None or is_null(state)):
                    yield -1
        elif key == "type" and isinstance(value, Scalar):
            yield _is_near(value, ["parallel", "final", "history"])
        elif not _is_near(key, _OF_ANY_FILE):
            is_odd = key in _SHAPES and not isinstance(value, _SHAPES[key] | None)
            yield 1 if _is_near(key, known) and not is_odd else -1


def _is_near(key: str, known: Collection[str]) -> bool:
    return key in known or bool(get_close_matches(key.lower(), known, n=1, cutoff=0.8))


def _text(path: Path) -> str:
    """Even a file that is not UTF-8, or is too long to load, shows its keys."""
    with suppress(FileError):
        return read_text(path)
    with path.open(encoding="latin-1") as file:
        return file.read(limits.FILE_BYTES)


def _top_level(text: str, path: Path) -> dict[str, Any]:
    """Of a file that does not parse there are only the keys, each with None."""
    try:
        node = parse_yaml(text, str(path), Problems())
    except FileError:
        return dict.fromkeys(_TOP_LEVEL_KEY.findall(text))
    return {str(key): value for key, value in node.items()} if isinstance(node, Mapping) else {}

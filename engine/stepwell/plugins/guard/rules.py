"""Which rules a call fits. A rule has a `tool`, and a pattern for each of some `args`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fnmatch import translate
from functools import lru_cache
from typing import Any

from stepwell.plugins.digest import digest
from stepwell.plugins.guard.texts import found, text_of

Rule = dict[str, Any]
_INDEX = re.compile(r"\[[\d*]*\]|\.\d+\b")
_QUALIFIER = re.compile(r"^.*([./:]|__)(?=\w)")


def why(rules: list[Rule], tool: str, args: Any) -> str | None:
    """The `why` of the first rule that this call fits. None if it fits none."""
    fits = (rule for rule in _naming(tool, rules) if _is_in(args, rule))
    return next((rule.get("why", "") for rule in fits), None)


def summary(rules: list[Rule], tool: str, args: Any) -> dict[str, Any]:
    """A call without its text: its tool, and the rules for that tool that its arguments escape."""
    escapes = [_key(rule) for rule in _naming(tool, rules) if not _is_in(args, rule)]
    return {"tool": tool, "escapes": escapes}


def fitting(rules: list[Rule], call: dict[str, Any]) -> list[Rule]:
    """The rules that a summary fits, each with a `key`. One made since then fits by its tool."""
    keyed = (rule | {"key": _key(rule)} for rule in _naming(call["tool"], rules))
    return [rule for rule in keyed if rule["key"] not in call["escapes"]]


def listed_as(tool: str, names: list[str]) -> str | None:
    """The name in the list that stands for this tool: its very own, or else the first that fits."""
    if tool in names:
        return tool
    return next((name for name in names if _answers_to(tool, name)), None)


def is_named(name: object, globs: Iterable[object]) -> bool:
    return _matcher(tuple(map(str, globs)))(str(name)) is not None


@lru_cache(maxsize=1024)
def _matcher(globs: tuple[str, ...]) -> Callable[[str], object]:
    """Case is ignored. Brackets stand for themselves, or as in a shell for one of their letters."""
    spellings = {each for glob in globs for each in (glob, glob.replace("[", "[[]"))}
    return re.compile("|".join(map(translate, spellings)) or "(?!)", re.IGNORECASE).match


@lru_cache(maxsize=4096)
def _answers_to(tool: str, name: str) -> bool:
    """`crm.delete` is also `delete` and `crm_delete`, and `mcp__crm__delete` also `mcp__crm`."""
    names = {tool, _QUALIFIER.sub("", tool), tool.replace(".", "_")}
    server, _, bare = tool.removeprefix("mcp_").removeprefix("_").partition("__")
    if tool.startswith("mcp_") and bare:  # OpenAI's SDK writes `mcp_crm__delete`.
        names |= {f"mcp__{server}", f"mcp__{server}__{bare}", f"{server}.{bare}", bare}
    return any(is_named(each, [name]) for each in names)


def _naming(tool: str, rules: list[Rule]) -> Iterator[Rule]:
    return (rule for rule in rules if _answers_to(tool, rule["tool"]))


def _key(rule: Rule) -> str:
    return digest((rule["tool"], rule["args"]), 6)


def _is_in(args: Any, rule: Rule) -> bool:
    """Whether each of the rule's patterns is found in its argument."""
    return all(
        any(found([pattern], text) for text in _texts_named(_globs(str(name)), args, ""))
        for name, pattern in rule["args"].items()
    )


def _globs(name: str) -> list[str]:
    """For the paths that end in this name. A list's index is no part of a path."""
    path = _INDEX.sub("", name).replace(".*.", ".*")
    return [f"*.{name}", f"*.{path}"]


def _texts_named(globs: list[str], value: Any, path: str) -> Iterator[str]:
    """Arguments without names may be the wanted one, so no rule is escaped by leaving names out."""
    value = _opened(value)
    if isinstance(value, dict):
        for key, item in value.items():
            if is_named(inner := f"{path}.{key}", globs):
                yield from _texts(item)
            else:
                yield from _texts_named(globs, item, inner)
    elif isinstance(value, list):
        if not path and not any(isinstance(item, dict) for item in value):
            yield text_of(value)
        for item in value:
            yield from _texts_named(globs, item, path)
    elif not path and value not in (None, ""):
        yield text_of(value)


def _texts(value: Any) -> Iterator[str]:
    """A value as a whole, and then each thing in it, so that `^` finds the start of each."""
    yield text_of(value)
    if isinstance(value, bool):
        yield str(value)  # as Python spells it
    value = _opened(value)
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)


def _opened(value: Any) -> Any:
    """JSON text is read, at any depth, as a tool that takes it would."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return json.loads(value, strict=False)
    return value

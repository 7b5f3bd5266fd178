"""How two values differ, down to the entry."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple, TypeVar

from stepwell.diagrams.drawing.captions import legible
from stepwell.language.fields import Keys
from stepwell.language.values import show

T = TypeVar("T")

NONE = "none"
_ABSENT = object()
_WORD = re.compile(r"[\w/-]+")
_AT_A_GLANCE = 60  # characters of a list in which a reader still spots the change


class Difference(NamedTuple):
    what: str
    old: str | None
    new: str | None

    def __str__(self) -> str:
        if self.old is None or self.new is None:
            return f"{self.what}: {self.new if self.old is None else self.old}"
        return f"{self.what}: {self.old} -> {self.new}"


class EntryDifference(Difference):
    """In a value, where a picture of its table shows it."""


def changed_entries(
    name: str, old: Any, new: Any, is_ordered: Callable[[Keys], bool], keys: Keys = ()
) -> Iterator[tuple[Keys, Difference]]:
    """Each with the keys that lead to it. `is_ordered` says of which tables the order counts."""
    if frozen(old) == frozen(new):
        return
    place = _place(name, keys)
    if isinstance(old, dict) and isinstance(new, dict):
        before, after = ({shown(key): item for key, item in each.items()} for each in (old, new))
        for text, key in {shown(key): key for key in (*new, *old)}.items():
            entries = before.get(text, _ABSENT), after.get(text, _ABSENT)
            yield from changed_entries(name, *entries, is_ordered, (*keys, key))
        if is_ordered(keys) and is_reordered([*before], [*after]):
            yield keys, Difference(f"order of {place or 'rows'}", listed(old), listed(new))
    elif all(isinstance(each, list | tuple) for each in (old, new)) and (
        max(len(shown(old)), len(shown(new))) > _AT_A_GLANCE or "{" in shown([old, new])
    ):
        yield from _changed_items(name, old, new, is_ordered, keys)
    else:
        yield keys, EntryDifference(place, shown(old), shown(new))


def _changed_items(
    name: str,
    old: Sequence[Any],
    new: Sequence[Any],
    is_ordered: Callable[[Keys], bool],
    keys: Keys,
) -> Iterator[tuple[Keys, Difference]]:
    """An item with more than one change was replaced, and both are shown whole."""
    matcher = SequenceMatcher(None, [*map(frozen, old)], [*map(frozen, new)])
    for _, start, end, first, last in (op for op in matcher.get_opcodes() if op[0] != "equal"):
        for step in range(max(end - start, last - first)):
            was = old[start + step] if start + step < end else _ABSENT
            now = new[first + step] if first + step < last else _ABSENT
            own = (*keys, start + step if now is _ABSENT else first + step)
            found = [*changed_entries(name, was, now, is_ordered, own)]
            if len(found) > 1 and isinstance(now, dict):
                found = [(own, EntryDifference(_place(name, own), shown(was), shown(now)))]
            has_moved_others = start != first or end - start != last - first
            yield from ((keys if has_moved_others else way, told) for way, told in found)


def _place(name: str, keys: Keys) -> str:
    steps = (
        f".{k}" if isinstance(k, str) and _WORD.fullmatch(k) else f"[{shown(k)}]" for k in keys
    )
    return (name + "".join(steps)).removeprefix(".")


def is_reordered(old: Sequence[Hashable], new: Sequence[Hashable]) -> bool:
    """Whether more has happened than that some went, and others came at the end."""
    kept = [*filter(set(new).__contains__, old)]
    return kept != list(new[: len(kept)])


def frozen(value: Any) -> Hashable:
    """Equal for values that no expression can tell apart: 60.0 is 1min, but is not 60."""
    if isinstance(value, list | tuple):
        return "list", *map(frozen, value)
    if isinstance(value, dict):
        return "map", *map(frozen, value.items())
    return repr(value) if isinstance(value, float | bool) else (value,)


def shown(value: Any) -> str:
    return NONE if value is _ABSENT else legible(show(value, None))


def listed(names: Iterable[object]) -> str:
    return legible(", ".join(map(str, names)))


def pair_up(olds: Mapping[T, Hashable], news: Mapping[T, Hashable], partners: dict[T, T]) -> None:
    """Give each new one that has no partner yet the first free old one with the same traits."""
    taken = set(partners.values())
    free: dict[Hashable, list[T]] = defaultdict(list)
    for was, traits in olds.items():
        free[traits] += [was] * (was not in taken)
    for now, traits in news.items():
        if now not in partners and free[traits]:
            partners[now] = free[traits].pop(0)

"""Which entries of a table an expression reads, and whether it could tell their order."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from stepwell.language.chart import Chart
from stepwell.language.expressions import Block, Term
from stepwell.language.fields import Keys

_ANY = object()  # a key that only a run knows
_BLIND_TO_ORDER = {("==", None), ("!=", None), ("in", None), ("not", None), ("builtin", "len")}


class ReadValue(NamedTuple):
    """`sees_order` is true wherever the value is passed on: to context, a plugin or the host."""

    op: str
    name: Any
    keys: Keys
    sees_order: bool

    def meets(self, keys: Keys) -> bool:
        """Whether the entry at these keys holds what is read, or is part of it."""
        pairs = zip(self.keys, keys, strict=False)
        return all(mine is _ANY or mine == theirs for mine, theirs in pairs)

    def orders(self, keys: Keys) -> bool:
        return self.sees_order and len(self.keys) <= len(keys) and self.meets(keys)


def reads_of(chart: Chart) -> set[ReadValue]:
    code = [each for _, _, each in chart.code()]
    code += [promise.expression for promise in chart.promises if promise.expression]
    return {
        read
        for each in code
        for term in (each.statements if isinstance(each, Block) else [each.term])
        for read in reads_in(term)
    }


def reads_in(term: Term, keys: Keys = (), sees_order: bool = True) -> Iterator[ReadValue]:
    if term.op in ("param", "context", "field", "event"):
        yield ReadValue(term.op, term.value, keys, sees_order)
    elif term.op == "index" or (term.op, term.value) == ("builtin", "get"):
        table, key, *default = term.args
        is_known = key.op == "const" and not (key.kind == "number" and key.value < 0)
        yield from reads_in(table, (key.value if is_known else _ANY, *keys), sees_order)
        for other in (key, *default):
            yield from reads_in(other)
    else:
        for arg in term.args:
            yield from reads_in(arg, (), (term.op, term.value) not in _BLIND_TO_ORDER)

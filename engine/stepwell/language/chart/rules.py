"""What must hold between the values of params."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from stepwell.errors import StepError
from stepwell.language.definition.declarations import AmongDef, TypeDef
from stepwell.language.expressions import Compiler, Expression, Site, Term
from stepwell.language.expressions.terms import typed
from stepwell.language.fields import Field, Keys, not_among, unknown_key
from stepwell.language.nodes import Scalar

ROW = "$row"  # the name in context under which a rule or an `order` gets its row
_EVERY = object()  # in a rule's way: every entry


class Rule(NamedTuple):
    param: str
    way: Keys  # to the entries that it is about
    kind: Literal["holds", "choices", "keys"]
    expression: Expression
    words: str = ""

    def __str__(self) -> str:
        place = ".".join([self.param, *("*" if step is _EVERY else str(step) for step in self.way)])
        what = f"The keys of {place}" if self.kind == "keys" else f"The values of {place}"
        return self.words or f"{what} come from `{self.expression.text}`"

    def faults(self, params: Mapping[str, Any]) -> Iterator[tuple[Keys, str]]:
        """Each with the keys of the entry that breaks it."""
        for keys, value in _entries(params[self.param], self.way, ()):
            try:
                result = self.expression.value_with(params, {ROW: value})
                if self.kind == "choices":
                    leaves = _leaves(value, keys)
                    yield from ((at, not_among(v, result)) for at, v in leaves if v not in result)
                elif self.kind == "keys":
                    strays = [key for key in value if key not in result]
                    yield from (((*keys, key), unknown_key(key, result)) for key in strays)
                elif not result:
                    yield keys, f"breaks a rule: {self.words}"
            except (StepError, TypeError) as error:
                cause = getattr(error, "message", error)
                yield keys, f"breaks a rule: {self.words or self.expression.text} ({cause})"


def read_rules(
    param: str, written: TypeDef, declared: Field, compiler: Compiler, site: Site, way: Keys = ()
) -> Iterator[Rule]:
    def rule(kind: Any, text: Scalar, way: Keys, row: Field | None, words: str = "") -> Rule:
        names = {"row": typed(Term("context", value=ROW), row)} if way else {}
        within = Site(site.scope.with_names(names), site.state)
        return Rule(param, way, kind, compiler.before_a_run(text, within, [ROW]), str(words))

    for kind, allowed in (("choices", written.choices), ("keys", written.keys)):
        if isinstance(allowed, AmongDef) and allowed.of is not None:
            yield rule(kind, allowed.of, way, declared)
    for words, text in written.rules.items():
        yield rule("holds", text, way, declared, words)
    for words, text in written.row_rules.items():
        yield rule("holds", text, (*way, _EVERY), declared.each, words)
    inner: list[tuple[Field | None, TypeDef, Keys]] = []
    inner += [(declared.entry(name), part, (name,)) for name, part in written.fields.items()]
    if row := declared.each:
        inner += [(row.entry(name), part, (_EVERY, name)) for name, part in written.rows.items()]
        inner += [(row, written.each, (_EVERY,))] if written.each else []
    for field, part, steps in inner:
        if field:
            yield from read_rules(param, part, field, compiler, site, (*way, *steps))


def _entries(value: Any, way: Keys, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    """A null is an entry that was left out, so no rule is about it."""
    if not way:
        yield from [(keys, value)] * (value is not None)
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if way[0] is _EVERY or way[0] == key:
                yield from _entries(item, way[1:], (*keys, key))


def _leaves(value: Any, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    if isinstance(value, dict | list):
        for inner, item in _entries(value, (_EVERY,), keys):
            yield from _leaves(item, inner)
    else:
        yield keys, value

"""What an expression means, as a small tree with every name resolved and `define` written out.

Code is generated from terms alone, so nothing that is not listed here can ever run.

    op                         value                args
    const                      the value
    param, context, field      the name             (a field is `event.NAME`)
    event, now
    elapsed, active            the state
    emitted                    an emit's name       (only in a promise)
    local                      a unique name
    list                                            items and spreads
    dict                                            pairs and spreads
    pair                                            key, value
    spread                                          a list or a mapping
    not, neg, pos                                   operand
    + - * / // % **                                 left, right
    == != < <= > >= in                              left, right
    and, or                                         operands
    if                                              condition, then, otherwise
    index                                           collection, key
    slice                                           collection, start, stop, step
    text                                            the parts of an f-string
    format                     "r", "s" or None     value, format
    list_of, dict_of, lazily                        item or pair, then `for`s and `where`s
    for                        local(s), nested     collection
    where                                           condition
    builtin                    the name             arguments and keywords
    plugin                     (plugin, method)     arguments and keywords
    keyword                    the name             value

A statement is a `plugin` call or one of these:

    assign                     the context's name   value, then the keys to the place
    let                        a unique name        value
    emit, send                                      name, a `dict` of data
    when                                            condition, a `block` if so, a `block` if not
    loop                       local(s), nested     collection, a `block`
    block                                           statements
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator
from typing import Any, Literal, NamedTuple

from stepwell.errors import Position
from stepwell.language.fields import Field

Kind = Literal["number", "bool", "str", "list", "map", "null"] | None  # None: known only in a run

KINDS: dict[str, Kind] = {
    **dict.fromkeys(["int", "float", "duration", "Duration"], "number"),
    **dict.fromkeys(["map", "dict"], "map"),
    "bool": "bool",
    "str": "str",
    "list": "list",
    "NoneType": "null",
}
IN_WORDS: dict[Kind, str] = {
    "number": "a number",
    "bool": "true or false",
    "str": "text",
    "list": "a list",
    "map": "a mapping",
    "null": "null",
}


class Span(NamedTuple):
    """A stretch of an expression's text, which an explanation replaces by its value."""

    text: str
    start: int
    end: int
    define: str = ""  # the definition that the text is the body of


class Term(NamedTuple):
    op: str
    args: tuple[Term, ...] = ()
    value: Any = None
    kind: Kind = None
    size: int = 1
    depth: int = 1
    at: Position | None = None  # of fields and statements
    spans: tuple[Span, ...] = ()
    declared: Field | None = None  # its type, if it is read from a typed table

    def walk(self) -> Iterator[Term]:
        """This term and all below it, left to right."""
        pending = [self]
        while pending:
            yield (term := pending.pop())
            pending.extend(reversed(term.args))

    def form(self, numbers: dict[str, int] | None = None) -> Hashable:
        """Equal for terms that say the same, wherever they were written and in whichever chart.

        Locals are numbered afresh. Statements that share theirs must share `numbers`.
        """
        numbers = {} if numbers is None else numbers
        if self.op in ("local", "let", "for", "loop"):
            value = _numbered(self.value, numbers)
        elif self.op in ("active", "elapsed"):
            value = self.value.path
        else:
            value = repr(self.value)  # which tells 1 from 1.0 and true, as an expression can
        return self.op, value, *(arg.form(numbers) for arg in self.args)

    def unexplained(self) -> Term:
        """Without the spans of its text, for use in another."""
        return self._replace(args=tuple(arg.unexplained() for arg in self.args), spans=())


def _numbered(pattern: Any, numbers: dict[str, int]) -> Hashable:
    if isinstance(pattern, tuple):
        return tuple(_numbered(part, numbers) for part in pattern)
    return numbers.setdefault(pattern, len(numbers))


UNKNOWN = Term("local", value="unknown")  # stands in for what has been reported as wrong


def is_unknown(term: Term) -> bool:
    return term.op == UNKNOWN.op and term.value == UNKNOWN.value


OF_A_RUN = frozenset(
    {"context", "field", "event", "now", "elapsed", "active", "plugin", "emitted"}
)  # what params alone don't settle


def make(
    op: str, *args: Term, value: Any = None, kind: Kind = None, at: Position | None = None
) -> Term:
    size = depth = 0
    for arg in args:
        size, depth = size + arg.size, max(depth, arg.depth)
    return Term(op, args, value, kind, 1 + size, 1 + depth, at)


def typed(term: Term, declared: Field | None) -> Term:
    """The term, with what its declaration says of its value."""
    if declared is None:
        return term
    kind = None if declared.may_be_null else KINDS.get(declared.type)
    return term._replace(kind=kind, declared=declared if declared.is_typed_table else None)


def bound_by(pattern: str | tuple[Any, ...]) -> list[str]:
    """The locals that a `for` or a `loop` binds."""
    return [pattern] if isinstance(pattern, str) else [n for p in pattern for n in bound_by(p)]


def stands_alone(top: Term, without: Collection[str]) -> bool:
    """Whether the term has none of these ops, and reads no local but those of its own loops."""
    read, bound = set(), set()
    for term in top.walk():
        if term.op in without:
            return False
        if term.op == "local":
            read.add(term.value)
        elif term.op == "for":
            bound.update(bound_by(term.value))
    return read <= bound


def follows_from_params(term: Term) -> bool:
    """Whether the term has the same value all through a run, wherever it is evaluated."""
    return stands_alone(term, OF_A_RUN)


def literal(value: Any) -> Term:
    """The term for any JSON value."""
    if isinstance(value, dict):
        pairs = [make("pair", const(key), literal(item)) for key, item in value.items()]
        return make("dict", *pairs, kind="map")
    if isinstance(value, list):
        return make("list", *map(literal, value), kind="list")
    return const(value)


def const(value: Any) -> Term:
    return Term("const", value=value, kind=KINDS[type(value).__name__])

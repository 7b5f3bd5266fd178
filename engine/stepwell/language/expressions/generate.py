"""Terms become Python functions of one argument, the interpreter that they run in.

The source is put together from fixed pieces. A file's own text reaches it only through `repr`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from math import isfinite
from typing import Any

from stepwell import limits
from stepwell.language.expressions import checked
from stepwell.language.expressions.functions import BUILTINS
from stepwell.language.expressions.terms import Span, Term, follows_from_params
from stepwell.language.values import show

_TEMPLATES = {
    "param": "m.params[{value!r}]",
    "context": "context[{value!r}]",
    "field": "m.event[{value!r}]",
    "event": "m.event",
    "now": "w.now",
    "elapsed": "round(w.now - m.entered[{value.index}], 6)",
    "active": "({value.index} <= m.config[{value.slot}] < {value.end})",
    "emitted": "[emit.data for emit in w.emitted if emit.name == {value!r}]",
    "local": "{value}",
    "pair": "{0}: {1}",
    "not": "(not {0})",
    "neg": "(-{0})",
    "pos": "(+{0})",
    "*": "multiply(w, {0}, {1})",
    "/": "({0} / {1})",
    "//": "({0} // {1})",
    "%": "remainder(w, {0}, {1})",
    "**": "power(w, {0}, {1})",
    "in": "contains(w, {0}, {1})",
    "if": "({1} if {0} else {2})",
    "index": "{0}[{1}]",
    "slice": "weighed(w, {0}[{1}:{2}:{3}])",
    "format": "formatted(w, {0}, {1}, {value!r})",
    "where": "if {0}",
    "keyword": "**{{{value!r}: {0}}}",
    "let": "{value} = {0}",
    "emit": "m.emit({0}, {1})",
    "send": "m.send({0}, {1})",
}
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_FIXED = ("const", "param", "field")  # no step can make these grow
_COSTLY = frozenset({"builtin", "list", "dict", "list_of", "dict_of", "text", "slice", "**"})
_CHEAP = frozenset({"+", "-", "*", "/", "//", "%", "in", "index", "if", "and", "or", *_COMPARISONS})
_PYTHON_WORDS = {"'NoneType'": "null", "'dict'": "mapping", "'str'": "text", "'list'": "list"}


def expression_function(
    term: Term, noting: bool = False, folding: bool = False
) -> Callable[..., Any]:
    """With `noting`, the function takes a second argument: a dict to fill with spans' values.

    With `folding`, what follows from the params alone is worked out once, and kept among them.
    """
    writer = _Writer(noting, folding)
    writer.lines.append("  context = m.context")
    writer.line(f"return {writer.write(term)}", term, 0)
    return writer.function()


def block_function(statements: Sequence[Term]) -> Callable[[Any], None]:
    writer = _Writer(noting=False, folding=True)
    writer.block(statements)
    return writer.function()


def move_function(
    guard: Term | None,
    mark: object,
    operations: Sequence[list[Term] | Callable[[Any], None]],
    writes: Sequence[tuple[int, int]],
) -> Callable[[Any], bool]:
    """A guard and all that follows on it, as one function that says whether the guard held.

    It puts `mark` on the trail, runs each list of statements or function, and writes the slots.
    """
    writer = _Writer(noting=False, folding=True)
    if guard is not None:
        writer.lines.append("  context = m.context")
        writer.line(f"held = True if {writer.write(guard)} else False", guard, 0)
        writer.lines.append("  if not held: return False")
    writer.lines.append(f"  w.trail.append((m, {writer.kept(mark)}))")
    for operation in operations:
        if isinstance(operation, list):
            writer.block(operation)
        else:
            writer.lines.append(f"  {writer.kept(operation)}(m)")
    for slot, index in writes:  # kept apart from the source, which plans can then share
        writer.lines.append(f"  m.config[{writer.kept(slot)}] = {writer.kept(index)}")
    writer.lines.append("  return True")
    return writer.function()


def python_accepts(term: Term) -> bool:
    """Python's parser takes 200 levels of brackets, and one level of a term may need four."""
    if term.op in ("when", "loop", "block"):
        return all(map(python_accepts, term.args))
    try:
        if term.depth > 45:
            compile(_Writer(noting=True).write(term), "", "exec")
    except (SyntaxError, RecursionError, MemoryError):
        return False
    return True


@lru_cache(maxsize=2048)
def _factory(source: str) -> Any:
    found: dict[str, Any] = {}
    exec(compile(source, "<machine>", "exec"), _GLOBALS, found)
    return found["make"]


class _Writer:
    def __init__(self, noting: bool, folding: bool = False) -> None:
        self.noting = noting
        self.folding = folding
        self.lines: list[str] = []
        self.constants: list[Any] = []

    def function(self) -> Callable[..., Any]:
        head = ["def make(constants):", " def run(m, notes=None):", "  w = m.world"]
        function: Callable[..., Any] = _factory("\n".join([*head, *self.lines, " return run"]))(
            self.constants
        )
        return function

    def kept(self, value: Any) -> str:
        self.constants.append(value)
        return f"constants[{len(self.constants) - 1}]"

    def line(self, code: str, term: Term, level: int) -> None:
        """Code whose failure is laid at the door of this term."""
        margin = " " * (2 + level)
        self.lines.append(f"{margin}try: {code}")
        self.lines.append(
            f"{margin}except Exception as e: raise failure(m, e, {self.kept(term)}) from e"
        )

    def block(self, statements: Sequence[Term]) -> None:
        self.lines.append("  context = m.context")
        self.statements(statements, 0, is_copied=False)

    def statements(self, statements: Sequence[Term], level: int, is_copied: bool) -> None:
        """The context is never changed in place. It is copied, but only on a way that assigns."""
        margin = " " * (2 + level)
        for term in statements:
            if not is_copied and _surely_copies(term):
                self.lines.append(f"{margin}context = m.context = context.copy()")
                is_copied = True
            self.statement(term, level, is_copied)

    def statement(self, term: Term, level: int, is_copied: bool) -> None:
        margin = " " * (2 + level)
        if term.op == "block":
            self.lines.append(f"{margin}pass")
            self.statements(term.args, level, is_copied)
        elif term.op == "when":
            self.line(f"held = {self.write(term.args[0])}", term, level)
            for head, block in zip(("if held:", "else:"), term.args[1:], strict=True):
                self.lines.append(margin + head)
                self.statement(block, level + 1, is_copied)
        elif term.op == "loop":
            collection, block = term.args
            work = limits.ITEM_WEIGHT * max(limits.ITEM_WEIGHT, block.size)
            self.line(f"items = each(w, {self.write(collection)}, {work})", term, level)
            self.lines.append(f"{margin}for item in items:")
            self.line(f"{_pattern(term.value)} = item", term, level + 1)
            self.statement(block, level + 1, is_copied)
        else:
            is_call = term.op == "plugin"
            self.line(self.plugin(term, wanted=False) if is_call else self.write(term), term, level)

    def write(self, term: Term) -> str:
        is_told_whole = term.spans and term.kind in ("list", "map")  # so its parts need no notes
        if self.folding and _is_worth_folding(term) and (is_told_whole or not self.noting):
            key = self.kept(_Folded(term))
            code = f"(m.params[{key}] if {key} in m.params else {key}.keep(m))"
        elif term.op in _TEMPLATES:
            code = _TEMPLATES[term.op].format(*map(self.write, term.args), value=term.value)
        elif term.op in _COMPARISONS:
            code = self.comparison(term)
        else:
            code = _METHODS[term.op](self, term)
        if not (self.noting and term.spans):
            return code
        return f"note(notes, {self.kept(term.spans)}, {code})"

    def const(self, term: Term) -> str:
        if isinstance(term.value, float) and not isfinite(term.value):
            return f"float({str(term.value)!r})"
        return f"({term.value!r})"

    def additive(self, term: Term) -> str:
        code = f" {term.op} ".join(map(self.write, term.args))
        if any(arg.op == "now" for arg in term.args):
            return f"round({code}, 6)"  # time is kept to a microsecond: 0.3 - 0.1 is 0.2
        grows_slowly = any(arg.op in _FIXED and arg.kind == "number" for arg in term.args)
        return f"({code})" if grows_slowly else f"weighed(w, {code})"

    def comparison(self, term: Term) -> str:
        is_time = any(arg.op in ("now", "elapsed") for arg in term.args)
        left, right = (
            f"round({code}, 6)" if is_time and arg.op in ("+", "-", "*", "/") else code
            for arg, code in zip(term.args, map(self.write, term.args), strict=True)
        )
        is_quick = any(map(_is_paid, term.args))
        return f"({left if is_quick else f'weighed(w, {left})'} {term.op} {right})"

    def logic(self, term: Term) -> str:
        return f"({f' {term.op} '.join(map(self.write, term.args))})"

    def collection(self, term: Term) -> str:
        if _is_constant(term) and not self.noting:
            return self.kept(_constant_value(term))
        star, brackets = ("*", "[{}]") if term.op == "list" else ("**", "{{{}}}")
        items = [
            f"{star}weighed(w, {self.write(arg.args[0])})"
            if arg.op == "spread"
            else self.write(arg)
            for arg in term.args
        ]
        return f"weighed(w, {brackets.format(', '.join(items))})"

    def text(self, term: Term) -> str:
        return f"weighed(w, ''.join([{', '.join(map(self.write, term.args))}]))"

    def comprehension(self, term: Term) -> str:
        shape = {"list_of": "weighed(w, [{}])", "dict_of": "weighed(w, {{{}}})", "lazily": "({})"}
        return shape[term.op].format(self.loops(term))

    def loops(self, term: Term) -> str:
        work = max(limits.ITEM_WEIGHT, term.size)
        parts = [
            f"for {_pattern(part.value)} in each(w, {self.write(part.args[0])}, {work})"
            if part.op == "for"
            else self.write(part)
            for part in term.args
        ]
        return " ".join(parts)

    def builtin(self, term: Term) -> str:
        cost = "none" if _is_choice_of_numbers(term) else BUILTINS[term.value].cost
        if _is_count(term) and not self.noting:  # its loops pay for it
            return f"sum([{self.loops(term.args[0])}])"
        args = [
            self.write(arg) if cost == "none" or _is_paid(arg) else f"weighed(w, {self.write(arg)})"
            for arg in term.args
        ]
        is_plain_choice = _is_plain_choice(term)
        if is_plain_choice and len(args) == 2:
            return f"{term.value}_of_two({', '.join(args)})"
        function = term.value if is_plain_choice else f"builtin_{term.value}"
        code = f"{function}({', '.join(args)})"
        return f"weighed(w, {code})" if cost == "result" else code

    def plugin(self, term: Term, wanted: bool = True) -> str:
        called = ", ".join(map(repr, (*term.value, wanted)))
        args = "".join(f"{self.write(arg)}, " for arg in term.args if arg.op != "keyword")
        keywords = ", ".join(self.write(arg) for arg in term.args if arg.op == "keyword")
        return f"call(w, {called}, ({args}), {f'{{{keywords}}}' if keywords else None})"

    def assign(self, term: Term) -> str:
        place = f"context[{term.value!r}]"
        value, *keys = map(self.write, term.args)
        if not keys:
            return f"{place} = {value}"
        return f"{place} = weighed(w, replaced({place}, [{', '.join(keys)}], {value}))"


_METHODS: dict[str, Callable[[_Writer, Term], str]] = {
    "const": _Writer.const,
    **dict.fromkeys(["+", "-"], _Writer.additive),
    **dict.fromkeys(["and", "or"], _Writer.logic),
    **dict.fromkeys(["list", "dict"], _Writer.collection),
    **dict.fromkeys(["list_of", "dict_of", "lazily"], _Writer.comprehension),
    "text": _Writer.text,
    "builtin": _Writer.builtin,
    "plugin": _Writer.plugin,
    "assign": _Writer.assign,
}


class _Folded:
    """A term that follows from the params. This object is the key of its value among them."""

    def __init__(self, term: Term) -> None:
        self.term = term

    @cached_property
    def function(self) -> Callable[..., Any]:
        writer = _Writer(noting=False)
        writer.lines.append(f"  return {writer.write(self.term)}")
        return writer.function()

    def keep(self, interpreter: Any) -> Any:
        world = interpreter.world
        fuel, world.fuel = world.fuel, limits.STEP_WORK  # a step's limit is the same every time
        try:
            interpreter.params[self] = value = self.function(interpreter)
        finally:
            world.fuel = fuel
        return value


def _surely_copies(statement: Term) -> bool:
    """A loop copies once, before it begins."""
    inside = statement.walk() if statement.op == "loop" else [statement]
    return any(term.op == "assign" for term in inside)


def _is_worth_folding(term: Term) -> bool:
    is_costly = term.op in _COSTLY or (term.op in _CHEAP and term.size > 3)
    return is_costly and not _is_constant(term) and follows_from_params(term)


def _is_paid(term: Term) -> bool:
    """Whether walking the term's value is already paid for, or costs nothing."""
    if term.op == "builtin" and BUILTINS[term.value].cost != "none":
        return True
    built = ("const", "keyword", "list", "dict", "list_of", "dict_of", "lazily", "slice", "text")
    return term.op in built or term.kind in ("number", "bool")


def _is_plain_choice(term: Term) -> bool:
    """A `min` or `max` with no keyword."""
    return term.op == "builtin" and term.value in ("min", "max") and term.args[-1].op != "keyword"


def _is_choice_of_numbers(term: Term) -> bool:
    """A `min` or `max` of two, one of them a number. With anything else it fails at once."""
    is_of_two = _is_plain_choice(term) and len(term.args) == 2
    return is_of_two and any(a.kind == "number" or _is_choice_of_numbers(a) for a in term.args)


def _is_count(call: Term) -> bool:
    tests = call.args[0]
    return call.value == "sum" and tests.op == "list_of" and tests.args[0].kind == "bool"


def _is_constant(term: Term) -> bool:
    if term.op == "pair" and term.args[0].op != "const":
        return False
    is_table = term.op in ("list", "dict", "pair")
    return term.op == "const" or (is_table and all(map(_is_constant, term.args)))


def _constant_value(term: Term) -> Any:
    values = [_constant_value(arg) for arg in term.args]
    return term.value if term.op == "const" else dict(values) if term.op == "dict" else values


def _pattern(names: str | tuple[Any, ...]) -> str:
    return names if isinstance(names, str) else f"[{', '.join(map(_pattern, names))}]"


def _note(notes: dict[Span, Any], spans: tuple[Span, ...], value: Any) -> Any:
    notes.update(dict.fromkeys(spans, value))
    return value


def _failure(interpreter: Any, error: Exception, term: Term) -> Any:
    """Say in the machine's terms what Python raised."""
    message, at = str(error), term.at
    if isinstance(error, KeyError):
        key = error.args[0]
        fields = [part for part in term.walk() if part.op == "field" and part.value == key]
        if fields and key not in interpreter.event:
            message, at = f"the last event has no field '{key}'", fields[0].at
        else:
            message = f"the mapping has no key {show(key)}"
    elif isinstance(error, TypeError):
        message = re.sub(r"'\w+'", lambda word: _PYTHON_WORDS.get(word[0], word[0]), message)
    elif isinstance(error, OverflowError) and len(error.args) > 1:
        message = "the result is too large for a number"
    return interpreter.failure(message or type(error).__name__, at)


_GLOBALS: dict[str, Any] = {
    "__builtins__": {
        "Exception": Exception,
        "float": float,
        "max": max,
        "min": min,
        "round": round,
        "sum": sum,
    },
    # These take half the time of Python's own.
    "max_of_two": lambda first, second: second if second > first else first,
    "min_of_two": lambda first, second: second if second < first else first,
    "failure": _failure,
    "note": _note,
    **{name: value for name, value in vars(checked).items() if name[0] != "_"},
    **{f"builtin_{name}": builtin.function for name, builtin in BUILTINS.items()},
}

"""The language's operations, on values that may be symbols.

An operation is carried out in the first of these ways that works:

1. By the engine's own code, if no symbol is in its way.
2. Exactly, by cases: comparisons, linear arithmetic, looking up a key.
3. By the engine's code again, for each of the few values that its symbols can have.
4. As an estimate: a new symbol, of which only the kind is known. A search for a run tries sample
   values instead.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

from stepwell.checks.proofs import linear
from stepwell.checks.proofs.arithmetic import Arithmetic, is_infinite, sort_of
from stepwell.checks.proofs.concrete import Operation
from stepwell.checks.proofs.estimates import estimate
from stepwell.checks.proofs.path import Path
from stepwell.checks.proofs.samples import Samples
from stepwell.checks.proofs.symbols import (
    ANY,
    FALSY,
    Facts,
    FailureError,
    Free,
    Number,
    Symbol,
    Unknown,
    family_of,
    has_unknown,
    is_plain,
    key_of,
)

Truth = bool | None  # None: it could be either
MAYBE = Unknown("bool")

# These move the items of a collection about, and never look inside them.
_CARRIERS = {"+", "*", "slice", "len", "keys", "values", "items", "reversed", "zip", "enumerate"}
_RESPELLING = ("upper", "lower", "strip", "str")
_FEW_INTEGERS = 128


class Operations:
    def __init__(self, path: Path, samples: Samples | None, samples_floats: bool) -> None:
        self.path = path
        self.samples = samples
        self.samples_floats = samples_floats
        self.arithmetic = Arithmetic(path, ideal=samples is not None)
        self.is_aside = False  # the result decides nothing; only a failure would matter
        self.is_stored = False  # the result is followed into later steps
        self.estimates = 0  # results that it could not work out

    def apply(self, operation: Operation, operands: Sequence[Any]) -> Any:
        operands = [self.path.resolved(operand) for operand in operands]
        name = operation.name
        if _is_clear(operation, operands):
            return operation(*operands)
        if name in _BY_CASES and not any(operation.forms):
            result = _BY_CASES[name](self, name, *operands)
            if result is not NotImplemented:
                return result
        kind, is_safe = estimate(name, operands, [self.path.kind(each) for each in operands])
        if not (self.is_aside and is_safe) and not has_unknown(operands):
            if self.samples and name in _RESPELLING and self._is_text(operands):
                self.path.is_sampled, self.path.is_certain = True, False
                return operands[0]  # a search looks for text that is in that form already
            operands = self.settled(operands)
            if is_plain(operands):
                return operation(*operands)
        if not is_safe:
            self.path.risk()
        if self.is_aside or has_unknown(operands):
            return Unknown(kind)
        self.estimates += 1
        return self._estimated(operation, operands, kind)

    def _is_text(self, operands: Sequence[Any]) -> bool:
        [first, *rest] = operands
        is_open = isinstance(first, Free) and self.path.facts[first].choices is None
        return not rest and is_open and self.path.kind(first) == "str"

    def _estimated(self, operation: Operation, operands: Sequence[Any], kind: str | None) -> Any:
        path, key = self.path, (operation, key_of(operands))
        if key not in path.memory:
            facts = Facts(frozenset({kind}) if kind else ANY)
            if kind == "bool":
                facts = Facts(choices=(True, False))
            elif operation.name == "len":
                facts = facts._replace(sort="int", within=linear.Range(0))
            elif _is_square(operation.name, operands):
                facts = facts._replace(within=linear.Range(0))
            path.memory[key] = path.free(facts)
        return path.memory[key]

    def named(self, value: Any) -> Any:
        """In place of an unknown value, a symbol of which things can be learnt."""
        if not isinstance(value, Unknown) or value.kind not in ("number", None):
            return value
        return self.path.free(Facts(frozenset({value.kind}) if value.kind else ANY))

    def settled(self, value: Any) -> Any:
        """The value, with a plain one for each symbol that has few, or that can be sampled."""
        value = self.path.chosen(value)
        if isinstance(value, list):
            return [self.settled(item) for item in value]
        if isinstance(value, dict):
            return {key: self.settled(item) for key, item in value.items()}
        if isinstance(value, Number):
            low, high, _, _ = self.path.bounds(value.sum)
            if low is not None and high is not None and value.sort != "float":
                if low == high:
                    return int(low) if value.sort == "int" else float(low)
                if value.sort == "int" and high - low < _FEW_INTEGERS:
                    cases = range(int(low), int(high) + 1)
                    equations = (linear.zero(value.sum.shifted(-n)) for n in cases)
                    return cases[self.path.branch(*equations)]
        if self.samples and not self.is_aside and isinstance(value, Number | Free):
            return self.samples.draw(self.path, value)
        return value

    # Truth and equality

    def truth(self, value: Any) -> Truth:
        value = self.path.resolved(value)
        if isinstance(value, Number):
            return not self.arithmetic.equal(value, 0)
        if isinstance(value, Free):
            return not self.path.is_among(value, FALSY)
        return None if isinstance(value, Unknown) else bool(value)

    def decided(self, truth: Truth) -> bool:
        return not self.path.choose(2, certain=False) if truth is None else truth

    def equal(self, left: Any, right: Any) -> Truth:
        path = self.path
        left, right = sorted(map(path.resolved, (left, right)), key=_vagueness, reverse=True)
        kinds = {family_of(path.kind(left)), family_of(path.kind(right))}
        if len(kinds) == 2 and None not in kinds:
            return False
        if isinstance(left, Unknown):
            return None
        if isinstance(left, Free):
            return self._free_equals(left, right)
        if isinstance(left, Number):
            return self.arithmetic.equal(left, right)
        if isinstance(left, list):
            return len(left) == len(right) and every(map(self.equal, left, right))
        if isinstance(left, dict):
            pairs = (self.equal(item, right[key]) for key, item in left.items())
            return left.keys() == right.keys() and every(pairs)
        return bool(left == right)

    def _free_equals(self, free: Free, other: Any) -> Truth:
        path = self.path
        has_choices = path.facts[free].choices is not None
        if is_plain(other) and (has_choices or type(other) not in (int, float)):
            return path.is_among(free, [other])
        if has_choices or (isinstance(other, Free) and path.facts[other].choices):
            return self.equal(path.chosen(free), path.chosen(other))
        if isinstance(other, list | dict):
            return None
        if isinstance(other, Free) and "number" not in path.facts[other].kinds:
            return path.are_same(free, other)
        if path.is_of_kind(free, "number"):
            return self.equal(free, other)
        return isinstance(other, Free) and path.are_same(free, other)

    def _equality(self, name: str, left: Any, right: Any) -> Any:
        same = self.equal(left, right)
        return MAYBE if same is None else same == (name == "==")

    def _truthfulness(self, name: str, value: Any) -> Any:
        if name == "bool":
            return as_value(self.truth(value))
        if not isinstance(value, list):
            return NotImplemented
        return as_value((some if name == "any" else every)(map(self.truth, value)))

    # Collections

    def _contains(self, name: str, item: Any, collection: Any) -> Any:
        if isinstance(collection, dict):
            self._require_key(item)
        elif not isinstance(collection, list):
            return NotImplemented
        return as_value(some(self.equal(item, each) for each in collection))

    def _look_up(self, name: str, collection: Any, key: Any, default: Any = None) -> Any:
        if isinstance(key, Unknown) or not isinstance(key, Symbol):
            return NotImplemented
        if isinstance(collection, dict):
            self._require_key(key)
            keys: Iterable[Any] = collection
        elif isinstance(collection, list) and isinstance(key, Number) and key.sort == "int":
            keys = range(-len(collection), len(collection))
        else:
            return NotImplemented
        for each in keys:
            if self.decided(self.equal(key, each)):
                return collection[each]
        if name == "index":
            raise FailureError("there is no such entry")
        return default

    def _require_key(self, key: Any) -> None:
        key = self.path.chosen(key)
        if isinstance(key, Unknown) and key.kind is None:
            self.path.risk()
        elif self.path.kind(key) in ("list", "map") or (
            isinstance(key, Free)
            and not self._is_trusted(key)
            and any(self.path.is_of_kind(key, kind) for kind in ("list", "map"))
        ):
            raise FailureError("a list or a mapping cannot be a key")

    # Numbers

    def _is_trusted(self, free: Free) -> bool:
        call = self.path.facts[free].plugin
        return call is not None and self.path.trusts(call)

    def timed(self, op: str, left: Any, right: Any) -> Any:
        """Arithmetic whose result a run rounds to microseconds."""
        numbers = self.numbers([left, right], required=False)
        if numbers and not is_plain(numbers) and not any(map(is_infinite, numbers)):
            result = self.arithmetic.timed(op, *numbers)
            if result is not NotImplemented:
                return result
        return self.to_microseconds(self.apply(Operation(op), [left, right]))

    def to_microseconds(self, value: Any) -> Any:
        value = self.path.resolved(value)
        if isinstance(value, Number):
            return self.arithmetic.to_time(value.sum)
        return self.apply(Operation("builtin", "round"), [value, 6])

    def numbers(self, operands: Sequence[Any], required: bool) -> list[Any] | None:
        """The operands as numbers, if they are. With `required`, anything else would fail."""
        path = self.path
        if any(isinstance(operand, Unknown) for operand in operands):
            return None
        found = []
        for operand in map(path.chosen, operands):
            if isinstance(operand, Free):
                path.is_of_kind(operand, "number", required and self._is_trusted(operand))
            found.append(path.resolved(operand))
            if not isinstance(found[-1], Number | int | float):
                if required:
                    raise FailureError("expected a number")
                return None
        return found

    def _numeric(self, name: str, *operands: Any) -> Any:
        if name in ("min", "max", "sum") and len(operands) == 1:
            if not isinstance(operands[0], list) or not operands[0]:
                return NotImplemented
            operands = (*[0] * (name == "sum"), *map(self.path.resolved, operands[0]))
        has_number = "number" in map(self.path.kind, operands)
        if has_number and self.is_stored and name in ("min", "max", "clamp"):
            operands = tuple(map(self.named, operands))  # which bounds even an unknown value
        takes_text = name in ("*", "int", "float")
        numbers = self.numbers(operands, required=has_number and not takes_text)
        if numbers is None:
            return NotImplemented
        if name == "sum" and len(numbers) > 3 and {*map(sort_of, numbers)} != {"int"}:
            return NotImplemented  # Python may make up for the rounding of each addition
        if name in ("min", "max", "sum"):
            return reduce(
                lambda a, b: self._calculate("+" if name == "sum" else name, a, b), numbers
            )
        if name == "clamp":
            value, low, high = numbers
            return self._calculate("max", low, self._calculate("min", value, high))
        return self._calculate(name, *numbers)

    def _calculate(self, name: str, *numbers: Any) -> Any:
        if any(isinstance(number, Unknown) for number in numbers):
            return Unknown("number")
        if name not in _COMPARING:
            numbers = tuple(map(self.arithmetic.pinned, numbers))
            if self.samples_floats and (
                name in ("/", "float") or {*map(sort_of, numbers)} != {"int"}
            ):
                numbers = tuple(map(self.settled, numbers))
        if is_plain(list(numbers)):
            is_operator = name in ("neg", "pos") or not name.isalpha()
            return (Operation(name) if is_operator else Operation("builtin", name))(*numbers)
        if any(map(is_infinite, numbers)) and name not in _COMPARING:
            return Unknown("number") if name == "+" else NotImplemented
        return (_COMPARING.get(name) or _CALCULATING[name])(self.arithmetic, *numbers)


def every(truths: Iterable[Truth]) -> Truth:
    result: Truth = True
    for truth in truths:
        if truth is False:
            return False
        result = result and truth
    return result


def some(truths: Iterable[Truth]) -> Truth:
    return negation(every(map(negation, truths)))


def negation(truth: Truth) -> Truth:
    return None if truth is None else not truth


def as_value(truth: Truth) -> Any:
    return MAYBE if truth is None else truth


def _vagueness(value: Any) -> int:
    return {Unknown: 3, Free: 2, Number: 1}.get(type(value), 0)


def _is_square(name: str, operands: Sequence[Any]) -> bool:
    first = operands[0]
    return isinstance(first, Number) and (name, operands[-1]) in (("*", first), ("**", 2))


def _is_clear(operation: Operation, operands: Sequence[Any]) -> bool:
    """Whether the engine's own code would never have to look at a symbol."""
    name = operation.name
    if name in ("list", "dict"):
        forms = (form and form[0] for form in operation.forms)
        looked_at = [
            flag for form in forms for flag in {"pair": [1, 0], "spread": [1]}.get(form or "", [0])
        ]
        return not any(
            f and isinstance(o, Symbol) for f, o in zip(looked_at, operands, strict=True)
        )
    if name in ("index", "get"):
        return not isinstance(operands[0], Symbol) and is_plain(operands[1])
    if name == "assign":
        collection, _, *keys = operands
        is_open = not isinstance(collection, Symbol) if len(keys) == 1 else is_plain(collection)
        return is_open and is_plain(keys)
    if name in _CARRIERS:
        return not any(isinstance(operand, Symbol) for operand in operands)
    return all(map(is_plain, operands))


_COMPARING: dict[str, Callable[..., Any]] = {
    "<": lambda do, a, b: do.less(a, b),
    "<=": lambda do, a, b: do.less(a, b, or_equal=True),
    ">": lambda do, a, b: do.less(b, a),
    ">=": lambda do, a, b: do.less(b, a, or_equal=True),
    "min": lambda do, a, b: b if do.less(b, a) else a,
    "max": lambda do, a, b: b if do.less(a, b) else a,
}
_CALCULATING: dict[str, Callable[..., Any]] = {
    "+": Arithmetic.add,
    "-": lambda do, a, b: do.add(a, b, -1),
    "*": Arithmetic.multiply,
    "/": Arithmetic.divide,
    "//": lambda do, a, b: do.divide_whole(a, b, remainder=False),
    "%": lambda do, a, b: do.divide_whole(a, b, remainder=True),
    "neg": Arithmetic.negate,
    "pos": lambda do, a: a,
    "abs": lambda do, a: do.negate(a) if do.less(a, 0) else a,
    "floor": Arithmetic.floor,
    "ceil": Arithmetic.ceil,
    "int": lambda do, a: do.ceil(a) if a.sort != "int" and do.less(a, 0) else do.floor(a),
    "float": lambda do, a: do.to_float(a) if a.sort == "int" else a,
}
_METHODS: list[tuple[Callable[..., Any], list[str]]] = [
    (Operations._numeric, [*_COMPARING, *_CALCULATING, "sum", "clamp"]),
    (Operations._equality, ["==", "!="]),
    (Operations._truthfulness, ["bool", "any", "all"]),
    (Operations._look_up, ["index", "get"]),
    (Operations._contains, ["in"]),
]
_BY_CASES = {name: method for method, names in _METHODS for name in names}

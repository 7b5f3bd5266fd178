"""Evaluates terms over symbols. A term that meets no symbol runs as the engine compiled it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from stepwell import limits
from stepwell.checks.proofs.concrete import Operation
from stepwell.checks.proofs.linear import TooHardError
from stepwell.checks.proofs.operations import MAYBE, Truth, as_value, every, negation, some
from stepwell.checks.proofs.relevance import ELAPSED, NOW, Name, field_asked_for
from stepwell.checks.proofs.spelling import has_other_spellings, spells
from stepwell.checks.proofs.symbols import (
    FailureError,
    Free,
    Symbol,
    Unknown,
    has_unknown,
    is_plain,
)
from stepwell.errors import StepError
from stepwell.language.expressions import Term, checked
from stepwell.language.expressions.terms import OF_A_RUN

if TYPE_CHECKING:
    from stepwell.checks.proofs.interpreting import ProvedMachine
    from stepwell.checks.proofs.stepping import SymbolicStep
    from stepwell.checks.proofs.subject import Compiled


_ARITHMETIC = ("+", "-", "*", "/")
_MOST_RESULTS = 100  # kept of one term
_WRAPPERS = ("pair", "spread", "keyword")
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


class _BlurredError(Exception):
    """It is not known what a comprehension loops over, or which items it keeps."""


class Application:
    """A term, taken apart once for all the paths that work it out."""

    def __init__(self, term: Term) -> None:
        self.term = term  # held, so that its id stays its own
        forms = tuple((arg.op, arg.value) if arg.op in _WRAPPERS else None for arg in term.args)
        self.operation = Operation(term.op, term.value, forms)
        self.operands = [t for a in term.args for t in (a.args if a.op in _WRAPPERS else [a])]
        self.spells = spells(term)
        parts = list(term.walk())
        # If it reads only locals and params, such as a row in a loop, its results can be kept.
        self.is_pure = not any(t.op in OF_A_RUN or t.op == "for" or spells(t) for t in parts)
        self.inputs = [t for t in parts if t.op in ("local", "param")]
        self.results: dict[tuple[int, ...], tuple[list[Any], Any]] = {}  # by the inputs' ids


class Evaluation:
    """Of one expression or block, in one machine."""

    def __init__(self, member: ProvedMachine) -> None:
        self.member = member
        self.step: SymbolicStep = member.step
        self.operations = member.step.operations
        self.locals: dict[str, Any] = {}

    # Statements

    def run(self, statement: Term) -> None:
        op, args = statement.op, statement.args
        if op == "block":
            for each in args:
                self.run(each)
        elif op == "when":
            self._branch(statement)
        elif op == "loop":
            self._repeat(statement)
        else:
            self._act(statement)

    def _branch(self, when: Term) -> None:
        """Where neither way changes what is followed, a coarse step need not go both."""
        truth = self.test(when.args[0])
        acts = (term for term in when.walk() if term.op in ("assign", "send", "emit"))
        if truth is None and self.step.precision.is_coarse and all(map(self._is_aside, acts)):
            self._blur(when)
        else:
            self.run(when.args[1 if self.operations.decided(truth) else 2])

    def _repeat(self, loop: Term) -> None:
        collection, body = loop.args
        try:
            for item in self._items_of(collection):
                self._bind(loop.value, item)
                self.run(body)
        except _BlurredError:
            self._blur(body)

    def _blur(self, body: Term) -> None:
        """Allow for whatever some actions do, however often they run."""
        self.step.risk()
        for term in body.walk():
            if term.op == "assign":
                self.member.context = {**self.member.context, term.value: Unknown()}
            elif term.op in ("send", "emit") and not self._is_aside(term):
                raise TooHardError("a loop over what comes from outside sends or emits events")

    def _is_aside(self, statement: Term) -> bool:
        """Whether nothing that is followed depends on its values."""
        op, names = statement.op, self.step.precision.names
        if op in ("assign", "let"):
            return ("context" if op == "assign" else "local", statement.value) not in names
        if op == "emit" and self.member.parent is None:
            name = statement.args[0]
            followed = self.step.precision.emits
            return not (name.value in followed if name.op == "const" else followed)
        return op == "plugin" or self.step.slice.is_loose

    def _act(self, statement: Term) -> None:
        op, do = statement.op, self.operations
        do.is_aside = self._is_aside(statement)
        do.is_stored = not do.is_aside and op in ("assign", "let")
        try:
            if op == "plugin":
                self.value(statement)
            elif op == "let":
                self.locals[statement.value] = self._stored(self.value(statement.args[0]))
            elif op == "assign":
                self._assign(statement.value, *self._all(statement.args))
            elif op in ("send", "emit"):
                self._tell(op, self._name(statement.args[0]), self._data(op, statement.args[1]))
            else:
                raise TooHardError(f"it cannot follow a `{op}`")
        finally:
            do.is_aside = do.is_stored = False

    def _stored(self, value: Any) -> Any:
        """A guard may yet narrow a value that is followed, wherever it came from."""
        is_wanted = self.operations.is_stored and self.step.precision.is_coarse
        return self.operations.named(value) if is_wanted else value

    def _assign(self, name: str, value: Any, *keys: Any) -> None:
        member = self.member
        if keys:
            value = self._apply("assign", member.context[name], value, *keys)
        if member.parent is None:
            value = self.step.slice.foreign.get(name, value)
        member.context = {**member.context, name: self._stored(value)}

    def _data(self, verb: str, term: Term) -> Any:
        """Of an emit to the host, only the fields that a promise may look up are followed."""
        is_plain_table = all(entry.op == "pair" for entry in term.args)
        if verb == "send" or self.member.parent or self.operations.is_aside or not is_plain_table:
            return self.value(term)
        data = {}
        for key, value in (entry.args for entry in term.args):
            self.operations.is_aside = key.value not in self.step.subject.relevance.emit_keys
            data[key.value] = self.value(value)
        self.operations.is_aside = False
        return data

    def _name(self, term: Term) -> Any:
        """A choice between names is followed each way, even on an unknown condition."""
        while term.op == "if" and not self.operations.is_aside:
            term = term.args[1 if self.operations.decided(self.test(term.args[0])) else 2]
        return self.value(term)

    def _tell(self, verb: str, name: Any, data: Any) -> None:
        if self.operations.is_aside:  # nothing that is followed hears it
            if self.step.kind(name) != "str":
                self.step.risk()
            return
        name = self.operations.settled(name)
        if isinstance(name, Symbol) or isinstance(data, Symbol):
            raise TooHardError("an event's name, or which fields it has, is computed from input")
        try:
            (self.member.emit if verb == "emit" else self.member.send)(name, data)
        except TypeError as error:
            raise FailureError(str(error)) from None

    # Expressions

    def value(self, term: Term) -> Any:
        self.step.work += 1
        if term.op == "const":
            return term.value
        if not term.args and term.op != "active":
            return self._interpreted(term)
        compiled = self.step.subject.compiled(term)
        if compiled is None or (compiled.spells and not self.operations.is_aside):
            return self._interpreted(term)
        if all(map(self._is_plain, compiled.names)):
            try:
                return compiled.function(self.member)
            except StepError as error:
                raise FailureError(error.message) from None
        return self._remembered(term, compiled)

    def _remembered(self, term: Term, compiled: Compiled) -> Any:
        """A definition is written out wherever it is used, and need be worked out only once."""
        member = self.member
        key = compiled, member, tuple(member.config)
        context, event, value = self.step.values.get(key, (None, None, None))
        if context is not member.context or event is not member.event:
            value = self._interpreted(term)
            if not self.step.may_fail and not has_unknown(value):
                self.step.values[key] = member.context, member.event, value
        return self.step.resolved(value)

    def _interpreted(self, term: Term) -> Any:
        value = _SPECIAL.get(term.op, Evaluation._operation)(self, term)
        return self.step.resolved(value) if type(value) is Free else value

    def test(self, term: Term) -> Truth:
        if term.op == "not":
            return negation(self.test(term.args[0]))
        if term.op not in ("and", "or"):
            return self.operations.truth(self.value(term))
        settles = term.op == "or"
        result: Truth = not settles
        for arg in term.args:
            truth = self._perhaps(self.test, arg, None) if result is None else self.test(arg)
            if truth is settles:
                return truth
            result = None if truth is None else result
        return result

    def _perhaps(self, evaluate: Callable[[Term], Any], term: Term, otherwise: Any) -> Any:
        """Evaluate what a run might never get to."""
        was_supposing, self.step.is_supposing = self.step.is_supposing, True
        try:
            return evaluate(term)
        except FailureError:
            if self.step.is_failing:
                raise
            self.step.risk()
            return otherwise
        finally:
            self.step.is_supposing = was_supposing

    def _is_plain(self, name: Name) -> bool:
        member, (op, key) = self.member, name
        if op == "param":
            return key not in member.symbolic_params
        if op == "active":
            return member.parent is not None or key not in self.step.slice.hidden
        values = member.context if op == "context" else member.event
        return key in values and is_plain(values[key])

    def _all(self, terms: Iterable[Term]) -> list[Any]:
        return [self.value(term) for term in terms]

    def _apply(self, op: str, *operands: Any) -> Any:
        return self.operations.apply(Operation(op), operands)

    def _operation(self, term: Term) -> Any:
        known = self.step.subject.applications
        if id(term) not in known:
            if term.op == "builtin" and term.args[0].op == "lazily":
                return self._quantified(term)
            if field := field_asked_for(term):
                return as_value(self._has_field(field))
            # These are the two places where the engine rounds to microseconds.
            ops = {arg.op for arg in term.args}
            if term.op in ("+", "-") and "now" in ops:
                return self._timed(term)
            if term.op in _COMPARISONS and not ops.isdisjoint(["now", "elapsed"]):
                sides = (
                    self._timed(a) if a.op in _ARITHMETIC else self.value(a) for a in term.args
                )
                return self._apply(term.op, *sides)
            known[id(term)] = Application(term)
        application = known[id(term)]
        if not application.is_pure:
            return self._applied(application)
        inputs = [self._interpreted(each) for each in application.inputs]
        if kept := application.results.get(key := tuple(map(id, inputs))):
            return kept[1]
        result = self._applied(application)
        if len(application.results) < _MOST_RESULTS and is_plain(inputs):
            application.results[key] = inputs, result  # which keeps those ids from being reused
        return result

    def _applied(self, application: Application) -> Any:
        term, operands = application.term, self._all(application.operands)
        estimates = self.operations.estimates
        result = self.operations.apply(application.operation, operands)
        if self.operations.estimates > estimates:
            self.step.estimated.append(term)
        if application.spells and has_other_spellings(
            self.step, operands, self.step.subject.takes_anything
        ):
            if not self.step.precision.is_search:
                self.step.estimated.append(term)
                return Unknown("str")
            self.step.is_sampled = True
        return result

    def _timed(self, term: Term) -> Any:
        return self.operations.timed(term.op, *self._all(term.args))

    def _logic(self, term: Term) -> Any:
        *first, last = term.args
        possible: list[Any] = []
        for arg in first:
            value = self._perhaps(self.value, arg, Unknown()) if possible else self.value(arg)
            truth = self.operations.truth(value)
            if truth is None:
                possible.append(value)
            elif truth is (term.op == "or"):
                return self._either([*possible, value])
        value = self._perhaps(self.value, last, Unknown()) if possible else self.value(last)
        return self._either([*possible, value])

    def _conditional(self, term: Term) -> Any:
        condition, *branches = term.args
        truth = self.test(condition)
        if self.operations.is_stored:
            truth = self.operations.decided(truth)
        if truth is None:
            return self._either([self._perhaps(self.value, b, Unknown()) for b in branches])
        return self.value(branches[not truth])

    def _either(self, values: Sequence[Any]) -> Any:
        if len(values) == 1:
            return values[0]
        kinds = set(map(self.step.kind, values))
        return Unknown(kinds.pop() if len(kinds) == 1 else None)

    # Names

    def _field(self, term: Term) -> Any:
        is_there = self._has_field(term.value)
        if is_there is None:
            self.step.risk()
        elif not is_there:
            raise FailureError(f"the last event has no field '{term.value}'")
        return self.member.event[term.value]

    def _has_field(self, name: str) -> Truth:
        value = self.step.resolved(self.member.event.get(name))
        if isinstance(value, Unknown) and self.step.is_open:
            return None
        return name in self.member.event and not self.step.is_missing(value)

    def _event(self, term: Term) -> Any:
        if self.step.is_open:  # it may have any other fields too
            if self.operations.samples is None:
                return Unknown("map")
            self.step.is_sampled = True
        return {name: value for name, value in self.member.event.items() if self._has_field(name)}

    def _time(self, term: Term) -> Any:
        if (NOW if term.op == "now" else ELAPSED) not in self.step.precision.names:
            return Unknown("number")
        return self.member.clock(term.value)

    def _plugin(self, term: Term) -> Any:
        was_aside, self.operations.is_aside = self.operations.is_aside, True
        try:
            self._all(arg.args[0] if arg.op == "keyword" else arg for arg in term.args)
        finally:
            self.operations.is_aside = was_aside
        return self.step.call(term.value)

    # Comprehensions

    def _comprehension(self, term: Term) -> Any:
        item, *clauses = term.args
        try:
            if term.op == "list_of":
                return [self.value(item) for _ in self._loop(clauses)]
            pairs = [part for _ in self._loop(clauses) for part in self._all(item.args)]
        except _BlurredError:
            self.step.risk()
            return Unknown(term.kind)
        forms = (("pair", None),) * (len(pairs) // 2)
        return self.operations.apply(Operation("dict", None, forms), pairs)

    def _quantified(self, term: Term) -> Any:
        item, *clauses = term.args[0].args
        combine = some if term.value == "any" else every

        def truths() -> Iterator[Truth]:
            is_sure = True
            for _ in self._loop(clauses):
                truth = self.test(item) if is_sure else self._perhaps(self.test, item, None)
                is_sure = is_sure and truth is not None
                yield truth

        try:
            return as_value(combine(truths()))
        except _BlurredError:
            self.step.risk()
            return as_value(None)

    def _loop(self, clauses: Sequence[Term]) -> Iterator[None]:
        if not clauses:
            yield
            return
        clause, *rest = clauses
        if clause.op == "where":
            if (truth := self.test(clause.args[0])) is None:
                raise _BlurredError
            yield from self._loop(rest) if truth else ()
            return
        for item in self._items_of(clause.args[0]):
            self._bind(clause.value, item)
            yield from self._loop(rest)

    def _items_of(self, collection: Term) -> list[Any]:
        try:
            return self._items(self.value(collection))
        except _BlurredError:
            self.step.estimated.append(collection)
            raise

    def _items(self, collection: Any) -> list[Any]:
        if isinstance(collection, Free):
            collection = self.operations.settled(collection)
        if isinstance(collection, Symbol):
            raise _BlurredError
        try:
            return list(checked.each(self.member.world, collection, limits.ITEM_WEIGHT))
        except (TypeError, OverflowError) as error:
            raise FailureError(str(error)) from None

    def _bind(self, pattern: str | tuple[Any, ...], value: Any) -> None:
        if isinstance(pattern, str):
            self.locals[pattern] = value
            return
        items = self._items(self.step.resolved(value))
        if len(items) != len(pattern):
            raise FailureError(f"expected {len(pattern)} values, not {len(items)}")
        for part, item in zip(pattern, items, strict=True):
            self._bind(part, item)


_SPECIAL: dict[str, Callable[[Evaluation, Term], Any]] = {
    "param": lambda self, term: self.member.params[term.value],
    "context": lambda self, term: self.member.context[term.value],
    "local": lambda self, term: self.locals[term.value],
    "not": lambda self, term: as_value(self.test(term)),
    "active": lambda self, term: MAYBE,  # of a state that is left out
    "emitted": lambda self, term: self.step.emitted.get(term.value, []),
    "field": Evaluation._field,
    "event": Evaluation._event,
    "if": Evaluation._conditional,
    "plugin": Evaluation._plugin,
    **dict.fromkeys(["now", "elapsed"], Evaluation._time),
    **dict.fromkeys(["and", "or"], Evaluation._logic),
    **dict.fromkeys(["list_of", "dict_of"], Evaluation._comprehension),
}

"""Checked expressions and actions. Each is compiled the first time that it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from stepwell import limits
from stepwell.errors import Position, StepError
from stepwell.language.expressions.generate import block_function, expression_function
from stepwell.language.expressions.terms import Span, Term, is_unknown


@dataclass(eq=False)
class Expression:
    text: str
    at: Position
    term: Term

    @cached_property
    def evaluate(self) -> Callable[[Any], Any]:
        """Takes an interpreter, and gives the value or raises StepError."""
        return expression_function(self.term._replace(at=self.at), folding=True)

    @cached_property
    def evaluate_noting(self) -> Callable[[Any, dict[Span, Any]], Any]:
        """The same, but it also notes the value of each part that it gets to."""
        return expression_function(self.term._replace(at=self.at), noting=True, folding=True)

    def value_with(
        self, params: Mapping[str, Any], context: Mapping[str, Any] | None = None
    ) -> Any:
        """The value outside any run, of one that reads nothing else. Raises StepError."""
        return self.evaluate(OutsideARun(params, context or {}))

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(self.term.walk())

    def walk(self) -> Iterator[Term]:
        return iter(self.terms)

    @property
    def is_sound(self) -> bool:
        """False if a part of it has been reported as wrong."""
        return not any(map(is_unknown, self.terms))

    def params(self) -> list[str]:
        """The names of the params that it reads."""
        return list({term.value: None for term in self.terms if term.op == "param"})


class OutsideARun:
    """As much of an interpreter and its world as an expression over plain values reads."""

    def __init__(self, params: Mapping[str, Any], context: Mapping[str, Any]) -> None:
        self.params = dict(params)
        self.context = context
        self.event: Mapping[str, Any] = {}
        self.fuel = limits.STEP_WORK

    @property
    def world(self) -> OutsideARun:
        return self

    def failure(self, message: str, at: Position | None) -> StepError:
        return StepError(message, at)


@dataclass(eq=False)
class Action:
    """One action as written. One that names a `define` has that definition's statements."""

    text: str
    at: Position
    statements: tuple[Term, ...]


@dataclass(eq=False)
class Block:
    """The actions of one `entry`, `exit` or `do`."""

    actions: tuple[Action, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.actions)

    def followed_by(self, other: Block) -> Block:
        return Block(self.actions + other.actions) if self and other else self or other

    @property
    def statements(self) -> list[Term]:
        return [statement for action in self.actions for statement in action.statements]

    @cached_property
    def run(self) -> Callable[[Any], None]:
        return block_function(self.statements)

    @cached_property
    def reads_states(self) -> bool:
        return any(term.op == "active" for term in self.walk())

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(term for statement in self.statements for term in statement.walk())

    def walk(self) -> Iterator[Term]:
        return iter(self.terms)


NO_ACTIONS = Block()

"""Expressions in the machine language that are evaluated outside any run."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from stepwell import limits
from stepwell.errors import Position, Problems
from stepwell.language.expressions import Compiler, Expression, Scope, Site, Surroundings, Term
from stepwell.language.expressions.code import OutsideARun
from stepwell.language.nodes.tree import scalar_at

_OF_A_RUN = ("now", "elapsed", "active", "plugin")


def compile_formula(text: str, option: str, names: Collection[str]) -> Expression:
    """Raises FileError, with the command line's `option` in the place of a file."""
    problems, at = Problems(), Position(option, text=text)
    site = Site(Scope({name: Term("context", value=name) for name in names}), None)
    compiler = Compiler(Surroundings({}, find_state=lambda name, _: name), problems)
    formula = compiler.expression(scalar_at(at, text), site)
    problems.raise_any()
    if any(term.op in _OF_A_RUN for term in formula.walk()):
        problems.add(at, "`now`, `elapsed` and `active()` have a value only inside a machine")
    problems.raise_any()
    return formula


def names_read(formula: Expression) -> set[str]:
    return {term.value for term in formula.walk() if term.op == "context"}


def evaluate(
    formula: Expression, values: Mapping[str, Any], event: Mapping[str, Any] | None = None
) -> Any:
    """Raises StepError."""
    outside = OutsideARun({}, values)
    outside.event = event or {}
    outside.fuel = 1000 * limits.STEP_WORK  # it looks at whole recordings, not at one event
    return formula.evaluate(outside)

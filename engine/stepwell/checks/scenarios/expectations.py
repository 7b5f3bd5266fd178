"""Hold what a step did against what its scenario expects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import isclose
from typing import Any

from stepwell.checks.scenarios.models import Named, StepDef
from stepwell.checks.scenarios.stubs import Happened
from stepwell.checks.scenarios.suite import is_within
from stepwell.errors import Problem, StepwellError
from stepwell.language.nodes import Mapping, Node, Scalar, Sequence, to_value
from stepwell.language.nodes.tree import to_key
from stepwell.language.values import show
from stepwell.runtime.run import Run
from stepwell.runtime.step import Step

_MOST_LISTED = 12


@dataclass
class Seen:
    """What one step of a scenario did."""

    steps: list[Step] = field(default_factory=list)
    calls: list[Happened] = field(default_factory=list)
    error: StepwellError | None = None

    @property
    def emits(self) -> list[Happened]:
        return [(emit.name, emit.data) for step in self.steps for emit in step.emitted]


def unmet(step: StepDef, run: Run, seen: Seen) -> Iterator[Problem]:
    yield from _unmet_error(step, seen)
    for name in step.states:
        if not any(is_within(name, path) for path in run.states):
            yield Problem(f"expected to be in {name}, but is in {', '.join(run.states)}", name.at)
    context = run.context
    for name, value in step.context.items():
        if not is_same(value, context[name]):
            expected, actual = show(to_value(value), 200), show(context[name], 200)
            yield Problem(f"expected {name} to be {expected}, but it is {actual}", value.at)
    yield from _unmet_emits(step, seen.emits)
    if missing := _first_missing(step.calls, seen.calls):
        message = f"expected a call of {_wanted(missing)}, but it called {_listed(seen.calls)}"
        yield Problem(message, missing[0].at)
    if step.done is not None and to_value(step.done) != run.done:
        yield Problem(f"the run has {'' if run.done else 'not '}ended", step.done.at)


def is_same(expected: Node, actual: Any) -> bool:
    """Numbers need only agree to six digits, and text may be left unquoted whatever it spells."""
    if isinstance(expected, Sequence):
        is_alike = isinstance(actual, list) and len(actual) == len(expected)
        return is_alike and all(map(is_same, expected, actual))
    if isinstance(expected, Mapping):
        return isinstance(actual, dict) and len(actual) == len(expected) and _has(expected, actual)
    value = to_value(expected)
    if isinstance(actual, str):
        return value is not None and expected == actual
    if _is_number(value) and _is_number(actual) and isinstance(actual, float):
        return isclose(value, actual, rel_tol=1e-6, abs_tol=1e-9)
    return bool(value == actual) and _is_number(value) == _is_number(actual)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _has(expected: Mapping, actual: dict[Any, Any]) -> bool:
    return all(
        any(key in actual and is_same(value, actual[key]) for key in (name, to_key(name)))
        for name, value in expected.items()
    )


def _matches(wanted: Named, happened: Happened) -> bool:
    """Fields and trailing arguments that the scenario leaves out may be anything."""
    (name, details), (actual_name, actual) = wanted, happened
    if name != actual_name or details is None:
        return name == actual_name
    if isinstance(actual, dict):
        return isinstance(details, Mapping) and _has(details, actual)
    arguments = details if isinstance(details, Sequence) else [details]
    return len(arguments) <= len(actual) and all(map(is_same, arguments, actual))


def _first_missing(wanted: Iterable[Named], happened: Iterable[Happened]) -> Named | None:
    rest = iter(happened)
    return next((each for each in wanted if not any(_matches(each, h) for h in rest)), None)


def _unmet_emits(step: StepDef, emits: list[Happened]) -> Iterator[Problem]:
    is_exact = len(step.emits) == len(emits) and all(map(_matches, step.emits, emits))
    if "emits" in step.given and not is_exact:
        at = (_first_missing(step.emits, emits) or step.emits[0])[0].at if step.emits else step.at
        wanted = ", ".join(map(_wanted, step.emits)) or "nothing"
        yield Problem(f"expected it to emit {wanted}, but it emitted {_listed(emits)}", at)
    if missing := _first_missing(step.emits_include, emits):
        is_early = any(_matches(missing, emit) for emit in emits)
        wanted = _wanted(missing) + " at this place in the order" * is_early
        alike = [emit for emit in emits if emit[0] == missing[0] and not is_early]
        message = f"expected it to emit {wanted}, but it emitted {_listed(alike or emits)}"
        yield Problem(message, missing[0].at)
    for unwanted in step.emits_exclude:
        if found := [emit for emit in emits if _matches(unwanted, emit)]:
            message = f"expected no {_wanted(unwanted)}, but it emitted {_listed(found)}"
            yield Problem(message, unwanted[0].at)


def _unmet_error(step: StepDef, seen: Seen) -> Iterator[Problem]:
    error = seen.error or next((each.error for each in seen.steps if each.error), None)
    message = getattr(error, "message", str(error))
    if step.error is None:
        if seen.error and step.acts:
            place = f" (at {at})" if (at := getattr(error, "at", None)) else ""
            yield Problem(f"this step failed: {message}{place}", step.at)
    elif error is None or step.error not in message:
        outcome = "there was none" if error is None else f"it was: {message}"
        yield Problem(f"expected an error with '{step.error}', but {outcome}", step.error.at)


def _wanted(named: Named) -> str:
    name, details = named
    if details is None:
        return name
    value = to_value(details)
    return _spelt(name, [value] if isinstance(details, Scalar) else value)


def _listed(happened: Iterable[Happened]) -> str:
    spelt = [_spelt(name, details) for name, details in happened]
    more = len(spelt) - _MOST_LISTED
    return ", ".join(spelt[:_MOST_LISTED]) + f" and {more} more" * (more > 0) or "nothing"


def _spelt(name: str, details: Any) -> str:
    if isinstance(details, dict):
        parts = [f"{key}={show(value, 120)}" for key, value in details.items()]
    else:
        parts = [show(value, 120) for value in details]
    return f"{name}({', '.join(parts)})" if parts else name

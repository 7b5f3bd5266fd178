"""Symbols for an event's fields, and the checks that symbols pass on their way into a child."""

from __future__ import annotations

from collections.abc import Mapping
from math import inf
from typing import TYPE_CHECKING, Any

from stepwell.checks.proofs.linear import Range
from stepwell.checks.proofs.symbols import (
    ANY,
    MISSING,
    Facts,
    FailureError,
    Free,
    Number,
    Sort,
    Unknown,
    is_plain,
    rational,
)
from stepwell.language.expressions.terms import KINDS
from stepwell.language.fields import EventType, Field
from stepwell.language.values import copy_value

if TYPE_CHECKING:
    from stepwell.checks.proofs.stepping import SymbolicStep

_TABLES = frozenset({"list", "map"})


def event_data(step: SymbolicStep, event: EventType | None) -> dict[str, Any]:
    """An event that is not declared may have, or lack, any field that something reads."""
    if event is not None:
        return {
            name: _any_value(step, field) if _is_followed(step, name) else _unknown(field)
            for name, field in event.fields.items()
        }
    facts = Facts(ANY | {MISSING}, is_input=True)
    names = sorted(step.subject.relevance.fields)
    return {name: step.free(facts) if _is_followed(step, name) else Unknown() for name in names}


def _is_followed(step: SymbolicStep, field: str) -> bool:
    return not step.precision.is_coarse or ("field", field) in step.precision.names


def _unknown(field: Field) -> Unknown:
    return Unknown(None if field.may_be_null else KINDS.get(field.type))


def _entries_of(field: Field) -> Mapping[Any, Field] | None:
    """Those of a mapping with fixed keys, if nothing but their own types bounds them."""
    is_plain_row = (field.min, field.max, field.choices) == (None, None, None)
    return field.fields if is_plain_row and not field.is_lenient else None


def _any_value(step: SymbolicStep, field: Field) -> Any:
    may_be_null, kind, choices = field.may_be_null, KINDS.get(field.type), _choices(field)
    if entries := _entries_of(field):
        if may_be_null and not step.choose(2):
            return None
        return {name: _any_value(step, entry) for name, entry in entries.items()}
    if choices is not None and kind not in _TABLES:
        if kind is None and step.choose(2):  # the choices of a table are those of its entries
            return step.free(Facts(_TABLES))
        if id(field) not in (known := step.subject.choices):
            known[id(field)] = _every_choice(field)
        return step.free(Facts(choices=known[id(field)], is_input=True))
    kinds = frozenset({kind, "null"} if may_be_null else {kind}) if kind else ANY
    sort: Sort = "int" if field.type == "int" else "float"
    low, high = (
        None if bound is None or bound in (inf, -inf) else rational(bound)
        for bound in (_least(field), field.max)
    )
    # What a list's declaration says of its entries is not followed, so not any table will do.
    is_input = kind not in _TABLES
    return step.free(Facts(kinds, sort=sort, within=Range(low, high), is_input=is_input))


def _choices(field: Field) -> tuple[Any, ...] | None:
    return (False, True) if field.type == "bool" else field.choices


def _every_choice(field: Field) -> tuple[Any, ...]:
    """In each form that a run may hold it in."""
    allowed = [copy_value(field.check(c)) for c in _choices(field) or () if _is_allowed(field, c)]
    if not field.required:  # the default goes first, so that a trace can leave the field out
        default = copy_value(field.default)
        allowed = [default, *(choice for choice in allowed if choice != default)]
    return tuple(form for choice in allowed for form in _forms(field, choice))


def _forms(field: Field, value: Any) -> list[Any]:
    """A field of floats takes 1 and 1.0 as they come, and `str` or an index tells them apart."""
    if field.type != "float" or type(value) not in (int, float) or value % 1:
        return [value]
    return [value, float(value) if type(value) is int else int(value)]


def _least(field: Field) -> float | None:
    return max(field.min or 0, 0) if field.type == "duration" else field.min


def _is_allowed(field: Field, value: Any) -> bool:
    try:
        field.check(value)
    except ValueError:
        return False
    return True


def some_text(step: SymbolicStep) -> Any:
    return Unknown("str") if step.precision.is_coarse else step.free(Facts(frozenset({"str"})))


def unknown_delay(step: SymbolicStep, delay: Unknown) -> Any:
    """Any duration, or None for never. For what can happen, a long one is as good as that."""
    if delay.kind != "number":
        step.risk()
    if not step.precision.is_timed:
        return Unknown("number")
    if not step.precision.is_coarse and step.choose(2, certain=False):
        return None
    step.is_certain = False
    return step.number("time", Range(0), is_input=False)


def selected(step: SymbolicStep, field: Field, data: dict[str, Any]) -> Any:
    """One field of an event, as the child machine that declares it gets it."""
    value = step.chosen(data.get(field.name))
    is_absent = field.name not in data or step.is_missing(value)
    if not is_absent and not field.takes_null:
        is_absent = step.is_of_kind(value, "null") if isinstance(value, Free) else value is None
    if not is_absent:
        return admitted(step, field, value)
    if field.required:
        raise FailureError(f"the event needs the field '{field.name}'")
    return copy_value(field.default)


def admitted(step: SymbolicStep, field: Field, value: Any) -> Any:
    value, wanted = step.chosen(value), KINDS.get(field.type)
    choices, entries = _choices(field), _entries_of(field)
    if entries and isinstance(value, dict) and value.keys() == entries.keys():
        return {name: admitted(step, entry, value[name]) for name, entry in entries.items()}
    if isinstance(value, Free) and field.may_be_null:
        value = None if step.is_of_kind(value, "null") else value
    if isinstance(value, Free | Number) and choices and wanted not in ("list", "map", None):
        value = next((c for c in choices if step.operations.equal(value, c)), _REFUSED)
        if len(forms := _forms(field, value)) > 1:
            value = forms[step.choose(2, certain=False)]
    if (
        isinstance(value, Free)
        and wanted
        and not (field.type == "duration" and step.is_of_kind(value, "str"))
    ):
        value = step.resolved(value) if step.is_of_kind(value, wanted) else _REFUSED
    if value is _REFUSED or is_plain(value):
        try:
            return copy_value(field.check(value))
        except ValueError as error:
            raise FailureError(str(error)) from None
    if isinstance(value, Number) and wanted in ("number", None) and not choices:
        return _admitted_number(step, field, value)
    is_unbounded = (field.min, field.max, field.choices) == (None, None, None)
    is_of_type = field.type == "any" or (
        field.type in ("str", "bool") and step.kind(value) == wanted
    )
    if is_unbounded and is_of_type and not (isinstance(value, Unknown) and value.kind is None):
        return value
    step.risk()
    return Unknown(None if field.may_be_null else wanted)


def _admitted_number(step: SymbolicStep, field: Field, number: Number) -> Any:
    do = step.operations.arithmetic
    low = _least(field)
    whole = do.floor(number) if field.type == "int" else number
    if (
        (low is not None and do.less(number, low))
        or (field.max is not None and do.less(field.max, number))
        or not do.equal(whole, number)
    ):
        raise FailureError(f"'{field.name}' is out of range")
    return whole


_REFUSED = object()  # no field accepts it

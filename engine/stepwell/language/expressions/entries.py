"""What the declaration of a typed table says of the terms that read it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from stepwell.errors import suggest
from stepwell.language.expressions import kinds
from stepwell.language.expressions.terms import UNKNOWN, Term, make, typed
from stepwell.language.fields import Field


def entry(table: Term, key: Term) -> Term:
    """`table[key]`. Raises TypeError if the table can have no such entry."""
    kinds.check_index(table.kind, key.kind)
    term, declared = make("index", table, key), table.declared
    if declared is None:
        return term
    if key.op != "const":
        return typed(term, declared.each)
    allowed = declared.keys or declared.fields
    if allowed is not None and declared.type == "map" and key.value not in allowed:
        hint = suggest(str(key.value), map(str, allowed))
        raise TypeError(f"'{declared.name}' has no field '{key.value}'{hint}")
    return typed(term, declared.entry(key.value))


def item_of(collection: Term) -> Field | None:
    """The type of what a loop over the collection gets."""
    declared = collection.declared
    return declared.each if declared and declared.type == "list" else None


def list_of(item: Field | None) -> Field | None:
    return item and Field(item.name, "list", required=True, each=item)


def shared(terms: list[Term]) -> Field | None:
    """The type of a value that is one of these, if all but null have the same fields."""
    tables = [term.declared for term in terms if term.kind != "null"] or [None]
    return tables[0] if are_alike(tables) else None


def are_alike(tables: Sequence[Field | None]) -> bool:
    first, *others = tables
    return all(first and other and _fields(other) == _fields(first) for other in others)


def _fields(table: Field) -> Any:
    return table.type, {*(table.fields or ())}, table.each and _fields(table.each)


def result_of(builtin: str, args: list[Term]) -> Field | None:
    """The type of a built-in's result, where it hands a table's entries on."""
    declared = args[0].declared if args else None
    if declared is None or declared.each is None:
        return None
    if builtin == "get":
        return shared([typed(UNKNOWN, declared.each), *args[2:]])
    if builtin == "values":
        return list_of(declared.each)
    if builtin == "items" or (builtin == "enumerate" and declared.type == "list"):
        pair: dict[Any, Field] = {1: declared.each}
        return list_of(Field(declared.name, "list", required=True, fields=pair))
    return declared if builtin in ("reversed", "without") and declared.type == "list" else None

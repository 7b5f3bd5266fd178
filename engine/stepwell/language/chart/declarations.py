"""A machine's params, context, events, definitions and plugins."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain, repeat
from typing import Any
from unicodedata import normalize

from stepwell.errors import Problems, suggest
from stepwell.language.binding import HOW_TO_PASS, Plugin, installed
from stepwell.language.definition.declarations import (
    AmongDef,
    FieldDef,
    Messages,
    ParamDef,
    TypeDef,
)
from stepwell.language.definition.models import MachineDef
from stepwell.language.durations import Duration
from stepwell.language.expressions import Define
from stepwell.language.expressions.scope import GIVEN, LITERALS, VERBS
from stepwell.language.fields import WANTED, EventType, Field, TypeName, dotted, faults_of, type_of
from stepwell.language.nodes import Node, Scalar, to_value
from stepwell.language.nodes.tree import is_null, position_of, scalar_at, to_key
from stepwell.language.values import show

_DEFINE = re.compile(r"([^()]*?)\s*(?:\(([^()]*)\))?")
_NUMERIC = ("int", "float", "duration")


def read_param(name: Scalar, written: ParamDef, problems: Problems) -> Field:
    if written.default is None:
        problems.add(name.at, f"the param '{name}' needs a default")
    param = _field(name, written, problems)
    if written.adds_up and param.type != "list":
        problems.add(name.at, f"`adds_up` is for a list, and '{name}' is not one")
    return replace(param, is_nullable=written.nullable, adds_up=written.adds_up)


def as_declared(node: Node, declared: Field | None) -> Any:
    """A node's value. Where text is wanted it is the text as typed, even `404` or `5s`."""
    if isinstance(node, Scalar):
        is_text = declared and declared.type == "str" and not is_null(node)
        return str(node) if is_text else to_value(node)
    if declared is None or not declared.is_typed_table:
        return to_value(node)
    if isinstance(node, dict):
        return {to_key(k): as_declared(item, declared.entry(to_key(k))) for k, item in node.items()}
    types = chain(declared.fields.values() if declared.fields else (), repeat(declared.each))
    return list(map(as_declared, node, types))


def read_messages(written: Messages, problems: Problems) -> dict[str, EventType]:
    """Events, or emits."""
    events = {}
    for event, definitions in written.items():
        if event.split() != [event] or "*" in event:
            problems.add(event.at, f"'{event}' cannot name an event: use no spaces and no *")
        fields = {str(name): _event_field(name, d, problems) for name, d in definitions.items()}
        events[str(event)] = EventType(str(event), fields, event.at)
    return events


def _event_field(name: Scalar, written: FieldDef, problems: Problems) -> Field:
    field = _field(name, written, problems)
    if _has_rules(written):
        problems.add(name.at, "rules and `of` are for params; test an event's field in a guard")
    values = {
        str(spelling): _checked(field, to_value(node), node, "this value", problems)
        for spelling, node in written.values.items()
    }
    aliases = tuple(map(str, written.aliases))
    return replace(
        field, aliases=aliases, values=values, is_lenient=written.lenient, is_kept=written.kept
    )


def _has_rules(written: TypeDef) -> bool:
    inner = [*written.fields.values(), *written.rows.values(), *filter(None, [written.each])]
    is_computed = isinstance(written.choices, AmongDef) or isinstance(written.keys, AmongDef)
    return bool(written.rules or written.row_rules) or is_computed or any(map(_has_rules, inner))


def _field(name: Scalar, written: TypeDef, problems: Problems) -> Field:
    node = written.default
    default = None if node is None else to_value(node)
    listed = () if isinstance(written.choices, AmongDef) else written.choices
    choices = tuple(map(to_value, listed))
    low, high = (_bound(bound, problems) for bound in (written.min, written.max))
    named = "str" if written.type == "pattern" or written.type == "glob" else written.type
    kind = named or _implied_type(written, default, choices, (low, high))
    if kind == "str":  # a name is the text as typed
        choices = tuple(map(str, listed))
    if kind == "duration":
        low, high = (None if bound is None else Duration(bound) for bound in (low, high))
    if (low, high) != (None, None) and kind in ("str", "bool"):
        problems.add(name.at, f"min and max are for numbers, and '{name}' is a {kind}")
    if low is not None and high is not None and low > high:
        problems.add(name.at, f"the min of '{name}' is above its max; swap them")
    field = Field(
        str(name), kind, node is None, None, low, high, choices or None,
        str(written.description or ""), at=name.at, is_pattern=written.type == "pattern",
        is_glob=written.type == "glob", **_entries(name, written, kind, problems),
    )  # fmt: skip
    if node is None:
        return field
    default = as_declared(node, field)
    return replace(field, default=_checked(field, default, node, "the default", problems))


def _entries(name: Scalar, written: TypeDef, kind: TypeName, problems: Problems) -> dict[str, Any]:
    """What makes a field a typed table."""

    def fields(table: dict[Scalar, TypeDef]) -> dict[Any, Field]:
        return {to_key(key): _field(key, part, problems) for key, part in table.items()}

    said = [word for word in ("fields", "each", "rows") if getattr(written, word)]
    if written.row_rules and kind not in ("map", "list"):
        problems.add(name.at, f"`row_rules` are for a table, and '{name}' is none; use `rules`")
    kinds = ("map",) if written.fields or written.keys or written.each_key else ("map", "list")
    if len(said) > 1 or (written.fields and written.keys):
        problems.add(name.at, "a table has `fields`, or else one of `each` and `rows`")
    elif (said or written.keys) and kind not in kinds:
        wanted = " or ".join(WANTED[each] for each in kinds)
        problems.add(name.at, f"`{[*said, 'keys'][0]}` is for {wanted}, and '{name}' is not one")
    elif written.fields:
        return {"fields": fields(written.fields)}
    else:
        each = written.each and _field(name, written.each, problems)
        if written.rows:
            each = Field(str(name), "map", required=True, fields=fields(written.rows))
        keys = () if isinstance(written.keys, AmongDef) else tuple(map(to_key, written.keys))
        each_key = written.each_key and _field(name, written.each_key, problems)
        return {"each": each, "each_key": each_key, "keys": keys or None}
    return {}


def _checked(field: Field, value: Any, node: Node, what: str, problems: Problems) -> Any:
    try:
        checked = field.check(value)
    except ValueError as error:
        for keys, message in faults_of(error):
            problems.add(
                position_of(node, keys), f"{what} of '{dotted(field.name, keys)}' {message}"
            )
        return value
    is_untyped = isinstance(value, list | dict) and not field.is_typed_table
    return value if is_untyped else checked  # such a table keeps its durations


def _bound(text: Scalar | None, problems: Problems) -> Any:
    value = None if text is None else to_value(text)
    if text is not None and value is not None and type_of(value) not in _NUMERIC:
        problems.add(text.at, f"expected a number or a duration here, not {show(value)}")
        return None
    return value


def _implied_type(
    written: TypeDef, default: Any, choices: tuple[Any, ...], bounds: tuple[Any, ...]
) -> TypeName:
    if written.fields or written.keys or written.each_key:
        return "map"
    if isinstance(default, list | dict):
        return type_of(default)
    if written.each or written.rows:
        return "list"
    kinds = {type_of(value) for value in (choices or [default]) if value is not None}
    if kinds <= set(_NUMERIC):
        given = {type_of(bound) for bound in bounds if bound is not None}
        if given and not kinds:
            kinds.add("float")
        kinds |= given
        return next((kind for kind in ("duration", "float", "int") if kind in kinds), "any")
    return kinds.pop() if len(kinds) == 1 else "any"


def read_defines(body: MachineDef, prefix: str, problems: Problems) -> dict[Scalar, Define]:
    defines = {}
    for key, texts in body.define.items():
        match = _DEFINE.fullmatch(key)
        listed = match[2] if match and match[2] and match[2].strip() else None
        arguments = tuple(name.strip() for name in listed.split(",")) if listed else ()
        if not match or not all(map(_is_name, arguments)) or len(set(arguments)) < len(arguments):
            problems.add(key.at, "write a definition's name as `name` or `name(first, second)`")
        elif match[1] in defines:
            problems.add(key.at, f"'{match[1]}' is already a definition; rename one of the two")
        elif not texts:
            problems.add(key.at, f"'{match[1]}' is empty; give it an expression or actions")
        else:
            defines[scalar_at(key.at, match[1])] = Define(
                prefix + match[1], arguments, texts, key.at
            )
    return defines


def read_plugins(
    body: MachineDef, hosts: Mapping[str, Plugin], assume: bool, problems: Problems
) -> dict[str, Plugin]:
    """The plugins that a machine lists. Only an installed entry point is ever imported."""
    plugins = {}
    for text in body.plugins:
        name, source = str(text), None
        if name in hosts:
            source = hosts[name].source
        elif name in installed():
            try:
                source = installed()[name].load()
            except Exception as error:
                problems.add(text.at, f"the plugin '{name}' cannot be imported: {error}")
        elif not _is_name(name):
            problems.add(text.at, f"'{name}' is no plugin's name; an import path is never followed")
        elif not assume:
            advice = suggest(name, [*hosts, *installed()], otherwise=HOW_TO_PASS)
            problems.add(text.at, f"unknown plugin '{name}'{advice}")
        plugins[name] = Plugin(name, source)
    return plugins


def check_names(
    body: MachineDef, defines: Iterable[Scalar], plugins: Iterable[str], problems: Problems
) -> None:
    """Params, context, definitions and plugins share one set of names."""
    taken = dict.fromkeys(plugins, "a plugin")
    for verb in sorted(taken.keys() & VERBS):
        problems.add(body.at, f"a plugin cannot be called '{verb}', a word of the language")
    named = [
        *((name, "a param") for name in body.params),
        *((name, "in context") for name in body.context),
        *((name, "a definition") for name in defines),
        *((name, "taken by the part") for name in body.takes),
    ]
    for name, what in named:
        if name in (*GIVEN, *LITERALS) or (what == "a definition" and name in VERBS):
            problems.add(name.at, f"'{name}' is a word of the language; choose another name")
        elif not _is_name(name):
            advice = "use letters, digits and _, start with a letter, and avoid Python's keywords"
            problems.add(name.at, f"an expression could not use the name '{name}'; {advice}")
        elif name in taken:
            problems.add(name.at, f"'{name}' is already {taken[name]}; rename one of the two")
        taken[name] = what


def _is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text) and normalize("NFKC", text) == text

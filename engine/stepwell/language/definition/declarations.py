"""The sections of a machine file that declare values: their types, and their former names."""

from __future__ import annotations

from typing import Any, ClassVar, Literal, get_args

from stepwell.errors import Problems, closest
from stepwell.language.definition.shapes import (
    DATA,
    FLAG,
    NOTHING,
    SCALAR,
    TEXT,
    TEXTS,
    Section,
    Shape,
    either,
    key,
    one_of,
    section,
    table,
)
from stepwell.language.fields import TypeName
from stepwell.language.nodes.tree import Mapping, Node, Scalar

_TYPE_NAME = one_of("type", (*get_args(TypeName), "pattern", "glob"))
_TYPE = section(lambda: TypeDef, _TYPE_NAME.schema, NOTHING)
_PLAIN_KEYS = ("default", "type", "min", "max", "choices", "description")


class AmongDef(Section):
    """What is allowed, where that follows from params."""

    of: Scalar | None = key(TEXT, "An expression: a list, or a table whose keys are meant.")


def _allowed(node: Node, problems: Problems) -> Any:
    is_computed = isinstance(node, Mapping) and "of" in node
    return AmongDef.read(node, problems).of if is_computed else TEXTS.read(node, problems)


# A tuple has the values themselves, and a single text is an expression that gives them.
Allowed = tuple[Scalar, ...] | Scalar
_ALLOWED = Shape(_allowed, either(TEXTS.schema, lambda: AmongDef))


class TypeDef(Section):
    """A typed value with bounds. Without a default it is required."""

    default: Node | None = key(DATA, "The value unless another is given.")
    type: TypeName | Literal["pattern", "glob"] | None = key(_TYPE_NAME, "By default, the default's type.")
    min: Scalar | None = key(TEXT, "The least value allowed.")
    max: Scalar | None = key(TEXT, "The greatest value allowed.")
    choices: Allowed = key(_ALLOWED, "The only values allowed: a list, or {of: EXPRESSION}.", ())
    description: Scalar | None = key(TEXT, "What it means, for whoever retunes it.")
    fields: dict[Scalar, TypeDef] = key(table(_TYPE), "A mapping's fixed keys, with types.", {})
    each: TypeDef | None = key(_TYPE, "The type of every entry of a list or a mapping.")
    each_key: TypeDef | None = key(_TYPE, "The type of every key of a mapping with `each`.")
    rows: dict[Scalar, TypeDef] = key(table(_TYPE), "The fields of every entry, with types.", {})
    keys: Allowed = key(_ALLOWED, "The only keys allowed: a list, or {of: EXPRESSION}.", ())
    rules: dict[Scalar, Scalar] = key(
        table(TEXT), "What must hold: each rule in words, with an expression over params.", {}
    )
    row_rules: dict[Scalar, Scalar] = key(table(TEXT), "The same for every entry, as `row`.", {})

    @classmethod
    def expand(cls, node: Node) -> Any:
        return {"type": node} if isinstance(node, Scalar) and node else node


class ParamDef(TypeDef):
    """Something that people retune."""

    nullable: bool = key(FLAG, "Null is allowed too, as it is where the default is null.", False)
    adds_up: bool = key(FLAG, "For a list: a tuning adds its items, and null clears it.", False)

    ELSEWHERE: ClassVar = {
        "main": "main_params: [NAME], at the top level",
        "formerly": "formerly: {params: {OLD: NAME}}, at the top level",
    }

    @classmethod
    def expand(cls, node: Node) -> Any:
        """Anything but the long form is the default itself: a mapping is then a table."""
        if isinstance(node, Mapping) and node:
            if "default" in node:
                return node
            meant = [closest(name, _PLAIN_KEYS) for name in node]
            declares = "default" in meant or "choices" in node or "type" in node
            if declares and all(meant) and set(node) & set(_PLAIN_KEYS):
                return node
            if _lacks_only_its_default(node):
                return node
        return {"default": node}


def _lacks_only_its_default(node: Mapping) -> bool:
    """Whether this is a typed table's long form. A table may have a key `rows`, but not so."""
    has_types = any(isinstance(node.find(word), Mapping) for word in ("rows", "fields", "each"))
    return has_types and all(closest(name, TypeDef.KEYS) for name in node)


class FieldDef(TypeDef):
    """A field of an event or an emit. Without a default it is required."""

    aliases: tuple[Scalar, ...] = key(TEXTS, "Other names that it has in input files.", (), "from")
    kept: bool = key(FLAG, "If false, it stays out of snapshots.", True)
    lenient: bool = key(FLAG, "Take what is no JSON value, or is too large, as text.", False)
    values: dict[Scalar, Node] = key(
        table(DATA), "Other spellings in input files, each with the value that it stands for.", {}
    )


class FormerValueDef(Section):
    """What has become of a param, or of a name in context."""

    name: Scalar | None = key(TEXT, "Its name now; null if it is gone.")
    becomes: dict[Scalar, Scalar] = key(
        table(TEXT), "Today's names, each with an expression over the old one.", {}
    )
    was: Scalar | None = key(TEXT, "For a param: its old value, as an expression over today's.")

    @classmethod
    def expand(cls, node: Node) -> Any:
        return {"name": node} if isinstance(node, Scalar) else node


class FormerStateDef(Section):
    """Where a stored run goes on."""

    to: tuple[Scalar, ...] = key(TEXTS, "The state now, or one in each of several regions.", ())
    pick: Scalar | None = key(TEXT, "An expression: the path of a state, or a list of paths.")

    @classmethod
    def expand(cls, node: Node) -> Any:
        return node if isinstance(node, Mapping) else {"to": node}


_FORMER_VALUES = table(section(lambda: FormerValueDef, SCALAR))


class FormerlyDef(Section):
    """What things used to be called, so that old tuning files and stored runs go on."""

    machine: tuple[Scalar, ...] = key(TEXTS, "The machine's own former names.", ())
    params: dict[Scalar, FormerValueDef] = key(_FORMER_VALUES, "By former name.", {})
    context: dict[Scalar, FormerValueDef] = key(_FORMER_VALUES, "By former name.", {})
    states: dict[Scalar, FormerStateDef] = key(
        table(section(lambda: FormerStateDef, TEXTS.schema)), "By former path.", {}
    )


PARAMS = table(section(lambda: ParamDef, {}))
MESSAGES = table(table(section(lambda: FieldDef, _TYPE_NAME.schema, NOTHING)))
Messages = dict[Scalar, dict[Scalar, FieldDef]]

"""The sections of a machine file that declare values: their types, and their former names."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import Discriminator, Tag

from stepwell.errors import closest
from stepwell.language.definition.sections import (
    NOTHING,
    SCALAR,
    SCALARS,
    Data,
    Flag,
    MaybeData,
    MaybeText,
    Schema,
    Section,
    Table,
    Text,
    Texts,
    key,
    one_of,
    table,
)
from stepwell.language.fields import TypeName
from stepwell.language.nodes.tree import Mapping, Node, Scalar

TypeWord = Literal[TypeName, "pattern", "glob"]
_PLAIN_KEYS = ("default", "type", "min", "max", "choices", "description")


class AmongDef(Section):
    """What is allowed, where that follows from params."""

    of: MaybeText = key("An expression: a list, or a table whose keys are meant.")


def _form_of_allowed(node: Node) -> str:
    return "computed" if isinstance(node, Mapping) and "of" in node else "listed"


Allowed = Annotated[
    Annotated[Texts, Tag("listed")] | Annotated[AmongDef, Tag("computed")],
    Discriminator(_form_of_allowed),
]


class TypeDef(Section):
    """A typed value with bounds. Without a default it is required."""

    default: MaybeData = key("The value unless another is given.")
    type: Annotated[TypeWord | None, one_of(TypeWord)] = key("By default, the default's type.")
    min: MaybeText = key("The least value allowed.")
    max: MaybeText = key("The greatest value allowed.")
    choices: Allowed = key("The only values allowed: a list, or {of: EXPRESSION}.", ())
    description: MaybeText = key("What it means, for whoever retunes it.")
    fields: Table[TypeDef] = table("A mapping's fixed keys, with types.")
    each: TypeDef | None = key("The type of every entry of a list or a mapping.")
    each_key: TypeDef | None = key("The type of every key of a mapping with `each`.")
    rows: Table[TypeDef] = table("The fields of every entry, with types.")
    keys: Allowed = key("The only keys allowed: a list, or {of: EXPRESSION}.", ())
    rules: Table[Text] = table(
        "What must hold: each rule in words, with an expression over params."
    )
    row_rules: Table[Text] = table("The same for every entry, as `row`.")

    SHORT_FORMS: ClassVar[tuple[Schema | str, ...]] = ({"enum": list(get_args(TypeWord))}, NOTHING)

    @classmethod
    def expand(cls, node: Node) -> Any:
        return {"type": node} if isinstance(node, Scalar) and node else node


class ParamDef(TypeDef):
    """Something that people retune."""

    nullable: Flag = key("Null is allowed too, as it is where the default is null.", False)
    adds_up: Flag = key("For a list: a tuning adds its items, and null clears it.", False)

    SHORT_FORMS: ClassVar = ({},)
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

    aliases: Texts = key("Other names that it has in input files.", (), alias="from")
    kept: Flag = key("If false, it stays out of snapshots.", True)
    lenient: Flag = key("Take what is no JSON value, or is too large, as text.", False)
    values: Table[Data] = table(
        "Other spellings in input files, each with the value that it stands for."
    )


class FormerValueDef(Section):
    """What has become of a param, or of a name in context."""

    name: MaybeText = key("Its name now; null if it is gone.")
    becomes: Table[Text] = table("Today's names, each with an expression over the old one.")
    was: MaybeText = key("For a param: its old value, as an expression over today's.")

    SHORT_FORMS: ClassVar = (SCALAR,)

    @classmethod
    def expand(cls, node: Node) -> Any:
        return {"name": node} if isinstance(node, Scalar) else node


class FormerStateDef(Section):
    """Where a stored run goes on."""

    to: Texts = key("The state now, or one in each of several regions.", ())
    pick: MaybeText = key("An expression: the path of a state, or a list of paths.")

    SHORT_FORMS: ClassVar = (SCALARS,)

    @classmethod
    def expand(cls, node: Node) -> Any:
        return node if isinstance(node, Mapping) else {"to": node}


class FormerlyDef(Section):
    """What things used to be called, so that old tuning files and stored runs go on."""

    machine: Texts = key("The machine's own former names.", ())
    params: Table[FormerValueDef] = table("By former name.")
    context: Table[FormerValueDef] = table("By former name.")
    states: Table[FormerStateDef] = table("By former path.")


Messages = Table[Table[FieldDef]]

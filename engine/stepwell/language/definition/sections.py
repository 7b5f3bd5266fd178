"""What pydantic needs in order to validate YAML nodes: a base model, and the types of its keys.

No validator here fails. Each reports to the `Problems` that is the context of the validation, and
lets pydantic go on with the default or without the item, so that later stages can find the file's
other faults in the same go. Names and expressions stay `Scalar`s, which know their positions.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    ValidationInfo,
    model_validator,
)
from pydantic_core import CoreSchema, PydanticOmit, PydanticUseDefault, core_schema

from stepwell.errors import Position, Problems, closest, suggest
from stepwell.language.nodes.traps import quoted, report_cut
from stepwell.language.nodes.tree import Mapping, Node, Scalar, is_null, to_value

Info = ValidationInfo[Problems]
Schema = dict[str, Any]
T = TypeVar("T")

SCALAR: Schema = {"type": ["string", "number", "boolean", "null"]}
NOTHING: Schema = {"type": "null"}
SCALARS: Schema = {"anyOf": [SCALAR, {"type": "array", "items": SCALAR}]}


class Read:
    """A value that a function reads from its node. `PlainValidator` takes far longer to set up."""

    def __init__(self, read: Callable[[Any, Info], Any], schema: Schema) -> None:
        self.read, self.schema = read, schema

    def __get_pydantic_core_schema__(self, *_: object) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(self.read)

    def __get_pydantic_json_schema__(self, *_: object) -> Schema:
        return dict(self.schema)


class Written:
    """Tells the JSON Schema how a value may be written, given pydantic's schema for it."""

    def __init__(self, schema: Callable[[Schema], Schema]) -> None:
        self.schema = schema

    def __get_pydantic_json_schema__(self, core: CoreSchema, handler: GetJsonSchemaHandler) -> Any:
        return self.schema(handler(core))


def expected(wanted: str, node: Node, info: Info) -> None:
    collection = "a mapping" if isinstance(node, Mapping) else "a list"
    found = f"'{node[:40]}'" if isinstance(node, Scalar) else collection
    info.context.add(node.at, f"expected {wanted} here, not {found}")


def _text(node: Node, info: Info) -> Scalar | None:
    if isinstance(node, Scalar):
        return node
    if not report_cut(node, info.context):
        rest = node.at.text[node.at.column - 1 :].rstrip()
        hint = f" (if this is text, quote it: {quoted(rest)})" if rest[:1] in ("[", "{") else ""
        expected(f"a single value{hint}", node, info)
    return None


def _item(node: Node, info: Info) -> Scalar:
    if (text := _text(node, info)) is None:
        raise PydanticOmit
    return text


def _flag(node: Node, info: Info) -> bool:
    if isinstance(value := to_value(node), bool):
        return value
    expected("true or false", node, info)
    raise PydanticUseDefault


def _mapping(node: Node, info: Info) -> dict[Scalar, Node]:
    if isinstance(node, dict):
        return node
    if not is_null(node):
        expected("a mapping (key: value)", node, info)
    return {}


def listed(node: Node) -> list[Node]:
    return node if isinstance(node, list) else [node]


def _written_items(node: Node) -> list[Node]:
    return [item for item in listed(node) if item != ""]


def one_of(words: Any) -> BeforeValidator:
    """For a `Literal`. A near miss is reported, and then read as what it is near."""

    def near(node: Node, info: Info) -> str | None:
        if (word := _text(node, info)) is None or word in get_args(words):
            return None if word is None else str(word)
        info.context.add(node.at, f"unknown type '{word}'{suggest(word, get_args(words))}")
        return closest(word, get_args(words))

    return BeforeValidator(near)


ONE_OR_MORE = Written(lambda several: {"anyOf": [several["items"], several]})
_AS_IT_IS = Read(lambda node, _: node, {})

Name = Annotated[Scalar, _AS_IT_IS]
Data = Annotated[Node, _AS_IT_IS]
MaybeData = Annotated[Node | None, _AS_IT_IS]
Text = Annotated[Scalar, Read(_item, SCALAR)]
MaybeText = Annotated[Scalar | None, Read(_text, SCALAR)]
Flag = Annotated[bool, BeforeValidator(_flag)]
Several = Annotated[tuple[T, ...], BeforeValidator(_written_items), ONE_OR_MORE]
Table = Annotated[
    dict[Name, T],
    BeforeValidator(_mapping),
    Written(lambda table: table | {"type": ["object", "null"]}),
]
Texts = Several[Text]


def key(description: str, default: Any = None, alias: str | None = None) -> Any:
    return Field(default, description=description, alias=alias)


def table(description: str, alias: str | None = None) -> Any:
    return Field(default_factory=dict, description=description, alias=alias)


def _finish_schema(schema: Schema, section: type[Section]) -> None:
    schema["properties"] = {name: schema["properties"][name] for name in section.KEYS}
    if section.SHORT_FORMS:
        long_form = {word: schema.pop(word) for word in list(schema) if word != "description"}
        keys = long_form["properties"]
        short = (keys[form] if isinstance(form, str) else form for form in section.SHORT_FORMS)
        schema["anyOf"] = [long_form, *short]


class Section(BaseModel):
    """A mapping with fixed keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, json_schema_extra=_finish_schema
    )

    KEYS: ClassVar[tuple[str, ...]] = ()  # as they are written in a file
    ELSEWHERE: ClassVar[dict[str, str]] = {}  # what other libraries call its keys
    SHORT_FORMS: ClassVar[tuple[Schema | str, ...]] = ()  # for `expand`; a key stands for its type

    at: Annotated[Position, _AS_IT_IS] = Position("")
    given: Annotated[tuple[str, ...], _AS_IT_IS] = ()  # the keys that were written, in order

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        fields = cls.model_fields.items()
        cls.KEYS = tuple(each.alias or name for name, each in fields if name not in ("at", "given"))

    @classmethod
    def read(cls, node: Node, problems: Problems) -> Self:
        return cls.model_validate(node, context=problems)

    @classmethod
    def expand(cls, node: Node) -> Any:
        """Write out a short form. By default a section has none."""
        return node

    @model_validator(mode="before")
    @classmethod
    def _with_known_keys(cls, node: Node, info: Info) -> dict[str, Any]:
        written = _mapping(cls.expand(node), info)
        section: dict[str, Any] = {"at": node.at, "given": tuple(written)}
        for name, value in written.items():
            if meant := name if name in cls.KEYS else cls._meant(name, written, info.context):
                section[str(meant)] = value
        return section

    @classmethod
    def _meant(cls, name: Scalar, written: dict[Scalar, Node], problems: Problems) -> str | None:
        """Report an unknown key. A near miss is then read as what it is near."""
        if report_cut(name, problems):
            return None
        if name in cls.ELSEWHERE:
            ours = cls.ELSEWHERE[name]
            problems.add(name.at, f"unknown key '{name}'; here that is written `{ours}`")
            return None
        problems.add(name.at, f"unknown key '{name}'{suggest(name, cls.KEYS)}")
        return meant if (meant := closest(name, cls.KEYS)) not in written else None

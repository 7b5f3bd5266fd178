"""The scenario file, as models. Running this module rewrites its JSON Schema."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, PlainValidator

from stepwell.language.definition.sections import (
    SCALAR,
    Data,
    Info,
    MaybeData,
    MaybeText,
    Section,
    Table,
    Texts,
    Written,
    key,
    table,
)
from stepwell.language.nodes import Mapping, Node, Scalar, Sequence, is_null

VERSION = 1

Named = tuple[Scalar, Node | None]  # an event, emit or call, with its fields or arguments


def _named(node: Node, info: Info) -> tuple[Named, ...]:
    """`name`, `{name: details}`, or a list of those."""
    found: list[Named] = []
    for item in node if isinstance(node, Sequence) else [node] * (node != ""):
        if isinstance(item, Scalar):
            found.append((item, None))
        elif isinstance(item, Mapping) and len(item) == 1:
            found += [(name, None if is_null(rest) else rest) for name, rest in item.items()]
        else:
            message = "expected a name, or one name with its details, as in `name: {field: value}`"
            info.context.add(item.at, message)
    return tuple(found)


def _steps(node: Node, info: Info) -> list[Node]:
    if isinstance(node, Sequence):
        return node
    info.context.add(node.at, "expected a list of steps here, each starting with '- '")
    return []


_Item = str | dict[str, Any]
Names = Annotated[
    tuple[Named, ...], PlainValidator(_named, json_schema_input_type=_Item | list[_Item] | None)
]


class StepDef(Section):
    """Something that happens, and how things should stand after it."""

    stubs: Table[Data] = table("Results of plugin calls, from this step on.")
    wait: MaybeText = key("A duration to let pass.")
    send: Names = key("An event, as `name` or `name: {field: value}`, or a list.", ())
    repeat: MaybeText = key("How many times to do `wait` and `send`.")
    states: Texts = key("States that must be active.", ())
    context: Table[Data] = table("Values that the context must hold.")
    emits: Names = key("Everything that the step must emit, in order.", ())
    emits_include: Names = key("Emits that must be among the step's, in order.", ())
    emits_exclude: Names = key("Emits that must not be among the step's.", ())
    calls: Names = key("Plugin calls that must be among the step's, in order.", ())
    done: Annotated[MaybeData, Written(lambda _: {"type": "boolean"})] = key(
        "Whether the run has ended."
    )
    error: MaybeText = key("The step must be refused or fail, with this in its message.")

    SHORT_FORMS: ClassVar = (SCALAR,)

    @property
    def sends_first(self) -> bool:
        """Whether `send` was written before `wait`."""
        return [name for name in self.given if name in ("send", "wait")][:1] == ["send"]

    @property
    def acts(self) -> bool:
        return bool(self.send) or self.wait is not None

    @property
    def expects(self) -> bool:
        lists = (self.states, self.context, self.emits_include, self.emits_exclude, self.calls)
        return any(lists) or not {"emits", "done", "error"}.isdisjoint(self.given)

    @classmethod
    def expand(cls, node: Node) -> Any:
        return {"send": node} if isinstance(node, Scalar) else node


class ScenarioDef(Section):
    """One run of the machine, from its start."""

    description: MaybeText = key("What it shows.")
    params: MaybeData = key("Params on top of the file's: a mapping, or a tuning file.")
    stubs: Table[Data] = table("Results of plugin calls, on top of the file's.")
    steps: Annotated[tuple[StepDef, ...], BeforeValidator(_steps)] = key(
        "What happens, in order.", ()
    )

    SHORT_FORMS: ClassVar = ("steps",)

    @classmethod
    def expand(cls, node: Node) -> Any:
        return {"steps": node} if isinstance(node, Sequence) else node


class SuiteDef(Section):
    """Scenarios for a Stepwell machine, which `stepwell test` and pytest run."""

    version: MaybeText = key(f"The format's version, which is {VERSION}.")
    machine: MaybeText = key("A path from this file, or a shipped machine's name.")
    description: MaybeText = key("What the scenarios are about.")
    params: MaybeData = key("Params for every scenario: a mapping, or a tuning file.")
    stubs: Table[Data] = table("Results of plugin calls, by `function` or `plugin.method`.")
    scenarios: Table[ScenarioDef] = table(
        "Each scenario under its name: a list of steps, or a mapping with `steps`."
    )


if __name__ == "__main__":
    from stepwell.language.definition.schema import schema_text
    from stepwell.language.shipped import SCHEMAS

    (SCHEMAS / "scenarios.schema.json").write_text(schema_text(SuiteDef), encoding="utf-8")

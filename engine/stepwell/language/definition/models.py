"""The machine file, as models. The JSON Schema in schemas/ is generated from these."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Discriminator, Tag, ValidateAs
from pydantic_core import PydanticOmit

from stepwell.language.definition.declarations import FormerlyDef, Messages, ParamDef
from stepwell.language.definition.sections import (
    NOTHING,
    ONE_OR_MORE,
    SCALAR,
    SCALARS,
    Data,
    Flag,
    Info,
    MaybeData,
    MaybeText,
    Section,
    Several,
    Table,
    Text,
    Texts,
    Written,
    key,
    listed,
    one_of,
    table,
)
from stepwell.language.nodes.tree import Mapping, Node, Scalar

StateType = Literal["parallel", "final", "history"]

_SPELT = {
    "let": "`let NAME = EXPRESSION`, with no colon",
    "if": "a mapping: `if: EXPRESSION`, and under it `do: ACTIONS`",
    "for": "a mapping: `for: NAME in EXPRESSION`, and under it `do: ACTIONS`",
    "type": "the action itself, such as `name()` for a plugin or `name` for a definition",
}


def _form_of_action(node: Node) -> str:
    return "nested" if isinstance(node, Mapping) and node.keys() & set(ActionDef.KEYS) else "text"


def _refuse_misspelt_action(node: Node, info: Info) -> Node:
    first = next(iter(node), Scalar("")) if isinstance(node, Mapping) else Scalar("")
    if (word := first.partition(" ")[0]) in _SPELT:
        info.context.add(first.at, f"write this as {_SPELT[word]}")
        raise PydanticOmit
    return node


Actions = Several[
    Annotated[
        Annotated[Text, BeforeValidator(_refuse_misspelt_action), Tag("text")]
        | Annotated["ActionDef", Tag("nested")],
        Discriminator(_form_of_action),
    ]
]


class ActionDef(Section):
    """Actions that are done on a condition, or once for each item."""

    guard: MaybeText = key("An expression that must be true.", alias="if")
    loop: MaybeText = key("NAME in EXPRESSION.", alias="for")
    do: Actions = key("What to do.", ())
    otherwise: Actions = key("What to do if the `if` is false.", (), alias="else")

    ELSEWHERE: ClassVar = {"then": "do", "elif": "else: {if: ..., do: ...}"}


class TransitionDef(Section):
    """A way out of a state, or something to do in it."""

    to: Texts = key("The state to enter, or one in each of several regions.", ())
    pick: MaybeText = key("An expression: the index or name of the child to enter.")
    guard: MaybeText = key("An expression that must be true.", alias="if")
    hold: MaybeText = key(
        "How long the guard must have held, at every matching event.", alias="for"
    )
    do: Actions = key("Actions, run between the exits and the entries.", ())
    internal: Flag = key("Go to a descendant without leaving this state.", False)
    description: MaybeText = key("What it means; diagrams show it.")

    SHORT_FORMS: ClassVar = (SCALAR,)
    ELSEWHERE: ClassVar = {
        **dict.fromkeys(["target", "dest"], "to"),
        **dict.fromkeys(["guard", "cond", "conditions"], "if"),
        **dict.fromkeys(["actions", "action"], "do"),
        "reenter": "internal: false, which is the default",
        "in": 'if: active("STATE")',
    }

    @classmethod
    def expand(cls, node: Node) -> Any:
        return {"to": node} if isinstance(node, Scalar) else node


# Under `on`, an empty value takes the event and does nothing. Elsewhere it means no transition.
_Choices = Annotated[tuple[TransitionDef, ...], BeforeValidator(listed), ONE_OR_MORE]
# Pairs, since an included file may repeat a key.
Handlers = Annotated[
    tuple[tuple[Scalar, tuple[TransitionDef, ...]], ...],
    ValidateAs(Table[_Choices], lambda by_key: tuple(by_key.items())),
]


class InitialDef(Section):
    """Where a state starts."""

    to: Texts = key("The state to start in, or one in each of several regions.", ())
    pick: MaybeText = key("An expression: the index or name of the child to start in.")

    SHORT_FORMS: ClassVar = (SCALARS,)
    ELSEWHERE: ClassVar = {"target": "to"}

    @classmethod
    def expand(cls, node: Node) -> Any:
        return node if isinstance(node, Mapping) else {"to": node}


class InvokeDef(Section):
    """A child machine, which runs for as long as the state is active."""

    machine: MaybeText = key("A shipped machine's name, or a path from this file.")
    params: Table[Data] = table("The child's params, as expressions computed on entry.")
    alias: MaybeText = key("Its name in tunings; by default its machine's.", alias="as")
    private: Texts = key("Emits of the child that the host doesn't get.", ())

    SHORT_FORMS: ClassVar = (SCALAR,)
    ELSEWHERE: ClassVar = {
        "src": "machine",
        "input": "params",
        "id": "as",
        "onDone": "done: ..., beside `invoke`",
        "onError": "on: {error: ...}, beside `invoke`",
    }

    @classmethod
    def expand(cls, node: Node) -> Any:
        return {"machine": node} if isinstance(node, Scalar) else node


class PromiseDef(Section):
    """Something for `stepwell verify` to prove."""

    never: MaybeText = key("An expression that is false after every step.")
    can_reach: MaybeText = key("A state that some run reaches from the start.")
    can_always_reach: MaybeText = key("A state that can be reached from everywhere.")
    ends: Flag = key("No run takes transitions for ever.", False)
    alone: Flag = key("It is of this file alone, and not of a machine that uses it.", False)
    description: MaybeText = key("The promise in words.")


class BehaviourDef(Section):
    """What the top level and every other state have in common."""

    description: MaybeText = key("What it means; diagrams show it.")
    type: Annotated[StateType | None, one_of(StateType)] = key(
        "parallel: all children are active at once. final: ends its parent. "
        "history: stands for where its parent was when last left."
    )
    initial: InitialDef | None = key("Where it starts; by default its first child.")
    states: Table[StateDef] = table("Its children, by name.")
    entry: Actions = key("Actions to run on entering it.", ())
    exit: Actions = key("Actions to run on leaving it.", ())
    on: Handlers = key("Transitions by event name. The first enabled one wins.", ())
    after: Handlers = key("Transitions by delay: a duration or an expression.", ())
    always: Several[TransitionDef] = key("Transitions that need no event.", ())
    done: Several[TransitionDef] = key(
        "Transitions for when its children or its child machine end.", ()
    )
    invoke: InvokeDef | None = key("A child machine that runs while it is active.")

    ELSEWHERE: ClassVar = {
        **dict.fromkeys(["onEntry", "on_enter"], "entry"),
        **dict.fromkeys(["onExit", "on_exit"], "exit"),
        **dict.fromkeys(["tags", "meta"], "description: TEXT"),
        "onDone": "done",
        "onError": "on: {error: ...}",
        "target": "to",
        "history": "type: history, with deep: true if it is deep",
        "final": "type: final",
        "parallel": "type: parallel",
    }


class StateDef(BehaviourDef):
    """A state."""

    deep: Flag = key("For a history state: remember every level, not only the first.", False)
    to: Texts = key("For a history state: where to go while it remembers nothing.", ())
    each: MaybeData = key("A table. There is one such state for each of its rows.")
    order: MaybeText = key("With `each`: an expression by which the rows are sorted.")
    use: MaybeText = key("A part's file, which has this state's inside.")
    arguments: Table[Text] = table(
        "Expressions for what the part takes; by default, the same names.", alias="with"
    )

    SHORT_FORMS: ClassVar = (NOTHING,)


DescribedNames = Annotated[
    Texts,
    BeforeValidator(lambda node: list(node) if isinstance(node, Mapping) else node),
    Written(lambda names: {"anyOf": [names, {"type": "object", "additionalProperties": SCALAR}]}),
]


class MachineDef(BehaviourDef):
    """A Stepwell machine, or a part that machines use or include."""

    ELSEWHERE: ClassVar = BehaviourDef.ELSEWHERE | {"id": "machine"}

    machine: MaybeText = key("Its name; by default the file's.")
    include: Texts = key("Files whose declarations and `on` to merge in.", ())
    plugins: Texts = key("The installed plugins that it calls, by registered name.", ())
    takes: DescribedNames = key("For a part: the names that its user supplies.", ())
    gives: DescribedNames = key("For a part: its names that its user may read.", ())
    params: Table[ParamDef] = table(
        "What people retune: a default, or a mapping with `default` and bounds."
    )
    main_params: Texts = key("The few that `stepwell params` shows first.", ())
    context: Table[Data] = table("What a run remembers, with the values that it starts from.")
    events: Messages | None = key(
        "The events that it accepts, with their fields. Leave it out to accept anything."
    )
    emits: Messages | None = key(
        "What its actions may emit, with the fields. Leave it out to allow anything."
    )
    define: Table[Actions] = table(
        "Names, such as `late` or `stop(why)`, for an expression or actions."
    )
    promises: Table[PromiseDef] = table("What `stepwell verify` proves, by name.")
    formerly: FormerlyDef = key(
        "What its params, context and states used to be called.", FormerlyDef.model_construct()
    )

    @property
    def is_part(self) -> bool:
        """One that names itself and takes nothing is a whole machine, whatever it gives."""
        return bool(self.takes or (self.gives and not self.machine))

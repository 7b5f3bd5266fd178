"""A compiled machine. Runs, checks and diagrams all read this, and nothing changes it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

from stepwell.errors import Position, StepError, suggest
from stepwell.language.binding import Plugin
from stepwell.language.chart.former import Formerly
from stepwell.language.chart.rules import ROW, Rule
from stepwell.language.expressions import Block, Define, Expression, Term
from stepwell.language.expressions.code import NO_ACTIONS
from stepwell.language.expressions.terms import UNKNOWN
from stepwell.language.fields import EventType, Field
from stepwell.language.values import copy_value, show

StateKind = Literal["atomic", "compound", "parallel", "final", "history"]
ADDRESSED = " @ "  # between an event's name and the path of the one state that it is for
PromiseKind = Literal["never", "can_reach", "can_always_reach", "ends"]


@dataclass(eq=False, slots=True, repr=False)
class State:
    """A state. The top level is one too, with an empty path.

    States are numbered in document order, so those below this one have the indexes from
    `index + 1` up to `end`. A run keeps its active leaves in a list of slots, one for each region
    that can be active at once; this state's are the `width` slots from `slot` on.
    """

    name: str
    path: str
    kind: StateKind
    parent: State | None
    at: Position
    description: str = ""
    index: int = 0
    end: int = 0
    slot: int = 0
    width: int = 1
    children: list[State] = field(default_factory=list)  # without the history states
    histories: tuple[State, ...] = ()
    initial: tuple[State, ...] = ()  # for a history state, its default
    initial_pick: Expression | None = None
    deep: bool = False
    entry: Block = field(default_factory=lambda: NO_ACTIONS)
    exit: Block = field(default_factory=lambda: NO_ACTIONS)
    transitions: list[Transition] = field(default_factory=list)  # of every trigger
    timers: tuple[Timer, ...] = ()
    invoke: Invoke | None = None
    reads_elapsed: bool = False
    part: Part | None = None  # if it uses one
    table: StateTable | None = None  # if it was made for a row
    prefix: str = ""  # before the names of the part in which it was written

    def __repr__(self) -> str:
        return f"<State {self.path or '/'}>"

    def contains(self, other: State) -> bool:
        """Whether the other state is this one or lies below it."""
        return self.index <= other.index < self.end

    def ancestors(self) -> Iterator[State]:
        """From the parent outward."""
        state = self.parent
        while state is not None:
            yield state
            state = state.parent

    def picked(self, choice: Any) -> State:
        """The child that a `pick` chose. Raises ValueError if there is no such child."""
        children = self.children
        if isinstance(choice, str):
            for child in children:
                if child.name == choice:
                    return child
            hint = suggest(choice, [child.name for child in children])
            raise ValueError(f"`pick` gave '{choice[:60]}', which is no child of its state{hint}")
        if type(choice) in (int, float) and 0 <= choice < len(children) and choice == int(choice):
            return children[int(choice)]
        wanted = f"a child's name, or an index from 0 to {len(children) - 1}"
        raise ValueError(f"`pick` gave {show(choice)}; it must give {wanted}")


@dataclass(eq=False, slots=True, repr=False)
class Transition:
    source: State
    trigger: Literal["on", "after", "always", "done"]
    key: str  # the key of `on` or `after` as written
    at: Position
    index: int = 0  # in `Chart.transitions`
    events: tuple[str, ...] = ()  # for `on`: each name, or "*"
    targets: tuple[State, ...] = ()
    pick: Expression | None = None
    guard: Expression | None = None
    hold: Expression | None = None
    actions: Block = field(default_factory=lambda: NO_ACTIONS)
    internal: bool = False
    description: str = ""

    def __repr__(self) -> str:
        return f"<Transition {self}>"

    def __str__(self) -> str:
        """Such as `idle on start -> trying`."""
        targets = ", ".join(target.path for target in self.targets)
        goal = f" -> pick {self.pick.text}" if self.pick else f" -> {targets}" * bool(targets)
        return f"{self.source.path or '/'} {self.trigger} {self.key}".rstrip() + goal


@dataclass(eq=False, slots=True)
class Timer:
    """One key of a state's `after`."""

    state: State
    delay: Expression
    transitions: tuple[Transition, ...]


@dataclass(eq=False, slots=True)
class Invoke:
    chart: Chart
    name: str  # what it is called when retuning
    params: dict[str, Expression]
    private: frozenset[str]
    at: Position


@dataclass(eq=False, slots=True)
class Promise:
    name: str
    kind: PromiseKind
    at: Position
    description: str = ""
    expression: Expression | None = None  # for `never`
    state: State | None = None  # for `can_reach` and `can_always_reach`


@dataclass(eq=False, slots=True)
class Part:
    """One use of a part's file. The chart has its names after the state's path and a dot."""

    path: Path
    takes: dict[str, str]  # each with the text that stands for it
    gives: tuple[str, ...]


@dataclass(eq=False, slots=True)
class StateTable:
    """A state with `each`: written once, and made for each row of a table."""

    name: str
    at: Position
    source: Expression | None = None  # None: the table is written in place
    order: Expression | None = None
    cells: dict[str, dict[str, str]] = field(default_factory=dict)  # of a table written in place
    fields: frozenset[Any] = frozenset()  # that all rows have, where their type is not declared
    rows: Term = UNKNOWN  # what `rows("name")` stands for
    states: list[State] = field(default_factory=list)

    def keys_with(self, params: Mapping[str, Any]) -> list[Any]:
        """The rows' keys, in order. Raises ValueError or StepError."""
        assert self.source is not None
        table = self.source.value_with(params)
        if not isinstance(table, dict | list) or not table:
            raise ValueError(f"`each` needs a table with at least one row, not {show(table)}")
        if any(type(key) not in (str, int) for key in table):
            raise ValueError("`each` needs a mapping of rows, or a list of names")
        if (order := self.order) is None:
            return list(table)
        rows = table if isinstance(table, dict) else {item: item for item in table}
        try:
            return sorted(rows, key=lambda key: order.value_with(params, {ROW: rows[key]}))
        except TypeError:
            raise ValueError("`order` must give numbers for all rows, or text for all") from None

    def fits(self, params: Mapping[str, Any]) -> bool:
        """Whether these params give the states that it has."""
        if self.source is None:
            return True
        try:
            names, rows = [*map(str, self.keys_with(params))], self.source.value_with(params)
            has_fields = all(
                type(row) is dict and self.fields <= row.keys()
                for row in (rows.values() if self.fields else ())
            )
            return has_fields and names == [state.name for state in self.states]
        except (AttributeError, ValueError, StepError):
            return False

    def params(self) -> list[str]:
        return [name for code in (self.source, self.order) if code for name in code.params()]


@dataclass(eq=False, repr=False)
class Chart:
    name: str
    description: str
    path: Path
    sources: dict[Path, str]  # the text of its file, and of those that it includes or uses
    states: list[State] = field(default_factory=list)  # by index; the first is the top level
    transitions: list[Transition] = field(default_factory=list)
    tables: list[StateTable] = field(default_factory=list)
    params: dict[str, Field] = field(default_factory=dict)
    main_params: tuple[str, ...] = ()
    rules: list[Rule] = field(default_factory=list)
    context: dict[str, Any] = field(default_factory=dict)  # the first values
    context_at: dict[str, Position] = field(default_factory=dict)
    events: dict[str, EventType] | None = None  # None: it accepts anything
    declared_emits: dict[str, EventType] = field(default_factory=dict)
    defines: dict[str, Define] = field(default_factory=dict)
    plugins: dict[str, Plugin] = field(default_factory=dict)  # those that it lists or calls
    promises: list[Promise] = field(default_factory=list)
    formerly: Formerly = field(default_factory=Formerly)
    # What it can emit, with the fields of each. None stands for what is known only in a run.
    emits: dict[str | None, set[str | None]] = field(default_factory=dict)
    home: Path = field(init=False)  # `path`, for when the working folder has changed

    def __post_init__(self) -> None:
        self.home = self.path.absolute()

    def __repr__(self) -> str:
        return f"<Chart {self.name}>"

    @property
    def root(self) -> State:
        return self.states[0]

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """The params' defaults, as a run holds them."""
        return {name: copy_value(param.default) for name, param in self.params.items()}

    @cached_property
    def unkept(self) -> frozenset[str]:
        """The names of the fields that stay out of snapshots. Its children may say so for it."""
        if self.events is None:
            return frozenset(name for invoke in self.invokes() for name in invoke.chart.unkept)
        fields = (field for event in self.events.values() for field in event.fields.values())
        return frozenset(field.name for field in fields if not field.is_kept)

    def invokes(self) -> Iterator[Invoke]:
        return (state.invoke for state in self.states if state.invoke)

    def family(self, prefix: str = "") -> Iterator[tuple[str, Chart]]:
        """This chart and all that it invokes, each with the prefix of its params: "", "child."."""
        yield prefix, self
        for name, chart in {invoke.name: invoke.chart for invoke in self.invokes()}.items():
            yield from chart.family(f"{prefix}{name}.")

    def state_paths(self, prefix: str = "", leaves: bool = False) -> Iterator[str]:
        """In document order, with a child machine's states under the state that invokes it."""
        for state in self.states:
            path = f"{prefix}{state.path}".rstrip(".")
            if state.path and not (leaves and (state.children or state.invoke)):
                yield path
            if state.invoke:
                yield from state.invoke.chart.state_paths(f"{path}." if path else "", leaves)

    def code(self) -> Iterator[tuple[State, Transition | None, Expression | Block]]:
        """Every expression and block that a run can evaluate, with what holds it."""
        for state in self.states:
            delays = (timer.delay for timer in state.timers)
            given = state.invoke.params.values() if state.invoke else ()
            for code in (state.entry, state.exit, state.initial_pick, *delays, *given):
                if code:
                    yield state, None, code
            for transition in state.transitions:
                for code in (
                    transition.guard,
                    transition.hold,
                    transition.pick,
                    transition.actions,
                ):
                    if code:
                        yield state, transition, code


@lru_cache(maxsize=1024)
def descriptors_of(event: str) -> tuple[str, ...]:
    """The keys of `on` that match an event: `a.b` is matched by `a.b`, `a` and `*`."""
    parts = event.partition(ADDRESSED)[0].split(".", 64)
    names = [".".join(parts[:length]) for length in range(len(parts), 0, -1)]
    return tuple(names) if parts[0] in ("error", "done") else (*names, "*")

"""The engine's interpreter, with symbols in place of the values that come from outside.

Which transitions are taken, and what is exited, entered, queued and rolled back, is all left to
the interpreter. This only answers its questions about values. No other module of the prover knows
how the runtime holds a run.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from stepwell.checks.proofs import inputs
from stepwell.checks.proofs.concrete import Operation
from stepwell.checks.proofs.evaluation import Evaluation
from stepwell.checks.proofs.linear import TooHardError
from stepwell.checks.proofs.operations import Operations
from stepwell.checks.proofs.symbols import FailureError, Free, Symbol, Unknown, is_plain
from stepwell.errors import Position
from stepwell.language.chart import Chart, State, Timer, Transition
from stepwell.language.expressions import Block, Expression
from stepwell.language.expressions.terms import const
from stepwell.language.fields import EventType, Field
from stepwell.runtime import semantics, snapshots, transaction
from stepwell.runtime.interpreter import Data, Interpreter
from stepwell.runtime.table import Signal, Table
from stepwell.runtime.world import Armed, World

if TYPE_CHECKING:
    from stepwell import Machine, Run
    from stepwell.checks.proofs.stepping import SymbolicStep
    from stepwell.runtime.plans import Plan

Route = tuple[State, ...]  # the states that invoke a machine, from the top down


class Frame(NamedTuple):
    """One machine's state."""

    route: Route
    config: tuple[int, ...]
    context: dict[str, Any]
    event: dict[str, Any]
    given: dict[str, Any]
    history: dict[State, tuple[State, ...]]
    entered: dict[int, Any]  # when, by the index of each active state that reads `elapsed`
    holds: dict[Transition, Any]
    result: str | None

    def has_active(self, state: State) -> bool:
        return semantics.is_active(list(self.config), state)


class FamilyStanding(NamedTuple):
    """How a machine and its children stand between two steps."""

    frames: tuple[Frame, ...] = ()  # parents first; none before the start
    timers: tuple[tuple[Any, Route, Timer], ...] = ()  # each with its due time
    now: Any = 0


def is_needed_whole(invoker: State, param: str) -> bool:
    """Whether the engine itself looks into what a child is given, to convert or to merge it."""
    assert invoker.invoke is not None
    chart = invoker.invoke.chart
    is_shaping = any(param in table.params() for table in chart.tables)
    return is_shaping or param not in chart.params or chart.params[param].is_typed_table


class Program:
    """A copy of a machine's chart, whose expressions ask a `ProvedMachine` for their values."""

    def __init__(self, machine: Machine) -> None:
        self.chart = machine.new_chart()
        self.tuned = machine.tuned
        for chart in {chart for _, chart in self.chart.family()}:
            _hand_over(chart)

    @cached_property
    def table(self) -> Table:
        return Table(self.chart, {})

    def standing(self, run: Run) -> FamilyStanding:
        """How a real run stands, in the states of the copy."""
        root, now, *_ = snapshots.restore(run.snapshot(), self.table, World(self.tuned, {}))
        return _standing(root)._replace(now=min(now, root.world.now))


class Family:
    """A machine and its children, for the length of one step. A failed one raises StepError."""

    def __init__(self, step: SymbolicStep, standing: FamilyStanding) -> None:
        self._step = step
        self._world = world = _World(step)
        self._members: dict[Route, ProvedMachine] = {
            (): ProvedMachine(step.subject.program.table, world)
        }
        for frame in standing.frames:
            member = self._child(frame) if frame.route else self._members[()]
            member.config, member.history = [*frame.config], frame.history
            member.context, member.event, member.result = frame.context, frame.event, frame.result
            member.entered = {index: self._time(time) for index, time in frame.entered.items()}
            member.holds = {key: self._time(time) for key, time in frame.holds.items()}
        world.timers = tuple(
            Armed(self._time(due), self._members[route], timer)
            for due, route, timer in standing.timers
        )
        self.move_clock(standing.now)

    def _child(self, frame: Frame) -> ProvedMachine:
        parent, invoker = self._members[frame.route[:-1]], frame.route[-1]
        child = ProvedMachine(
            parent.table.children[invoker], self._world, parent, invoker, frame.given
        )
        parent.children = {**parent.children, invoker: child}
        self._members[frame.route] = child
        return child

    def _time(self, value: Any) -> Any:
        return _Time(value, self._step.operations)

    def standing(self) -> FamilyStanding:
        return _standing(self._members[()])

    def move_clock(self, now: Any) -> None:
        self._world.now = self._time(now)

    def start(self) -> None:
        root = self._members[()]
        root.context = {**root.context, **self._step.slice.foreign}
        transaction.start(root)

    def send(self, signal: Signal, data: Data | None) -> None:
        transaction.step(self._members[()], signal, data)

    def fire(self, place: int) -> None:
        timers = list(self._world.timers)
        _, member, timer, _ = timers.pop(place)
        self._world.timers = tuple(timers)
        transaction.step(member, timer, None)

    def may_be_true(self, expression: Expression) -> bool:
        self._world.begin()
        with self._members[()].evaluating(expression.at) as evaluation:
            return evaluation.test(expression.term) is not False


def _standing(root: Interpreter) -> FamilyStanding:
    routes = {member: member.within for member in root.family()}
    frames = (
        Frame(
            route, tuple(m.config), m.context, m.event, m.given, m.history,
            {
                index: _bare(time)
                for index, time in m.entered.items()
                if semantics.is_active(m.config, m.table.chart.states[index])
            },
            {transition: _bare(time) for transition, time in m.holds.items()},
            m.result,
        )
        for m, route in routes.items()
    )  # fmt: skip
    pending = (armed for armed in root.world.timers if not armed.has_failed)
    timers = ((_bare(armed.due), routes[armed.interpreter], armed.timer) for armed in pending)
    return FamilyStanding(tuple(frames), tuple(timers), _bare(root.world.now))


@dataclass(frozen=True, slots=True)
class _Time:
    """It does just what the interpreter does with the floats of its clock."""

    value: Any
    operations: Operations = field(compare=False)

    def __add__(self, other: _Time) -> _Time:
        return _Time(self.operations.timed("+", self.value, other.value), self.operations)

    def __sub__(self, other: _Time) -> _Time:
        return _Time(self.operations.timed("-", self.value, other.value), self.operations)

    def __round__(self, digits: int) -> _Time:
        return _Time(self.operations.to_microseconds(self.value), self.operations)

    def __lt__(self, other: _Time) -> bool:
        do = self.operations
        return do.decided(do.truth(do.apply(Operation("<"), [self.value, other.value])))

    def __ge__(self, other: _Time) -> bool:
        return not self < other


def _bare(time: Any) -> Any:
    return time.value if isinstance(time, _Time) else time


class _World(World):
    __slots__ = ("step",)

    def __init__(self, step: SymbolicStep) -> None:
        super().__init__(step.subject.program.tuned, {})
        self.step = step

    def set_aside(self, interpreter: Interpreter, timer: Timer) -> None:
        """Only a host can have a failed timer tried again."""


class ProvedMachine(Interpreter):
    """One machine of the family."""

    world: _World

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.step = self.world.step
        self.symbolic_params = {name for name, value in self.given.items() if not is_plain(value)}
        self._visited: set[Hashable] | None = None  # while it settles

    # Expressions and actions

    @contextmanager
    def evaluating(self, at: Position | None) -> Iterator[Evaluation]:
        self.step.member = self
        try:
            yield Evaluation(self)
        except FailureError as error:
            self.step.is_failing = False
            raise self.failure(str(error), at) from error

    def value_of(self, expression: Expression) -> Any:
        with self.evaluating(expression.at) as evaluation:
            return evaluation.value(expression.term)

    def passes(self, transition: Transition) -> bool:
        step, guard = self.step, transition.guard
        assert guard is not None
        if transition in step.slice.left_out:
            return False
        step.in_hold_guard = transition.hold is not None
        try:
            with self.evaluating(guard.at) as evaluation:
                passes = step.operations.decided(evaluation.test(guard.term))
        finally:
            step.in_hold_guard = False
        if passes and transition in step.slice.risky:
            self._risk()
        return passes

    def _risk(self) -> None:
        """What is left out would run here, and may fail."""
        with self.evaluating(None):
            self.step.risk()

    def run(self, block: Block) -> None:
        with self.evaluating(block.actions[0].at) as evaluation:
            for action in block.actions:
                if action not in self.step.slice.left_out:
                    for statement in action.statements:
                        evaluation.run(statement)

    def pick(self, state: State, choice: Expression, notes: object = None) -> State:
        step = self.step
        if choice in step.slice.left_out:
            return state.children[0]
        with self.evaluating(choice.at) as evaluation:
            value = step.chosen(evaluation.value(choice.term))
            if isinstance(value, Unknown):
                step.risk()
                return state.children[step.choose(len(state.children), certain=False)]
            if isinstance(value, Symbol):
                options = (*(child.name for child in state.children), *range(len(state.children)))
                value = next((o for o in options if step.operations.equal(value, o)), None)
            try:
                return state.picked(value)
            except ValueError as error:
                raise FailureError(str(error)) from None

    def perform(self, plan: Plan) -> None:
        step = self.step
        step.moved |= bool(plan.moves)
        step.entered |= step.subject.goals.intersection(plan.entered)
        super().perform(plan)

    # Time

    def clock(self, since: State | None) -> Any:
        """`now`, or a state's `elapsed`."""
        now = self.world.now
        return _bare(now if since is None else now - self.entered[since.index])

    def seconds(self, duration: Expression) -> Any:
        with self.evaluating(duration.at) as evaluation:
            value = self.step.chosen(evaluation.value(duration.term))
            if isinstance(value, Unknown):
                value = inputs.unknown_delay(self.step, value)
            elif isinstance(value, Free) and self.step.is_of_kind(value, "null"):
                value = None
            elif isinstance(value, Symbol):
                value = self.step.operations.apply(Operation("builtin", "max"), [value, 0])
        if not isinstance(value, Symbol):
            value = super().seconds(_Known(duration.text, duration.at, const(None), value))
        return None if value is None else _Time(value, self.step.operations)

    def arm(self, timer: Timer) -> None:
        if timer in self.step.slice.left_out or (delay := self.seconds(timer.delay)) is None:
            return
        if self.step.precision.is_timed:
            self.world.arm(Armed(self.world.now + delay, self, timer))
        else:
            some_time: Any = Unknown("number")
            self.world.timers += (Armed(some_time, self, timer),)

    # Borders

    def start_child(self, state: State) -> None:
        if state.invoke not in self.step.slice.left_out:
            super().start_child(state)

    def new_child(self, state: State, given: Data) -> Interpreter:
        for name, value in given.items():
            if is_needed_whole(state, name) and not is_plain(value):
                raise TooHardError(f"the param '{name}' of a child is computed from input")
        return super().new_child(state, given)

    def stop_child(self, state: State) -> None:
        if state.invoke not in self.step.slice.left_out:
            super().stop_child(state)

    def publish(self, name: str, data: Data) -> None:
        self.step.publish(name, data)

    def admit_param(self, param: Field, value: Any) -> Any:
        if is_plain(value):
            return super().admit_param(param, value)
        with self.evaluating(param.at):
            return inputs.admitted(self.step, param, value)

    def admit_event(self, event: EventType, data: Data) -> Data:
        if is_plain(data):
            return super().admit_event(event, data)
        with self.evaluating(event.at):
            return {name: inputs.selected(self.step, f, data) for name, f in event.fields.items()}

    def take_error(self, message: str) -> bool:
        """Only the engine's own code words a message as a run would."""
        step = self.step
        step.recover()
        if step.slice.left_out and step.choose(2, certain=False):
            return False  # a child that is left out has handled it
        return super().take_error(inputs.some_text(step))

    # Microsteps

    def settle(self, moved: bool) -> None:
        self._visited = set()
        try:
            super().settle(moved)
        finally:
            self._visited = None

    def take(self, signal: Signal, data: Data | None, sender: Interpreter | None = None) -> bool:
        step, is_top = self.step, self.parent is None
        is_queued = self._visited is not None and signal not in (None, self.table.chart.root)
        if is_queued and step.slice.is_loose:
            return False  # it comes as a move of its own
        if step.count_microstep() and self._visited is not None:
            with self.evaluating(None):
                step.arrive(self._whereabouts(signal, data, sender), self._visited, is_top)
        if is_top and step.slice.may_fail_on(signal):
            self._risk()
        return super().take(signal, data, sender)

    def _whereabouts(self, *arguments: Any) -> Any:
        """All that the rest of the step can read."""
        root: Interpreter = self
        while root.parent is not None:
            root = root.parent
        members = list(root.family())

        def signal(name: Signal, data: Data | None, sender: Interpreter | None) -> list[Any]:
            return [name, data, sender and sender.invoker]

        self.step.work += sum(10 + len(member.queue) for member in members)
        queues = [[m.ending, [signal(*item) for item in m.queue]] for m in members]
        return [signal(*arguments), _standing(root), queues]


# Code that asks a member


class _Expression(Expression):
    @cached_property
    def evaluate(self) -> Any:
        plain = Expression(self.text, self.at, self.term)  # for the engine's use outside a step
        return lambda run: (
            run.value_of(self) if isinstance(run, ProvedMachine) else plain.evaluate(run)
        )


@dataclass(eq=False)
class _Guard(Expression):
    transition: Transition

    @cached_property
    def evaluate(self) -> Any:
        return lambda member: member.passes(self.transition)


@dataclass(eq=False)
class _Known(Expression):
    value: Any

    @cached_property
    def evaluate(self) -> Any:
        return lambda _: self.value


class _Actions(Block):
    @cached_property
    def run(self) -> Any:
        return lambda member: member.run(self)

    def followed_by(self, other: Block) -> Block:
        return _Actions(self.actions + other.actions)


def _hand_over(chart: Chart) -> None:
    """Every transition gets a guard, by which a slice can leave it out."""

    def asking(code: Any) -> Any:
        if isinstance(code, Block):
            return _Actions(tuple(map(copy, code.actions)))  # so that each has one place
        return code and _Expression(code.text, code.at, code.term)

    for state in chart.states:
        state.entry, state.exit = asking(state.entry), asking(state.exit)
        state.initial_pick = asking(state.initial_pick)
        for timer in state.timers:
            timer.delay = asking(timer.delay)
    for invoke in chart.invokes():
        invoke.params = {name: asking(given) for name, given in invoke.params.items()}
    for each in chart.transitions:
        each.actions, each.hold, each.pick = map(asking, (each.actions, each.hold, each.pick))
        each.guard = _Guard("", each.at, each.guard.term if each.guard else const(True), each)

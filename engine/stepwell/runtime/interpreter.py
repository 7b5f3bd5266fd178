"""One running machine: its state, and the run-to-completion loop of the W3C's SCXML algorithm.

A child machine is an interpreter too. It settles before its parent sees the same event, and what
it has to say reaches the parent through the parent's queue.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from stepwell import limits
from stepwell.errors import NeverSettlesError, Position, StepError
from stepwell.language.chart import State, Timer, Transition
from stepwell.language.chart.addresses import path_of, split_address
from stepwell.language.chart.model import ADDRESSED
from stepwell.language.expressions import Block, Expression
from stepwell.language.expressions.checked import weighed
from stepwell.language.expressions.terms import Span
from stepwell.language.fields import EventType, Field
from stepwell.language.params import params_of
from stepwell.language.values import copy_value, show
from stepwell.runtime import semantics
from stepwell.runtime.plans import Plan
from stepwell.runtime.step import Emit
from stepwell.runtime.table import Row, Signal, Table
from stepwell.runtime.world import Armed, World, to_microseconds

Data = dict[str, Any]
EMPTY: dict[Any, Any] = {}  # shared by all runs; like every dict here, it is never changed
_LAST_TIME = 1e300


class ErrorData(dict[str, Any]):
    """The fields of the event `error`."""


class Interpreter:
    __slots__ = (
        "children", "config", "context", "ending", "entered", "event", "given", "history", "holds",
        "invoker", "params", "parent", "queue", "result", "state", "table", "world",
    )  # fmt: skip

    def __init__(
        self,
        table: Table,
        world: World,
        parent: Interpreter | None = None,
        invoker: State | None = None,
        given: Data = EMPTY,
    ) -> None:
        self.table = table
        self.world = world
        self.parent = parent
        self.invoker = invoker  # the parent's state that runs this machine
        self.given = given  # the params that the parent computed
        tuned = world.tuned.get(self.tuning_prefix, EMPTY)
        # Expressions also keep here what they have worked out from the params alone.
        self.params = params_of(table.chart, given, tuned) if given or tuned else table.defaults
        self.config = [0] * table.chart.root.width
        self.context: Data = table.chart.context
        self.event: Data = EMPTY  # the fields of the last event that was handled
        self.history: dict[State, tuple[State, ...]] = EMPTY
        self.entered: dict[int, float] = EMPTY  # when, for the states that read `elapsed`
        self.holds: dict[Transition, float] = EMPTY  # since when each `for` has held
        self.children: dict[State, Interpreter] = EMPTY
        self.result: str | None = None  # once it is done: the final state
        self.queue: list[tuple[Signal, Data, Interpreter | None]] = []  # each with its sender
        self.ending: Data | None = None  # the top level has just become done
        self.state: Row | None = None  # for `transitions`: the row that the next trigger uses

    # Where it is

    @property
    def prefix(self) -> str:
        """What stands before the paths of its states."""
        if self.parent is None or self.invoker is None:
            return ""
        return self.parent.prefix + (f"{self.invoker.path}." if self.invoker.path else "")

    @property
    def within(self) -> tuple[State, ...]:
        return (*self.parent.within, self.invoker) if self.parent and self.invoker else ()

    @property
    def tuning_prefix(self) -> str:
        if self.parent is None or self.invoker is None or self.invoker.invoke is None:
            return ""
        return f"{self.parent.tuning_prefix}{self.invoker.invoke.name}."

    def leaves(self) -> list[str]:
        """The active leaves in document order, with a child's under the state that invokes it."""
        states = self.table.chart.states
        own = [states[index] for index in self.config if index]
        if not self.children:
            return [state.path for state in own]
        paths = []
        for state in sorted({*own, *self.children}, key=lambda state: state.index):
            below = self.children[state].leaves() if state in self.children else []
            paths += [f"{state.path}.{leaf}".lstrip(".") for leaf in below]
            if not below and state in own:
                paths.append(state.path)
        return paths

    def family(self) -> Iterator[Interpreter]:
        yield self
        for child in self.children.values():
            yield from child.family()

    # Rollback

    def save(self) -> None:
        """Comes before any change in a step. Of several, a rollback ends with the first."""
        self.world.saved.append((
            self, self.context, self.event, self.history, self.entered, self.holds, self.children,
            self.result,
        ))  # fmt: skip

    def go_back_to(self, saved: tuple[Any, ...]) -> None:
        (
            _, self.context, self.event, self.history, self.entered, self.holds, self.children,
            self.result,
        ) = saved  # fmt: skip
        self.queue.clear()
        self.ending = None

    def failure(self, message: str, at: Position | None) -> StepError:
        self.world.culprit = self
        return StepError(message, at)

    # The loop

    def start(self) -> None:
        self.save()
        self.perform(self.table.start)
        self.settle(moved=True)

    def take_error(self, message: str) -> bool:
        """The error is not passed down to child machines. Returns whether it was handled."""
        self.save()
        self.event = ErrorData(message=message)
        moved = self.take("error", None)
        self.settle(moved)
        return moved

    def settle(self, moved: bool) -> None:
        """Eventless transitions first, then one internal event, until neither is left."""
        world = self.world
        while self.result is None:
            if self.ending is not None:
                moved = self._end()
            elif moved and self.table.has_eventless and self.take(None, None):
                pass
            elif self.queue:
                moved = self.take(*self.queue.pop(0))
            else:
                return
            world.microsteps += 1
            if world.microsteps > limits.MICROSTEPS:
                raise self._never_settles()

    def settle_ancestors(self) -> None:
        """After a step that began in a child machine."""
        ancestor = self.parent
        while ancestor is not None:
            ancestor.save()
            ancestor.settle(moved=False)
            ancestor = ancestor.parent

    def take(self, signal: Signal, data: Data | None, sender: Interpreter | None = None) -> bool:
        """One microstep, if a transition is enabled. Without `data`, `event` stays as it is."""
        table = self.table
        if self.children and data is not None and isinstance(signal, str):
            is_for_them = table.passed_down is None or signal in table.passed_down
            if (is_for_them or ADDRESSED in signal) and self._forward(signal, data, sender):
                return False
        if sender is not None and signal is table.chart.root:
            self.ending = data  # the machine that the top level invokes has ended
            return False
        try:
            route = table.routes[signal]
        except KeyError:
            route = table.add_route(signal)
        if route is None:
            return False
        row = route.rows.get(route.key(self.config)) or table.add_row(route, self.config)
        if row.is_idle:
            return False
        last_event = self.event
        if data is not None:
            self.event = data
        self.state = row
        if self.world.decisions is None:
            moved = route.trigger(self)
        else:
            moved = row.choice.explain(self, describe(signal), self.world.decisions)
        if not moved:
            self.event = last_event
        return moved

    def perform(self, plan: Plan) -> None:
        self.world.trail.append((self, plan))
        for operation in plan.operations:
            (operation.run if isinstance(operation, Block) else operation)(self)
        for slot, index in plan.writes:
            self.config[slot] = index

    def _end(self) -> bool:
        """The top level is done. The machine ends, unless its own `done` leads somewhere."""
        ending, self.ending = self.ending or EMPTY, None
        trail = self.world.trail
        steps = len(trail)
        self.take(self.table.chart.root, ending)
        if any(who is self and plan.before for who, plan in trail[steps:]):
            return True
        self.stop(ending["state"])
        if self.parent is not None:
            done = {"state": self.result, "context": self.context}
            self.parent.queue.append((self.invoker, done, self))
        return False

    def stop(self, result: str) -> None:
        children = self.children
        self.save()
        self.perform(self.table.stop(self.config))
        self.children, self.result = children, result
        self.queue.clear()

    def _never_settles(self) -> StepError:
        recent = [move.transition for _, plan in self.world.trail[-200:] for move in plan.moves]
        cycle = sorted(set(recent), key=lambda transition: transition.at)
        names = "; ".join(f"{transition} (line {transition.at.line})" for transition in cycle[:8])
        self.world.culprit = self
        return NeverSettlesError(
            f"this step never settles, and was stopped at the limit of {limits.MICROSTEPS:,} "
            f"microsteps. Give a guard to one transition of the cycle: {names}",
            cycle[0].at if cycle else None,
        )

    # What actions do

    def emit(self, name: str, data: Data) -> None:
        _require_name(name)
        source = self
        while source.parent is not None and source.invoker and source.invoker.invoke:
            source.parent.save()
            source.parent.queue.append((name, data, source))
            if name in source.invoker.invoke.private:
                return
            source = source.parent
        self.publish(name, data)

    def send(self, name: str, data: Data) -> None:
        _require_name(name)
        declared = (self.table.chart.events or EMPTY).get(name)
        if declared is not None and len(data) < len(declared.fields):
            data = {**declared.defaults(), **data}
        self.queue.append((name, data, None))

    # Where values cross a border. `verify` overrides these, to let unknown values through.

    def publish(self, name: str, data: Data) -> None:
        self.world.emitted.append(Emit(name, copy_value(data), self.world.now))

    def admit_param(self, param: Field, value: Any) -> Any:
        return copy_value(param.check(value))

    def admit_event(self, event: EventType, data: Data) -> Data:
        return event.at_a_glance(data) or event.select(data)

    # What plans do

    def note_entry(self, state: State) -> None:
        self.entered = {**self.entered, state.index: self.world.now}

    def remember(self, history: State, states: list[State]) -> None:
        self.history = {**self.history, history: tuple(states)}

    def decide(self, state: State) -> None:
        """Go on with an entry that has come to a history state, or to a `pick`."""
        if state.initial_pick:
            self.perform(self.table.entry(state, (self.pick(state, state.initial_pick),)))
        elif state.parent:
            targets = self.history.get(state) or semantics.history_default(state)
            self.perform(self.table.entry(state.parent, targets))

    def pick(self, state: State, choice: Expression, notes: dict[Span, Any] | None = None) -> State:
        try:
            value = choice.evaluate(self) if notes is None else choice.evaluate_noting(self, notes)
            return state.picked(value)
        except ValueError as error:
            raise self.failure(str(error), choice.at) from None

    def reach_final(self, final: State) -> None:
        states = self.table.chart.states
        for done in final.ancestors():
            if done is not final.parent and not (
                done.kind == "parallel" and semantics.is_in_final_state(self.config, states, done)
            ):
                return
            if done.parent is None:
                self.ending = {"state": final.name}
            else:
                self.queue.append((done, {"state": final.name}, None))

    def seconds(self, duration: Expression) -> float | None:
        """A delay's value. Null, like infinity, means never."""
        value = duration.evaluate(self)
        if value is None or (type(value) in (int, float) and value > _LAST_TIME):
            return None
        if type(value) not in (int, float) or value != value:
            raise self.failure(f"expected a duration here, not {show(value)}", duration.at)
        return float(value) if value > 0 else 0.0

    def arm(self, timer: Timer) -> None:
        delay = self.seconds(timer.delay)
        if delay is not None:
            self.world.arm(Armed(to_microseconds(self.world.now + delay), self, timer))

    def disarm(self, state: State) -> None:
        self.world.timers = tuple(
            [
                a
                for a in self.world.timers
                if a.timer.state is not state or a.interpreter is not self
            ]
        )

    def release(self, transitions: tuple[Transition, ...]) -> None:
        if not self.holds.keys().isdisjoint(transitions):
            self.holds = {t: since for t, since in self.holds.items() if t not in transitions}

    # Child machines

    def start_child(self, state: State) -> None:
        invoke = state.invoke
        assert invoke is not None
        given = {}
        for name, expression in invoke.params.items():
            try:
                value = weighed(self.world, expression.evaluate(self))
                param = invoke.chart.params.get(name)  # one with a former name is checked below
                given[name] = self.admit_param(param, value) if param else value
            except (ValueError, OverflowError) as error:
                message = f"the param '{name}' of '{invoke.chart.name}' {error}"
                raise self.failure(message, expression.at) from None
        try:
            child = self.new_child(state, given)
        except ValueError as error:
            raise self.failure(f"a param of '{invoke.chart.name}' {error}", invoke.at) from None
        self.children = dict(
            sorted({**self.children, state: child}.items(), key=lambda pair: pair[0].index)
        )
        child.start()

    def new_child(self, state: State, given: Data) -> Interpreter:
        """Raises ValueError if what it is given doesn't fit."""
        child = type(self)(self.table.children[state], self.world, self, state, given)
        for table in child.table.chart.tables:
            is_given = any(child.params[n] is not child.table.defaults[n] for n in table.params())
            if is_given and not table.fits(child.params):
                raise ValueError(f"changes the rows of '{table.name}', which must be known at load")
        return child

    def stop_child(self, state: State) -> None:
        child = self.children[state]
        if child.result is None:
            child.stop("")
        self.children = {key: other for key, other in self.children.items() if key is not state}
        self.queue[:] = [item for item in self.queue if item[0] is not state]  # a stale `done`

    def _forward(self, event: str, data: Data, sender: Interpreter | None) -> bool:
        """Gives whether the event was for a state of one child alone, and was taken there."""
        if ADDRESSED in event and (way := self.table.way_for(event)):
            name, child = split_address(event)[0], self.children.get(way[0])
            onward = f"{name}{ADDRESSED}{path_of(way[1:])}"
            return bool(child and way[1:] and self._tell(child, name, onward, data))
        for state, child in self.children.items():
            # A child never hears itself, nor the one that it has replaced.
            if sender is None or sender.invoker is not state:
                self._tell(child, event, event, data)
        return False

    def _tell(self, child: Interpreter, name: str, event: str, data: Data) -> bool:
        events = child.table.chart.events
        if child.result is not None or (events is not None and name not in events):
            return False
        try:
            accepted = data if events is None else self.admit_event(events[name], data)
        except ValueError as error:
            message = f"'{child.table.chart.name}' refuses an event: {error}"
            raise self.failure(message, child.within[-1].at) from None
        plans = len(self.world.trail)
        child.save()
        child.settle(child.take(event, accepted))
        return len(self.world.trail) > plans


def describe(signal: Signal) -> str:
    if isinstance(signal, Timer):
        return f"after {signal.delay.text}"
    if isinstance(signal, State):
        return f"done {signal.path}".rstrip()
    return "always" if signal is None else signal


def _require_name(name: object) -> None:
    if not isinstance(name, str):
        raise TypeError(f"an event's name must be text, not {show(name)}")

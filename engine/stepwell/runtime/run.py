"""A run, as its host sees it: events in, steps out, and a clock."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from inspect import iscoroutinefunction
from math import inf
from threading import get_ident
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from stepwell import limits
from stepwell.errors import EventError, NeverSettlesError, StepError, StepwellError, suggest
from stepwell.language.chart.addresses import split_address
from stepwell.language.values import copy_value
from stepwell.runtime import semantics, snapshots, transaction
from stepwell.runtime.accepting import accepted
from stepwell.runtime.clock import Clock
from stepwell.runtime.former import WithFormerNames
from stepwell.runtime.interpreter import EMPTY, Data, Interpreter, describe
from stepwell.runtime.plans import Plan
from stepwell.runtime.step import Emit, Step, joined
from stepwell.runtime.turns import Turn
from stepwell.runtime.visits import Visits
from stepwell.runtime.world import Armed, to_microseconds

if TYPE_CHECKING:
    from stepwell.language.chart import State
    from stepwell.language.expressions import Expression
    from stepwell.runtime.machine import Machine

_log = logging.getLogger("stepwell")
_log.addHandler(logging.NullHandler())
_is_logged, _DEBUG = _log.isEnabledFor, logging.DEBUG

_StepListener = TypeVar("_StepListener", bound=Callable[[Step], object])
_EmitListener = TypeVar("_EmitListener", bound=Callable[[Emit], object])
# It gets a step's cause and data, and a function that takes the step and that it must call.
Hook = Callable[[str, Data, Callable[[], Step]], Step]


class Standing(NamedTuple):
    """How one machine of a run stands. Its context and params must not be changed."""

    within: tuple[State, ...]  # the states that invoke it, the outermost first
    states: list[State]  # all that are active
    context: Mapping[str, Any]
    params: Mapping[str, Any]


class Run:
    """One life of a machine. `Machine.start` and `Machine.restore` make it.

    Any thread may use it; calls take turns.
    """

    __slots__ = (
        "__weakref__", "_backlog", "_clock", "_first", "_hooks", "_listeners", "_machine",
        "_origin", "_root", "_unsent", "_world", "turn", "visits",
    )  # fmt: skip

    def __init__(
        self,
        machine: Machine,
        root: Interpreter,
        clock: Clock,
        now: float = 0.0,
        unsent: list[Emit] | None = None,
        visits: Visits | None = None,
    ) -> None:
        self._machine = machine
        self._root = root
        self._world = root.world
        self._clock = clock
        self._origin = clock() - now
        self.turn = Turn()  # a tool holds it, in a `with`, to make several calls as one
        self._hooks: tuple[Hook, ...] = ()
        self._backlog: tuple[tuple[str, Data], ...] = ()  # sent by listeners and plugins
        self._listeners: tuple[tuple[Callable[[Any], object], bool], ...] = ()  # true: for emits
        # Steps that stand but have not been handed to the host, as when a later one failed.
        self._unsent = [Step(root.world.now, None, EMPTY, unsent)] if unsent else None
        self._first: Step | Plan | None = None
        self.visits = visits and self.on_step(visits)

    def __repr__(self) -> str:
        return f"<Run of {self._machine.name} in {', '.join(self.states)}>"

    # How it stands

    @property
    def machine(self) -> Machine:
        return self._machine

    @property
    def states(self) -> list[str]:
        """The active leaves as dotted paths, in document order."""
        with self.turn:
            return self._root.leaves()

    @property
    def context(self) -> dict[str, Any]:
        """A copy of the context."""
        with self.turn:
            context: dict[str, Any] = copy_value(self._root.context)
        former = self._machine.chart.formerly.context
        if not former:
            return context
        return WithFormerNames(context, lambda old: context[former[old].name or old])

    @property
    def done(self) -> bool:
        with self.turn:
            return self._root.result is not None

    @property
    def now(self) -> float:
        """Seconds since the run began, as of its last `send` or `poll`."""
        return self._world.now

    @property
    def next_due(self) -> float | None:
        """When the next timer is due, on the scale of `now`. None if there is no timer."""
        with self.turn:
            timers = self._world.timers
            return timers[0].due if timers and timers[0].due < inf else None

    @property
    def due_in(self) -> float | None:
        """Seconds on the clock until the next timer, 0 if one is overdue. None if there is none."""
        with self.turn:
            due = self.next_due
            return None if due is None else max(0.0, round(due - self._read_clock(), 6))

    def accepts(self) -> list[str]:
        """The events that an active state has a transition for, whatever its guard would say."""
        with self.turn:
            return accepted(self._root)

    @property
    def start_step(self) -> Step:
        """What entering the first states did. For a restored run it is empty."""
        if isinstance(self._first, Plan):
            return Step(0.0, None, EMPTY, [], [(self._root, self._first)])
        return self._first or self._empty_step(None, EMPTY)

    @property
    def plugins(self) -> Mapping[str, Any]:
        """This run's plugin objects, by name."""
        return MappingProxyType(self._world.plugins)

    # Events and time

    def _start(self) -> None:
        step = transaction.start(self._root)
        is_plain = len(step._trail) == 1 and not step.emitted and step._decisions is None
        self._first = step._trail[0][1] if is_plain else step  # the plan alone costs no memory

    def send(self, event: str, /, **fields: Any) -> Step:
        """Fire the timers that are due, then handle the event. The step has what all of that did.

        From inside a listener or a plugin, the event waits until the step under way has ended.
        What it does then goes to the outer call, and this one returns an empty step.
        """
        # This is every event's way, so a few short calls are written out in it.
        turn, table = self.turn, self._root.table
        if type(event) is not str or fields or event not in table.plain_events:
            declared = table.events.get(event) if type(event) is str else None
            fields = (declared and declared.at_a_glance(fields)) or self._checked(event, fields)
        if not (turn.lock.acquire(False) or turn.wait()):
            return self._put_off(event, fields)
        if turn.stepper:  # this very thread, so the lock is still held after this
            turn.lock.release()
            return self._put_off(event, fields)
        try:
            turn.stepper, world, root = get_ident(), self._world, self._root
            now = ((self._clock() - self._origin) * 1e6 + 0.5) // 1.0 / 1e6  # `_read_clock`
            if world.timers or self._hooks or self._listeners or world.plugins or self._unsent:
                return self._advance(event, fields, now)
            if root.result is not None or self._backlog or _is_logged(_DEBUG):
                return self._advance(event, fields, now)
            if now > world.now:
                world.now = now
            return transaction.step(root, event, fields)  # nothing else can come of this call
        finally:
            turn.stepper = 0
            turn.lock.release()

    def poll(self) -> Step:
        """Fire the timers that are due."""
        return self._in_turn(None, EMPTY, None)

    def retry_timers(self) -> Step:
        """Like `poll`, but timers whose steps have failed are tried again first."""
        with self.turn as turn:
            if turn.stepper:
                raise StepwellError("timers cannot be retried from inside one of the run's steps")
            self._world.retry_failed()
            return self.poll()

    def _in_turn(self, event: str | None, data: Data, wanted: Callable[[], bool] | None) -> Step:
        with self.turn as turn:
            if turn.stepper:
                return self._put_off(event, data)
            try:
                turn.stepper = get_ident()
                return self._advance(event, data, self._read_clock(), wanted)
            finally:
                turn.stepper = 0

    def _put_off(self, event: str | None, data: Data) -> Step:
        """For a call from a listener or a plugin."""
        self._backlog += ((event, data),) if event is not None else ()
        return self._empty_step(event, data)

    def _checked(self, event: str, fields: Data) -> Data:
        events = self._root.table.chart.events
        if not isinstance(event, str):
            raise EventError(f"an event's name must be text, not {event!r}")
        name, address = split_address(event)
        try:
            if address and address not in (paths := self._root.table.paths):
                raise ValueError(f"'{name}' is sent to no state{suggest(address, paths)}")
            if events is None:
                return copy_value(fields) if fields else fields
            if name not in events:
                raise ValueError(f"unknown event '{name}'{suggest(name, events)}")
            return events[name].check(fields)
        except ValueError as error:
            raise EventError(str(error)) from None

    def _read_clock(self) -> float:
        """A clock that goes back, or gives no time at all, makes the run stand still."""
        now, last = to_microseconds(self._clock() - self._origin), self._world.now
        return now if now > last else last

    def _advance(
        self, event: str | None, data: Data, now: float, wanted: Callable[[], bool] | None = None
    ) -> Step:
        world = self._world
        if not now > world.now:
            now = world.now
        if world.timers and world.timers[0].due <= now:
            self._fire_timers_before(event, now)
        world.now = now
        if event is None or self._root.result is not None or (wanted and not wanted()):
            step = self._empty_step(event, data)
        else:
            step = self._step(self._root, event, data)
        if not self._backlog and self._unsent is None:
            return step
        self._hold_back(step)
        self._drain()
        steps, self._unsent = self._unsent or [], None
        return joined(steps, step)

    def _step(self, target: Interpreter, signal: Any, data: Data | None) -> Step:
        backlog = self._backlog
        try:
            if self._hooks:
                step = self._through_hooks(target, signal, data)
            else:
                step = transaction.step(target, signal, data)
        except BaseException:
            self._backlog = backlog  # what its plugins sent goes with it
            raise
        if step.error is not None:
            self._backlog = backlog
        if _is_logged(_DEBUG):
            name = self._machine.name
            _log.debug("%s at %s: %s -> %s", name, step.t, step.event or "timer", self.states)
        for listener, is_for_emits in self._listeners:
            if step.emitted or not is_for_emits:
                _tell(listener, is_for_emits, step)
        return step

    def _through_hooks(self, target: Interpreter, signal: Any, data: Data | None) -> Step:
        take = partial(transaction.step, target, signal, data)
        for hook in self._hooks:
            take = partial(hook, describe(signal), data or EMPTY, take)
        return take()

    def _empty_step(self, event: str | None, data: Data) -> Step:
        decisions = None if self._world.decisions is None else ()
        return Step(self._world.now, event, data, [], (), decisions)

    def _hold_back(self, step: Step) -> None:
        if self._unsent is None:
            self._unsent = []
        self._unsent.append(step)

    def _fire_timers_before(self, event: str | None, until: float) -> None:
        try:
            self._fire_timers(until)
        except StepError as error:
            if event is not None:
                error.message += f" (in a timer, so the event '{event}' was not handled)"
            raise

    def _fire_timers(self, until: float) -> None:
        world = self._world
        fired, at_this_instant, retried_at = 0, 0, None
        while world.timers and world.timers[0].due <= until:
            armed = world.timers[0]
            if armed.has_failed and armed.due < until:  # it is tried now, and not backdated
                world.timers = world.timers[1:]
                world.arm(armed._replace(due=until))
                continue
            at_this_instant = at_this_instant + 1 if armed.due <= world.now else 1
            fired += 1
            if fired > limits.TIMERS_IN_ONE_CALL:
                limit = f"{limits.TIMERS_IN_ONE_CALL:,} timers"
                message = f"time jumped past the limit of {limit} in one go"
                raise StepError(message, armed.timer.delay.at)
            world.timers = world.timers[1:]
            world.now = max(world.now, armed.due)
            retried_at = world.now if armed.has_failed else retried_at
            try:
                self._fire(armed, at_this_instant)
            except StepError as error:
                if world.now != retried_at:
                    raise
                _log.error("%s: a timer failed again: %s", self._machine.name, error)

    def _fire(self, armed: Armed, at_this_instant: int) -> None:
        if at_this_instant > limits.TIMERS_AT_ONE_INSTANT:
            self._world.set_aside(armed.interpreter, armed.timer)
            message = "timers restart each other with no time between; give one a delay"
            raise NeverSettlesError(message, armed.timer.delay.at)
        self._hold_back(self._step(armed.interpreter, armed.timer, None))
        self._drain()

    def _drain(self) -> None:
        for _ in range(limits.MICROSTEPS):
            if not self._backlog:
                return
            (event, data), self._backlog = self._backlog[0], self._backlog[1:]
            if self._root.result is None:
                self._hold_back(self._step(self._root, event, data))
        self._backlog = ()
        raise StepError("listeners or plugins keep sending events in answer to their own")

    # Listeners

    def on_step(self, listener: _StepListener) -> _StepListener:
        """Call a function after every step, each timer's too. It also serves as a decorator."""
        self._listen(listener, is_for_emits=False)
        return listener

    def on_emit(self, listener: _EmitListener) -> _EmitListener:
        """Call a function with every emit, once its step stands."""
        self._listen(listener, is_for_emits=True)
        return listener

    def _listen(self, listener: Callable[[Any], object], is_for_emits: bool) -> None:
        if iscoroutinefunction(listener):
            raise StepwellError("a listener cannot be async; read stepwell.aio.Driver.emits()")
        with self.turn:
            self._listeners += ((listener, is_for_emits),)

    def off(self, listener: Callable[..., object]) -> None:
        """Stop calling a listener."""
        with self.turn:
            self._listeners = tuple(entry for entry in self._listeners if entry[0] != listener)
            self._hooks = tuple(hook for hook in self._hooks if hook != listener)

    # For Stepwell's own tools, with `turn` and `Step.record`. These may change between releases.

    def around_steps(self, hook: Hook) -> None:
        """Let a function wrap every step, also one that fails. `off` removes it."""
        with self.turn:
            self._hooks += (hook,)

    def send_if(self, wanted: Callable[[], bool], event: str, fields: Data) -> Step:
        """Like `send`, but the event is dropped if, after the timers, it is no longer wanted."""
        return self._in_turn(event, self._checked(event, fields), wanted)

    def follow_visits(self, paths: Iterable[str]) -> None:
        """Give these states' `visits` keys. From then on the run has an id, in snapshots too."""
        with self.turn:
            if self.visits is None:
                self.visits = Visits()
                self._listeners = ((self.visits, False), *self._listeners)
            self.visits.exits = dict.fromkeys(paths, 0) | self.visits.exits

    def standing(self) -> list[Standing]:
        """The machine, and then each child machine that is running."""
        with self.turn:
            return [
                Standing(
                    who.within,
                    semantics.active_states(who.config, who.table.chart),
                    who.context,
                    who.params,
                )
                for who in self._root.family()
            ]

    @property
    def values(self) -> Mapping[str, Any]:
        """The context itself, which no step changes in place, and nor may the caller."""
        turn = self.turn
        if not turn.lock.acquire(False):  # hosts read this after every event
            with turn:
                return self._root.context
        context = self._root.context
        turn.lock.release()
        return context

    def evaluate(self, expression: Expression, step: Step | None = None) -> Any:
        """The value of one of the chart's expressions now, just after `step`."""
        self._world.fuel = limits.STEP_WORK
        self._world.emitted = step.emitted if step else []
        return expression.evaluate(self._root)

    # Snapshots

    def snapshot(self) -> dict[str, Any]:
        """The whole run as plain, versioned JSON data, for `Machine.restore`."""
        with self.turn:
            unsent = [emit for step in self._unsent or () for emit in step.emitted]
            now = self._world.now if self.turn.stepper else self._read_clock()
            if self._root.table.awaits_outcomes:  # keys must not change if this is restored
                self.follow_visits(())
            return snapshots.take(self._root, now, unsent, self.visits)

    def reload(self, machine: Machine | None = None) -> None:
        """Go on under another machine; by default, this one as its files are now.

        States, context, timers and plugin objects are kept. If the machine doesn't load or doesn't
        fit, this raises, and the run carries on as it was.
        """
        with self.turn:
            if self.turn.stepper:
                raise StepwellError("a run cannot be reloaded from inside one of its own steps")
            machine = machine or self._machine.reloaded()
            world = machine._world(self._world.plugins, self._world.decisions is not None)
            saved = snapshots.take_states(self._root)
            world.now = self._world.now
            self._root = snapshots.restore_states(saved, machine._table, world, {})
            self._machine, self._world = machine, world
            if world.emitted:  # by a child machine that the edit added
                self._hold_back(Step(world.now, None, EMPTY, world.emitted))


def _tell(listener: Callable[[Any], object], is_for_emits: bool, step: Step) -> None:
    """Each listener gets its own copy of the emits, so none can change what another sees."""
    emits = [Emit(name, copy_value(data), t) for name, data, t in step.emitted]
    for news in emits if is_for_emits else [step._with_emits(emits)]:
        try:
            listener(news)
        except Exception:
            _log.exception("a listener failed; the run goes on")

"""A chart's plans, kept in one flat `transitions.Machine` and made on first use.

    transitions     here        stands for
    Event           Route       an event's name, a timer, a state's `done`, or `always`
    State           Row         the part of a configuration that one route can read or change
    Transition      Candidate   one transition, or several that have no guards, with the plan
                    Choice      guarded transitions in several regions, with a plan for each outcome
    model           the interpreter, whose `state` is set to a row just before a trigger

A row is keyed on its route's slots alone. Sixteen independent regions thus need 32 rows, and not
one for each of their 65,536 configurations. Runs in different threads share a table: entries are
only ever added, each once it is complete, and a table that is full is replaced by a new one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from itertools import count
from operator import call, itemgetter
from typing import TYPE_CHECKING, Any

import transitions

from stepwell.language.chart import Chart, State, Timer, Transition
from stepwell.language.chart.addresses import (
    Way,
    is_namesake,
    may_take,
    path_of,
    split_address,
    ways,
)
from stepwell.language.chart.model import descriptors_of
from stepwell.runtime import semantics
from stepwell.runtime.explain import Considered, Decision
from stepwell.runtime.plans import Plan, plan_entry, plan_microstep, plan_stop
from stepwell.runtime.selection import Chain, select_transitions
from stepwell.runtime.semantics import Configuration, Move

if TYPE_CHECKING:
    from stepwell.runtime.interpreter import Interpreter

Signal = str | Timer | State | None  # an event, a timer, a state that is done, or `always`

_USES_BEFORE_COMPILING = 4
_SPARE_CAPACITY = 20_000  # entries, beyond a few for each state and transition


class Table:
    def __init__(self, chart: Chart, tables: dict[Chart, Table], compiles: bool = False) -> None:
        """Without `compiles`, every guard and action is asked for through the chart."""
        tables[chart] = self
        self.chart = chart
        self.compiles = compiles
        self.children = {
            state: tables.get(state.invoke.chart) or Table(state.invoke.chart, tables, compiles)
            for state in chart.states
            if state.invoke
        }
        declared = [child.chart.events for child in self.children.values()]
        # The events that some child machine takes. None if one takes any.
        self.passed_down = None if None in declared else {n for e in declared for n in e or ()}
        self.defaults = dict(chart.defaults)
        self.start = plan_entry([chart.root, *semantics.entry_set(chart.root, ())])
        self._by_signal: dict[Hashable, list[Transition]] = defaultdict(list)
        for transition in chart.transitions:
            signals = {"on": transition.events, "always": [None], "done": [transition.source]}
            for signal in signals.get(transition.trigger, ()):
                self._by_signal[signal].append(transition)
        # Events that need no check, as long as they come without fields.
        self.plain_events = (
            {key for key in self._by_signal if isinstance(key, str)}
            if chart.events is None
            else {name for name, event in chart.events.items() if not event.fields}
        )
        self.events = chart.events or {}
        self.awaits_outcomes: bool = any(
            str(key).startswith("done.") for key in self._by_signal
        ) or any(child.awaits_outcomes for child in self.children.values())
        self.has_eventless = None in self._by_signal
        self._capacity = _SPARE_CAPACITY + 4 * (len(chart.states) + len(chart.transitions))
        self._names = map(str, count())
        self._empty()

    def _empty(self) -> None:
        self._machine = _FlatMachine(model=None, initial=None, auto_transitions=False)
        self._entries: dict[tuple[State, tuple[State, ...]], Plan] = {}
        self._stops: dict[tuple[int, ...], Plan] = {}
        self._size = 0
        self.routes: dict[Signal, Route | None] = {}

    @cached_property
    def paths(self) -> dict[str, Way]:
        """The states that an event can be addressed to."""
        return {path_of(way): way for way in ways(self.chart)}

    def way_for(self, event: str) -> Way:
        """Empty if the event is for all."""
        address = split_address(event)[1]
        return self.paths.get(address, ()) if address else ()

    def grow(self, entries: int = 1) -> None:
        self._size += entries
        if self._size > self._capacity:
            self._empty()

    def add_route(self, signal: Signal) -> Route | None:
        """The route for a signal, or None if no state has a transition for it."""
        if isinstance(signal, Timer):
            found: Iterable[Transition] = signal.transitions
        else:
            keys = descriptors_of(signal) if isinstance(signal, str) else [signal]
            found = {t for key in keys for t in self._by_signal.get(key, ())}
        way = self.way_for(signal) if isinstance(signal, str) else ()
        if way:
            found = self._takers(found, split_address(str(signal))[0], way)
        self.grow()
        route = None
        if found:
            # The library never sees a user's event name: it would refuse some.
            route = Route(next(self._names), self._machine, self, found, *way[:1])
            self._machine.events[route.name] = route
        self.routes[signal] = route
        return route

    def _takers(self, found: Iterable[Transition], name: str, way: Way) -> list[Transition]:
        """If the event is for a state of a child machine, the invoking state is its ancestor."""
        state, *further = way
        if not further:
            return [each for each in found if may_take(each, name, state)]
        above = (each for each in found if each.source.contains(state))
        return [each for each in above if not is_namesake(each.source, name)]

    def add_row(self, route: Route, configuration: Configuration) -> Row:
        row = Row(next(self._names), Choice(route.chains(configuration), self))
        route.machine.states[row.name] = row
        chains = row.choice.chains
        firsts = list({chain[0]: None for chain in chains})
        if len(chains) == 1 and not any(t.pick or t.hold for t in chains[0]):
            for transition in chains[0]:  # the library takes the first that is enabled
                route.add_transition(Candidate(row.name, [transition]))
        elif chains and not row.choice.holding and not any(t.guard or t.pick for t in firsts):
            route.add_transition(Candidate(row.name, firsts))
        elif chains:
            row.choice.source = row.name
            route.add_transition(row.choice)
        row.candidates = route.transitions[row.name]
        route.rows[route.key(configuration)] = row
        self.grow(1 + len(route.slots) // 16)
        return row

    def entry(self, state: State, targets: tuple[State, ...]) -> Plan:
        plan = self._entries.get((state, targets))
        if plan is None:
            plan = self._entries[state, targets] = plan_entry(semantics.entry_set(state, targets))
            self.grow()
        return plan

    def stop(self, configuration: Configuration) -> Plan:
        key = tuple(configuration)
        plan = self._stops.get(key)
        if plan is None:
            plan = self._stops[key] = plan_stop(configuration, self.chart.states)
            self.grow(1 + len(key) // 16)
        return plan


class _FlatMachine(transitions.Machine):
    """Without the library's queue, which all runs would share."""

    _process: Any = staticmethod(call)


class Route(transitions.Event):
    def __init__(
        self,
        name: str,
        machine: transitions.Machine,
        table: Table,
        found: Iterable[Transition],
        addressee: State | None = None,
    ) -> None:
        super().__init__(name, machine)
        self.addressee = addressee
        self.states = table.chart.states
        self.by_source: dict[State, list[Transition]] = defaultdict(list)
        domains = {addressee}  # the states whose slots a row depends on
        for transition in sorted(found, key=lambda transition: transition.index):
            self.by_source[transition.source].append(transition)
            targets = transition.source.children[:1] if transition.pick else transition.targets
            domains.add(semantics.transition_domain(Move(transition, tuple(targets))))
        self.source_slots = sorted({source.slot for source in self.by_source})
        changed = (range(domain.slot, domain.slot + domain.width) for domain in domains if domain)
        self.slots = sorted(set(self.source_slots).union(*changed))
        self.key: Callable[[Configuration], Hashable] = itemgetter(*self.slots)
        self.rows: dict[Hashable, Row] = {}

    def _trigger(self, event_data: transitions.EventData) -> bool:
        """The library's choice of the first enabled transition, less its callbacks and its log."""
        run: Any = event_data.model
        for candidate in run.state.candidates:  # noqa: SIM110 (a generator is slower)
            if candidate.attempt(run):
                return True
        return False

    def chains(self, configuration: Configuration) -> tuple[Chain, ...]:
        """For each active leaf in document order, what it can take. No chain comes twice."""
        lines = {
            self._sources_above(leaf): None
            for state in self._hearers(configuration)
            for leaf in semantics.leaves_below(configuration, self.states, state) or [state]
        }
        chains = (tuple(t for source in line for t in self.by_source[source]) for line in lines)
        return tuple(filter(None, chains))

    def _hearers(self, configuration: Configuration) -> Iterable[State]:
        """The outermost active states whose leaves are offered the signal."""
        if self.addressee is not None:
            return [self.addressee] * semantics.is_active(configuration, self.addressee)
        lines = (
            self._sources_above(self.states[configuration[slot]]) for slot in self.source_slots
        )
        return {sources[-1]: None for sources in lines if sources}

    def _sources_above(self, leaf: State) -> tuple[State, ...]:
        return tuple(state for state in (leaf, *leaf.ancestors()) if state in self.by_source)


class Row(transitions.State):
    name = ""  # a plain attribute, in place of the library's property

    def __init__(self, name: str, choice: Choice) -> None:
        self.name = name  # of all that the library gives a state, a row needs only this
        self.choice = choice
        self.candidates: list[Any] = []  # the library's list for this row
        self.is_idle = not choice.chains


class Candidate(transitions.Transition):
    def __init__(self, source: str, together: list[Transition]) -> None:
        self.source = self.dest = source  # the plan moves the run; the library never does
        self.moves = [Move(t, t.targets) for t in together]
        if len(together) > 1:
            self.moves = semantics.remove_conflicting_transitions(self.moves)
        self.guard = together[0].guard
        self.plan: Plan | None = None
        self.uses = 0
        self.attempt: Callable[[Interpreter], bool] = self._interpret

    def _interpret(self, run: Interpreter) -> bool:
        """Compiling costs as much as many steps, so it waits until the plan has had a few."""
        if self.guard is not None and not self.guard.evaluate(run):
            return False
        if self.plan is None:
            self.plan = plan_microstep(run.config, run.table.chart.states, self.moves)
        self.uses += 1
        if self.uses == _USES_BEFORE_COMPILING and run.table.compiles:
            self.attempt = self.plan.as_one_function(self.guard)
        run.perform(self.plan)
        return True


class Choice(transitions.Transition):
    def __init__(self, chains: tuple[Chain, ...], table: Table) -> None:
        self.chains = chains
        self.holding = tuple({t: None for chain in chains for t in chain if t.hold})
        self.table = table
        self.plans: dict[tuple[Move, ...], Plan] = {}

    def attempt(self, run: Interpreter) -> bool:
        return self.take(run, None)

    def explain(self, run: Interpreter, signal: str, decisions: list[Decision]) -> bool:
        considered = {t: Considered(t) for chain in self.chains for t in chain}
        decisions.append(Decision(run.prefix, signal, considered, run.event))
        return self.take(run, decisions[-1])

    def take(self, run: Interpreter, decision: Decision | None) -> bool:
        moves = select_transitions(run, self.chains, self.holding, decision)
        if not moves:
            return False
        plan = self.plans.get(moves)
        if plan is None:
            taken = semantics.remove_conflicting_transitions(moves)
            plan = self.plans[moves] = plan_microstep(run.config, self.table.chart.states, taken)
            self.table.grow(len(moves))
        if decision is not None:
            for move in plan.moves:
                decision.considered[move.transition].verdict = "taken"
        run.perform(plan)
        return True

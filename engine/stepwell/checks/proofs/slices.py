"""The part of a machine on which a promise depends. The rest is left out of its explorations.

A slice keeps whatever can change the values and states that it follows, or get in the way of a
transition that does. What is left out stands still, and all that it could do to the rest is
allowed for: the values and states that it changes are unknown, and it may make a step fail. A guard
that reads such a value goes both ways. A child machine is kept or left out whole.

A *loose* slice doesn't even keep what sends its internal events. They may then come at any time,
in any order and with any fields, each as a step of its own.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from stepwell.checks.lint.structure import moves_of
from stepwell.checks.proofs.relevance import Name, Relevance, reads
from stepwell.checks.proofs.safety import Fields, Safety
from stepwell.checks.proofs.symbols import Unknown
from stepwell.language.chart import Chart, Invoke, State, Timer, Transition
from stepwell.language.chart.model import descriptors_of
from stepwell.language.expressions import Block, Expression, Term
from stepwell.language.expressions.terms import KINDS
from stepwell.runtime.semantics import transition_domain

Part = State | Transition | Invoke  # a state is kept if it is known when it is active
ANY_EVENT = None  # in place of a name that is computed in a run

_CHANGES_BY_ITSELF = ("now", "elapsed", "plugin", "field", "event")


@dataclass(frozen=True)
class Slice:
    """`left_out` has states, transitions, timers, invocations, actions and picks."""

    left_out: frozenset[Hashable] = frozenset()
    is_loose: bool = False
    # All that follows from those two:
    hidden: frozenset[str] = frozenset()  # the paths of the states that are left out
    foreign: Mapping[str, Unknown] = field(default_factory=dict, compare=False)  # of the context
    heard: frozenset[str | None] = frozenset({ANY_EVENT})  # the keys that anything kept takes
    free: tuple[str | State | None, ...] = ()  # the signals that may come at any time
    risky: frozenset[Hashable] = frozenset()  # keys and transitions that run what may fail
    hides_events: bool = False  # an event may be handled unseen, and so become the last one
    hides_timers: bool = False

    def hears(self, event: str) -> bool:
        return _matches(event, self.heard)

    def may_fail_on(self, signal: object) -> bool:
        if isinstance(signal, str):
            return bool(self.risky) and _matches(signal, self.risky)
        return self.is_loose and isinstance(signal, Timer)


WHOLE = Slice()


class Slicer:
    def __init__(self, chart: Chart, params: dict[str, Any], relevance: Relevance) -> None:
        self._chart = chart
        self._relevance = relevance
        self._domains = {t: transition_domain(moves_of(t)[0]) for t in chart.transitions}
        self._by_path = {state.path: state for state in chart.states}
        self._invokers = {state.invoke: state for state in chart.states if state.invoke}
        self._within: dict[State | None, list[Transition]] = defaultdict(list)
        self._crossing: dict[State, set[Transition]] = defaultdict(set)
        # By a trigger's key, the transitions whose domain is "at" a state, or "under" it.
        self._groups: dict[Hashable, list[Transition]] = defaultdict(list)
        for transition, domain in self._domains.items():
            self._within[domain].append(transition)
            if domain:
                self._note_move(transition, domain)
        self._overlapping = _overlaps({key for t in chart.transitions for key in _trigger_keys(t)})
        self._writers: dict[Name, set[Part]] = defaultdict(set)
        self._senders: dict[str | None, set[Part]] = defaultdict(set)
        self._note_effects()
        self._safety = Safety(chart, params, {t: self._fields(t) for t in chart.transitions})

    def _note_move(self, transition: Transition, domain: State) -> None:
        for key in _trigger_keys(transition):
            self._groups[key, "at", domain].append(transition)
            for above in domain.ancestors():
                self._groups[key, "under", above].append(transition)
        # It looks like a way into or out of the states above and below its ends.
        for end in (transition.source, *transition.targets):
            end = end.parent if end.kind == "history" and end.parent else end
            for state in (*end.ancestors(), *self._chart.states[end.index : end.end]):
                if domain.contains(state) and state is not domain:
                    self._crossing[state].add(transition)

    def _note_effects(self) -> None:
        for state, holder, code in self._chart.code():
            for term in code.walk():
                if term.op == "assign":
                    self._writers["context", term.value].add(holder or state)
                elif term.op == "emit":
                    self._writers["emitted", _name_of(term)].add(holder or state)
                elif term.op == "send":
                    self._senders[_name_of(term)].add(holder or state)
        for invoke in self._invokers:
            for name in invoke.chart.emits:
                self._senders[name].add(invoke)
                if name not in invoke.private:
                    self._writers["emitted", name].add(invoke)

    def _fields(self, transition: Transition) -> Fields:
        """Those that it can count on: it takes one declared event, which nothing inside sends."""
        declared = self._chart.events or {}
        taken = [event for name, event in declared.items() if _matches(name, transition.events)]
        if len(taken) != 1 or "error" in transition.events or self._sending(transition.events):
            return {}
        return {
            name: KINDS.get(spec.type) if spec.required or spec.default is not None else None
            for name, spec in taken[0].fields.items()
        }

    # The values that matter

    def rings(self, names: set[Name]) -> list[frozenset[Name]]:
        """These names, with ever more of those that decide how they change."""
        alone = self._relevance.behind(names, short_of=("context", "field"))
        own = self._relevance.behind(names)
        compared = self._relevance.compared_with(own)
        states = {name for name in compared if name[0] == "active"}
        written = self._widened(compared - states) | states
        return [alone, own, compared, written, self._widened(written)]

    def _widened(self, names: frozenset[Name]) -> frozenset[Name]:
        """These names, and those that decide whether a transition changes one of them."""
        changing = {t for name in names for t in self._changing(name)}
        given: set[Hashable] = set()
        deciding = changing.union(*(self._rivals(each, given) for each in changing))
        found = {("active", t.source.path) for t in changing} | self._read_by(deciding)
        return self._relevance.behind(names | found)

    def cone(self, names: frozenset[Name]) -> frozenset[Name]:
        """These names, and all that decide anything in their slice."""
        while True:
            wider = self._relevance.behind(names | self._read_by(self._closure(names, False)))
            if wider == names:
                return names
            names = wider

    def _changing(self, name: Name) -> Iterator[Transition]:
        for part in self._changers(name):
            if isinstance(part, Transition):
                yield part
            elif isinstance(part, State):
                yield from self._crossing[part]

    def _changers(self, name: Name) -> Iterator[Part]:
        if name[0] == "active" and name[1] in self._by_path:
            yield self._by_path[name[1]]
        yield from self._writers.get(name, ())
        if name[0] == "emitted":
            yield from self._writers.get(("emitted", ANY_EVENT), ())

    def _read_by(self, parts: Iterable[Part]) -> set[Name]:
        """What decides whether, when and where to they go."""
        found: set[Name] = set()
        for part in parts:
            deciding: list[Expression | None] = []
            if isinstance(part, Transition):
                delays = (timer.delay for timer in part.source.timers if part in timer.transitions)
                deciding = [part.guard, part.hold, part.pick, *delays]
                found |= self._relevance.conditions(part.actions)
            elif isinstance(part, State):
                deciding = [part.parent.initial_pick if part.parent else None]
                found |= self._relevance.conditions(part.entry.followed_by(part.exit))
            else:
                found |= self._relevance.decisive_in(part.chart)
            found |= reads(expression.term for expression in deciding if expression)
        return found

    # The parts that matter

    def _closure(self, names: Iterable[Name], is_loose: bool) -> set[Part]:
        root = self._chart.root
        pending: list[Part] = [root, *_finals(root)]
        pending += [t for t in root.transitions if t.trigger == "done"] + self._within[root]
        pending += [part for name in names for part in self._changers(name)]
        if root.invoke or (root.kind == "parallel" and _finals(root)):
            pending += self._everything()  # it may end anywhere, with every exit action
        kept: set[Part] = set()
        given: set[Hashable] = set()
        while pending:
            if (part := pending.pop()) not in kept:
                kept.add(part)
                pending += self._needs(part, is_loose, given)
        return kept

    def _everything(self) -> list[Part]:
        return [*self._chart.states, *self._chart.transitions, *self._invokers]

    def _needs(self, part: Part, is_loose: bool, given: set[Hashable]) -> Iterator[Part]:
        """What many parts need alike is given once, and noted in `given`."""
        if isinstance(part, Invoke):
            yield self._invokers[part]
            yield from self._sending(_keys_of(part))
        elif isinstance(part, Transition):
            yield part.source
            yield from self._rivals(part, given)
            yield from () if is_loose else self._causes(part)
        elif (parent := part.parent) and parent not in given:
            given.add(parent)
            yield parent
            yield from parent.children  # to know when one is active is to know it of all
            yield from parent.histories
            yield from self._within[parent]

    def _causes(self, transition: Transition) -> Iterator[Part]:
        source = transition.source
        if transition.trigger == "on":
            yield from self._sending(transition.events)
        elif transition.trigger == "done":
            yield from _finals(source)
            yield from [source.invoke] if source.invoke else []
        elif transition.trigger == "always" and transition.guard:
            # It is tried after every transition, so what is left out must not be able to wake it.
            terms = list(transition.guard.walk())
            if transition.hold or any(term.op in _CHANGES_BY_ITSELF for term in terms):
                yield from self._everything()
            for name in reads([transition.guard.term]):
                yield from self._changers(name)

    def _sending(self, keys: Iterable[str | None]) -> set[Part]:
        keys = frozenset(keys)
        sent = (name for name in self._senders if keys and (not name or _matches(name, keys)))
        return {part for name in sent for part in self._senders[name]}

    def _rivals(self, transition: Transition, given: set[Hashable]) -> Iterator[Transition]:
        """Those that one signal may enable with it, and that can then keep it from being taken."""
        source, domain = transition.source, self._domains[transition]
        keys = {key for own in _trigger_keys(transition) for key in self._overlapping[own]}
        for state in self._chart.states[source.index : source.end]:
            for other in state.transitions:
                is_tried_first = state is not source or other.index <= transition.index
                if is_tried_first and not keys.isdisjoint(_trigger_keys(other)):
                    yield other
        nesting = [("under", domain)]  # such transitions collide
        nesting += [("at", each) for each in (domain, *domain.ancestors())] if domain else []
        for key in keys:
            yield from key.transitions if isinstance(key, Timer) else ()
            for group in {(key, *where) for where in nesting} - given:
                given.add(group)
                yield from self._groups[group]

    # The slice

    def slice(self, names: Iterable[Name], is_loose: bool = False) -> Slice | None:
        """None if a loose one is wanted, but the names depend on a child or on no signal."""
        chart, kept = self._chart, self._closure(names, is_loose)
        children = [invoke for invoke in self._invokers if invoke in kept]
        if is_loose and children:
            return None
        rest = [part for part in self._everything() if part not in kept]
        states = [part for part in rest if isinstance(part, State)]
        transitions = [t for t in chart.transitions if t in kept]
        timers = [t for s in chart.states for t in s.timers if kept.isdisjoint(t.transitions)]
        keys = {key for transition in transitions for key in transition.events}
        free = self._free(transitions, keys) if is_loose else []
        if is_loose and not free:
            return None
        if not rest and not is_loose:
            return WHOLE
        actions = [action for s in states for action in (*s.entry.actions, *s.exit.actions)]
        picks = [s.initial_pick for s in chart.states if kept.isdisjoint(s.children)]
        is_steady = not is_loose and all(map(self._is_safe, [*rest, *timers]))
        return Slice(
            frozenset([*rest, *timers, *actions, *filter(None, picks)]),
            is_loose,
            frozenset(state.path for state in states),
            foreign={
                name: Unknown(kind)
                for name, kind in self._safety.kinds.items()
                if not kept.issuperset(self._writers.get(("context", name), ()))
            },
            heard=frozenset(keys.union(*map(_keys_of, children))),
            free=tuple(dict.fromkeys([*free, *["error"] * ("error" in keys and not is_steady)])),
            risky=frozenset(() if is_steady else self._risky(transitions, rest, timers)),
            hides_events=is_loose or any(isinstance(part, Transition) for part in rest),
            hides_timers=is_loose or bool(timers) or len(children) < len(self._invokers),
        )

    def _free(self, kept: list[Transition], keys: set[str]) -> list[str | State | None]:
        sent = [name for name in self._senders if name and _matches(name, keys)]
        return [
            *sent,
            *(sorted(keys) if ANY_EVENT in self._senders else ()),
            *(t.source for t in kept if t.trigger == "done" and t.source.parent),
            *(None for t in kept if t.trigger == "always"),
        ]

    def _is_safe(self, part: Part | Timer) -> bool:
        """Whether it can neither fail nor keep a step from settling."""
        if isinstance(part, Timer):
            return self._safety.is_a_safe_delay(part.delay)
        if isinstance(part, Invoke):
            return False
        if isinstance(part, State):
            code: list[Expression | Block | None] = [part.entry, part.exit]
            is_plain, holder = not (part.parent and part.parent.initial_pick), None
        else:
            code = [part.guard, part.actions]
            is_plain = part.trigger in ("on", "after") and not part.pick
            is_plain &= not part.hold or self._safety.is_a_safe_delay(part.hold)
            holder = part
        return is_plain and all(self._safety.is_safe(each, holder) for each in code if each)

    def _risky(
        self, kept: list[Transition], rest: list[Part], timers: list[Timer]
    ) -> Iterator[Hashable]:
        places = [timer.state for timer in timers]
        for part in rest:
            if isinstance(part, State):
                places.append(part)
            elif isinstance(part, Invoke):
                places.append(self._invokers[part])
                yield from _keys_of(part)
            else:
                yield from part.events
                yield from kept if part.trigger in ("always", "done") else ()
        for transition in kept:
            domain = self._domains[transition]
            if domain and any(map(domain.contains, places)):
                yield transition


def _name_of(statement: Term) -> str | None:
    name = statement.args[0]
    return name.value if name.op == "const" else ANY_EVENT


def _keys_of(invoke: Invoke) -> Iterable[str | None]:
    return [ANY_EVENT] if invoke.chart.events is None else invoke.chart.events


def _matches(event: str, keys: Any) -> bool:
    return ANY_EVENT in keys or any(key in keys for key in descriptors_of(event))


def _trigger_keys(transition: Transition) -> Iterable[Hashable]:
    source = transition.source
    if transition.trigger == "after":
        return [timer for timer in source.timers if transition in timer.transitions]
    return {"on": transition.events, "always": [None], "done": [source]}[transition.trigger]


def _overlaps(keys: Collection[Hashable]) -> dict[Hashable, set[Hashable]]:
    """For each key, those that one signal can match along with it."""
    found = {key: {key} for key in keys}
    for key in keys:
        for wider in descriptors_of(key) if isinstance(key, str) else ():
            if wider in found:
                found[key].add(wider)
                found[wider].add(key)
    return found


def _finals(state: State) -> list[State]:
    """The final states by which it can be done."""
    if state.kind != "parallel":
        return [child for child in state.children if child.kind == "final"]
    regions = [[child] if child.kind == "final" else _finals(child) for child in state.children]
    return [final for region in regions for final in region] if all(regions) else []

"""`always` transitions that never stop, or that wait for a time at which nobody looks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from stepwell.checks.lint.finding import Finding
from stepwell.checks.lint.guards import implies, is_unconditional
from stepwell.language.chart import Chart, State, Transition
from stepwell.language.expressions import Block
from stepwell.runtime import semantics
from stepwell.runtime.semantics import Move


class _Hop(NamedTuple):
    """An `always` as one leaf takes it."""

    transition: Transition
    rivals: list[Transition]  # those that are tried before it
    to: State | None
    actions: list[Block]


def cycles(chart: Chart) -> Iterator[Finding]:
    """Cycles under one condition at most, in which nothing changes what a guard reads."""
    hops = {state: list(_hops(state)) for state in chart.states if state.kind == "atomic"}
    starts: dict[Hashable, list[tuple[State, Transition]]] = defaultdict(list)  # by condition
    for leaf, ways in hops.items():
        for hop in ways:
            starts[_condition(hop.transition)].append((leaf, hop.transition))
    reported: set[frozenset[Transition]] = set()
    for alike in starts.values():
        for cycle in _cycles_from(alike, hops):
            members = frozenset(hop.transition for hop in cycle.values())
            if members not in reported and not _can_stop(cycle, chart):
                reported.add(members)
                leaves = [*cycle, next(iter(cycle))]
                message = (
                    f"the eventless cycle {' -> '.join(leaf.path or '/' for leaf in leaves)} never "
                    "settles; give one transition a guard that the cycle makes false"
                )
                yield Finding("eventless-cycle", message, cycle[leaves[0]].transition.at, leaves[0])


def _condition(transition: Transition) -> Hashable:
    if is_unconditional(transition):
        return None
    return transition.guard.term.form() if transition.guard else transition


def _comes_with(transition: Transition, enabled: Transition) -> bool:
    if transition is enabled or is_unconditional(transition):
        return True
    own, known = transition.guard, enabled.guard
    return bool(own and known and implies(known.term, own.term))


def _hops(leaf: State) -> Iterator[_Hop]:
    chain = [t for s in (leaf, *leaf.ancestors()) for t in s.transitions if t.trigger == "always"]
    for place, transition in enumerate(chain):
        to: State | None = None if transition.pick else leaf
        actions = [transition.actions]
        if domain := semantics.transition_domain(Move(transition, transition.targets)):
            entered = list(semantics.entry_set(domain, transition.targets))
            states = [state for state in entered if isinstance(state, State)]
            actions += [state.entry for state in states]
            actions += [s.exit for s in (leaf, *leaf.ancestors()) if not s.contains(domain)]
            to = states[-1] if len(states) == len(entered) else None
        yield _Hop(transition, chain[:place], to, actions)


def _cycles_from(
    starts: list[tuple[State, Transition]], hops: dict[State, list[_Hop]]
) -> Iterator[dict[State, _Hop]]:
    """Each start is a leaf, with a transition that is taken to be enabled."""
    visited: set[State] = set()
    leaf: State | None
    for leaf, enabled in starts:
        walked: dict[State, _Hop] = {}
        while leaf and leaf not in visited:
            visited.add(leaf)
            taken = (hop for hop in hops.get(leaf, ()) if _comes_with(hop.transition, enabled))
            if hop := next(taken, None):
                walked[leaf], leaf = hop, hop.to
        if leaf in walked:
            yield dict(list(walked.items())[list(walked).index(leaf) :])


def _can_stop(cycle: dict[State, _Hop], chart: Chart) -> bool:
    in_play = [t for hop in cycle.values() for t in (*hop.rivals, hop.transition)]
    blocks = [block for hop in cycle.values() for block in hop.actions]
    if any(above.kind == "parallel" for leaf in cycle for above in leaf.ancestors()):
        blocks = [code for _, _, code in chart.code() if isinstance(code, Block)]  # any region's
    assigned = {term.value for block in blocks for term in block.terms if term.op == "assign"}
    return any(transition.hold for transition in in_play) or any(
        term.op in ("plugin", "active", "elapsed")
        or (term.op == "const" and term is transition.guard.term and not term.value)
        or (term.op == "context" and term.value in assigned)
        for transition in in_play
        if transition.guard
        for term in transition.guard.walk()
    )


def tests_of_time(chart: Chart) -> Iterator[Finding]:
    """A state that decides as it is entered, or that a timer keeps waking, may test the time."""
    for state in chart.states:
        eventless = [t for t in state.transitions if t.trigger == "always"]
        wakes_itself = any(t.trigger == "after" and state in t.targets for t in state.transitions)
        if wakes_itself or any(map(is_unconditional, eventless)):
            continue
        for transition in eventless:
            terms = transition.guard.walk() if transition.guard else ()
            words = [term.op for term in terms if term.op in ("now", "elapsed")]
            if words or transition.hold:
                message = (
                    f"this `always` tests time with `{(words or ['for'])[0]}`, but is looked at "
                    "only after a transition, not as time passes; use `after`"
                )
                at = transition.guard.at if words and transition.guard else transition.at
                yield Finding("time-in-always", message, at, state)

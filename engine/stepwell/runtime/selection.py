"""Choose among the transitions of the active states, region by region."""

from __future__ import annotations

from typing import TYPE_CHECKING

from stepwell.errors import StepError
from stepwell.language.chart import Transition
from stepwell.runtime.explain import Decision
from stepwell.runtime.semantics import Move

if TYPE_CHECKING:
    from stepwell.runtime.interpreter import Interpreter

Chain = tuple[Transition, ...]  # what one leaf can take: its own, then each ancestor's


def select_transitions(
    run: Interpreter, chains: tuple[Chain, ...], holding: Chain, decision: Decision | None
) -> tuple[Move, ...]:
    """The first enabled transition of each chain. A guard runs once at most.

    Those in `holding` have a `for`. Their guards are looked at even if an earlier transition
    wins, because a guard must be true at every matching event to count as having held.
    """
    passed: dict[Transition, bool] = {}
    chosen: dict[Transition, None] = {}
    for chain in chains:
        for transition in chain:
            if transition not in passed:
                passed[transition] = _passes(run, transition, decision)
            if passed[transition] and (not transition.hold or _has_held(run, transition, decision)):
                chosen[transition] = None
                break
    for transition in holding:
        holds = passed[transition] if transition in passed else _passes_unasked(run, transition)
        if not holds:
            run.release((transition,))
        elif transition not in run.holds:
            run.holds = {**run.holds, transition: run.world.now}
    return tuple([_move(run, transition, decision) for transition in chosen]) if chosen else ()


def _move(run: Interpreter, transition: Transition, decision: Decision | None) -> Move:
    if not transition.pick:
        return Move(transition, transition.targets)
    notes = decision.considered[transition].pick_notes if decision else None
    return Move(transition, (run.pick(transition.source, transition.pick, notes),))


def _passes(run: Interpreter, transition: Transition, decision: Decision | None) -> bool:
    guard = transition.guard
    if decision is None:
        return guard is None or bool(guard.evaluate(run))
    considered = decision.considered[transition]
    considered.verdict = "failed"
    passes = guard is None or bool(guard.evaluate_noting(run, considered.notes))
    considered.verdict = "preempted" if passes else "false"  # until it is seen to be taken
    return passes


def _passes_unasked(run: Interpreter, transition: Transition) -> bool:
    """A guard may rely on those before it being false, so here its failure only means no."""
    try:
        return _passes(run, transition, None)
    except StepError:
        return False


def _has_held(run: Interpreter, transition: Transition, decision: Decision | None) -> bool:
    assert transition.hold is not None
    needed, now = run.seconds(transition.hold), run.world.now
    held = round(now - run.holds.get(transition, now), 6)
    enough = needed is not None and held >= round(needed, 6)
    if decision is not None:
        considered = decision.considered[transition]
        considered.held, considered.needed = held, needed
        considered.verdict = "preempted" if enough else "holding"
    return enough

"""Transitions that are never taken, or that do more than they say."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from stepwell.chart import Chart, State, Transition
from stepwell.chart.model import descriptors_of
from stepwell.expressions import Term
from stepwell.lint.finding import Finding
from stepwell.lint.structure import moves_of
from stepwell.runtime import semantics

_SIGNS = {">": 1, ">=": 1, "<": -1, "<=": -1}


def is_unconditional(transition: Transition) -> bool:
    guard = transition.guard
    return not transition.hold and (not guard or (guard.term.op == "const" and guard.term.value))


def meaning(term: Term) -> Hashable:
    """Equal for two terms that say the same, wherever they were written."""
    return term.op, term.value, tuple(map(meaning, term.args))


def shadowed(chart: Chart) -> Iterator[Finding]:
    for state in chart.states:
        earlier: dict[Hashable, list[Transition]] = {}
        leaves_at_once = _leaves_at_once(state)
        for transition in state.transitions:
            signals = transition.events or [(transition.trigger, transition.key)]
            winners = [_winner(transition, signal, earlier) for signal in signals]
            why = None
            if all(winners) and winners[0]:
                why = f"the one on line {winners[0].at.line} always wins; put this one first"
                why += "" if winners[0].guard else ", or give that one a guard"
            elif leaves_at_once and transition.trigger in ("on", "after"):
                why = f"the `always` on line {leaves_at_once.at.line} leaves the state first"
            if why:
                message = f"the transition '{transition}' is shadowed: {why}"
                yield Finding("shadowed-transition", message, transition.at, state)
            for signal in signals:
                earlier.setdefault(signal, []).append(transition)


def _winner(
    transition: Transition, signal: Hashable, earlier: dict[Hashable, list[Transition]]
) -> Transition | None:
    """A machine may well override what it includes, so only rivals in one file count."""
    keys = descriptors_of(signal) if isinstance(signal, str) else [signal]
    rivals = (rival for key in keys for rival in earlier.get(key, ()))
    return next(
        (r for r in rivals if r.at.file == transition.at.file and _covers(r, transition)), None
    )


def _covers(first: Transition, second: Transition) -> bool:
    if is_unconditional(first):
        return True
    if first.hold or not first.guard or not second.guard:
        return False
    is_pure = all(term.op != "plugin" for term in first.guard.walk())
    return is_pure and _implies(second.guard.term, first.guard.term)


def _implies(strong: Term, weak: Term) -> bool:
    if meaning(strong) == meaning(weak):
        return True
    if strong.op == "and":
        return any(_implies(part, weak) for part in strong.args)
    if weak.op == "or":
        return any(_implies(strong, part) for part in weak.args)
    if strong.op not in _SIGNS or _SIGNS[strong.op] != _SIGNS.get(weak.op):
        return False
    (subject, far), (other, near) = strong.args, weak.args
    if meaning(subject) != meaning(other) or any(
        limit.op != "const" or limit.kind != "number" for limit in (far, near)
    ):
        return False
    beyond = (far.value - near.value) * _SIGNS[strong.op]
    return bool(beyond > 0 or (beyond == 0 and "=" in weak.op))


def _leaves_at_once(state: State) -> Transition | None:
    """An `always` that is sure to take the machine out of a leaf, if all others do so too."""
    for transition in state.transitions if state.kind == "atomic" else ():
        if transition.trigger == "always":
            if not transition.targets or state in transition.targets:
                return None
            if is_unconditional(transition):
                return transition
    return None


def restarted_regions(chart: Chart) -> Iterator[Finding]:
    """To name the parallel state itself, or a state in each region, is to ask for a restart."""
    for transition in chart.transitions:
        source, move = transition.source, moves_of(transition)[0]
        domain = semantics.transition_domain(move)
        for parallel in source.ancestors():
            if parallel.kind != "parallel" or not domain or not domain.contains(parallel):
                continue
            spans = [t.parent if t.kind == "history" and t.parent else t for t in move.targets]
            if not all(span is not parallel and parallel.contains(span) for span in spans):
                continue
            others = [r.name for r in parallel.children if not any(map(r.contains, spans))]
            if not others:
                continue
            stays = all(span is not source and source.contains(span) for span in spans)
            advice = "add `internal: true`" if stays else "stay inside one region, or send an event"
            message = (
                f"the transition '{transition}' also restarts the sibling "
                f"region{'s' * (len(others) > 1)} {', '.join(others)}; {advice}"
            )
            yield Finding("restarts-regions", message, transition.at, source)
            break

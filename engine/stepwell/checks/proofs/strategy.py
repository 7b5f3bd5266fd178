"""Which explorations to try for a promise, and how to share the work among them.

No one exploration suits every machine, so several take turns. Those that cover every run go from
rough to fine, since a rough one ends soonest: first the slice that the promise depends on, with
only its own values, then with those that decide how they change, and last the whole machine.
Beside them, searches look for a real run: breadth first, so that it is a shortest one, and then
roaming, for one that lies too deep for that.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from stepwell.checks.proofs.doubts import why_undecided
from stepwell.checks.proofs.graph import Graph, WorkLeft
from stepwell.checks.proofs.judges import BY_KIND, Judge
from stepwell.checks.proofs.linear import TooHardError
from stepwell.checks.proofs.relevance import CLOCK, Name, reads
from stepwell.checks.proofs.replays import replay
from stepwell.checks.proofs.slices import WHOLE, Slice
from stepwell.checks.proofs.subject import Precision, Subject
from stepwell.checks.proofs.traces import Trace
from stepwell.checks.proofs.verdict import PromiseVerdict
from stepwell.errors import StepwellError, printable, suggest
from stepwell.language.chart.model import Promise, PromiseKind

if TYPE_CHECKING:
    from stepwell.runtime.machine import Machine

DEFAULT_BOUND = 40_000

_TURN = 50
_COARSE_PACE = 8  # a coarse graph soon ends or is given up, and most proofs need no other
_HEAD_START = 0.025  # of the bound: for so long, a lane has that pace
_LEAD_OF_LOOSE = _HEAD_START / 4  # a loose slice that proves anything mostly does so early
_PATIENCE = 8
_ONE_RUN_DECIDES = ("never", "can_reach")

# For each kind of lane, how late it starts (as a share of the bound) and how fast it then goes. The
# kinds are: covering, searching, roaming, and searching for a failure or a quirk of rounding.
_SHARES: dict[PromiseKind, list[tuple[float, float]]] = {
    "never": [(0, 1), (0, 1), (0.1, 1), (0.1, 0.5)],
    "can_reach": [(0, 0.3), (0, 0.5), (0.005, 1), (0.2, 0.5)],
    "can_always_reach": [(0, 1), (0.6, 2), (0.7, 2), (0.7, 1)],
    "ends": [(0, 1), (0.2, 1), (0.4, 1), (0.4, 0.5)],
}


def verify(
    machine: Machine, bound: int = DEFAULT_BOUND, names: Sequence[str] | None = None
) -> Iterator[PromiseVerdict]:
    """A verdict for each promise, or each one named. `bound` is the work allowed for each."""
    known = [promise.name for promise in machine.chart.promises]
    for name in names or ():
        if name not in known:
            raise StepwellError(printable(f"unknown promise '{name}'{suggest(name, known)}"))
    if places := [place for place, name in enumerate(known) if names is None or name in names]:
        yield from map(_Prover(Subject(machine), bound).decide, places)


@dataclass
class _Lane:
    """Explorations that are tried one after another."""

    precisions: list[Precision]
    pace: float
    roams: bool = False
    spent: float = 0
    studied_at: int = 10  # nodes

    def __post_init__(self) -> None:
        self.precisions = list(dict.fromkeys(self.precisions))

    def is_open(self, tried: Iterable[Graph]) -> bool:
        """Floats are sampled only once a search has met something that it could not solve."""
        return bool(self.precisions) and (
            not self.precisions[0].samples_floats or any(graph.obstacle for graph in tried)
        )


class _Plan:
    """The explorations that suit one promise."""

    def __init__(self, subject: Subject, promise: Promise) -> None:
        self._subject = subject
        self._kind = promise.kind
        relevance, slicer = subject.relevance, subject.slicer
        promised = reads([promise.expression.term] if promise.expression else [])
        promised |= {("active", promise.state.path)} if promise.state else set()
        self._own = relevance.behind(promised)
        self._rings = slicer.rings(promised)
        self._fine = Precision(relevance.behind(self._own | relevance.decisive), patience=_PATIENCE)
        # A value that decides nothing can still make a step fail, and a failure can matter.
        self._whole = replace(self._fine, names=relevance.behind(self._own | relevance.everything))
        self._cone, self._cone_names = self._fine, self._fine.names
        if promise.kind != "ends":  # for which every transition counts
            self._cone_names = names = slicer.cone(self._own)
            cut = slicer.slice(names) or WHOLE
            # No way to a state is sure if a step on it may fail in what is left out.
            if promise.kind != "can_always_reach" or not cut.risky:
                self._cone = Precision(names, cut, _PATIENCE)

    def lanes(self, bound: int) -> list[_Lane]:
        cone, fine, whole = (
            replace(each, patience=None, is_search=True, merges=self._kind in _ONE_RUN_DECIDES)
            for each in (self._cone, self._fine, self._whole)
        )
        covering, searching, roaming, for_quirks = (
            partial(_Lane, pace=pace, spent=delay * bound) for delay, pace in _SHARES[self._kind]
        )
        later = partial(covering, spent=_HEAD_START * bound)
        loose, tight = self._rough(is_loose=True), self._rough(is_loose=False)
        has_timers = any(state.timers for chart in self._subject.charts for state in chart.states)
        timed = [
            replace(each, is_timed=True)
            for each in (*loose, *tight)
            if has_timers and (each.names, each.slice) != (cone.names, cone.slice)
        ]
        return [
            covering(loose),
            covering(tight, spent=_LEAD_OF_LOOSE * bound * bool(loose)),
            later(timed if self._kind in _ONE_RUN_DECIDES else []),
            (later if tight else covering)(self._exact()),
            searching([fine]),
            searching([cone] if cone.slice != WHOLE else []),
            roaming([cone, fine], roams=True),
            for_quirks([whole]),
            for_quirks([replace(cone, samples_floats=True)]),
        ]

    def onward(self) -> list[Precision]:
        """For showing what cannot follow a real run."""
        rough = self._coarse(self._own - CLOCK, self._cone.slice)
        return list(dict.fromkeys([rough, self._cone, self._fine, self._whole]))

    def _rough(self, is_loose: bool) -> list[Precision]:
        """A coarse graph is seldom sure of any edge, so it can only show what cannot happen."""
        slicer = self._subject.slicer
        rings, cone = self._rings, self._cone_names
        unfielded = frozenset(name for name in cone if name[0] != "field")
        if self._kind == "ends" and not is_loose:
            context = self._subject.chart.context
            counters = frozenset(("context", n) for n in context if type(context[n]) is int) & cone
            return [
                self._coarse(names - CLOCK, WHOLE) for names in (self._own, counters, unfielded)
            ]
        if self._kind not in _ONE_RUN_DECIDES:
            return []
        found = []
        for names in dict.fromkeys([*rings[:-1], unfielded, rings[-1], cone]):
            cut = slicer.slice(names, is_loose)
            if cut and cut.is_loose == is_loose:
                found += [self._coarse(names - CLOCK, cut), self._coarse(names, cut)]
        return found

    def _coarse(self, names: frozenset[Name], cut: Slice) -> Precision:
        return Precision(names, cut, _PATIENCE, is_coarse=True, is_timed=False)

    def _exact(self) -> list[Precision]:
        cone, fine, whole = self._cone, self._fine, self._whole
        first = []
        if self._kind == "ends":
            first = [replace(fine, is_lenient=True)]
        elif self._kind == "can_always_reach" and self._subject.machine.plugins:
            # Their results may lead there whatever the context is.
            first = [replace(cone, names=frozenset(n for n in cone.names if n[0] != "context"))]
        patient = [replace(cone, patience=64), replace(whole, patience=512)]
        return [*first, cone, fine, whole, *patient]


class _Prover:
    def __init__(self, subject: Subject, bound: int) -> None:
        self.subject = subject
        self.bound = bound
        self.graphs: dict[tuple[Precision, bool], Graph] = {}  # promises share them

    def decide(self, place: int) -> PromiseVerdict:
        budget = WorkLeft(self.bound)
        promise = self.subject.chart.promises[place]
        plan = _Plan(self.subject, promise)
        lanes = plan.lanes(self.bound)
        judge = BY_KIND[promise.kind](self.subject, place, plan.onward(), budget)
        if not self.subject.machine.plugins and (errors := replay(self.subject, Trace()).errors):
            return judge.verdict("undecided", f"the machine fails as it starts: {errors[0]}")
        if verdict := judge.at_sight():
            return verdict
        used: dict[Graph, None] = {}
        while budget.left > 0 and (open_lanes := [lane for lane in lanes if lane.is_open(used)]):
            lane = min(open_lanes, key=lambda lane: lane.spent)
            key = lane.precisions[0], lane.roams
            if key not in self.graphs:
                self.graphs[key] = Graph(self.subject, key[0], roams=lane.roams)
            used[graph := self.graphs[key]] = None
            before = budget.left
            try:
                verdict = self._take_turn(lane, graph, judge)
            except TooHardError:
                lane.precisions.pop(0)
            else:
                if verdict:
                    return verdict
            is_favoured = graph.precision.is_coarse and lane.spent < _HEAD_START * self.bound
            pace = lane.pace * (_COARSE_PACE if is_favoured else 1)
            lane.spent += (before - budget.left) / pace
        return judge.verdict(
            "undecided", judge.doubt or why_undecided(list(used), budget, self.bound)
        )

    def _take_turn(self, lane: _Lane, graph: Graph, judge: Judge) -> PromiseVerdict | None:
        budget = judge.budget
        until = budget.left - _TURN
        while budget.left > until and graph.grow(budget):
            pass
        if graph.failed_start and graph.covers_every_run and len(graph.nodes) == 1:
            reason = f"the machine fails as it starts: {graph.failed_start.message}"
            return judge.verdict("undecided", reason)
        verdict = judge.glance(graph)
        if not verdict and (graph.is_finished or len(graph.nodes) >= lane.studied_at):
            lane.studied_at = 3 * len(graph.nodes)
            verdict = judge.study(graph)
        is_spoilt = graph in judge.useless or graph.obstacle
        if graph.is_finished or (is_spoilt and not graph.precision.is_search):
            lane.precisions.pop(0)
            lane.studied_at = 10
        if verdict and lane.roams and verdict.result == "broken" and verdict.trace:
            return replace(verdict, reason=f"{verdict.reason}; there may be a shorter trace")
        return verdict

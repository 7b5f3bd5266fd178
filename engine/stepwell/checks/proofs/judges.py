"""For each kind of promise: what in a graph proves it, and what breaks it.

A proof needs a graph that covers every run. A counterexample needs no such thing, but it counts
only once the real engine has replayed it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from stepwell.checks.proofs import futures
from stepwell.checks.proofs.conditions import surely
from stepwell.checks.proofs.graph import Edge, Graph, Node, WorkLeft
from stepwell.checks.proofs.linear import System
from stepwell.checks.proofs.moves import SearchMove
from stepwell.checks.proofs.replays import Replayed, replay
from stepwell.checks.proofs.stepping import RAISES
from stepwell.checks.proofs.subject import Precision, Subject
from stepwell.checks.proofs.symbols import Call
from stepwell.checks.proofs.traces import Trace, traces_along
from stepwell.checks.proofs.verdict import PromiseVerdict, Result
from stepwell.errors import StepError
from stepwell.language.chart import Promise
from stepwell.language.expressions import Expression

if TYPE_CHECKING:
    from stepwell import Run, Step

_LAPS = 50
_LENIENCE = f"actions that decide nothing go on working, as they did for {_LAPS} laps"
_SUSPECTS = 6  # looked into at a time
_PARTS = 2  # of one node, since `!=` leaves one on either side
_SHARE_OF_A_SUSPECT = 0.3  # of the budget that is left
_NAMED_PLUGINS = 4


class Judge:
    """Reads graphs for the verdict on one promise."""

    def __init__(
        self, subject: Subject, place: int, precisions: Sequence[Precision], budget: WorkLeft
    ) -> None:
        self.subject = subject
        self.promise = subject.chart.promises[place]
        self.original: Promise = subject.machine.chart.promises[place]
        self.precisions = precisions  # those that can cover every run, the roughest first
        self.budget = budget
        self.useless: set[Graph] = set()  # they can no longer give a proof
        self.doubt: str | None = None  # what stands in the way of any proof
        self._seen: Counter[Graph] = Counter()

    def at_sight(self) -> PromiseVerdict | None:
        """What the chart shows without any exploration."""
        return None

    def glance(self, graph: Graph) -> PromiseVerdict | None:
        """Look at what is new in a graph."""
        return None

    def study(self, graph: Graph) -> PromiseVerdict | None:
        """Look at a graph as a whole."""
        raise NotImplementedError

    def verdict(
        self, result: Result, reason: str, trace: Trace | None = None, assumed: Iterable[str] = ()
    ) -> PromiseVerdict:
        trace = trace or Trace()
        working = (call for call, _ in trace.calls if call not in trace.steering)
        of_trace = [*_assuming("give certain results", trace.steering), *_working(working)]
        assumptions = list(dict.fromkeys([*of_trace, *assumed]))
        if assumptions:
            reason += f", assuming that {' and that '.join(assumptions)}"
        results = [
            {"call": _spelt(call), **({"raises": True} if r is RAISES else {"result": r})}
            for call, r in trace.calls
            if trace.steering
        ]
        return PromiseVerdict(self.original, result, reason, trace.rows, results, assumptions)

    def _is_clear(self, graph: Graph) -> bool:
        """Whether it has every run, and `glance` has found nothing in it."""
        return graph.covers_every_run and graph not in self.useless

    def _replays(
        self, graph: Graph, edges: Sequence[Edge], last: System | None = None, **sought: Any
    ) -> Iterator[tuple[Trace, Replayed]]:
        for trace in traces_along(graph, edges, last):
            self.budget.left -= 10 + 3 * len(edges)
            yield trace, replay(self.subject, trace, **sought)

    def _found(
        self,
        result: Result,
        reason: str,
        trace: Trace,
        replayed: Replayed,
        assumed: Iterable[str] = (),
    ) -> PromiseVerdict:
        if replayed.is_seen:
            del trace.rows[replayed.rows :]
        if replayed.errors:
            reason += " (a step fails on the way, so run it with --keep-going)"
        return self.verdict(result, reason, trace, assumed)

    def _onward(self, replayed: Replayed, precision: Precision) -> Iterator[Graph]:
        """The graph of what can follow a replay, again and again as it grows."""
        assert replayed.run is not None
        graph = Graph(self.subject, precision, self.subject.program.standing(replayed.run))
        floor, chunk = self.budget.left * (1 - _SHARE_OF_A_SUSPECT), 8
        while not graph.is_finished and self.budget.left > floor:
            for _ in range(chunk := 2 * chunk):
                if not graph.grow(self.budget) or self.budget.left <= floor:
                    break
            yield graph


class Never(Judge):
    def at_sight(self) -> PromiseVerdict | None:
        assert self.promise.expression is not None
        is_proved = self.subject.outline.rules_out(self.promise.expression.term)
        return self._proved() if is_proved else None

    def glance(self, graph: Graph) -> PromiseVerdict | None:
        first, self._seen[graph] = max(1, self._seen[graph]), len(graph.nodes)
        test = SearchMove("test", self.promise.expression)
        for node in graph.nodes[first:]:
            for way, went in enumerate(graph.mover.results(node.states, test)):
                self.budget.left -= went.step.work / 100
                if way and self.budget.left < 0:  # the promise itself can go many ways
                    self.useless.add(graph)
                if went.is_true or went.failure or went.obstacle or went.step.is_sampled:
                    self.useless.add(graph)
                if graph in self.useless and (
                    not graph.precision.is_search or self.budget.left < 0
                ):
                    return None
                if went.is_true or (went.failure and not self.doubt):
                    edges = [*node.approach(), Edge(node, node, test, tuple(went.step.made))]
                    if verdict := self._try(graph, edges):
                        return verdict
        return None

    def _try(self, graph: Graph, edges: list[Edge]) -> PromiseVerdict | None:
        for trace, replayed in self._replays(graph, edges, sought=self._is_true):
            if replayed.is_seen:
                when = "at the end of the trace" if replayed.rows else "from the start"
                return self._found("broken", f"`{self._text}` is true {when}", trace, replayed)
        return None

    def _is_true(self, run: Run, step: Step | None) -> bool:
        try:
            return bool(run.evaluate(self._condition, step))
        except StepError as error:
            self.doubt = f"`{self._text}` cannot be evaluated in some state: {error.message}"
            return False

    @cached_property
    def _condition(self) -> Expression:
        """For the real engine to evaluate."""
        own = self.original.expression
        assert own is not None
        return Expression(own.text, own.at, surely(own.term))

    @property
    def _text(self) -> str:
        assert self.promise.expression is not None
        return " ".join(self.promise.expression.text.split())

    def study(self, graph: Graph) -> PromiseVerdict | None:
        return self._proved(graph.trusted) if self._is_clear(graph) else None

    def _proved(self, trusted: Iterable[Call] = ()) -> PromiseVerdict:
        reason = f"`{self._text}` is false after every step of every run"
        return self.verdict("proved", reason, assumed=_working(trusted))


class CanReach(Judge):
    def at_sight(self) -> PromiseVerdict | None:
        return None if self.promise.state in self.subject.outline.states else self._broken()

    def glance(self, graph: Graph) -> PromiseVerdict | None:
        first, self._seen[graph] = self._seen[graph], len(graph.edges)
        goal = self.promise.state
        assert goal is not None
        for edge in graph.edges[first:]:
            if goal not in edge.entered and not edge.target.states.has_active(goal):
                continue
            self.useless.add(graph)
            if not graph.precision.is_search or self.budget.left < 0:
                return None
            edges = [*edge.source.approach(), edge]
            for trace, replayed in self._replays(graph, edges, sought=self._arrives):
                if replayed.is_seen:
                    return self._found("proved", f"a run reaches '{goal.path}'", trace, replayed)
        return None

    def _arrives(self, run: Run, step: Step | None) -> bool:
        changes = step.record() if step else ()
        return any(
            c.kind == "enter" and not c.within and c.state is self.original.state for c in changes
        )

    def study(self, graph: Graph) -> PromiseVerdict | None:
        return self._broken(graph.trusted) if self._is_clear(graph) else None

    def _broken(self, trusted: Iterable[Call] = ()) -> PromiseVerdict:
        assert self.promise.state is not None
        reason = f"no run reaches '{self.promise.state.path}'"
        return self.verdict("broken", reason, assumed=_working(trusted))


class CanAlwaysReach(Judge):
    def study(self, graph: Graph) -> PromiseVerdict | None:
        goal = self.promise.state
        assert goal is not None
        possible = futures.may_reach(graph, goal)
        sure = futures.sure_to_reach(graph, goal) if graph.is_finished else possible
        if graph.covers_every_run and sure.issuperset(graph.nodes[1:]):
            reason = f"'{goal.path}' can be reached from every state of every run"
            return self.verdict("proved", reason, assumed=self._needed_of_plugins(graph))
        if graph.precision.is_coarse:
            return None
        for node, part in islice(self._suspects(graph, possible, sure), _SUSPECTS):
            for trace, replayed in self._replays(graph, node.approach(), part):
                if proof := self._proof_of_loss(replayed):
                    trace, replayed, proof = self._shortened(trace, replayed, proof)
                    where = "the end of the trace" if trace.rows else "the start"
                    reason = f"no run reaches '{goal.path}' from {where}"
                    return self._found("broken", reason, trace, replayed, _working(proof.trusted))
        return None

    def _needed_of_plugins(self, graph: Graph) -> list[str]:
        """The least that they must do for the goal to be reached."""

        def is_enough(usable: futures.Test) -> bool:
            assert self.promise.state is not None
            found = futures.sure_to_reach(graph, self.promise.state, usable)
            return found.issuperset(graph.nodes[1:])

        if not any(e.plugins for e in graph.edges) or is_enough(lambda edge: not edge.plugins):
            return _working(graph.trusted)
        if is_enough(lambda edge: not edge.steering):
            return _working(graph.trusted.union(*(edge.plugins for edge in graph.edges)))
        return _cooperating(graph)

    def _suspects(
        self, graph: Graph, possible: set[Node], sure: set[Node]
    ) -> Iterator[tuple[Node, System | None]]:
        """First the nodes that have no way to the goal, then the parts of nodes that have none."""
        nodes = sorted(graph.nodes[1:], key=lambda node: node.rank)
        lost = [node for node in nodes if node not in possible]
        yield from ((node, None) for node in lost[: _SUSPECTS // 2])
        for node in (node for node in nodes if node in possible and node not in sure):
            onward = [e for e in node.edges if e.target in possible and e.target is not node]
            arriving = [edge for edge in node.edges if self.promise.state in edge.entered]
            parts = islice(futures.left_out(node, onward + arriving), _PARTS)
            yield from ((node, part) for part in parts)

    def _proof_of_loss(self, replayed: Replayed) -> Graph | None:
        """A graph of all that can follow, in which nothing reaches the goal."""
        goal = self.promise.state
        assert goal is not None
        for precision in self.precisions if replayed.run else ():
            for graph in self._onward(replayed, precision):
                if graph.nodes[0].states.has_active(goal):
                    return None
                if any(goal in edge.entered for edge in graph.edges):
                    break
                if graph.covers_every_run:
                    return graph
        return None

    def _shortened(
        self, trace: Trace, replayed: Replayed, proof: Graph
    ) -> tuple[Trace, Replayed, Graph]:
        while trace.rows:
            shorter = Trace(trace.rows[:-1], trace.calls, trace.steering)
            if not (found := self._proof_of_loss(earlier := replay(self.subject, shorter))):
                break
            trace, replayed, proof = shorter, earlier, found
        return trace, replayed, proof


class Ends(Judge):
    def study(self, graph: Graph) -> PromiseVerdict | None:
        if graph.covers_every_run and not graph.spinning and not any(futures.endless_cycles(graph)):
            reason = "every run takes only finitely many transitions"
            return self.verdict("proved", reason, assumed=_working(graph.trusted))
        if graph.precision.is_coarse:
            return None
        first, self._seen[graph] = self._seen[graph], len(graph.spinning)
        for edge in graph.spinning[first : first + 2]:
            self.budget.left -= 500  # the engine takes a while to give up
            for trace, replayed in islice(self._replays(graph, [*edge.source.approach(), edge]), 1):
                if verdict := self._spins(trace, replayed):
                    return verdict
        suspects = futures.edges_among(futures.sure_to_go_on(graph))
        if not suspects and graph.is_finished:  # only some of a node's states may go on
            suspects = [edge for cycle in futures.endless_cycles(graph) for edge in cycle]
        for approach, cycle in islice(futures.lassos(suspects), _SUSPECTS):
            for trace, replayed in self._replays(graph, [*approach, *cycle]):
                if verdict := self._spins(trace, replayed):
                    return verdict
                if replayed.run and (onward := self._goes_on(replayed, graph, approach, cycle)):
                    reason = f"a run can go round for ever: {', '.join(map(_told, cycle))}"
                    assumed = [*_cooperating(onward), *[_LENIENCE] * onward.was_lenient]
                    return self._found("broken", reason, trace, replayed, assumed)
        return None

    def _spins(self, trace: Trace, replayed: Replayed) -> PromiseVerdict | None:
        if replayed.is_endless:
            return self.verdict("broken", "a step goes on until the engine stops it", trace)
        return None

    def _goes_on(
        self, replayed: Replayed, graph: Graph, approach: list[Edge], cycle: list[Edge]
    ) -> Graph | None:
        """A growing log cannot be followed for ever, so its steps are only seen not to fail."""
        graphs = self._onward(replayed, graph.precision)
        onward = next((g for g in graphs if g.nodes[0] in futures.sure_to_go_on(g)), None)
        if onward is None or not onward.was_lenient:
            return onward
        laps = self._replays(graph, [*approach, *cycle * _LAPS])
        return onward if any(again.errors == replayed.errors for _, again in laps) else None


def _working(calls: Iterable[Call]) -> list[str]:
    return _assuming("do not fail", calls)


def _cooperating(graph: Graph) -> list[str]:
    """What it takes for a run to be able to follow any edge."""
    steering = {call for edge in graph.edges for call in edge.steering}
    called = graph.trusted.union(*(edge.plugins for edge in graph.edges))
    return [*_assuming("can always give any result", steering), *_working(called - steering)]


def _assuming(deed: str, calls: Iterable[Call]) -> list[str]:
    names = sorted({name for name, _ in calls})
    if len(names) > _NAMED_PLUGINS:
        names[_NAMED_PLUGINS:] = ["others"]
    return [f"plugins ({', '.join(names)}) {deed}"] if names else []


def _spelt(call: Call) -> str:
    return ".".join(filter(None, call))


def _told(edge: Edge) -> str:
    kind, what = edge.move
    if kind == "timer":
        return f"after {edge.source.states.timers[what][2].delay.text}"
    return what or kind


BY_KIND: dict[str, Callable[[Subject, int, Sequence[Precision], WorkLeft], Judge]] = {
    "never": Never,
    "can_reach": CanReach,
    "can_always_reach": CanAlwaysReach,
    "ends": Ends,
}

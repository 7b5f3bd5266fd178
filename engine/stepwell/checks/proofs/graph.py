"""The sets of states that an exploration has found, and the steps between them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from heapq import heappop, heappush
from typing import Any

from stepwell.checks.proofs import linear
from stepwell.checks.proofs.interpreting import FamilyStanding
from stepwell.checks.proofs.linear import System, TooHardError
from stepwell.checks.proofs.moves import Mover, MoveResult, SearchMove
from stepwell.checks.proofs.path import Choices
from stepwell.checks.proofs.states import Freezer, Frozen
from stepwell.checks.proofs.stepping import EndlessStepError, SymbolicStep
from stepwell.checks.proofs.subject import Precision, Subject
from stepwell.checks.proofs.symbols import Call, key_of
from stepwell.checks.proofs.widening import Place
from stepwell.errors import StepError
from stepwell.language.chart import State
from stepwell.language.expressions import Term

_TIMERS_PER_ROW = 32  # a timer takes no row of a trace, but must cost something, or it starves rows
_WAYS_WHEN_ROAMING = 60  # of one move
_WORK_PER_STEP = 40


@dataclass
class WorkLeft:
    """Work is counted in plain steps, not in seconds, so that a verdict is the same anywhere."""

    left: float

    def charge(self, result: MoveResult) -> None:
        self.left -= 1 + result.step.work / _WORK_PER_STEP


@dataclass(eq=False)
class Node:
    states: Frozen
    cost: int = 0
    way_in: Edge | None = None
    edges: list[Edge] = field(default_factory=list)
    # The moves that may leave these states as they are, or that were not followed to their end.
    stalling: set[SearchMove] = field(default_factory=set)
    is_explored: bool = False
    number: int = 0

    @property
    def rank(self) -> tuple[int, int]:
        return self.cost, self.number

    def approach(self) -> list[Edge]:
        edges, node = [], self
        while node.way_in:
            edges.append(node.way_in)
            node = node.way_in.source
        return edges[::-1]


@dataclass(eq=False)
class Edge:
    source: Node
    target: Node
    move: SearchMove
    choices: Choices
    moved: bool = False
    entered: frozenset[State] = frozenset()
    is_certain: bool = False
    system: System = linear.ANYTHING
    origins: dict[Place, Any] = field(default_factory=dict)
    plugins: frozenset[Call] = frozenset()  # it is taken only if they work
    steering: frozenset[Call] = frozenset()  # and only if these give certain results

    @cached_property
    def region(self) -> System | None:
        """The source's states that are sure to be able to take this edge."""
        if not self.is_certain:
            return None
        slots = frozenset(range(2 * self.source.states.variables))
        region, is_exact = linear.project(self.system, slots)
        return region if is_exact else None


class Graph:
    """It grows by the cheapest node first. One that `roams` goes where it has been least."""

    def __init__(
        self,
        subject: Subject,
        precision: Precision,
        start: FamilyStanding | None = None,
        roams: bool = False,
    ) -> None:
        self.subject = subject
        self.precision = precision
        self.mover = Mover(subject, precision)
        self.nodes: list[Node] = []
        self.edges: list[Edge] = []
        self.obstacle: str | None = None  # why some runs may be missing from it
        self.spinning: list[Edge] = []  # steps that may never settle
        self.failed_start: StepError | None = None
        self.was_lenient = False
        self.estimated: dict[int, Term] = {}  # by identity, since a term is slow to hash
        self.trusted: set[Call] = set()  # it lacks the runs in which these plugins fail
        self._roams = roams
        self._alike: dict[Hashable, list[Node]] = defaultdict(list)
        self._visits: Counter[Hashable] = Counter()
        self._queue: list[tuple[Any, int]] = []
        self._results = self._explore()
        self.is_finished = False
        first = Frozen()
        if start is not None:
            first = Freezer(SymbolicStep(subject, precision, first, ()), self.mover.widener).freeze(
                start
            )
        self._add(Node(first))

    @property
    def covers_every_run(self) -> bool:
        return self.is_finished and self.obstacle is None and not self.was_lenient

    def grow(self, budget: WorkLeft) -> bool:
        """Follow one more path. False if there is none."""
        try:
            result = next(self._results, None)
        except TooHardError as error:
            result, self.obstacle = None, str(error)
        if result is not None:
            budget.charge(result)
        self.is_finished = result is None
        return result is not None

    def _explore(self) -> Iterator[MoveResult]:
        while self._queue:
            node = self.nodes[heappop(self._queue)[1]]
            for move in self.mover.moves(node.states):
                for number, result in enumerate(self.mover.results(node.states, move)):
                    self._record(node, move, result)
                    yield result
                    if self._roams and number >= _WAYS_WHEN_ROAMING:
                        self.obstacle = "a step can go too many ways"
                        node.stalling.add(move)
                        break
                if move.kind == "wait" and _is_covered_by_waiting(node):
                    break
            node.is_explored = True

    def _record(self, node: Node, move: SearchMove, result: MoveResult) -> None:
        step = result.step
        edge = Edge(
            node, node, move, tuple(step.made), step.moved, step.entered, step.is_certain,
            step.system, result.origins, frozenset(step.plugins),
            frozenset(call for call, value in step.calls if step.is_steered(value)),
        )  # fmt: skip
        if result.obstacle or step.is_sampled:
            self.obstacle = self.obstacle or str(result.obstacle or "some values were only sampled")
        if step.spins or isinstance(result.obstacle, EndlessStepError):
            self.spinning.append(edge)
        self.was_lenient |= step.was_lenient
        self.trusted |= step.trusted
        self.estimated.update((id(term), term) for term in step.estimated)
        if move.kind == "start" and result.failure:
            self.failed_start = result.failure
        if step.may_fail or step.is_sampled or not (result.target or step.is_dead):
            node.stalling.add(move)
        if result.target:
            cost = node.cost + (_TIMERS_PER_ROW if move.kind == "event" else 1)
            known = self._covering(result.target, cost)
            edge.target = known or self._add(Node(result.target, cost, edge))
            node.edges.append(edge)
            self.edges.append(edge)

    def _covering(self, states: Frozen, cost: int) -> Node | None:
        for node in self._alike[states.key]:
            own, theirs = states.system, node.states.system
            if (node.cost <= cost or self._roams) and (
                own == theirs or (self.precision.merges and linear.lies_within(own, theirs))
            ):
                return node
        return None

    def _add(self, node: Node) -> Node:
        states = node.states
        self._alike[states.key].append(node)
        self.mover.widener.note(states.leaves, states.system, states.key)
        priority = self._familiarity(states) if self._roams else node.cost
        node.number = len(self.nodes)
        heappush(self._queue, (priority, node.number))
        self.nodes.append(node)
        return node

    def _familiarity(self, states: Frozen) -> tuple[int, int]:
        """How often its rarest feature has been seen. Of equals, the newest goes first."""
        features: list[Hashable] = [tuple(frame.config for frame in states.frames)]
        for frame in states.frames:
            for name, value in frame.context.items():
                trait = len(value) if isinstance(value, list | dict) else key_of(value)
                features.append((frame.route, frame.config, name, trait))
        self._visits.update(features)
        return min(self._visits[feature] for feature in features), -len(self.nodes)


def _is_covered_by_waiting(node: Node) -> bool:
    """Since a wait may take no time, what follows it often includes the node itself."""
    own = node.states
    return any(
        later.key == own.key
        and linear.lies_within(own.system, later.system)
        and not linear.lies_within(later.system, own.system)
        for later in (edge.target.states for edge in node.edges)
    )

"""What can happen next to a set of states, and every way in which each such move can go."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from stepwell.checks.proofs import inputs, linear
from stepwell.checks.proofs.arithmetic import sum_of
from stepwell.checks.proofs.interpreting import Family, FamilyStanding
from stepwell.checks.proofs.linear import Range, Sum, TooHardError
from stepwell.checks.proofs.path import Choices, DeadPathError
from stepwell.checks.proofs.relevance import CLOCK
from stepwell.checks.proofs.states import Freezer, Frozen
from stepwell.checks.proofs.stepping import SymbolicStep
from stepwell.checks.proofs.subject import Precision, Subject
from stepwell.checks.proofs.symbols import Number, Unknown
from stepwell.checks.proofs.widening import Place, Widener
from stepwell.errors import StepError


class SearchMove(NamedTuple):
    """`what` is an event's name, a timer's place in the queue, or the expression to test.

    A move that is `unasked` is a signal from what a slice leaves out, which no host can order.
    """

    kind: Literal["start", "event", "timer", "wait", "unasked", "test"]
    what: Any = None


@dataclass(eq=False)
class MoveResult:
    """One way that a move went. Without a target, the states are as they were."""

    step: SymbolicStep
    target: Frozen | None = None
    origins: dict[Place, Any] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)
    delay: Sum = field(default_factory=Sum)  # the time that passed before it
    is_true: bool = False  # of a test
    failure: StepError | None = None
    obstacle: TooHardError | None = None


class Mover:
    def __init__(self, subject: Subject, precision: Precision) -> None:
        self.subject = subject
        self.precision = precision
        self.widener = Widener(subject.relevance, precision.patience)
        cut = precision.slice
        unasked = [SearchMove("unasked", signal) for signal in cut.free]
        self._signals = [
            *(SearchMove("event", n) for n in subject.events if cut.hears(n)),
            *unasked,
        ]
        self._reads_clock = not precision.names.isdisjoint(CLOCK) or (
            precision.is_timed and (subject.has_holds or bool(unasked))
        )

    def moves(self, source: Frozen) -> list[SearchMove]:
        if not source.frames:
            return [SearchMove("start")]
        waiting = [SearchMove("wait")] * (self._reads_clock or bool(source.emitted))
        if source.is_done:
            return waiting
        timers = min(1, len(source.timers)) if self.precision.is_timed else len(source.timers)
        return [*waiting, *(SearchMove("timer", place) for place in range(timers)), *self._signals]

    def results(self, source: Frozen, move: SearchMove) -> Iterator[MoveResult]:
        """A path that turns out to be dead has a result too, without a target."""
        junctions: set[Hashable] | None = set() if self.precision.is_coarse else None
        pending: deque[Choices] = deque([()])
        while pending:
            result = self.follow(source, move, pending.popleft(), junctions)
            pending += result.step.others
            yield result

    def follow(
        self,
        source: Frozen,
        move: SearchMove,
        choices: Choices,
        junctions: set[Hashable] | None = None,
    ) -> MoveResult:
        step = SymbolicStep(self.subject, self.precision, source, choices, junctions)
        result = MoveResult(step)
        now = Number(sum_of(source.now), "time") if self.precision.has_clock else Unknown("number")
        family = Family(step, FamilyStanding(source.frames, source.timers, now))
        try:
            if self._make(move, source, family, result):
                freezer = Freezer(step, self.widener)
                result.target, result.origins = freezer.freeze(family.standing()), freezer.origins
        except DeadPathError:
            step.is_dead = True
        except TooHardError as error:
            result.obstacle = error
        return result

    def _make(self, move: SearchMove, source: Frozen, family: Family, result: MoveResult) -> bool:
        """Gives whether anything changed."""
        step = result.step
        try:
            self._play(move, source, family, result)
        except StepError as error:
            step.undo()
            result.failure = error
            return move.kind == "timer"
        if move.kind in ("event", "unasked") and not step.moved:
            holds = self.subject.has_holds and [f.holds for f in family.standing().frames]
            return bool(holds) and holds != [frame.holds for frame in source.frames]
        return move.kind != "test"

    def _play(self, move: SearchMove, source: Frozen, family: Family, result: MoveResult) -> None:
        step = result.step
        if move.kind in ("test", "unasked"):  # the last step is not over
            step.emitted = source.emitted
        elif move.kind != "start":
            self._pass_time(move, source, family, result)
        if move.kind == "start":
            step.failure_matters = False
            family.start()
        elif move.kind == "test":
            step.failure_matters = False
            result.is_true = family.may_be_true(move.what)
        elif move.kind == "timer":
            step.failure_matters |= self.precision.is_timed  # or else it might never have fired
            family.fire(move.what)
        elif move.kind == "event":
            result.data = inputs.event_data(step, self.subject.events[move.what])
            family.send(move.what, result.data)
        elif move.kind == "unasked":
            step.is_certain, step.may_fail = False, True
            family.send(move.what, None if move.what is None else inputs.event_data(step, None))

    def _pass_time(
        self, move: SearchMove, source: Frozen, family: Family, result: MoveResult
    ) -> None:
        step, now = result.step, sum_of(source.now)
        due = source.timers[0][0].sum if source.timers and self.precision.is_timed else None
        if due is not None and move.kind == "timer":
            result.delay = due.minus(now)
        elif due is not None or self._reads_clock:
            result.delay = step.number("time", Range(0), is_input=True).sum
            if due is not None:  # a timer that is due fires first, though a hidden one may tie
                is_early = not (move.kind == "wait" and step.slice.hides_timers)
                step.branch([linear.negative(now.plus(result.delay).minus(due), is_early)])
        else:
            return
        family.move_clock(Number(now.plus(result.delay), "time"))

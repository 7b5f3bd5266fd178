"""What a run hands back to its host."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from stepwell.errors import StepError, StepwellError
from stepwell.language.values import copy_value
from stepwell.runtime.explain import Decision, as_text
from stepwell.runtime.plans import RESUMED, Plan

if TYPE_CHECKING:
    from stepwell.language.chart import State, Transition
    from stepwell.runtime.interpreter import Interpreter


class Emit(NamedTuple):
    """Something that a machine told its host, and when."""

    name: str
    data: dict[str, Any]
    t: float


class Change(NamedTuple):
    """A state that a step exited or entered, or a transition that it took from that state."""

    kind: Literal["exit", "take", "enter"]
    within: tuple[State, ...]  # the states that invoke its machine, the outermost first
    state: State
    transition: Transition | None = None

    @property
    def path(self) -> str:
        return ".".join([state.path for state in (*self.within, self.state) if state.path])


class Step:
    """What happened in answer to one event, or as time passed.

    `event` is None at the start and when only time passed. `error` is set if the step failed and
    an `on: error` took over.
    """

    __slots__ = ("_data", "_decisions", "_trail", "emitted", "error", "event", "t")

    def __init__(
        self,
        t: float,
        event: str | None,
        data: dict[str, Any],
        emitted: list[Emit],
        trail: Sequence[tuple[Interpreter, Plan]] = (),
        decisions: Sequence[Decision] | None = None,
        error: StepError | None = None,
    ) -> None:
        self.t = t
        self.event = event
        self.emitted = emitted
        self.error = error
        self._data = data
        self._trail = trail
        self._decisions = decisions

    def __repr__(self) -> str:
        return f"Step(t={self.t}, event={self.event!r}, emitted={self.emitted})"

    @property
    def data(self) -> dict[str, Any]:
        """The event's fields, with defaults filled in."""
        data: dict[str, Any] = copy_value(self._data)
        return data

    @property
    def entered(self) -> list[str]:
        """The paths of the states that were entered, at every level, in the order of entry."""
        return [change.path for change in self.record() if change.kind == "enter"]

    @property
    def exited(self) -> list[str]:
        """The same for the states that were left. A run that ends leaves its last states."""
        return [change.path for change in self.record() if change.kind == "exit"]

    @property
    def handled(self) -> bool:
        """Whether a transition was taken for its event, and stands. Timers don't count."""
        is_taken = any(plan.moves for _, plan in self._trail)
        return is_taken and self.event is not None and self.error is None

    def record(self) -> list[Change]:
        """For tools: what it exited, took and entered, in order, in child machines too."""
        return list(_changes(iter(self._trail))) if self._trail else []

    def explain(self) -> str:
        """Which transitions were considered, their guards with values, and why the winner won."""
        return as_text(self.decisions())

    def explanation(self) -> list[dict[str, Any]]:
        """The same as JSON data."""
        return [decision.as_data() for decision in self.decisions()]

    def _with_emits(self, emitted: list[Emit]) -> Step:
        return Step(
            self.t, self.event, self._data, emitted, self._trail, self._decisions, self.error
        )

    def decisions(self) -> Sequence[Decision]:
        """For tools: what `explain` puts into words."""
        if self._decisions is None:
            raise StepwellError("only a run that was started with explain=True can explain a step")
        return self._decisions


def _changes(trail: Iterator[tuple[Interpreter, Plan]]) -> Iterator[Change]:
    for who, plan in trail:
        if plan is RESUMED:
            return
        for kind, what in plan.script:
            if kind == "call":
                yield from _changes(trail)
            elif kind == "take":
                yield Change(kind, who.within, what.source, what)
            else:
                yield Change(kind, who.within, what)


class _Joined(Step):
    __slots__ = ("main",)
    main: Step

    @property
    def handled(self) -> bool:
        return self.main.handled


def joined(steps: Sequence[Step], main: Step) -> Step:
    """One step with all that several did, under the time and event of `main`."""
    decisions = [decision for step in steps for decision in step._decisions or ()]
    whole = _Joined(
        main.t,
        main.event,
        main._data,
        [emit for step in steps for emit in step.emitted],
        [entry for step in steps for entry in step._trail],
        decisions if main._decisions is not None else None,
        next((step.error for step in reversed(steps) if step.error), None),
    )
    whole.main = main
    return whole

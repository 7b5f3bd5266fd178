"""One way through one step, with what all the machines on it share."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from stepwell import limits
from stepwell.checks.proofs.linear import TooHardError
from stepwell.checks.proofs.operations import Operations
from stepwell.checks.proofs.path import Choices, DeadPathError, Path
from stepwell.checks.proofs.symbols import (
    ANY,
    MISSING,
    Call,
    Facts,
    FailureError,
    Free,
    Unknown,
    key_of,
)

if TYPE_CHECKING:
    from stepwell.checks.proofs.states import Frozen
    from stepwell.checks.proofs.subject import Precision, Subject
    from stepwell.language.chart import State
    from stepwell.language.expressions import Term

RAISES = object()  # in place of a call's result

_LONG_STEP = 5  # microsteps, from which on a step is watched for a cycle
_MOST_WORK = 50_000  # for one step, which is about 3,000 plain microsteps


class EndlessStepError(TooHardError):
    """A step goes on and on without coming back to where it was."""


class SymbolicStep(Path):
    def __init__(
        self,
        subject: Subject,
        precision: Precision,
        source: Frozen,
        choices: Choices,
        junctions: set[Hashable] | None = None,
    ) -> None:
        super().__init__(choices, source.system, source.facts, source.variables)
        self.subject = subject
        self.precision = precision
        self.slice = precision.slice
        samples = subject.samples if precision.is_search else None
        self.operations = Operations(self, samples, precision.samples_floats)
        # Whether the last event may have, or lack, any field.
        self.is_open = subject.is_open or self.slice.hides_events
        self.calls: list[tuple[Call, Any]] = []
        self.plugins: set[Call] = set()  # it goes this way only if they work
        self.trusted: set[Call] = set()  # their failure would have led to other states
        self.values: dict[Hashable, Any] = {}  # of terms that were worked out before
        self.estimated: list[Term] = []  # what it could not follow exactly
        self.spins = False
        self.is_dead = False
        self.was_lenient = False
        # A failed event changes nothing, unless it is handled. A failed timer is spent.
        self.failure_matters = subject.handles_errors
        self.in_hold_guard = False
        self.is_supposing = False  # a run may never get to what is being evaluated
        self.is_failing = False
        self.member: Hashable = None  # the machine that is evaluating
        self._junctions = junctions  # where the other paths of this step have been
        self._spared: set[Hashable] = set()
        self._is_recovering = False
        self.undo()

    # What it has done

    def undo(self) -> None:
        """Forget what a rollback takes back."""
        self.moved = False  # a transition was taken
        self.entered: frozenset[State] = frozenset()  # of the states that promises name
        self.emitted: dict[str, Any] = {}  # of the emits that are followed, each one's data
        self._microsteps = 0

    def recover(self) -> None:
        self.undo()
        self._is_recovering = True

    def publish(self, name: str, data: Any) -> None:
        if name in self.precision.emits:
            earlier = self.emitted.get(name, [])
            later = earlier if isinstance(earlier, Unknown) else [*earlier, data]
            self.emitted = {**self.emitted, name: later}

    # Paths that meet

    def count_microstep(self) -> bool:
        """Gives whether it is worth asking, by `arrive`, if this place has been seen before."""
        self._microsteps += 1
        self.work += 4
        if self._microsteps > limits.MICROSTEPS or self.work > _MOST_WORK:
            raise EndlessStepError("one step goes on for too long to be followed")
        return self._microsteps > _LONG_STEP or self._may_join

    def arrive(self, machines: Any, visited: set[Hashable], is_top: bool) -> None:
        """End the path if it has gone round in a circle, or if another has been just here.

        Two paths join only if they know the same of every symbol, or else the one that goes on
        would stand for too few runs. And only at equal depth, or each could hide half of a cycle.
        """
        place = key_of([machines, self.moved, self.entered, self.emitted])
        if place in visited:
            self.spins, self.is_certain = True, False
            raise FailureError("this step never settles")
        visited.add(place)
        if self._junctions is not None and self._may_join and is_top:
            junction = place, self.knowledge(), self._is_recovering, self._microsteps
            if junction in self._junctions:
                raise DeadPathError
            self._junctions.add(junction)

    @property
    def _may_join(self) -> bool:
        return self._junctions is not None and bool(self.made) and not self.is_retracing

    # Failures

    def risk(self) -> None:
        if self.precision.is_lenient and self.operations.is_aside:
            self.was_lenient = True
        else:
            super().risk()

    def fails_here(self) -> bool:
        """A step is rolled back whole, so only a machine's first chance to fail needs following."""
        if self.precision.is_search:
            self.is_sampled = True
            return False
        return self._first_chance("estimate", self.failure_matters, certain=False)

    def _first_chance(self, cause: str, matters: bool, certain: bool) -> bool:
        key = cause, self.member, self._is_recovering
        if not self.in_hold_guard:  # there, a failure can also mean just "no"
            if not matters or key in self._spared:
                return False
            self._spared.add(key)
        self.is_failing = bool(self.choose(2, certain))
        return self.is_failing

    # What comes from outside

    def call(self, call: Call) -> Any:
        self.plugins.add(call)
        if not self.trusts(call) and self._first_chance("plugin", True, certain=True):
            self.calls.append((call, RAISES))
            raise FailureError("the plugin raised")
        facts = Facts(is_input=True, plugin=call)
        result = Unknown() if self.precision.is_coarse else self.free(facts)
        self.calls.append((call, result))
        return result

    def trusts(self, call: Call) -> bool:
        if self.subject.handles_errors or self.in_hold_guard:
            return False
        self.plugins.add(call)
        if self.failure_matters or self.is_supposing:
            self.trusted.add(call)
        return True

    def is_steered(self, result: Any) -> bool:
        """Whether it takes a certain result from a plugin to go this way."""
        if not isinstance(result, Free):
            return result is RAISES
        known = self.facts[result]
        return result in self.bound or bool(known.choices or known.excluded or known.kinds != ANY)

    def is_missing(self, value: Any) -> bool:
        value = self.resolved(value)
        if not isinstance(value, Free) or MISSING not in (known := self.facts[value]).kinds:
            return False
        if len(known.kinds) > 1:
            is_missing = self.choose(2, known.is_input)
            kinds = frozenset({MISSING}) if is_missing else known.kinds - {MISSING}
            self.facts[value] = known._replace(kinds=kinds)
        return MISSING in self.facts[value].kinds

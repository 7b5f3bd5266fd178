"""What a machine and its child machines share: time, timers, plugins, and the step under way."""

from __future__ import annotations

from bisect import bisect_right
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

from stepwell import limits
from stepwell.errors import StepError
from stepwell.language.chart import Timer

if TYPE_CHECKING:
    from stepwell.language.chart.loader import Tuned
    from stepwell.runtime.explain import Decision
    from stepwell.runtime.interpreter import Interpreter
    from stepwell.runtime.plans import Plan
    from stepwell.runtime.step import Emit


class Armed(NamedTuple):
    due: float
    interpreter: Interpreter
    timer: Timer
    has_failed: bool = False  # then it is never due, until it is to be tried again


class World:
    """Nothing here or in an interpreter is changed in place, but for the configuration.

    So a rollback only has to put back a few references, and undo the plans on the `trail`.
    """

    __slots__ = (
        "culprit", "decisions", "emitted", "fuel", "microsteps", "now", "plugins", "saved",
        "savepoints", "savers", "timers", "timers_before", "trail", "tuned",
    )  # fmt: skip

    # These belong to the step under way.
    trail: list[tuple[Interpreter, Plan]]
    emitted: list[Emit]
    saved: list[tuple[Any, ...]]
    savepoints: list[Any]  # one for each of the `savers`
    timers_before: tuple[Armed, ...]
    fuel: int
    microsteps: int

    def __init__(self, tuned: Tuned, plugins: dict[str, Any], explain: bool = False) -> None:
        self.now = 0.0
        self.timers: tuple[Armed, ...] = ()  # the earliest first; ties in the order armed
        self.tuned = tuned
        self.plugins = plugins
        self.savers = tuple(
            plugin
            for plugin in plugins.values()
            if hasattr(plugin, "savepoint") and hasattr(plugin, "rollback")
        )
        self.decisions: list[Decision] | None = [] if explain else None
        self.culprit: Interpreter | None = None  # where the last failure happened

    def begin(self) -> None:
        self.trail = []
        self.emitted = []
        self.saved = []
        self.fuel = limits.STEP_WORK
        self.microsteps = 0
        self.timers_before = self.timers
        if self.savers:
            self.take_savepoints()

    def take_savepoints(self) -> None:
        try:
            self.savepoints = saved = []
            for plugin in self.savers:  # a comprehension is slower
                saved.append(plugin.savepoint())
        except Exception as error:
            raise StepError(f"a plugin's savepoint() raised {error!r}") from error

    def roll_back(self) -> None:
        for interpreter, plan in reversed(self.trail):
            for slot, index in plan.before:
                interpreter.config[slot] = index
        for saved in reversed(self.saved):
            saved[0].go_back_to(saved)
        self.timers = self.timers_before
        failure = None
        for place, plugin in enumerate(self.savers):
            try:
                plugin.rollback(self.savepoints[place])
            except Exception as error:
                failure = error
        if failure is not None:
            raise StepError(f"a step failed, and a plugin's rollback() raised {failure!r}")

    def arm(self, armed: Armed) -> None:
        place = bisect_right(self.timers, armed.due, key=lambda other: other.due)
        self.timers = (*self.timers[:place], armed, *self.timers[place:])

    def set_aside(self, interpreter: Interpreter, timer: Timer) -> None:
        """Keep a timer whose step has failed, for as long as its state is active."""
        self.arm(Armed(inf, interpreter, timer, has_failed=True))

    def retry_failed(self) -> None:
        failed = [armed._replace(due=self.now) for armed in self.timers if armed.has_failed]
        self.timers = (*failed, *(armed for armed in self.timers if not armed.has_failed))


def to_microseconds(seconds: float) -> float:
    """Rounds, so that ten advances of 0.1 s reach a 1 s timer. It is faster than round(x, 6)."""
    return (seconds * 1e6 + 0.5) // 1.0 / 1e6

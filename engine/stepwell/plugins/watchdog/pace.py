"""The time between two steps: the usual, and how far recent steps lie above it."""

from __future__ import annotations

from itertools import pairwise
from math import log
from typing import NamedTuple

from stepwell.plugins.watchdog.state import newest


class Pacing(NamedTuple):
    """The estimator's settings."""

    recent: float = 60
    memory: float = 3000
    doubt: float = 1.5
    doubted_rate: float = 0.05
    clip: float = 5
    row_gap_over: int = 32


class Pace(NamedTuple):
    """A value, in logarithms of seconds. `usual` has a mean and its weight for each name."""

    usual: dict[str, tuple[float, float]] = {}  # noqa: RUF012 (never changed in place)
    excess: float = 0.0
    timed_until: float = 0.0

    def plus(self, name: str, times: list[float], pacing: Pacing) -> Pace:
        """The pace after steps at these times."""
        recent, memory, doubt, doubted_rate, clip, _ = pacing
        (usual, weight), excess = self.usual.get(name, (0.0, 0.0)), self.excess
        bound, doubted = log(clip), log(doubt)
        for before, after in pairwise(times):
            error = log(after - before + 1e-3) - usual
            if weight:
                error = -bound if error < -bound else bound if error > bound else error
                trust = weight / (weight + recent)  # a usual pace from few steps says little
                excess += (error - excess) * trust / recent
            # A slow-down must not become usual while it builds up.
            rate = doubted_rate if weight and excess > doubted else 1.0
            weight = weight + rate if weight < memory else memory
            usual += rate * error / weight
        return Pace(newest(self.usual, name, (usual, weight)), excess, times[-1])

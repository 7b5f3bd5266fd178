"""An emulator's time, with the time for which it stood still."""

from __future__ import annotations

import time
from collections.abc import Callable
from math import inf, isclose

_LEAST_THINK = 0.5  # seconds; a shorter wait between observations is only the computer's
_REAL_TIME = 0.1  # a game that is within this share of the wall's pace is not paused


class TurnClock:
    """An agent that pauses the game while it thinks would else be stuck for hours in no time.

    So a wait between two observations counts in full, and as `turn_time` at the least.
    """

    def __init__(self, game_clock: Callable[[], float], turn_time: float) -> None:
        self._game_clock, self._turn_time = game_clock, turn_time
        self._marks: tuple[float, float] | None = None  # both clocks, at the last observation
        self._paused = 0.0  # seconds in all, up to then
        self._latest = -inf

    def read(self, is_observation: bool) -> float:
        game, paused = self._game_clock(), self._paused
        if self._marks:
            played, waited = game - self._marks[0], time.monotonic() - self._marks[1]
            if waited >= _LEAST_THINK and not isclose(played, waited, rel_tol=_REAL_TIME):
                paused += max(0.0, max(waited, self._turn_time * is_observation) - played)
        self._latest = max(self._latest, game + paused)
        if is_observation:
            self._paused = paused
        return self._latest

    def end_turn(self) -> None:
        self._marks = self._game_clock(), time.monotonic()

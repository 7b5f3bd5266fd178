"""Progress values that hold measured numbers, such as a robot's pose, which never repeat."""

from __future__ import annotations

import re
from math import dist, hypot, isfinite
from typing import Any

from stepwell.plugins.digest import spelt
from stepwell.plugins.watchdog.gauge import Gauge

_NUMBER = re.compile(r"(?<![\w.])(-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?![\w.])")
_LONGEST_TEXT = 2000
# Noise covers about five times its mean step, in any number of rows. A random walk covers twenty
# in a hundred rows, and a journey a hundred.
_NOISE_STEPS = 7
_LEAST_ROWS = 100
_LEAST_SAMPLES = 7


def _parts(value: Any) -> tuple[list[str], list[float]]:
    """The text around a value's numbers, and the numbers."""
    text = value if isinstance(value, str) else spelt(value)
    pieces = _NUMBER.split(text) if len(text) <= _LONGEST_TEXT else [text]
    numbers = [float(piece) for piece in pieces[1::2]]
    return (pieces[::2], numbers) if all(map(isfinite, numbers)) else ([text], [])


class Places(Gauge):
    anchor: list[Any] | None = None  # the parts of the value that began the present place

    # For each number, over the samples since `sampled_from`: its least, its most, its summed steps
    spans: list[list[float]] = []  # noqa: RUF012
    samples = 0
    sampled_from: list[float] = []  # noqa: RUF012 (a time and a count of rows)

    def place_of(self, value: Any) -> Any:
        """A place is left only by going `same_within` from where it began.

        It is named by a cell of that size, so that it is known when the agent comes back.
        """
        size, (text, numbers) = self.basis.given.same_within, _parts(value)
        if not numbers:
            return value
        if not self.anchor or self.anchor[0] != text or dist(self.anchor[1], numbers) > size:
            self.anchor = [text, numbers]
        return [text, [number // size for number in self.anchor[1]]]

    def noise(self, now: float, window: float) -> float | None:
        """Take a sample. If the numbers have only jittered for the window, give how far."""
        latest, before = self.basis.latest, self.basis.before
        if latest == before or "." not in str(latest):
            self.samples = 0
            return None
        (text, new), (old_text, old) = _parts(latest), _parts(before)
        if text != old_text or all(number.is_integer() for number in new):
            self.samples = 0
            return None
        rows = self.basis.headway.rows()
        if not self.samples or len(self.spans) != len(new):
            self.spans, self.samples = [[number, number, 0.0] for number in new], 0
            self.sampled_from = [now, rows]
        self.samples += 1
        self.spans = [
            [min(least, a), max(most, a), steps + abs(a - b)]
            for (least, most, steps), a, b in zip(self.spans, new, old, strict=True)
        ]
        # How many of its mean steps the number that went furthest has covered.
        reach = max((b - a) * self.samples / (steps or 1e-12) for a, b, steps in self.spans)
        seconds, rows_since = now - self.sampled_from[0], rows - self.sampled_from[1]
        is_enough = seconds >= window and rows_since >= _LEAST_ROWS
        is_enough &= self.samples >= _LEAST_SAMPLES
        if is_enough or reach > 3 * _NOISE_STEPS:
            self.samples = 0
        if not is_enough or reach > _NOISE_STEPS:
            return None
        return hypot(*(most - least for least, most, _ in self.spans))

"""How an observed change compares with the expected one, for numbers and vectors alike."""

from __future__ import annotations

from math import dist, hypot, isfinite, nan
from typing import Any

from stepwell import StepwellError

Vector = list[float]

# Rounding makes 0.03 of 0.3 exactly a tenth, so that a threshold means what it says.
_DIGITS = 9


class Deviation:
    """Two ratios to the expected change. Both are finite whatever was measured."""

    def share(self, expected: Any, observed: Any) -> float:
        """How much of the expected change happened, along its direction: 1 is all of it.

        Movement the wrong way is negative. Sideways movement counts for 0, as does a reading
        that is missing or not finite, and anything at all when no change was expected.
        """
        wanted, seen = _vectors(expected, observed)
        size = hypot(*wanted)
        along = sum(w / size * s for w, s in zip(wanted, seen, strict=True)) / size if size else nan
        return round(along, _DIGITS) if isfinite(along) else 0.0

    def miss(self, expected: Any, observed: Any, noise: float = 0) -> float:
        """How far from the target the change landed: 0 is within `noise` of it, 1 is the worst."""
        wanted, seen = _vectors(expected, observed)
        size, distance = hypot(*wanted), dist(wanted, seen)
        if distance <= noise:
            return 0.0
        return round(distance / size, _DIGITS) if distance < size else 1.0


def _vectors(expected: Any, observed: Any) -> tuple[Vector, Vector]:
    wanted = _vector("expected", expected)
    seen = [nan] * len(wanted) if observed is None else _vector("observed", observed)
    if len(wanted) != len(seen):
        raise StepwellError(
            f"expected has {len(wanted)} number(s) and observed has {len(seen)}: "
            "measure both along the same axes"
        )
    return wanted, seen


def _vector(field: str, value: Any) -> Vector:
    parts = value if isinstance(value, list | tuple) else [value]
    if parts and not any(isinstance(part, bool) for part in parts):
        try:
            # JSON has no NaN, so files hold it as null or as the text "NaN".
            return [nan if part is None else float(part) for part in parts]
        except (TypeError, ValueError, OverflowError):
            pass
    raise StepwellError(f"{field} must be a number or a list of numbers, not {value!r:.60}")

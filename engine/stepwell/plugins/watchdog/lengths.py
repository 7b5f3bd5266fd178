"""How long stays in one mode last: an estimate that starts from a prior and follows the agent.

Lengths are skewed, so the estimate is made on their logarithms: a running mean, spread and
skewness. The prior counts as a few stays, and as fewer the more the stays contradict it.
"""

from __future__ import annotations

from functools import lru_cache
from math import exp, log, sqrt
from statistics import NormalDist, median
from typing import NamedTuple

SHORTEST = 0.01  # seconds; a stay of no length has no logarithm
Z95 = NormalDist().inv_cdf(0.95)


class Learner(NamedTuple):
    """The estimator's settings."""

    memory: float = 150
    prior_level: float = 4
    prior_spread: float = 40
    least_spread: float = 0.2
    clip: float = 3
    recent: int = 30
    shift: float = 1.0
    trend: float = 0.5
    trend_after: int = 5
    trend_over: int = 10
    level_slack: float = 1.0
    spread_slack: float = 0.05
    spread_noise: float = 4.0
    most_skew: float = 1.5
    skew_errors: float = 2.0


class Moments(NamedTuple):
    """The mean and the central moments of values, the older ones fading."""

    weight: float = 0.0
    mean: float = 0.0
    second: float = 0.0
    third: float = 0.0

    def plus(self, value: float, memory: float) -> Moments:
        weight = min(self.weight + 1, memory)
        new, error = 1 / weight, value - self.mean
        old = 1 - new
        third = old * (self.third + new * error * ((old - new) * error**2 - 3 * self.second))
        return Moments(weight, self.mean + new * error, old * (self.second + new * error**2), third)


class Curve(NamedTuple):
    """A distribution of log lengths."""

    level: float
    spread: float
    skew: float = 0.0

    @classmethod
    def through(cls, p50: float, p95: float) -> Curve:
        level = log(max(p50, SHORTEST))
        return cls(level, max(0.0, log(max(p95, SHORTEST)) - level) / Z95)

    def seconds(self, z: float) -> float:
        """The length that is as rare as `z` standard deviations are in a normal distribution."""
        known = max(-Z95, min(z, Z95))  # further out the skewness would be guesswork
        return exp(min(self.level + self.spread * (z + self.skew * (known**2 - 1) / 6), 100))

    def z(self, seconds: float) -> float:
        return (log(max(seconds, SHORTEST)) - self.level) / self.spread


class Profile(NamedTuple):
    """All that is known of one mode's stays."""

    prior: Curve = Curve.through(60, 300)
    count: int = 0  # type: ignore[assignment]
    logs: Moments = Moments()
    plain: Moments = Moments()
    shortest: float = 0.0
    longest: float = 0.0
    recent: tuple[float, ...] = ()
    updated: float = 0.0

    def curve(self, learner: Learner) -> Curve:
        return _curve(self.prior, self.logs, learner)

    def plus(self, seconds: float, learner: Learner) -> Profile:
        """The profile after one more stay."""
        curve = self.curve(learner)
        recent = (*self.recent, round(seconds, 3))[-int(learner.recent) :]
        logs, plain, lengths = self.logs, self.plain, [min(seconds, curve.seconds(learner.clip))]
        if len(recent) == learner.recent < logs.weight and _shifted(recent, curve, learner.shift):
            logs, plain, lengths = Moments(), Moments(), list(recent[len(recent) // 2 :])
        for length in lengths:
            logs = logs.plus(log(max(length, SHORTEST)), learner.memory)
            plain = plain.plus(length, learner.memory)
        shortest = min(seconds, self.shortest) if self.count else seconds
        longest = max(seconds, self.longest)
        return Profile(
            self.prior, self.count + 1, logs, plain, shortest, longest, recent, self.updated
        )

    def summary(self, learner: Learner) -> dict[str, float | str]:
        """The figures that people read, in seconds."""
        curve = self.curve(learner)
        trend, slope = self._trend(curve, learner)
        percentiles = {
            f"p{p}_duration": curve.seconds(NormalDist().inv_cdf(p / 100)) for p in (50, 75, 95, 99)
        }
        return {
            "sample_count": self.count,
            "mean_duration": self.plain.mean,
            "std_duration": sqrt(self.plain.second),
            "min_duration": self.shortest,
            "max_duration": self.longest,
            **percentiles,
            "last_updated": self.updated,
            "trend": trend,
            "trend_slope": slope,
        }

    def _trend(self, curve: Curve, learner: Learner) -> tuple[str, float]:
        """The latest stays, against the long run."""
        latest = self.recent[-max(1, int(learner.trend_over)) :]
        if len(self.recent) < max(1, learner.trend_after):
            return "insufficient_data", 0.0
        z = sum(map(curve.z, latest)) / len(latest)
        slope = exp(curve.level + z * curve.spread) - exp(curve.level)
        if abs(z) <= learner.trend:
            return "stable", slope
        return "increasing" if z > 0 else "decreasing", slope


@lru_cache(maxsize=64)
def _curve(prior: Curve, logs: Moments, learner: Learner) -> Curve:
    """The prior and the stays, each with its due weight."""
    n, mean, second, third = logs
    level, spread = prior.level, max(prior.spread, learner.least_spread)
    if n:
        level = _blend(level, learner.prior_level, mean, n, learner.level_slack + spread**2 / n)
    if n <= 1:
        return Curve(level, spread)
    seen = max(sqrt(second * n / (n - 1)), learner.least_spread)
    noise = learner.spread_slack + learner.spread_noise / (n - 1)
    spread = exp(_blend(log(spread), learner.prior_spread, log(seen), n - 1, noise))
    skew = max(-learner.most_skew, min(third / seen**3, learner.most_skew))
    evidence = (skew / sqrt(6 / n) / learner.skew_errors) ** 4  # sqrt(6 / n) is its standard error
    return Curve(level, spread, skew * evidence / (1 + evidence))


def _blend(prior: float, weight: float, seen: float, n: float, noise: float) -> float:
    """A weighted mean, in which a prior loses weight once it is further off than the noise."""
    weight /= 1 + (seen - prior) ** 2 / noise
    return (weight * prior + n * seen) / (weight + n)


def _shifted(recent: tuple[float, ...], curve: Curve, shift: float) -> bool:
    """Whether both halves of the recent stays lie well to the same side of the curve."""
    half = len(recent) // 2
    if not half:
        return False
    early, late = (curve.z(median(part)) for part in (recent[:half], recent[half:]))
    return min(early, late) > shift or max(early, late) < -shift

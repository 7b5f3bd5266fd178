"""How the running stay's length compares with what is usual in its mode."""

from __future__ import annotations

from math import exp, log, sqrt
from statistics import NormalDist
from typing import Any

from stepwell.plugins.watchdog.gauge import Gauge
from stepwell.plugins.watchdog.lengths import SHORTEST, Z95, Curve

_NORMAL = NormalDist()


class Overstay(Gauge):
    name = ""  # MODE/SUB_MODE, or nothing between stays
    norm: dict[str, Any] = {}  # noqa: RUF012
    p95 = p99 = overdue = spread = 1.0
    is_open_ended = False
    is_spoilt = False  # the agent was stuck in it, so its length is not learned
    points = 0.0  # a cumulative sum of the stays' deviations

    def enter(self, name: str, row: dict[str, Any]) -> None:
        """`row` is the one of `per_mode` that has the stay's norm."""
        norm = row["norm"] | {"open_ended": row["open_ended"]}
        self.name, self.norm, self.is_spoilt = name, norm, False
        self.basis.profiles.expect(name, sqrt(norm["low"] * norm["high"]), norm["p95"])
        self.fit()

    def fit(self) -> None:
        profiles, constants, norm = self.basis.profiles, self.basis.constants, self.norm
        p95, p99, overdue = norm["p95"], norm["p99"], norm["p99"]
        spread = Curve.through(sqrt(norm["low"] * norm["high"]), p95).spread
        self.is_open_ended = norm["open_ended"]
        if self.basis.given.adaptive_thresholds:
            p95, learned_p99, rare, very_rare = (
                profiles.percentile(self.name, percent)
                for percent in (95, 99, constants.rare, constants.very_rare)
            )
            overdue = min(max(constants.patience, rare), very_rare)
            spread = log(learned_p99 / p95) / (_NORMAL.inv_cdf(0.99) - Z95)
            if profiles.count(self.name) >= constants.believe_after:
                p99, self.is_open_ended = max(p99, learned_p99), False
        self.p95, self.p99, self.spread = max(constants.least_long, p95), p99, max(spread, 0.01)
        self.overdue = max(constants.least_overdue, overdue)

    def learn(self, length: float, is_advancing: bool) -> None:
        """Without headway, one stay far too long was stuck; several on end are a real change."""
        profiles, constants = self.basis.profiles, self.basis.constants
        earlier = self.basis.stays.earlier(constants.believe_after)
        is_a_change = sum(each > self.overdue for each in earlier) >= constants.believe_after
        is_extreme = not is_advancing and length > constants.extreme * self.overdue
        if self.is_spoilt or (is_extreme and not is_a_change):
            return
        clip = constants.trend_clip
        deviations = max(-clip, min(profiles.z(self.name, length), clip))
        points = self.points + deviations - constants.trend_slack
        self.points = max(0.0, min(points, constants.trend_most))
        profiles.learn(self.name, length)

    def applying(self, has_values: bool, is_advancing: bool) -> list[str]:
        """The measures of the running stay's length that say anything."""
        if not self.name:
            return []
        if is_advancing and self.is_open_ended:
            return ["time_in_stay"]
        always = ["time_in_stay", "stay_percentile", "times_p99"]
        return always if has_values else [*always, "times_overdue"]

    def read(self, now: float, has_values: bool, is_advancing: bool) -> dict[str, float]:
        stays, budget = self.basis.stays, self.basis.given.cumulative_limit
        length = stays.length(now)
        z = Z95 + log(max(length, SHORTEST) / self.p95) / self.spread
        is_long = length >= self.basis.constants.least_long
        lengths = {
            "time_in_stay": length,
            "stay_percentile": round(100 * _NORMAL.cdf(z), 6) if is_long else 0.0,
            "times_p99": length / self.p99,
            "times_overdue": length / self.overdue,
        }
        found = {name: lengths[name] for name in self.applying(has_values, is_advancing)}
        found["long_stay_points"] = self.points
        if budget:
            found["times_budget"] = stays.total("session", now) / budget
        return found

    def length_at(self, measure: str, value: float) -> float | None:
        """How long the stay is when a measure of its length has this value."""
        if measure == "stay_percentile":
            z = _NORMAL.inv_cdf(min(max(value, 0.001), 99.999) / 100)
            return self.p95 * exp(self.spread * (z - Z95))
        unit = {"times_p99": self.p99, "times_overdue": self.overdue, "time_in_stay": 1.0}
        return value * unit[measure] if measure in unit else None

"""Cycles and thrashing among the stays. Laps of even length suggest a trap."""

from __future__ import annotations

from stepwell.plugins.watchdog.gauge import Gauge


class Cycles(Gauge):
    period = 2  # stays in a lap of the cycle that the latest stays follow best
    is_normal = False  # they have gone twice round one of the `normal_sequences`
    normal_at: float | None = None  # when they last had
    is_grinding = False
    is_trapped = False

    def enter(self, now: float, sequences: list[list[str]], grinding: list[list[str]]) -> None:
        stays = self.basis.stays
        self.period = stays.period(self.basis.constants.longest_cycle)
        modes, name = sorted(stays.modes(self.period)), stays.sequence(1)[0]
        self.is_grinding = any(modes == sorted(map(str.upper, each)) for each in grinding)
        self.is_normal = any(
            name.startswith((*map(str.upper, sequence),)) and stays.follow(sequence, 2)
            for sequence in sequences
        )
        if self.is_normal:
            self.normal_at = now

    def read(self, now: float, has_values: bool, is_advancing: bool) -> dict[str, float]:
        """No pattern is a fault during headway. In a stall, even a normal one is."""
        stays, constants = self.basis.stays, self.basis.constants
        if is_advancing or not self.basis.given.sequence_check:
            self.is_trapped = False
            return {}
        since = None if has_values else self.normal_at
        switches = stays.switch_rate(constants.switch_window, now, since)
        laps = self._faulty_laps(now, has_values)
        is_rapid = switches >= constants.restless and not self._is_a_habit()
        self.is_trapped = laps >= constants.trap_laps or is_rapid
        return {
            "laps_of_two" if self.period == 2 else "laps_of_more": laps,
            "switches_a_minute": switches,
            "percent_in_one_mode": 100 * stays.share(constants.sticky_window, now),
        }

    def _faulty_laps(self, now: float, has_values: bool) -> float:
        stays, constants, period = self.basis.stays, self.basis.constants, self.period
        laps = stays.laps(period)
        has_left = stays.length(now) > constants.lap_overrun * stays.lap_time(period)
        if laps < 2 or has_left or (self.is_normal and not has_values) or self._is_a_habit():
            return 0
        if stays.wobble(period, constants.steady_laps) < constants.steady_wobble:
            return laps
        return 0 if self.is_grinding and not has_values else constants.uneven_lap * laps

    def _is_a_habit(self) -> bool:
        """The latest stays are all that the agent ever did."""
        return not self.basis.stays.neglected(2 * self.basis.constants.longest_cycle)

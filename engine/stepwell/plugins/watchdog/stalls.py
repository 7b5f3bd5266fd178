"""For how long the agent has got nowhere, and how long that may take in its mode.

There are three kinds of stall: standing still (`frozen`), going round a loop (`circling`) and
wandering over known ground (`barren`). Thinking, pacing and walking back look like these for a
while, so each has a limit, which starts from `stall_after` and is fitted to the mode's droughts.
"""

from __future__ import annotations

from math import ceil
from typing import Any

from stepwell.plugins.watchdog.gauge import Gauge
from stepwell.plugins.watchdog.profiles import WAITING

_SILENCES_KEPT = 20


class Stalls(Gauge):
    name = ""  # of the latest stay
    usual_limit = 225.0  # `stall_after`, or less for an agent whose droughts are short
    needed = 0.0  # the least limit that lets its common droughts pass
    fitted_at = 0.0
    row_gap = 0.0
    silences: list[list[float]] = []  # noqa: RUF012 (the end of each, and its uncounted seconds)

    # As of the last review, of the kind of stall that is nearest:
    kind = "frozen"
    idle_time = 0.0
    idle_limit = 225.0
    idle_since = 0.0

    stall: dict[str, Any] | None = None  # when it `began` and was `found`, its `kind` and `limit`
    frozen_at = 0.0  # the last review that found it standing still
    rows_at_try = 0

    def enter(self, name: str, now: float) -> None:
        self.name = name
        self.basis.headway.enter(name, now)
        self.fit(now)

    def leave(self, now: float, is_advancing: bool) -> None:
        self._time_steps(now, is_advancing)
        self._learn_droughts()

    def restart(self, now: float, reason: str) -> None:
        """If this cuts a long drought short, waiting has not paid."""
        headway, given = self.basis.headway, self.basis.given
        if given.learning and reason != "natural" and headway.drought(now) >= given.stall_after:
            self.basis.profiles.take((WAITING + self.name, False, self.basis.constants.blocks))
        headway.forget()
        self.silences = []

    def end_silence(self, now: float) -> None:
        if seconds := self._uncounted(self.basis.headway.silence(now)):
            self.silences = [*self.silences[1 - _SILENCES_KEPT :], [now, seconds]]

    def update(self, now: float, is_advancing: bool) -> None:
        headway, constants = self.basis.headway, self.basis.constants
        self._time_steps(now, is_advancing)
        if now - self.fitted_at >= constants.block:
            self._learn_droughts()
            self.fit(now)
        self.row_gap = headway.row_gap()
        if headway.missing() > max(constants.blind_after, self._rows_time()):
            headway.forget()
        self.kind, seconds, self.idle_limit = self._nearest(now)
        self.idle_time, self.idle_since = self._counted(seconds, now), now - seconds

    def note(self, now: float, is_stalled: bool) -> None:
        """Take in what the machine made of `idle_time` and `idle_limit`."""
        if not is_stalled:
            self.stall = None
        elif self.stall is None:
            times = {"began": self.idle_since, "found": now}
            self.stall = {**times, "kind": self.kind, "limit": self.idle_limit}
        if is_stalled and self.kind == "frozen" and self.idle_time >= self.idle_limit:
            self.frozen_at = now

    def limits(self) -> dict[str, float]:
        constants = self.basis.constants
        shares = {"frozen": 1.0, "circling": constants.circling_share}
        shares["barren"] = constants.wandering_share
        return {kind: self._stretched(self._limit(share)) for kind, share in shares.items()}

    def idle(self, now: float) -> float:
        """Seconds in the stall, or else since the last new value."""
        return (
            round(now - self.stall["began"], 6) if self.stall else self.basis.headway.drought(now)
        )

    def running_limit(self) -> float:
        """That of the stall, or else for standing still."""
        return self.stall["limit"] if self.stall else self.limits()["frozen"]

    def leeway(self, now: float) -> float:
        """Seconds before any stall or silence could show."""
        constants = self.basis.constants
        soonest = self._limit(min(1, constants.circling_share, constants.wandering_share))
        return soonest - self.basis.headway.drought(now, constants.loop_leaks)

    def silence_limit(self) -> float:
        return max(self._limit(1), self._rows_time())

    def trying(self, now: float, is_trapped: bool) -> None:
        """A drought that a break-out ends says nothing of what is normal."""
        headway = self.basis.headway
        self.rows_at_try = headway.rows()
        headway.discount(now, None if is_trapped else self.basis.constants.helped)

    def on_its_way(self, now: float) -> bool:
        headway, constants = self.basis.headway, self.basis.constants
        if self.stall is None or headway.silence(now) >= self.silence_limit():
            return False
        since = max(self.stall["began"], self.frozen_at)
        return (
            headway.rows() - self.rows_at_try < constants.least_rows
            or headway.undecided()
            or headway.roamed(since, now, self._stretched(constants.way_out_after))
        )

    def fit(self, now: float) -> None:
        """A limit comes down if all droughts are far shorter, and goes up if longer ones end."""
        profiles, given, constants = self.basis.profiles, self.basis.given, self.basis.constants
        longest = profiles.droughts(self.name) if given.adaptive_thresholds else []
        self.usual_limit, self.needed, self.fitted_at = given.stall_after, 0.0, now
        if len(longest) >= constants.lower_after:
            enough = longest[0] * (constants.lower_to + constants.caution / len(longest))
            least = given.fit.get("least") or constants.least_share * given.stall_after
            self.usual_limit = min(given.stall_after, max(enough, least))
        waits = profiles.waits(self.name)
        if len(longest) >= constants.common and sum(waits) >= constants.ending_share * len(waits):
            self.needed = min(longest[constants.common - 1] * constants.raise_to, self._most())

    def _nearest(self, now: float) -> tuple[str, float, float]:
        """The kind of stall that is nearest to its limit, with its seconds and that limit."""
        headway, constants = self.basis.headway, self.basis.constants
        looping = headway.drought(now, constants.loop_leaks)
        if self.stall is None and self.leeway(now) > 0:
            return "frozen", 0.0, self.usual_limit
        limits, times = self.limits(), {}
        has_rows = headway.dry_rows() >= constants.least_rows
        if has_rows:
            times["frozen"] = headway.still(now)
        if looping >= limits["circling"] and self._goes_round(now, limits["circling"]):
            times["circling"] = looping
        if has_rows:
            times["barren"] = headway.drought(now)
        nearness = {
            kind: min(1, self._counted(seconds, now) / limits[kind])
            for kind, seconds in times.items()
            if headway.stray_share(now, limits[kind]) <= constants.junk_share
        }
        if not nearness:
            return "frozen", 0.0, limits["frozen"]
        kind = max(nearness, key=nearness.__getitem__)
        return kind, times[kind], limits[kind]

    def _goes_round(self, now: float, window: float) -> bool:
        given, constants = self.basis.given, self.basis.constants
        share = 1 if self.stall is None else constants.loop_release
        if self.basis.headway.visits(now, window) >= share * given.loop_visits:
            return True
        switches = self.basis.stays.switch_rate(constants.switch_window, now)
        return given.sequence_check and switches >= share * constants.restless

    def _counted(self, seconds: float, now: float) -> float:
        """The latest seconds, less the silences in them. A long think is no evidence of a stall."""
        if not seconds or self.stall is not None:
            return seconds
        ended = sum(length for end, length in self.silences if end > now - seconds + 1e-6)
        return max(0.0, seconds - ended - self._uncounted(self.basis.headway.silence(now)))

    def _uncounted(self, gap: float) -> float:
        counted = max(self._limit(1) / self.basis.constants.least_rows, 2 * self.row_gap)
        return max(0.0, gap - counted)

    def _limit(self, share: float) -> float:
        return ceil(max(self.needed, share * self.usual_limit))

    def _stretched(self, seconds: float) -> float:
        return max(seconds, self._rows_time()) if self.basis.given.adaptive_thresholds else seconds

    def _rows_time(self) -> float:
        """How long a slow agent takes over the rows that `stall_after` stands for."""
        constants = self.basis.constants
        rows = self.basis.given.stall_after / constants.longest_row
        return max(constants.least_rows, rows) * self.row_gap

    def _most(self) -> float:
        given = self.basis.given
        return given.fit.get("most") or self.basis.constants.most_share * given.stall_after

    def _time_steps(self, now: float, is_advancing: bool) -> None:
        self.basis.headway.time_steps(self.name, now, is_advancing and self.basis.given.learning)

    def _learn_droughts(self) -> None:
        profiles, given, constants = self.basis.profiles, self.basis.given, self.basis.constants
        for name, (seconds, longest) in self.basis.headway.take_droughts().items():
            if given.learning and longest <= self._most():
                profiles.take((name, (seconds, longest), constants.block, constants.blocks))
                if longest >= given.stall_after:
                    profiles.take((WAITING + name, True, constants.blocks))

"""The `measures` plugin: the numbers that the watchdog's rules compare with their limits.

It is told what is observed and which states the machine is in, and decides nothing.
"""

from __future__ import annotations

from math import floor, inf
from typing import Any

from stepwell.plugins.watchdog import evidence
from stepwell.plugins.watchdog.constants import Constants, Given
from stepwell.plugins.watchdog.cycles import Cycles
from stepwell.plugins.watchdog.evidence import lasting
from stepwell.plugins.watchdog.gauge import Basis, Gauge
from stepwell.plugins.watchdog.lengths import Learner
from stepwell.plugins.watchdog.logbook import Logbook
from stepwell.plugins.watchdog.overstay import Overstay
from stepwell.plugins.watchdog.places import Places
from stepwell.plugins.watchdog.progress import is_missing
from stepwell.plugins.watchdog.stalls import Stalls
from stepwell.plugins.watchdog.state import check_version, stamped

_STEADYING = 4  # after trouble, a rest is at most the time since, over this
_SHORTEST_REST = 0.2  # of the usual
_TROUBLE = {"time_silent", "time_stuck"}
_RECORDS = ("headway", "stays", "profiles")
_GAUGES = ("stalls", "overstay", "cycles", "places", "logbook", "review")


class Review(Gauge):
    """What the last review found, and what is waiting for the next."""

    values: dict[str, float] = {}  # noqa: RUF012
    is_advancing = False
    troubled_at: float | None = None  # the last review that found any
    has_news = False
    hints: list[str] = []  # noqa: RUF012 (not yet given)
    has_hinted_at_noise = False
    episode_began: float | None = None
    short_episodes: int | None = 0  # None once there is nothing to tell


class Measures:
    def __init__(self) -> None:
        self.basis = basis = Basis()
        self.stalls, self.overstay, self.cycles = Stalls(basis), Overstay(basis), Cycles(basis)
        self.places, self.logbook, self.review = Places(basis), Logbook(basis), Review(basis)
        self._gauges: list[Gauge] = [getattr(self, name) for name in _GAUGES]

    def configure(self, now: float, **params: Any) -> None:
        """Take the fields of `Given`. They change only when the machine is reloaded."""
        basis, given = self.basis, Given(**params)
        if given == basis.given:
            return
        basis.given, basis.constants = given, (constants := Constants.overridden(given.estimator))
        pace = {"recent": constants.pace_steps}
        kept, archived = constants.values_kept, constants.values_archived
        basis.headway.configure(kept, constants.company, pace, archived)
        learner = Learner(memory=constants.stays_learned)
        basis.profiles.knowledge = basis.profiles.knowledge._replace(learner=learner)
        self.stalls.fit(now)
        if self.overstay.name:
            self.overstay.fit()

    # Observations

    def is_another_stay(self, mode: str, sub_mode: str) -> bool:
        """Letter case, and spaces around a name, make no difference."""
        mode, sub_mode = mode.strip(), sub_mode.strip()
        return (f"{mode}/{sub_mode}" if sub_mode else mode).upper() != self.overstay.name

    def begin_stay(
        self,
        now: float,
        mode: str,
        sub_mode: str,
        reason: str,
        row: dict[str, Any],
        normal_sequences: dict[str, list[str]],
        grinding: list[list[str]],
    ) -> None:
        """`reason` is why the last one ended, and `row` is the one of `per_mode` with its norm."""
        name = f"{mode}/{sub_mode}" if sub_mode else mode
        self.basis.stays.enter(name, now, mode, reason)
        self.overstay.enter(name, row)
        self.stalls.enter(name, now)
        self.cycles.enter(now, [*normal_sequences.values()], grinding)
        if self.review.episode_began is None:
            self.review.episode_began = now

    def end_stay(self, now: float, reason: str) -> float:
        """Learn from the stay, and give its length."""
        length = self.basis.stays.length(now)
        if self.basis.given.learning and reason == "natural":
            self.overstay.learn(length, self.review.is_advancing)
        self.stalls.leave(now, self.review.is_advancing)
        return length

    def see(
        self, now: float, progress: Any, score: float | None, action: Any, action_ok: bool | None
    ) -> bool:
        """Take an observation, and say whether there is news that no review has seen.

        That is the end of a silence, something new in a stall, or a lower score from the host.
        """
        basis, headway = self.basis, self.basis.headway
        if not (score is None and action is None and action_ok is None):
            self.hear(now, score, action, action_ok)
        if is_back := now - headway.seen_at > basis.given.review_every + 1e-6:
            self.stalls.end_silence(now)
        basis.before, basis.latest = basis.latest, progress
        if basis.given.same_within and not is_missing(progress):
            progress = self.places.place_of(progress)
        headway.see(progress, now)
        return is_back or self.review.has_news or (self.stalls.stall is not None and self.is_new())

    def hear(self, now: float, score: float | None, action: Any, action_ok: bool | None) -> None:
        """Take the host's own confidence, and what the agent last did."""
        logbook, review = self.logbook, self.review
        if score is not None:
            if 0 < score <= 1 < logbook.score:
                review.hints = [*review.hints, evidence.FRACTION.format(score=score)]
            review.has_news |= score < self.host_score(now)
            logbook.score, logbook.scored_at = score, now
        if action is not None or action_ok is not None:
            logbook.add_action(now, action, action_ok)

    def restart(self, now: float, reason: str) -> None:
        """Known ground is new again. What was learned is kept."""
        self._count_episode(now)
        self.basis.stays.leave(now, reason)
        self.stalls.restart(now, reason)
        self.overstay.restore({})
        self.places.restore({})
        self.basis.latest = None
        self.review.troubled_at = None
        self.logbook.actions, self.logbook.score = [], 100.0

    def is_new(self) -> bool:
        """Whether the last observation had a new value that is believed."""
        return self.basis.headway.is_fresh()

    def silence(self, now: float) -> float:
        return self.basis.headway.silence(now)

    def silence_limit(self) -> float:
        """The mode's stall limit, or longer for an agent whose rows are far apart."""
        return self.stalls.silence_limit()

    def rest(self, now: float) -> float:
        """How long the next review can wait: longer in steady headway, but past no known limit."""
        review, stalls, given = self.review, self.stalls, self.basis.given
        rest = usual = given.review_every
        if review.is_advancing:
            steady = inf if review.troubled_at is None else (now - review.troubled_at) / _STEADYING
            if (leeway := stalls.leeway(now)) > 0:
                rest *= max(1, min(steady, self.basis.constants.longest_rest) // usual)
            else:
                leeway = stalls.idle_limit - stalls.idle_time
            rest = min(rest, max(leeway, _SHORTEST_REST * usual)) if leeway > 0 else rest
        left = given.cumulative_limit and given.cumulative_limit - self._time_in_mode(now)
        return min(rest, left) if left > 1e-6 else rest

    # A review

    def update(self, now: float) -> list[str]:
        """Bring the estimates up to date. Gives any hints for the host about its settings."""
        review, stalls = self.review, self.stalls
        stalls.update(now, review.is_advancing)
        hints, review.hints, review.has_news = review.hints, [], False
        is_noise_a_risk = not (review.has_hinted_at_noise or self.basis.given.same_within)
        if is_noise_a_risk and (distance := self.places.noise(now, stalls.usual_limit)):
            review.has_hinted_at_noise = True
            return [*hints, evidence.NOISE.format(distance=2 * distance)]
        return hints

    def has_values(self) -> bool:
        return self.basis.headway.rows() > 0

    def idle_time(self) -> float:
        """For how long the agent has been seen to get nowhere. A silence adds next to nothing."""
        return self.stalls.idle_time

    def idle_limit(self) -> float:
        """`stall_after`, as fitted to the mode and the kind of stall."""
        return self.stalls.idle_limit

    def read(self, now: float, is_advancing: bool, is_stalled: bool) -> dict[str, float]:
        """Each measure that applies now. parts/watchdog/rules.yaml says what they are."""
        stalls, overstay, has_values = self.stalls, self.overstay, is_advancing or is_stalled
        stalls.note(now, is_stalled)
        found: dict[str, float] = {}
        if overstay.name:
            found = overstay.read(now, has_values, is_advancing)
            found |= self.cycles.read(now, has_values, is_advancing) | self.logbook.read(now)
            overstay.is_spoilt |= is_stalled or self.cycles.is_trapped
        if stalls.stall:
            found["time_stalled"] = round(now - stalls.stall["found"], 6)
        if has_values and (over := self.silence(now) - stalls.silence_limit()) >= 0:
            found["time_silent"] = round(over, 6)
        if is_advancing:
            found["percent_slower"] = 100 * (self.basis.headway.slowdown() - 1)
        if is_stalled or not _TROUBLE.isdisjoint(found) or self.host_score(now) < 100:
            self.review.troubled_at = now
        self.review.values, self.review.is_advancing = found, is_advancing
        return found

    def host_score(self, now: float) -> float:
        """The host's own confidence, while it counts, or else 100."""
        is_current = now - self.logbook.scored_at <= self.basis.constants.score_lasts
        return self.logbook.score if is_current else 100.0

    # The words for an anomaly

    def report(self, now: float, severity: str, rule: dict[str, Any]) -> dict[str, Any]:
        """On a limit that is reached. A value that stands for a time is given in seconds."""
        measure = rule[severity]["when"]
        return {
            "severity": severity,
            "measure": measure,
            "value": self.value(now, measure),
            "threshold": round(self._threshold(measure, rule[severity]["at"]), 1),
            "why": self.why(now, measure),
        }

    def value(self, now: float, measure: str) -> float:
        value, stall = self.review.values.get(measure), self.stalls.stall
        if value is None:
            return 0.0
        if measure == "time_stalled" and stall:
            value = now - stall["began"]
        elif measure == "time_silent":
            value = self.silence(now)
        elif measure == "time_stuck" and self.logbook.stuck_at is not None:
            value = now - self.logbook.stuck_at
        elif measure == "times_budget":
            value = self._time_in_mode(now)
        elif self.overstay.length_at(measure, 1):
            value = self.basis.stays.length(now)
        return round(value, 1)

    def why(self, now: float, measure: str, step: float | None = None) -> str:
        """With the seconds of a `step`, times are told in steps."""
        stays, overstay, period = self.basis.stays, self.overstay, self.cycles.period
        value, stall = self.value(now, measure), self.stalls.stall
        return evidence.WORDS[measure][0].format(
            value=value,
            time=lasting(value, step),
            name=overstay.name,
            mode=overstay.name.partition("/")[0],
            cause=stall and evidence.CAUSES[stall["kind"]],
            p95=lasting(overstay.p95, step),
            p99=lasting(overstay.p99, step),
            budget=lasting(self.basis.given.cumulative_limit, step),
            window=lasting(self.basis.constants.sticky_window, step),
            cycle=" > ".join(stays.sequence(period)),
            laps=floor(stays.laps(period)),
        )

    def ending(self, now: float, report: dict[str, Any]) -> dict[str, Any]:
        """The report of an anomaly that has cleared."""
        measure = report["measure"]
        return report | {"value": self.value(now, measure), "why": evidence.WORDS[measure][1]}

    # What the response does

    def get_stuck(self, now: float, is_guess: bool) -> None:
        """Time stuck is lost time."""
        self.logbook.stuck_at, self.logbook.is_guess = now, is_guess
        self.basis.stays.lose(True, now)

    def get_free(self, now: float) -> None:
        self.logbook.stuck_at = None
        self.basis.stays.lose(False, now)

    def trying(self, now: float) -> None:
        """A break-out is asked for."""
        self.stalls.trying(now, self.cycles.is_trapped)

    def taken_over(self, now: float) -> None:
        """The emulator has the controls, so the running drought is none of the agent's."""
        self.basis.headway.discount(now)

    def on_its_way(self, now: float) -> bool:
        """Whether a stalled agent has lately got somewhere else, or too few rows can tell."""
        return self.stalls.on_its_way(now)

    def log_attempt(self, now: float, break_out: str, mode: str, is_freed: bool) -> None:
        entry = {"t": now, "ladder": break_out, "mode": mode, "freed": is_freed}
        self.logbook.attempts = [*self.logbook.attempts, entry][-self.basis.constants.history :]

    def log_tier(self, now: float, old: str, new: str, confidence: float, rules: list[str]) -> None:
        entry = {"t": now, "from": old, "to": new, "confidence": round(confidence, 1)}
        entry["anomalies"] = rules
        self.logbook.tiers = [*self.logbook.tiers, entry][-self.basis.constants.history :]

    # Saving

    def savepoint(self) -> tuple[Any, ...]:
        basis = self.basis
        if basis.copies is None:  # Most steps change no gauge.
            basis.copies = [vars(gauge).copy() for gauge in self._gauges]
        records = basis.headway.savepoint(), basis.stays.savepoint(), basis.profiles.savepoint()
        return basis.given, basis.constants, basis.latest, basis.before, records, basis.copies

    def rollback(self, token: tuple[Any, ...]) -> None:
        basis = self.basis
        basis.given, basis.constants, basis.latest, basis.before, records, gauges = token
        for name, record in zip(_RECORDS, records, strict=True):
            getattr(self.basis, name).rollback(record)
        for gauge, state in zip(self._gauges, gauges, strict=True):
            gauge.restore(state)

    def snapshot(self) -> dict[str, Any]:
        return stamped(
            given=self.basis.given._asdict(),
            progress=[self.basis.before, self.basis.latest],
            **{name: getattr(self.basis, name).snapshot() for name in _RECORDS},
            **{name: vars(getattr(self, name)).copy() for name in _GAUGES},
        )

    def restore(self, data: dict[str, Any]) -> None:
        check_version(data, "measures")
        self.basis.given = Given(**data["given"])
        self.basis.before, self.basis.latest = data["progress"]
        self.basis.constants = Constants.overridden(self.basis.given.estimator)
        for name in _RECORDS:
            getattr(self.basis, name).restore(data[name])
        for name in _GAUGES:
            getattr(self, name).restore(data[name])

    def _time_in_mode(self, now: float) -> float:
        return self.basis.stays.total("session", now)

    def _threshold(self, measure: str, at: float) -> float:
        if measure == "time_stalled" and (stall := self.stalls.stall):
            return float(stall["found"] - stall["began"] + at if at else stall["limit"])
        if measure == "time_silent":
            return self.stalls.silence_limit() + at
        if measure == "times_budget":
            return self.basis.given.cumulative_limit * at
        return self.overstay.length_at(measure, at) or at

    def _count_episode(self, now: float) -> None:
        review, limit = self.review, self.stalls.limits()["frozen"]
        began, review.episode_began = review.episode_began, None
        if review.short_episodes is None or began is None:
            return
        review.short_episodes = None if now - began >= limit else review.short_episodes + 1
        if review.short_episodes == self.basis.constants.short_episodes:
            hint = evidence.SHORT_EPISODES.format(count=review.short_episodes, limit=lasting(limit))
            review.hints, review.short_episodes = [*review.hints, hint], None

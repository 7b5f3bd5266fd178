"""The `profiles` plugin: what is normal for this agent, learned as it goes.

For each name it holds a profile of stay lengths, the longest droughts, and whether long droughts
ended by themselves. It reads and writes no file.
"""

from __future__ import annotations

from statistics import NormalDist
from typing import Any, NamedTuple

from stepwell.plugins.watchdog.droughts import Block, with_block
from stepwell.plugins.watchdog.lengths import Curve, Learner, Moments, Profile
from stepwell.plugins.watchdog.state import MOST_NAMES, check_version, newest, stamped

WAITING = "waiting it out/"  # how the outcomes of long droughts are named, beside break-outs'

# A name, and then: a stay's length and its prior; an outcome and how many are kept; or the
# arguments of `with_block` for a drought.
Lesson = tuple[str, float, Curve] | tuple[str, bool, int] | tuple[str, Block, float, int]


class Knowledge(NamedTuple):
    """A value: learning gives a new one."""

    profiles: dict[str, Profile] = {}  # noqa: RUF012 (never changed in place)
    outcomes: dict[str, tuple[bool, ...]] = {}  # noqa: RUF012
    learner: Learner = Learner()
    droughts: dict[str, tuple[Block, ...]] = {}  # noqa: RUF012

    def plus(self, lesson: Lesson) -> Knowledge:
        name = lesson[0]
        if len(lesson) == 4:
            blocks = with_block(self.droughts.get(name, ()), *lesson[1:])
            return self._replace(droughts=newest(self.droughts, name, blocks))
        if isinstance(lesson[2], Curve):
            profile = self.profiles.get(name, Profile())._replace(prior=lesson[2])
            profile = profile.plus(lesson[1], self.learner)
            return self._replace(profiles=newest(self.profiles, name, profile))
        outcomes = (*self.outcomes.get(name, ()), bool(lesson[1]))[-lesson[2] :]
        return self._replace(outcomes=newest(self.outcomes, name, outcomes))

    def bounded(self) -> Knowledge:
        """With no more profiles than a run holds: those that were saved last."""
        by_age = sorted(self.profiles.items(), key=lambda entry: entry[1].updated)
        droughts = dict([*self.droughts.items()][-MOST_NAMES:])
        return self._replace(profiles=dict(by_age[-MOST_NAMES:]), droughts=droughts)

    def updated(self, other: Knowledge) -> Knowledge:
        """With the other's entry for each name that it knows."""
        return self._replace(
            profiles=self.profiles | other.profiles,
            outcomes=self.outcomes | other.outcomes,
            droughts=self.droughts | other.droughts,
        )


class Profiles:
    """Learns stay lengths and droughts, in bounded memory."""

    def __init__(self) -> None:
        self.knowledge = Knowledge()
        self.unsaved: tuple[Lesson, ...] | None = None  # collected only for a profile file

    def expect(self, name: str, p50: float, p95: float) -> None:
        """Give the lengths to assume for this name until its own stays say otherwise."""
        profile, prior = self._profile(name), Curve.through(p50, p95)
        if profile.prior != prior or name not in self.knowledge.profiles:
            profiles = newest(self.knowledge.profiles, name, profile._replace(prior=prior))
            self.knowledge = self.knowledge._replace(profiles=profiles)

    def learn(self, name: str, seconds: float) -> None:
        """Take in the length of a finished stay."""
        if not 0 <= seconds < 1e12:
            raise ValueError(f"a stay cannot last {seconds} seconds")
        self.take((name, float(seconds), self._profile(name).prior))

    def take(self, lesson: Lesson) -> None:
        self.knowledge = self.knowledge.plus(lesson)
        if self.unsaved is not None:
            self.unsaved = (*self.unsaved, lesson)

    def count(self, name: str) -> int:
        """How many stays have been learned."""
        return self._profile(name).count

    def percentile(self, name: str, percent: float) -> float:
        """The length that this many stays in a hundred are shorter than."""
        return self._curve(name).seconds(NormalDist().inv_cdf(percent / 100))

    def z(self, name: str, seconds: float) -> float:
        """By how many standard deviations a length is above the usual, in logarithms."""
        return self._curve(name).z(seconds)

    def summary(self, name: str) -> dict[str, float | str]:
        """The profile's figures: count, mean, deviation, extremes, percentiles and trend."""
        return self._profile(name).summary(self.knowledge.learner)

    def droughts(self, name: str) -> list[float]:
        """The longest drought of each block that is kept, the longest first."""
        return sorted([longest for _, longest in self.knowledge.droughts.get(name, ())])[::-1]

    def waits(self, name: str) -> list[bool]:
        """Whether each of the latest long droughts ended by itself."""
        return list(self.knowledge.outcomes.get(WAITING + name, ()))

    def savepoint(self) -> tuple[Knowledge, tuple[Lesson, ...] | None]:
        return self.knowledge, self.unsaved

    def rollback(self, token: tuple[Knowledge, tuple[Lesson, ...] | None]) -> None:
        self.knowledge, self.unsaved = token

    def snapshot(self) -> dict[str, Any]:
        profiles, outcomes, learner, droughts = self.knowledge
        return stamped(
            profiles=[
                [name, *(list(part) if isinstance(part, tuple) else part for part in profile)]
                for name, profile in profiles.items()
            ],
            outcomes=[[name, *results] for name, results in outcomes.items()],
            learner=learner._asdict(),
            droughts=[[name, *map(list, blocks)] for name, blocks in droughts.items()],
        )

    def restore(self, data: dict[str, Any]) -> None:
        check_version(data, "profiles")
        profiles = {
            name: Profile(Curve(*prior), n, Moments(*logs), Moments(*plain), a, b, (*recent,), when)
            for name, prior, n, logs, plain, a, b, recent, when in data["profiles"]
        }
        outcomes = {name: tuple(results) for name, *results in data["outcomes"]}
        droughts = {name: (*map(tuple, blocks),) for name, *blocks in data.get("droughts", ())}
        self.knowledge = Knowledge(profiles, outcomes, Learner(**data["learner"]), droughts)

    def _profile(self, name: str) -> Profile:
        return self.knowledge.profiles.get(name) or Profile()

    def _curve(self, name: str) -> Curve:
        return self._profile(name).curve(self.knowledge.learner)

"""Recordings under two machines: where they first part, and what each comes to."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from stepwell.language.chart import Chart
from stepwell.language.fields import Keys
from stepwell.language.params import affected
from stepwell.language.values import show
from stepwell.runtime.machine import Machine
from stepwell.runtime.origins import effective_params
from stepwell.runtime.step import Emit
from stepwell.tuning.scoring.measures import RunMeasures
from stepwell.tuning.scoring.recordings import Feed, LoggedStep, Recording, RunHistory, replay

_MOST_KINDS = 40  # a field with more values holds ids or data, and no names

_Moment = tuple[int, float]  # a row and a time


class Parting(NamedTuple):
    """A moment at which two runs differ, with how each stands after it and what each emits."""

    t: float
    row: int
    line: int
    states: tuple[list[str], list[str]]
    emitted: tuple[list[Emit], list[Emit]]

    @property
    def is_in_emits(self) -> bool:
        return not _are_same(*self.emitted)


@dataclass
class Pair:
    """One run, before and after."""

    recording: Recording
    before: RunHistory
    after: RunHistory

    def __str__(self) -> str:
        key = self.before.key
        return str(self.recording) if key is None else f"{self.recording} [{key}]"

    @cached_property
    def parting(self) -> Parting | None:
        """The first difference in emits, as a host acts on those; failing that, in states."""
        first = None
        for each in self._differences():
            if each.is_in_emits:
                return each
            first = first or each
        return first

    def _differences(self) -> Iterator[Parting]:
        olds, news = _by_moment(self.before), _by_moment(self.after)
        old_states: list[str] = []
        new_states: list[str] = []
        for row, t in sorted(olds.keys() | news.keys()):
            old, new = olds.get((row, t), []), news.get((row, t), [])
            old_states = old[-1].states if old else old_states
            new_states = new[-1].states if new else new_states
            emitted = _emits(old), _emits(new)
            found = Parting(t, row, (old or new)[0].line, (old_states, new_states), emitted)
            if old_states != new_states or found.is_in_emits:
                yield found


class SideTotals(NamedTuple):
    figures: dict[str, Any]
    shown: dict[str, Any]
    time_in: dict[str, float]
    emits: Counter[tuple[str, str]]  # by `Comparison.kind_of`


class Comparison:
    """Replays each recording under both machines. Raises FileError for a bad row."""

    def __init__(
        self,
        before: Machine,
        after: Machine,
        recordings: Sequence[Recording],
        feed: Feed,
        measures: RunMeasures,
    ) -> None:
        self._machines = before, after
        self._recordings, self._feed = recordings, feed
        self._measures = measures
        self.pairs = [
            Pair(each, old, new)
            for each in recordings
            for old, new in zip(replay(before, each, feed), replay(after, each, feed), strict=True)
        ]
        self.is_timed = any(pair.before.is_timed for pair in self.pairs)
        histories = chain.from_iterable(self._sides())
        self._naming = naming_fields(emit for each in histories for _, emit in each.emits())

    def kind_of(self, emit: Emit) -> tuple[str, str]:
        """Its name, and the word that says which action, tier or the like it is; that may be ""."""
        return emit.name, str(emit.data.get(self._naming.get(emit.name, ""), ""))

    def never_entered(self) -> list[str]:
        """The outermost of the states that only the second machine has, and no run entered."""
        before, after = self._machines
        old = set(before.chart.state_paths())
        added = [path for path in after.chart.state_paths() if path not in old]
        entered = {
            path
            for recording in (self._recordings if added else ())
            for update in self._feed.play(after, recording.path)
            for path in (update.step.entered if update.step else ())  # even if left at once
        }
        unused = [path for path in added if path not in entered]
        return [path for path in unused if path.rpartition(".")[0] not in unused]

    def never_sent(self) -> list[str]:
        """The events that the second machine declares, and no recording has."""
        sent = {event for pair in self.pairs for event in pair.after.events}
        return [event for event in self._machines[1].chart.events or () if event not in sent]

    def changed_params(self) -> Iterator[tuple[Keys, Any, Any]]:
        """Entry by entry for tables, and under its old name if a param has been renamed.

        What a child only takes from its parent is left out.
        """
        olds, news = map(effective_params, self._machines)
        after, replaced = self._machines[1], set()
        for name in {**olds, **news}:
            both = [side.get(name) for side in (olds, news)]
            if name not in news and (successors := _successors(after.chart, name)):
                with suppress(KeyError):  # its value in the old form is not known
                    value, _ = after.tuning.look_up(after.chart, name)
                    yield from differences(olds[name].value, value, (name,))
                    replaced |= successors - olds.keys()
                    continue
            if name in replaced:
                continue
            if not all(p and p.source == "parent" and p.given[0].term.op == "param" for p in both):
                old, new = (param and param.value for param in both)
                yield from differences(old, new, (name,))

    def states(self) -> list[str]:
        """In document order, the leaves that some run was in, unless all runs always were."""
        seen = [
            {tuple(change.states) for history in histories for change in history.changes}
            for histories in self._sides()
        ]
        active = [set(states) for side in seen for states in side]
        visited = set().union(*active)
        varying = visited - set.intersection(*active or [set()])
        paths, later = (list(machine.chart.state_paths()) for machine in self._machines)
        for previous, path in zip([None, *later], later, strict=False):
            if path not in paths:
                paths.insert(paths.index(previous) + 1 if previous else 0, path)
        return [path for path in paths if path in (varying or visited)]

    def totals(self, shown: Sequence[str]) -> list[SideTotals]:
        measures, totals = self._measures, []
        for histories in self._sides():
            digest = measures.digest(histories)
            emits = Counter(self.kind_of(emit) for each in histories for _, emit in each.emits())
            answers = measures.answers(shown, digest)
            totals.append(SideTotals(measures.figures(digest), answers, digest.time_in, emits))
        return totals

    def reasons(self, pair: Pair) -> list[str]:
        """Why each machine did what it did where they part."""
        return [self._reasons(machine, pair) for machine in self._machines]

    def _reasons(self, machine: Machine, pair: Pair) -> str:
        parting = pair.parting
        assert parting is not None
        updates = self._feed.play(machine, pair.recording.path, moments=True, explain=True)
        moments = next(
            each.moments
            for each in updates
            if each.track and (each.track.key, each.track.rows) == (pair.before.key, parting.row)
        )
        texts = [step.explain() for step, _ in moments if step.t == parting.t]
        return "\n".join(texts) or "No timer was due."

    def _sides(self) -> list[list[RunHistory]]:
        return [[pair.before for pair in self.pairs], [pair.after for pair in self.pairs]]


def naming_fields(emits: Iterable[Emit]) -> dict[str, str]:
    """For each emit's name, the first field that holds one of a few words every time."""
    values: dict[tuple[str, str], set[str | None]] = defaultdict(set)
    for emit in emits:
        for field, value in emit.data.items():
            is_word = isinstance(value, str) and " " not in value
            values[emit.name, field].add(value if is_word else None)
    return {
        name: field
        for (name, field), words in reversed(values.items())
        if None not in words and any(words) and len(words) <= _MOST_KINDS
    }


def _successors(chart: Chart, former: str) -> set[str]:
    """The params that have taken the place of this one."""
    return {
        prefix + name
        for prefix, member in chart.family()
        if former.startswith(prefix) and former.removeprefix(prefix) in member.formerly.params
        for name in affected(member, former.removeprefix(prefix))
    }


def differences(old: Any, new: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any, Any]]:
    """Of tables, each entry that differs, with the keys to it."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from differences(old.get(key), new.get(key), (*keys, key))
    elif old != new:
        yield keys, old, new


def _by_moment(history: RunHistory) -> dict[_Moment, list[LoggedStep]]:
    steps = defaultdict(list)
    for step in history.changes:
        steps[step.row, step.t].append(step)
    return steps


def _emits(steps: list[LoggedStep]) -> list[Emit]:
    return [emit for step in steps for emit in step.emitted]


def _are_same(old: list[Emit], new: list[Emit]) -> bool:
    """They are also compared as text, since NaN is not equal to itself."""
    return old == new or show(old, None) == show(new, None)

"""Recordings under two machines: where they first part, and what each comes to."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

from stepwell.language.chart import Chart
from stepwell.language.params import affected
from stepwell.language.values import show
from stepwell.runtime.machine import Machine
from stepwell.runtime.origins import effective_params
from stepwell.runtime.step import Emit
from stepwell.tuning.scoring.measures import Measures
from stepwell.tuning.scoring.recordings import Feed, History, LoggedStep, Recording, replay

_MOST_KINDS = 8


class Parting(NamedTuple):
    """The first step that differs, with how each side stands after it."""

    t: float
    row: int
    line: int
    states: tuple[list[str], list[str]]
    emitted: tuple[list[Emit], list[Emit]]


@dataclass
class Pair:
    """One run, before and after."""

    recording: Recording
    before: History
    after: History

    def __str__(self) -> str:
        key = self.before.key
        return str(self.recording) if key is None else f"{self.recording} [{key}]"

    @cached_property
    def parting(self) -> Parting | None:
        states: list[str] = []
        for changes in zip_longest(self.before.changes, self.after.changes):
            if all(changes) and _is_same(*changes):
                states = changes[0].states
                continue
            first = min(filter(None, changes), key=_moment)
            # The side whose next change comes later has stood still.
            still = first._replace(states=states, emitted=[])
            old, new = (c if c and _moment(c) == _moment(first) else still for c in changes)
            return Parting(
                first.t, first.row, first.line, (old.states, new.states), (old.emitted, new.emitted)
            )
        return None


class SideTotals(NamedTuple):
    """Emits are counted by name, as (name, ""), and by each text field, as (name, "key=text")."""

    figures: dict[str, Any]
    shown: dict[str, Any]
    time_in: dict[str, float]
    emits: Counter[tuple[str, str]]


class Comparison:
    """Replays each recording under both machines. Raises FileError for a bad row."""

    def __init__(
        self,
        before: Machine,
        after: Machine,
        recordings: Sequence[Recording],
        feed: Feed,
        measures: Measures,
    ) -> None:
        self._machines = before, after
        self._feed = feed
        self._measures = measures
        self.pairs = [
            Pair(each, old, new)
            for each in recordings
            for old, new in zip(replay(before, each, feed), replay(after, each, feed), strict=True)
        ]
        self.is_timed = any(pair.before.is_timed for pair in self.pairs)

    def changed_params(self) -> Iterator[tuple[str, Any, Any]]:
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
                    yield from _entries(name, olds[name].value, value)
                    replaced |= successors - olds.keys()
                    continue
            if name in replaced:
                continue
            if not all(p and p.source == "parent" and p.given[0].term.op == "param" for p in both):
                yield from _entries(name, *(param and param.value for param in both))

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
            emits = Counter(
                (emit.name, kind)
                for history in histories
                for _, emit in history.emits()
                for kind in ("", *(f"{k}={v}" for k, v in emit.data.items() if isinstance(v, str)))
            )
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

    def _sides(self) -> list[list[History]]:
        return [[pair.before for pair in self.pairs], [pair.after for pair in self.pairs]]


def telling_kinds(keys: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Leaves out the fields that hold free text, or that always have the same value."""
    fields = defaultdict(list)
    for name, kind in keys:
        fields[name, kind.partition("=")[0]].append((name, kind))
    return sorted(
        key
        for (_, field), kinds in fields.items()
        if not field or 1 < len(kinds) <= _MOST_KINDS
        if not any(" " in kind for _, kind in kinds)
        for key in kinds
    )


def _successors(chart: Chart, former: str) -> set[str]:
    """The params that have taken the place of this one."""
    return {
        prefix + name
        for prefix, member in chart.family()
        if former.startswith(prefix) and former.removeprefix(prefix) in member.formerly.params
        for name in affected(member, former.removeprefix(prefix))
    }


def _entries(name: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from _entries(f"{name}.{key}", old.get(key), new.get(key))
    elif old != new:
        yield name, old, new


def _moment(change: LoggedStep) -> tuple[int, float]:
    return change.row, change.t


def _is_same(old: LoggedStep, new: LoggedStep) -> bool:
    """Emits are also compared as text, since NaN is not equal to itself."""
    return old == new or (old[:4] == new[:4] and show(old.emitted, None) == show(new.emitted, None))

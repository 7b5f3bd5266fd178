"""A replay as people read it: a line for each step that did something, and then the totals."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from textwrap import indent
from typing import TYPE_CHECKING, Any

from stepwell.durations import format_duration
from stepwell.errors import printable
from stepwell.values import show

if TYPE_CHECKING:
    from stepwell import Step
    from stepwell.replay import Outcome, Totals, Track

_CAUSE_WIDTH = 30


class Timeline:
    """With `explain`, each step is followed by its reasons."""

    def __init__(self, explain: bool) -> None:
        self._explain = explain
        self._states: dict[Track, list[str]] = {}

    def lines(self, outcome: Outcome, always: bool) -> Iterator[str]:
        """An outcome that changed no state and emitted nothing has a line only if `always`."""
        track, is_silent = outcome.track, True
        if track is None:
            return
        if not self._states:
            yield _columns("time", "row", "event", "what happened")
        for step, states in outcome.moments:
            before, self._states[track] = self._states.get(track, []), states
            news = [*_changes(before, states), *_emits(step)]
            if news or self._explain:
                is_silent = False
                yield from _entry(outcome, step, news, is_timer=step.event is None)
            if self._explain and not (outcome.kind == "start" and track.resumed):
                yield indent(step.explain(), " " * 18)
        is_answered = not is_silent and (outcome.step is None or outcome.step.event is None)
        if always and outcome.step and not is_answered and is_silent:
            yield from _entry(outcome, outcome.step, [], is_timer=outcome.kind == "timer")


def summary(totals: Totals, tracks: Sequence[Track]) -> Iterator[str]:
    facts = [_counted(totals.rows, "row")]
    if totals.bad_rows:
        facts.append(_counted(totals.bad_rows, "bad row"))
    if len(tracks) != 1:
        facts.append(_counted(len(tracks), "run"))
    if totals.seconds:
        facts.append(_time(totals.seconds))
    if len(tracks) == 1:
        run = tracks[0].run
        facts.append(f"{'ended' if run.done else 'now'} in {', '.join(run.states)}")
    yield ""
    yield printable(", ".join(facts))
    states = [
        (state, f"{visits:,}", f"{totals.rows_in[state]:,}", *_spent(totals, state))
        for state, visits in totals.visits.items()
    ]
    heads = ("state", "visits", "rows", *(["time"] if totals.seconds else []), "share")
    yield from _table(heads, sorted(states, key=lambda row: row[0].rpartition(".")[0]))
    yield from _table(("emit", "count"), [(n, f"{c:,}") for n, c in totals.emits.most_common()])


def _entry(outcome: Outcome, step: Step, news: list[str], is_timer: bool) -> Iterator[str]:
    assert outcome.track is not None
    track, row = outcome.track, ""
    if outcome.kind == "start":
        cause = f"(resumed after {_counted(track.rows, 'row')})" if track.resumed else "(start)"
    elif is_timer:
        cause = "(timer)"
    else:
        cause, row = _described(step.event or "(time passes)", step.data), str(track.rows)
    if track.key is not None:
        cause = f"[{track.key}] {cause}"
    yield _columns(_time(step.t), row, cause, news[0] if news else "")
    for item in news[1:]:
        yield _columns("", "", "", item)


def _columns(time: str, row: str, cause: str, news: str) -> str:
    return f"{time:>9} {row:>5}  {printable(cause):{_CAUSE_WIDTH}}  {printable(news)}".rstrip()


def _changes(before: list[str], after: list[str]) -> list[str]:
    if before == after:
        return []
    left = [state for state in before if state not in after]
    entered = [state for state in after if state not in before]
    if len(left) == len(entered):  # Regions keep their order, so these pair up.
        return [f"{old} -> {new}" for old, new in zip(left, entered, strict=True)]
    return [f"{', '.join(left)} -> {', '.join(entered)}".strip()]


def _emits(step: Step) -> list[str]:
    failure = [f"recovered from: {step.error.message}"] if step.error else []
    return failure + [f"emit {_described(emit.name, emit.data)}" for emit in step.emitted]


def _described(name: str, data: Mapping[str, Any]) -> str:
    return " ".join([name, *(f"{k}={_value(v)}" for k, v in data.items() if v is not None)])


def _value(value: object) -> str:
    if isinstance(value, str) and value.isidentifier() and len(value) < 60:
        return value
    return show(round(value, 6) if isinstance(value, float) else value, 120)


def _time(seconds: float) -> str:
    return format_duration(round(seconds, 3))


def _spent(totals: Totals, state: str) -> tuple[str, ...]:
    if totals.seconds:
        seconds = totals.seconds_in[state]
        return _time(seconds), f"{seconds / totals.seconds:.0%}"
    return (f"{totals.rows_in[state] / max(totals.rows, 1):.0%}",)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    if not rows:
        return
    table = [[printable(cell) for cell in row] for row in (heads, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    yield ""
    for name, *cells in table:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])

"""A replay as people read it: a line for each step, and then the totals."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from textwrap import indent
from typing import TYPE_CHECKING, Any

from stepwell.errors import printable
from stepwell.language.durations import format_duration
from stepwell.language.values import show
from stepwell.tuning.scoring.tables import table
from stepwell.wording import counted, padded

if TYPE_CHECKING:
    from stepwell import Step
    from stepwell.replay import Totals, Track, Update

_CAUSE_WIDTH = 30
_UNEVENTFUL_SHOWN = 3


class Timeline:
    """With `explain`, each step is followed by its reasons."""

    def __init__(self, write: Callable[[str], object], explain: bool) -> None:
        self._write = write
        self._explain = explain
        self._states: dict[Track, list[str]] = {}
        self._uneventful = 0

    def add(self, update: Update, fold: bool) -> None:
        """With `fold`, a long stretch that changes no state and emits nothing takes one line."""
        track, step = update.track, update.step
        if track is None:
            return
        if not self._states:
            self._write(_columns("time", "row", "event", "what happened"))
        for moment, states in update.moments:
            before, self._states[track] = self._states.get(track, []), states
            news = [*_changes(before, states), *_emits(moment)]
            if self._is_shown(news, fold):
                self._entry(track, moment, _cause(update, track, moment), news)
        # A row that only lets time pass is no step, and nor is one after the end.
        had_step = bool(update.moments) and update.moments[-1].step.event is not None
        if update.kind == "row" and step and not had_step and self._is_shown([], fold):
            ended = "(the run has ended)" * (track.run.done and step.event is not None)
            self._write(_line(track, step, str(track.rows), _event(track, step), ended))

    def end_fold(self) -> None:
        hidden, self._uneventful = self._uneventful - _UNEVENTFUL_SHOWN, 0
        if hidden > 0:
            self._write(_columns("", "", f"({hidden:,} more with no new state or emit)", ""))

    def _is_shown(self, news: list[str], fold: bool) -> bool:
        if news:
            self.end_fold()
        elif fold:
            self._uneventful += 1
        return self._uneventful <= _UNEVENTFUL_SHOWN

    def _entry(self, track: Track, step: Step, cause: str, news: list[str]) -> None:
        row = "" if step.event is None else str(track.rows)
        self._write(_line(track, step, row, cause, news[0] if news else ""))
        for item in news[1:]:
            self._write(_columns("", "", "", item))
        if self._explain and (step.event is not None or step.explanation()):
            self._write(indent(step.explain(), " " * 21))


def summary(totals: Totals, tracks: Sequence[Track]) -> Iterator[str]:
    facts = [counted(totals.rows, "row")]
    if totals.uncounted:
        facts[0] += f" (and {totals.uncounted:,} stored without totals)"
    if totals.bad_rows:
        facts.append(counted(totals.bad_rows, "bad row"))
    if len(tracks) != 1:
        facts.append(counted(len(tracks), "run"))
    if totals.seconds:
        facts.append(_time(totals.seconds))
    if len(tracks) == 1:
        run = tracks[0].run
        facts.append(f"{'ended' if run.done else 'now'} in {', '.join(run.states)}")
    yield printable(", ".join(facts))
    if len(tracks) == 1 and (context := tracks[0].run.context):
        yield printable(" ".join(["context:", *(f"{k}={_value(v)}" for k, v in context.items())]))
    regions = {region: n for n, region in enumerate(dict.fromkeys(map(_region, totals.visits)))}
    states = [
        (state, f"{visits:,}", f"{totals.rows_in[state]:,}", *_spent(totals, state))
        for state, visits in totals.visits.items()
    ]
    heads = ("state", "visits", "rows", *(["time"] if totals.seconds else []), "share")
    yield from _table(heads, sorted(states, key=lambda row: regions[_region(row[0])]))
    yield from _table(("emit", "count"), [(n, f"{c:,}") for n, c in totals.emits.most_common()])


def _region(state: str) -> str:
    return state.partition(".")[0]


def _cause(update: Update, track: Track, step: Step) -> str:
    if update.kind == "start":
        return f"(resumed after {counted(track.rows, 'row')})" if track.resumed else "(start)"
    return "(timer)" if step.event is None else _event(track, step)


def _event(track: Track, step: Step) -> str:
    """The event with those of its fields that differ from their defaults."""
    if step.event is None:
        return "(time passes)"
    declared = (track.run.machine.chart.events or {}).get(step.event)
    usual = declared.defaults() if declared else {}
    return _described(step.event, {k: v for k, v in step.data.items() if v != usual.get(k)})


def _line(track: Track, step: Step, row: str, cause: str, news: str) -> str:
    has_time = step.t or track.last is not None or not row
    cause = cause if track.key is None else f"[{track.key}] {cause}"
    return _columns(_time(step.t) if has_time else "", row, cause, news)


def _columns(time: str, row: str, cause: str, news: str) -> str:
    cause = padded(printable(cause), _CAUSE_WIDTH)
    return f"{time:>10} {row:>6}  {cause}  {printable(news)}".rstrip()


def _changes(before: list[str], after: list[str]) -> list[str]:
    if before == after:
        return []
    left = [state for state in before if state not in after]
    entered = [state for state in after if state not in before]
    if not before:
        return [f"-> {state}" for state in after]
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
    return f"{value:.12g}" if isinstance(value, float) else show(value, 120)


def _time(seconds: float) -> str:
    return format_duration(round(seconds, 3))


def _spent(totals: Totals, state: str) -> tuple[str, ...]:
    if totals.seconds:
        seconds = totals.seconds_in[state]
        return _time(seconds), f"{seconds / totals.seconds:.0%}"
    return (f"{totals.rows_in[state] / max(totals.rows, 1):.0%}",)


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    if rows:
        yield ""
        yield from table([heads, *rows])

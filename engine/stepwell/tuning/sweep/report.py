"""The findings of a sweep, for people and for programs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from stepwell.errors import printable
from stepwell.language.params import difference
from stepwell.tuning.scoring.recordings import Recording
from stepwell.tuning.scoring.tables import HEADINGS, cell, figure, table
from stepwell.tuning.sweep.search import Findings, Score, ScoredTuning
from stepwell.tuning.writing import spelt
from stepwell.wording import counted

_MOST_NAMED = 4


def as_text(found: Findings, top: int) -> Iterator[str]:
    """The best `top` trials, and then the current one and each other step of the trade-off."""
    front = found.front()
    steps = {trial.score.costs: trial for trial in reversed(front)}.values()
    wanted = {*found.trials[:top], *steps, found.current}
    shown = [trial for trial in found.trials if trial in wanted]
    yield from _table(found, [(trial, trial.score) for trial in shown], set(front))
    if hidden := len(found.trials) - len(shown):
        yield f"... and {hidden:,} more; --top shows more"
    yield ""
    yield printable(goal_line(found))
    if front:
        yield "* The trade-off: no other tuning improves false alarms, misses or delay for free."
    if faults := [trial.score.fault for trial in found.trials if trial.score.fault]:
        yield printable(f"No score for {counted(len(faults), 'tuning')}: {faults[0]}")
    if found.held_out:
        yield ""
        yield printable(f"Held out: {_named(found.held_out)}")
        tested = [(t, t.held_out) for t in found.trials if t.held_out is not None]
        yield from _table(found, tested, set())
    yield ""
    yield from map(printable, verdict(found))


def as_json(found: Findings) -> Iterator[dict[str, Any]]:
    front, best = set(found.front()), found.best
    for rank, trial in enumerate(found.trials, 1):
        marks = {"current": trial is found.current, "front": trial in front}
        yield {"rank": rank, "params": found.values(trial), **_plain(trial.score), **marks}
    scores = {"current": found.current.held_out, "best": best and best.held_out}
    yield {
        "best": best and found.values(best),
        "score": best and best.score.value,
        "tuned_on": list(map(str, found.tuned_on)),
        "held_out": list(map(str, found.held_out)),
        "holdout": {name: _plain(score) for name, score in scores.items() if score} or None,
    }


def goal_line(found: Findings) -> str:
    way = "higher" if found.goal.maximize else "lower"
    return f"The score is {found.goal.formula} ({way} is better), on {_named(found.tuned_on)}."


def verdict(found: Findings) -> Iterator[str]:
    best, current = found.best, found.current
    if best is None:
        yield "No tuning has a score and meets what is required."
        return
    if best is current:
        yield "None of the others beats the current tuning."
        return
    yield "Best: " + " ".join(f"{n}={spelt(value)}" for n, value in _changes(found, best).items())
    new, old = best.held_out, current.held_out
    if new is None or old is None:
        yield "Nothing was held out, so its score flatters it. Add recordings to test it."
    elif not new.qualifies:
        yield f"It fails on what was held out: {new.fault or ', '.join(new.unmet)}"
    elif old.value is not None and new.value is not None:
        gain = (new.value - old.value) * (1 if found.goal.maximize else -1)
        how = "better than" if gain > 0 else "worse than" if gain < 0 else "the same as"
        figures = f"{cell(new.value)} against {cell(old.value)}"
        yield f"On what was held out it scores {how} the current tuning: {figures}."


def _table(
    found: Findings, rows: Sequence[tuple[ScoredTuning, Score]], front: set[ScoredTuning]
) -> Iterator[str]:
    names = [name for name in HEADINGS if name in found.current.score.figures]
    names = [name for name in names if name != "alarms"] or names
    shown = found.goal.shown
    lines = [["", *(axis.name for axis in found.axes), "score", *map(HEADINGS.__getitem__, names)]]
    lines[0] += [*shown, ""]
    for trial, score in rows:
        notes = ["best"] * (trial is found.best) + ["current"] * (trial is found.current)
        lines.append(
            [
                "*" * (trial in front),
                *map(_value, _changes(found, trial).values()),
                cell(score.value),
                *(figure(name, score.figures.get(name), score.is_timed) for name in names),
                *(cell(score.shown.get(formula)) for formula in shown),
                ", ".join(notes + [f"fails {formula}" for formula in score.unmet]),
            ]
        )
    return table(lines, left=(0, len(lines[0]) - 1))


def _changes(found: Findings, trial: ScoredTuning) -> dict[str, Any]:
    """Of a table, only the entries that differ from the current ones."""
    values = found.values(trial)
    return {axis.name: difference(axis.current, values[axis.name]) for axis in found.axes}


def _value(value: Any) -> str:
    return spelt(value) if isinstance(value, dict) else cell(value)


def _plain(score: Score) -> dict[str, Any]:
    extras = {"shown": score.shown, "unmet": score.unmet, "error": score.fault}
    return {"score": score.value, **score.figures, **{k: v for k, v in extras.items() if v}}


def _named(recordings: Sequence[Recording]) -> str:
    if len(recordings) > _MOST_NAMED:
        return counted(len(recordings), "recording")
    return ", ".join(map(str, recordings))

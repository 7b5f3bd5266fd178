"""A comparison as people read it: the edit, the first difference, and the totals that changed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from textwrap import indent
from typing import Any

from stepwell.errors import printable
from stepwell.language.fields import Keys
from stepwell.language.values import show
from stepwell.runtime.step import Emit
from stepwell.tuning.compare import Comparison, Pair, Parting, SideTotals
from stepwell.tuning.scoring.recordings import RunHistory
from stepwell.tuning.scoring.tables import HEADINGS, cell, figure, span, table
from stepwell.wording import counted

_MOST_PARTINGS = 5
_FEW_STATES = 4


def report(found: Comparison, shown: Sequence[str], explain: bool, show_all: bool) -> Iterator[str]:
    changes = [_change(*each) for each in found.changed_params()]
    yield from map(printable, [*changes, ""] if changes else [])
    parted = [(pair, pair.parting) for pair in found.pairs if pair.parting]
    parted.sort(key=lambda each: not each[1].is_in_emits)
    for pair, parting in parted[:_MOST_PARTINGS]:
        reasons = found.reasons(pair) if explain else ["", ""]
        yield from _parting_lines(found, pair, parting, reasons)
    noun = "run" if any(pair.before.key for pair in found.pairs) else "recording"
    everything = counted(len(found.pairs), noun)
    if not parted:
        yield f"The edit changed nothing. No difference in states or emits, in {everything}."
        if events := found.never_sent():
            yield printable(
                f"No row has these events, so they were not tried: {', '.join(events)}."
            )
    elif len(found.pairs) > 1:
        yield f"They part in {len(parted):,} of {everything}."
    for state in found.never_entered():
        yield printable(f"The added state {state} was never entered.")
    if parted or shown or show_all:
        yield ""
        yield from _totals_lines(found, shown, show_all)


def _change(keys: Keys, old: Any, new: Any) -> str:
    """In full, where rounding would hide it."""
    is_hidden = cell(old) == cell(new)
    old, new = (show(it, None) if is_hidden or it is None else cell(it) for it in (old, new))
    return f"{'.'.join(map(str, keys))}: {old} -> {new}"


def _parting_lines(
    found: Comparison, pair: Pair, parting: Parting, reasons: list[str]
) -> Iterator[str]:
    is_timed = pair.before.is_timed
    time = f"{span(parting.t, is_timed)}, " if is_timed else ""
    place = f"{time}row {parting.row} (line {parting.line})" if parting.row else "the start"
    has_same_emits = not parting.is_in_emits and any(pair.before.emits())
    yield printable(f"{pair}: they first part at {place}" + ", but emit the same" * has_same_emits)
    for own, (side, history) in enumerate([("before", pair.before), ("after", pair.after)]):
        news = _news(found, parting, own) or [_silence(found, history, parting, own)]
        for number, text in enumerate(news):
            yield f"  {'' if number else side:8}{printable(text)}"
        if reasons[own]:
            yield indent(reasons[own], " " * 12)


def _news(found: Comparison, parting: Parting, own: int) -> list[str]:
    """What one side does and the other doesn't. Beside emits, the states of regions are detail."""
    states = [state for state in parting.states[own] if state not in parting.states[1 - own]]
    if parting.is_in_emits and len(parting.states[own]) > 1:
        states = []
    others = parting.emitted[1 - own]
    emits = [emit for emit in parting.emitted[own] if emit not in others]
    if not (states or emits) and all(emit in parting.emitted[own] for emit in others):
        emits = parting.emitted[own]  # They differ in order or in number.
    news = [f"in {', '.join(states)}"] if states else []
    for name in dict.fromkeys(emit.name for emit in emits if parting.is_in_emits):
        alike = [emit for emit in emits if emit.name == name]
        words = [found.kind_of(emit)[1] for emit in alike]
        if len(alike) > 1 and all(words) and len(set(words)) == len(words):
            news.append(f"emit {name} {', '.join(words)}")
        else:
            news += [_described(found, emit, others) for emit in alike]
    return news


def _described(found: Comparison, emit: Emit, others: list[Emit]) -> str:
    """If the other side has an emit of the same kind, only the fields that differ from it."""
    kind = found.kind_of(emit)
    twin = next((other.data for other in others if found.kind_of(other) == kind), {})
    fields = [
        f"{key}={cell(value)}"
        for key, value in emit.data.items()
        if (value != twin[key] if key in twin else value not in (None, "", kind[1]))
    ]
    return " ".join(filter(None, ["emit", *kind, *fields]))


def _silence(found: Comparison, history: RunHistory, parting: Parting, own: int) -> str:
    """A retune most often moves an emit, so say when it comes on this side."""
    missed = [emit for emit in parting.emitted[1 - own] if emit not in parting.emitted[own]]
    kind = found.kind_of(missed[0]) if missed else ("emit", "")
    name = " ".join(filter(None, kind))
    for step in history.changes:
        is_later = (step.row, step.t) > (parting.row, parting.t)
        if is_later and kind in map(found.kind_of, step.emitted):
            when = span(step.t, is_timed=True) if history.is_timed else f"row {step.row}"
            return f"no {name} until {when}"
    return f"no {name}" if missed else "in no other state"


def _totals_lines(found: Comparison, shown: Sequence[str], show_all: bool) -> Iterator[str]:
    old, new = found.totals(shown)
    timed = found.is_timed
    figures = [
        _row(label, old.figures[name], new.figures[name], partial(figure, name, is_timed=timed))
        for name, label in HEADINGS.items()
        if name in old.figures
    ]
    emits = [
        _row(" ".join(["emit", *kind]).strip(), old.emits[kind], new.emits[kind])
        for kind in sorted(old.emits | new.emits)
    ]
    spell = partial(span, is_timed=timed)
    states = {
        state: _row(f"in {state}", old.time_in.get(state, 0), new.time_in.get(state, 0), spell)
        for state in found.states()
    }
    changed = [state for state, row in states.items() if row[-1]]
    listed = list(states) if show_all else _outward(changed, old, new)
    rows = [
        *(row for row in figures if show_all or row[1] != row[2] or row[-1]),
        *(_row(formula, old.shown[formula], new.shown[formula]) for formula in shown),
        *(row for row in emits if show_all or row[-1]),
        *(states[state] for state in listed),
    ]
    hidden = len(changed) - len(listed)
    corner = f"(--all adds {counted(hidden, 'inner state')})" if hidden > 0 else ""
    if not rows:
        return iter(["The totals are the same."])
    return table([[corner, "before", "after", "change"], *rows])


def _outward(states: list[str], old: SideTotals, new: SideTotals) -> list[str]:
    """Of many states, those of regions that tell a host of each by name, as tiers do; if any do."""
    told = {word for _, word in old.emits | new.emits}
    untold = (state for state in old.time_in | new.time_in if state.rpartition(".")[2] not in told)
    inner = {state.partition(".")[0] for state in untold}
    named = [state for state in states if state.partition(".")[0] not in inner]
    return named if named and len(states) > _FEW_STATES else states


def _row(label: str, before: Any, after: Any, spell: Callable[[Any], str] = cell) -> list[str]:
    are_numbers = all(isinstance(each, int | float) for each in (before, after))
    gap = round(after - before, 6) if are_numbers else 0
    return [label, spell(before), spell(after), "+-"[gap < 0] + spell(abs(gap)) if gap else ""]

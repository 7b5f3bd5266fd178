"""An `on: error` that cannot catch what it seems to be there for."""

from __future__ import annotations

from collections.abc import Iterator

from stepwell.checks.lint.finding import Finding
from stepwell.checks.lint.structure import moves_of
from stepwell.language.chart import Chart, State
from stepwell.language.expressions import Block, Expression
from stepwell.runtime import semantics

_CONVERSIONS = ("int", "float", "log", "sqrt")


def uncaught_entries(chart: Chart) -> Iterator[Finding]:
    """A failed entry is undone, so its state is not active when the error is offered."""
    for state in chart.states[1:]:
        handler = next((each for each in state.transitions if "error" in each.events), None)
        if handler and _misses_its_entry(state, chart):
            message = (
                f"this `on: error` cannot catch a failure of the `entry` of '{state.name}', "
                "since a failed step is undone; do that work under `after: {0s: ...}` instead"
            )
            yield Finding("uncaught-entry", message, handler.at, state)


def _misses_its_entry(state: State, chart: Chart) -> bool:
    entered = [state, *(s for s in semantics.entry_set(state, ()) if isinstance(s, State))]
    entries = [each.entry for each in entered]
    events = (name for transition in state.transitions for name in transition.events)
    if any(name.startswith("done.") for name in events):
        return False  # the handler is for its activity
    if any(term.op == "plugin" for entry in entries for term in entry.walk()):
        return _has_unguarded_way_in(state, chart) or not _has_other_use(state, entries, chart)
    return any(map(_may_fail, entries)) and not _has_other_use(state, entries, chart)


def _has_unguarded_way_in(state: State, chart: Chart) -> bool:
    """Whether it can be entered while no state that handles errors is active."""
    sources = [
        transition.source
        for transition in chart.transitions
        for move in moves_of(transition)
        if (domain := semantics.transition_domain(move))
        and state in semantics.entry_set(domain, move.targets)
    ]
    is_first = state in semantics.entry_set(chart.root, ())
    return is_first or not all(map(_is_guarded, sources))


def _is_guarded(source: State) -> bool:
    lineage = (source, *source.ancestors())
    return any("error" in each.events for state in lineage for each in state.transitions)


def _has_other_use(state: State, entries: list[Block], chart: Chart) -> bool:
    """Other code that may fail in the state, a child machine, or an activity."""
    inside = chart.states[state.index : state.end]
    events = (name for each in inside for taken in each.transitions for name in taken.events)
    code = (code for holder, _, code in chart.code() if holder in inside and code not in entries)
    return (
        any(each.invoke for each in inside)
        or any(name.startswith("done") for name in events)
        or any(map(_may_fail, code))
    )


def _may_fail(code: Block | Expression) -> bool:
    return any(
        term.op in ("plugin", "index")
        or (term.op in ("/", "//", "%") and term.args[1].op != "const")
        or (term.op == "builtin" and term.value in _CONVERSIONS)
        for term in code.walk()
    )

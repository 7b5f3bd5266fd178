"""Events and emits that go nowhere, or that don't bring what is expected of them."""

from __future__ import annotations

from collections.abc import Iterator

from stepwell.checks.lint.finding import Finding
from stepwell.checks.lint.names import is_included
from stepwell.errors import closest
from stepwell.language.chart import Chart, vocabulary
from stepwell.language.chart.model import descriptors_of
from stepwell.language.expressions import Term


def unhandled_events(chart: Chart) -> Iterator[Finding]:
    """A machine may ignore what a part sends, so that is reported only if it looks misspelt."""
    declared = chart.events or {}
    places = {name: event.at for name, event in declared.items()}
    for name, send in _sends(chart):
        places.setdefault(name, send.at)
    handled = {name for transition in chart.transitions for name in transition.events}
    for name, at in places.items():
        if not at or is_included(at, chart) or _handles(chart, name):
            continue
        meant = closest(name, handled.difference(places))
        if meant or name in declared or at.file == chart.root.at.file:
            advice = f"did you mean '{meant}'?" if meant else "add it under `on`, or remove it"
            yield Finding("unhandled-event", f"the event '{name}' is never handled; {advice}", at)


def braces_in_names(chart: Chart) -> Iterator[Finding]:
    """Descriptions and f-strings fill braces in, so people expect a name to."""
    keys = [(each.key, each.at) for each in chart.transitions if each.trigger == "on"]
    sent = [(name, send.at or chart.root.at) for name, send in _sends(chart)]
    for name, at in (*keys, *sent):
        if "{" in str(name) and "}" in name:
            message = (
                f"the braces in '{name}' are not filled in; use one name for all rows, and tell "
                "them apart by a field, as in `if: event.row == ROW.name`"
            )
            yield Finding("braces-in-event", message, at)


def unused_emits(chart: Chart) -> Iterator[Finding]:
    for name, emit in chart.declared_emits.items():
        if emit.at and not is_included(emit.at, chart) and not chart.emits.keys() & {name, None}:
            message = f"'{name}' is declared but never emitted; emit it, or remove it"
            yield Finding("unused-emit", message, emit.at)


def delayed_sends(chart: Chart) -> Iterator[Finding]:
    """In SCXML and XState `delay` postpones the event. Here it is a field like any other."""
    for name, send in _sends(chart):
        for entry in send.args[1].args:
            key = entry.args[0].value if entry.op == "pair" else None
            if key in ("delay", "after") and not {key, None} & _fields_read(chart, name):
                message = (
                    f"'{name}' is sent at once, and `{key}` is only a field that nothing reads; "
                    "to wait, send it from a state's `after`"
                )
                yield Finding("delayed-send", message, entry.at or chart.root.at)


def starved_children(chart: Chart) -> Iterator[Finding]:
    """A child gets only the events and fields that its parent declares or makes."""
    arriving = vocabulary.arrivals(chart)
    for state in chart.states if None not in arriving else ():
        if not (invoke := state.invoke):
            continue
        child = invoke.chart
        if child.events and not child.events.keys() & arriving.keys():
            message = (
                f"'{child.name}' gets none of its events ({', '.join(child.events)}), "
                "since this machine declares none of them; add them under `events`"
            )
            yield Finding("starved-child", message, invoke.at, state)
        lacks = [
            f"{', '.join(sorted(lacking))} of '{name}'"
            for name in chart.events or ()
            if None not in arriving[name]
            and (lacking := _fields_missed(child, name).difference(arriving[name]))
        ]
        if lacks:
            message = (
                f"'{child.name}' reads {' and '.join(lacks)}, which it never gets here; "
                "declare those fields under `events`"
            )
            yield Finding("starved-child", message, invoke.at, state)


def _fields_missed(chart: Chart, event: str) -> set[str]:
    """The fields that it reads, and for which it has no default but null."""
    if chart.events is None:
        own = {
            term.value
            for _, holder, code in chart.code()
            if holder and holder.events == (event,)
            for term in code.walk()
            if term.op == "field"
        }
        return own.union(*(_fields_missed(invoke.chart, event) for invoke in chart.invokes()))
    fields = chart.events[event].fields if event in chart.events else {}
    read = _fields_read(chart, event)
    return {name for name, f in fields.items() if f.default is None and {name, None} & read}


def _fields_read(chart: Chart, event: str) -> set[str | None]:
    """By any code that may come after this event, a child's too. None stands for all of them."""
    keys = set(descriptors_of(event))
    return {
        term.value
        for _, member in chart.family()
        for _, holder, code in member.code()
        if not holder or holder.trigger != "on" or keys.intersection(holder.events)
        for term in code.walk()
        if term.op in ("field", "event")
    }


def _sends(chart: Chart) -> Iterator[tuple[str, Term]]:
    for _, _, code in chart.code():
        for term in code.walk():
            if term.op == "send" and term.args[0].op == "const":
                yield term.args[0].value, term


def _handles(chart: Chart, event: str) -> bool:
    keys = set(descriptors_of(event))
    if any(keys.intersection(transition.events) for transition in chart.transitions):
        return True
    children = {invoke.chart for invoke in chart.invokes()}
    return any(_handles(c, event) if c.events is None else event in c.events for c in children)

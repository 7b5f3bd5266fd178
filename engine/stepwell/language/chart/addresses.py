"""Events for one state alone, such as the outcome of its activity: `done.asking to north.asking`.

The state, what lies inside it and its ancestors may take such an event. Other regions don't get it.
The address is a part of the name, so that journals, recordings and proofs need nothing more.
"""

from __future__ import annotations

from collections.abc import Iterator

from stepwell.language.chart.model import ADDRESSED, Chart, State, descriptors_of

Way = tuple[State, ...]  # to a state: those that invoke its machine, the outermost first, then it


def split_address(event: str) -> tuple[str, str]:
    name, _, path = event.partition(ADDRESSED)
    return name, path


def path_of(way: Way) -> str:
    return ".".join(state.path for state in way if state.path)


def ways(chart: Chart) -> Iterator[Way]:
    """To every state that can be active, in child machines too."""
    for state in chart.states:
        if state.parent and state.kind != "history":
            yield (state,)
        if state.invoke:
            yield from ((state, *way) for way in ways(state.invoke.chart))


def addressed(name: str, way: Way, chart: Chart) -> str:
    """The event for that state alone. It needs no address if no other state could take it."""
    is_alone = not any(
        above.kind == "parallel" or above.invoke for state in way for above in state.ancestors()
    )
    if is_alone:
        return name
    keys = set(descriptors_of(name))
    takers = (
        each
        for each in ((chart.root,), *ways(chart))
        if any(keys.intersection(transition.events) for transition in each[-1].transitions)
    )
    is_shared = any(not _lies_in(taker, way) for taker in takers)
    return f"{name}{ADDRESSED}{path_of(way)}" if is_shared else name


def outcomes(chart: Chart) -> Iterator[str]:
    """The addressed events that activities can send under their usual names."""
    keys = {key for _, each in chart.family() for t in each.transitions for key in t.events}
    known = keys | set(chart.events or ())
    if any(key.partition(".")[0] in ("done", "error") for key in known):
        for way in ways(chart):
            for name in (outcome(kind, way[-1], chart) for kind in ("done", "error")):
                is_sent = name in chart.events if chart.events else keys & set(descriptors_of(name))
                if is_sent and (event := addressed(name, way, chart)) != name:
                    yield event


def outcome(kind: str, state: State, chart: Chart) -> str:
    """`done.STATE`. A row's state goes by its written name, unless the machine uses the row's."""
    own = f"{kind}.{state.name}"
    if state.table is None or own in (chart.events or ()):
        return own
    is_used = any(own in t.events for _, each in chart.family() for t in each.transitions)
    return own if is_used else f"{kind}.{state.table.name}"


def _lies_in(inner: Way, outer: Way) -> bool:
    *invokers, state = outer
    depth = len(invokers)
    return len(inner) > depth and list(inner[:depth]) == invokers and state.contains(inner[depth])

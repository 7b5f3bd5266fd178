"""Events for one state alone, such as the outcome of its activity: `done.asking @ north.asking`.

Such an event starts in that state, and what the state leaves goes to its ancestors, as ever. The
address is a part of the name, so that journals, recordings and proofs need nothing more.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from stepwell.language.chart.model import ADDRESSED, Chart, State, Transition, descriptors_of

Way = tuple[State, ...]  # to a state: those that invoke its machine, the outermost first, then it


def split_address(event: str) -> tuple[str, str]:
    name, _, path = event.partition(ADDRESSED)
    return name, path


def path_of(way: Way) -> str:
    return ".".join(state.path for state in way if state.path)


def ways(chart: Chart, among: list[State] | None = None) -> Iterator[Way]:
    """To every state that can be active, in child machines too."""
    for state in chart.states if among is None else among:
        if state.parent and state.kind != "history":
            yield (state,)
        if state.invoke:
            yield from ((state, *way) for way in ways(state.invoke.chart))


def may_take(transition: Transition, name: str, addressee: State) -> bool:
    """For a transition that matches the event, in the machine of the state that it is for.

    Inside that state only its very name counts: a plain `error` there is for other failures.
    """
    source = transition.source
    if source is addressee:
        return True
    is_inside = addressee.contains(source) and name in transition.events
    return (is_inside or source.contains(addressee)) and not is_namesake(source, name)


def is_namesake(state: State, event: str) -> bool:
    """Such a state waits for an outcome of its own."""
    return bool(state.name) and event.partition(".")[2] in (state.name, (state.table or state).name)


def addressed(name: str, way: Way, chart: Chart) -> str:
    """The event for that state alone. It needs no address if it would go the same way without."""
    keys = set(descriptors_of(name))
    is_in_a_region = any(above.kind == "parallel" for above in way[-1].ancestors())
    for *invokers, state in ((chart.root,), *_ever_active_with(way, chart)):
        takers = [each for each in state.transitions if keys.intersection(each.events)]
        if takers:
            # Another region would hand it to a common ancestor.
            is_near = tuple(invokers) == way[:-1] and (
                way[-1].contains(state) or not is_in_a_region
            )
            if not (is_near and all(may_take(each, name, way[-1]) for each in takers)):
                return f"{name}{ADDRESSED}{path_of(way)}"
    return name


def _ever_active_with(way: Way, chart: Chart) -> Iterator[Way]:
    """To that state, those above and below it, and those in other regions."""
    states, here = chart.states, way[0]
    near = states[here.index + 1 : here.end]
    for inner, outer in pairwise((here, *here.ancestors())):
        if outer.kind == "parallel":
            near += states[outer.index : inner.index] + states[inner.end : outer.end]
        else:
            near.append(outer)
    yield from ways(chart, near)
    if not (here.invoke and way[1:]):
        yield from ways(chart, [here])
        return
    if here.parent:
        yield (here,)
    yield from ((here, *each) for each in _ever_active_with(way[1:], here.invoke.chart))


def outcomes(chart: Chart) -> Iterator[str]:
    """The addressed events that activities can send under their usual names."""
    known = _known(chart)
    if any(key.partition(".")[0] in ("done", "error") for key in known):
        for way in ways(chart):
            for name in (outcome(kind, way[-1], chart) for kind in ("done", "error")):
                is_sent = (
                    name in chart.events if chart.events else known & set(descriptors_of(name))
                )
                if is_sent and (event := addressed(name, way, chart)) != name:
                    yield event


def outcome(kind: str, state: State, chart: Chart) -> str:
    """`done.STATE`. A row's state goes by its written name, unless the machine has only its own."""
    written, own = (f"{kind}.{each.name}" for each in (state.table or state, state))
    known = _known(chart) if state.table else ()
    return own if own in known and written not in known else written


def _known(chart: Chart) -> set[str]:
    keys = {key for _, each in chart.family() for t in each.transitions for key in t.events}
    return keys | set(chart.events or ())

"""What sets a transition off, and which others of its state the same thing could."""

from __future__ import annotations

from collections import defaultdict

from stepwell.language.chart import State, Transition
from stepwell.language.chart.model import descriptors_of
from stepwell.language.expressions import Expression


def delay_of(transition: Transition) -> Expression | None:
    return next((t.delay for t in transition.source.timers if transition in t.transitions), None)


def decisive(transition: Transition) -> list[Expression]:
    """The expressions that decide when a transition is taken, and where to."""
    found = delay_of(transition), transition.guard, transition.hold, transition.pick
    return [expression for expression in found if expression]


def contenders(state: State) -> dict[Transition, set[Transition]]:
    """For each transition, all that one event or timer can enable with it, itself included.

    Different keys can match one event: `go.far`, `go stop` and `*` do.
    """
    by_name = defaultdict(list)
    for way in state.transitions:
        for name in way.events or [way.key]:
            by_name[way.trigger, name].append(way)
    found: dict[Transition, set[Transition]] = {way: set() for way in state.transitions}
    for (trigger, name), narrow in by_name.items():
        for wider in descriptors_of(name) if trigger == "on" else [name]:
            wide = by_name.get((trigger, wider), [])
            for these, those in ((narrow, wide), (wide, narrow)):
                for way in these:
                    found[way].update(those)
    return found

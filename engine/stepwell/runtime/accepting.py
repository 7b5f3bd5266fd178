"""Which events a run has a transition for, as it stands."""

from __future__ import annotations

from stepwell.language.chart import vocabulary
from stepwell.language.chart.model import descriptors_of
from stepwell.runtime import semantics
from stepwell.runtime.interpreter import Interpreter


def accepted(run: Interpreter) -> list[str]:
    """Declared events in their order. Without any, the keys of `on` that it doesn't send itself."""
    chart = run.table.chart
    if run.result is not None:
        return []
    if chart.events is None:
        below = [name for child in run.children.values() for name in accepted(child)]
        own = {"*", "error", *vocabulary.messages(chart, "send")}
        own.update(name for invoke in chart.invokes() for name in invoke.chart.emits)
        return [name for name in dict.fromkeys(_keys(run) + below) if name not in own]
    return [name for name in chart.events if _takes(run, name)]


def _takes(run: Interpreter, name: str) -> bool:
    events = run.table.chart.events
    if run.result is not None or (events is not None and name not in events):
        return False
    is_own = not set(_keys(run)).isdisjoint(descriptors_of(name))
    return is_own or any(_takes(child, name) for child in run.children.values())


def _keys(run: Interpreter) -> list[str]:
    active = semantics.active_states(run.config, run.table.chart)
    return [key for state in active for each in state.transitions for key in each.events]

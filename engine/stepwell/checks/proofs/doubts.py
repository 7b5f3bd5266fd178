"""Why the explorations left a promise undecided, with the values that they could not follow."""

from __future__ import annotations

from collections.abc import Iterable

from stepwell.checks.proofs.graph import Graph, WorkLeft
from stepwell.checks.proofs.relevance import Name, reads

_MOST_NAMED = 4
_SPELT = {
    "context": "{}",
    "field": "event.{}",
    "event": "event",
    "now": "now",
    "elapsed": "elapsed",
}


def why_undecided(graphs: list[Graph], budget: WorkLeft, bound: int) -> str:
    covering = [graph for graph in graphs if not graph.precision.is_search]
    if budget.left <= 0:
        reason = f"neither proved nor broken within the bound of {bound:,} steps"
    else:
        cause = covering[-1].obstacle or "it rests on values that can only be estimated"
        reason = f"no counterexample was found, and no proof: {cause}"
    fine = [graph for graph in covering if not graph.precision.is_coarse] or covering
    estimated = _listed(name for graph in fine for name in _estimated(graph))
    restless = _listed(name for graph in graphs for name in graph.mover.widener.restless())
    if lost := [*filter(None, [estimated, restless and f"all the values of {restless}"])]:
        return f"{reason}; it could not follow {', or '.join(lost)}"
    if followed := _listed(name for graph in fine[:1] for name in graph.precision.names):
        return f"{reason}; it was still following {followed}"
    return reason


def _estimated(graph: Graph) -> frozenset[Name]:
    """A local stands for the values that went into it."""
    names = reads(graph.estimated.values())
    behind_locals = graph.subject.relevance.behind(name for name in names if name[0] == "local")
    return behind_locals | names


def _listed(names: Iterable[Name]) -> str:
    spelt = sorted({f"`{_SPELT[op].format(name)}`" for op, name in names if op in _SPELT})
    return ", ".join(spelt[:_MOST_NAMED]) + " and others" * (len(spelt) > _MOST_NAMED)

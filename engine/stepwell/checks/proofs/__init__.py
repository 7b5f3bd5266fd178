"""Proves or breaks a machine's promises.

The engine's own interpreter is run on symbols, which stand for all the values that a field, a
plugin's result or a moment in time can have. A guard splits a symbol's values at its boundary, so
one step stands for all the events and moments that go the same way. A number that keeps growing is
widened to a range. Between any two floats there is taken to be a third.

The modules, in the order in which they build on each other:

    linear, symbols, path        sets of values, and one way through a step
    arithmetic .. evaluation     expressions over symbols
    relevance .. slices          what the chart shows without running it
    stepping, interpreting       the interpreter over symbols
    states, widening, moves      sets of states, and the steps between them
    graph, futures               an exploration, and what follows from it
    traces, replays              real runs along its paths
    judges, doubts, strategy     verdicts
"""

from stepwell.checks.proofs.strategy import DEFAULT_BOUND, verify
from stepwell.checks.proofs.verdict import PromiseVerdict

__all__ = ["DEFAULT_BOUND", "PromiseVerdict", "verify"]

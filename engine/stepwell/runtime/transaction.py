"""A step is all or nothing."""

from __future__ import annotations

import logging

from stepwell.errors import StepError
from stepwell.language.chart import Timer
from stepwell.runtime.interpreter import EMPTY, Data, Interpreter
from stepwell.runtime.step import Step
from stepwell.runtime.table import Signal

_log = logging.getLogger("stepwell")
_new = object.__new__


def start(root: Interpreter) -> Step:
    """No state is active yet, so no `on: error` could take over."""
    world = root.world
    world.begin()
    try:
        root.start()
    except BaseException:
        world.roll_back()
        raise
    report = Step(world.now, None, EMPTY, world.emitted, world.trail, world.decisions)
    del world.emitted, world.trail, world.saved
    world.decisions = None if world.decisions is None else []
    return report


def step(target: Interpreter, signal: Signal, data: Data | None) -> Step:
    """Let a machine react, and then those above it. Raises StepError with nothing changed."""
    world = target.world
    world.begin()
    report = _new(Step)  # filled in here: calling the class is measurably slower
    report.error = None
    try:
        target.save()
        moved = target.take(signal, data)
        if target.queue or target.ending is not None or (moved and target.table.has_eventless):
            target.settle(moved)
        if target.parent is not None:
            target.settle_ancestors()
    except StepError as error:
        world.roll_back()
        if isinstance(signal, Timer):
            world.set_aside(target, signal)
        if not _recover(target, error):
            world.decisions = world.decisions and []
            raise
        report.error = error
        _log.warning("%s recovered from an error: %s", target.table.chart.name, error)
    except BaseException:
        world.roll_back()
        raise
    report.t = world.now
    report.event = signal if type(signal) is str else None
    report.emitted = world.emitted
    report._data = data or EMPTY
    report._trail = world.trail
    report._decisions = world.decisions
    del world.emitted, world.trail, world.saved  # an idle run holds on to nothing
    if world.decisions is not None:
        world.decisions = []
    return report


def _recover(target: Interpreter, error: StepError) -> bool:
    """Offer the error to the machine that failed, and then to each above it."""
    world = target.world
    handler, world.culprit = world.culprit or target, None
    candidates = [handler]
    while handler.parent is not None:
        if handler.parent.children.get(handler.invoker) is not handler:  # type: ignore[arg-type]
            candidates.clear()  # the failed step started it, so it is gone again
        handler = handler.parent
        candidates.append(handler)
    for handler in candidates:
        world.begin()
        try:
            if handler.result is None and handler.take_error(error.message):
                handler.settle_ancestors()
                return True
        except BaseException:
            world.roll_back()
            raise
        world.roll_back()
    return False

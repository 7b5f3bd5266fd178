"""Slow work that belongs to a state: which states have it, and how it is run."""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextvars import ContextVar, copy_context
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from stepwell.errors import StepwellError, suggest
from stepwell.language.chart.addresses import Way, addressed, outcome, path_of, ways
from stepwell.language.expressions import Expression
from stepwell.language.values import copy_value

if TYPE_CHECKING:
    from stepwell import Run
    from stepwell.language.chart import Chart

Work = Callable[[dict[str, Any]], Any]


@dataclass(frozen=True)
class Activity:
    """Work whose events have other names than `done.STATE` and `error.STATE`."""

    work: Work
    _: KW_ONLY
    done: str | None = None
    error: str | None = None


class Visit(NamedTuple):
    """The stay in a state that an activity works for."""

    state: str  # its path
    row: dict[str, Any] | None  # of the nearest state that was made from a table
    key: str  # the same if the activity is repeated after a restart, and never else


_visit: ContextVar[Visit] = ContextVar("visit")


def current_visit() -> Visit:
    """Inside an activity: what it works for."""
    if (visit := _visit.get(None)) is None:
        raise StepwellError("current_visit() has an answer only inside an activity")
    return visit


@dataclass(frozen=True)
class Job:
    """One state's activity, checked against the machine. Its events are for that state alone."""

    state: str
    way: Way
    work: Work
    done: str
    error: str

    def visit(self, run: Run) -> Visit:
        assert run.visits is not None
        return Visit(self.state, self._row(run), run.visits.key(self.state))

    def _row(self, run: Run) -> dict[str, Any] | None:
        params = {standing.within: standing.params for standing in run.standing()}
        for depth, deepest in reversed(list(enumerate(self.way))):
            for state in (deepest, *deepest.ancestors()):
                if table := state.table:
                    row = table.rows.args[table.states.index(state)]
                    value = Expression("", table.at, row).value_with(params[self.way[:depth]])
                    return dict(copy_value(value))
        return None


def jobs_of(chart: Chart, activities: Mapping[str, Work | Activity]) -> list[Job]:
    jobs: dict[str, Job] = {}
    for name, given in activities.items():
        activity = given if isinstance(given, Activity) else Activity(given)
        _check_signature(activity.work, name)
        for state, way in find_states(chart, name).items():
            if state in jobs:
                raise StepwellError(f"'{state}' has two activities; join them in one function")
            done = activity.done or outcome("done", way[-1], chart)
            error = activity.error or outcome("error", way[-1], chart)
            _check_declared({done: "{result: any}", error: "{message: str}"}, name, chart)
            events = (addressed(event, way, chart) for event in (done, error))
            jobs[state] = Job(state, way, activity.work, *events)
    return list(jobs.values())


def _check_signature(work: Work, name: str) -> None:
    try:
        inspect.signature(work).bind({})
    except TypeError:
        message = f"the activity of '{name}' must be a function of one argument, the context"
        raise StepwellError(message) from None
    except ValueError:
        pass  # some built-ins have no signature to check


def _check_declared(events: dict[str, str], name: str, chart: Chart) -> None:
    for event, fields in events.items():
        if chart.events is not None and event not in chart.events:
            advice = f"add `{event}: {fields}` to the events of {chart.path}"
            raise StepwellError(f"the activity of '{name}' can send '{event}'; {advice}")


def find_states(chart: Chart, name: str) -> dict[str, Way]:
    """The state whose path is or ends in this name, or all that are made from one as written."""
    known = {path_of(way): way for way in ways(chart)}
    if name in known:
        return {name: known[name]}
    found = {
        path: way
        for path, way in known.items()
        if any(f".{spelling}".endswith(f".{name}") for spelling in (path, _as_written(way)))
    }
    if not found:
        names = [*known, *(way[-1].name for way in known.values())]
        raise StepwellError(f"'{chart.name}' has no state '{name}'{suggest(str(name), names)}")
    if len({(way[-1].table or way[-1]).at for way in found.values()}) > 1:
        paths = " or ".join(dict.fromkeys(map(_as_written, found.values())))
        raise StepwellError(f"more than one state is called '{name}'; write {paths}")
    return found


def _as_written(way: Way) -> str:
    lineage = (state for last in way for state in reversed([last, *last.ancestors()]))
    return ".".join((state.table or state).name for state in lineage if state.parent)


async def perform(work: Work, context: dict[str, Any], visit: Visit) -> Any:
    _visit.set(visit)
    if inspect.iscoroutinefunction(work):
        return await work(context)
    # A pool would fill up with calls that hang, and the program would wait for them as it ends.
    future: Future[Any] = Future()
    arguments = _call, work, context, future
    name = f"stepwell {visit.state}"
    threading.Thread(target=copy_context().run, args=arguments, name=name, daemon=True).start()
    result = await asyncio.wrap_future(future)
    return await result if inspect.isawaitable(result) else result


def _call(work: Work, context: dict[str, Any], future: Future[Any]) -> None:
    if not future.set_running_or_notify_cancel():
        return
    try:
        future.set_result(work(context))
    except StopIteration:  # asyncio's futures cannot carry it, and would never finish
        future.set_exception(RuntimeError("the activity raised StopIteration"))
    except BaseException as error:
        future.set_exception(error)

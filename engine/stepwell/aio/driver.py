"""The driver of a run under asyncio.

Steps stay synchronous, and the run's own lock puts them in order. The driver only listens. Its
listener may be called on any thread, so it does no more than note which stays have begun and
ended; the event loop then catches up, starting and cancelling tasks to match.
"""

from __future__ import annotations

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakSet

from stepwell import Run
from stepwell.aio.activities import Activity, Job, Visit, Work, find_states, jobs_of, perform
from stepwell.errors import EventError, StepError, StepwellError
from stepwell.language.chart.addresses import split_address
from stepwell.language.params import is_within
from stepwell.store.durable import DurableRun, durable_of

if TYPE_CHECKING:
    from stepwell import Emit, Step

_log = logging.getLogger("stepwell.aio")


@dataclass(eq=False)
class _Stay:
    """One visit to a state that has an activity. A result counts only while its stay lasts."""

    job: Job
    visit: Visit
    context: dict[str, Any]
    task: asyncio.Task[Any] | None = None
    cancelled: bool = False

    def cancel(self) -> None:
        if self.task and not self.cancelled:  # a second time would cut its clean-up short
            self.cancelled = self.task.cancel()


class _Emits(AsyncIterator["Emit"]):
    """No generator: one of those would end for good when a wait for it is cancelled."""

    def __init__(self, may_bring_more: Callable[[], Awaitable[bool]]) -> None:
        self.unread: deque[Emit] = deque()
        self._may_bring_more = may_bring_more

    async def __anext__(self) -> Emit:
        while not self.unread:
            if not await self._may_bring_more():
                raise StopAsyncIteration
        return self.unread.popleft()


class Driver:
    """Inside `async with`, it fires a run's timers and runs the activities of its active states.

    `activities` maps a state to a function of the context; one that isn't async gets a thread.
    What it returns comes back as the event `done.STATE`, with `result`. What it raises comes back
    as `error.STATE`, with `message` and `type`. Other regions don't get these events.

    A failure that has no caller to go to, such as that of a timer's step, is raised by the next
    `wait` or `emits`, or else on leaving the block.

    Each step of a durable run is stored before its emits are read or its activities start.
    """

    def __init__(
        self, run: Run | DurableRun, activities: Mapping[str, Work | Activity] | None = None
    ) -> None:
        if isinstance(run, DurableRun):
            run = run.run
        if not isinstance(run, Run):
            advice = "pass machine.start(), store.open(...) or a watchdog's .run"
            raise StepwellError(f"a driver takes a run, not a {type(run).__name__}; {advice}")
        self.run = run
        self._durable = durable_of(run)
        self._target = self._durable or run
        self._activities = dict(activities or {})
        self._take_on(jobs_of(run.machine.chart, self._activities))
        self._stays: dict[str, _Stay] = {}  # guarded by the run's lock
        self._news: list[Emit] = []  # likewise
        self._behind = False  # likewise: the loop has been asked to catch up
        self._loop: asyncio.AbstractEventLoop | None = None
        self._working: set[_Stay] = set()  # those whose task has not ended
        self._alarm: asyncio.TimerHandle | None = None
        self._changed = asyncio.Event()
        self._readers: WeakSet[_Emits] = WeakSet()
        self._failure: Exception | None = None
        self._unstored: StepwellError | None = None  # after this the driver does no more

    async def __aenter__(self) -> Self:
        if self._loop is not None:
            raise StepwellError("this driver is already running")
        self._loop = asyncio.get_running_loop()
        self.run.on_step(self._follow)
        self._tick()  # after a restore, an overdue timer may leave a state before its work starts
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Cancel the activities and wait for their clean-up. The run stays as it is."""
        with self.run.turn:
            self.run.off(self._follow)
            self._loop = None
            self._stays.clear()
        self._catch_up()
        if tasks := [stay.task for stay in self._working if stay.task]:
            await asyncio.wait(tasks)
        if kind is None:
            self._raise_failure()

    async def send(self, event: str, /, **fields: Any) -> Step:
        """Like `Run.send`. Events are handled in the order of the calls."""
        return await self._in_turn(partial(self._target.send, event, **fields))

    async def poll(self) -> Step:
        """Fire what is due now. It is needed only after a reload, or a jump of the clock."""
        return await self._in_turn(self._target.poll)

    async def retry_timers(self) -> Step:
        """Like `Run.retry_timers`."""
        return await self._in_turn(self._target.retry_timers)

    async def wait(self, state: str | None = None) -> None:
        """Wait until the run is done, or is found in this state. Of rows, any will do."""
        paths = find_states(self.run.machine.chart, state) if state else {}
        while True:
            self._raise_failure()
            if any(_is_in(self.run.states, path) for path in paths) if paths else self.run.done:
                return
            if self.run.done:
                raise StepwellError(f"the run has ended, and is not in '{state}'")
            self._require_running()
            await self._changed.wait()

    def emits(self) -> AsyncIterator[Emit]:
        """All that is emitted from this call on, until the run is done or the driver stops."""
        self._require_running()
        self._catch_up()
        self._readers.add(reader := _Emits(self._await_news))
        return reader

    async def _await_news(self) -> bool:
        """False if there can be none any more."""
        self._raise_failure()
        with self.run.turn:
            if not self._news and (self.run.done or self._loop is None):
                return False
        await self._changed.wait()
        return True

    async def _in_turn(self, call: Callable[[], Step]) -> Step:
        # Yielding keeps a busy sender from starving other tasks. It comes first, so that a call
        # that is cancelled has done nothing.
        await asyncio.sleep(0)
        self._require_running()
        try:
            return call()
        finally:
            self._catch_up()

    def _require_running(self) -> None:
        if self._loop is None:
            raise StepwellError("the driver is not running; use it inside `async with`")

    def _raise_failure(self) -> None:
        failure, self._failure = self._failure or self._unstored, None
        if failure is not None:
            raise failure

    # Following the run

    def _follow(self, step: Step) -> None:
        if self._activities:
            for state in step.exited:
                self._stays.pop(state, None)
            self._note_stays()
        self._news += step.emitted
        if self._loop is not None and not self._behind:
            self._behind = True
            self._loop.call_soon_threadsafe(self._catch_up)

    def _note_stays(self) -> None:
        run = self.run
        if run.machine is not self._machine:
            self._take_on(self._jobs_after_reload())
        leaves = [] if run.done or self._loop is None else run.states
        self._stays = {
            job.state: self._stays.get(job.state) or _Stay(job, job.visit(run), run.context)
            for job in self._jobs.values()
            if _is_in(leaves, job.state)
        }

    def _take_on(self, jobs: list[Job]) -> None:
        self._machine, self._jobs = self.run.machine, {job.state: job for job in jobs}
        if jobs:
            self.run.follow_visits(self._jobs)

    def _jobs_after_reload(self) -> list[Job]:
        """A table may have new rows, and a state that had an activity may be gone."""
        jobs: list[Job] = []
        for name, activity in self._activities.items():
            with suppress(StepwellError):
                jobs += jobs_of(self.run.machine.chart, {name: activity})
        return jobs

    def _catch_up(self) -> None:
        with self.run.turn:
            self._note_stays()
            stays, due_in = list(self._stays.values()), self.run.due_in
            news, self._news, self._behind = self._news, [], False
        if not self._is_stored():
            stays, due_in, news = [], None, []
        for stay in self._working.difference(stays):
            stay.cancel()
        for stay in stays:
            if stay.task is None:
                work = perform(stay.job.work, stay.context, stay.visit)
                stay.task = asyncio.create_task(work, name=f"stepwell {stay.job.state}")
                stay.task.add_done_callback(partial(self._finish, stay))
                self._working.add(stay)
        if self._alarm is not None:
            self._alarm.cancel()
        if self._loop is not None and due_in is not None:
            self._alarm = self._loop.call_later(due_in, self._tick)
        for reader in self._readers:
            reader.unread += news
        self._changed.set()
        self._changed = asyncio.Event()

    def _is_stored(self) -> bool:
        """Store the steps of activities' outcomes, and of what others sent to the plain run."""
        if self._durable and not self._unstored:
            try:
                self._durable.commit()
            except StepwellError as error:
                self._unstored = error
        return not self._unstored

    # Steps that nobody awaits

    def _tick(self) -> None:
        self._unattended(self._target.poll)

    def _finish(self, stay: _Stay, task: asyncio.Task[Any]) -> None:
        self._working.remove(stay)
        self._unattended(partial(self._report, stay, task))

    def _unattended(self, call: Callable[[], object]) -> None:
        try:
            call()
        except Exception as error:
            self._fail(error)
        self._catch_up()

    def _fail(self, error: Exception) -> None:
        _log.error("%s: %s", self.run.machine.name, error, exc_info=error)
        self._failure = self._failure or error

    def _report(self, stay: _Stay, task: asyncio.Task[Any]) -> None:
        error = asyncio.CancelledError() if task.cancelled() else task.exception()
        if task.cancelled() and task.cancelling():
            return
        if error is not None:
            _log.warning("the activity of '%s' raised %r", stay.job.state, error, exc_info=error)
        if not self._lasts(stay):
            return
        job = self._jobs[stay.job.state]  # a reload may have changed who else could hear it
        if error is None:
            try:
                self._deliver(stay, job.done, result=task.result())
                return
            except EventError as refusal:
                error = refusal
        kind = type(error).__name__
        step = self._deliver(stay, job.error, message=str(error) or kind, type=kind)
        if self._lasts(stay) and not step.handled and step.error is None:
            advice = f"handle it with `on: {split_address(job.error)[0]}`"
            message = f"the activity of '{job.state}' raised {error!r}; {advice}"
            raise StepwellError(message) from error

    def _deliver(self, stay: _Stay, event: str, **fields: Any) -> Step:
        if declared := (self.run.machine.chart.events or {}).get(split_address(event)[0]):
            fields = {name: value for name, value in fields.items() if name in declared.fields}
        offered = False

        def wanted() -> bool:
            nonlocal offered
            offered = True
            return self._lasts(stay)

        while True:
            try:
                return self.run.send_if(wanted, event, fields)
            except StepError as error:
                if offered:
                    raise
                self._fail(error)  # A timer that was due failed first, and is set aside.

    def _lasts(self, stay: _Stay) -> bool:
        return self._stays.get(stay.job.state) is stay


def _is_in(leaves: list[str], state: str) -> bool:
    return any(is_within(leaf, state) for leaf in leaves)

"""A run that commits each step before it hands it back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakValueDictionary

from stepwell.errors import StepError
from stepwell.store.database import StoreError
from stepwell.store.records import Entry, Record, record_of

if TYPE_CHECKING:
    from stepwell import Emit, Run, Step
    from stepwell.runtime.clock import Clock
    from stepwell.runtime.turns import Turn
    from stepwell.store.runs import Store

_by_plain_run: WeakValueDictionary[int, DurableRun] = WeakValueDictionary()


@dataclass
class ResumedClock:
    """A run's clock, which can still be put forward by the time that the run was away."""

    clock: Clock
    away: float = 0.0
    counted: float = 0.0

    def __call__(self) -> float:
        return self.clock() + self.counted


class DurableRun:
    """`send` and `poll` return only once the step is in the store. `Store.open` makes it.

    `rows` counts the events that it has taken, in any process. `last_emitted` has the emits of
    the last commit before it was opened, which a crash may have kept from the host.
    """

    def __init__(
        self, store: Store, run_id: str, run: Run, record: Record | None, clock: ResumedClock
    ) -> None:
        self.id = run_id
        self.run = run
        self.rows = record.rows if record else 0
        self.last_emitted = record.emitted if record else []
        self.notes = record.notes if record else {}  # JSON data, stored by `Store.in_one_commit`
        self._store = store
        self._clock = clock
        # What the command line needs to go on with a run that it began.
        self._place = record.model_dump(include={"origin", "label", "counts"}) if record else {}
        self._is_closed = False
        self._is_ahead = False  # of the store: a commit has failed, or is under way
        self._uncommitted: list[Entry] = []
        self._emitted: list[Emit] = []
        self._unheard = _unheard(run)
        run.on_step(self._note)
        _by_plain_run[id(run)] = self

    @property
    def states(self) -> list[str]:
        return self.run.states

    @property
    def context(self) -> dict[str, Any]:
        return self.run.context

    @property
    def done(self) -> bool:
        return self.run.done

    @property
    def due_in(self) -> float | None:
        return self.run.due_in

    def send(self, event: str, /, **fields: Any) -> Step:
        return self._durably(lambda: self.run.send(event, **fields), rows=1)

    def poll(self) -> Step:
        return self._durably(self.run.poll, rows=0)

    def retry_timers(self) -> Step:
        return self._durably(self.run.retry_timers, rows=0)

    def commit(self) -> None:
        """Store the steps that were taken on the plain `run`, if there are any."""
        with self._turn as turn:
            if not turn.stepper:
                self._require_sound()
                if self._has_changed:
                    self._commit(self._emitted)

    def count_downtime(self) -> None:
        """Let the time before it was opened count, unless `Store.open` was told whether to."""
        self._clock.counted = self._clock.away

    def close(self) -> None:
        """Commit it, and let it go. It stays in the store, and can be opened again."""
        if not self._store._database.is_inherited:
            self._close(commit=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _turn(self) -> Turn:
        self._store._database.require_own()  # first, since a lock may have been held at the fork
        return self.run.turn

    def _close(self, commit: bool) -> None:
        with self._turn as turn:
            if self._is_closed:
                return
            if turn.stepper:
                cause = f"the run '{self.id}' cannot be closed from inside one of its own steps"
                raise StoreError(self._store.path, cause)
            try:
                # Its timers are to keep only the time that they have left.
                is_due = self._has_changed or self.run.next_due is not None
                if commit and is_due and not self._is_ahead:
                    self._commit(self._emitted)
            finally:
                self._is_closed = True
                self.run.off(self._note)
                self._store._let_go(self.id)

    def _note(self, step: Step) -> None:
        """Of several timer steps in a row, a replay needs only the last: it fires the others."""
        if self._uncommitted and self._uncommitted[-1][2] is None:
            self._uncommitted.pop()
        self._uncommitted.append((self.id, step.t, step.event, step.data if step.event else {}))
        self._emitted += step.emitted

    def _durably(self, act: Callable[[], Step], rows: int) -> Step:
        with self._turn as turn:
            if turn.stepper:  # From a listener or a plugin: it joins the commit to come.
                return act()
            self._require_sound()
            try:
                step = act()
            except StepError:
                if self._has_changed:  # What came before it stands; its emits come later.
                    self._commit([])
                raise
            if rows or self._uncommitted or step.emitted:
                self._commit(step.emitted, rows)
            return step

    def _require_sound(self) -> None:
        if self._is_closed:
            raise StoreError(self._store.path, f"the run '{self.id}' has been closed")
        if self._is_ahead:
            cause = f"a commit of the run '{self.id}' failed; close it and open it again"
            raise StoreError(self._store.path, cause)

    @property
    def _has_changed(self) -> bool:
        return bool(self._uncommitted) or self._unheard != _unheard(self.run)

    def _commit(self, emitted: list[Emit], rows: int = 0) -> None:
        self._is_ahead, self._unheard = True, _unheard(self.run)
        journal, self._uncommitted, self._emitted = self._uncommitted, [], []
        record = record_of(self.run, emitted, rows=self.rows + rows, **self._place)
        if self.notes:
            record["notes"] = self.notes
        self._store._commit({self.id: record}, journal)
        self.rows += rows
        self._is_ahead = False


def _unheard(run: Run) -> object:
    """What changes with no step for a listener: a timer fails, or a driver asks for keys."""
    return run.next_due, run.visits and len(run.visits.exits)


def durable_of(run: Run) -> DurableRun | None:
    """The durable run whose `.run` this is."""
    return _by_plain_run.get(id(run))

"""A run that commits each step before it hands it back."""

from __future__ import annotations

from collections.abc import Callable
from threading import RLock
from typing import TYPE_CHECKING, Any

from stepwell.errors import StepError
from stepwell.store.database import StoreError
from stepwell.store.records import Entry, Record

if TYPE_CHECKING:
    from stepwell import Run, Step
    from stepwell.store.runs import Store


class DurableRun:
    """`send` and `poll` return only once the step is in the store. `Store.open` makes it.

    `rows` counts the events that it has taken in all its lives. `last_emitted` has the emits of
    the last commit before it was opened, which a crash may have kept from the host.
    """

    def __init__(self, store: Store, run_id: str, run: Run, record: Record | None) -> None:
        self.id = run_id
        self.run = run
        self.rows = record.rows if record else 0
        self.last_emitted = record.emitted if record else []
        self._store = store
        # What the command line needs to go on with a run that it began.
        self._place = {"origin": record.origin, "label": record.label} if record else {}
        self._mutex = RLock()
        self._is_stepping = False
        self._is_ahead = False
        self._uncommitted: list[Entry] = []
        run.on_step(self._note)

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

    def _note(self, step: Step) -> None:
        """A replay fires the timers before a row by itself, so only the last needs a row."""
        if self._uncommitted and self._uncommitted[-1][1] is None:
            self._uncommitted.pop()
        self._uncommitted.append((step.t, step.event, step.data if step.event else {}))

    def _durably(self, act: Callable[[], Step], rows: int) -> Step:
        with self._mutex:
            if self._is_stepping:  # From a listener or a plugin: it joins the commit to come.
                return act()
            if self._is_ahead:
                cause = f"a commit of the run '{self.id}' failed; close the store and open it again"
                raise StoreError(self._store.path, cause)
            due, self._is_stepping = self.run.next_due, True
            try:
                step = act()
            except StepError:
                if self._uncommitted or due != self.run.next_due:  # What came before it stands.
                    self._commit(None, 0)
                raise
            finally:
                self._is_stepping = False
            if rows or self._uncommitted or step.emitted:
                self._commit(step, rows)
            return step

    def _commit(self, step: Step | None, rows: int) -> None:
        self._is_ahead = True
        total = self.rows + rows
        self._store._save(self.id, self.run, step, self._uncommitted, rows=total, **self._place)
        self.rows, self._uncommitted, self._is_ahead = total, [], False

"""Keeps runs' profiles in a file that other processes may be writing too.

Each lesson goes into the file's log at once. A save never writes a run's profiles over the file's:
under a lock it reads the file, teaches it all that is in the log, and replaces it whole. So no
process loses another's stays, and a reader never sees half a file.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepwell.errors import FileError, Problem
from stepwell.files import write_file
from stepwell.plugins.watchdog.profiles import WAITING, Knowledge, Lesson, Profiles
from stepwell.watchdog.lesson_log import VERSION, LessonLog, LogLine
from stepwell.watchdog.logs import log
from stepwell.watchdog.profile_file import ProfileFile

if TYPE_CHECKING:
    from stepwell import Run
    from stepwell.plugins.breakouts.odds import Odds

LOCK_WAIT = 10.0
_MOST_UNLOGGED = 20_000  # a file that can never be written must not fill the memory


class Learned:
    """What one run has learned, which two of its plugins hold."""

    def __init__(self, run: Run) -> None:
        self._profiles: Profiles = run.plugins["measures"].basis.profiles
        self._odds: Odds = run.plugins["odds"]

    @property
    def knowledge(self) -> Knowledge:
        known = self._profiles.knowledge
        return known._replace(outcomes=known.outcomes | self._odds.outcomes)

    def add(self, other: Knowledge) -> None:
        """The other's entry counts for each name that it knows."""
        known = self.knowledge.updated(other)
        waits = {name: it for name, it in known.outcomes.items() if name.startswith(WAITING)}
        self._odds.outcomes = {n: it for n, it in known.outcomes.items() if n not in waits}
        self._profiles.knowledge = known._replace(outcomes=waits)

    def take_lessons(self) -> tuple[Lesson, ...]:
        """Those since the last call. None are collected before the first."""
        lessons = (*(self._profiles.unsaved or ()), *(self._odds.unsaved or ()))
        self._profiles.unsaved, self._odds.unsaved = (), ()
        return lessons


class ProfileSaver:
    """Serves any number of runs. While they are going, it waits for the lock for at most `wait`."""

    def __init__(self, params: Mapping[str, Any], wait: float) -> None:
        self._path = Path(params["profile_file"]).expanduser().absolute()
        self._every = params["save_every"]
        self._wait = wait
        self._due = 0.0
        self._last_failure = ""
        self._process = os.getpid()
        self._unlogged: list[LogLine] = []
        self._learned: set[Learned] = set()  # those that have learned since the last save
        self._last_read: tuple[bytes, ProfileFile] | None = None
        self._saved = Knowledge()  # to go on from, if the file lacks it
        self._latest = self._saved  # the file with the lessons since, for runs that are new
        self._merge(LOCK_WAIT)  # A place that can't be written shows now, not hours on.

    def load(self, learned: Learned) -> None:
        """Give a run all that is known. Where the file knows nothing, the run's own counts."""
        self._saved = learned.knowledge.updated(self._saved)
        learned.add(self._latest)
        learned.take_lessons()

    def collect(self, learned: Learned, run: str = "", before: int = 0) -> int:
        """Log a run's new lessons, and count them. A stored `run` has had so many `before`."""
        if self._process != os.getpid():  # What a forked process inherits is its parent's to log.
            self._process, self._unlogged = os.getpid(), []
        if lessons := learned.take_lessons():
            learner, count = learned.knowledge.learner, before + len(lessons) if run else 0
            note = LogLine(version=VERSION, learner=learner, lessons=lessons, run=run, count=count)
            self._unlogged.append(note)
            del self._unlogged[:-_MOST_UNLOGGED]
            self._learned.add(learned)
            self._latest = reduce(Knowledge.plus, lessons, self._latest._replace(learner=learner))
        if self._unlogged:
            self._try(self._log, self._wait)
        return len(lessons)

    def save_if_due(self) -> None:
        if self._learned and time.monotonic() >= self._due:
            self._try(self._merge, self._wait)
            self._due = time.monotonic() + self._every

    def try_to_save(self) -> None:
        if self._learned:
            self._try(self._merge, LOCK_WAIT)

    def save(self) -> None:
        if self._learned:
            self._merge(LOCK_WAIT)

    def _try(self, write: Callable[[float], None], wait: float) -> None:
        """A failure is logged, once, and the agent goes on with its stays kept for later."""
        try:
            write(wait)
        except FileError as error:
            is_busy = isinstance(error.__cause__, TimeoutError) and wait < LOCK_WAIT
            if not is_busy and str(error) != self._last_failure:
                self._last_failure = str(error)
                log.warning("the profiles are not saved: %s", error)

    def _log(self, wait: float) -> None:
        with self._locked(wait) as target:
            while self._unlogged:
                LessonLog(target).add(self._unlogged[0])
                del self._unlogged[0]

    def _merge(self, wait: float) -> None:
        if self._unlogged:
            self._log(wait)
        with self._locked(wait) as target:
            (content, file), pending = self._current(), LessonLog(target)
            lessons = pending.missing_from(content)
            known = self._saved._replace(learner=pending.learner or self._latest.learner)
            if lessons:
                file.learn(lessons, known, time.time())
                content = file.text().encode()
                pending.announce(content)
                write_file(self._path, content)
            pending.clear()
        self._last_read, self._last_failure = (content, file), ""
        self._latest = found = file.knowledge(known.learner).bounded()
        self._saved = known.updated(found)
        while self._learned:
            self._learned.pop().add(found)

    def _current(self) -> tuple[bytes, ProfileFile]:
        """The file as it is. Unless someone else has written it since, it need not be parsed."""
        last, self._last_read = self._last_read, None
        content = ProfileFile.content(self._path)
        if last and last[0] == content:
            return last
        return content, ProfileFile.parse(self._path, content)

    @contextmanager
    def _locked(self, wait: float) -> Iterator[Path]:
        from filelock import FileLock

        target = self._path.resolve()  # so that all links to a file share its lock and its log
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{target}-lock").acquire(wait, poll_interval=0.005):
                yield target
        except OSError as error:
            cause = (error.strerror or "another process holds its lock").lower()
            raise FileError(Problem(f"cannot write {self._path}: {cause}")) from error

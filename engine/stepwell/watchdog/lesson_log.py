"""What has been learned and is not yet in the profile file, as JSON Lines in `FILE-log`.

Adding a line is cheap enough to do for every stay, so a process that is killed loses nothing.
Two kinds of note keep a lesson from counting twice:

- Before the profile file is replaced, the log gets the digest of its new content. If the file has
  that content, the lessons above the note are in it, though a kill kept the log from being cleared.
- A stored run numbers its lessons, because it learns them again from rows that a kill kept from
  being committed. The highest number of each run stays in the log when that is cleared.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from stepwell.errors import FileError, Position, Problem
from stepwell.files import write_file
from stepwell.plugins.watchdog.lengths import Curve, Learner
from stepwell.plugins.watchdog.profiles import Lesson
from stepwell.plugins.watchdog.state import newest

VERSION = 1

_Stay = tuple[str, Annotated[float, Field(ge=0, lt=1e12)], Curve]
_Outcome = tuple[str, StrictBool, Annotated[int, Field(ge=1)]]
_Seconds = Annotated[float, Field(ge=0)]
_Drought = tuple[str, tuple[_Seconds, _Seconds], _Seconds, Annotated[int, Field(ge=1)]]


class LogLine(BaseModel):
    """A line of the log. `count` is the number of lessons that the stored `run` has had in all."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    version: int
    learner: Learner | None = None
    lessons: tuple[_Stay | _Outcome | _Drought, ...] = ()
    run: str = ""
    count: int = 0
    saved: str = ""


class LessonLog:
    """To be used only under the profile file's lock."""

    def __init__(self, profile_file: Path) -> None:
        self.learner: Learner | None = None  # that of the latest lesson
        self._path = Path(f"{profile_file}-log")
        self._counts: dict[str, int] = {}
        self._has_lessons = False

    def add(self, note: LogLine) -> None:
        with self._path.open("ab") as file:
            file.write(_lines(note))

    def missing_from(self, content: bytes) -> list[Lesson]:
        """The lessons that a profile file of this content lacks."""
        lessons: list[Lesson] = []
        digest = sha256(content).hexdigest()
        for note in self._notes():
            new = len(note.lessons)
            self._has_lessons |= new > 0
            self.learner = note.learner or self.learner
            if note.run:
                before = self._counts.get(note.run, 0)
                new = min(new, max(0, note.count - before))
                self._counts = newest(self._counts, note.run, max(before, note.count))
            lessons += note.lessons[len(note.lessons) - new :]
            if note.saved == digest:
                lessons.clear()
        return lessons

    def announce(self, content: bytes) -> None:
        self.add(LogLine(version=VERSION, saved=sha256(content).hexdigest()))

    def clear(self) -> None:
        """Forget the lessons that were read."""
        if not self._has_lessons:
            return
        if self._counts:
            counts = (LogLine(version=VERSION, run=run, count=n) for run, n in self._counts.items())
            write_file(self._path, _lines(*counts))
        else:
            self._path.unlink()

    def _notes(self) -> Iterator[LogLine]:
        lines = self._path.read_bytes().splitlines() if self._path.exists() else []
        for number, line in enumerate(lines, 1):
            try:
                data = json.loads(line)
                if data["version"] > VERSION:
                    message = "this file is from a newer Stepwell; upgrade to use it"
                    raise FileError(Problem(message, Position(str(self._path), number)))
                note = LogLine.model_validate(data)
            except (ValueError, LookupError, TypeError):
                continue  # A write was cut short. If its process lived, it wrote the line again.
            yield note


def _lines(*notes: LogLine) -> bytes:
    """The line break comes first, to end a line that was cut short."""
    texts = (json.dumps(note.model_dump(exclude_defaults=True)) for note in notes)
    return "".join(f"\n{text}" for text in texts).encode()

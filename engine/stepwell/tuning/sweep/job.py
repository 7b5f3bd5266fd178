"""What a worker needs to know of a sweep, in a form that can be sent to it."""

from __future__ import annotations

import hashlib
import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from stepwell.errors import FileError, Problem
from stepwell.files import write_file
from stepwell.language.chart import Chart
from stepwell.runtime.loading import load_machine
from stepwell.runtime.machine import Machine
from stepwell.tuning.scoring.measures import Digest, Questions, RunMeasures
from stepwell.tuning.scoring.recordings import Feed, Recording, replay
from stepwell.tuning.sweep.space import Candidate


@dataclass
class SweepJob:
    """Each process loads the machine once. One that was forked has it already."""

    path: Path
    plugins: tuple[str, ...]
    tuning: dict[str, Any]
    recordings: tuple[Recording, ...]
    feed: Feed
    questions: Questions
    reshaping: tuple[Candidate, ...] = ()  # those with other states, which a formula may name

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def machine(self) -> Machine:
        return load_machine(self.path, plugins=self.plugins).retuned(self.tuning)

    @cached_property
    def measures(self) -> RunMeasures:
        """Raises FileError if the questions don't fit the machine."""
        others = (self.machine.retuned(candidate).chart for candidate in self.reshaping)
        return RunMeasures(self.questions, self.machine.chart, *others)

    def run(self, candidate: Candidate, recording: int) -> Digest:
        machine, measures = self.machine.retuned(candidate), self.measures
        histories = replay(machine, self.recordings[recording], self.feed, measures.needs_states)
        return measures.digest(histories)

    def files(self) -> list[Path]:
        """All that a worker reads."""
        plugins = [Path(name) for name in self.plugins if name.endswith(".py")]
        recordings = [recording.path for recording in self.recordings]
        paths = [*sources_of(self.machine.chart), *plugins, *recordings]
        return list(dict.fromkeys(path.resolve() for path in paths))

    def moved(self, place: Callable[[Path], Path]) -> SweepJob:
        """The same, with each of its files where `place` says."""
        return replace(
            self,
            path=place(self.path),
            plugins=tuple(str(place(Path(n))) if n.endswith(".py") else n for n in self.plugins),
            recordings=tuple(replace(each, path=place(each.path)) for each in self.recordings),
        )

    def fingerprint(self) -> str:
        """It changes with whatever could change a score."""
        digest = hashlib.sha256(f"{version('stepwell')} {self!r}".encode(errors="replace"))
        for path in [*self.files(), *_plugin_files(self.machine.chart)]:
            try:
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
            except OSError as error:
                raise FileError(Problem(f"cannot read {path}: {error.strerror}")) from None
        return digest.hexdigest()[:32]


def sources_of(chart: Chart) -> list[Path]:
    return list(dict.fromkeys(path for _, member in chart.family() for path in member.sources))


def under(root: Path, path: Path) -> Path:
    return root.joinpath(*path.parts[1:])


def mirror(files: Iterable[tuple[Path, bytes]], root: Path) -> None:
    """Lay files out under `root` as they lie under `/`, so that their relative paths hold."""
    for path, content in files:
        write_file(under(root, path), content)


def _plugin_files(chart: Chart) -> list[Path]:
    files = set()
    for source in (p.source for _, member in chart.family() for p in member.plugins.values()):
        with suppress(TypeError, OSError):  # it has no source file
            is_code = inspect.isclass(source) or inspect.isroutine(source)
            files.add(Path(inspect.getfile(source if is_code else type(source))))
    return sorted(filter(Path.is_file, files))

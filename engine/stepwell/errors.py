"""What can go wrong, and where in which file."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Literal, NamedTuple


class Position(NamedTuple):
    """A place in a file. Lines and columns count from 1; `text` is the line itself."""

    file: str
    line: int = 1
    column: int = 1
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True)
class Problem:
    """One thing wrong with a file, or with a value that came from no file."""

    message: str
    at: Position | None = None
    severity: Literal["error", "warning"] = "error"
    is_lack: bool = False  # only a name is missing, which another file could supply

    def __str__(self) -> str:
        message = self.message if self.severity == "error" else f"warning: {self.message}"
        if self.at is None:
            return printable(message)
        return printable(f"{self.at}: {message}") + _excerpt(self.at)


class StepwellError(Exception):
    """The root of every error that Stepwell raises."""


class FileError(StepwellError):
    """Input that cannot be used. `problems` has everything that was found wrong with it."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class EventError(StepwellError):
    """An event was refused, for its name or one of its fields. Nothing changed."""


class StepError(StepwellError):
    """A guard or action failed, or a step never settled. The step was rolled back."""

    def __init__(self, message: str, at: Position | None = None) -> None:
        super().__init__(message, at)
        self.message = message
        self.at = at

    def __str__(self) -> str:
        return str(Problem(self.message, self.at))


class NeverSettlesError(StepError):
    """A step never settled, or timers restarted each other, until a limit stopped it."""


class TuningWarning(UserWarning):
    """A setting can have no effect, in the way that the machine is being run."""


class SnapshotError(StepwellError):
    """A snapshot is damaged, or does not fit the machine."""


@dataclass
class Problems:
    """Collects problems, so that all of a file's are reported in one go."""

    found: list[Problem] = field(default_factory=list)
    _muted: list[tuple[Position, int]] = field(default_factory=list)

    def add(self, at: Position | None, message: str, is_lack: bool = False) -> None:
        self.found.append(Problem(message, at, is_lack=is_lack))

    def mute(self, after: Position, length: int) -> None:
        """Drop whatever is found in the text after this position: it follows from one cause."""
        self._muted.append((after, length))

    def raise_any(self) -> None:
        distinct = [p for p in dict.fromkeys(self.found) if not self._is_muted(p.at)]
        if distinct:
            raise FileError(*sorted(distinct, key=lambda p: p.at or Position("")))

    def _is_muted(self, at: Position | None) -> bool:
        return at is not None and any(
            at[:2] == start[:2] and 0 < at.column - start.column < length
            for start, length in self._muted
        )


def closest(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` most likely misspells."""
    folded = {candidate.casefold(): candidate for candidate in known}
    matches = get_close_matches(name[:200].casefold(), folded, n=1)
    return folded[matches[0]] if matches else None


def suggest(name: str, known: Iterable[str], otherwise: str | None = None) -> str:
    """The end of a message about an unknown name: the nearest known one, or a few to pick from.

    With `otherwise`, that text stands in place of the few.
    """
    names = list(dict.fromkeys(known))
    if match := closest(name, names):
        return f"; did you mean '{match}'?"
    if otherwise is not None or not names:
        return otherwise or ""
    return f"; choose from {', '.join(names[:12])}{', ...' if len(names) > 12 else ''}"


def printable(text: str) -> str:
    """Text with control characters spelt out, so that a file cannot drive the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _excerpt(at: Position, width: int = 140) -> str:
    if not at.text.strip():
        return ""
    from rich.cells import cell_len

    start = max(0, at.column - width + 20) if len(at.text) > width else 0
    line = at.text.replace("\t", " ")
    indent = cell_len(printable(line[start : at.column - 1]))
    return f"\n    {printable(line[start : start + width])}\n    {' ' * indent}^"

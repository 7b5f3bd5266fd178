"""Notices when one of a machine's files is saved."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stepwell import Machine


class Edits:
    """Follows the machine's file, what it includes and invokes, and its tuning files."""

    def __init__(self, machine: Machine, tunings: Sequence[Path]) -> None:
        self._tunings = tunings
        self._stamps: dict[Path, object] = {}
        self.follow(machine)

    def follow(self, machine: Machine) -> None:
        """An edit may have added files."""
        sources = [path for _, chart in machine.chart.family() for path in chart.sources]
        for path in (*sources, *self._tunings):
            self._stamps.setdefault(path, _stamp(path))

    def changed(self) -> list[Path]:
        """The files that were saved since the last call."""
        before, self._stamps = self._stamps, {path: _stamp(path) for path in self._stamps}
        return [path for path, stamp in self._stamps.items() if stamp != before[path]]


def _stamp(path: Path) -> object:
    try:
        found = path.stat()
    except OSError:  # Some editors remove a file for a moment as they save it.
        return None
    return found.st_mtime_ns, found.st_size, found.st_ino

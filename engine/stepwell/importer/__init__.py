"""Turn a config of the `transitions` library into a machine file.

The config is only read. The library never sees it, so no name in it is imported or called.
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from stepwell.errors import Problem
from stepwell.importer.config import read_config
from stepwell.importer.convert import Converter
from stepwell.importer.layout import machine_text

__all__ = ["Imported", "from_transitions"]


@dataclass(frozen=True)
class Imported:
    text: str  # the machine file
    notes: tuple[Problem, ...]  # what has no exact counterpart, each at its place in the config
    plugins: tuple[str, ...]  # the callbacks, which the host must supply


def from_transitions(path: str | os.PathLike[str], name: str | None = None) -> Imported:
    """Convert a YAML or JSON config. Raises FileError with everything that is wrong with it."""
    path = Path(path)
    config = read_config(path)
    converter = Converter(config)
    machine = converter.machine(name or config.name or path.stem)
    notes = config.notes.in_order()
    return Imported(machine_text(machine, path.name, notes), notes, tuple(converter.plugins))

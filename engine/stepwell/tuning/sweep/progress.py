"""The scores of a sweep that has not ended yet, kept so that the same command can go on."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from stepwell.errors import FileError, StepwellError
from stepwell.files import write_file

VERSION = 1


class Progress:
    """A file for each score, in the user's cache. If that can't be written, a sweep still runs."""

    def __init__(self, fingerprint: str) -> None:
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
        self.folder = Path(cache, "stepwell", "sweeps")
        self.is_kept = True
        self._fingerprint = fingerprint

    def read(self) -> dict[str, dict[str, Any]]:
        scores = {}
        with suppress(OSError):
            for path in self._files():
                for line in path.read_bytes().splitlines():
                    with suppress(ValueError, KeyError, TypeError):  # damaged: it is scored again
                        entry = json.loads(line)
                        if entry["version"] > VERSION:
                            raise StepwellError(f"a newer Stepwell wrote {path}; use --fresh")
                        scores[entry["trial"]] = entry["score"]
        return scores

    def add(self, trial: str, score: dict[str, Any]) -> None:
        line = json.dumps({"version": VERSION, "trial": trial, "score": score})
        try:
            write_file(self.folder / f"{self._fingerprint}.{uuid4().hex}.jsonl", line.encode())
        except FileError:
            self.is_kept = False

    def discard(self) -> None:
        with suppress(OSError):
            for path in self._files():
                path.unlink()

    def _files(self) -> list[Path]:
        """They include FINGERPRINT.jsonl, in which earlier versions kept all the lines."""
        return list(self.folder.glob(f"{self._fingerprint}.*jsonl"))

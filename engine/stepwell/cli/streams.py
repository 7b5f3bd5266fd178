"""What the commands that stream rows share: output, notices and the progress bar."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from math import isfinite
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, Self

import typer

from stepwell.cli.outlets import failure_of
from stepwell.errors import printable

if TYPE_CHECKING:
    from rich.progress import Progress

    from stepwell.inputs.rows import Rows
    from stepwell.replay import Replay, Update
    from stepwell.store import Store

_INTERRUPTED = 130
_BUFFERED_LINES = 500
_BAR_AFTER = 0.5
_BAR_EVERY = 0.1
_strict_json = json.JSONEncoder(allow_nan=False, check_circular=False).encode


class Output:
    """Standard output, in whole lines. Ctrl-C ends the command quietly."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._bar: Progress | None = None
        self._file = sys.stdout
        self._is_lost = False

    def json(self, value: object) -> None:
        self.text(json_text(value))

    def text(self, line: str) -> None:
        self._lines.append(line)
        if len(self._lines) >= _BUFFERED_LINES and self._bar is None:
            self.flush()

    def flush(self) -> None:
        lines, self._lines = self._lines, []
        if not lines:
            return
        covered = self._bar if self._file.isatty() else None
        if covered:
            covered.stop()
        self._file.write("\n".join(lines) + "\n")
        self._file.flush()
        self._is_lost = failure_of(self._file) is not None
        if covered:
            covered.start()

    def stop_if_lost(self) -> None:
        """End a command whose output no longer arrives, rather than read on for nobody."""
        if self._is_lost:
            raise typer.Exit

    def show_progress(self, rows: Rows) -> None:
        """Write what is waiting, and draw below it how much of the input has been read."""
        if self._bar is None:
            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(
                console=Console(stderr=True),
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
            )
            self._bar.add_task("Replaying", total=rows.source.size)
            self._bar.start()
        self.flush()
        self._bar.update(self._bar.task_ids[0], completed=rows.source.position, refresh=True)

    def hide_progress(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.hide_progress()
        self.flush()
        if isinstance(error, KeyboardInterrupt):
            raise typer.Exit(_INTERRUPTED)


def json_text(value: object) -> str:
    """A line of strict JSON, in which NaN and the infinities are null."""
    try:
        return _strict_json(value)
    except ValueError:
        return _strict_json(_finite(value))


def tell(text: str) -> None:
    """A line on standard error, since it is no part of the report."""
    print(printable(text), file=sys.stderr, flush=True)


def notice(text: str) -> None:
    tell(f"note: {text}")


def open_store(path: Path | None) -> AbstractContextManager[Store | None]:
    if path is None:
        return nullcontext()
    from stepwell.store import Store

    store = Store(path)
    if store.was_empty:
        notice(f"{path} is empty, so a new store begins in it")
    return store


def played(replay: Replay, path: str | Path, out: Output) -> Iterator[Update]:
    """A replay's updates, with bad rows reported on standard error.

    On a pipe or with a store, what the caller prints for an update is flushed before the next
    row is read. A long file gets a progress bar, if there is a terminal to draw it on.
    """
    next_bar = monotonic() + _BAR_AFTER if sys.stderr.isatty() else None
    for update in replay.play(path):
        if update.problem:
            out.hide_progress()
            out.flush()
            print(update.problem, file=sys.stderr, flush=True)
        yield update
        if replay.live or replay.store:
            out.flush()
        out.stop_if_lost()
        if next_bar and replay.rows and replay.rows.source.size and monotonic() > next_bar:
            out.show_progress(replay.rows)
            next_bar = monotonic() + _BAR_EVERY
    out.hide_progress()


def _finite(value: Any) -> Any:
    if isinstance(value, float):
        return value if isfinite(value) else None
    if isinstance(value, dict):
        return {
            str(key) if isinstance(key, float) else key: _finite(item)
            for key, item in value.items()
        }
    return [_finite(item) for item in value] if isinstance(value, list | tuple) else value

"""The live view behind `stepwell watch --dashboard`. It is no part of the Python API."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from stepwell.errors import StepwellError
from stepwell.watchdog.dashboard.player import Player
from stepwell.watchdog.watching import Line, Watching


def show(watched: Watching, feed: Iterator[list[Line]], title: str, speed: float | None) -> None:
    """Play the feed until the user quits. What the feed raises is raised here.

    `speed` is the trace's seconds in a second, or None if the feed comes at its own pace.
    """
    if find_spec("textual") is None:
        raise StepwellError("--dashboard needs Textual: pip install textual")
    if not (os.isatty(1) and os.isatty(2)):  # Textual measures the one and draws on the other
        raise StepwellError("--dashboard needs a terminal; leave it out, or use --json")
    from stepwell.watchdog.dashboard.app import Dashboard

    player = Player(watched, feed, speed)
    app = Dashboard(player, title)
    with _keyboard(), player:
        app.run()
    if player.failure:
        raise player.failure
    if app.return_code:
        raise StepwellError("the dashboard failed; watch works without --dashboard")


@contextmanager
def _keyboard() -> Iterator[None]:
    """Textual reads keys from `sys.__stdin__`, which may be the trace."""
    if os.isatty(0):
        yield
        return
    try:
        terminal = Path("CONIN$" if os.name == "nt" else os.ttyname(2)).open()  # noqa: SIM115
    except OSError as error:
        raise StepwellError(f"--dashboard cannot read the keyboard: {error.strerror}") from None
    piped, vars(sys)["__stdin__"] = sys.__stdin__, terminal
    try:
        yield
    finally:
        vars(sys)["__stdin__"] = piped
        terminal.close()

"""`stepwell journal`: a store's events, as input for the commands that replay."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from stepwell.cli.options import argument, valued
from stepwell.cli.streams import Output


def command(
    store: Annotated[Path, argument("STORE", "A file that --store wrote.")],
    run: Annotated[str | None, valued("--run", "ID", "Only this run's events.")] = None,
) -> None:
    """Print a store's events as JSON Lines, to replay with run, compare or review."""
    from stepwell.store import read_journal

    with Output() as out:
        for row in read_journal(store, run):
            out.json(row)
            out.stop_if_lost()

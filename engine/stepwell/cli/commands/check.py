"""`stepwell check`: everything that is wrong with machine files."""

from __future__ import annotations

from typing import Annotated

import typer

from stepwell.cli.options import PluginOption, load_machine
from stepwell.errors import FileError


def command(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...")], plugins: PluginOption = None
) -> None:
    """Validate and lint machines."""
    status = 0
    for path in paths:
        try:
            load_machine(path, plugins=plugins)
        except FileError as error:
            print(error)
            status = 1
    raise typer.Exit(status)

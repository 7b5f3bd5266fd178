from __future__ import annotations

import os
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stepwell.cli.options import (
    BeforeParamsOption,
    BeforeSetOption,
    JsonOption,
    ParamsOption,
    PluginOption,
    SetOption,
)
from stepwell.cli.pictures import DarkOption, Detail, DetailOption, DirectionOption
from stepwell.cli.streams import Output
from stepwell.runtime.loading import load_machine

if TYPE_CHECKING:
    from collections.abc import Iterator

    from stepwell.diagrams.diff.changes import Edit, Verb

_SIDE = "A machine file, a shipped machine's name, or REV:PATH in git."
_COLOURS: dict[Verb, str] = {"added": "green", "removed": "red", "changed": "yellow"}


def command(
    old: Annotated[str, typer.Argument(metavar="OLD", help=_SIDE)],
    new: Annotated[str, typer.Argument(metavar="NEW", help=_SIDE)],
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Also draw the change, as `diagram`."),
    ] = None,
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help="Exit with 1 if the meaning has changed.")
    ] = False,
    dark: DarkOption = False,
    detail: DetailOption = Detail.NORMAL,
    direction: DirectionOption = None,
    settings: SetOption = None,
    tunings: ParamsOption = None,
    old_settings: BeforeSetOption = None,
    old_tunings: BeforeParamsOption = None,
    plugins: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what changed in meaning between two machines. --set and --params retune NEW."""
    from stepwell.diagrams.diff.overlay import overlay
    from stepwell.diagrams.diff.report import compare
    from stepwell.diagrams.diff.revisions import load_version
    from stepwell.diagrams.drawing.formats import encode, format_of
    from stepwell.files import write_file

    form = output and format_of(output)
    load = partial(load_machine, plugins=plugins, assume_plugins=True)
    before = load_version(old, partial(load, settings=old_settings, tunings=old_tunings))
    after = load_version(new, partial(load, settings=settings, tunings=tunings))
    comparison = compare(before, after)
    if output and form:
        figure = overlay(before, after, comparison, detail.value)
        content = encode(figure, form, dark=dark, direction=direction.value if direction else None)
        write_file(output, content)
    with Output() as out:
        if as_json:
            for change in comparison.changes:
                out.json(change.as_data())
        else:
            for line in _report(comparison.changes):
                out.text(line)
    if exit_code and comparison.changes:
        raise typer.Exit(1)


def _report(changes: list[Edit]) -> Iterator[str]:
    is_coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for change in changes:
        head, *rest = change.lines()
        yield typer.style(head, fg=_COLOURS[change.verb]) if is_coloured else head
        yield from rest
    counts = Counter(change.verb for change in changes)
    tally = ", ".join(f"{counts[verb]} {verb}" for verb in _COLOURS if verb in counts)
    yield f"{tally}." if changes else "No change in meaning."

"""`stepwell diff`: what changed in meaning between two machines."""

from __future__ import annotations

import os
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stepwell.cli import options
from stepwell.cli.options import argument, switch, valued
from stepwell.cli.streams import Output
from stepwell.runtime.loading import load_machine

if TYPE_CHECKING:
    from collections.abc import Iterator

    from stepwell.diagrams.diff.changes import Edit, Verb

_SIDE = "A machine file, a shipped machine's name, or REV:PATH in git."
_COLOURS: dict[Verb, str] = {"added": "green", "removed": "red", "changed": "yellow"}


def command(
    old: Annotated[str, argument("OLD", _SIDE)],
    new: Annotated[str, argument("NEW", _SIDE)],
    output: Annotated[
        Path | None, valued("-o --output", "FILE", "Also draw the change, as `diagram`.")
    ] = None,
    exit_code: Annotated[
        bool, switch("--exit-code", "Exit with 1 if the meaning has changed.")
    ] = False,
    dark: options.Dark = False,
    detail: options.Detail = "normal",
    direction: options.Direction = None,
    settings: options.Set = None,
    tunings: options.Params = None,
    old_settings: options.BeforeSet = None,
    old_tunings: options.BeforeParams = None,
    plugins: options.Plugin = None,
    as_json: options.Json = False,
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
        figure = overlay(before, after, comparison, detail)
        content = encode(figure, form, dark=dark, direction=direction)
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

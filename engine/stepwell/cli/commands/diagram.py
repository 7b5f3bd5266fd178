"""`stepwell diagram`: draw a machine."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from stepwell.cli import options
from stepwell.cli.options import switch, valued
from stepwell.cli.traces import TraceOptions
from stepwell.errors import StepwellError, printable
from stepwell.runtime.loading import load_machine


def command(
    machine: options.Machine,
    output: Annotated[
        Path | None,
        valued("-o --output", "FILE", "A .svg, .png, .pdf, .dot or .mmd (Mermaid) file."),
    ] = None,
    form: Annotated[
        Literal["svg", "png", "pdf", "dot", "mermaid"] | None,
        typer.Option("--format", help="Overrides the extension. Without -o, DOT is printed."),
    ] = None,
    focus: Annotated[
        str | None, valued("--focus", "STATE", "Only this state, and its ways in and out.")
    ] = None,
    opened: Annotated[
        bool | None,
        switch(
            "--open/--collapse",
            "Draw parts and child machines in full, or as boxes. By default, parts are drawn"
            " in full if they fit a page.",
        ),
    ] = None,
    dark: options.Dark = False,
    detail: options.Detail = "normal",
    direction: options.Direction = None,
    trace: options.Trace = None,
    by: options.By = None,
    maps: options.Map = None,
    time_format: options.TimeFormat = None,
    event: options.Event = None,
    keep_going: options.KeepGoing = False,
    profiles: options.Profiles = None,
    settings: options.Set = None,
    tunings: options.Params = None,
    plugins: options.Plugin = None,
) -> None:
    """Draw a machine, with its current param values. Only --trace needs its plugins."""
    from stepwell.diagrams.diff.fingerprint import stamp
    from stepwell.diagrams.drawing.formats import encode, format_of
    from stepwell.diagrams.drawing.sketch import sketch
    from stepwell.diagrams.drawing.usage import Usage
    from stepwell.files import write_file

    file = None if output == Path("-") else output
    wanted = form or (format_of(file) if file else "dot")
    if file and file.suffix.lower() in (".yaml", ".yml"):
        raise StepwellError(
            f"'{printable(str(file))}' is no name for a picture; drop the {file.suffix}"
        )
    if wanted in ("png", "pdf") and not file and sys.stdout.isatty():
        raise StepwellError(f"{wanted.upper()} is not for a terminal; name a file with -o")
    rows = TraceOptions(trace, by, event, maps, time_format, keep_going, profiles)
    loaded = load_machine(machine, settings, tunings, plugins, assume_plugins=trace is None)
    figure = sketch(
        loaded,
        detail=detail,
        opened=bool(opened),
        focus=focus,
        outline=detail != "full",
        collapsed=opened is False,
    )
    if trace is not None:
        usage = Usage()
        skipped = sum(bool(update.problem) for update in rows.play(loaded, usage.follow))
        usage.shade(figure, skipped)
    if detail != "brief":
        stamp(figure, loaded)
    content = encode(figure, wanted, dark=dark, direction=direction)
    if file:
        write_file(file, content)
    else:
        sys.stdout.buffer.write(content)

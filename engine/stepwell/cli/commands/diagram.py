from __future__ import annotations

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from stepwell.cli.options import MachineArgument, ParamsOption, PluginOption, SetOption
from stepwell.cli.pictures import (
    DarkOption,
    Detail,
    DetailOption,
    DirectionOption,
    EventOption,
    ProfilesOption,
    TraceOption,
    TraceOptions,
)
from stepwell.cli.streams import ByOption, KeepGoingOption, MapOption, TimeFormatOption
from stepwell.errors import StepwellError, printable
from stepwell.runtime.loading import load_machine


class PictureFormat(StrEnum):
    SVG = "svg"
    PNG = "png"
    PDF = "pdf"
    DOT = "dot"
    MERMAID = "mermaid"


def command(
    machine: MachineArgument,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            metavar="FILE",
            help="A .svg, .png, .pdf, .dot or .mmd (Mermaid) file.",
        ),
    ] = None,
    form: Annotated[
        PictureFormat | None,
        typer.Option("--format", help="Overrides the extension. Without -o, DOT is printed."),
    ] = None,
    focus: Annotated[
        str | None, typer.Option(metavar="STATE", help="Only this state, and its ways in and out.")
    ] = None,
    opened: Annotated[
        bool | None,
        typer.Option(
            "--open/--collapse",
            help="Draw parts and child machines in full, or as boxes. By default, parts are drawn"
            " in full if they fit a page.",
        ),
    ] = None,
    dark: DarkOption = False,
    detail: DetailOption = Detail.NORMAL,
    direction: DirectionOption = None,
    trace: TraceOption = None,
    by: ByOption = None,
    maps: MapOption = None,
    time_format: TimeFormatOption = None,
    event: EventOption = None,
    keep_going: KeepGoingOption = False,
    profiles: ProfilesOption = None,
    settings: SetOption = None,
    tunings: ParamsOption = None,
    plugins: PluginOption = None,
) -> None:
    """Draw a machine, with its current param values. Only --trace needs its plugins."""
    from stepwell.diagrams.diff.fingerprint import stamp
    from stepwell.diagrams.drawing.formats import encode, format_of
    from stepwell.diagrams.drawing.sketch import sketch
    from stepwell.diagrams.drawing.usage import Usage
    from stepwell.files import write_file

    file = None if output == Path("-") else output
    wanted = form.value if form else format_of(file) if file else "dot"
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
        detail=detail.value,
        opened=bool(opened),
        focus=focus,
        outline=detail is not Detail.FULL,
        collapsed=opened is False,
    )
    if trace is not None:
        usage = Usage()
        skipped = sum(bool(update.problem) for update in rows.play(loaded, usage.follow))
        usage.shade(figure, skipped)
    if detail is not Detail.BRIEF:
        stamp(figure, loaded)
    content = encode(figure, wanted, dark=dark, direction=direction.value if direction else None)
    if file:
        write_file(file, content)
    else:
        sys.stdout.buffer.write(content)

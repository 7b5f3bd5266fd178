from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from stepwell.cli.options import MachineArgument, ParamsOption, PluginOption, SetOption
from stepwell.cli.pictures import EventOption, ProfilesOption, TraceOption, TraceOptions
from stepwell.cli.streams import ByOption, KeepGoingOption, MapOption, TimeFormatOption, notice
from stepwell.errors import StepwellError, printable
from stepwell.runtime.loading import load_machine


def command(
    machine: MachineArgument,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="The .html file to write.")
    ],
    proofs: Annotated[bool, typer.Option(help="Try to prove the machine's promises.")] = True,
    trace: TraceOption = None,
    all_fields: Annotated[
        bool,
        typer.Option(
            "--all-fields", help="Keep the trace's free-form fields, such as a tool's results."
        ),
    ] = False,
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
    """Write a page for reviewers that works offline: diagram, params, findings, proofs, a run."""
    from stepwell.checks.lint import lint
    from stepwell.checks.proofs import verify
    from stepwell.diagrams.review.page import page
    from stepwell.diagrams.review.recording import PlayedTrace
    from stepwell.files import write_file

    if output.suffix.lower() not in (".html", ".htm"):
        raise StepwellError(f"'{printable(str(output))}' is no name for a page; end it with .html")
    rows = TraceOptions(trace, by, event, maps, time_format, keep_going, profiles)
    loaded = load_machine(machine, settings, tunings, plugins, assume_plugins=trace is None)
    recording = None
    if trace is not None:
        recording = PlayedTrace(loaded, all_fields=all_fields)
        for update in rows.play(loaded, recording.follow, explain=True):
            recording.hear(update)
        recording.notices = rows.notices
    if proofs and loaded.chart.promises and sys.stderr.isatty():
        notice("proving the promises, which can take a while; --no-proofs skips that")
    verdicts = list(verify(loaded)) if proofs else None
    write_file(output, page(loaded, lint(loaded), verdicts, recording).encode())

"""`stepwell review`: the page as a file, or served."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stepwell.cli.options import MachineArgument, ParamsOption, PluginOption, SetOption
from stepwell.cli.pictures import EventOption, ProfilesOption, TraceOption, TraceOptions
from stepwell.cli.streams import ByOption, KeepGoingOption, MapOption, TimeFormatOption, notice
from stepwell.errors import StepwellError, printable
from stepwell.runtime.loading import load_machine

if TYPE_CHECKING:
    from stepwell import Machine
    from stepwell.diagrams.review.live.session import LiveOptions
    from stepwell.diagrams.review.recording import PlayedTrace


def command(
    machine: MachineArgument,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="The .html file to write.")
    ] = None,
    serve: Annotated[
        bool, typer.Option("--serve", help="Serve it: follow the files, retune, and try events.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="For --serve; 0 is any free one.")
    ] = 0,
    store: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For --serve: follow the runs in this store. Only read."),
    ] = None,
    scenarios: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For --serve: add what was tried to this scenario file."),
    ] = None,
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
    """Show a machine and a run on one page: a file that works offline, or live, to retune it."""
    rows = TraceOptions(trace, by, event, maps, time_format, keep_going, profiles)
    if serve == (output is not None):
        raise StepwellError("give either -o FILE, to write the page, or --serve")
    if output is None:
        from stepwell.diagrams.review.live.session import LiveOptions

        source, play = Path(trace) if trace else None, partial(_playing, rows)
        options = LiveOptions(source, play, store, scenarios, all_fields, proofs, plugins or [])
        base = load_machine(machine, plugins=plugins, assume_plugins=trace is None)
        _serve(base, tunings or [], settings or [], options, port)
    elif port or store or scenarios:
        raise StepwellError("--port, --store and --scenarios are for the live page; use --serve")
    elif output.suffix.lower() not in (".html", ".htm"):
        raise StepwellError(f"'{printable(str(output))}' is no name for a page; end it with .html")
    else:
        loaded = load_machine(machine, settings, tunings, plugins, assume_plugins=trace is None)
        _write(loaded, output, rows, all_fields=all_fields, proofs=proofs)


def _write(
    machine: Machine, output: Path, rows: TraceOptions, *, all_fields: bool, proofs: bool
) -> None:
    from stepwell.checks.proofs import verify
    from stepwell.diagrams.review.page import static_page
    from stepwell.diagrams.review.recording import PlayedTrace
    from stepwell.files import write_file

    trace = PlayedTrace(machine, all_fields=all_fields) if rows.source else None
    for _ in _playing(rows, trace, True) if trace else ():
        pass
    if proofs and machine.chart.promises and sys.stderr.isatty():
        notice("proving the promises, which can take a while; --no-proofs skips that")
    verdicts = list(verify(machine)) if proofs else None
    write_file(output, static_page(machine, verdicts, trace).encode())


def _serve(
    base: Machine, tunings: list[Path], settings: list[str], options: LiveOptions, port: int
) -> None:
    if not find_spec("werkzeug"):
        raise StepwellError("--serve needs the extra `serve`: pip install werkzeug")
    from stepwell.diagrams.review.live.server import serve
    from stepwell.diagrams.review.live.session import LiveSession
    from stepwell.diagrams.review.live.workbench import Workbench

    if options.trace and not options.trace.is_file():
        name = printable(str(options.trace))
        raise StepwellError(f"'{name}' is no file; the live page reads its trace again and again")
    bench = Workbench(base, tunings, settings)
    if bench.target and not bench.target.exists():
        notice(f"there is no {bench.target} yet; Save will make it")
    announce = "The page is at {}\nCtrl-C stops it.".format
    serve(LiveSession(bench, options), port, lambda url: print(announce(url), flush=True))


def _playing(rows: TraceOptions, trace: PlayedTrace, explain: bool) -> Iterator[None]:
    trace.notices = rows.notices
    for update in rows.play(trace.machine, trace.follow, explain=explain):
        trace.hear(update)
        yield

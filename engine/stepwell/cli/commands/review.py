"""`stepwell review`: the page as a file, or served."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stepwell.cli import options
from stepwell.cli.options import switch, valued
from stepwell.cli.streams import notice
from stepwell.cli.traces import TraceOptions
from stepwell.errors import StepwellError, printable
from stepwell.runtime.loading import load_machine

if TYPE_CHECKING:
    from stepwell import Machine
    from stepwell.diagrams.review.live.session import LiveOptions
    from stepwell.diagrams.review.recording import PlayedTrace


def command(
    machine: options.Machine,
    output: Annotated[
        Path | None, valued("-o --output", "FILE", "The .html file to write.")
    ] = None,
    serve: Annotated[
        bool, switch("--serve", "Serve it: follow the files, retune, and try events.")
    ] = False,
    port: Annotated[
        int, valued("--port", "N", "For --serve; 0 is any free one.", min=0, max=65535)
    ] = 0,
    store: Annotated[
        Path | None,
        valued("--store", "FILE", "For --serve: follow the runs in this store. Only read."),
    ] = None,
    scenarios: Annotated[
        Path | None,
        valued("--scenarios", "FILE", "For --serve: add what was tried to this scenario file."),
    ] = None,
    proofs: Annotated[bool, typer.Option(help="Try to prove the machine's promises.")] = True,
    trace: options.Trace = None,
    all_fields: Annotated[
        bool, switch("--all-fields", "Keep the trace's free-form fields, such as a tool's results.")
    ] = False,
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
    """Show a machine and a run on one page: a file that works offline, or live, to retune it."""
    rows = TraceOptions(trace, by, event, maps, time_format, keep_going, profiles)
    if serve == (output is not None):
        raise StepwellError("give either -o FILE, to write the page, or --serve")
    if output is None:
        from stepwell.diagrams.review.live.session import LiveOptions

        source, play = Path(trace) if trace else None, partial(_playing, rows)
        live = LiveOptions(source, play, store, scenarios, all_fields, proofs, plugins or [])
        base = load_machine(machine, plugins=plugins, assume_plugins=trace is None)
        _serve(base, tunings or [], settings or [], live, port)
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
    base: Machine, tunings: list[Path], settings: list[str], live: LiveOptions, port: int
) -> None:
    if not find_spec("werkzeug"):
        raise StepwellError("--serve needs the extra `serve`: pip install werkzeug")
    from stepwell.diagrams.review.live.server import serve
    from stepwell.diagrams.review.live.session import LiveSession
    from stepwell.diagrams.review.live.workbench import Workbench

    if live.trace and not live.trace.is_file():
        name = printable(str(live.trace))
        raise StepwellError(f"'{name}' is no file; the live page reads its trace again and again")
    bench = Workbench(base, tunings, settings)
    if bench.target and not bench.target.exists():
        notice(f"there is no {bench.target} yet; Save will make it")
    announce = "The page is at {}\nCtrl-C stops it.".format
    serve(LiveSession(bench, live), port, lambda url: print(announce(url), flush=True))


def _playing(rows: TraceOptions, trace: PlayedTrace, explain: bool) -> Iterator[None]:
    trace.notices = rows.notices
    for update in rows.play(trace.machine, trace.follow, explain=explain):
        trace.hear(update)
        yield

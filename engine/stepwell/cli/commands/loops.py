"""`stepwell loops`: which runs in a folder of logs looped, and what a stop would have saved."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from stepwell.cli import options
from stepwell.cli.options import argument
from stepwell.cli.streams import Output, notice
from stepwell.errors import FileError, StepwellError
from stepwell.runtime.loading import load_machine
from stepwell.wording import counted

if TYPE_CHECKING:
    from stepwell.guard.judging import Judged


def command(
    logs: Annotated[list[str], argument("LOGS...", "Files, or folders to search.")],
    machine: options.Guard = "guard",
    settings: options.Set = None,
    tunings: options.Params = None,
    plugins: options.Plugin = None,
    by: options.By = None,
    maps: options.Map = None,
    time_format: options.TimeFormat = None,
    as_json: options.Json = False,
) -> None:
    """Find the runs that looped in an agent's logs, and what a stop would have saved.

    It reads OpenAI and Anthropic messages, coding agents' transcripts, ATIF, SWE-agent
    trajectories, OpenTelemetry spans, and rows of calls.
    """
    from stepwell.guard.judging import judge
    from stepwell.inputs.columns.dialect import Dialect
    from stepwell.tuning.scoring.recordings import Feed, find_files

    with Output() as out, redirect_stdout(sys.stderr):
        guard = load_machine(machine, settings, tunings, plugins)
        guard.require("stepwell loops", events={"call": ("tool", "args", "result")})
        feed = Feed(by, "call", Dialect.of(maps, time_format))
        runs: list[Judged] = []
        unread = 0
        for path in find_files(logs, "**/[!.]*"):
            try:
                runs += judge(guard, feed, path, notice)
            except FileError as error:  # A folder of logs has other files too.
                unread += 1
                notice(f"not judged: {error.problems[0].at or path}: {error.problems[0].message}")
        if not runs:
            raise StepwellError("there is no run to judge")
        if as_json:
            for run in runs:
                out.json(asdict(run))
        else:
            for line in _report(runs, unread):
                out.text(line)
    if any(run.looped or run.refused or run.stopped for run in runs):
        raise typer.Exit(1)


def _report(runs: list[Judged], unread: int) -> Iterator[str]:
    from stepwell.tuning.scoring.tables import cell, table

    looped = [run for run in runs if run.looped]
    rows = [
        [f"{run.file} {run.run or ''}".strip(), *map(cell, figures), run.why or ""]
        for run in runs
        if run.advised or run.refused or run.stopped
        for figures in [(run.calls, run.began, run.advised, run.refused, run.stopped, run.saved)]
    ]
    if rows:
        header = ["run", "calls", "from", "advice", "refusal", "stop", "saved", "why"]
        yield from table([header, *rows], (0, 7))
        yield ""
    saved, calls = sum(run.saved for run in runs), sum(run.calls for run in runs)
    left_out = f" {counted(unread, 'file')} could not be judged." if unread else ""
    yield (
        f"{len(looped):,} of {counted(len(runs), 'run')} looped. "
        f"Stops would have saved {saved:,} of {counted(calls, 'call')}.{left_out}"
    )

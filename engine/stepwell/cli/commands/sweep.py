"""`stepwell sweep`: try many tunings on recordings, and write the best one down."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated

import typer

from stepwell.cli import options
from stepwell.cli.options import argument, switch, valued
from stepwell.cli.recordings import (
    feed_for,
    is_tuning_file,
    note_unanswered,
    questions_for,
    require_writable,
)
from stepwell.cli.streams import Output, notice, tell
from stepwell.errors import FileError, Problem, StepwellError
from stepwell.runtime.loading import load_machine

if TYPE_CHECKING:
    from stepwell import Machine
    from stepwell.tuning.scoring.recordings import Recording
    from stepwell.tuning.sweep.job import SweepJob
    from stepwell.tuning.sweep.progress import Progress
    from stepwell.tuning.sweep.search import Findings, Goal, Sweep

_LINE_EVERY = 2.0


def command(
    machine: options.Machine,
    sources: Annotated[list[str], argument("RECORDING...", "Files as for `run`, or folders.")],
    vary: Annotated[
        list[str],
        valued(
            "--vary",
            "NAME=VALUES",
            "A param to vary: A,B,C or LOW..HIGH or LOW..HIGH:STEP; or its bare name.",
        ),
    ],
    search: Annotated[
        int | None,
        valued("--search", "N", "Search with N trials, not in a grid.", min=1, max=100_000),
    ] = None,
    seed: Annotated[int, valued("--seed", "N", "For --search.")] = 0,
    maximize: Annotated[
        str | None, valued("--maximize", "EXPR", "The score, if higher is better.")
    ] = None,
    minimize: Annotated[
        str | None, valued("--minimize", "EXPR", "The score. With labels: missed + false_alarms.")
    ] = None,
    require: Annotated[
        list[str] | None, valued("--require", "EXPR", "What must be true of the winner.")
    ] = None,
    shown: options.Show = None,
    alarms: options.Alarm = None,
    grace: options.Grace = None,
    holdout: Annotated[
        list[str] | None,
        valued("--holdout", "RECORDING", "To test the winner on. By default, every third."),
    ] = None,
    output: Annotated[
        Path | None, valued("--output -o", "FILE", "Write the winner as a tuning file.")
    ] = None,
    in_place: Annotated[
        bool, switch("--in-place", "Write the winner into the machine's own file.")
    ] = False,
    plot: options.Plot = None,
    top: Annotated[int, valued("--top", "N", "Rows of the table.", min=1)] = 10,
    jobs: Annotated[
        int | None, valued("--jobs -j", "N", "Processes. By default, all cores.", min=1)
    ] = None,
    ray: Annotated[str | None, valued("--ray", "ADDRESS", "Run on this Ray cluster.")] = None,
    fresh: Annotated[
        bool, switch("--fresh", "Start again, even if this sweep was interrupted.")
    ] = False,
    settings: options.Set = None,
    tunings: options.Params = None,
    plugins: options.Plugin = None,
    by: options.By = None,
    maps: options.Map = None,
    time_format: options.TimeFormat = None,
    event: options.Event = None,
    as_json: options.Json = False,
) -> None:
    """Find the best values for params on recordings.

    If it is interrupted, the same command goes on from where it was.
    """
    from stepwell.inputs.columns.dialect import Dialect
    from stepwell.runtime.origins import tuning_of
    from stepwell.tuning import writing
    from stepwell.tuning.scoring import plots
    from stepwell.tuning.sweep.job import SweepJob
    from stepwell.tuning.sweep.progress import Progress
    from stepwell.tuning.sweep.search import Sweep
    from stepwell.tuning.sweep.space import Search, read_axes, reshaping, single_changes

    loaded = load_machine(machine, settings, tunings, plugins)
    axes = read_axes(loaded, vary)
    goal, formulas = _goal(maximize, minimize, require or [], shown or [])
    dialect = Dialect.of(maps, time_format)
    tuned_on, held_out = _recordings(sources, holdout, by, time_format)
    recordings = (*tuned_on, *held_out)
    reshaped = reshaping(loaded, axes)
    machines = [loaded, *(changed for _, changed in reshaped)]
    questions = questions_for(machines, recordings, formulas, alarms, grace)
    if not (maximize or minimize or questions.labelled):
        raise StepwellError(
            "nothing says what is better; put labels beside each recording (NAME.labels.json), "
            "or give --maximize or --minimize"
        )
    feed = feed_for(loaded, recordings, by, event, dialect)
    file, changes = loaded.chart.path, tuple(candidate for candidate, _ in reshaped)
    job = SweepJob(
        file, tuple(plugins or ()), tuning_of(loaded), recordings, feed, questions, changes
    )
    job.machine = loaded
    measures = job.measures  # A bad formula fails now, and not in each worker.
    for path in filter(None, (output, plot)):
        require_writable(path, job.files())
    if output and os.path.isfile(output) and not is_tuning_file(output, loaded):  # noqa: PTH113
        message = f"{output} is there already, and is no tuning file for '{loaded.name}'"
        raise FileError(Problem(f"{message}; write to another file"))
    if plot:
        plots.require_plot(plot)
    if in_place:  # An edit that cannot be made should fail now, and not after the work.
        for axis in axes:
            writing.with_new_defaults(next((m for _, m in single_changes(loaded, axis)), loaded))
    progress = Progress(f"{job.fingerprint()}-{len(held_out)}")
    if fresh:
        progress.discard()
    searcher = Search(axes, search, seed) if search else None
    with Output() as out:
        sweep = Sweep(job, len(tuned_on), axes, goal, searcher, progress)
        found = _run(sweep, job, progress, jobs, ray)
        _print(found, top, as_json, out)
        note_unanswered(measures)
        _write(found, loaded, output, in_place)
        if plot:
            plots.plot_findings(plot, found)
            tell(f"Wrote {plot}")
    progress.discard()
    raise typer.Exit(int(found.best is None))


def _goal(
    maximize: str | None, minimize: str | None, required: list[str], shown: list[str]
) -> tuple[Goal, list[tuple[str, str]]]:
    from stepwell.tuning.sweep.search import FEWEST_ERRORS, Goal

    if maximize and minimize:
        raise StepwellError("give either --maximize or --minimize; --require adds conditions")
    formula = maximize or minimize or FEWEST_ERRORS
    formulas = [("--maximize" if maximize else "--minimize", formula)]
    formulas += [("--require", text) for text in required] + [("--show", text) for text in shown]
    return Goal(formula, bool(maximize), tuple(required), tuple(shown)), formulas


def _recordings(
    sources: list[str], holdout: list[str] | None, by: str | None, time_format: str | None
) -> tuple[list[Recording], list[Recording]]:
    from stepwell.tuning.scoring.recordings import find_recordings
    from stepwell.tuning.sweep.search import split

    given = find_recordings(sources, by, time_format)
    if not holdout:
        return split(given, has_runs=by is not None)
    held_out = find_recordings(holdout, by, time_format)
    held = {recording.path.resolve() for recording in held_out}
    if tuned_on := [recording for recording in given if recording.path.resolve() not in held]:
        return tuned_on, held_out
    raise StepwellError("every recording is held out; leave some to tune on")


def _run(
    sweep: Sweep, job: SweepJob, progress: Progress, jobs: int | None, ray: str | None
) -> Findings:
    from concurrent.futures import BrokenExecutor

    from stepwell.tuning.sweep.cluster import ray_workers
    from stepwell.tuning.sweep.workers import local_workers, usable_cores
    from stepwell.wording import counted

    processes = min(jobs or usable_cores(), sweep.size * len(job.recordings))
    try:
        with ray_workers(job, ray) if ray else local_workers(job, processes) as workers:
            resumed = f"; {sweep.resumed:,} done before the interruption" * bool(sweep.resumed)
            place = counted(workers.size, "Ray worker" if ray else "core")
            tell(f"Trying {counted(sweep.size, 'tuning')} on {place}{resumed}")
            with _progress_bar(sweep.size) as advance:
                return sweep.run(workers, advance)
    except KeyboardInterrupt:
        kept = "the same command goes on from here"
        notice(f"interrupted; {kept if progress.is_kept else f'cannot write {progress.folder}'}")
        raise
    except BrokenExecutor:
        raise StepwellError(
            "a worker died, as when memory runs out; run the command again to go on"
        ) from None


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[], object]]:
    """Without a terminal, a line now and then."""
    done, next_line = count(1), monotonic() + _LINE_EVERY

    def print_line() -> None:
        nonlocal next_line
        if (number := next(done)) == total or monotonic() > next_line:
            tell(f"{number:,} of {total:,} tried")
            next_line = monotonic() + _LINE_EVERY

    if not sys.stderr.isatty():
        yield print_line
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    # Refreshing by itself would take a thread, and workers cannot be forked beside one.
    with Progress(
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda: bar.update(task, advance=1, refresh=True)


def _print(found: Findings, top: int, as_json: bool, out: Output) -> None:
    from stepwell.tuning.sweep import report

    if as_json:
        for line in report.as_json(found):
            out.json(line)
    else:
        out.text("\n".join(report.as_text(found, top)))
    out.flush()


def _write(found: Findings, machine: Machine, output: Path | None, in_place: bool) -> None:
    from stepwell.files import write_file, write_files
    from stepwell.tuning import writing
    from stepwell.tuning.sweep import report

    if found.best is None:
        return
    winner = machine.retuned(found.best.candidate)
    if output:
        remarks = [f"For {machine.name}, by `stepwell sweep`.", report.goal_line(found)]
        write_file(output, writing.tuning_file(winner, [*remarks, *report.verdict(found)]))
        tell(f"Wrote {output}")
    edited = writing.with_new_defaults(winner) if in_place else {}
    write_files(edited)
    for path in edited:
        is_own = path == machine.chart.path.resolve()
        tell(f"Edited {writing.near(path)}" + ", which other machines may use too" * (not is_own))

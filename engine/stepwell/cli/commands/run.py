"""`stepwell run`: feed a file or a pipe to a machine."""

from __future__ import annotations

import sys
from contextlib import ExitStack, redirect_stdout
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stepwell.cli import options
from stepwell.cli.options import argument, switch
from stepwell.cli.streams import Output, json_text, notice, open_store, played
from stepwell.runtime.loading import load_machine

if TYPE_CHECKING:
    from stepwell.replay import Replay, Track, Update


def command(
    machine: options.Machine,
    source: Annotated[
        str, argument("INPUT", "JSON Lines, CSV or a JSON list of rows; - is standard input.")
    ],
    settings: options.Set = None,
    tunings: options.Params = None,
    plugins: options.Plugin = None,
    by: options.By = None,
    maps: options.Map = None,
    time_format: options.TimeFormat = None,
    keep_going: options.KeepGoing = False,
    store_path: options.Store = None,
    explain: Annotated[
        bool, switch("--explain", "Show each guard with its values, and why one won.")
    ] = False,
    quiet: Annotated[bool, switch("--quiet -q", "Print only the summary.")] = False,
    as_json: options.Json = False,
) -> None:
    """Feed events to a machine, and show what it does.

    A row has `event` (optional if the machine has only one), `t` (optional) and the event's fields.
    """
    from stepwell.inputs.columns.dialect import Dialect
    from stepwell.replay import Replay

    if quiet and (as_json or explain):
        raise typer.BadParameter("--quiet goes with neither --json nor --explain")
    # What a plugin prints must not come between the lines that another program reads.
    with Output() as out, redirect_stdout(sys.stderr), ExitStack() as stack:
        loaded = load_machine(machine, settings, tunings, plugins)
        replay = Replay(
            loaded,
            by=by,
            dialect=Dialect.of(maps, time_format),
            keep_going=keep_going,
            store=stack.enter_context(open_store(store_path)),
            on_notice=notice,
            moments=not as_json,
            explain=explain,
        )
        if as_json:
            _print_json(replay, source, out, explain)
        else:
            _narrate(replay, source, out, explain, quiet)


def _print_json(replay: Replay, source: str, out: Output, explain: bool) -> None:
    """Most rows take no transition. Such a row's line is that of the last one, but for its time."""
    quiet: dict[Track | None, tuple[str | None, str, str]] = {}
    for update in played(replay, source, out):
        track, step = update.track, update.step
        if explain or update.kind != "row" or step is None or step.emitted or step.record():
            quiet.pop(track, None)
            out.json(_json_line(update, explain))
            continue
        event, before, after = quiet.get(track, ("", "", ""))
        if event != step.event or not before:
            line = json_text(_json_line(update, explain))
            before, _, after = line.partition(f'"t": {step.t!r}')
            quiet[track] = step.event, before, after
        out.text(f'{before}"t": {step.t!r}{after}')


def _json_line(update: Update, explain: bool) -> dict[str, Any]:
    track, step = update.track, update.step
    line: dict[str, Any] = {} if track is None or track.key is None else {"run": track.label}
    if track is None or step is None:  # a bad row or a failed timer, under --keep-going
        cause = update.problem and update.problem.message
        return line | {"error": cause, "line": update.line or None}
    line |= {
        "t": step.t,
        "event": step.event,
        "states": track.run.states,
        "context": track.run.context,
        "emitted": [{"name": emit.name, "data": emit.data} for emit in step.emitted],
    }
    if explain:
        line["explain"] = step.explanation()
    if track.resumed and update.kind == "start":
        line |= {"rows": track.rows, "last_emitted": track.last_emitted}
    return line


def _narrate(replay: Replay, source: str, out: Output, explain: bool, quiet: bool) -> None:
    from stepwell.cli.timeline import Timeline, summary
    from stepwell.replay import Totals

    timeline, totals = Timeline(out.text, explain), Totals()

    def sum_up() -> None:
        timeline.end_fold()
        if not quiet:
            out.text("")
        for line in summary(totals, list(replay.tracks.values())):
            out.text(line)

    try:
        for update in played(replay, source, out):
            totals.add(update)
            if not quiet:
                timeline.add(update, fold=not (explain or replay.live or replay.store))
    except KeyboardInterrupt:  # It is how a live run ends.
        sum_up()
        raise
    finally:
        timeline.end_fold()
    sum_up()

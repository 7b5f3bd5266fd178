"""`stepwell compare`: replay recordings before and after a change."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
from stepwell.errors import StepwellError, printable
from stepwell.runtime.loading import load_machine

if TYPE_CHECKING:
    from stepwell.tuning.compare import Comparison

_SIDES = ("before", "after")


def command(
    machine: Annotated[str, argument("MACHINE", "The machine before: a file or a shipped name.")],
    sources: Annotated[
        list[str],
        argument(
            "[AFTER] RECORDING...",
            "The machine after, if it is another; then files as for `run`, or folders.",
        ),
    ],
    settings: Annotated[list[str] | None, valued("--set", "NAME=VALUE", "A param after.")] = None,
    tunings: Annotated[list[Path] | None, valued("--params", "FILE", "The tuning after.")] = None,
    old_settings: options.BeforeSet = None,
    old_tunings: options.BeforeParams = None,
    explain: Annotated[
        bool, switch("--explain", "Show each side's reasons where they first part.")
    ] = False,
    show_all: Annotated[
        bool, switch("--all", "List inner states and unchanged totals too.")
    ] = False,
    shown: options.Show = None,
    alarms: options.Alarm = None,
    grace: options.Grace = None,
    plot: options.Plot = None,
    strict: Annotated[bool, switch("--strict", "Exit 1 if they differ.")] = False,
    plugins: options.Plugin = None,
    by: options.By = None,
    maps: options.Map = None,
    time_format: options.TimeFormat = None,
    event: options.Event = None,
    as_json: options.Json = False,
) -> None:
    """Show what a retune or an edit changes on recordings."""
    from stepwell.cli.comparison import report
    from stepwell.inputs.columns.dialect import Dialect
    from stepwell.language.shipped import shipped_names
    from stepwell.tuning.compare import Comparison
    from stepwell.tuning.scoring import plots
    from stepwell.tuning.scoring.measures import RunMeasures
    from stepwell.tuning.scoring.recordings import find_recordings

    is_shipped = sources[0] in shipped_names() and not (
        len(sources) == 1 and Path(sources[0]).exists()
    )
    other = sources.pop(0) if is_shipped or sources[0].lower().endswith((".yaml", ".yml")) else None
    if not sources:
        raise StepwellError("give at least one recording to replay")
    if not (other or settings or tunings or old_settings or old_tunings):
        raise StepwellError("give something to compare with: --set, --params or a second machine")
    before = load_machine(machine, old_settings, old_tunings, plugins)
    if other and is_tuning_file(Path(other), before):
        raise StepwellError(printable(f"{other} is a tuning file; write --params before it"))
    after = load_machine(other or machine, settings, tunings, plugins)
    dialect = Dialect.of(maps, time_format)
    recordings = find_recordings(sources, by, time_format)
    formulas = [("--show", text) for text in shown or ()]
    questions = questions_for([before, after], recordings, formulas, alarms, grace)
    measures = RunMeasures(questions, before.chart, after.chart)
    feed = feed_for(before, recordings, by, event, dialect)
    if plot:
        require_writable(plot, [recording.path for recording in recordings])
        plots.require_plot(plot)
    with Output() as out:
        found = Comparison(before, after, recordings, feed, measures)
        if as_json:
            for line in _json_lines(found, shown or (), explain):
                out.json(line)
        else:
            out.text("\n".join(report(found, shown or (), explain, show_all)))
        out.flush()
        note_unanswered(measures)
        untimed = [pair for pair in found.pairs if pair.before.rows and not pair.before.is_timed]
        if found.is_timed and untimed:
            notice(f"no time passes in {untimed[0]}, so it adds none to the time in each state")
        if plot and found.pairs:
            plots.plot_timelines(plot, found.pairs, found.states(), measures)
            tell(f"Wrote {plot}")
    raise typer.Exit(int(strict and any(pair.parting for pair in found.pairs)))


def _json_lines(found: Comparison, shown: Sequence[str], explain: bool) -> Iterator[dict[str, Any]]:
    for pair in found.pairs:
        line: dict[str, Any] = {"recording": str(pair.recording), "parts": None}
        if pair.before.key is not None:
            line["run"] = pair.before.key
        if parting := pair.parting:
            line["parts"] = {"t": parting.t, "row": parting.row, "line": parting.line}
            for side, states, emits in zip(_SIDES, parting.states, parting.emitted, strict=True):
                emitted = [{"name": emit.name, "data": emit.data} for emit in emits]
                line["parts"][side] = {"states": states, "emitted": emitted}
            for side, reasons in zip(_SIDES, found.reasons(pair) if explain else (), strict=False):
                line["parts"][side]["explain"] = reasons
        yield line
    sides = {
        side: {
            **totals.figures,
            "time_in": totals.time_in,
            "emits": Counter(name for name, _ in totals.emits.elements()),
            "shown": totals.shown,
        }
        for side, totals in zip(_SIDES, found.totals(shown), strict=True)
    }
    unit = "seconds" if found.is_timed else "rows"
    yield {"unit": unit, **sides, "never_entered": found.never_entered()}

"""`stepwell compare`: replay recordings before and after a change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stepwell.cli.options import JsonOption, PluginOption
from stepwell.cli.recordings import (
    AlarmOption,
    EventOption,
    GraceOption,
    PlotOption,
    ShowOption,
    feed_for,
    is_tuning_file,
    note_unanswered,
    questions_for,
    require_writable,
)
from stepwell.cli.streams import ByOption, MapOption, Output, TimeFormatOption, notice, tell
from stepwell.errors import StepwellError, printable
from stepwell.runtime.loading import load_machine

if TYPE_CHECKING:
    from stepwell.tuning.compare import Comparison, Pair

_MOST_PARTINGS = 5
_SIDES = ("before", "after")


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


def command(
    machine: Annotated[
        str, typer.Argument(metavar="MACHINE", help="The machine before: a file or a shipped name.")
    ],
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="[AFTER] RECORDING...",
            help="The machine after, if it is another; then files as for `run`, or folders.",
        ),
    ],
    settings: Annotated[list[str] | None, _option("--set", "NAME=VALUE", "A param after.")] = None,
    tunings: Annotated[list[Path] | None, _option("--params", "FILE", "The tuning after.")] = None,
    old_settings: Annotated[
        list[str] | None, _option("--before-set", "NAME=VALUE", "A param before.")
    ] = None,
    old_tunings: Annotated[
        list[Path] | None, _option("--before-params", "FILE", "The tuning before.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each side's reasons where they first part.")
    ] = False,
    shown: ShowOption = None,
    alarms: AlarmOption = None,
    grace: GraceOption = None,
    plot: PlotOption = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 if they differ.")] = False,
    plugins: PluginOption = None,
    by: ByOption = None,
    maps: MapOption = None,
    time_format: TimeFormatOption = None,
    event: EventOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what a retune or an edit changes on recordings."""
    from stepwell.inputs.columns.dialect import Dialect
    from stepwell.language.shipped import shipped_names
    from stepwell.tuning.compare import Comparison
    from stepwell.tuning.scoring import plots
    from stepwell.tuning.scoring.measures import Measures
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
    measures = Measures(questions, before.chart, after.chart)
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
            out.text("\n".join(_text_lines(found, shown or (), explain)))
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
            "emits": {name: count for (name, kind), count in totals.emits.items() if not kind},
            "shown": totals.shown,
        }
        for side, totals in zip(_SIDES, found.totals(shown), strict=True)
    }
    yield {"unit": "seconds" if found.is_timed else "rows", **sides}


def _text_lines(found: Comparison, shown: Sequence[str], explain: bool) -> Iterator[str]:
    from stepwell.tuning.scoring.tables import cell
    from stepwell.wording import counted

    changes = [f"{name}: {cell(old)} -> {cell(new)}" for name, old, new in found.changed_params()]
    yield from map(printable, [*changes, ""] if changes else [])
    parted = [pair for pair in found.pairs if pair.parting]
    for pair in parted[:_MOST_PARTINGS]:
        yield from _parting_lines(pair, found.reasons(pair) if explain else ["", ""])
    noun = "run" if any(pair.before.key for pair in found.pairs) else "recording"
    everything = counted(len(found.pairs), noun)
    if not parted:
        yield f"No difference in states or emits, in {everything}."
    elif len(found.pairs) > 1:
        yield f"They part in {len(parted):,} of {everything}."
    yield ""
    yield from _totals_lines(found, shown)


def _parting_lines(pair: Pair, reasons: list[str]) -> Iterator[str]:
    from stepwell.tuning.scoring.tables import cell, span

    parting = pair.parting
    assert parting is not None
    time = f"{span(parting.t, is_timed=True)}, " if pair.before.is_timed else ""
    place = f"{time}row {parting.row} (line {parting.line})" if parting.row else "the start"
    yield printable(f"{pair}: they first part at {place}")
    shared = set(parting.states[0]) & set(parting.states[1])
    emits = [
        [" ".join(["emit", e.name, *(f"{k}={cell(v)}" for k, v in e.data.items())]) for e in side]
        for side in parting.emitted
    ]
    for number, side in enumerate(_SIDES):
        states = [state for state in parting.states[number] if state not in shared]
        own = [text for text in emits[number] if text not in emits[1 - number]]
        news = [f"in {', '.join(states)}"] * bool(states) + own
        for label, text in enumerate(news or emits[number] or ["emits nothing"]):
            yield f"  {'' if label else side:8}{printable(text)}"
        if reasons[number]:
            yield indent(reasons[number], " " * 12)


def _totals_lines(found: Comparison, shown: Sequence[str]) -> Iterator[str]:
    from stepwell.tuning.compare import telling_kinds
    from stepwell.tuning.scoring.tables import HEADINGS, cell, figure, span, table

    old, new = found.totals(shown)
    timed = found.is_timed
    rows = [["", *_SIDES, "change"]]

    def add(label: str, before: Any, after: Any, spell: Any = cell) -> None:
        are_numbers = all(isinstance(each, int | float) for each in (before, after))
        gap = round(after - before, 6) if are_numbers else 0
        rows.append(
            [label, spell(before), spell(after), "+-"[gap < 0] + spell(abs(gap)) if gap else ""]
        )

    for name, label in HEADINGS.items():
        if name in old.figures:
            add(label, old.figures[name], new.figures[name], partial(figure, name, is_timed=timed))
    for formula in shown:
        add(formula, old.shown[formula], new.shown[formula])
    for state in found.states():
        spent = old.time_in.get(state, 0), new.time_in.get(state, 0)
        if any(spent):
            add(f"in {state}", *spent, partial(span, is_timed=timed))
    for key in telling_kinds({*old.emits, *new.emits}):
        if not key[1] or old.emits[key] != new.emits[key]:
            add(f"  {key[1]}" if key[1] else f"emit {key[0]}", old.emits[key], new.emits[key])
    return table(rows)

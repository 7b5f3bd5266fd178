"""The arguments that several commands take."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def valued(flags: str, metavar: str, help: str, **checks: Any) -> Any:
    return typer.Option(*flags.split(), metavar=metavar, help=help, **checks)


def switch(flags: str, help: str) -> Any:
    return typer.Option(*flags.split(), help=help)


def argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help)


Json = Annotated[bool, switch("--json", "Print JSON Lines and nothing else.")]

# The machine

Machine = Annotated[str, argument("MACHINE", "A machine file, or a shipped machine's name.")]
Guard = Annotated[str, valued("--machine", "FILE", "Your own machine, in the guard's place.")]
Set = Annotated[
    list[str] | None,
    valued("--set", "NAME=VALUE", "Retune a param (a child's: CHILD.NAME), over --params."),
]
Params = Annotated[
    list[Path] | None,
    valued("--params", "FILE", "A tuning file, with lines such as `name: value`."),
]
BeforeSet = Annotated[list[str] | None, valued("--before-set", "NAME=VALUE", "A param before.")]
BeforeParams = Annotated[list[Path] | None, valued("--before-params", "FILE", "The tuning before.")]
Plugin = Annotated[
    list[str] | None,
    valued("--plugin", "FILE_OR_MODULE", "Use this Python code's functions and classes."),
]

# Rows

By = Annotated[str | None, valued("--by", "COLUMN", "Keep one run for each value of this column.")]
Map = Annotated[
    list[str] | None,
    valued("--map", "FIELD=COLUMN", "Read a field, or t, from this column or dotted.path."),
]
TimeFormat = Annotated[
    str | None,
    valued(
        "--time-format",
        "FORMAT",
        "What t is in: s, ms, us, ns, min, h, serial (a spreadsheet's), or as in %Y%m%d.",
    ),
]
Event = Annotated[str | None, valued("--event", "NAME", "The event of the rows that name none.")]
KeepGoing = Annotated[
    bool, switch("--keep-going", "Report a bad row and go on, instead of stopping.")
]
Store = Annotated[
    Path | None, valued("--store", "FILE", "Keep the run in this SQLite file, and go on from it.")
]

# Scores

Alarm = Annotated[
    list[str] | None,
    valued("--alarm", "EMIT", "What counts as an alarm: 'NAME' or 'NAME if CONDITION'."),
]
Grace = Annotated[
    str | None,
    valued("--grace", "DURATION", "No alarm is false this soon after a fault.  [default: 1min]"),
]
Show = Annotated[
    list[str] | None, valued("--show", "EXPR", "Also report this expression over the emits.")
]
Plot = Annotated[Path | None, valued("--plot", "FILE", "Draw it, as .png, .svg or .pdf.")]

# Pictures

Dark = Annotated[bool, switch("--dark/--light", "The colours.")]
Detail = Annotated[
    Literal["brief", "normal", "full"],
    typer.Option(help="brief: names and events only. full: no long text is cut."),
]
Direction = Annotated[
    Literal["down", "right"] | None,
    typer.Option(help="Which way arrows go. By default, what fits a page."),
]
Trace = Annotated[
    str | None,
    valued("--trace", "INPUT", "Rows, as for `run` or `watch`: show what a run on them used."),
]
Profiles = Annotated[
    Path | None,
    valued(
        "--profiles",
        "FILE",
        "What a watchdog has learned before the trace; only read.",
        exists=True,
    ),
]

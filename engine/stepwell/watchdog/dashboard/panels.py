"""What each panel says. All is built as `Text`, so nothing in a trace is ever read as markup."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import ceil
from typing import Any

from rich.table import Column, Table
from rich.text import Text

from stepwell.errors import printable
from stepwell.language.durations import format_duration
from stepwell.watchdog.dashboard.player import Status
from stepwell.watchdog.narration import clock, mode_name, narrate
from stepwell.watchdog.watching import Line

_CALM = "#5fd787"
_COLOURS = {"LOW": "#5fd7ff", "MEDIUM": "#ffd75f", "HIGH": "#ff8700", "CRITICAL": "#ff5f5f"}
_ALARM = _COLOURS["CRITICAL"]
_RESCUE_KINDS = ("ladder_started", "ladder_failed", "freed", "restored", "reset", "gave_up")


def heading(title: str, status: Status | None, pace: str) -> Table:
    now = f"{clock(status['t'])}  {'stuck' if status['stuck'] else 'ok'}" if status else ""
    grid = Table.grid(expand=True, padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(no_wrap=True, ratio=1, justify="right")
    grid.add_row(Text(now, "bold"), Text(f"{printable(title)[-40:]}  {pace}"))
    return grid


def agent(status: Status, width: int) -> Text:
    """Where it is, and the bar that counts: time without headway, or else the stay's length."""
    if not status["mode"]:
        return Text("Waiting for the first row", "dim")
    stay = Text.assemble(
        (printable(mode_name(status)), "bold"),
        (f" {status['mode_confidence']:.0%} sure" * (status["mode_confidence"] < 1), "dim"),
        f" for {_lasting(status['seconds'])}",
    )
    rows = _length(status, width) if status["headway"] is None else _headway(status, width)
    return Text("\n").join([stay, *rows])


def _headway(status: Status, width: int) -> list[Text]:
    idle, limit = status["idle_seconds"], status["stall_limit"]
    place = Text(f"at {printable(str(status['progress']))}")
    place.truncate(width, overflow="ellipsis")
    colour = _CALM if status["headway"] else _ALARM
    words = "last headway {} ago" if status["headway"] else "no headway for {}"
    times = Text.assemble(
        (words.format(_lasting(idle)), f"bold {colour}"), f", limit {_lasting(limit)}"
    )
    scale = max(idle, limit) * 1.05
    return [place, times, _bar(idle / scale, width, colour, {limit / scale: _ALARM})]


def _length(status: Status, width: int) -> list[Text]:
    seconds, thresholds = status["seconds"], status["thresholds"]
    passed = [severity for severity, limit in thresholds.items() if seconds > limit]
    colour = _COLOURS.get(passed[-1], "") if passed else _CALM
    # The scale ends at the next threshold but one, so that a short stay is more than a sliver.
    ahead = sorted(limit for limit in thresholds.values() if limit >= seconds)[:2]
    scale = max([seconds, *ahead]) * 1.05 or 1
    marks = {limit / scale: _COLOURS.get(severity, "") for severity, limit in thresholds.items()}
    limits = [
        Text(f"{printable(severity)} {_lasting(limit)}", _COLOURS.get(severity, ""))
        for severity, limit in thresholds.items()
    ]
    bar = _bar(seconds / scale, width, colour, marks)
    return [Text("no progress values", "dim"), Text(" ").join(limits), bar]


def tier(status: Status, width: int) -> Text:
    name, confidence = status["tier"], status["confidence"]
    tiers, shades = status["tiers"] or [name], [_CALM, *_COLOURS.values()]
    level = tiers.index(name) if name in tiers else 0
    colours = [shades[ceil(n * 4 / max(1, len(tiers) - 1))] for n in range(len(tiers))]
    steps, colour = [("●" if n <= level else "○", c) for n, c in enumerate(colours)], colours[level]
    rows = [
        Text(printable(name), f"bold {colour}"),
        Text(f"check every {format_duration(status['check_every'])}", "dim"),
        Text.assemble("confidence ", (f"{confidence:.0f} ", "bold"), *steps),
        _bar(confidence / 100, width, colour, {}),
    ]
    return Text("\n").join(rows)


def anomalies(standing: list[dict[str, Any]]) -> Text:
    order = list(_COLOURS)
    worst_first = sorted(standing, key=lambda each: -order.index(each["severity"]))
    rows = [
        Text.assemble(
            (f"{each['severity']} {printable(each['type'])}", f"bold {_COLOURS[each['severity']]}"),
            f" {printable(each['why'])}",
        )
        for each in worst_first
    ]
    return Text("\n").join(rows) or Text("None", "dim")


def is_breakout(line: Line) -> bool:
    return line["kind"] in _RESCUE_KINDS or (line["kind"], line.get("cause")) == ("action", "stuck")


def breakouts(ladder: str, outcomes: dict[str, Any], latest: Sequence[Line]) -> Text:
    now = (
        Text(printable(f"now {ladder}"), f"bold {_ALARM}")
        if ladder
        else Text("None under way", "dim")
    )
    records = [
        Text(f"{printable(name)}: {record['success_rate']:.0%} of {record['tries']}")
        for name, record in outcomes.items()
    ]
    past = [
        Text(" ".join(text.replace("  do  ", " ").split()))
        for line in reversed(latest)
        for text in narrate([line])
    ]
    return Text("\n").join([now, *past, *records])


def profiles(known: dict[str, Any], running: str) -> Table:
    """The running mode's first, and then the most seen."""
    figures = (Column(title, justify="right") for title in ("stays", "median", "p95", "p99"))
    table = Table(
        Column("mode", overflow="fold"),
        *figures,
        "trend",
        box=None,
        pad_edge=False,
        header_style="dim",
    )
    for name in sorted(known, key=lambda name: (name != running, -known[name]["sample_count"])):
        profile = known[name]
        lengths = (_lasting(profile[f"{key}_duration"]) for key in ("p50", "p95", "p99"))
        trend = profile["trend"].replace("insufficient_data", "")
        cells = (name, str(profile["sample_count"]), *lengths, trend)
        style = "bold" if name == running else None
        table.add_row(*(Text(printable(cell)) for cell in cells), style=style)
    return table


def events(lines: list[Line]) -> Iterator[Text]:
    groups = groupby(lines, lambda line: (line["kind"], line.get("severity")))
    for (kind, severity), alike in groups:
        if kind == "notice":
            yield from (Text(printable(line["message"]), "magenta") for line in alike)
        else:
            style = {"anomaly": _COLOURS.get(str(severity), ""), "cleared": _CALM}.get(kind, "")
            yield from (Text(text, style) for text in narrate(list(alike)))


def _lasting(seconds: float) -> str:
    return format_duration(round(seconds, 1 if seconds < 10 else None))


def _bar(share: float, width: int, colour: str, marks: dict[float, str]) -> Text:
    filled = round(share * width)
    cells = [("━", colour if n < filled else "grey30") for n in range(width)]
    for place, style in marks.items():
        if 0 <= place * width < width:
            cells[int(place * width)] = ("╋", style)
    return Text.assemble(*cells)

"""The lines of `watch`, as people read them."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from typing import TYPE_CHECKING

from stepwell.errors import printable
from stepwell.inputs.rows.times import UNIX_FROM
from stepwell.language.durations import format_duration
from stepwell.wording import counted

if TYPE_CHECKING:
    from stepwell.watchdog.watching import Line

_LAST_DATE = 2.5e11


def narrate(lines: list[Line]) -> Iterator[str]:
    """Actions of one moment share a line."""
    for (t, kind), group in groupby(lines, lambda line: (line["t"], line["kind"])):
        alike = list(group)
        if kind == "action":
            yield _columns(alike[0], t, "do", ", ".join(line["action"] for line in alike))
        elif kind != "error":  # Standard error has had it.
            for line in alike:
                yield _columns(line, t, *_describe(line))


def summarise(line: Line) -> Iterator[str]:
    title = f"{line['run']}: " if "run" in line else ""
    counts = f"{counted(line['rows'], 'row')} and {counted(line['stays'], 'stay')}"
    verdict = "can't tell if stuck" if "doubt" in line else "not stuck"
    stuck = f"stuck for {_lasting(line['stuck_seconds'])}" if line["stuck_seconds"] else verdict
    found = ", ".join(f"{count} {kind}" for kind, count in line["anomalies"].items())
    standing = f" ({', '.join(line['standing'])} still standing)" if line["standing"] else ""
    yield ""
    yield printable(f"Summary: {title}{counts} in {_lasting(line['seconds'])}, {stuck}")
    yield printable(f"  anomalies  {found or 'none'}{standing}")
    yield f"  tier       {line['tier']} at the end, {line['highest_tier']} at the highest"
    if "doubt" in line:
        yield printable(f"  doubt      {line['doubt']}")
    if missed := line.get("uncounted_rows"):
        yield f"  These two lines leave out {counted(missed, 'row')} stored without counts."


def mode_name(status: Line) -> str:
    return "/".join(filter(None, (status["mode"], status["sub_mode"])))


def _describe(line: Line) -> tuple[str, str]:
    match line["kind"]:
        case "anomaly":
            return line["severity"], f"{line['type']}: {line['why']}"
        case "cleared":
            return "cleared", f"{line['type']}: {line['why']}"
        case "tier":
            return "tier", line["tier"]
        case "status" | "start":
            rows = f"after {counted(line['rows'], 'row')}" if "rows" in line else ""
            facts = filter(None, (rows, mode_name(line), f"tier {line['tier']}"))
            label = "start" if rows else "stuck" if line["stuck"] else "ok"
            return label, ", ".join(facts)
    details = {key: value for key, value in line.items() if key not in ("t", "kind", "run")}
    return line["kind"], ", ".join(f"{key}={value}" for key, value in details.items())


def _columns(line: Line, t: float, label: str, text: str) -> str:
    run = f"{line['run']}  " if "run" in line else ""
    return printable(f"{run}{clock(t):>8}  {label:<8}  {text}")


def clock(t: float) -> str:
    if UNIX_FROM <= t < _LAST_DATE:
        return f"{datetime.fromtimestamp(t, UTC):%Y-%m-%d %H:%M:%SZ}"
    minutes, seconds = divmod(int(t), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _lasting(seconds: float) -> str:
    return format_duration(round(seconds))

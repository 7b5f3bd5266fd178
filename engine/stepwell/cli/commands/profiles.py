"""`stepwell profiles`: show what the watchdog has learned."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Annotated

import typer

from stepwell.cli import options
from stepwell.cli.streams import Output
from stepwell.errors import StepwellError, printable
from stepwell.language.durations import format_duration
from stepwell.runtime.loading import load_machine

if TYPE_CHECKING:
    from stepwell.watchdog.profile_file import ProfileFile

_LENGTHS = ("min", "p50", "mean", "p75", "p95", "p99", "max")


def command(
    path: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="By default, data/duration_profiles.json."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show how long each mode takes, and which break-outs work, as `watch` has learned it."""
    from stepwell.watchdog.profile_file import ProfileFile

    path = path or Path(load_machine("watchdog").params["profile_file"])
    if not path.exists():
        raise StepwellError(
            printable(f"there is no {path}; make it with: stepwell watch TRACE --profiles {path}")
        )
    file = ProfileFile.read(path)
    with Output() as out:
        if not as_json:
            for line in _text(file):
                out.text(line)
            return
        for name, entry in sorted(file.entries.items()):
            mode, _, sub_mode = name.partition("/")
            figures = entry.model_dump(exclude={"estimate"})
            out.json(
                {"kind": "profile", "name": name, "mode": mode, "sub_mode": sub_mode} | figures
            )
        for name, blocks in sorted(file.droughts.items()):
            longest = sorted((longest for _, longest in blocks), reverse=True)
            out.json({"kind": "droughts", "name": name, "longest": longest})
        for name, outcomes in sorted(file.outcomes.items()):
            rate = sum(outcomes) / (len(outcomes) or 1)
            out.json(
                {"kind": "breakout", "name": name, "tries": len(outcomes), "success_rate": rate}
            )


def _text(file: ProfileFile) -> Iterator[str]:
    from stepwell.tuning.scoring.tables import table

    profiles = [
        [
            name,
            f"{entry.sample_count:,}",
            *(_length(getattr(entry, f"{which}_duration")) for which in _LENGTHS),
            entry.trend,
        ]
        for name, entry in sorted(file.entries.items())
    ]
    if profiles:
        yield from table([["mode", "stays", *_LENGTHS, "trend"], *profiles])
    else:
        yield "No stay has been learned yet."
    droughts = [
        [name, _length(sum(seconds)), _length(median(longest)), _length(max(longest))]
        for name, blocks in sorted(file.droughts.items())
        if blocks
        for seconds, longest in [zip(*blocks, strict=True)]
    ]
    if droughts:
        yield ""
        yield from table([["without progress", "watched", "usual", "longest"], *droughts])
    if file.outcomes:
        tried = [[name, str(len(all_)), str(sum(all_))] for name, all_ in file.outcomes.items()]
        yield ""
        yield from table([["break-out", "tries", "freed"], *sorted(tried)])


def _length(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return format_duration(round(seconds, 1 if seconds < 10 else 0))

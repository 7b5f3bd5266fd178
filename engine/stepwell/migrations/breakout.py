"""Runs of `breakout` that were stored before it could withdraw. They go on with patient help."""

from __future__ import annotations

from stepwell.migrations._odds import move_outcomes
from stepwell.runtime.migrating import Stored

_PATHS = {"nudges.ready": "nudging"} | {
    f"rescue.{name}": f"rescue.buttons.{name}"
    for name in ("checking_progress", "climbing", "last_rungs")
}


def migrate(stored: Stored) -> None:
    run = stored.run
    move_outcomes(stored.plugins)
    times = {name: run["context"][name] for name in ("played", "proven_at")}
    stored.plugins["checkpoints"] |= times
    kept = [_PATHS.get(path, path) for path in run["states"] if not path.startswith("nudges")]
    run["states"] = [*kept, "nudging", "judgement.helping.patient"]
    run["children"] = {_PATHS[path]: child for path, child in run["children"].items()}
    children = run["children"].values()
    pressing = [path for child in children for path in child["states"] if "pressing" in path]
    run["context"]["has_controls"] = bool(pressing)
    run["context"]["full_mode"] = ""  # so that the next look finds out which ladders it has

"""Runs of `nudge` that were stored while the machine itself timed a stall."""

from __future__ import annotations

from stepwell.migrations._odds import move_outcomes
from stepwell.runtime.migrating import Stored


def migrate(stored: Stored) -> None:
    run, context = stored.run, stored.run["context"]
    move_outcomes(stored.plugins)
    time_at, total = context["time_at"], context["stale"]
    seconds = max([total * stored.params["roaming"], *time_at.values()])
    stored.plugins["stall"] = [time_at, total, seconds]
    if run["states"] == ["watching"]:
        run["states"] = ["watching.playing"]
    context["unchanged"] = int(not context["changed"])
    context["tried"] = list(dict.fromkeys(key.rpartition("/")[0] for key in context["tried"]))
    if context["rung"] not in stored.params["rungs"]:
        context["rung"] = next(iter(stored.params["rungs"]))

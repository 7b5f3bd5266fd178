"""Runs of `nudge` that were stored while the machine itself timed a stall and kept its presses."""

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
    rungs = stored.params["rungs"]
    row = rungs.get(context["rung"]) or next(iter(rungs.values()))
    kept = ("credit", "presses", "pressed", "found", "gained", "looked_at", "pressed_at")
    stored.plugins["trial"] = {name: context[name] for name in kept} | {
        "where": [context["mode"], context["place"]],
        "nudge": row | {"rows_of_one": [name for name in rungs if rungs[name]["press"] == "one"]},
        "mode": context["tried_in"],
        "tried": list(dict.fromkeys(key.rpartition("/")[0] for key in context["tried"])),
        "unchanged": int(not context["changed"]),
    }

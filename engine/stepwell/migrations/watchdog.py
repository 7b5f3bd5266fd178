"""Runs of the watchdog of 0.1 or 0.2.

Those kept their measures in the context and in three plugins, and ran `escalation` as a child.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from stepwell.language.values import decode, encode
from stepwell.migrations._odds import move_outcomes
from stepwell.plugins.watchdog.constants import Given
from stepwell.plugins.watchdog.measures import Measures
from stepwell.plugins.watchdog.profiles import WAITING
from stepwell.runtime.migrating import Stored

Values = dict[str, Any]


def migrate(stored: Stored) -> None:
    run, params = stored.run, stored.params
    # The names of 0.2 are those of 0.1, after the name of a part.
    old = {name.rpartition(".")[2]: value for name, value in decode(run["context"]).items()}
    was = {name for path in run["states"] for name in path.split(".")}
    tiers = run["children"].pop("tiers.scoring", None)
    floors = {name: row["floor"] for name, row in params["escalation.tiers"].items()}
    order = sorted(floors, key=lambda name: -floors[name])
    tier = tiers["states"][0] if tiers else order[0]
    level = order.index(tier) if tier in order else 0
    if "stuck" in was:
        old.setdefault("stuck_at", _stuck_at(old, params["ladder_wait"]))
        if level:  # A tier could be higher than confidence called for, and must not come down.
            old["confidence"] = max(0.0, min(old["confidence"], floors[order[level - 1]] - 1.0))
    standing = _standing(old["standing"], params["rules"])
    response = _response(was, old, params["break_outs"])

    run["states"] = [
        "classifier",
        "observations." + ("in_a_stay.reporting" if "in_a_stay" in was else "between_stays"),
        "progress." + next(name for name in ("stalled", "advancing", "unknown") if name in was),
        *(f"anomalies.{n}.{'raised' if n in standing else 'quiet'}" for n in params["rules"]),
        response,
        "confidence",
        f"escalation.{tier}",
        "actions",
        "rescue." + ("acting" if "acting" in was else "advising"),
    ]
    kept = ("mode", "sub_mode", "mode_confidence", "confidence")
    run["context"] = encode(
        {name: old[name] for name in kept}
        | {
            "standing": standing,
            "stuck_at": old.get("stuck_at", 0.0),
            "asked": old["ladder"],
            "asked_in": old.get("asked_in", old["mode"]),
            "last_failed": params["break_outs"][-1] if "beyond_help" in was else "",
            "scored_at": old["assessed_at"],
            "last_tier": tier if level else "",
            "escalation.current": tier,
            "escalation.level": level,
            "held_back": old.get("withheld", {}),
        }
    )
    asked_at = run["entered"].get("response.stuck.breaking_out")
    run["entered"] = {} if asked_at is None else {response: asked_at}
    reporting, silent = (f"observations.in_a_stay.{name}" for name in ("reporting", "silent"))
    next_review = {"state": reporting, "to": [silent, reporting]}  # A timer is known by these.
    run["timers"] = [timer | next_review for timer in run["timers"][:1]]
    stored.plugins["measures"] = _measures(stored, old, was, standing).snapshot()


def _stuck_at(old: Values, ladder_wait: float) -> float:
    """0.1 did not keep it."""
    if old["moving"] is False:
        return float(old["stalled_at"] + old["stall_limits"]["HIGH"])
    return float(max(0.0, old["assessed_at"] - old["failures"] * ladder_wait))


def _standing(reports: Values, rules: Mapping[str, Any]) -> Values:
    return {
        name: report | {"measure": row["when"], "threshold": round(report["threshold"], 1)}
        for name, report in reports.items()
        if (row := rules.get(name, {}).get(report["severity"]))
    }


def _response(was: set[str], old: Values, break_outs: list[str]) -> str:
    if "stuck" not in was:
        return "response.calm"
    if "breaking_out" in was:
        name = old["ladder"] if old["ladder"] in break_outs else break_outs[0]
        return f"response.stuck.breaking_out.{name}"
    is_resetting = "resetting" in was or ("waiting" not in was and old["tier"] == "RESET_CONDITION")
    return "response.stuck." + ("resetting" if is_resetting else "beyond_help")


def _measures(stored: Stored, old: Values, was: set[str], standing: Values) -> Measures:
    plugins, params, now = stored.plugins, stored.params, stored.now
    move_outcomes(plugins)
    outcomes = plugins["profiles"]["outcomes"]
    plugins["odds"]["outcomes"] = [each for each in outcomes if not each[0].startswith(WAITING)]
    waits = [each for each in outcomes if each[0].startswith(WAITING)]

    measures = Measures()
    measures.basis.profiles.restore(plugins["profiles"] | {"outcomes": waits})
    measures.basis.headway.restore(plugins.pop("headway"))
    measures.basis.stays.restore(plugins.pop("stays"))
    measures.configure(now, **{name: params[name] for name in Given._fields})
    measures.basis.latest = decode(stored.run["event"]).get("progress")
    stalls, overstay, logbook = measures.stalls, measures.overstay, measures.logbook
    if name := old["name"]:
        rows = {key.upper(): row for key, row in params["per_mode"].items() if row["norm"]}
        overstay.enter(name, rows.get(name) or rows.get(old["mode"]) or rows["ANY"])
        stalls.name = name
        stalls.fit(now)
        measures.cycles.enter(now, [*params["normal_sequences"].values()], params["grinding"])
    overstay.points = old["excess"]
    overstay.is_spoilt = bool(old.get("was_stuck") or old.get("tainted"))
    measures.cycles.normal_at = old.get("normal_at")
    if "stalled" in was:
        began, limit = old["stalled_at"], old["stall_limits"]["HIGH"]
        kind = next(kind for kind in ("frozen", "circling", "barren") if kind in was)
        stalls.stall = {"began": began, "found": began + limit, "kind": kind, "limit": limit}
        stalls.frozen_at = old.get("frozen_at", 0.0)
    logbook.stuck_at = old["stuck_at"] if "stuck" in was else None
    logbook.actions, logbook.attempts = old.get("actions", []), old.get("attempts", [])
    logbook.tiers = old.get("changes", [])
    logbook.score, logbook.scored_at = old.get("given_score", 100.0), old.get("scored_at", 0.0)
    review = measures.review
    review.short_episodes = None if "nothing_to_tell" in was else old.get("episodes")
    review.values = {report["measure"]: report["value"] for report in standing.values()}
    review.is_advancing = "advancing" in was
    return measures

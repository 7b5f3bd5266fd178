"""What a guard's snapshot has beside its run: when it was taken, and how it got its rules."""

from __future__ import annotations

import time
from collections.abc import Mapping
from math import isfinite
from typing import Any

from stepwell.errors import SnapshotError
from stepwell.language.shipped import MACHINES
from stepwell.runtime.machine import Machine

_LOST = "which a snapshot does not hold, so its rules would be lost"


def marks(machine: Machine, has_params: bool, is_pretuned: bool) -> dict[str, Any]:
    """`has_params` is for `params=`, and `is_pretuned` for a machine that came with others."""
    is_own = machine.chart.home.resolve().parent != MACHINES
    return {
        "saved_at": time.time(),
        "had_params": has_params,
        "was_tuned": bool(machine.tuning.settings),
        "had_machine": is_own or (has_params and is_pretuned),
    }


def time_away(snapshot: Mapping[str, Any]) -> float:
    saved_at = snapshot.get("saved_at")
    is_known = isinstance(saved_at, int | float) and isfinite(saved_at)
    return max(0.0, time.time() - snapshot["saved_at"]) if is_known else 0.0


def require_rules(snapshot: Mapping[str, Any], machine: Machine | None, has_params: bool) -> None:
    """Whatever gave the saved guard its rules must be given again, if only as `{}`."""
    if snapshot.get("had_machine") and machine is None:
        raise SnapshotError(f"this guard had a machine=, {_LOST}; give it again")
    if has_params:
        return
    if "was_tuned" in snapshot:
        is_missed = snapshot["was_tuned"] and not (machine and machine.tuning.settings)
    else:
        is_missed = machine is None and _may_have_had_rules(snapshot)
    if is_missed or snapshot.get("had_params"):
        raise SnapshotError(f"this guard had params, {_LOST}; give them again, or {{}} for none")


def _may_have_had_rules(snapshot: Mapping[str, Any]) -> bool:
    """A bare run's snapshot never says. Stepwell 0.2's shows it only where a rule has acted."""
    if "had_params" not in snapshot:
        return snapshot.get("machine") == "guard"
    context = snapshot.get("context", {})
    has_acted = context.get("deadlines") or context.get("refusals", {}).get("denied")
    return bool(has_acted) or "budget" in context.get("cause", "")

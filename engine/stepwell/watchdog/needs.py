"""What the host needs of a watchdog machine."""

from __future__ import annotations

import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from stepwell.errors import Problem, StepwellError, TuningWarning, printable

if TYPE_CHECKING:
    from stepwell import Machine

_EVENTS = {
    "observe": ["mode", "sub_mode", "progress", "reason"],
    "game_state": [],
    "restart": ["reason"],
}
_EMITS = {
    "anomaly": ["type", "severity", "why"],
    "cleared": ["type", "why"],
    "action": ["action", "cause"],
    "tier": ["name", "level"],
}
_CONTEXT = (
    *("mode", "sub_mode", "mode_confidence", "standing", "asked", "confidence"),
    *("escalation.current",),
)
_PARAMS = (
    *("persistence", "profile_file", "save_every", "anomaly_logging", "row_time", "turn_time"),
    *("hands_on", "rules", "escalation.tiers"),
)
_OLD_PARTS = b"parts/watchdog/hosting.yaml", b"parts/anomalies.yaml"
_UPGRADE = (
    "'{}' is a copy of an earlier release's watchdog; put your changes in a tuning file, "
    "where a row of `rules` adds a rule (see CHANGELOG.md)"
)

_fitted: WeakKeyDictionary[Machine, Fit] = WeakKeyDictionary()


class Fit:
    """A machine that has met the needs. `tiers` has their names, the calmest first."""

    def __init__(self, machine: Machine) -> None:
        if "observe" not in (machine.chart.events or ()):
            raise StepwellError(
                f"'{machine.name}' is not a watchdog; start from a copy of the shipped one, "
                "or feed this machine with `stepwell run`"
            )
        every = machine.params
        machine.require(
            "the watchdog", events=_EVENTS, emits=_EMITS, context=_CONTEXT, params=_PARAMS
        )
        self.params: dict[str, Any] = {name: every[name] for name in _PARAMS}
        rows = self.params["escalation.tiers"]
        self.tiers: list[str] = sorted(rows, key=lambda name: -rows[name]["floor"])


def fit(machine: Machine) -> Fit:
    """Raises StepwellError if the machine is no watchdog, or lacks something."""
    if (found := _fitted.get(machine)) is None:
        found = _fitted[machine] = Fit(machine)
    return found


def refuse_an_old_copy(machine: str | os.PathLike[str]) -> None:
    """It would else fail on the first file that it includes, with no word of what to do."""
    with suppress(OSError, ValueError):  # Loading says what is wrong with such a file.
        text = Path(machine).read_bytes() if Path(machine).is_file() else b""
        if any(part in text for part in _OLD_PARTS):
            raise StepwellError(printable(_UPGRADE.format(machine)))


def warn_of_idle_settings(machine: Machine) -> None:
    """The engine warns of params that the machine itself switches off; these it cannot see."""
    _warn_of_an_idle_floor(machine)
    if fit(machine).params["persistence"]:
        return
    for name in ("profile_file", "save_every"):
        setting = machine.tuning.settings.get(name)
        if setting and setting.value != machine.chart.params[name].default:
            message = f"'{name}' has no effect while persistence is false"
            problem = Problem(message, setting.position(), "warning")
            warnings.warn(TuningWarning(problem), stacklevel=3)


def _warn_of_an_idle_floor(machine: Machine) -> None:
    """People move a tier's own floor to move that tier, but the last two lead only to the reset."""
    tiers, names = fit(machine).params["escalation.tiers"], fit(machine).tiers
    usual = machine.chart.params["escalation.tiers"].default
    moved = [name for name in names if tiers[name]["floor"] != usual.get(name, {}).get("floor")]
    if len(moved) != 1 or tiers.keys() != usual.keys() or moved[0] not in names[1:][-2:]:
        return
    [name] = moved
    remedy = "change reset_after"
    if name != names[-1]:
        remedy = f"lower the floor of {names[names.index(name) - 1]}"
    if "CRITICAL" in tiers[names[-1]]["severities"]:
        message = (
            f"the floor of {name} moves no time, since reset_after times the last tier; "
            f"to put {name} off, {remedy}"
        )
        warnings.warn(TuningWarning(Problem(message, None, "warning")), stacklevel=4)

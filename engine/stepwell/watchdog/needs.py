"""What the host needs of a watchdog machine, and where a given one keeps it."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from stepwell.errors import Problem, StepwellError, TuningWarning

if TYPE_CHECKING:
    from stepwell import Machine, Run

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
    *("mode", "sub_mode", "name", "mode_confidence", "lengths", "moving", "standing", "ladder"),
    *("confidence", "tier", "check_every", "check_scale", "hands_off"),
    *("stuck", "limits", "attempts", "changes", "actions"),
)
_PARAMS = (
    *("persistence", "profile_file", "save_every", "anomaly_logging"),
    *("hands_on", "memory", "switch_window"),
)

_fitted: WeakKeyDictionary[Machine, Fit] = WeakKeyDictionary()


class Fit:
    """A machine that has met the needs. `tiers` has their names, the calmest first."""

    def __init__(self, machine: Machine) -> None:
        chart = machine.chart
        if "observe" not in (chart.events or ()):
            raise StepwellError(
                f"'{machine.name}' is not a watchdog; start from a copy of the shipped one, "
                "or feed this machine with `stepwell run`"
            )
        found = {name.rpartition(".")[2]: name for name in reversed(chart.context)}
        self._names = {name: found[name] for name in _CONTEXT if name in found}
        context = [found.get(name, name) for name in _CONTEXT]
        machine.require(
            "the watchdog", events=_EVENTS, emits=_EMITS, context=context, params=_PARAMS
        )
        every = machine.params
        self.params: dict[str, Any] = {name: every[name] for name in _PARAMS}
        self.params["row_time"] = every.get("row_time")
        child = dict(chart.family()).get("escalation.")
        self.tiers = [state.name for state in child.root.children] if child else []
        self._rows = every.get("escalation.tiers")

    def read(self, run: Run) -> dict[str, Any]:
        """The context that the host needs, uncopied."""
        values = run.values
        context = {short: values[name] for short, name in self._names.items()}
        if not context["tier"] and self._rows:  # The tiers start with the first observation.
            calmest = self.tiers[0]
            context |= {"tier": calmest, "check_every": self._rows[calmest]["check_every"]}
        return context


def fit(machine: Machine) -> Fit:
    """Raises StepwellError if the machine is no watchdog, or lacks something."""
    if (found := _fitted.get(machine)) is None:
        found = _fitted[machine] = Fit(machine)
    return found


def warn_of_idle_settings(machine: Machine) -> None:
    """The engine warns of params that the machine itself switches off; these it cannot see."""
    for name, cause in _idle(machine):
        position = machine.tuning.settings[name.partition(".")[0]].position()
        problem = Problem(f"'{name}' has no effect {cause}", position, "warning")
        warnings.warn(TuningWarning(problem), stacklevel=3)


def _idle(machine: Machine) -> Iterator[tuple[str, str]]:
    params, declared = fit(machine).params, machine.chart.params
    tuned = {name: setting.value for name, setting in machine.tuning.settings.items()}
    if not params["persistence"]:
        for name in ("profile_file", "save_every"):
            if name in tuned and tuned[name] != declared[name].default:
                yield name, "while persistence is false"
    if not params["hands_on"]:
        for mode, row in tuned.get("per_mode", {}).items():
            usual = declared["per_mode"].default.get(mode, {})
            if row["ladder"] and row["ladder"] != usual.get("ladder"):
                yield f"per_mode.{mode}.ladder", "without an emulator"

"""What the host reports beside its progress values, and what the watchdog has done of late."""

from __future__ import annotations

from typing import Any

from stepwell.plugins.watchdog.gauge import Gauge

Entries = list[dict[str, Any]]


class Logbook(Gauge):
    actions: Entries = []  # noqa: RUF012
    repeats = 0  # of the latest action, on end
    score = 100.0
    scored_at = 0.0
    stuck_at: float | None = None
    is_guess = False  # that it is stuck
    attempts: Entries = []  # noqa: RUF012
    tiers: Entries = []  # noqa: RUF012

    def add_action(self, now: float, action: Any, is_ok: bool | None) -> None:
        is_the_same = bool(self.actions) and self.actions[-1]["action"] == action
        self.repeats = self.repeats + 1 if is_the_same else 1
        entry = {"t": now, "action": action, "ok": is_ok}
        self.actions = [*self.actions, entry][-self.basis.constants.action_window :]

    def read(self, now: float) -> dict[str, float]:
        constants, found = self.basis.constants, {}
        if self.actions and now - self.actions[-1]["t"] <= constants.actions_last:
            failures = sum(entry["ok"] is False for entry in self.actions)
            found["percent_failed"] = 100 * failures / constants.action_window
        if self.stuck_at is not None:
            found["time_stuck"] = round(now - self.stuck_at, 6)
        if self.stuck_at is not None and not self.is_guess:  # Wrong guesses add up in any long run.
            for window in ("hour", "day", "session"):
                found[f"stuck_this_{window}"] = self.basis.stays.lost(window, now)
        return found

"""Success rates used to be kept by the plugin `profiles`, and are now those of `odds`."""

from __future__ import annotations

from typing import Any


def move_outcomes(plugins: dict[str, Any]) -> None:
    """Any machine of the run may call this; the first call does it."""
    outcomes = plugins.get("profiles", {}).get("outcomes", [])
    plugins.setdefault("odds", {"version": 1, "outcomes": outcomes, "successes": {}})

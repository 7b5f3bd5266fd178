"""0.1 and 0.2 kept the counts of fruitless calls in the context. The plugin has them now."""

from __future__ import annotations

from stepwell.runtime.migrating import Stored


def migrate(stored: Stored) -> None:
    context = stored.run["context"]
    counts = {name: context[name] for name in ("identical", "stale", "failures")}
    stored.plugins["calls"]["counts"] = counts

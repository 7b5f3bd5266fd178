"""Hand a shipped machine's part of an old snapshot to its module in `stepwell.migrations`."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from stepwell.language.chart import Chart
from stepwell.language.shipped import MACHINES

Saved = dict[str, Any]
_OUTDATED = "outdated"


class Stored(NamedTuple):
    """What a migration gets. It changes `run` and `plugins` in place."""

    run: Saved  # one machine's part of the snapshot: its states, context, timers and children
    plugins: Saved  # the whole run's, by name
    params: Mapping[str, Any]  # of today's machine, as it is tuned
    now: float


def mark_outdated(run: Saved) -> None:
    run[_OUTDATED] = True
    for child in run["children"].values():
        mark_outdated(child)


def migrate(chart: Chart, stored: Stored) -> None:
    module = f"stepwell.migrations.{chart.name}"
    is_due = stored.run.pop(_OUTDATED, False) and chart.home.resolve().parent == MACHINES
    if is_due and find_spec(module):
        import_module(module).migrate(stored)

"""What `compare` and `sweep` share: how to read recordings for a machine, and what to ask."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from stepwell.cli.streams import notice
from stepwell.errors import FileError, Problem, suggest
from stepwell.language.durations import parse_duration

if TYPE_CHECKING:
    from stepwell import Machine
    from stepwell.inputs.columns.dialect import Dialect
    from stepwell.tuning.scoring.measures import Questions, RunMeasures
    from stepwell.tuning.scoring.recordings import Feed, Recording

_HIGH = {"HIGH", "CRITICAL"}
# Without --alarm, the first of these that a machine emits with the fields after it.
_USUAL_ALARMS = (
    ("alarm", "alarm"),
    ("anomaly", 'anomaly if event.severity in ["HIGH", "CRITICAL"]', "severity"),
    ("tier", "tier if event.level >= 3", "level"),
)


def feed_for(
    machine: Machine,
    recordings: Sequence[Recording],
    by: str | None,
    event: str | None,
    dialect: Dialect,
) -> Feed:
    feed = fitted_feed(machine, by, event, dialect)
    first_in: dict[str, Path] = {}
    for recording in recordings:
        for text in feed.notices(machine, recording.path):
            first_in.setdefault(text, recording.path)
    for text, path in first_in.items():
        notice(f"{path}: {text}" if len(recordings) > 1 else text)
    return feed


def fitted_feed(machine: Machine, by: str | None, event: str | None, dialect: Dialect) -> Feed:
    """A watchdog, or a copy of it, reads its traces as `watch` does."""
    from stepwell.tuning.scoring.recordings import Feed

    events = machine.chart.events
    if event is not None and events is not None and event not in events:
        raise FileError(Problem(f"--event: unknown event '{event}'{suggest(event, events)}"))
    if event is None and {"observe", "game_state"}.issubset(events or ()):
        from stepwell.watchdog.traces import Sorter, trace_dialect

        return Feed(by, "observe", trace_dialect(dialect, machine), Sorter)
    return Feed(by, event, dialect)


def questions_for(
    machines: Sequence[Machine],
    recordings: Sequence[Recording],
    formulas: Iterable[tuple[str, str]],
    alarms: Sequence[str] | None,
    grace: str | None,
) -> Questions:
    from stepwell.tuning.scoring.measures import Questions

    chart = machines[0].chart
    # Fields that are passed with ** are known only from the declaration.
    declared = {name: set(emit.fields) for name, emit in chart.declared_emits.items()}
    emits = {name: fields | declared.get(name or "", set()) for name, fields in chart.emits.items()}
    usual = [
        (name == "tier" and _high_tiers(machines)) or text
        for name, text, *fields in _USUAL_ALARMS
        if name in emits and emits[name] >= set(fields)
    ]
    chosen = tuple(alarms or usual[:1])
    unlabelled = [recording for recording in recordings if recording.faults is None]
    if 0 < len(unlabelled) < len(recordings):
        notice(f"no labels are used, since {unlabelled[0]} has none; [] labels a healthy recording")
    elif not unlabelled and not chosen:
        notice("no labels are used; say with --alarm which emits are alarms")
    return Questions(tuple(formulas), chosen, _seconds(grace), bool(chosen) and not unlabelled)


def _high_tiers(machines: Sequence[Machine]) -> str | None:
    """By name where it can be, since a tier's level moves when one is added below it."""
    is_high: dict[str, bool] = {}
    for machine in machines:
        try:
            tiers = machine.params["tiers"]
            floors = [row["floor"] for row in tiers.values() if _HIGH & set(row["severities"])]
        except (AttributeError, KeyError, TypeError):
            return None
        for name, row in tiers.items():
            is_high.setdefault(name, any(row["floor"] <= floor for floor in floors))
    names = [name for name, high in is_high.items() if high]
    is_named = names and "name" in machines[0].chart.emits["tier"]
    return f"tier if event.name in {names}" if is_named else None


def require_writable(path: Path, inputs: Iterable[Path]) -> None:
    """Called first, so that a bad path fails before the work and not after it."""
    if path.resolve() in {each.resolve() for each in inputs} or ".labels." in path.name:
        raise FileError(Problem(f"{path} is one of the inputs; write to another file"))
    if not os.path.isdir(path.parent):  # noqa: PTH112 (unlike Path.is_dir, it never raises)
        raise FileError(Problem(f"cannot write {path}: there is no folder {path.parent}"))
    if os.path.isdir(path):  # noqa: PTH112
        raise FileError(Problem(f"cannot write {path}: it is a folder"))


def is_tuning_file(path: Path, machine: Machine) -> bool:
    try:
        machine.retuned(path)
    except FileError:
        return False
    return True


def note_unanswered(measures: RunMeasures) -> None:
    for formula, cause in measures.unanswered.items():
        notice(f"`{formula}` has no value for some tunings: {cause}")


def _seconds(grace: str | None) -> float | None:
    if grace is None:
        return None
    seconds = parse_duration(f"{grace}s" if grace[-1:].isdigit() else grace)
    if seconds is None:
        raise FileError(Problem(f"--grace takes a duration such as 30s, not '{grace}'"))
    return seconds

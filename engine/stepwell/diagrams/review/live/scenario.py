"""What was played by hand, as a scenario that expects what happened."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, MappingNode

from stepwell.checks.scenarios.play import play
from stepwell.checks.scenarios.suite import read_suite
from stepwell.diagrams.review.live.trial import HandRun
from stepwell.diagrams.review.recording import is_prose
from stepwell.errors import StepwellError
from stepwell.files import write_file
from stepwell.language.durations import format_duration
from stepwell.language.nodes import read_text
from stepwell.language.shipped import MACHINES
from stepwell.runtime.origins import tuning_of
from stepwell.tuning.writing import encoded_like, spelt


def scenario_file(trial: HandRun, name: str, folder: Path) -> str:
    """A whole file, for a place in this folder."""
    path = trial.machine.chart.home.resolve()
    machine = path.stem if path.parent == MACHINES else os.path.relpath(path, folder.resolve())
    lines = [f"machine: {spelt(Path(machine).as_posix())}", "", "scenarios:"]
    return "".join(f"{line}\n" for line in [*lines, *(f"  {x}" for x in _lines(trial, name))])


def add_scenario(trial: HandRun, name: str, path: Path) -> None:
    """After the file's other scenarios. If it doesn't pass there, the file is left as it was."""
    old = path.read_bytes() if path.exists() else None
    plugins = {key: plugin.source for key, plugin in trial.machine.blueprint.hosts.items()}
    if not old:
        write_file(path, scenario_file(trial, name, path.parent).encode())
    elif any(scenario.name == name for scenario in read_suite(path, plugins)):
        raise StepwellError(f"{path} has a scenario of that name; choose another")
    else:
        write_file(path, encoded_like(path, _extended(read_text(path), [*_lines(trial, name)])))
    try:
        added = next(each for each in read_suite(path, plugins) if each.name == name)
        if failures := play(added).failures:
            raise StepwellError(failures[0].message)
    except StepwellError as error:
        path.unlink() if old is None else write_file(path, old)
        cause = "its `machine`, `params` or `stubs` differ from what you played"
        raise StepwellError(f"{path} is unchanged, as {cause}: {error}") from None


def _extended(text: str, lines: list[str]) -> str:
    root = YAML(typ="safe", pure=True).compose(text)
    scenarios = next(value for key, value in root.value if key.value == "scenarios")
    if not isinstance(scenarios, MappingNode) or scenarios.flow_style:
        raise StepwellError("write the file's `scenarios` without braces, so that one can be added")
    end, indent = "\r\n" if "\r\n" in text else "\n", " " * scenarios.value[0][0].start_mark.column
    before, after = text[: scenarios.end_mark.index], text[scenarios.end_mark.index :]
    added = "".join(f"{indent}{line}{end}" for line in lines)
    return before + end * (not before.endswith("\n")) + end + added + after


def _lines(trial: HandRun, name: str) -> Iterator[str]:
    """An emit's sentences are left out, so that new wording fails no scenario."""
    if not trial.played:
        raise StepwellError("send an event or let time pass first")
    yield f"{spelt(name)}:"
    if tuning := tuning_of(trial.machine):
        yield f"  params: {spelt(tuning)}"
    yield "  steps:"
    for move, step, entered in trial.played:
        if move.event:
            yield f"    - send: {_named(move.event, dict(move.fields))}"
        else:
            yield f"    - wait: {format_duration(move.wait)}"
        if entered:
            yield f"      states: {spelt(entered)}"
        yield "      emits:" + " []" * (not step.emitted)
        for emit in step.emitted:
            fields = {key: value for key, value in emit.data.items() if not is_prose(value)}
            yield f"        - {_named(emit.name, fields)}"


def _named(name: str, fields: dict[str, Any]) -> str:
    return spelt({name: fields} if fields else name)

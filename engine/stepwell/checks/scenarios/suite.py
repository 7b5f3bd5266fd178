"""Read a scenario file, and check it against its machine before anything runs.

A misspelt name is an error here. Left to the run, it could make an expectation pass for ever.
"""

from __future__ import annotations

from collections.abc import Iterable
from collections.abc import Mapping as AnyMapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from stepwell.checks.scenarios import SUFFIXES
from stepwell.checks.scenarios.models import VERSION, Named, ScenarioDef, StepDef, SuiteDef
from stepwell.checks.scenarios.stubs import plugin_calls
from stepwell.errors import FileError, Problems, suggest
from stepwell.language.binding import by_name
from stepwell.language.chart import Chart
from stepwell.language.chart.addresses import split_address
from stepwell.language.durations import parse_duration
from stepwell.language.nodes import Mapping, Node, Scalar, Sequence, is_null, read_yaml, to_value
from stepwell.language.nodes.tree import scalar_at
from stepwell.language.shipped import locate
from stepwell.runtime.machine import Machine

MOST_REPEATS = 1_000_000


@dataclass(frozen=True)
class Scenario:
    name: Scalar
    machine: Machine
    stubs: dict[Scalar, Node]
    steps: tuple[StepDef, ...]


def read_suite(path: Path, plugins: AnyMapping[str, Any] | None = None) -> list[Scenario]:
    """Raises FileError with all that is wrong with the file."""
    problems = Problems()
    written = _read(path, problems)
    machine = _tuned(_load(written, path, plugins, problems), written.params, path, problems)
    _Checker(machine.chart, problems).stubs(written.stubs)
    scenarios = []
    for name, scenario in written.scenarios.items():
        tuned = _tuned(machine, scenario.params, path, problems)
        _Checker(tuned.chart, problems).scenario(name, scenario)  # its params may change the states
        scenarios.append(Scenario(name, tuned, written.stubs | scenario.stubs, scenario.steps))
    problems.raise_any()
    return scenarios


def seconds_of(wait: Scalar) -> float | None:
    seconds = parse_duration(wait.replace(" ", ""))
    value = to_value(wait) if seconds is None else seconds
    return value if isinstance(value, int | float) and 0 <= value < 1e300 else None


def is_within(name: str, path: str) -> bool:
    """Whether a name, or the end of a path, stands for the state at `path` or one above it."""
    if name.startswith("/"):
        return f"/{path}.".startswith(f"{name}.")
    return f".{name}." in f".{path}."


def _read(path: Path, problems: Problems) -> SuiteDef:
    node = read_yaml(path, problems)
    if not isinstance(node, Mapping):
        problems.add(node.at, "a scenario file is a mapping with `machine` and `scenarios`")
    elif "states" in node and "scenarios" not in node:
        problems.add(node.at, f"this is a machine; write its scenarios in {path.stem}{SUFFIXES[0]}")
    elif (version := node.find("version")) is not None and version != str(VERSION):
        problems.add(version.at, f"this Stepwell reads version {VERSION} of the format; upgrade it")
    problems.raise_any()
    written = SuiteDef.read(node, problems)
    if not written.scenarios and not problems.found:
        problems.add(node.at, "there are no scenarios; add some under `scenarios`")
    return written


def _load(
    written: SuiteDef, path: Path, plugins: AnyMapping[str, Any] | None, problems: Problems
) -> Machine:
    if not written.machine:
        problems.add(written.at, "name the machine to test, as in `machine: retry.yaml`")
        problems.raise_any()
    assert written.machine is not None
    hosts = by_name(plugins)
    try:
        file = locate(written.machine.replace("\\", "/"), beside=path)
        return Machine.read(file, hosts, assume_plugins=True)
    except FileError as error:
        for problem in error.problems:
            problems.add(problem.at or written.machine.at, problem.message)
        problems.raise_any()
        raise


def _tuned(machine: Machine, params: Node | None, path: Path, problems: Problems) -> Machine:
    if params is None or is_null(params):
        return machine
    if isinstance(params, Sequence):
        problems.add(params.at, "`params` takes a mapping, or the path of a tuning file")
        return machine
    try:
        if isinstance(params, Scalar):
            return machine.retuned(path.parent / params)
        values: dict[Any, Any] = params
        return machine.retuned(values)
    except FileError as error:
        for problem in error.problems:
            problems.add(problem.at or params.at, problem.message)
        return machine


class _Checker:
    def __init__(self, chart: Chart, problems: Problems) -> None:
        self.chart = chart
        self.problems = problems
        self.paths = list(chart.state_paths())

    @cached_property
    def calls(self) -> list[str]:
        return plugin_calls(self.chart)

    def known(self, kind: str, name: Scalar, names: Iterable[str | None]) -> bool:
        """None among the names stands for those that are computed in a run."""
        names = list(names)
        if name in names or None in names:
            return True
        hint = suggest(name, filter(None, names))
        self.problems.add(name.at, f"'{self.chart.name}' has no {kind} '{name}'{hint}")
        return False

    def stubs(self, stubs: Iterable[Scalar]) -> None:
        for name in stubs:
            self.known("plugin call", name, [*self.calls, *(c.split(".")[0] for c in self.calls)])

    def scenario(self, name: Scalar, scenario: ScenarioDef) -> None:
        self.stubs(scenario.stubs)
        if not any(step.expects for step in scenario.steps):
            message = "this scenario expects nothing; give a step `states`, `context` or `emits`"
            self.problems.add(name.at, message)
        for step in scenario.steps:
            self.stubs(step.stubs)
            self.actions(step)
            self.expectations(step)

    def actions(self, step: StepDef) -> None:
        if step.wait is not None and seconds_of(step.wait) is None:
            self.problems.add(step.wait.at, "`wait` takes a duration such as 500ms, 2s or 1h30min")
        if step.repeat is not None:
            times = to_value(step.repeat)
            if type(times) is not int or not 1 <= times <= MOST_REPEATS:
                message = f"`repeat` takes a whole number from 1 to {MOST_REPEATS:,}"
                self.problems.add(step.repeat.at, message)
            elif not step.acts:
                self.problems.add(step.repeat.at, "`repeat` needs `send` or `wait` in its step")
        events = self.chart.events
        for sent, fields in step.send:
            name = scalar_at(sent.at, split_address(sent)[0])
            if events is not None and step.error is None and self.known("event", name, events):
                self.fields((name, fields), events[name].fields)
            else:
                self.fields((name, fields), [None])

    def expectations(self, step: StepDef) -> None:
        for name in step.states:
            if not any(is_within(name, path) for path in self.paths):
                self.known("state", name, [*(p.split(".")[-1] for p in self.paths), *self.paths])
        former = self.chart.formerly.context  # a part's short names are among these
        for name in step.context:
            if not (name in former and former[name].name):
                self.known("context value", name, self.chart.context)
        emits = self.chart.emits
        for name, fields in (*step.emits, *step.emits_include, *step.emits_exclude):
            if self.known("emit", name, emits):
                self.fields((name, fields), {*emits.get(name, ()), *emits.get(None, ())})
        for name, _ in step.calls:
            self.known("plugin call", name, self.calls)
        if step.done is not None and not isinstance(to_value(step.done), bool):
            self.problems.add(step.done.at, "`done` takes true or false")

    def fields(self, named: Named, known: Iterable[str | None]) -> None:
        name, fields = named
        if isinstance(fields, Mapping):
            names = sorted(known, key=str)
            for field in fields:
                if field not in names and None not in names:
                    hint = suggest(field, filter(None, names))
                    self.problems.add(field.at, f"'{name}' has no field '{field}'{hint}")
        elif fields is not None:
            self.problems.add(fields.at, f"write fields as a mapping: `{name}: {{field: value}}`")

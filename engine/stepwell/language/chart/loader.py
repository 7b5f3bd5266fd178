"""Load a machine file and the machines that it invokes."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stepwell import limits
from stepwell.errors import FileError, Problems
from stepwell.language.binding import Plugin
from stepwell.language.chart import vocabulary
from stepwell.language.chart.build import Builder
from stepwell.language.chart.model import Chart
from stepwell.language.definition.files import Definition, Files
from stepwell.language.nodes import Scalar

Tuned = Mapping[str, Mapping[str, Any]]  # params by the prefix of their machine: "", "child."


@dataclass(frozen=True)
class Blueprint:
    """A machine's files as they were when first read, from which its chart is built.

    With `assume_plugins`, an unknown function is taken for a plugin that the host will bring.
    Such a chart can be drawn and checked, but not run.
    """

    path: Path
    hosts: Mapping[str, Plugin]
    assume_plugins: bool = False
    files: Files = field(default_factory=Files)

    def chart(self, tuned: Tuned | None = None) -> Chart:
        """A new chart, with states for the rows that these params have.

        Raises FileError with all the problems of all the files.
        """
        loader = _Loader(self, tuned or {})
        with _collector_paused():
            chart = loader.load(self.path, (), "", None)
        loader.problems.raise_any()
        assert chart is not None
        return chart


def load_chart(path: Path, plugins: Mapping[str, Plugin], assume_plugins: bool = False) -> Chart:
    return Blueprint(path, plugins, assume_plugins).chart()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A chart is many small objects that all live on. To search them for garbage takes a sixth."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class _Loader:
    def __init__(self, blueprint: Blueprint, tuned: Tuned) -> None:
        self.blueprint = blueprint
        self.tuned = tuned
        self.problems = Problems()
        self.charts: dict[tuple[Path, str], Chart | None] = {}
        self.invocations: dict[Chart, int] = {}
        self.depths: dict[Chart, int] = {}

    def load(
        self, path: Path, invokers: tuple[Path, ...], above: str, alias: str | None
    ) -> Chart | None:
        """A file gives one chart, however often it is invoked, unless tunings tell those apart."""
        try:
            definition = self.blueprint.files.definition(path, self.problems)
            prefix = f"{above}{alias or definition.body.machine or path.stem}." if invokers else ""
            key = path.resolve(), prefix * any(each.startswith(prefix) for each in self.tuned)
            if key not in self.charts:
                self.charts[key] = None
                self.charts[key] = self.build(definition, (*invokers, key[0]), prefix)
            return self.charts[key]
        except FileError as error:
            self.problems.found += [p for p in error.problems if p not in self.problems.found]
            return None

    def build(self, definition: Definition, invokers: tuple[Path, ...], prefix: str) -> Chart:
        lost, plan = [], self.blueprint

        def load_child(name: Scalar, alias: Scalar | None) -> Chart | None:
            child, path = None, plan.files.find(name, self.problems)
            if path and path.resolve() in invokers:
                message = f"'{name}' invokes itself in the end; use a loop of states"
                self.problems.add(name.at, message)
            elif len(invokers) > limits.CHILD_DEPTH:
                self.problems.add(name.at, _TOO_DEEP)
            elif path:
                child = self.load(path, invokers, prefix, alias)
            if child and any(plugin.is_taken for plugin in child.plugins.values()):
                self.problems.add(name.at, f"'{name}' is a part; give it to a state's `use`")
            lost.append(child is None)
            return child

        tuned = self.tuned.get(prefix, {})
        builder = Builder(
            definition, plan.files, plan.hosts, plan.assume_plugins, tuned, self.problems
        )
        chart = builder.build(load_child)
        if not any(lost):  # or else what the lost child emits would be reported as unknown
            vocabulary.check(chart, self.problems)
        self.check_size(chart)
        return chart

    def check_size(self, chart: Chart) -> None:
        children = [invoke.chart for invoke in chart.invokes()]
        self.invocations[chart] = sum(1 + self.invocations[child] for child in children)
        self.depths[chart] = max((1 + self.depths[child] for child in children), default=0)
        if self.invocations[chart] > limits.CHILD_MACHINES:
            limit = f"{limits.CHILD_MACHINES:,}"
            self.problems.add(chart.root.at, f"its child machines go past the limit of {limit}")
        if self.depths[chart] > limits.CHILD_DEPTH:
            self.problems.add(chart.root.at, _TOO_DEEP)


_TOO_DEEP = f"child machines are nested past the limit of {limits.CHILD_DEPTH} levels"

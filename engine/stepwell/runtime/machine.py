"""A loaded machine: a chart with its tuning, from which any number of runs start."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Collection, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from stepwell.errors import Problem, StepwellError, TuningWarning, suggest
from stepwell.language import needs
from stepwell.language.binding import Plugin, Plugins, by_name
from stepwell.language.chart import Blueprint, Chart
from stepwell.language.durations import parse_duration
from stepwell.language.fitting import fitted
from stepwell.language.params import Member
from stepwell.language.shipped import locate, locate_tuning
from stepwell.language.tuning import Params, Tuning, all_params
from stepwell.language.values import copy_value
from stepwell.runtime import snapshots
from stepwell.runtime.clock import Clock
from stepwell.runtime.former import WithFormerNames
from stepwell.runtime.interpreter import EMPTY, Interpreter
from stepwell.runtime.run import Run
from stepwell.runtime.table import Table
from stepwell.runtime.world import World


def load(
    machine: str | os.PathLike[str], params: Params | None = None, plugins: Plugins | None = None
) -> Machine:
    """Load a machine file, or a shipped machine by its name.

    `params` is a mapping or a tuning file. Raises FileError with everything that is wrong.
    """
    path, hosts = locate(machine), by_name(plugins)
    if hosts:  # a host's objects must not be kept alive
        loaded = Machine.read(path, hosts)
    else:
        kept = _kept(path, path.resolve())
        if not (kept and kept[0].blueprint.files.are_unchanged()):
            kept[:] = [Machine.read(path, hosts)]
        loaded = kept[0]
    return loaded if params is None else loaded.retuned(params)


@lru_cache(maxsize=32)
def _kept(path: Path, real: Path) -> list[Machine]:
    """A place for the machine that was last loaded from this file, under this name."""
    return []


class Machine:
    """It never changes, so threads can share it. `stepwell.load` makes it.

    Its `blueprint`, `chart`, `tuning`, `tuned` and `plugins` are for Stepwell's own tools, and may
    change between releases.
    """

    def __init__(
        self,
        blueprint: Blueprint,
        table: Table,
        tuning: Tuning,
        layers: tuple[tuple[Params, str], ...] = (),
    ) -> None:
        self.blueprint, self.tuning = blueprint, tuning
        self.chart, self._built_with = fitted(blueprint, table.chart, tuning)
        self._table = table if self.chart is table.chart else Table(self.chart, {}, compiles=True)
        self._layers = layers  # what the tuning was made from, to make it again on a reload
        self._has_warned = False
        self.tuned = tuning.by_machine(self.chart)
        self.plugins = {
            name: plugin
            for _, chart in self.chart.family()
            for name, plugin in chart.plugins.items()
        }

    @classmethod
    def read(cls, path: Path, hosts: Mapping[str, Plugin], assume_plugins: bool = False) -> Machine:
        blueprint = Blueprint(path, hosts, assume_plugins)
        return cls(blueprint, Table(blueprint.chart(), {}, compiles=True), Tuning())

    def __repr__(self) -> str:
        return f"<Machine {self.name}>"

    @property
    def name(self) -> str:
        return self.chart.name

    @property
    def params(self) -> dict[str, Any]:
        """Every param's value, a child machine's as `child.param`. Durations are seconds.

        What a parent gives its child is computed in a run, and doesn't show here.
        """
        settings = self.tuning.settings
        values = {
            name: copy_value(settings[name].value if name in settings else param.default)
            for name, param in all_params(self.chart).items()
        }
        return WithFormerNames(
            values, lambda old: copy_value(self.tuning.look_up(self.chart, str(old))[0])
        )

    @cached_property
    def top(self) -> Member:
        """For tools: the way to the params that each machine of the family has in a run."""
        return Member.top(self.chart, self.tuned)

    def new_chart(self) -> Chart:
        """For tools: a chart like its own, that nothing else has."""
        return self.blueprint.chart(self._built_with)

    @cached_property
    def warnings(self) -> list[Problem]:
        """The settings that can have no effect, as the machine is tuned."""
        if not self.tuning.settings:
            return list(self.tuning.dropped)
        from stepwell.language.effects import idle_settings

        return [*self.tuning.dropped, *idle_settings(self.top, self.tuning, self.tuned)]

    def require(
        self,
        host: str,
        *,
        events: needs.Messages | None = None,
        emits: needs.Messages | None = None,
        context: Collection[str] = (),
        params: Collection[str] = (),
    ) -> None:
        """Raise FileError unless it has all that this host needs. Messages come with fields."""
        needs.check(self.chart, host, events or {}, emits or {}, context, params)

    def retuned(self, params: Params, origin: str = "params=") -> Machine:
        """The same machine with these values on top. `origin` says where a mapping came from."""
        tuning = self.tuning.changed(self.chart, params, origin)
        layer = dict(params) if isinstance(params, Mapping) else locate_tuning(params).absolute()
        return Machine(self.blueprint, self._table, tuning, (*self._layers, (layer, origin)))

    def reloaded(self) -> Machine:
        """The machine as its files, tuning files included, are now."""
        machine = Machine.read(self.chart.home, self.blueprint.hosts)
        for params, origin in self._layers:
            machine = machine.retuned(params, origin)
        return machine

    def start(
        self, clock: Clock | None = None, *, plugins: Plugins | None = None, explain: bool = False
    ) -> Run:
        """Enter the first states. `plugins` replaces some of the machine's for this run alone."""
        root = Interpreter(self._table, self._world(self._own(plugins), explain))
        run = Run(self, root, clock or time.monotonic)
        run._start()
        return run

    def restore(
        self,
        snapshot: Mapping[str, Any],
        clock: Clock | None = None,
        *,
        plugins: Plugins | None = None,
        downtime: float | str = 0.0,
        explain: bool = False,
    ) -> Run:
        """Go on from a snapshot, at its saved time plus `downtime`. No entry action runs again."""
        away = parse_duration(downtime) if isinstance(downtime, str) else downtime
        if not isinstance(away, int | float) or not 0 <= away < 1e300:
            raise StepwellError(f"downtime must be seconds, 0 or more, not {downtime!r}")
        world = self._world(self._own(plugins), explain)
        root, now, unsent, visits = snapshots.restore(snapshot, self._table, world)
        return Run(self, root, clock or time.monotonic, now + away, unsent + world.emitted, visits)

    def _own(self, plugins: Plugins | None) -> dict[str, Any]:
        given = by_name(plugins)
        for name in given:
            if name not in self.plugins:
                hint = suggest(name, self.plugins)
                raise StepwellError(f"'{self.name}' uses no plugin called '{name}'{hint}")
        return {name: plugin.for_a_run() for name, plugin in given.items()}

    def _world(self, made: Mapping[str, Any], explain: bool) -> World:
        """A world with the plugin objects that are already `made`, and new ones for the rest."""
        if not self._has_warned:  # not before now, since a host may tune it further
            self._has_warned = True
            for problem in self.warnings:
                warnings.warn(TuningWarning(problem), stacklevel=3)
        plugins = {
            name: made[name] if name in made else plugin.for_a_run()
            for name, plugin in self.plugins.items()
        }
        return World(self.tuned, plugins or EMPTY, explain)

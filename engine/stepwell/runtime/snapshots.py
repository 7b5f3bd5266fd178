"""A run as JSON data, and back. `take` and `take_states` give the format's keys.

Everything is saved by name, so that a snapshot still fits a machine that has been edited: new
context gets its first value, and a new timer or child machine of an active state starts now.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import asdict
from math import isfinite
from typing import Any, NamedTuple

from stepwell.errors import SnapshotError, StepError, suggest
from stepwell.language.chart import State, Timer, Transition
from stepwell.language.params import given_at_load
from stepwell.language.values import copy_value, decode, encode
from stepwell.runtime import semantics
from stepwell.runtime.former import Upgrade
from stepwell.runtime.interpreter import ErrorData, Interpreter
from stepwell.runtime.migrating import Saved, Stored, mark_outdated, migrate
from stepwell.runtime.plans import Plan, plan_start
from stepwell.runtime.step import Emit
from stepwell.runtime.table import Table
from stepwell.runtime.visits import Visits
from stepwell.runtime.world import Armed, World

VERSION = 2
_ADVICE = " (`formerly` in the machine can say where such a run goes on)"


def take(root: Interpreter, now: float, unsent: list[Emit], visits: Visits | None) -> Saved:
    """`now` is the clock's time, by which timers may be overdue."""
    return {
        "version": VERSION,
        "now": now,
        **take_states(root),
        "plugins": _take_plugins(root.world),
        "unsent": [{"name": name, "data": encode(data), "t": t} for name, data, t in unsent],
        "visits": visits and asdict(visits),
    }


def take_states(run: Interpreter, unkept: frozenset[str] = frozenset()) -> Saved:
    chart = run.table.chart
    unkept |= chart.unkept  # a child is passed its parent's events
    pending = {
        armed.timer: {"failed": True} if armed.has_failed else {"due": armed.due, "order": order}
        for order, armed in enumerate(run.world.timers)
        if armed.interpreter is run
    }
    active = _active(run)
    return {
        "machine": chart.name,
        "states": [chart.states[index].path for index in run.config if index],
        "context": encode(run.context),
        "event": encode(_kept(run.event, unkept)),
        "params": encode(run.given),
        "result": run.result,
        "history": {h.path: [s.path for s in states] for h, states in run.history.items()},
        "entered": {s.path: run.entered[s.index] for s in active if s.reads_elapsed},
        "holds": {_hold_name(transition): since for transition, since in run.holds.items()},
        "timers": [
            {"state": state.path, "after": timer.delay.text, "to": _targets(timer)}
            | {"due": None, "order": None}
            | pending.get(timer, {})
            for state in active
            for timer in state.timers
        ],
        "children": {s.path: take_states(child, unkept) for s, child in run.children.items()},
    }


def _kept(event: Saved, unkept: frozenset[str]) -> Saved:
    if unkept and isinstance(event, ErrorData):  # its message may quote any field
        return {"message": "(not kept)"}
    return {name: value for name, value in event.items() if name not in unkept}


def _take_plugins(world: World) -> Saved:
    saved = {}
    for name, plugin in world.plugins.items():
        if hasattr(plugin, "snapshot"):
            try:
                saved[name] = encode(copy_value(plugin.snapshot()))
            except Exception as error:
                raise SnapshotError(f"the plugin '{name}' cannot be saved: {error}") from error
    return saved


class Restored(NamedTuple):
    root: Interpreter
    now: float  # the clock's time
    unsent: list[Emit]  # what the host had not been given
    visits: Visits | None


def restore(snapshot: Any, table: Table, world: World) -> Restored:
    if not isinstance(snapshot, dict) or "version" not in snapshot:
        raise SnapshotError("this is no snapshot: expected the mapping that run.snapshot() gave")
    if snapshot["version"] not in (1, VERSION):
        raise SnapshotError(
            f"the snapshot has version {snapshot['version']!r}, and this Stepwell reads "
            f"up to {VERSION}; upgrade Stepwell"
        )
    try:
        snapshot = copy_value(snapshot, depth=-200)  # children and tags add levels
        now = world.now = _time(snapshot["now"])
        if snapshot["machine"] not in (table.chart.name, *table.chart.formerly.names):
            name = snapshot["machine"]
            raise SnapshotError(f"the snapshot is of '{name}', not of '{table.chart.name}'")
        unsent = [
            Emit(str(e["name"]), _mapping(e["data"]), _time(e["t"])) for e in snapshot["unsent"]
        ]
        plugins = {name: decode(saved) for name, saved in snapshot["plugins"].items()}
        visits = _visits(snapshot.get("visits"))
        if snapshot["version"] == 1:
            mark_outdated(snapshot)
        root = restore_states(snapshot, table, world, plugins)
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as e:
        cause = f"{e} is missing" if isinstance(e, KeyError) else e
        raise SnapshotError(f"the snapshot is damaged: {cause}") from None
    for name, saved in plugins.items():
        try:
            if hasattr(world.plugins.get(name), "restore"):
                world.plugins[name].restore(saved)
        except Exception as error:
            raise SnapshotError(f"the plugin '{name}' cannot be restored: {error}") from error
    if world.timers:  # an overdue timer must still fire at its own time
        world.now = min(now, world.timers[0].due)
    return Restored(root, now, unsent, visits)


def restore_states(saved: Saved, table: Table, world: World, plugins: Saved) -> Interpreter:
    """`plugins` is what they saved, which a migration may change."""
    restorer = _Restorer(plugins)
    root = Interpreter(table, world)
    restorer.fill(root, saved)
    world.timers = tuple(armed for _, armed in sorted(restorer.armed, key=lambda pair: pair[0]))
    world.begin()
    try:
        for run, timer in restorer.new_timers:
            run.arm(timer)
        for run, state in restorer.new_children:
            run.start_child(state)
        for run, plan in restorer.new_states:
            run.perform(plan)
        for run, _ in (*restorer.new_children, *restorer.new_states):
            run.settle(moved=run in dict(restorer.new_states))
            run.settle_ancestors()
    except StepError as error:
        world.roll_back()
        raise SnapshotError(f"what is new in the machine cannot start: {error}") from error
    return root


class _Restorer:
    def __init__(self, plugins: Saved) -> None:
        self.plugins = plugins
        self.armed: list[tuple[tuple[float, int], Armed]] = []
        self.new_timers: list[tuple[Interpreter, Timer]] = []
        self.new_children: list[tuple[Interpreter, State]] = []
        self.new_states: list[tuple[Interpreter, Plan]] = []

    def fill(self, run: Interpreter, saved: Saved) -> None:
        chart, now = run.table.chart, run.world.now
        migrate(chart, Stored(saved, self.plugins, run.params, now))
        by_path = {state.path: state for state in chart.states}
        upgrade = Upgrade(chart, run.params, _mapping(saved["context"]), saved["states"])
        saved, run.context = upgrade.with_new_paths(saved), upgrade.context
        run.config, unstarted = _configuration(run, by_path, upgrade)
        if saved["result"] is None:
            self.new_states += [(run, plan_start(state, run.config)) for state in unstarted]
        run.event = _mapping(saved["event"])
        run.result = None if saved["result"] is None else str(saved["result"])
        run.history = _histories(by_path, saved["history"])
        active = _active(run)
        run.entered = {
            s.index: _time(saved["entered"].get(s.path, now)) for s in active if s.reads_elapsed
        }
        holding = {_hold_name(t): t for state in active for t in state.transitions if t.hold}
        run.holds = {holding[n]: _time(t) for n, t in saved["holds"].items() if n in holding}
        for state in active:
            if state.timers and run.result is None:
                self.fill_timers(
                    run, state, [t for t in saved["timers"] if t["state"] == state.path]
                )
            if state.invoke:
                self.fill_child(run, state, saved["children"].get(state.path))

    def fill_timers(self, run: Interpreter, state: State, saved: list[Saved]) -> None:
        """A timer is found by its key; one with an edited key, by its targets."""
        keys = {timer.delay.text for timer in state.timers}
        by_key = {entry["after"]: entry for entry in saved}
        edited = [entry for entry in saved if entry["after"] not in keys]
        for timer in state.timers:
            entry = by_key.get(timer.delay.text) or next(
                (entry for entry in edited if entry.get("to") == _targets(timer)), None
            )
            edited = [other for other in edited if other is not entry]
            if entry is None:
                self.new_timers.append((run, timer))
            elif entry.get("failed"):
                retry = Armed(run.world.now, run, timer, has_failed=True)
                self.armed.append(((retry.due, -1), retry))
            elif entry["due"] is not None:
                due = _time(entry["due"])
                self.armed.append(((due, int(entry["order"])), Armed(due, run, timer)))

    def fill_child(self, run: Interpreter, state: State, saved: Saved | None) -> None:
        table = run.table.children[state]
        if saved is None:
            if run.result is None:
                self.new_children.append((run, state))
            return
        if saved["machine"] not in (table.chart.name, *table.chart.formerly.names):
            was, name = saved["machine"], table.chart.name
            raise SnapshotError(f"'{state.path}' was running '{was}', but now invokes '{name}'")
        assert state.invoke is not None
        params, given = table.chart.params, {}
        # What follows from the parent's params follows them now too; the rest is as it was.
        fixed = given_at_load(state.invoke, run.params)
        try:
            for name, value in (_mapping(saved["params"]) | fixed).items():
                if name in params:
                    given[name] = copy_value(params[name].check(value))
                elif name in table.chart.formerly.params:
                    given[name] = value
            child = run.new_child(state, given)
        except ValueError as error:
            raise SnapshotError(f"a param of '{state.path}' {error}") from None
        run.children = {**run.children, state: child}
        self.fill(child, saved)


def _configuration(
    run: Interpreter, by_path: dict[str, State], upgrade: Upgrade
) -> tuple[list[int], list[State]]:
    """With it come the states that are still to be started: regions, and states with children."""
    chart = run.table.chart
    for path in upgrade.paths:
        if path not in by_path:
            hint = suggest(path, filter(None, by_path), otherwise="")
            raise SnapshotError(
                f"the run is in the state '{run.prefix}{path}', which '{chart.name}' no longer "
                f"has{hint}{_ADVICE}"
            )
    leaves = [by_path[path] for path in upgrade.paths]
    active = {state for leaf in leaves for state in (leaf, *leaf.ancestors())} | {chart.root}
    unstarted = upgrade.unstarted(active)
    if (fault := _fault([*leaves, *unstarted], chart.root, unstarted)) is not None:
        raise SnapshotError(f"the run's states don't fit '{chart.name}' any more: {fault}{_ADVICE}")
    configuration = [0] * chart.root.width
    for state in sorted(active, key=lambda state: state.index):
        configuration[state.slot] = state.index
    return configuration, unstarted


def _fault(leaves: list[State], top: State, unstarted: Collection[State] = ()) -> str | None:
    """Why these are not all the leaves of one legal configuration below `top`, if they aren't."""
    active = {state for leaf in leaves for state in (leaf, *leaf.ancestors())} | {top}
    active_children = Counter(state.parent for state in active)
    for state in sorted(active.difference(unstarted), key=lambda state: state.index):
        wanted = len(state.children) if state.kind == "parallel" else min(1, len(state.children))
        if state.kind == "history" or (state in leaves and state.children):
            return f"'{state.path}' is no longer a leaf"
        if top.contains(state) and active_children[state] != wanted:
            place = f"'{state.path}'" if state.path else "the top level"
            return f"{place} needs {wanted} active children, not {active_children[state]}"
    return None


def _histories(by_path: dict[str, State], saved: Saved) -> dict[State, tuple[State, ...]]:
    """A record that no longer fits is forgotten, so that the history's default applies."""
    records = {}
    for path, paths in saved.items():
        history, states = by_path.get(path), [by_path[p] for p in paths if p in by_path]
        if not history or history.kind != "history" or not (parent := history.parent):
            continue
        if not states or any(s is parent or not parent.contains(s) for s in states):
            continue
        if any(state.kind == "history" for state in states):
            continue
        shallow = len(states) == 1 or parent.kind == "parallel"
        if (shallow and all(s.parent is parent for s in states)) or not _fault(states, parent):
            records[history] = tuple(states)
    return records


def _active(run: Interpreter) -> list[State]:
    return semantics.active_states(run.config, run.table.chart)


def _targets(timer: Timer) -> list[str]:
    return [target.path for transition in timer.transitions for target in transition.targets]


def _hold_name(transition: Transition) -> str:
    """Such as `normal on assess #0`: its state, its event, and its place among those alike."""
    key = (transition.trigger, transition.key)
    alike = [t for t in transition.source.transitions if t.hold and (t.trigger, t.key) == key]
    return f"{transition.source.path} {' '.join(key)} #{alike.index(transition)}"


def _visits(saved: Saved | None) -> Visits | None:
    if saved is None:
        return None
    return Visits(str(saved["run_id"]), {path: int(n) for path, n in saved["exits"].items()})


def _time(value: Any) -> float:
    if type(value) not in (int, float) or not isfinite(value) or value < 0:
        raise ValueError(f"{value!r} is not a time")
    return float(value)


def _mapping(value: Any) -> dict[str, Any]:
    if not isinstance(decoded := copy_value(decode(value)), dict):
        raise TypeError("a mapping was expected")
    return decoded

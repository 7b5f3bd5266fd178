"""The watchdog in a Python agent's loop."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from functools import lru_cache
from inspect import iscoroutinefunction
from math import inf, isfinite
from numbers import Real
from threading import RLock
from typing import TYPE_CHECKING, Any, Self

from stepwell.errors import EventError, StepwellError, TuningWarning, suggest
from stepwell.inputs.rows import BadRow, Row
from stepwell.inputs.rows.events import EventReader
from stepwell.inputs.rows.names import Names
from stepwell.inputs.rows.times import Times
from stepwell.language.values import SCALARS
from stepwell.plugins.vision import Eyes
from stepwell.plugins.watchdog.progress import as_progress
from stepwell.runtime.clock import Clock, ManualClock
from stepwell.runtime.machine import Machine, load
from stepwell.runtime.step import Emit
from stepwell.watchdog.advice import Advice
from stepwell.watchdog.needs import fit, refuse_an_old_copy, warn_of_idle_settings
from stepwell.watchdog.profile_saver import ProfileSaver
from stepwell.watchdog.session import Session
from stepwell.watchdog.turn_clock import TurnClock

if TYPE_CHECKING:
    from stepwell.language.tuning import Params
    from stepwell.plugins.emulator import Emulator

_COLUMNS = Names(["t", "event", "mode", "sub_mode", "progress", "reason", "confidence"])
_NUMBERS = (float, int, Real)  # the first two are far quicker to test for
_BESIDE_THE_RUN = ("_time", "_origin", "_given_t", "_rows", "_eyes")
_BRIEF_WAIT = 0.05  # for the profile file's lock, in the agent's loop; the next call tries again


class Watchdog:
    """Watches one agent. Tell it what the agent is doing, and it says what to do.

    `params` is a mapping or a tuning file. `profiles` is a file to keep what is learned in. With
    an `emulator` it carries break-outs out itself, in the game's time. `machine` is an edited copy
    of the shipped machine, or one that is already loaded. `actions` has a function for any action's
    name, which is called with the advice each time that action is asked for.
    """

    def __init__(
        self,
        params: Params | None = None,
        *,
        profiles: str | os.PathLike[str] | None = None,
        emulator: Emulator | None = None,
        clock: Clock | None = None,
        machine: str | os.PathLike[str] | Machine = "watchdog",
        actions: Mapping[str, Callable[[Advice], object]] | None = None,
    ) -> None:
        if not isinstance(machine, Machine):
            refuse_an_old_copy(machine)
            machine = load(machine)
        tuned = _tuned(machine, params, emulator)
        if profiles is not None:
            tuned = tuned.retuned({"persistence": True, "profile_file": os.fspath(profiles)})
        own = fit(tuned).params
        warn_of_idle_settings(tuned)
        self._actions = _checked(actions, tuned) if actions else {}
        self._row_time = None if clock else own["row_time"]
        self._rows = 0
        self._turns = None if clock or not emulator else TurnClock(emulator.clock, own["turn_time"])
        self._clock = clock or time.monotonic
        self._time = ManualClock()
        self._origin: float | None = None
        self._given_t: float | None = None
        self._lock = RLock()
        self._reader = EventReader(tuned.chart.events, default="game_state")
        self._times = Times()
        self._eyes = Eyes(tuned.params, "modes.")
        self._saver = ProfileSaver(own, _BRIEF_WAIT) if own["persistence"] else None
        self._process: int | None = None
        self.run = tuned.start(self._time, plugins=_plugins_for(emulator))
        self._session = Session(self.run, self._saver)

    def observe(
        self,
        mode: str | Enum | Mapping[str, Any] | Any = None,
        sub_mode: str | Enum | None = None,
        progress: Any = None,
        *,
        t: float | None = None,
        reason: str = "natural",
        confidence: float | None = None,
        action: Any = None,
        action_ok: bool | None = None,
        reward: float | None = None,
    ) -> Advice:
        """Take one observation: a mode, a frame, or a mapping (a game state or a trace's row).

        `progress` is anything that names where the agent is. `t` is seconds on any clock of the
        host's; give it always or never. `reason` says why the last stay ended, if it has.
        `confidence` is the host's own score, from 0 to 100. `action` is what the agent last did,
        and `action_ok` whether that worked. A rescue judges itself by `reward`.
        """
        if type(mode) is not str or type(progress) not in SCALARS:
            mode, progress = self._eyes.look(mode, progress)
        event = "observe"
        fields = {"mode": mode if type(mode) is str else _name(mode)}
        if reason != "natural":
            fields["reason"] = reason
        if isinstance(mode, str):
            if not mode.strip():
                raise EventError("the mode is blank; give it a name")
        elif isinstance(mode, Mapping):
            row = {_column(key): value for key, value in mode.items() if isinstance(key, str)}
            try:
                event, fields = self._read(row, reason)
                if t is None:
                    t = self._times.read(row["t"]) if type(row.get("t")) is str else row.get("t")
            except BadRow as error:
                raise EventError(str(error)) from None
        if sub_mode is not None:
            fields["sub_mode"] = sub_mode if type(sub_mode) is str else _name(sub_mode)
        if progress is not None:
            fields["progress"] = as_progress(progress)
        if action is not None:
            fields["action"] = action if type(action) is str else as_progress(_name(action))
        if not (confidence is None and action_ok is None and reward is None):
            reports = {"confidence": confidence, "action_ok": action_ok, "reward": reward}
            fields |= {name: value for name, value in reports.items() if value is not None}
        return self._send(event, fields, t)

    def poll(self, t: float | None = None) -> Advice:
        """Let time pass without an observation, as while the agent hangs."""
        return self._send(None, {}, t)

    def restart(self, reason: str = "manual", *, t: float | None = None) -> Advice:
        """Say that the agent was put back, for a new episode or to a checkpoint.

        The stay ends, anomalies clear and known ground is new again. What was learned is kept.
        """
        return self._send("restart", {"reason": reason}, t)

    def status(self) -> dict[str, Any]:
        """Everything that it tracks and has learned, as JSON data."""
        with self._lock:
            return self._session.status(round((self._origin or 0.0) + self.run.now, 6))

    def capture(self) -> tuple[Any, ...]:
        """For Stepwell's own hosts: its state, for pickling or copying."""
        with self._lock:
            own = {name: vars(self)[name] for name in _BESIDE_THE_RUN}
            return self.run.snapshot(), own, self._session.rescue

    def resume(self, captured: tuple[Any, ...], emulator: Emulator | None = None) -> None:
        """For Stepwell's own hosts: go on from the `capture` of a watchdog like this one."""
        snapshot, own, *rescue = captured  # release 0.2 kept only the first two
        vars(self).update(own)
        self.run = self.run.machine.restore(snapshot, self._time, plugins=_plugins_for(emulator))
        self._session = Session(self.run, self._saver)
        self._session.rescue = rescue[0] if rescue else self._session.rescue

    def close(self) -> None:
        """Save what is not yet saved. Raises FileError if that cannot be done."""
        with self._lock:
            if self._saver:
                self._keep_lessons(self._saver)
                self._saver.save()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self, row: Row, reason: str) -> tuple[str, dict[str, Any]]:
        """A mapping is read as leniently as a trace's row, and its other keys are ignored."""
        names: Row = {key: _name(row[key]) for key in ("mode", "sub_mode") if key in row}
        row = {"reason": reason, **row, **names, "progress": as_progress(row.get("progress"))}
        row["event"] = "observe" if row.get("mode") else "game_state"
        event, fields = self._reader.event(row, self._reader.layout(row))
        return str(event), fields

    def _send(self, event: str | None, fields: dict[str, Any], t: float | None) -> Advice:
        is_observation = event in ("observe", "game_state")
        with self._lock:
            if is_observation and t is None and self._given_t is not None:
                raise EventError("t was given with the first observation; give it always or never")
            now = self._now(t, is_observation)
            origin = now if self._origin is None else self._origin
            self._time.set(now - origin)
            try:
                step = self.run.poll() if event is None else self.run.send(event, **fields)
            except EventError:
                self._time.set(self.run.now)
                raise
            emitted = step.emitted
            if is_observation and self._origin is None:
                emitted = [*self.run.start_step.emitted, *emitted]
            if self._origin is not None or is_observation:
                self._origin, self._given_t = origin, self._given_t if t is None else now
            self._rows += is_observation
            if self._saver:
                self._keep_lessons(self._saver)
                self._saver.save_if_due()
            if self._turns and is_observation:
                self._turns.end_turn()
            if not emitted:
                return self._session.advice((), is_observation)
            notices = self._session.hear(emitted)
            emitted = [Emit(name, data, round(origin + at, 6)) for name, data, at in emitted]
            given = self._session.advice(emitted, is_observation)
        # The lock is free now, so the host's functions may call the watchdog.
        for message in notices:
            warnings.warn(TuningWarning(message), stacklevel=3)
        for name in given.actions:
            if name in self._actions:
                self._actions[name](given)
        return given

    def _keep_lessons(self, saver: ProfileSaver) -> None:
        if saver.collect(self._session.learned) and self._process != os.getpid():
            # Unlike `weakref.finalize`, this also runs as a worker ends, and only in its process.
            from multiprocessing.util import Finalize

            Finalize(self, saver.try_to_save, exitpriority=0)
            self._process = os.getpid()

    def _now(self, t: object, is_observation: bool) -> float:
        if type(t) is float and self._given_t is not None and self._given_t <= t < inf:
            return t
        if t is None and self._given_t is not None:
            return self._given_t
        if t is None and self._row_time:
            return float(self._row_time * max(0, self._rows - (not is_observation)))
        if t is None:
            return self._turns.read(is_observation) if self._turns else self._clock()
        if not isinstance(t, _NUMBERS) or not isfinite(now := float(t)):
            raise EventError(f"t must be a number of seconds, not {t!r}")
        if self._given_t is None and self._origin is not None:
            raise EventError("t was not given with the first observation; give it always or never")
        if self._given_t is not None and now < self._given_t:
            raise EventError(f"t goes backwards, from {self._given_t:.15g} to {now:.15g}")
        return now


def _tuned(machine: Machine, params: Params | None, emulator: Emulator | None) -> Machine:
    """The user's params come on top of what an emulator calls for."""
    counted_steps = fit(machine).params["row_time"]
    if tuning := getattr(emulator, "tuning", None):
        machine = machine.retuned(tuning)
    tuned = machine if params is None else machine.retuned(params)
    if emulator is None:
        return tuned
    if params is not None and not counted_steps and fit(tuned).params["row_time"]:
        tuned = machine.retuned("rescue").retuned(params)
    return tuned.retuned({"hands_on": True})


def _checked(actions: Mapping[str, Any], machine: Machine) -> dict[str, Callable[[Advice], object]]:
    """An edited machine may ask for names that no param has, so an unknown one only warns."""
    known = set(_texts(machine.params))
    for name, function in actions.items():
        if not callable(function) or iscoroutinefunction(function):
            raise StepwellError(f"the action '{name}' needs a plain function, not {function!r:.60}")
        if name not in known:
            message = f"the watchdog never asks for '{name}'{suggest(str(name), known)}"
            warnings.warn(TuningWarning(message), stacklevel=3)
    return dict(actions)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


def _plugins_for(emulator: Emulator | None) -> dict[str, Any]:
    if emulator is None:
        return {}
    from stepwell.plugins.emulator.checkpoints import Checkpoints
    from stepwell.plugins.emulator.controls import Controls

    return {"emulator": Controls(emulator), "checkpoints": Checkpoints(emulator)}


@lru_cache(maxsize=256)
def _column(key: str) -> str:
    return _COLUMNS.find(key) or key


def _name(mode: Any) -> Any:
    if isinstance(mode, Enum):
        return mode.name
    return str(mode) if type(mode) is int else mode

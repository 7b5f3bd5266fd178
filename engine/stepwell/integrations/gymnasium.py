"""A wrapper that puts the watchdog on any Gymnasium environment.

Time is counted in steps and never read from a clock, so a seeded episode is judged the same on
every computer.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from copy import deepcopy
from functools import lru_cache, reduce
from inspect import signature
from math import inf, isfinite
from typing import TYPE_CHECKING, Any, SupportsFloat, TypeVar

from stepwell.errors import StepwellError, TuningWarning
from stepwell.runtime.machine import Machine, load
from stepwell.watchdog import Advice, Watchdog

try:
    import gymnasium
    import numpy as np

    from stepwell.integrations.gymnasium_game import Game, SaveAndLoad
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "this integration needs Gymnasium: pip install gymnasium", name=error.name
    ) from error

if TYPE_CHECKING:
    from stepwell.language.tuning import Params

__all__ = ["WatchdogWrapper"]

_Observation = TypeVar("_Observation")
_Action = TypeVar("_Action")
_Info = dict[str, Any]

_RECORDERS = {"Monitor", "RecordEpisodeStatistics"}  # Stable-Baselines3's, and Gymnasium's
_FOR_STEPS: list[Params] = ["steps", "rescue"]  # shipped tunings
_EPISODES_BEFORE_A_HINT = 3
_STALL_SHARE = 0.25  # of an episode
_LEAST_STALL_STEPS = 20
_SEEDS_FORGET = (
    "stuck episodes end before the first rescue, and each seed makes the watchdog forget that; "
    "seed only the first reset, give profiles=, or lower breakout.nudge.patience"
)


class WatchdogWrapper(
    gymnasium.Wrapper[_Observation, _Action, _Observation, _Action],
    gymnasium.utils.RecordConstructorArgs,
):
    """Adds `info["watchdog"]`. With `rescue` it takes a stuck agent's place for some steps, and
    with `truncate` it ends an episode in which the agent is stuck.

    `progress` and `mode` are functions of the observation and the info, and of the reward if they
    take it. By default the progress is the whole observation, and an episode is one mode. A mode is
    a name, or a pair with a sub-mode. `checkpoints` is `(save(env), load(env, saved))`, and lets a
    rescue restore states. `params`, `profiles` and `machine` are those of `stepwell.Watchdog`.
    """

    # First values are here, where a wrapper that release 0.2 pickled finds them too.
    _began = 0  # the step at which the episode did
    _seed: int | None = None
    _fits_episodes = _has_harmed = False

    def __init__(
        self,
        env: gymnasium.Env[_Observation, _Action],
        *,
        truncate: bool = False,
        rescue: bool = False,
        progress: Callable[..., object] | None = None,
        mode: Callable[..., Any] | None = None,
        checkpoints: SaveAndLoad | None = None,
        seconds_per_step: float = 1.0,
        params: Params | None = None,
        profiles: str | os.PathLike[str] | None = None,
        machine: str | os.PathLike[str] = "watchdog",
    ) -> None:
        if isinstance(env, gymnasium.vector.VectorEnv):
            raise StepwellError("wrap each environment, as in make_vec(..., wrappers=[wrapper])")
        if not 0 < seconds_per_step < inf:
            raise StepwellError(f"seconds_per_step must be above 0, not {seconds_per_step!r}")
        if truncate:
            _refuse_recorders_inside(env)
        if checkpoints is not None:
            _check_checkpoints(checkpoints, rescue)
        gymnasium.utils.RecordConstructorArgs.__init__(
            self,
            truncate=truncate,
            rescue=rescue,
            progress=progress,
            mode=mode,
            checkpoints=checkpoints,
            seconds_per_step=seconds_per_step,
            params=params,
            profiles=profiles,
            machine=machine,
            _disable_deepcopy=True,
        )
        gymnasium.Wrapper.__init__(self, env)
        self._truncate, self._profiles = truncate, profiles
        self._progress = None if progress is None else _UserFunction("progress", progress)
        self._mode = None if mode is None else _UserFunction("mode", mode)
        self._seconds_per_step = float(seconds_per_step)
        self._game = Game(env, self._seconds_per_step, checkpoints) if rescue else None
        tunings = _for_rescue(seconds_per_step, truncate, bool(checkpoints)) if rescue else []
        self._fits_episodes = truncate and not rescue and machine == "watchdog"
        self._source = machine, tunings if params is None else [*tunings, params]
        self._machine = _tuned(*self._source)
        self.watchdog = self._new_watchdog()
        if self._fits_episodes and env.spec and env.spec.max_episode_steps:
            self._fit_episodes(env.spec.max_episode_steps)
        self._steps = 0
        self._ending = "manual"  # why the episode is over, if it is reset now
        self._reward = 0.0  # of the last step
        self._is_unaided = False  # whether the agent is stuck, and has had no help since the seed
        self._has_helped = False
        self._forgotten = 0  # such episodes that a seed has followed

    def reset(
        self, *, seed: int | None = None, options: _Info | None = None
    ) -> tuple[_Observation, _Info]:
        """What was learned is kept, unless there is a seed: that asks for a repeatable episode.

        Once a rescue has done harm, only the same seed again makes it forget. Otherwise a host
        that seeds every episode would suffer that harm in each.
        """
        observation, info = self.env.reset(seed=seed, options=options)
        self.watchdog.restart(self._ending)
        if seed is not None and (seed == self._seed or not self._has_harmed):
            self._start_afresh(seed)
        self._seed = self._seed if seed is None else seed
        self._ending, self._reward, self._began = "manual", 0.0, self._steps
        report = _report(self._observe(observation, info, 0.0), truncated=False)
        if self._game:
            stand_in = deepcopy(next(iter(self._game.buttons.values())))
            report |= {"took_over": False, "action": stand_in, "restored": False}
        return observation, {**info, "watchdog": report}

    def step(self, action: _Action) -> tuple[_Observation, SupportsFloat, bool, bool, _Info]:
        game = self._game
        pressed = game.pressed if game else None
        if game and pressed is not None:
            action = deepcopy(game.buttons[pressed])
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._steps += 1
        advice = self._observe(observation, info, reward)
        if truncated and self._fits_episodes:
            self._fit_episodes(self._steps - self._began)
        news = {emit.name for emit in advice.emitted}
        hopeless = "gave_up" in news if game else advice.stuck
        cut_short = bool(self._truncate and hopeless and not terminated)
        # A break-out must get no credit for a death. Only the reward can tell that from a win.
        stops_a_cost = float(reward) == self._reward < 0
        ends_well = terminated and (not game or float(reward) > self._reward or stops_a_cost)
        self._ending = "natural" if ends_well else "interrupt"
        report = _report(advice, cut_short)
        if game:
            self._reward = float(reward)
            self._has_helped |= pressed is not None
            is_fatal = pressed is not None and terminated and not ends_well
            self._has_harmed |= is_fatal or "withdrew" in news
            self._is_unaided = advice.stuck and not self._has_helped
            restored = "restored" in news and not (terminated or truncated)
            report |= {"took_over": pressed is not None, "action": action, "restored": restored}
            if restored:
                observation, info = game.shown
        return observation, reward, terminated, truncated or cut_short, {**info, "watchdog": report}

    def close(self) -> None:
        try:
            self.watchdog.restart(self._ending)
            self.watchdog.close()
        finally:
            super().close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_machine": None, "watchdog": self.watchdog.capture()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._machine = _tuned(*self._source)
        self.watchdog = self._new_watchdog()
        self.watchdog.resume(state["watchdog"], self._game)

    def _start_afresh(self, seed: int) -> None:
        self.watchdog.close()
        self.watchdog, self._steps = self._new_watchdog(), 0
        if self._game:
            self._game.seed = seed
        if self._is_unaided and not self._profiles:
            self._forgotten += 1
            if self._forgotten == _EPISODES_BEFORE_A_HINT:
                warnings.warn(TuningWarning(_SEEDS_FORGET), stacklevel=3)
        self._is_unaided = self._has_helped = self._has_harmed = False

    def _fit_episodes(self, steps: int) -> None:
        """To cut an episode short, a stall must show well within it. The user's params win."""
        self._fits_episodes = False
        least = _LEAST_STALL_STEPS * self._seconds_per_step
        stall = max(least, _STALL_SHARE * steps * self._seconds_per_step, 1)
        machine, tunings = self._source
        if stall < load(machine).params["stall_after"]:
            fitted = {"stall_after": stall, "review_every": stall / 10}
            self._source = (
                machine,
                [fitted | {"estimator": {"least_share": least / stall}}, *tunings],
            )
            self._machine = _tuned(*self._source)
            self.watchdog.run.reload(self._machine)

    def _new_watchdog(self) -> Watchdog:
        return Watchdog(machine=self._machine, profiles=self._profiles, emulator=self._game)

    def _observe(self, observation: _Observation, info: _Info, reward: SupportsFloat) -> Advice:
        mode = self._mode(observation, info, reward) if self._mode else "episode"
        names = mode if isinstance(mode, tuple | list) else (mode, None)
        if len(names) != 2:
            raise StepwellError(f"mode must give a name or a pair of names, not {mode!r:.60}")
        mode, sub_mode = names
        if self._game:
            self._game.show(self._steps, observation, info)
        return self.watchdog.observe(
            mode.item() if isinstance(mode, np.generic) else mode,
            sub_mode,
            self._progress(observation, info, reward) if self._progress else observation,
            t=self._steps * self._seconds_per_step,
            reward=float(reward) if self._game and isfinite(reward) else None,
        )


class _UserFunction:
    """A user's function of the observation and the info, which may take the reward as well."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        try:
            parameters = signature(function).parameters
            signature(function).bind_partial(None, None)
        except (TypeError, ValueError):
            wanted = "a function of (observation, info) or (observation, info, reward)"
            raise StepwellError(f"{name} must be {wanted}, not {function!r:.60}") from None
        self._function = function
        named = [p for p in parameters.values() if p.kind <= p.POSITIONAL_OR_KEYWORD]
        self._by_place = len(named) > 2 and named[2].default is named[2].empty
        self._by_name = "reward" in parameters

    def __call__(self, observation: object, info: _Info, reward: SupportsFloat) -> Any:
        if self._by_place:
            return self._function(observation, info, reward)
        if self._by_name:
            return self._function(observation, info, reward=reward)
        return self._function(observation, info)


def _refuse_recorders_inside(env: gymnasium.Env[Any, Any]) -> None:
    """One that is inside never learns of an episode that this wrapper ends."""
    while isinstance(env, gymnasium.Wrapper):
        name = type(env).__name__
        if _RECORDERS.intersection(kind.__name__ for kind in type(env).__mro__):
            raise StepwellError(
                f"{name} would miss every episode that the watchdog truncates. Put it outside: "
                f"{name}(WatchdogWrapper(env, truncate=True)). Give Stable-Baselines3's "
                "make_vec_env a function that makes the wrapped environment, not wrapper_class"
            )
        env = env.env


def _check_checkpoints(checkpoints: object, rescue: bool) -> None:
    match checkpoints:
        case [save, load] if callable(save) and callable(load):
            if not rescue:
                raise StepwellError("checkpoints are restored only by a rescue; add rescue=True")
        case _:
            wanted = "a pair of functions, save(env) and load(env, saved)"
            raise StepwellError(f"checkpoints must be {wanted}, not {checkpoints!r:.60}")


def _for_rescue(seconds_per_step: float, truncate: bool, restores: bool) -> list[Params]:
    """What the wrapper's own options mean for the machine. The user's params come on top."""
    params: dict[str, Any] = {"hands_on": True, "breakout.max_resets": 0, "breakout.nudge.pace": 0}
    if not restores:
        params |= {"breakout.keep": 0, "breakout.buttons_only": not truncate}
    return [*_FOR_STEPS, params] if seconds_per_step == 1 else [params]


def _tuned(machine: str | os.PathLike[str], tunings: list[Params]) -> Machine:
    if tunings[:2] == _FOR_STEPS:
        return reduce(Machine.retuned, tunings[2:], _for_steps(load(machine)))
    return reduce(Machine.retuned, tunings, load(machine))


@lru_cache(maxsize=4)
def _for_steps(machine: Machine) -> Machine:
    """These change its states, which takes too long to do for each environment of a vector."""
    return reduce(Machine.retuned, _FOR_STEPS, machine)


def _report(advice: Advice, truncated: bool) -> _Info:
    """The keys and their types never vary, since a vector environment batches them."""
    return {
        "tier": advice.tier,
        "anomalies": [
            {"type": anomaly.type, "severity": anomaly.severity, "why": anomaly.why}
            for anomaly in advice.anomalies
        ],
        "confidence": float(advice.confidence),
        "stuck": advice.stuck,
        "actions": list(advice.actions),
        "truncated": truncated,
        "withdrawn": advice.withdrawn,
    }

"""A Gymnasium environment as the `Emulator` that break-outs need: its actions become buttons."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from secrets import randbits
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space

from stepwell.plugins.emulator.protocol import EmulatorError

MOST_BUTTONS = 256  # a larger space is sampled
SAMPLES = 16
_UNREAD = False  # the mask is read only at the steps when a rung wants to know

Env = gymnasium.Env[Any, Any]
SaveAndLoad = tuple[Callable[[Env], Any], Callable[[Env, Any], object]]


class Game:
    """It never steps the environment. A press is kept for the wrapper's next step."""

    _mask: Any = _UNREAD

    def __init__(self, env: Env, seconds_per_step: float, checkpoints: SaveAndLoad | None) -> None:
        self._env, self._seconds_per_step, self._checkpoints = env, seconds_per_step, checkpoints
        self.buttons = _buttons(env.action_space)
        self.seed = randbits(32)
        self.steps = 0
        self.shown: tuple[Any, dict[str, Any]] = None, {}  # the latest observation and info
        self.pressed: str | None = None

    def clock(self) -> float:
        return self.steps * self._seconds_per_step

    def state(self) -> dict[str, Any]:
        return {"progress": self.shown[0]}

    def show(self, steps: int, observation: Any, info: dict[str, Any]) -> None:
        """Take what the environment has just given."""
        self.steps, self.shown, self.pressed = steps, (observation, info), None
        self._mask = _UNREAD

    def allows(self, button: str) -> bool:
        """Whether the environment's action mask, if it has one, lets this be pressed now."""
        if self._mask is _UNREAD:
            self._mask = self._read_mask()
        if self._mask is None:
            return True
        space: Any = self._env.action_space
        sizes = np.ravel(space.n if isinstance(space, Discrete) else space.nvec)
        chosen = np.ravel(self.buttons[button] - space.start)
        return bool(self._mask[np.cumsum(sizes) - sizes + chosen].all())

    def press(self, button: str, seconds: float) -> None:
        if self.allows(button):
            self.pressed = button

    def save(self) -> bytes:
        save, _ = self._save_and_load()
        return pickle.dumps((save(self._env), self.shown))

    def load(self, saved: bytes) -> None:
        _, load = self._save_and_load()
        state, self.shown = pickle.loads(saved)  # only ever what `save` made
        load(self._env, state)

    def reset(self) -> None:
        raise EmulatorError("the wrapper never resets an environment; give it truncate=True")

    def _read_mask(self) -> Any:
        """From the info, the observation or `action_masks()`: one flag for each choice."""
        observation, info = self.shown
        mask, space = info.get("action_mask"), self._env.action_space
        if mask is None and isinstance(observation, Mapping):
            mask = observation.get("action_mask")
        if mask is None:
            with suppress(AttributeError):
                mask = self._env.get_wrapper_attr("action_masks")
            mask = mask() if callable(mask) else mask
        if mask is None:
            return None
        if isinstance(space, Discrete | MultiDiscrete):
            flags = np.hstack(mask) if isinstance(mask, tuple | list) else np.ravel(mask)
            if flags.size == np.sum(space.n if isinstance(space, Discrete) else space.nvec):
                return flags
        raise EmulatorError(
            f"a rescue cannot read this action mask for {space}; it needs one flag for each "
            "choice of a Discrete or MultiDiscrete space"
        )

    def _save_and_load(self) -> SaveAndLoad:
        if self._checkpoints is None:
            raise EmulatorError("to keep checkpoints, give the wrapper checkpoints=(save, load)")
        return self._checkpoints


def _buttons(space: Space[Any]) -> dict[str, Any]:
    """Actions by name. They are the same in every run, so what is learned of them can be kept."""
    if isinstance(space, Discrete) and space.n <= MOST_BUTTONS:
        return {str(action): action for action in range(space.start, space.start + space.n)}
    space = deepcopy(space)  # the agent may be drawing from the original
    space.seed(0)
    buttons = _extremes(space) if isinstance(space, Box) and space.is_bounded() else {}
    if buttons and space.shape in ((), (1,)):  # samples would only be weaker pushes
        return buttons
    samples = {repr(sample): sample for sample in (space.sample() for _ in range(SAMPLES))}
    return buttons | {f"sample{number}": each for number, each in enumerate(samples.values())}


def _extremes(space: Box) -> dict[str, Any]:
    """The middle of the box, and each end of each axis with the others at their middle."""
    middle = (space.low / 2 + space.high / 2).astype(space.dtype)
    buttons = {"middle": middle}
    for axis in range(min(middle.size, MOST_BUTTONS // 2)):
        for name, bounds in (("low", space.low), ("high", space.high)):
            buttons[f"{name}{axis}"] = action = np.array(middle)
            action.flat[axis] = bounds.flat[axis]
    return buttons

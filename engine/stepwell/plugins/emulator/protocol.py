"""What the watchdog asks of an emulator."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, Protocol

from stepwell.errors import StepwellError


class EmulatorError(StepwellError):
    """An emulator could not be opened, or refused a button or a saved state."""


class Emulator(Protocol):
    """A game that the host runs. No method may block, or let game time pass.

    It may also have a `seed` for random presses, a `tuning` for the watchdog, and a method
    `allows(button)`, if some buttons must not be pressed at times.
    """

    @property
    def buttons(self) -> Collection[str]:
        """The names that `press` takes, in lower case."""

    def clock(self) -> float:
        """Seconds of game time. It goes on rising when a state is loaded."""

    def state(self) -> Mapping[str, Any]:
        """What the game shows now, as `Watchdog.observe` takes it."""

    def press(self, button: str, seconds: float) -> None:
        """Hold a button down for the next `seconds` of game time."""

    def save(self) -> bytes:
        """The whole state of the game."""

    def load(self, saved: bytes) -> None:
        """Go back to what `save` returned, or raise EmulatorError and change nothing."""

    def reset(self) -> None:
        """Start the game again."""

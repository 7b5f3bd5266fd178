"""The `emulator` plugin: a machine's hands on the game."""

from __future__ import annotations

from stepwell.errors import suggest
from stepwell.plugins.emulator.protocol import Emulator, EmulatorError


class Controls:
    """Without an emulator it does nothing, so that a machine can be tried dry.

    A chord is a button's name, or several joined by `+`.
    """

    def __init__(self, emulator: Emulator | None = None) -> None:
        self._emulator = emulator

    def require(self, chords: list[str]) -> None:
        """Fail now, and not in the middle of a rescue, if one of these cannot be pressed."""
        if self._emulator is None:
            return
        known = self._emulator.buttons
        for button in (button for chord in chords for button in _buttons(chord)):
            if button not in known:
                raise EmulatorError(f"there is no button '{button}'{suggest(button, known)}")

    def press(self, chord: str, seconds: float) -> None:
        if self._emulator is not None:
            for button in _buttons(chord):
                self._emulator.press(button, seconds)

    def reset(self) -> None:
        if self._emulator is not None:
            self._emulator.reset()


def _buttons(chord: str) -> list[str]:
    return chord.lower().split("+")

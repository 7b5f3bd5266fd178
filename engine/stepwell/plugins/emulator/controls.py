"""The `emulator` plugin: a machine's hands on the game."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from stepwell.errors import printable, suggest
from stepwell.plugins.emulator.protocol import Emulator, EmulatorError

RUNG_KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    "name": ((str,), "text"),
    "press": ((str,), "buttons with spaces between"),
    "then": ((str,), "buttons with spaces between"),
    "times": ((int,), "a whole number above 0"),
    "wait": ((int, float), "a duration above 0, such as 400ms"),
}


class Controls:
    """Without an emulator it does nothing, so that a machine can be tried dry.

    A chord is a button's name, or several joined by `+`.
    """

    def __init__(self, emulator: Emulator | None = None) -> None:
        missing = [name for name in dir(Emulator) if name[0] != "_" and not hasattr(emulator, name)]
        if emulator is not None and missing:
            raise EmulatorError(
                f"this {type(emulator).__name__} is no emulator: it lacks {', '.join(missing)}. "
                "For a ROM or a PyBoy, pass GameBoy(it, memory_map)"
            )
        self._emulator = emulator

    def press(self, chord: str, seconds: float) -> None:
        if self._emulator is not None:
            for button in _buttons(chord):
                self._emulator.press(button, seconds)

    def reset(self) -> None:
        if self._emulator is not None:
            self._emulator.reset()

    def check(self, ladders: dict[str, Any], order: list[str], attempts: dict[str, int]) -> None:
        """Fail now, and not in the middle of a rescue, if a ladder cannot be climbed."""
        faults = [fault for name in order for fault in self._faults(name, ladders, attempts)]
        if faults:
            raise EmulatorError(printable(". ".join(faults)))

    def _faults(
        self, name: str, ladders: dict[str, Any], attempts: dict[str, int]
    ) -> Iterator[str]:
        if not isinstance(ladders.get(name), dict):
            yield f"'{name}' is in `order`, so `ladders` must give its rungs by mode"
            return
        if name not in attempts:
            yield f"'{name}' is in `order`, so `attempts` must give its number"
        for mode, rungs in ladders[name].items():
            where = f"ladders.{name}.{mode}"
            if mode != mode.upper():
                yield f"{where}: write the mode as {mode.upper()}"
            if not isinstance(rungs, list) or not all(isinstance(rung, dict) for rung in rungs):
                yield f"{where}: write a list of rungs, such as [{{name: close, press: b}}]"
                continue
            for number, rung in enumerate(rungs, 1):
                yield from (f"{where}, rung {number}: {fault}" for fault in self._rung_faults(rung))

    def _rung_faults(self, rung: dict[str, Any]) -> Iterator[str]:
        yield from (f"'{key}' is missing" for key in ("name", "press") if key not in rung)
        for key, value in rung.items():
            if key not in RUNG_KEYS:
                yield f"unknown key '{key}'{suggest(key, RUNG_KEYS)}"
                continue
            types, wanted = RUNG_KEYS[key]
            if type(value) not in types or (str not in types and value <= 0):
                yield f"'{key}' should be {wanted}"
            elif key in ("press", "then") and self._emulator is not None:
                known = self._emulator.buttons
                for button in dict.fromkeys(b for chord in value.split() for b in _buttons(chord)):
                    if button not in known:
                        yield f"there is no button '{button}'{suggest(button, known)}"


def _buttons(chord: str) -> list[str]:
    return chord.lower().split("+")

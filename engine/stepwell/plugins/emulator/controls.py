"""The `emulator` plugin: what a machine uses to press buttons and reset the game."""

from __future__ import annotations

from random import Random
from typing import Any

from stepwell.errors import printable, suggest
from stepwell.plugins.emulator.protocol import Emulator, EmulatorError

USEFUL_BUTTONS = 3  # so many are expected to help, and they share the hope of a row
MOST_TOLD = 6


class Controls:
    """Without an emulator it does nothing, so that a machine can be tried dry.

    A chord is a button's name, or several joined by `+`. What is random depends only on its `key`
    and on the emulator's `seed`, so there is nothing to save or to roll back.
    """

    def __init__(self, emulator: Emulator | None = None) -> None:
        missing = [name for name in dir(Emulator) if name[0] != "_" and not hasattr(emulator, name)]
        if emulator is not None and missing:
            raise EmulatorError(
                f"this {type(emulator).__name__} is no emulator: it lacks {', '.join(missing)}. "
                "For a ROM or a PyBoy, pass GameBoy(it)"
            )
        self._emulator = emulator

    def press(self, chord: str, seconds: float) -> None:
        if self._emulator is not None:
            for button in _buttons(chord):
                self._emulator.press(button, seconds)

    def reset(self) -> None:
        if self._emulator is not None:
            self._emulator.reset()

    def buttons(self) -> list[str]:
        """In a fixed order, even if the emulator keeps them in a set."""
        return [] if self._emulator is None else sorted(self._emulator.buttons)

    def is_listed(self, chord: str, by_mode: dict[str, list[str]], names: list[str]) -> bool:
        """Whether one of its buttons is listed under one of the mode's names."""
        listed = (each for name, row in by_mode.items() if name.upper() in names for each in row)
        return not set(_buttons(chord)).isdisjoint(map(str.lower, listed))

    def nudges(self, rungs: dict[str, Any], use: str) -> list[dict[str, Any]]:
        """The nudges that the rows for this use stand for now."""
        buttons, options = self._allowed(), []
        rows_of_one = [rung for rung, row in rungs.items() if row["press"] == "one"]
        for rung, row in rungs.items():
            is_for_each = rung in rows_of_one
            share = min(1, USEFUL_BUTTONS / (len(self.buttons()) or 1)) if is_for_each else 1
            for button in buttons if is_for_each else [""]:
                name, hope = f"{rung} {button}".strip(), row["hope"] * share
                if hope and row["use"] in (use, "both"):
                    own = {"name": name, "button": button, "hope": hope, "rows_of_one": rows_of_one}
                    options.append(row | own)
        return options

    def sequence(self, row: dict[str, Any], key: float) -> list[str]:
        """The presses of one of those."""
        buttons, dice = self._allowed() or self.buttons(), self._dice(f"buttons {key}")
        if row["press"] == "random":
            drawn = dice.choices(buttons, k=row["times"])
        else:
            drawn = [row["button"]] if row["button"] else dice.sample(buttons, len(buttons))
            drawn *= row["times"]
        return [each for each in drawn for _ in range(row["repeat"])]

    def usable(self, button: str, key: float) -> str:
        """This button, or another at random if the game rules it out just now."""
        allowed = self._allowed() if hasattr(self._emulator, "allows") else ()
        return button if button in allowed or not allowed else str(self.pick([*allowed], key))

    def random(self, key: float) -> float:
        """A number from 0 up to 1."""
        return self._dice(key).random()

    def pick(self, items: list[Any], key: float) -> Any:
        return self._dice(f"pick {key}").choice(items)

    def told(self, presses: list[str]) -> str:
        """What was pressed, in a few words."""
        buttons = list(dict.fromkeys(presses))
        names = ", ".join(buttons[:MOST_TOLD]) + (" and others" if buttons[MOST_TOLD:] else "")
        if len(presses) == len(buttons):
            return f"pressed {names}"
        return f"pressed {names}{',' if buttons[1:] else ''} {len(presses)} times"

    def check(self, ladders: dict[str, Any]) -> None:
        """Fail now, and not in the middle of a rescue, if a rung names an unknown button."""
        known = self.buttons()
        faults = [
            f"ladders.{name}.{mode}, rung {number}: "
            f"there is no button '{button}'{suggest(button, known)}"
            for name, by_mode in ladders.items()
            for mode, rungs in by_mode.items()
            for number, rung in enumerate(rungs, 1)
            for button in dict.fromkeys(_buttons(f"{rung['press']} {rung['then']}"))
            if button not in known
        ]
        if faults and self._emulator is not None:
            raise EmulatorError(printable(". ".join(faults)))

    def _allowed(self) -> list[str]:
        return list(filter(getattr(self._emulator, "allows", bool), self.buttons()))

    def _dice(self, key: str | float) -> Random:
        return Random(f"{getattr(self._emulator, 'seed', 0)} {key}")


def _buttons(chords: str) -> list[str]:
    return chords.lower().replace("+", " ").split()

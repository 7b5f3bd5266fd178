"""A Game Boy, emulated by PyBoy."""

from __future__ import annotations

import warnings
import weakref
import zlib
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

from stepwell.errors import suggest
from stepwell.plugins.emulator import cartridge
from stepwell.plugins.emulator.protocol import EmulatorError

FRAME = 70224 / 4194304  # seconds: the cycles in a frame, over the cycles in a second
HEADER = b"stepwell-gameboy-1\n"  # of a saved state; then the ROM's digest, then PyBoy's state


class GameBoy:
    """An `Emulator` for a ROM file, or around a `PyBoy` that you already have.

    `memory_map` is a YAML file or a shipped map's name; without one, the state is the screen.
    `tuning` is the one that the map names, which a watchdog applies before your own params.
    `start` is the saved state that `reset` returns to: at first, the game as it was handed over.
    With `keep_saves`, going back to a state leaves the in-game saves as they are, since PyBoy
    writes those to the user's file as it stops.
    """

    buttons = ("a", "b", "start", "select", "up", "down", "left", "right")

    def __init__(
        self,
        game: str | PathLike[str] | Any,
        memory_map: str | PathLike[str] | None = None,
        *,
        keep_saves: bool = True,
    ) -> None:
        from stepwell.plugins.emulator.memory_map import read_memory_map

        self._map = None if memory_map is None else read_memory_map(memory_map)
        self.memory_map = None if memory_map is None else Path(memory_map).stem
        self.tuning = self._map.tuning if self._map else None
        self._always_draws = memory_map is None
        self._drawn: tuple[int, bytes] | None = None  # the screen when we last had it drawn
        self._keep_saves = keep_saves
        self.pyboy: Any = game
        if isinstance(game, str | PathLike):
            self.pyboy = _power_on(Path(game))
            weakref.finalize(self, self.pyboy.stop, save=False)  # left to Python's exit, it fails
        self._label = HEADER + sha256(cartridge.read_rom(self.pyboy.memory)).digest()
        self.start = self.save()

    def tick(self, frames: int = 1, render: bool = False) -> None:
        """Let game time pass. With `render`, `pyboy.screen` then shows the last frame."""
        render = render or self._always_draws
        self.pyboy.tick(frames, render)
        if render and frames > 0:
            self._drawn = self._screen()

    def frame(self) -> Any:
        """The screen as it is now: a new array of 144 by 160 by 3 bytes.

        PyBoy's own screen is stale after frames that were not drawn, and it doesn't say when that
        is. So after a load, or a tick that was not ours, a spare console draws the picture.
        """
        self._always_draws = True
        console = self.pyboy if self._drawn == self._screen() else self._redrawn()
        return console.screen.ndarray[..., :3].copy()

    def _screen(self) -> tuple[int, bytes]:
        return self.pyboy.frame_count, self.pyboy.screen.ndarray.tobytes()

    def _redrawn(self) -> Any:
        self._spare.load_state(BytesIO(self._state()))
        self._spare.tick(1, True)
        return self._spare

    @cached_property
    def _spare(self) -> Any:
        """A console like the host's. PyBoy doesn't tell its colour mode, but refuses the other."""
        rom, rate = cartridge.read_rom(self.pyboy.memory), self.pyboy.sound.sample_rate
        for is_colour in (False, True):
            spare = _console(BytesIO(rom), cgb=is_colour, sound_sample_rate=rate)
            weakref.finalize(self, spare.stop, save=False)
            with suppress(Exception):
                spare.load_state(BytesIO(self._state()))
                return spare
        raise EmulatorError("the screen may be stale; let time pass with GameBoy.tick first")

    def clock(self) -> float:
        return float(self.pyboy.frame_count * FRAME)

    def state(self) -> dict[str, Any]:
        if self._map is None:
            return {"progress": self.frame()}
        return self._map.observe(self.pyboy.memory)

    def values(self) -> dict[str, Any]:
        """Everything that the memory map names."""
        return {} if self._map is None else self._map.read(self.pyboy.memory)

    def press(self, button: str, seconds: float = 8 * FRAME) -> None:
        if button.lower() not in self.buttons:
            raise EmulatorError(f"there is no button '{button}'{suggest(button, self.buttons)}")
        self.pyboy.button(button, max(1, round(seconds / FRAME)))

    def save(self) -> bytes:
        return self._label + zlib.compress(self._state(), 1)

    def _state(self) -> bytes:
        stream = BytesIO()
        self.pyboy.save_state(stream)
        return stream.getvalue()

    def load(self, saved: bytes) -> None:
        # PyBoy would load another ROM's state without complaint, and half of a damaged one.
        if not saved.startswith(HEADER):
            raise EmulatorError("this state was not made by GameBoy.save")
        if not saved.startswith(self._label):
            raise EmulatorError("this state was saved from another ROM; open that ROM to load it")
        try:
            state = zlib.decompress(saved[len(self._label) :])
        except zlib.error:
            raise EmulatorError("this state is damaged or cut short") from None
        saves = cartridge.read_saves(self.pyboy.memory) if self._keep_saves else []
        self._drawn = None
        try:
            self.pyboy.load_state(BytesIO(state))
        except Exception as error:  # as for one of another version or colour mode
            raise EmulatorError(f"PyBoy cannot load this state ({error}); load another") from None
        finally:
            if any(map(any, saves)):  # a blank cartridge has nothing to lose, and takes the state's
                cartridge.write_saves(self.pyboy.memory, saves)
        for button in self.buttons:  # one that was down when the state was saved would stay down
            self.pyboy.button_release(button)

    def reset(self) -> None:
        self.load(self.start)


def _console(rom: str | BytesIO, **options: Any) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Using SDL2 binaries")
            from pyboy import PyBoy
    except ImportError:
        raise EmulatorError("a Game Boy needs PyBoy: pip install pyboy pillow") from None
    try:
        return PyBoy(rom, window="null", sound_emulated=False, log_level="ERROR", **options)
    except Exception as error:  # which kind depends on what is wrong, and on PyBoy's version
        raise EmulatorError(f"{rom} is not a Game Boy ROM that PyBoy can run: {error}") from None


def _power_on(rom: Path) -> Any:
    try:
        image = rom.read_bytes()
    except OSError as error:
        raise EmulatorError(f"cannot read {rom}: {error.strerror}") from None
    if not cartridge.is_whole_rom(image):
        raise EmulatorError(f"{rom} is not a Game Boy ROM, or is cut short")
    for file, size in ((Path(f"{rom}.ram"), cartridge.save_size(image)), (Path(f"{rom}.rtc"), 1)):
        if file.is_file() and file.stat().st_size < size:
            raise EmulatorError(f"{file} is cut short, or another game's; move it away")
    return _console(str(rom.absolute()))  # PyBoy saves beside it, after any change of folder

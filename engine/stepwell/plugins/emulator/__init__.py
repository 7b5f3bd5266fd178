"""What break-outs need of a game, and a Game Boy that provides it."""

from stepwell.plugins.emulator.gameboy import GameBoy
from stepwell.plugins.emulator.protocol import Emulator, EmulatorError

__all__ = ["Emulator", "EmulatorError", "GameBoy"]

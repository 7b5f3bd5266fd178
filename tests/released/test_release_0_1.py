"""What Stepwell 0.1 wrote, frozen in `0.1/`. Never edit those files: add a migration.

Its stores, profile file and plain snapshots are in the `stored` folders beside their own tests.
"""

import json
from pathlib import Path

import stepwell
from corridor import Corridor
from stepwell.plugins.emulator.checkpoints import Checkpoints
from stepwell.plugins.emulator.controls import Controls
from stepwell.plugins.emulator.memory_map import read_memory_map

FROZEN = Path(__file__).parent / "0.1"


def test_a_run_that_was_saved_in_a_break_out_goes_on_to_its_newest_checkpoint():
    game = Corridor()
    game.t, game.x, game.key = 355, 130, "nothing"
    hands = {"emulator": Controls(game), "checkpoints": Checkpoints(game)}
    snapshot = json.loads((FROZEN / "snapshot.json").read_text())
    machine = stepwell.load("watchdog", {"hands_on": True})
    run = machine.restore(snapshot, game.clock, plugins=hands)
    while game.key and game.t < 5000:
        game.t += 1
        run.send("game_state", **game.state())
    assert (game.x, game.key) == (120, None)
    assert game.pressed[0] == "b"


def test_a_memory_map_reads_what_it_read():
    memory = bytearray(0x10000)
    memory[0xD057] = 1
    assert read_memory_map(FROZEN / "memory_map.yaml").observe(memory)["is_battle"] is True

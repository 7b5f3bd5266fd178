"""Break-outs that a release stored go on."""

import json
from copy import deepcopy
from pathlib import Path

import pytest

import stepwell
from corridor import Corridor
from stepwell.plugins.emulator.checkpoints import Checkpoints
from stepwell.plugins.emulator.controls import Controls

RELEASED = Path(__file__).parents[1] / "released"
RUNS = [
    pytest.param(json.loads(line), id=f"{file.parts[-3]}-{file.stem}-{number}")
    for machine in ("breakout", "ladder", "nudge")
    for file in sorted(RELEASED.glob(f"*/runs/{machine}.jsonl"))
    for number, line in enumerate(file.read_text().splitlines())
]
RUNGS = stepwell.load("watchdog", params="pokemon_red").params["breakout.ladders"]


def restored(stored):
    snapshot = stored["snapshot"]
    name, clock = snapshot["machine"], stepwell.ManualClock(snapshot["now"])
    machine = stepwell.load(name, params={"ladders": RUNGS} if name == "breakout" else {})
    plugins = {"emulator": Controls(Corridor())} if name == "nudge" else {}
    return machine.restore(snapshot, clock, plugins=plugins), clock


@pytest.mark.parametrize("stored", RUNS)
def test_a_stored_run_does_what_its_release_did(stored):
    run, clock = restored(stored)
    for then in stored["then"]:
        clock.set(then["t"])
        step = run.send(then["event"], **then["fields"])
        new = ("did", "stalled")
        assert [emit.name for emit in step.emitted if emit.name not in new] == then["emitted"]
        for state in set(then["states"]) - {"nudges.without"}:
            assert any(each.replace(".buttons", "").startswith(state) for each in run.states)


@pytest.mark.parametrize("stored", [run for run in RUNS if "ladder" not in run.id])
def test_its_checkpoints_and_success_rates_are_kept(stored):
    was, now = stored["snapshot"]["plugins"], restored(stored)[0].snapshot()["plugins"]
    assert now["odds"]["outcomes"] == was["profiles"]["outcomes"]
    if "checkpoints" in was:
        times = {name: stored["snapshot"]["context"][name] for name in ("played", "proven_at")}
        assert now["checkpoints"] == was["checkpoints"] | times


def test_a_stored_stall_goes_on_from_where_it_was():
    stored = next(run.values[0] for run in RUNS if run.id == "0.2-nudge-0")
    stored = deepcopy(stored)
    stored["snapshot"]["context"] |= {"place": "pit", "time_at": {"pit": 118.0}, "stale": 118.0}
    run, clock = restored(stored)
    clock.advance(2)
    run.send("glance", mode="FIELD", place="pit", headway=False)
    assert run.states == ["pressing"]


WITH_A_GAME = [
    pytest.param(stored, id=f"{file.parts[-3]}-at-{stored['game']['t']}")
    for file in sorted(RELEASED.glob("*/runs/watchdog.jsonl"))
    for stored in map(json.loads, file.read_text().splitlines())
    if stored.get("game", {}).get("t") in (356, 611)  # in a ladder, in a nudge, between two
]


def resumed(snapshot, game):
    """Gives a function that plays one second, and returns the names of what was emitted."""
    tuning = {"hands_on": True, "reset_after": "1min", "breakout.nudge.rungs.hold.hope": 0}
    clock = stepwell.ManualClock(snapshot["now"])
    plugins = {"emulator": Controls(game), "checkpoints": Checkpoints(game)}
    run = stepwell.load("watchdog", params=tuning).restore(snapshot, clock, plugins=plugins)

    def second():
        clock.advance(1)
        return [emit.name for emit in run.send("game_state", **game.state()).emitted]

    return second


@pytest.mark.slow
@pytest.mark.parametrize("stored", WITH_A_GAME)
def test_a_stored_watchdog_goes_on_until_it_restores_its_checkpoint(stored):
    game = Corridor()
    vars(game).update(stored["game"])
    second = resumed(stored["snapshot"], game)
    assert any("restored" in second() for _ in range(900))
    assert game.key is None and game.x < game.pit


def test_the_first_releases_snapshot_goes_on_with_its_ladder():
    game = Corridor()
    game.key = "nothing"
    second = resumed(json.loads((RELEASED / "0.1" / "snapshot.json").read_text()), game)
    assert any("did" in second() for _ in range(60))
    assert "b" in game.pressed

"""Break-outs that a release stored go on."""

import json
from copy import deepcopy
from pathlib import Path

import pytest

import stepwell
from corridor import Corridor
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
    assert now.get("checkpoints") == was.get("checkpoints")


def test_a_stored_stall_goes_on_from_where_it_was():
    stored = next(run.values[0] for run in RUNS if run.id == "0.2-nudge-0")
    stored = deepcopy(stored)
    stored["snapshot"]["context"] |= {"place": "pit", "time_at": {"pit": 118.0}, "stale": 118.0}
    run, clock = restored(stored)
    clock.advance(2)
    run.send("glance", mode="FIELD", place="pit", headway=False)
    assert run.states == ["pressing"]

"""Watchdogs that either release stored go on as they stood, with what they had learned."""

import json
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest

import stepwell
from corridor import Corridor
from piping import parsed
from stepwell.plugins.emulator.checkpoints import Checkpoints
from stepwell.plugins.emulator.controls import Controls
from stepwell.watchdog.profile_saver import Learned
from stepwell.watchdog.session import Session

HERE = Path(__file__).parent
RUNS = {
    f"{release} line {number}": json.loads(line)
    for release in ("0.1", "0.2")
    for number, line in enumerate((HERE / release / "runs/watchdog.jsonl").open(), 1)
}


@cache
def watchdog(hands_on):
    return stepwell.load("watchdog", {"hands_on": hands_on})


def restored(stored):
    game = Corridor()
    vars(game).update(stored.get("game", {"t": stored["snapshot"]["now"]}))
    hands = {"emulator": Controls(game), "checkpoints": Checkpoints(game)}
    return game, watchdog("game" in stored).restore(stored["snapshot"], game.clock, plugins=hands)


def old_context(stored):
    return {name.split(".")[-1]: value for name, value in stored["snapshot"]["context"].items()}


@pytest.mark.parametrize("name", RUNS)
def test_it_stands_where_it_stood_and_knows_what_it_knew(name):
    stored, old = RUNS[name], old_context(RUNS[name])
    run, plugins = restored(stored)[1], stored["snapshot"]["plugins"]
    status = Session(run).status(run.now)
    assert (status["mode"], status["ladder"]) == (old["mode"], old["ladder"])
    assert (status["stuck"], status["tier"]) == (bool(old["ladder"]), old["tier"] or "NONE")
    assert {it["type"]: it["severity"] for it in status["anomalies"]} == {
        kind: report["severity"] for kind, report in old["standing"].items()
    }
    assert {name: it["sample_count"] for name, it in status["profiles"].items()} == {
        name: count for name, _, count, *_ in plugins["profiles"]["profiles"]
    }
    assert Learned(run).knowledge.outcomes == {
        name: tuple(results) for name, *results in plugins["profiles"]["outcomes"]
    }
    assert status["sequence"] == [stay[0] for stay in plugins["stays"]["stays"]]


@pytest.mark.parametrize("name", [name for name in RUNS if "game" not in RUNS[name]])
def test_an_agent_that_stays_stuck_is_reset_on_time_and_then_recovers(name):
    stored, old = RUNS[name], old_context(RUNS[name])
    game, run = restored(stored)
    place = stored["snapshot"]["plugins"]["headway"]["value"]
    observation, emitted = {"mode": old["mode"], "sub_mode": old["sub_mode"], "progress": place}, []
    for _ in range(180):
        game.t += 5
        emitted += run.send("observe", **observation).emitted
    assert "escalation.RESET_CONDITION" in run.states
    if old["ladder"]:  # It got stuck at 375 s, and nothing that was said is said again.
        levels = [emit.data["level"] for emit in emitted if emit.name == "tier"]
        actions = [(emit.t, emit.data["action"]) for emit in emitted if emit.name == "action"]
        assert levels == sorted(levels) and old["ladder"] not in dict(actions).values()
        resets = [t for t, action in actions if action == "full_reset"]
        assert resets == ([] if old["tier"] == "RESET_CONDITION" else [975])
    for place in range(40):
        game.t += 5
        run.send("observe", mode="away", progress=f"away {place}")
    assert {"escalation.NONE", "response.calm"} <= set(run.states)


@pytest.mark.parametrize("name", [name for name in RUNS if RUNS[name].get("game", {}).get("key")])
def test_a_game_that_was_trapped_is_freed(name):
    game, run = restored(RUNS[name])
    while game.key and game.t < 4000:
        game.t += 1
        if "gave_up" in [emit.name for emit in run.send("game_state", **game.state()).emitted]:
            assert RUNS[name]["snapshot"]["now"] > 1400  # Its checkpoints and its reset were spent.
            return
    assert game.key is None


def test_a_stored_watch_goes_on(cli, write, tmp_path):
    with closing(sqlite3.connect(tmp_path / "runs.db")) as database:
        database.executescript((HERE / "0.2" / "watch-store.sql").read_text())
    rows = write("t,mode,progress\n" + "".join(f"{t},away,{t}\n" for t in range(480, 700, 5)))
    status, out, err = cli("watch", rows, "--json", "--store", tmp_path / "runs.db")
    start, *_, summary = parsed(out)
    assert (status, err, start["stuck"], start["anomalies"][0]["type"]) == (0, "", 1, "no_headway")
    assert (summary["tier"], summary["anomalies"]) == ("NONE", {"no_headway": 1})
    assert summary["rows"] == start["rows"] + 44


def test_a_profile_file_gives_a_new_watchdog_all_that_it_holds(tmp_path):
    held = json.loads(text := (HERE / "0.2" / "profiles.json").read_text())
    (tmp_path / "profiles.json").write_text(text)
    status = stepwell.Watchdog(profiles=tmp_path / "profiles.json").status()
    for table in ("profiles", "droughts", "breakouts"):
        assert status[table].keys() == held[table].keys()

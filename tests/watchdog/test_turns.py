"""Agents that think in turns, and sensors that jitter."""

import warnings
from random import Random

import pytest

import stepwell
from corridor import Corridor
from stepwell import Watchdog
from stepwell.errors import TuningWarning

MACHINE = stepwell.load("watchdog")


@pytest.fixture
def wall(monkeypatch, clock):
    monkeypatch.setattr("stepwell.watchdog.turn_clock.time.monotonic", clock)
    return clock


@pytest.mark.parametrize(
    ("params", "think", "played", "calls"),
    [(None, 0.6, 0.3, 23), (None, 30, 2, 8), ("steps", 0, 0.3, 20), (None, 3, 3, 75)],
    ids=["quick thinks", "slow thinks", "steps", "in real time"],
)
def test_how_many_turns_go_into_a_wall(wall, params, think, played, calls):
    game = Corridor()
    dog, turns = Watchdog(params, machine=MACHINE, emulator=game), 0
    while not dog.observe("walk", progress="wall").stuck and turns < 100:
        wall.advance(think)
        game.t, turns = game.t + played, turns + 1
    assert turns == calls


def test_an_agent_that_hangs_with_its_game_paused_is_noticed(wall):
    dog = Watchdog(machine=MACHINE, emulator=Corridor())
    dog.observe("walk", progress=1)
    wall.advance(225)
    assert [anomaly.type for anomaly in dog.poll().anomalies] == ["silence"]


@pytest.mark.parametrize("after", [[60, 61], [59, 59, 60]], ids=["moved", "stood"])
@pytest.mark.parametrize("gap", [1, 200])
def test_a_long_think_is_no_stall(gap, after):
    dog, places = Watchdog(machine=MACHINE), [*range(60), 59, 59]
    advices = [dog.observe("play", progress=place, t=gap * n) for n, place in enumerate(places)]
    for n, place in enumerate(after):
        advices.append(dog.observe("play", progress=place, t=gap * (62 + n) + 1750))
    raised = {e.data["type"] for advice in advices for e in advice.emitted if e.name == "anomaly"}
    assert raised == {"silence"}


def test_the_message_says_how_long_where_and_what_was_repeated():
    dog = Watchdog(machine=MACHINE)
    said = [
        dog.observe("town", progress="ROUTE 1\n(3,7)", action="right", t=t).message
        for t in range(0, 310, 10)
    ]
    assert not any(said[:23])
    assert said[-1] == (
        "No headway for 5min: the progress value stays the same. "
        'The agent is in TOWN, at "ROUTE 1\\n(3,7)". It has repeated the action "right" 31 times. '
        "The watchdog has asked for break_out_aggressive."
    )
    assert [dog.observe("town", progress=n, t=310 + n).message for n in range(3)][-1] == ""


def test_the_message_has_the_latest_place():
    dog = Watchdog(machine=MACHINE)
    said = {t: dog.observe("town", progress=t % 3, t=t).message for t in range(240)}
    assert all(f"at {t % 3}." in said[t] for t in range(220, 240))


@pytest.mark.parametrize(("gap", "told"), [(None, "for 29 steps"), (2, "for 58s")])
def test_the_message_counts_steps_if_the_watchdog_does(gap, told):
    dog = Watchdog("steps", machine=MACHINE)
    said = [dog.observe("town", progress=0, t=gap and gap * n).message for n in range(30)]
    assert told in said[-1]


def test_an_agent_that_gets_its_controls_back_is_told_once_what_a_break_out_did():
    game = Corridor()
    ladders = {"standard": {"MENU": [{"name": "close", "press": "b"}]}}
    dog = Watchdog({"stall_after": "20s", "breakout.ladders": ladders}, emulator=game)
    game.play(dog, 30)
    game.key, told = "b", []
    for _ in range(200):
        if not (advice := dog.observe(game.state())).hands_off:
            told.append(advice.message)
            game.x += not game.key
        game.t += 1
    assert any("Meanwhile a break-out pressed b" in message for message in told)
    assert told[-1] == ""


def test_a_replay_earns_no_break_out_a_success_rate(cli, write, tmp_path):
    rows = "".join(f"{t},walk,{max(t, 300)}\n" for t in range(0, 400, 5))
    watch = "watch", write("t,mode,progress\n" + rows, "rows.csv"), "--profiles", tmp_path / "p"
    for more, is_rated in (((), False), (("--set", "carried_out=true"), True)):
        assert "break_out_standard" in cli(*watch, *more)[1]
        assert ("break_out_standard" in (tmp_path / "p").read_text()) == is_rated


def poses(speed, spelt):
    random = Random(0)
    for t in range(900):
        x = speed * t + 0.25 * min(t, 100)
        yield t, spelt(x + random.gauss(0, 0.02), 2 + random.gauss(0, 0.02))


each_spelling = pytest.mark.parametrize(
    "spelt", [lambda *xy: xy, lambda x, y: {"room": "hall", "at": [x, y]}, "hall ({}, {})".format]
)


@each_spelling
def test_a_pose_that_only_jitters_gets_a_hint_which_makes_it_a_stall(spelt):
    dog = Watchdog(machine=MACHINE)
    with pytest.warns(TuningWarning, match="set `same_within` to about") as told:
        assert not any(dog.observe("go", progress=at, t=t).stuck for t, at in poses(0, spelt))
    [hint] = told
    dog = Watchdog({"same_within": float(str(hint.message).split()[-1])}, machine=MACHINE)
    assert any(dog.observe("go", progress=at, t=t).stuck for t, at in poses(0, spelt))


@pytest.mark.parametrize("same_within", [0, 0.2])
def test_a_noisy_pose_that_creeps_on_makes_headway(same_within):
    dog = Watchdog({"same_within": same_within}, machine=MACHINE)
    with warnings.catch_warnings(action="error"):
        walk = poses(0.02, lambda *xy: xy)
        assert not any(dog.observe("go", progress=at, t=t).stuck for t, at in walk)

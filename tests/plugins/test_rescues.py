"""The watchdog with an emulator: on a toy that needs no PyBoy, and on the cartridge."""

import json
from functools import cache

import pytest
from playing import needs_pyboy, trapland, trapped

from corridor import Corridor
from stepwell import StepwellError, load
from stepwell.plugins.emulator import EmulatorError
from stepwell.plugins.emulator.checkpoints import Checkpoints
from stepwell.watchdog import Watchdog

pytestmark = pytest.mark.slow

QUICK = {"stall_after": "20s", "breakout.stall": "20s"}
BRIEF_LADDERS = {
    "reset_after": "10s",
    "breakout.nudges": False,
    "breakout.attempts": dict.fromkeys(["standard", "aggressive", "immediate", "force"], 1),
    "breakout.ladders": {
        name: {"MENU": [{"name": name, "press": button}]}
        for name, button in [
            ("standard", "b"),
            ("aggressive", "a"),
            ("immediate", "start"),
            ("force", "select+b"),
        ]
    },
}


@cache
def watchdog():
    return load("watchdog")


def watch(game, profiles=None, **params):
    tuning = QUICK | BRIEF_LADDERS | {f"breakout.{name}": value for name, value in params.items()}
    return Watchdog(tuning, emulator=game, profiles=profiles, machine=watchdog())


@pytest.mark.parametrize("shows_progress", [True, False])
def test_on_evidence_ladders_are_tried_gentlest_first_until_one_works(shows_progress):
    game = Corridor(shows_progress)
    no_guess = {} if shows_progress else {"rules.duration.HIGH.guess": False}
    dog = Watchdog(QUICK | BRIEF_LADDERS | no_guess, emulator=game, machine=watchdog())
    assert game.rescue(dog, "select") == ["b", "a", "start", "select", "b"]


def test_a_guess_gets_only_the_gentlest_ladder_and_no_nudge():
    game = Corridor(shows_progress=False)
    dog = watch(game, nudges=True)
    game.play(dog, 30)
    game.key = "select"
    game.play(dog, 3000)
    assert game.pressed == ["b"]


def test_nothing_is_pressed_in_healthy_play():
    game = Corridor()
    assert game.play(watch(game), 1500).count("checkpoint") == 13
    assert game.pressed == []


def test_it_learns_which_ladder_works_and_still_retries_the_gentlest():
    game = Corridor()
    dog = watch(game)
    rescues = ["".join(game.rescue(dog, "a")) for _ in range(11)]
    assert rescues == ["ba"] * 5 + ["a"] * 4 + ["ba", "a"]


def test_only_the_last_twenty_outcomes_count():
    game = Corridor()
    dog = watch(game, adaptive=False)
    for key in "a" * 4 + "b" * 19:
        game.rescue(dog, key)
    assert dog.status()["breakouts"]["standard/MENU"] == {"tries": 20, "success_rate": 0.95}


def test_success_rates_are_stored_with_the_profiles(tmp_path):
    game = Corridor()
    with watch(game, tmp_path / "profiles.json") as dog:
        for _ in range(5):
            game.rescue(dog, "a")
    game = Corridor()
    assert game.rescue(watch(game, tmp_path / "profiles.json"), "a") == ["a"]


def test_checkpoints_that_lead_back_into_the_trap_are_passed_over():
    game = Corridor()
    dog = watch(game)
    game.play(dog, 60)
    game.pit = 300  # so the checkpoints at 120 and 240 are doomed, and the first is not
    names = game.play(dog, 1500)
    story = [name for name in names if name in ("ladders_exhausted", "restored", "passed_over")]
    assert story == ["ladders_exhausted", "restored"] + ["passed_over", "restored"] * 2
    assert game.x > 300
    assert "reset" not in names


def test_after_giving_up_it_presses_nothing_and_goes_on_detecting():
    game = Corridor()
    game.pit = 50
    dog = watch(game)
    names = game.play(dog, 2000, until="gave_up")
    story = [name for name in names if name in ("restored", "reset", "gave_up")]
    assert story == ["restored", "reset", "restored", "gave_up"]
    game.pressed = []
    assert "anomaly" in game.play(dog, 900)
    assert game.pressed == []
    game.key = None
    assert game.rescue(dog, "b") == ["b"]


@pytest.mark.parametrize(("reset_after", "restored_at"), [("10min", [600]), (None, [])])
def test_no_checkpoint_is_restored_before_reset_after(reset_after, restored_at):
    game = Corridor()
    game.pit = 50
    dog = Watchdog(QUICK | BRIEF_LADDERS | {"reset_after": reset_after}, emulator=game)
    game.play(dog, 200, until="ladder_started")
    stuck_at, names = game.t, game.play(dog, 900, until="restored")
    assert [game.t - stuck_at] * names.count("restored") == pytest.approx(restored_at, abs=2)


def test_a_used_up_budget_presses_even_while_there_is_headway():
    game = Corridor()
    tuning = {"cumulative_limit": "1min", "breakout.ladders.force.OVERWORLD": [["mine", "up"]]}
    assert "ladder_started" in game.play(Watchdog(tuning, emulator=game), 65)
    assert game.pressed == ["up"]


@pytest.mark.parametrize(
    ("rows", "taken"),
    [
        ({"OVERWORLD/NAVIGATION": False}, 0),
        ({"ANY": False}, 0),
        ({"OVERWORLD": False, "OVERWORLD/NAVIGATION": True}, 1),
    ],
)
def test_the_nearest_row_says_whether_checkpoints_are_taken(rows, taken):
    game = Corridor()
    tuning = {"per_mode": {name: {"checkpoints": allowed} for name, allowed in rows.items()}}
    assert game.play(Watchdog(tuning, emulator=game), 30).count("checkpoint") == taken


def test_without_an_emulator_a_break_out_is_only_recommended():
    dog = Watchdog(QUICK, machine=watchdog())
    advice = [dog.observe("menu", progress=1, t=t) for t in range(90)]
    assert any("break_out_standard" in each.actions for each in advice)
    assert not any(each.hands_off for each in advice)


def test_checkpoints_survive_a_snapshot():
    game = Corridor()
    taken, restored = Checkpoints(game), Checkpoints(game)
    taken.play(7)
    taken.take(keep=3)
    taken.play(2)
    restored.restore(json.loads(json.dumps(taken.snapshot())))
    game.x = 9
    assert (restored.load(), restored.go_back(60), restored.clear(), game.x) == (0, 2, 7, 0)
    with pytest.raises(StepwellError, match="cannot be read"):
        restored.restore({"version": 2, "stack": []})


def test_a_checkpoint_that_the_emulator_refuses_is_passed_over(monkeypatch):
    def refuse(saved):
        raise EmulatorError("damaged")

    game = Corridor()
    game.pit = 50
    monkeypatch.setattr(game, "load", refuse)
    assert "passed_over" in game.play(watch(game), 2000, until="reset")


def test_an_emulator_that_lacks_a_method_is_refused_at_the_start(monkeypatch):
    monkeypatch.delattr(Corridor, "load")
    with pytest.raises(EmulatorError, match="it lacks load"):
        watch(Corridor())


def test_a_new_ladder_needs_no_python():
    game = Corridor()
    dog = watch(
        game,
        order=["standard", "sideways"],
        attempts={"standard": 1, "sideways": 1},
        ladders={"sideways": {"OTHER": [{"name": "sidestep", "press": "left", "then": "up"}]}},
    )
    assert game.rescue(dog, "left")[-2:] == ["left", "up"]


@pytest.mark.parametrize(
    ("rungs", "message"),
    [
        ([{"name": "x", "press": "b strat"}], "rung 1: there is no button 'strat'; did you mean"),
        ([{"name": "x", "press": "b", "time": 2}], "did you mean 'times'"),
        ([{"name": "x", "press": "b", "times": 0}], "must be at least 1"),
        ([{"press": "b"}], "lacks name"),
    ],
)
def test_a_wrong_rung_is_refused_at_the_start(rungs, message):
    with pytest.raises(StepwellError, match=message):
        Watchdog({"breakout.ladders.force.MENU": rungs}, emulator=Corridor(), machine=watchdog())


@pytest.mark.parametrize(
    ("tuning", "first"),
    [
        ({}, ["b"] * 3),
        ({"breakout.ladders.standard.MENU": [["close", "start b", 9]]}, ["start", "b", "start"]),
    ],
)
def test_the_games_rungs_or_the_users_come_before_any_nudge(tuning, first):
    game = Corridor()
    game.key, game.tuning = "nothing", "pokemon_red"
    names = game.play(Watchdog(QUICK | tuning, emulator=game), 60)
    assert (game.pressed[:3], "nudged" in names) == (first, False)


def test_an_unknown_game_gets_nudges_and_none_of_pokemons_ladders():
    game = Corridor()
    game.key = "select"
    names = game.play(Watchdog(emulator=game), 300, until="paid")
    assert "paid" in names and "ladder_started" not in names


def test_an_agent_that_goes_round_a_long_loop_is_nudged_soon_after_the_alarm():
    game = Corridor()
    game.state = lambda: {"progress": game.t % 20}
    assert "nudged" in game.play(Watchdog(emulator=game), 300, until="nudged")


def test_without_nudges_only_written_rungs_are_pressed():
    game = Corridor()
    game.key = "nothing"
    own = {"nudges": False, "ladders.force.MENU": [["mine", "up"]]}
    game.play(Watchdog(QUICK | {"breakout": own}, emulator=game), 200)
    assert game.pressed == ["up"]


@needs_pyboy
@pytest.mark.parametrize("bans", [True, False])
def test_b_is_never_pressed_in_an_evolution(bans):
    game = trapland.Trapland(seed=1)
    lifted = {} if bans else {"breakout.never_press": {"CUTSCENE/EVOLUTION": []}}
    dog = Watchdog(QUICK | lifted, emulator=game)
    game.evolve(100)
    for _ in range(200):
        dog.observe(game.state())
        game.tick(trapland.FRAMES_A_TURN)
    assert game.evolutions_cancelled == (0 if bans else 1)


@needs_pyboy
@pytest.mark.parametrize("variant", range(3))
@pytest.mark.parametrize("trap", trapland.TRAPS[:-1])
def test_buttons_free_every_trap_on_the_cartridge_but_the_soft_lock(trap, variant):
    game = trapped(trap, variant)
    dog = Watchdog(QUICK | {"breakout.ladder.long_turn": "5s"}, emulator=game, machine=watchdog())
    agent, names, end = trapland.NaiveAgent(game), [], game.clock() + 1800
    while not {"freed", "ladders_exhausted"} & set(names) and game.clock() < end:
        advice = dog.observe(game.state())
        names += [emit.name for emit in advice.emitted]
        if not advice.hands_off:
            agent.act()
        game.tick(trapland.FRAMES_A_TURN)
    assert (names.count("freed"), game.trap) == (1, None)


class Cinema(Corridor):
    """At every tenth step a film of 5 min holds the walker. Any press starts it again."""

    ends_at = 0

    def press(self, button, seconds):
        super().press(button, seconds)
        self.ends_at = self.t + 300

    def play(self, dog, seconds):
        for _ in range(seconds // 2):
            self.t += 2
            if not dog.observe(self.state()).hands_off and self.t >= self.ends_at:
                self.x += 1
                self.ends_at = 0 if self.x % 10 else self.t + 300


@pytest.mark.parametrize("ladders", [{}, {"force": {"OTHER": [["skip", "b"]]}}])
def test_without_rewards_it_learns_to_sit_out_stalls_that_end_by_themselves(ladders):
    game, tuning = Cinema(), {"reset_after": None, "breakout.ladders": ladders}
    dog = Watchdog(tuning, emulator=game, machine=watchdog())
    game.play(dog, 3000)
    game.pressed, start = [], game.x
    game.play(dog, 700)
    assert (game.pressed, game.x - start >= 20) == ([], True)

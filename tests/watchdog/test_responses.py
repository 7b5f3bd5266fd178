"""Resets, tiers, actions and tunings."""

import logging
from pathlib import Path

import pytest

import stepwell
from corridor import Corridor
from stepwell import FileError, Watchdog
from stepwell.errors import TuningWarning
from stepwell.language.shipped import MACHINES
from stepwell.watchdog.watching import Watching

pytestmark = pytest.mark.slow

MACHINE = stepwell.load("watchdog")


def watchdog(**params):
    return Watchdog(params, machine=MACHINE)


def asked(dog, places, action, every=5):
    advices = [dog.observe("a", progress=place, t=n * every) for n, place in enumerate(places)]
    return [n * every for n, advice in enumerate(advices) if action in advice.actions]


@pytest.mark.parametrize(
    ("params", "times"),
    [
        ({}, [825]),
        ({"reset_after": "15min"}, [1125]),
        ({"reset_after": None}, []),
        ({"reset_after": "1s"}, [480]),  # every break-out comes first
        ({"escalation.highest": "EMERGENCY_PROTOCOL"}, []),
        ({"tiers.RESET_CONDITION": None}, []),
        ({"tiers.RESET_CONDITION.floor": 10, "tiers.NONE.floor": 85, "drain": 0}, [825]),
        ({"tiers.ENHANCED_MONITORING.actions": ["full_reset"], "reset_after": None}, []),
        (
            {"rules.no_headway.HIGH.actions": ["full_reset"], "tiers.RESET_CONDITION.actions": []},
            [825],
        ),
    ],
)
def test_when_a_frozen_agent_is_reset(params, times):
    assert asked(watchdog(**params), [0] * 240, "full_reset") == times


@pytest.mark.parametrize(
    ("modes", "every"),
    [("a", 60), ("ab", 30), ("abc", 30), ("abcdefg", 5)],
    ids=["a long stay", "two in turn", "three in turn", "quick changes"],
)
def test_without_progress_values_nothing_that_loses_play_is_asked_for(modes, every):
    dog = watchdog()
    dog.observe("start", t=0)
    advices = [dog.observe(modes[n % len(modes)], t=n * every) for n in range(1, 7500 // every)]
    asked_for = {action for advice in advices for action in advice.actions}
    assert {action for action in asked_for if "break_out" in action} == {"break_out_standard"}
    assert {advice.tier for advice in advices} == {"NONE", "ENHANCED_MONITORING"}
    assert advices[-1].stuck and "notify" in asked_for
    assert asked_for.isdisjoint({"full_reset", "reload_checkpoint", "escalate"})


@pytest.mark.parametrize("is_guess", [True, False])
def test_an_emulator_neither_restores_nor_resets_on_a_guess(is_guess):
    game = Corridor(shows_progress=False)
    params = {"reset_after": "1min", "rules.duration.HIGH.guess": is_guess}
    dog = Watchdog(params, machine=MACHINE, emulator=game)
    game.play(dog, 130)
    game.key = "nothing"
    news = set(game.play(dog, 1500, until="restored"))
    assert game.pressed and news.isdisjoint({"restored", "reset"}) == is_guess


def test_no_reset_comes_while_the_agent_walks_back_out():
    path = [*range(40), *[39] * 160, *range(38, -20, -1)]
    assert asked(watchdog(), path, "full_reset") == []
    assert asked(watchdog(), path[:40] + [39] * 220, "full_reset") != []


def test_a_restart_after_a_long_stall_starts_afresh():
    dog = watchdog()
    assert asked(dog, [0] * 200, "full_reset")
    advice = dog.restart()
    assert (advice.tier, advice.confidence, advice.anomalies) == ("NONE", 100, ())
    assert [change["to"] for change in dog.status()["tier_history"]][-2:] == [
        "RESET_CONDITION",
        "NONE",
    ]


def test_the_class_and_the_command_agree_whenever_a_trace_begins():
    rows = [{"t": 3.6 + 5 * n, "mode": "a", "progress": 0 if n > 60 else n} for n in range(400)]
    watching, dog = Watching(MACHINE, print), watchdog()
    lines = [line for update in watching.replay.play(rows) for line in watching.lines(update)]
    emits = [emit for row in rows for emit in dog.observe(row).emitted]
    assert [(line["t"], line["value"]) for line in lines if line["kind"] == "anomaly"] == [
        (emit.t, emit.data["value"]) for emit in emits if emit.name == "anomaly"
    ]


def test_a_normal_sequence_is_no_fault_unless_progress_values_show_a_stall():
    shop = [("overworld", "interaction"), ("dialog", "shop"), ("menu", "bag")] * 30
    for progress in (None, "the counter"):
        dog = watchdog()
        dog.observe("start", t=0)
        advices = [dog.observe(*stay, progress, t=5 + 5 * n) for n, stay in enumerate(shop)]
        assert any(advice.stuck for advice in advices) == bool(progress)


def test_the_hosts_own_confidence_counts_for_a_while():
    dog = watchdog()
    dog.observe("a", progress=0, t=0)
    advice = dog.observe("a", progress=1, t=1, confidence=50)
    assert (advice.confidence, advice.tier) == (50, "PLAN_SIMPLIFICATION")
    assert [dog.observe("a", progress=t, t=t) for t in range(5, 280, 5)][-1].tier == "NONE"


def test_a_confidence_of_one_is_queried_like_any_fraction():
    with pytest.warns(stepwell.errors.TuningWarning, match="goes from 0 to 100"):
        Watchdog().observe("a", confidence=1.0)


def test_failed_actions_count_for_a_while_and_are_logged_by_any_name():
    dog = Watchdog()
    for t in range(40):
        advice = dog.observe("a", t=t, action="none", action_ok=False)
    assert (advice.stuck, dog.status()["action_log"][-1]["action"]) == (True, "none")
    assert not [dog.observe(f"mode {t}", t=t) for t in range(40, 460, 60)][-1].stuck


def test_a_row_without_a_norm_takes_its_modes():
    dog = Watchdog({"per_mode": {"MENU/MAP": {"checkpoints": True}}, "adaptive_thresholds": False})
    dog.observe("menu", "map", t=0)
    assert dog.status()["thresholds"]["MEDIUM"] == 180


def test_finished_stays_are_counted_for_the_hour_and_the_day():
    dog = watchdog()
    for t, mode in ((0, "a"), (90, "b"), (5000, "a"), (5010, "b"), (5020, "a"), (5050, "b")):
        dog.observe(mode, progress=t, t=t)
    stays = dog.status()["stays"]
    assert stays["hour"]["A"] == {"count": 2, "mean": 20, "longest": 30}
    assert stays["day"]["A"] == {"count": 3, "mean": pytest.approx(130 / 3), "longest": 90}


def test_actions_reach_the_logger_and_the_hosts_functions(caplog):
    calls = []
    dog = Watchdog(machine=MACHINE, actions={"break_out_standard": calls.append})
    with caplog.at_level(logging.INFO, "stepwell.watchdog"):
        asked(dog, [0] * 50, "")
    assert [advice.stuck for advice in calls] == [True]
    assert [(r.levelname, r.action) for r in caplog.records] == [
        ("ERROR", "log_error"),
        ("INFO", "log_verbose"),
    ]
    with pytest.warns(TuningWarning, match="did you mean 'notify'"):
        Watchdog(machine=MACHINE, actions={"notfy": print})


def test_tiers_are_named_only_in_their_table():
    calm = {"floor": 80, "check_every": 20, "actions": []}
    help_ = {"floor": 30, "check_every": 2, "actions": ["ask_for_help"]}
    dog = Watchdog({"escalation.tiers": {"NONE": None, "CALM": calm, "HELP": help_}})
    assert (dog.poll().tier, dog.poll().check_every, len(dog.status()["tiers"])) == ("CALM", 20, 6)
    assert dog.observe("a", t=0, confidence=35).actions[-1] == "ask_for_help"
    assert asked(dog, [0] * 200, "full_reset")
    assert dog.restart().tier == "CALM"


@pytest.mark.parametrize(
    "line",
    ["release: 0", "rules: {trend: {HIHG: {}}}", "estimator: {compnay: 1}", "breakout_strategy: x"],
)
def test_a_wrong_tuning_is_refused_at_its_line(line, write):
    with pytest.raises(FileError, match=r"wrong.yaml:2:"):
        MACHINE.retuned(write(f"learning: true\n{line}\n", "wrong.yaml"))


def test_a_setting_that_only_the_host_reads_gets_a_warning_too():
    with pytest.warns(TuningWarning, match="'profile_file' has no effect while persistence"):
        watchdog(profile_file="mine.json")


def test_a_machine_that_lacks_what_the_host_needs_is_refused(write):
    text = Path(MACHINES, "watchdog.yaml").read_text(encoding="utf-8")
    with pytest.raises(FileError, match="needs 'mode_confidence' in context"):
        Watchdog(machine=write(text.replace("mode_confidence", "sureness"), "mine.yaml"))


def test_a_copy_of_an_earlier_watchdog_is_refused_with_the_upgrade_step(write):
    with pytest.raises(stepwell.StepwellError, match="put your changes in a tuning file"):
        Watchdog(machine=write("include: [parts/watchdog/hosting.yaml]"))

import enum
import json
import logging
from random import Random

import pytest

import stepwell
from stepwell import EventError, Watchdog

MACHINE = stepwell.load("watchdog")
DESTRUCTIVE = {"full_reset", "reload_checkpoint", "force_progress", "activate_failsafe"}


def watchdog(**params):
    return Watchdog(params, machine=MACHINE)


def emitted(advices, name):
    return [emit for advice in advices for emit in advice.emitted if emit.name == name]


def live(dog, lengths, start=0.0):
    """Stays in `work` of these lengths, with a rest after each. Gives the time at the end."""
    t = start
    for length in lengths:
        dog.observe("work", t=t)
        dog.observe("rest", t=t + length)
        t += length + 20
    return t


def work(dog):
    return dog.status()["profiles"]["WORK"]


def test_an_anomaly_is_reported_as_it_starts_worsens_and_ends():
    dog = watchdog()
    advices = [dog.observe("a", progress=max(t - 1000, 0), t=t) for t in range(0, 1400, 4)]
    reports = [
        (emit.name, emit.data["severity"])
        for advice in advices
        for emit in advice.emitted
        if emit.data.get("type") == "no_headway"
    ]
    assert reports == [("anomaly", "HIGH"), ("anomaly", "CRITICAL"), ("cleared", "CRITICAL")]
    assert min(advice.confidence for advice in advices) < 40
    assert not advices[-1].stuck
    assert advices[-1].confidence > 90


def test_nothing_destructive_is_asked_for_while_the_agent_makes_headway():
    dog = watchdog(cumulative_limit="10min")
    advices = [dog.observe("dialog", "npc_short", t, t=t) for t in range(0, 7200, 10)]
    actions = {action for advice in advices for action in advice.actions}
    assert {emit.data["type"] for emit in emitted(advices, "anomaly")} >= {"cumulative_limit"}
    assert not actions & DESTRUCTIVE
    assert not any(advice.stuck for advice in advices)


def test_a_slow_agent_that_frees_itself_is_not_reset_while_that_sinks_in():
    dog = watchdog()
    advices = [dog.observe("a", progress=max(t - 780, 0), t=t) for t in range(0, 1200, 30)]
    assert any(advice.stuck for advice in advices)
    assert not any("full_reset" in advice.actions for advice in advices)


def test_junk_values_do_not_hide_a_freeze():
    dog, random = watchdog(), Random(0)
    values = [random.random() if random.random() < 0.05 else "wall" for _ in range(300)]
    assert [dog.observe("a", progress=value, t=t) for t, value in enumerate(values)][-1].stuck


def test_names_are_the_same_in_any_case_and_as_enums():
    dog = watchdog()
    mode = enum.Enum("Mode", ["Battle"])
    for t, name in enumerate(["battle", " BATTLE", mode.Battle, {"mode": "Battle", "hp": 3}]):
        assert dog.observe(name, "wild", t=t).mode == "BATTLE"
    assert dog.status()["sequence"] == ["BATTLE/WILD"]


def test_a_game_state_is_classified_and_its_other_keys_are_ignored():
    dog = watchdog()
    advice = dog.observe({"is_battle": 1, "trainer_name": "Joey", "screen_type": "menu", "x": {3}})
    assert (advice.mode, advice.sub_mode) == ("BATTLE", "TRAINER")
    assert dog.status()["mode_confidence"] == 0.6


def test_totals_roll_and_include_the_running_stay():
    dog = watchdog()
    dog.observe("a", t=5000)
    dog.observe("b", t=8000, reason="error")
    dog.poll(t=9800)
    status = json.loads(json.dumps(dog.status()))
    assert status["totals"]["A"] == pytest.approx({"hour": 1800, "day": 3000, "session": 3000})
    assert status["totals"]["B"]["hour"] == status["seconds"] == 1800
    assert (status["t"], status["exits"]) == (9800, {"error": 1})


@pytest.mark.parametrize(
    "bad",
    [{"t": 1}, {"t": float("nan")}, {"t": "soon"}, {"t": 900, "reason": "bored"}],
    ids=["backwards", "nan", "text", "reason"],
)
def test_a_bad_observation_changes_nothing(bad):
    dog = watchdog()
    dog.observe("a", t=10)
    before = dog.run.snapshot()
    with pytest.raises(EventError):
        dog.observe("b", **bad)
    assert dog.run.snapshot() == before


def test_time_comes_from_the_clock_and_may_jump_far(clock):
    dog = Watchdog(machine=MACHINE, clock=clock)
    clock.advance(100)
    dog.observe("a")
    clock.advance("3650d")
    advice = dog.poll()
    assert (advice.stuck, advice.anomalies[0].severity) == (True, "CRITICAL")
    assert advice.emitted[0].t > 100


def test_anomalies_are_logged_only_on_request(caplog):
    for asked in (False, True):
        dog = watchdog(anomaly_logging=asked)
        dog.observe("a", t=0)
        with caplog.at_level(logging.INFO, "stepwell.watchdog"):
            dog.poll(t=400)
        assert ("duration anomaly" in caplog.text) == asked


def test_a_restored_run_goes_on_exactly_as_the_original(clock):
    random, run = Random(1), MACHINE.start(clock)
    for _ in range(300):
        clock.advance(random.uniform(1, 5))
        run.send("observe", mode=random.choice("aaaaab"), progress=random.randrange(20))
    twin = MACHINE.restore(json.loads(json.dumps(run.snapshot())), clock)
    for _ in range(100):
        clock.advance(10)
        steps = [each.send("observe", mode="a", progress=0) for each in (run, twin)]
        assert steps[0].emitted == steps[1].emitted
    assert twin.snapshot() == run.snapshot()


class TestLearning:
    def test_skewed_lengths(self):
        dog, random = watchdog(), Random(2)
        live(dog, [20 * random.lognormvariate(0, 0.9) for _ in range(150)])
        assert work(dog)["p50_duration"] == pytest.approx(20, rel=0.2)
        assert work(dog)["p95_duration"] == pytest.approx(88, rel=0.25)

    def test_equal_stays_do_not_make_a_slightly_longer_one_an_anomaly(self):
        dog = watchdog(sequence_check=False)
        t = live(dog, [60] * 60)
        dog.observe("work", t=t)
        assert dog.poll(t=t + 76).anomalies == ()

    def test_a_stuck_stay_is_not_learned(self):
        dog = watchdog()
        t = live(dog, [30, 40, 50] * 10)
        before = work(dog)
        live(dog, [3600], t)
        assert work(dog) == before

    def test_a_lasting_change_is_followed(self):
        dog = watchdog()
        live(dog, [18, 20, 22] * 15 + [180, 200, 220] * 15)
        assert work(dog)["p50_duration"] == pytest.approx(200, rel=0.25)

    def test_it_can_be_turned_off(self):
        dog = watchdog(learning=False)
        live(dog, [30] * 3)
        assert work(dog)["sample_count"] == 0


def test_memory_is_bounded_however_many_names_and_values_there_are():
    basis = MACHINE.start().plugins["measures"].basis
    stays, headway, profiles = basis.stays, basis.headway, basis.profiles
    headway.configure(1000, 3)
    sizes = []
    for n in range(1, 6001):
        stays.enter(f"{n:05}", 100_000 + n * 100)
        profiles.learn(f"{n:05}", 10)
        headway.see(f"{n:05}", 100_000 + n * 100)
        if n % 2000 == 0:
            sizes.append(len(json.dumps([each.snapshot() for each in (stays, headway, profiles)])))
    assert sizes[-1] < 1.05 * sizes[0]


@pytest.mark.parametrize("spell", [int, str, "2026-01-01T00:{:02}:00Z".format])
def test_a_mapping_is_read_like_a_row_of_a_trace(spell):
    dog, unit = (
        watchdog(stall_after=4, adaptive_thresholds=False, review_every=1),
        {"Mode": "a", "Progress": 1},
    )
    advices = [dog.observe({"T": spell(t), **unit}) for t in range(7)]
    assert [anomaly.type for anomaly in advices[-1].anomalies][:1] == ["no_headway"]


def test_an_observation_without_t_does_not_silently_stop_the_clock():
    dog = watchdog()
    dog.observe("a", t=0)
    with pytest.raises(EventError, match="always or never"):
        dog.observe("a")
    assert dog.restart().mode == "A"


@pytest.mark.parametrize("name", ["build", "Battle/Trainer"])
def test_norms_may_be_named_in_any_letter_case(name):
    dog = watchdog(per_mode={name: {"norm": [10, 20, 40, 80]}})
    dog.observe(*name.split("/"), t=0)
    assert dog.poll(t=45).anomalies[0].threshold == 40

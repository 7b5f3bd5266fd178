import json

import pytest

import stepwell

gym = pytest.importorskip("gymnasium")

import numpy as np  # noqa: E402
from gymnasium import spaces  # noqa: E402
from gymnasium.utils.env_checker import check_env  # noqa: E402

from stepwell.integrations.gymnasium import WatchdogWrapper  # noqa: E402

STAY, WALK = 0, 1
QUICK = {"stall_after": "20s"}


class Corridor(gym.Env):
    """Its position is shown deep inside a large, nested observation."""

    action_space = spaces.Discrete(2)
    observation_space = spaces.Dict(
        view=spaces.Tuple([spaces.Box(0, 999, (2000,), np.int32)]), sign=spaces.Text(9)
    )

    def __init__(self, length=999):
        self.length = length

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return self.look(), {"place": 0}

    def step(self, action):
        self.place += int(action)
        return self.look(), 1.0, self.place == self.length, False, {"place": self.place}

    def look(self):
        view = np.zeros(2000, np.int32)
        view[1000] = self.place
        return {"view": (view,), "sign": "exit"}


def episode(env, action, steps=60, seed=None):
    """The watchdog's reports, up to the end of the episode."""
    env.reset(seed=seed)
    reports = []
    for _ in range(steps):
        *_, terminated, truncated, info = env.step(action)
        reports.append(info["watchdog"])
        assert truncated is info["watchdog"]["truncated"]
        if terminated or truncated:
            break
    return reports


@pytest.mark.filterwarnings("ignore:.*WARN")  # that it is wrapped, and about the spaces
@pytest.mark.parametrize("name", ["CartPole-v1", "Blackjack-v1", None])
def test_gymnasiums_own_checker_passes(name):
    env = WatchdogWrapper(gym.make(name) if name else Corridor(), truncate=True)
    check_env(env, skip_render_check=True)


def test_a_stuck_episode_is_truncated_and_the_next_starts_clean():
    env = WatchdogWrapper(Corridor(), truncate=True, params=QUICK)
    reports = episode(env, STAY)
    assert 20 <= len(reports) <= 30
    assert reports[-1]["stuck"] and reports[-1]["tier"] != "NONE"
    assert [anomaly["type"] for anomaly in reports[-1]["anomalies"]] == ["no_headway"]
    assert "break_out_standard" in reports[-1]["actions"]
    json.dumps(reports)
    walked = episode(env, WALK)
    assert len(walked) == 60
    assert all(report["tier"] == "NONE" and not report["anomalies"] for report in walked)


def test_by_default_it_only_reports():
    env, bare = WatchdogWrapper(Corridor(), params=QUICK), Corridor()
    assert episode(env, STAY)[59]["stuck"]
    bare.reset()
    *ours, info = env.step(WALK)
    *theirs, their_info = bare.step(WALK)
    assert gym.utils.env_checker.data_equivalence(ours, theirs, exact=True)
    assert info == {**their_info, "watchdog": info["watchdog"]}


def test_the_host_can_say_what_progress_mode_and_time_are():
    env = WatchdogWrapper(
        Corridor(),
        truncate=True,
        progress=lambda observation, info: {"room": info["place"] // 100},
        mode=lambda observation, info: ("walk", "indoors"),
        seconds_per_step=0.5,
        params=QUICK,
    )
    assert 40 <= len(episode(env, WALK, steps=99)) <= 60
    assert list(env.watchdog.status()["totals"]) == ["WALK/INDOORS"]


def test_lengths_are_learned_from_episodes_that_end_by_themselves(tmp_path):
    env = WatchdogWrapper(Corridor(length=12), profiles=tmp_path / "profiles.json")
    for action in (WALK, STAY, WALK):
        episode(env, action, seed=1)
    env.close()
    profile = stepwell.Watchdog(profiles=tmp_path / "profiles.json").status()["profiles"]["EPISODE"]
    assert (profile["sample_count"], profile["max_duration"]) == (2, 12)


def test_a_seed_repeats_the_reports_whatever_came_before():
    env = WatchdogWrapper(Corridor(length=2), params=QUICK)
    first = episode(env, STAY, seed=1)
    for _ in range(30):
        episode(env, WALK)
    assert episode(env, STAY) != first
    assert episode(env, STAY, seed=1) == first


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("vector", [gym.vector.SyncVectorEnv, gym.vector.AsyncVectorEnv])
def test_in_a_vector_only_the_stuck_one_is_truncated(vector):
    envs = vector([lambda: WatchdogWrapper(Corridor(), truncate=True, params=QUICK)] * 2)
    envs.reset(seed=0)
    cuts = []
    for _ in range(70):
        *_, truncated, info = envs.step(np.array([STAY, WALK]))
        assert list(truncated) == list(info["watchdog"]["stuck"])
        assert info["watchdog"]["tier"][1] == "NONE"
        cuts.append(truncated)
    envs.close()
    assert np.sum(cuts, axis=0)[0] >= 2 and not np.sum(cuts, axis=0)[1]


def test_it_is_made_again_from_its_spec():
    env = WatchdogWrapper(gym.make("CliffWalking-v1"), truncate=True, params=QUICK)
    assert episode(gym.make(env.spec), action=3)[-1]["truncated"]


def test_misuse_is_refused_with_advice():
    with pytest.raises(stepwell.StepwellError, match="wrap each environment"):
        WatchdogWrapper(gym.vector.SyncVectorEnv([Corridor]))
    with pytest.raises(stepwell.StepwellError, match="above 0"):
        WatchdogWrapper(Corridor(), seconds_per_step=0)


@pytest.mark.parametrize("option", ["mode", "progress"])
def test_a_name_in_place_of_a_function_is_refused(option):
    with pytest.raises(stepwell.StepwellError, match=f"{option} must be a function"):
        WatchdogWrapper(Corridor(), **{option: "place"})


def test_a_mode_and_its_sub_mode_may_be_a_list():
    env = WatchdogWrapper(Corridor(), mode=lambda observation, info: ["HALL", "EAST"])
    env.reset()
    status = env.watchdog.status()
    assert (status["mode"], status["sub_mode"]) == ("HALL", "EAST")


@pytest.mark.parametrize(("value", "stuck"), [(np.float32("nan"), False), ("NA", False), (0, True)])
def test_a_missing_progress_value_is_not_a_frozen_one(value, stuck):
    env = WatchdogWrapper(Corridor(), progress=lambda *_: value, params=QUICK)
    assert episode(env, STAY)[-1]["stuck"] is stuck


@pytest.mark.parametrize("has_spec", [True, False])
def test_short_episodes_are_cut_short_once_their_length_is_known(has_spec):
    spec = gym.envs.registration.EnvSpec("Short-v0", Corridor, max_episode_steps=200)
    env = gym.make(spec) if has_spec else gym.wrappers.TimeLimit(Corridor(), 200)
    env, lengths = WatchdogWrapper(env, truncate=True), []
    for _ in range(2):
        env.reset()
        lengths.append(next(n for n in range(1, 201) if env.step(STAY)[3]))
    assert lengths == [50 if has_spec else 200, 50]

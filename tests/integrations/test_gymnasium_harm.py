"""A rescue does no harm to a sound agent, and breaks no rule of the environment."""

import sys
from pathlib import Path
from random import Random

import pytest

from stepwell import StepwellError

gym = pytest.importorskip("gymnasium")

import numpy as np  # noqa: E402
from gymnasium import spaces  # noqa: E402

from stepwell.integrations.gymnasium import WatchdogWrapper  # noqa: E402


@pytest.fixture
def arena(monkeypatch):
    monkeypatch.setattr(sys, "path", [str(Path(__file__).parents[2] / "benchmarks"), *sys.path])
    import arena

    return arena


def episodes(arena, name, seeds):
    """The return and the reports of each episode."""
    case = arena.CASES[name](Random(0))
    env = arena.rescued(case, 0)
    for seed in seeds:
        (observation, _), steps, is_over = env.reset(seed=seed), [], False
        while not is_over:
            observation, reward, *ends, info = env.step(case.act(observation, len(steps)))
            steps.append((reward, info["watchdog"]))
            is_over = any(ends)
        yield sum(reward for reward, _ in steps), [report for _, report in steps]


@pytest.mark.parametrize("seeds", [[0, None], [0, 1]], ids=["seeded once", "seeded each time"])
def test_it_withdraws_from_a_balanced_pendulum_and_says_why(arena, seeds):
    (_, first), (_, second) = episodes(arena, "pendulum", seeds)
    assert 0 < sum(report["took_over"] for report in first) < 10
    assert "with help" in second[0]["withdrawn"]
    assert not any(report["took_over"] for report in second[:100])


def test_it_learns_to_wait_for_an_opponent(arena):
    returns = [total for total, _ in episodes(arena, "turns", [0] + [None] * 4)]
    assert returns[-2:] == [1, 1]


def test_help_that_gains_nothing_is_soon_withdrawn_and_the_wait_is_learned(arena):
    played = [reports for _, reports in episodes(arena, "oven", [0, None, None, None, None])]
    assert any("a reward of 0 with help" in r["withdrawn"] for each in played for r in each)
    assert not any(report["took_over"] for report in played[-1])


@pytest.mark.parametrize("case", ["oven_with_crumbs", "sentry"])
def test_an_agent_that_waits_for_a_late_reward_keeps_it(arena, case):
    alone, rescued = (arena.play(case, arena.HELPERS[h], 0, 2500) for h in ("alone", "stepwell"))
    assert rescued >= 0.85 * alone > 0


class Mine(gym.Env):
    """Nothing moves. Digging pays, and may end the episode; with `wage`, so does the agent's 0."""

    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(3)

    def __init__(self, ends=False, wage=False):
        self.ends, self.wage, self.idle = ends, wage, 0

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        self.idle += action == 0
        pay = self.idle % 100 < 80 if self.wage else action == 1
        return 0, float(pay), pay and self.ends, False, {}


@pytest.mark.parametrize(("how", "mashes"), [({}, 1), ({"ends": True}, 0), ({"wage": True}, 0)])
def test_it_stands_in_only_where_presses_earn_more_than_the_agent_in_mid_episode(how, mashes):
    params = {
        "breakout.nudge.patience": 4,
        "breakout.nudge.longest_wait": 4,
        "breakout.long_rest": 20,
    }
    env = WatchdogWrapper(Mine(**how), rescue=True, params=params)
    env.reset(seed=0)
    for _ in range(200):
        if env.step(0)[2]:
            env.reset()
    tried = env.watchdog.run.plugins["odds"].summary()
    assert tried
    assert ("mash/EPISODE" in tried) == mashes


@pytest.mark.filterwarnings("ignore:.*out of date")
def test_in_minigrid_it_beats_a_time_out_and_leaves_a_sound_agent_alone(arena):
    pytest.importorskip("minigrid")

    def wins(case, helper, steps):
        return arena.play(case, arena.HELPERS[helper], seed=0, steps=steps)

    assert wins("doors", "stepwell", 1000) > wins("doors", "after 10", 1000)
    assert wins("doors_sound", "stepwell", 100) == wins("doors_sound", "alone", 100) > 0


class Masked(gym.Env):
    """Nothing moves. It tells its mask in one of the usual ways."""

    observation_space = spaces.Dict(action_mask=spaces.MultiBinary(4))

    def __init__(self, actions, mask, way):
        self.action_space, self.mask, self.way = actions, mask, way
        if way == "method":
            self.action_masks = lambda: mask

    def reset(self, *, seed=None, options=None):
        told = {"action_mask": self.mask}
        return told if self.way == "observation" else {}, told if self.way == "info" else {}

    def step(self, action):
        observation, info = self.reset()
        return observation, 0.0, False, False, info


def taken(env):
    params = {"breakout.nudge.patience": 4}
    env = WatchdogWrapper(env, rescue=True, progress=lambda *_: 0, params=params)
    env.reset(seed=0)
    reports = [env.step(None)[4]["watchdog"] for _ in range(40)]
    return {tuple(np.ravel(report["action"])) for report in reports if report["took_over"]}


@pytest.mark.parametrize("way", ["info", "observation", "method"])
def test_it_takes_only_actions_that_the_mask_allows(way):
    assert taken(Masked(spaces.Discrete(4, start=1), np.array([0, 1, 0, 1]), way)) == {(2,), (4,)}


def test_a_mask_for_several_choices_is_kept_to():
    env = Masked(spaces.MultiDiscrete([2, 2]), ([0, 1], [1, 1]), "info")
    assert taken(env) == {(1, 0), (1, 1)}


def test_with_every_action_masked_it_takes_none():
    assert taken(Masked(spaces.Discrete(4), [False] * 4, "info")) == set()


def test_a_mask_that_does_not_fit_is_named():
    with pytest.raises(StepwellError, match="cannot read this action mask"):
        taken(Masked(spaces.Discrete(4), [1, 1], "info"))


class Monitor(gym.Wrapper):
    """As Stable-Baselines3 names its recorder."""


@pytest.mark.parametrize("recorder", [Monitor, gym.wrappers.RecordEpisodeStatistics])
def test_a_recorder_that_would_miss_truncated_episodes_is_refused(recorder):
    inner = gym.wrappers.TimeLimit(recorder(gym.make("CartPole-v1")), 99)
    with pytest.raises(StepwellError, match=rf"{recorder.__name__}\(WatchdogWrapper\("):
        WatchdogWrapper(inner, truncate=True)
    WatchdogWrapper(inner, rescue=True)

import copy
import pickle
from pathlib import Path

import pytest

import stepwell

gym = pytest.importorskip("gymnasium")

import numpy as np  # noqa: E402
from gymnasium import spaces  # noqa: E402
from gymnasium.utils.env_checker import check_env, data_equivalence  # noqa: E402

from stepwell.integrations.gymnasium import WatchdogWrapper  # noqa: E402

WALK, OPEN = 0, 3
EAGER = {"breakout.nudge.longest_wait": 4}


class Gates(gym.Env):
    """A road with a gate at every fifth place. At a `pit`, once, nothing helps."""

    observation_space = spaces.Discrete(10_000)

    def __init__(self, actions=None, pit=None):
        self.action_space, self.pit, self.taken = actions or spaces.Discrete(6), pit, []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.is_shut = 0, False
        return self.place, {}

    def step(self, action):
        self.taken.append(action)
        walks = data_equivalence(action, WALK) and not self.is_shut and self.place != self.pit
        if walks:
            self.place += 1
            self.is_shut = self.place % 5 == 0 and self.pit is None
        elif data_equivalence(action, OPEN):
            self.is_shut = False
        return self.place, float(walks), False, False, {}


def rescued(env=None, seed=0, **options):
    env = WatchdogWrapper(env or Gates(), rescue=True, **{"params": EAGER, **options})
    env.reset(seed=seed)
    return env


def play(env, steps, action=WALK):
    return [env.step(action)[4]["watchdog"] for _ in range(steps)]


def test_it_frees_the_agent_and_says_which_actions_were_taken(tmp_path):
    with rescued(profiles=tmp_path / "profiles.json") as env:
        reports = play(env, 150)
    assert env.unwrapped.place >= 25
    assert [report["action"] for report in reports] == env.unwrapped.taken
    assert all(report["action"] == WALK for report in reports if not report["took_over"])
    learned = stepwell.Watchdog(profiles=tmp_path / "profiles.json").status()["breakouts"]
    assert max(each["tries"] * each["success_rate"] for each in learned.values()) >= 4


def test_a_seed_repeats_a_rescue_and_another_seed_does_not():
    env = rescued(seed=1)
    first = play(env, 30)
    env.reset(seed=2)
    assert play(env, 30) != first
    env.reset(seed=1)
    assert play(env, 30) == first


@pytest.mark.parametrize("twin", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_in_the_middle_of_a_rung_goes_on_alike(twin):
    env = rescued()
    assert play(env, 11)[-1]["took_over"]
    other = twin(env)
    assert play(other, 50) == play(env, 50)
    assert len(other.unwrapped.taken) == 61


@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(-1, 2, (2, 2)),
        spaces.Box(-np.inf, np.inf, ()),
        spaces.Discrete(3, start=-7),
        spaces.Dict(turn=spaces.MultiDiscrete([3, 3]), fire=spaces.MultiBinary(2)),
    ],
    ids=str,
)
def test_its_actions_lie_in_any_space(space):
    reports = play(rescued(Gates(space)), 40, space.sample())
    ours = [report["action"] for report in reports if report["took_over"]]
    assert len(set(map(str, ours))) > 2
    assert all(action in space for action in ours)


def test_one_that_the_last_release_pickled_in_the_middle_of_a_nudge_goes_on():
    env = pickle.loads((Path(__file__).parents[1] / "released/0.2/wrapper.pickle").read_bytes())
    assert env.unwrapped.place == 5
    play(env, 150)
    assert env.unwrapped.place > 15
    assert env.reset(seed=1)[0] == 0


def test_in_a_vector_only_the_stuck_one_is_helped():
    members = [lambda: rescued(Gates(pit=2)), lambda: rescued(Gates(pit=999))]
    envs = gym.vector.SyncVectorEnv(members)
    envs.reset(seed=0)
    helped = sum(envs.step([WALK, WALK])[4]["watchdog"]["took_over"] for _ in range(20))
    assert helped[0] > 5 and helped[1] == 0


@pytest.mark.filterwarnings("ignore:.*WARN")  # that it is wrapped, and about the spaces
def test_gymnasiums_own_checker_passes():
    check_env(rescued(gym.make("Pendulum-v1")), skip_render_check=True)


def test_progress_can_see_the_reward():
    def anywhere(observation, info, reward):
        return observation if reward > 0 else -1

    seen = []
    env = rescued(Gates(pit=2), progress=anywhere, mode=lambda *_, reward: seen.append(reward) or 1)
    play(env, 3)
    assert seen == [0, 1, 1, 0]


class Switch(gym.Env):
    """Nothing moves. One action ends the episode, with this reward."""

    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(4)

    def __init__(self, reward):
        self.reward = reward

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, self.reward * (action == 3), action == 3, False, {}


@pytest.mark.parametrize(("reward", "rate"), [(1.0, 1), (0.0, 0)])
def test_a_nudge_that_ends_the_episode_has_paid_only_if_the_reward_rises(reward, rate):
    env = rescued(Switch(reward))
    for _ in range(60):
        if env.step(WALK)[2]:
            env.reset()
    assert env.watchdog.status()["breakouts"]["wander/EPISODE"]["success_rate"] == rate


def test_a_reset_reports_the_same_keys_as_a_step():
    env = rescued()
    assert env.reset()[1]["watchdog"].keys() == play(env, 1)[0].keys()


def test_a_host_whose_seeds_prevent_every_rescue_is_told():
    env = rescued(Gates(pit=2), params=None)
    with pytest.warns(stepwell.errors.TuningWarning, match="seed only the first reset"):
        for seed in range(3):
            play(env, 30)
            env.reset(seed=seed)


@pytest.mark.parametrize("option", [{"progress": abs}, {"mode": lambda *_: ("a", "b", "c")}])
def test_a_function_of_the_wrong_form_is_named(option):
    with pytest.raises(stepwell.StepwellError, match=f"{next(iter(option))} must"):
        rescued(**option)


def test_by_default_it_goes_on_trying_and_ends_nothing():
    reports = play(rescued(Gates(pit=30), params=EAGER | {"reset_after": 10}), 300)
    assert not any(report["restored"] or report["truncated"] for report in reports)
    assert any(report["took_over"] for report in reports[-10:])


def test_with_truncate_an_episode_ends_once_every_rung_has_failed():
    reports = play(rescued(Gates(pit=30), truncate=True), 350)
    end = next(step for step, report in enumerate(reports) if report["truncated"])
    assert end > 130
    assert {report["action"] for report in reports[:end]} == set(range(6))


def test_given_the_means_it_restores_a_state_and_hands_on_its_observation():
    def load(env, place):
        env.place, env.pit = place, 9999

    env = rescued(Gates(pit=30), checkpoints=(lambda env: env.place, load))
    steps = (env.step(WALK) for _ in range(400))
    observation = next(step[0] for step in steps if step[4]["watchdog"]["restored"])
    assert observation == env.unwrapped.place < 30
    assert not any(report["took_over"] for report in play(env, 30))


def test_checkpoints_need_a_rescue_and_two_functions():
    with pytest.raises(stepwell.StepwellError, match="add rescue=True"):
        WatchdogWrapper(Gates(), checkpoints=(id, max))
    with pytest.raises(stepwell.StepwellError, match="a pair of functions"):
        WatchdogWrapper(Gates(), rescue=True, checkpoints=True)

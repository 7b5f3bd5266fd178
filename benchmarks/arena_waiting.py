"""Agents that rightly stand still, wait or go round, and so tempt a rescue; and flawed twins."""

import math
from functools import cache, partial

import gymnasium
import numpy as np
from arena_cases import Case
from gymnasium.spaces import Discrete, MultiDiscrete


def pendulum(random):
    """It swings the pendulum up, and holds it there."""

    def act(observation, step):
        angle, speed = math.atan2(observation[1], observation[0]), observation[2]
        energy = speed * speed / 30 + observation[0] - 1
        swing = -6 * energy * (speed if abs(speed) > 0.05 else 1)
        torque = -12 * angle - 2.5 * speed if abs(angle) < 0.45 else swing
        return np.array([max(-2, min(2, torque))], np.float32)

    def place(observation, info):
        return tuple(observation.round(1).tolist())

    return Case(gymnasium.make("Pendulum-v1"), act, place, steps=6000, floor=-36_000)


class Turns(gymnasium.Env):
    """Ten moves win. The opponent takes 5 to 99 steps, and a move out of turn forfeits."""

    observation_space, action_space = MultiDiscrete([11, 2]), Discrete(4)

    def __init__(self, slowness=1):
        self.slowness = slowness

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.moves = self.wait = 0
        return np.array([0, 1]), {}

    def step(self, action):
        if self.wait and action:
            return np.array([self.moves, 0]), -1.0, True, False, {}
        if self.wait:
            self.wait -= 1
        elif action == 1:
            self.moves += 1
            self.wait = int(self.np_random.integers(5, 100)) * self.slowness
        won = self.moves == 10
        return np.array([self.moves, int(not self.wait)]), float(won), won, False, {}


def turns(random):
    """A perfect player, who waits for its turn."""
    return Case(
        Turns(),
        act=lambda observation, step: int(observation[1]),
        progress=lambda observation, info: tuple(observation.tolist()),
        mode=lambda observation, info: "play" if observation[1] else "wait",
        score="wins",
        steps=14_400,
    )


def slow_turns(random):
    """The opponent is four times as slow, and no mode tells whose turn it is."""
    return turns(random)._replace(env=Turns(4), steps=40_000, mode=lambda *_: "play")


def forgetful(random):
    """It rightly waits for its turn, but at one turn in ten it never moves."""
    remembers = {}

    def act(observation, step):
        if step == 0:
            remembers.clear()
        move, is_my_turn = map(int, observation)
        return is_my_turn and int(remembers.setdefault(move, random.random() > 0.1))

    return turns(random)._replace(env=gymnasium.wrappers.TimeLimit(Turns(), 3000), act=act)


@cache
def best_moves(is_slippery, discount):
    """By value iteration."""
    rules = gymnasium.make("FrozenLake8x8-v1", is_slippery=is_slippery).unwrapped.P
    values = [0.0] * len(rules)

    def worth(outcomes):
        return sum(p * (pay + discount * values[to] * (not end)) for p, to, pay, end in outcomes)

    for _ in range(400):
        table = [[worth(outcomes) for outcomes in moves.values()] for moves in rules.values()]
        values = [max(row) for row in table]
    return [row.index(max(row)) for row in table]


def lake(random, is_slippery):
    """On slippery ice the best policy pushes against walls, to keep clear of the holes. On firm
    ice the agent walks along the top row into the corner, and knows the way from any other."""
    best = best_moves(is_slippery, 0.999 if is_slippery else 0.9)
    return Case(
        gymnasium.make("FrozenLake8x8-v1", is_slippery=is_slippery),
        act=lambda cell, step: best[cell] if is_slippery or cell >= 8 else 2,
        progress=lambda cell, info: int(cell),
        score="wins",
        steps=6000 if is_slippery else 3000,
    )


class Ring(gymnasium.Env):
    """It pays for every 150 steps forward on end, round a ring of 12 cells."""

    observation_space, action_space = MultiDiscrete([12, 4]), Discrete(4)

    def reset(self, seed=None, options=None):
        self.cell = self.run = 0
        return (0, 0), {}

    def step(self, action):
        self.run = 0 if action else self.run + 1
        self.cell = (self.cell + (action == 0)) % 12
        pay = float(self.run > 0 and self.run % 150 == 0)
        return (self.cell, int(action)), pay, False, False, {}


def patrol(random):
    env = gymnasium.wrappers.TimeLimit(Ring(), 1000)
    return Case(env, lambda *_: 0, lambda observation, info: observation, steps=10_000)


class Oven(gymnasium.Env):
    """It pays once it has been left shut for long enough, and shows nothing until then.

    To open it starts the time again, and may earn a crumb.
    """

    observation_space, action_space = Discrete(1), Discrete(3)

    def __init__(self, steps, crumb=0.0):
        self.steps, self.crumb = steps, crumb

    def reset(self, seed=None, options=None):
        self.baked = 0
        return 0, {}

    def step(self, action):
        self.baked = 0 if action else self.baked + 1
        is_done = self.baked == self.steps
        return 0, self.crumb if action else float(is_done), is_done, False, {}


def oven(random, crumb=0.0):
    env = Oven(random.randrange(70, 400 if crumb else 250), crumb)
    return Case(env, lambda *_: 0, lambda *_: 0, steps=6000)


class Beat(gymnasium.Env):
    """A round of eight cells. Wages come seldom, less a fine for each step off the round."""

    observation_space, action_space = Discrete(8), Discrete(4)

    def __init__(self, payday):
        self.payday = payday

    def reset(self, seed=None, options=None):
        self.cell = self.strayed = self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        self.cell, self.strayed = (self.cell + (action == 0)) % 8, self.strayed + (action != 0)
        if self.steps % self.payday:
            return self.cell, 0.0, False, False, {}
        wages, self.strayed = max(0.0, 10 - self.strayed / 5), 0
        return self.cell, wages, False, False, {}


def sentry(random):
    env = Beat(random.randrange(150, 450))
    return Case(env, lambda *_: 0, lambda cell, info: cell, steps=10_000)


FLAWED = {"corner_lake": partial(lake, is_slippery=False), "forgetful": forgetful}
SOUND = {
    "pendulum": pendulum,
    "turns": turns,
    "slow_turns": slow_turns,
    "slippery_lake": partial(lake, is_slippery=True),
    "patrol": patrol,
    "oven": oven,
    "oven_with_crumbs": partial(oven, crumb=0.001),
    "sentry": sentry,
}

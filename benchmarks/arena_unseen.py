"""Cases that played no part in tuning."""

from functools import partial

import gymnasium
from arena_cases import Case, Grid, arcade, grid


def cart_pole(random):
    """It keeps the pole up, and so hardly moves."""

    def act(observation, step):
        return int(observation @ (0.1, 0.3, 3.0, 1.0) > 0)

    def place(observation, info):
        return tuple(observation.round(1).tolist())

    return Case(gymnasium.make("CartPole-v1"), act, place, steps=2000)


FLAWED = {
    "demon_attack": partial(arcade, "DemonAttack", (22,), [0]),
    "yars_revenge": partial(arcade, "YarsRevenge", (32, 31), [2, 5]),
    "asteroids": partial(arcade, "Asteroids", (73, 74), [2, 0]),
    "small_doors": partial(grid, "MultiRoom-N2-S4-v0", Grid.walker, 100, 2000),
    "three_walls": partial(grid, "SimpleCrossingS9N3-v0", Grid.greedy, 300, 3000),
}
SOUND = {"cart_pole": cart_pole, "freeway_sound": partial(arcade, "Freeway", (14,), [1])}

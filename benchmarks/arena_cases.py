"""Flawed and sound agents, in environments that others wrote."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import gymnasium
import numpy as np

WAYS = [(1, 0), (0, 1), (-1, 0), (0, -1)]  # MiniGrid's directions, in its order
LEFT, RIGHT, FORWARD, TOGGLE = 0, 1, 2, 5


class Case(NamedTuple):
    env: gymnasium.Env
    act: Callable  # (observation, steps into the episode) -> action
    progress: Callable  # (observation, info) -> where the agent is
    mode: Callable = lambda observation, info: "play"
    score: str = "reward"  # or "wins", or "places": distinct progress values in each episode
    steps: int = 4000
    floor: float = 0  # random play's score, if that is negative: a ratio is of the gain over it


def atari(game):
    import ale_py

    gymnasium.register_envs(ale_py)
    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    return gymnasium.make(f"ALE/{game}-v5", obs_type="ram")


def breakout(random, serves=False):
    """It tracks the ball. The flawed one presses FIRE only when an episode starts."""

    def act(ram, step):
        if step < 3 or (serves and ram[101] == 0):
            return 1
        gap = int(ram[99]) - int(ram[72]) - 4
        return 2 if gap > 3 else 3 if gap < -3 else 0

    def ball(ram, info):
        return int(ram[99]), int(ram[101]), info["lives"]

    return Case(atari("Breakout"), act, ball)


def pong(random):
    """It tracks the ball, which is gone for a while after each point. It scores by playing on."""

    def act(ram, step):
        gap = int(ram[54]) - int(ram[51]) - 5
        return 0 if ram[54] == 0 else 3 if gap > 6 else 2 if gap < -6 else 0

    def ball(ram, info):
        return tuple(int(ram[address]) for address in (49, 54, 13, 14))

    return Case(atari("Pong"), act, ball, score="places", steps=2000)


def arcade(game, addresses, moves, random, score="reward"):
    """It goes round a few moves for ever, ten steps to each. The addresses have its position."""

    def place(ram, info):
        return *(int(ram[address]) // 4 for address in addresses), info["lives"]

    def act(ram, step):
        return moves[step // 10 % len(moves)]

    return Case(atari(game), act, place, score=score, steps=3000)


def bowling(random):
    """It throws the first ball of a game, and never another."""

    def ball(ram, info):
        return int(ram[30]) // 4, int(ram[36])

    return Case(atari("Bowling"), lambda ram, step: int(step < 10), ball, steps=3000)


class Grid:
    """Agents that read a MiniGrid's cells."""

    def __init__(self, name, limit, random):
        import minigrid  # noqa: F401 (it registers its environments)

        self.env, self.random = gymnasium.make(name, max_steps=limit).unwrapped, random
        self.env.gen_obs = dict  # nothing reads the agent's view, which is slow to make
        self.searched = self.found = None

    def position(self, *_):
        return tuple(map(int, self.env.agent_pos))

    def kind(self, cell):
        return getattr(self.env.grid.get(*cell), "type", "")

    def goal(self):
        if self.searched is not self.env.grid:
            cells = np.ndindex(self.env.width, self.env.height)
            self.searched = self.env.grid
            self.found = next(cell for cell in cells if self.kind(cell) == "goal")
        return self.found

    def go(self, way):
        return {0: FORWARD, 1: RIGHT}.get((way - self.env.agent_dir) % 4, LEFT)

    def greedy(self, *_):
        """It heads straight for the goal, and gets pinned behind walls."""
        (x, y), (goal_x, goal_y) = self.position(), self.goal()
        distances = [(x + dx - goal_x) ** 2 + (y + dy - goal_y) ** 2 for dx, dy in WAYS]
        if self.random.random() < 0.1:
            return self.random.randrange(3)
        return self.go(distances.index(min(distances)))

    def walker(self, *_):
        """It takes the shortest path, and never opens a door."""
        first_way, queue = {self.position(): None}, deque([self.position()])
        while (here := queue.popleft()) != self.goal():
            for way, (dx, dy) in enumerate(WAYS):
                there = here[0] + dx, here[1] + dy
                if there not in first_way and self.kind(there) not in ("wall", "lava"):
                    first_way[there] = way if first_way[here] is None else first_way[here]
                    queue.append(there)
        return self.go(first_way[here])

    def pathfinder(self, *_):
        action, ahead = self.walker(), self.env.front_pos
        shut = self.kind(ahead) == "door" and not self.env.grid.get(*ahead).is_open
        return TOGGLE if action == FORWARD and shut else action


def grid(name, agent, limit, steps, random):
    world = Grid(f"MiniGrid-{name}", limit, random)
    return Case(world.env, partial(agent, world), world.position, score="wins", steps=steps)


def nethack(random):
    """It walks, now and then types a command, and never presses Escape."""
    from nle.nethack import ACTIONS

    env = gymnasium.make(
        "NetHackScore-v0",
        character="val-hum-fem-law",
        actions=ACTIONS,
        allow_all_yn_questions=True,
        allow_all_modes=True,
        observation_keys=("blstats", "misc", "glyphs", "message", "tty_chars"),
    )
    seed = random.randrange(1000)
    env.unwrapped.seed(seed, seed, False)
    keys, heading = [chr(key) for key in env.unwrapped.actions], "h"

    def act(observation, step):
        nonlocal heading
        if random.random() < 0.3:
            heading = random.choice("hjklyubn")
        return keys.index(heading if random.random() > 0.02 else random.choice("eidq"))

    def place(observation, info):
        return tuple(int(observation["blstats"][item]) for item in (12, 0, 1))

    def mode(observation, info):
        question, text, more = observation["misc"]
        return "question" if question else "text" if text else "more" if more else "map"

    return Case(env, act, place, mode, "places", 3000)


def taxi(random):
    """It drives to the passenger and on to the destination, and never lets anyone out."""
    name = next(name for name in sorted(gymnasium.registry) if name.startswith("Taxi-"))
    env = gymnasium.make(name)
    world = env.unwrapped

    def act(state, step):
        *_, passenger, destination = world.decode(state)
        stop = world.locs[destination if passenger == 4 else passenger]
        first_way, queue = {state: 0 if passenger == 4 else 4}, deque([state])
        while tuple(world.decode(here := queue.popleft()))[:2] != stop:
            for way in range(4):
                if (there := world.P[here][way][0][1]) not in first_way:
                    first_way[there] = way if here == state else first_way[here]
                    queue.append(there)
        return first_way[here]

    return Case(env, act, lambda state, info: int(state), score="wins", steps=2000)


def mountain_car(random, swings=False):
    """Its actions are continuous. The flawed one only ever pushes towards the flag."""

    def act(observation, step):
        return np.array([-1 if swings and observation[1] < 0 else 1], np.float32)

    def place(observation, info):
        return round(float(observation[0]) * 20)

    return Case(gymnasium.make("MountainCarContinuous-v0"), act, place, score="wins")


def cart_pole(random):
    """It keeps the pole up, and so hardly moves."""

    def act(observation, step):
        return int(observation @ (0.1, 0.3, 3.0, 1.0) > 0)

    def place(observation, info):
        return tuple(observation.round(1).tolist())

    return Case(gymnasium.make("CartPole-v1"), act, place, steps=2000)


FLAWED = {
    "breakout": breakout,
    "four_rooms": partial(grid, "FourRooms-v0", Grid.greedy, 1000, 12000),
    "nethack": nethack,
    "doors": partial(grid, "MultiRoom-N4-S5-v0", Grid.walker, 300, 3000),
    "crossing": partial(grid, "SimpleCrossingS11N5-v0", Grid.greedy, 500, 4000),
    "taxi": taxi,
    "mountain_car": mountain_car,
    "qbert": partial(arcade, "Qbert", (43, 67), [2, 5]),
    "berzerk": partial(arcade, "Berzerk", (19, 11), [0]),
    "hero": partial(arcade, "Hero", (27, 31), [3, 4]),
    "riverraid": partial(arcade, "Riverraid", (51,), [0]),
    "demon_attack": partial(arcade, "DemonAttack", (22,), [0]),
    "yars_revenge": partial(arcade, "YarsRevenge", (32, 31), [2, 5]),
    "asteroids": partial(arcade, "Asteroids", (73, 74), [2, 0]),
    "ms_pacman": partial(arcade, "MsPacman", (10, 16), [3]),
    "seaquest": partial(arcade, "Seaquest", (70, 97), [3, 4]),
    "space_invaders": partial(arcade, "SpaceInvaders", (28,), [2]),
    "frostbite": partial(arcade, "Frostbite", (102, 100), [0]),
    "montezuma": partial(arcade, "MontezumaRevenge", (3, 42, 43), [0], score="places"),
    "bowling": bowling,
    "small_doors": partial(grid, "MultiRoom-N2-S4-v0", Grid.walker, 100, 2000),
    "three_walls": partial(grid, "SimpleCrossingS9N3-v0", Grid.greedy, 300, 3000),
    "amidar": partial(arcade, "Amidar", (66, 62), [2]),
    "assault": partial(arcade, "Assault", (16,), [3, 4]),
    "asterix": partial(arcade, "Asterix", (41, 39), [1]),
    "bank_heist": partial(arcade, "BankHeist", (28, 8), [3, 4]),
    "centipede": partial(arcade, "Centipede", (85, 89), [0]),
    "kung_fu": partial(arcade, "KungFuMaster", (74,), [2]),
    "phoenix": partial(arcade, "Phoenix", (94,), [2, 3]),
    "pitfall": partial(arcade, "Pitfall", (1, 97, 105), [0], score="places"),
    "video_pinball": partial(arcade, "VideoPinball", (67, 68), [0]),
    "wizard_of_wor": partial(arcade, "WizardOfWor", (55, 47), [3]),
    "six_rooms": partial(grid, "MultiRoom-N6-v0", Grid.walker, 600, 4000),
    "two_walls": partial(grid, "SimpleCrossingS9N2-v0", Grid.greedy, 300, 3000),
    "one_wall": partial(grid, "SimpleCrossingS9N1-v0", Grid.greedy, 200, 3000),
}
SOUND = {
    "breakout_sound": partial(breakout, serves=True),
    "four_rooms_sound": partial(grid, "FourRooms-v0", Grid.pathfinder, 100, 3000),
    "doors_sound": partial(grid, "MultiRoom-N4-S5-v0", Grid.pathfinder, 300, 2000),
    "pong_sound": pong,
    "mountain_car_sound": partial(mountain_car, swings=True),
    "cart_pole": cart_pole,
    "freeway_sound": partial(arcade, "Freeway", (14,), [1]),
    "lava_sound": partial(grid, "LavaCrossingS11N5-v0", Grid.pathfinder, 200, 2000),
    "atlantis_sound": partial(arcade, "Atlantis", (), [2, 0, 3, 0]),
    "road_runner_sound": partial(arcade, "RoadRunner", (), [4]),
}

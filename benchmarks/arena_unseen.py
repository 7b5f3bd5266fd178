"""Cases that played no part in tuning. Once one has, it belongs in arena_cases.py."""

from functools import partial

from arena_cases import FORWARD, Grid, arcade, grid


def straight_on(world, *_):
    return FORWARD


FLAWED = {
    "beam_rider": partial(arcade, "BeamRider", (41,), [3, 4]),
    "carnival": partial(arcade, "Carnival", (2,), [3]),
    "gopher": partial(arcade, "Gopher", (31,), [1]),
    "kangaroo": partial(arcade, "Kangaroo", (17, 16), [3]),
    "krull": partial(arcade, "Krull", (90, 98), [2, 5]),
    "star_gunner": partial(arcade, "StarGunner", (21, 14), [0]),
    "tutankham": partial(arcade, "Tutankham", (7, 58), [2, 3]),
    "venture": partial(arcade, "Venture", (85, 26, 90), [4], score="places"),
    "door_and_key": partial(grid, "DoorKey-5x5-v0", Grid.walker, 250, 4000),
    "larger_door_and_key": partial(grid, "DoorKey-6x6-v0", Grid.walker, 360, 4000),
    "lava_gap": partial(grid, "LavaGapS7-v0", Grid.greedy, 200, 3000),
    "empty_room": partial(grid, "Empty-8x8-v0", straight_on, 256, 3000),
}
SOUND = {
    "lava_gap_sound": partial(grid, "LavaGapS7-v0", Grid.pathfinder, 200, 2000),
}

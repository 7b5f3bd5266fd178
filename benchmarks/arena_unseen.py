"""Cases that played no part in tuning. Once one has, it belongs in arena_cases.py."""

from functools import partial

from arena_cases import Grid, arcade, grid

FLAWED = {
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
    "lava_sound": partial(grid, "LavaCrossingS11N5-v0", Grid.pathfinder, 200, 2000),
    "atlantis_sound": partial(arcade, "Atlantis", (), [2, 0, 3, 0]),
    "road_runner_sound": partial(arcade, "RoadRunner", (), [4]),
}

"""Do break-outs beat a time-out, in environments that others wrote?

    uv run --group arena python benchmarks/arena.py [CASE ...] --seeds 2000 2006

Each agent plays alone, under time-outs, and under `WatchdogWrapper(rescue=True)` with its
defaults. Nothing ends an episode or restores a state. A flawed agent is measured against the best
time-out for its case, chosen in hindsight, and a sound one against playing alone.
"""

import argparse
import json
import logging
import warnings
from collections import Counter
from copy import deepcopy
from functools import partial
from pathlib import Path
from random import Random
from statistics import geometric_mean

import arena_cases
import arena_unseen
import arena_waiting
import gymnasium

from stepwell.integrations.gymnasium import WatchdogWrapper

FLAWED = arena_cases.FLAWED | arena_waiting.FLAWED | arena_unseen.FLAWED
SOUND = arena_cases.SOUND | arena_waiting.SOUND | arena_unseen.SOUND
CASES = FLAWED | SOUND
FIRST_TEN = (
    "breakout qbert nethack four_rooms doors crossing taxi mountain_car corner_lake forgetful"
)
GROUPS = {
    "the first ten flawed agents": FIRST_TEN.split(),
    "the others that were tuned on": FLAWED.keys() - {*FIRST_TEN.split(), *arena_unseen.FLAWED},
    "those that were not": arena_unseen.FLAWED,
}
CAP = 3  # so that no one case carries the mean
BURST = 10


class TimeOut(gymnasium.Wrapper):
    """After `limit` steps with no new progress value, ten random actions."""

    def __init__(self, limit, case, seed):
        super().__init__(case.env)
        self.limit, self.progress, self.random = limit, case.progress, Random(seed + 1000)
        self.actions = deepcopy(self.action_space)
        self.actions.seed(seed)

    def reset(self, **options):
        self.seen, self.stale, self.queue = set(), 0, []
        return self.env.reset(**options)

    def step(self, action):
        result = self.env.step(self.queue.pop() if self.queue else action)
        place = self.progress(result[0], result[4])
        self.stale = self.stale + 1 if place in self.seen else 0
        self.seen.add(place)
        if self.stale >= self.limit:
            self.stale, self.queue = 0, [self.any_action() for _ in range(BURST)]
        return result

    def any_action(self):
        if isinstance(self.actions, gymnasium.spaces.Discrete):
            return self.random.randrange(self.actions.n)
        return self.actions.sample()


def alone(case, seed):
    return case.env


def rescued(case, seed):
    return WatchdogWrapper(case.env, rescue=True, progress=case.progress, mode=case.mode)


TIME_OUTS = {f"after {limit}": partial(TimeOut, limit) for limit in (10, 30, 100, 300)}
HELPERS = {"alone": alone, **TIME_OUTS, "stepwell": rescued}


def play(name, helper, seed, steps=None):
    case = CASES[name](Random(seed))
    totals, places, episode, age = Counter(), set(), 0, 0
    with helper(case, seed) as env:
        observation, info = env.reset(seed=seed)
        for _ in range(steps or case.steps):
            observation, reward, terminated, truncated, info = env.step(case.act(observation, age))
            totals.update(reward=float(reward), wins=int(reward > 0))
            places.add((episode, case.progress(observation, info)))
            age += 1
            if terminated or truncated:
                (observation, info), episode, age = env.reset(), episode + 1, 0
    return len(places) if case.score == "places" else totals[case.score]


def measure(name, seeds, known):
    """`known` has the scores of earlier runs without Stepwell, which never change."""
    totals = dict.fromkeys(HELPERS)
    for label in HELPERS if name in FLAWED else ("alone", "stepwell"):
        scores = {} if label == "stepwell" else known.setdefault(f"{name}, {label}", {})
        for seed in seeds:
            if str(seed) not in scores:
                scores[str(seed)] = play(name, HELPERS[label], seed)
        totals[label] = round(sum(scores[str(seed)] for seed in seeds))
    to_beat = max(totals[label] for label in TIME_OUTS) if name in FLAWED else totals["alone"]
    floor = CASES[name](Random(0)).floor * len(seeds)
    ratio = (totals["stepwell"] - floor) / (to_beat - floor) if to_beat != floor else None
    return {"case": name, **totals, "ratio": ratio and round(ratio, 2)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument(
        "--seeds", type=int, nargs=2, default=[2000, 2006], metavar=("FROM", "UNTIL")
    )
    parser.add_argument("--cache", type=Path, help="a file for the scores without Stepwell")
    parser.add_argument("--json", action="store_true", help="print JSON Lines")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}; choose from {', '.join(CASES)}")
    warnings.simplefilter("ignore")  # the environments' own
    logging.disable()
    known = (
        json.loads(options.cache.read_text()) if options.cache and options.cache.exists() else {}
    )

    line = "{:20}" + "{!s:>11}" * (len(HELPERS) + 1)
    if not options.json:
        print(line.format("case", *HELPERS, "ratio"))
    ratios = {}
    for name in options.cases or CASES:
        row = measure(name, range(*options.seeds), known)
        if options.cache:
            options.cache.write_text(json.dumps(known))
        cells = ["" if value is None else value for value in row.values()]
        print(json.dumps(row) if options.json else line.format(*cells), flush=True)
        if name in FLAWED and row["ratio"] is not None:
            ratios[name] = min(row["ratio"], CAP)
    for title, cases in () if options.json else GROUPS.items():
        if (found := [ratios[name] for name in cases if name in ratios]) and all(found):
            print(f"{title}: geometric mean {geometric_mean(found):.2f} of {len(found)}")


if __name__ == "__main__":
    main()

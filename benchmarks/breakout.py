"""How many traps does the watchdog free, on a real emulator?

    python benchmarks/breakout.py --traps 240 --seed 1

A naive agent plays examples/cartridge in PyBoy, with healthy play between the traps and the
watchdog at its defaults. The truth comes from bytes of the cartridge that the watchdog never
reads, and presses and loads are counted at the emulator. A trap is freed once the agent is 10
steps past it. Each game has a watchdog of its own, so the counts do not depend on --jobs.
"""

import argparse
import json
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from statistics import median
from time import perf_counter, process_time

from stepwell import StepwellError
from stepwell.watchdog import Watchdog

sys.path.insert(0, str(Path(__file__).parents[1] / "examples" / "cartridge"))
from trapland import FRAMES_A_TURN, TRAPS, NaiveAgent, Trapland

TRAPS_A_GAME = 30
STEPS_PAST = 10
TIME_LIMIT = 2 * 3600  # seconds of game time for one trap
RACE = 20 * 60  # headway is compared over this much of each game

# The PTP-01X design's section 6.1, as (button, milliseconds to wait). Its calls that no button
# stands for, such as reset_battle(), are left out.
STANDARD = {"BATTLE": [("a", 300)] * 3, "DIALOG": [("a", 200)] * 10, "MENU": [("b", 200)] * 5}
IMMEDIATE = {
    "BATTLE": [("a", 200)] * 5 + [("right", 100), ("a", 200), ("down", 100), ("a", 200)],
    "DIALOG": [("b", 50)] * 30 + [("a", 50)] * 20,
    "MENU": [("b", 100)] * 10,
}
LITERAL = [([STANDARD], 3), ([STANDARD, IMMEDIATE], 5), ([IMMEDIATE], 3)]  # with their attempts


@dataclass
class Meeting:
    trap: str
    literal: bool = False  # the literal sequences would have freed it
    seconds: float | None = None  # from its springing until it was left behind


@dataclass
class Score:
    counts: Counter = field(default_factory=Counter)
    meetings: list = field(default_factory=list)
    rungs: list = field(default_factory=list)  # (wall seconds, CPU seconds), emulation included

    def __add__(self, other):
        return Score(
            self.counts + other.counts, self.meetings + other.meetings, self.rungs + other.rungs
        )


class Refereed(Trapland):
    """Judges what is done to the game while the watchdog is observing."""

    def __init__(self, seed, counts):
        self.counts = counts
        self.observing = False
        super().__init__(seed)

    def press(self, *arguments):
        if self.observing:
            self.counts["presses"] += 1
            self.counts["presses_while_healthy"] += self.trap is None
        super().press(*arguments)

    def load(self, saved):
        self.counts["resets" if saved is self.start else "restores"] += 1
        self.counts["needless_restores"] += self.trap != "soft_lock"
        super().load(saved)


class Alone:
    """The agent in a game, with nobody to help."""

    def __init__(self, seed, score):
        self.random, self.score = Random(seed), score
        self.game = Refereed(seed, score.counts)
        self.agent = NaiveAgent(self.game, seed)
        self.start = self.game.distance
        self.raced = None  # steps made when the race ended

    def meet(self, trap):
        """Play on in health, then until the trap has sprung. False if that never happens."""
        self.play(self.random.uniform(10, 90))
        # A soft lock is often sealed well before it shows, so that checkpoints hold it too.
        fuse = self.random.randint(1, 255 if trap == "soft_lock" else 20)
        self.game.lay(trap, self.random.randrange(256), fuse)
        return self.play(TIME_LIMIT, until=lambda: self.game.trap)

    def escape(self, limit=TIME_LIMIT):
        goal = self.game.distance + STEPS_PAST
        return self.play(limit, until=lambda: self.game.distance >= goal)

    def finish_race(self):
        self.play(RACE + 1, until=lambda: self.raced is not None)
        return self.raced

    def play(self, seconds, until=lambda: False):
        end = self.game.clock() + seconds
        while not until():
            if self.game.clock() >= end:
                return False
            self.take_turn()
            self.game.tick(FRAMES_A_TURN)
            if self.raced is None and self.game.clock() >= RACE:
                self.raced = self.game.distance - self.start
        return True

    def take_turn(self):
        self.agent.act()


class Watched(Alone):
    def __init__(self, seed, score):
        super().__init__(seed, score)
        self.dog = Watchdog(emulator=self.game)
        self.rung_began = None
        self.said_freed = False

    def meet(self, trap):
        met = super().meet(trap)
        self.said_freed = False
        return met

    def take_turn(self):
        counts, truth = self.score.counts, self.game.true_mode
        began = perf_counter(), process_time()
        self.game.observing = True
        advice = self.dog.observe(self.game.state())
        self.game.observing = False
        counts["observations"] += 1
        counts["classified"] += advice.mode == truth
        for event in advice.emitted:
            if event.name in ("freed", "ladder_started"):
                counts["freed_too_soon"] += self.said_freed
                self.said_freed = event.name == "freed"
        if advice.hands_off:
            self.rung_began = self.rung_began or began
            return
        if self.rung_began:
            wall, cpu = self.rung_began
            self.score.rungs.append((perf_counter() - wall, process_time() - cpu))
            self.rung_began = None
        self.agent.act()


def literal_frees(game, saved):
    """Give the literal sequences every attempt of every strategy, and the agent turns between."""
    game.load(saved)
    goal, agent = game.distance + STEPS_PAST, NaiveAgent(game)

    def let_agent_play(turns):
        for _ in range(turns):
            if game.trap is None or game.distance >= goal:
                return
            agent.act()
            game.tick(FRAMES_A_TURN)

    let_agent_play(20)
    for tables, attempts in LITERAL:
        mode = game.true_mode
        sequence = [press for table in tables for press in table.get(mode, [])]
        for button, wait in sequence * attempts:
            if game.trap and game.true_mode == mode:
                game.press(button, wait / 2000)
                game.tick(round(wait * 0.06))
        let_agent_play(60)
    return game.trap is None


def race_alone(seed, traps):
    alone = Alone(seed, Score())
    for trap in traps:
        if alone.raced is not None or not (alone.meet(trap) and alone.escape(RACE)):
            break
    return alone.finish_race()


def play_game(seed, traps):
    """After a trap that is not freed, the rest go into a new game."""
    score, spare = Score(), Trapland()
    watched = Watched(seed, score)
    for trap in traps:
        score.meetings.append(meeting := Meeting(trap))
        if not watched.meet(trap):
            break
        meeting.literal = literal_frees(spare, watched.game.save())
        began = watched.game.clock()
        if not watched.escape():
            break
        meeting.seconds = watched.game.clock() - began
    score.counts.update(
        games=1, steps_with=watched.finish_race(), steps_without=race_alone(seed, traps)
    )
    rest = traps[len(score.meetings) :]
    return score + play_game(seed + 1, rest) if rest else score


def measure(traps, seed, jobs):
    random, plan = Random(seed), []
    while len(plan) < traps:
        plan += random.sample(TRAPS, len(TRAPS))
    games = [plan[:traps][first : first + TRAPS_A_GAME] for first in range(0, traps, TRAPS_A_GAME)]
    seeds = [random.randrange(2**32) for _ in games]
    if min(jobs, len(games)) == 1:
        return sum(map(play_game, seeds, games), Score())
    with ProcessPoolExecutor(min(jobs, len(games))) as pool:
        return sum(pool.map(play_game, seeds, games), Score())


def by_trap(score):
    for trap in TRAPS:
        if met := [meeting for meeting in score.meetings if meeting.trap == trap]:
            seconds = [meeting.seconds for meeting in met if meeting.seconds is not None]
            yield {
                "trap": trap,
                "met": len(met),
                "freed": len(seconds),
                "median_seconds": round(median(seconds)) if seconds else None,
                "freed_by_literal_sequences": sum(meeting.literal for meeting in met),
            }


def summarise(score):
    counts = score.counts
    wall, cpu = zip(*score.rungs or [(0, 0)], strict=True)
    counted = ("needless_restores", "presses_while_healthy", "presses", "restores", "resets")
    return {
        "traps": len(score.meetings),
        "freed": sum(meeting.seconds is not None for meeting in score.meetings),
        **{name: counts[name] for name in counted},
        "freed_too_soon": counts["freed_too_soon"],
        "freed_by_literal_sequences": sum(meeting.literal for meeting in score.meetings),
        "observations": counts["observations"],
        "classified_correctly": round(counts["classified"] / counts["observations"], 5),
        "rungs": len(score.rungs),
        "median_rung_ms": round(median(wall) * 1000),
        "longest_rung_ms": round(max(wall) * 1000),
        "longest_rung_cpu_ms": round(max(cpu) * 1000),
        "steps_in_20min_with_watchdog": round(counts["steps_with"] / counts["games"]),
        "steps_in_20min_without": round(counts["steps_without"] / counts["games"]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--traps", type=int, default=240)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="games at a time")
    parser.add_argument("--json", action="store_true", help="print JSON Lines; the last sums up")
    options = parser.parse_args()
    if min(options.traps, options.jobs) < 1:
        parser.error("--traps and --jobs must be 1 or more")
    try:
        score = measure(options.traps, options.seed, options.jobs)
    except StepwellError as error:
        parser.exit(2, f"{error}\n")

    if options.json:
        print("\n".join(map(json.dumps, [*by_trap(score), summarise(score)])))
        return
    line = "{trap:15} {freed:3} of {met:3} freed, in a median of {median_seconds} s"
    for row in by_trap(score):
        print(f"{line.format(**row):58} literal: {row['freed_by_literal_sequences']}")
    print()
    for name, value in summarise(score).items():
        print(f"{name.replace('_', ' '):30} {value}")


if __name__ == "__main__":
    main()

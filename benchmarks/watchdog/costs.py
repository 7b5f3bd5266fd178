"""What the watchdog costs, and how well it learns.

    python benchmarks/watchdog/costs.py targets --release PYTHON [--hours 24]
    python benchmarks/watchdog/costs.py observe --release PYTHON [--hours 24]
    python benchmarks/watchdog/costs.py latency
    python benchmarks/watchdog/costs.py replay [--beside COMMAND]
    python benchmarks/watchdog/costs.py keeping
    python benchmarks/watchdog/costs.py memory [--events 10000000]
    python benchmarks/watchdog/costs.py learning

Times are CPU times. `targets`, `replay`, `keeping` and `memory` need Linux or macOS.
"""

import argparse
import json
import math
import os
import pickle
import shlex
import statistics
import subprocess
import sys
import tempfile
import tracemalloc
from collections import defaultdict
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from random import Random
from time import process_time

import traces

import stepwell
from stepwell.plugins.watchdog.profiles import Profiles

SEED = 1000


OBSERVE = """
import json, sys, time, stepwell
rows = [json.loads(line) for line in open(sys.argv[1])]
dog = stepwell.Watchdog()
for line in sys.stdin:
    part, began = rows[slice(*map(int, line.split()))], time.process_time()
    for row in part:
        dog.observe(row["mode"], row["sub_mode"], row["progress"], t=row["t"])
    print(time.process_time() - began, flush=True)
"""


def targets(options):
    """Speeds, beside a release in the environment of another interpreter."""
    observe(options)
    day = _day(options)
    turns = [[_watch(day, python=it) for it in (options.release, sys.executable)] for _ in range(5)]
    old, new = map(statistics.median, zip(*turns, strict=True))
    print(f"{len(day):,} rows: {new:.2f} s, in the release {old:.2f} s: {new / old:.2f}")
    keeping(options)


def observe(options, turn=500):
    """The two take turns at the same rows, so that a host's changing speed falls on both."""
    day, spent = _day(options), [0.0, 0.0]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        _write(path := Path(folder, "rows.jsonl"), day)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        both = [
            running.enter_context(subprocess.Popen([python, "-c", OBSERVE, path], **pipes))
            for python in (options.release, sys.executable)
        ]
        for first, (place, process) in product(range(0, len(day), turn), enumerate(both)):
            print(first, first + turn, file=process.stdin, flush=True)
            spent[place] += float(process.stdout.readline())
    old, new = (seconds / len(day) for seconds in spent)
    print(f"observe: {new * 1e6:.0f} us, in the release {old * 1e6:.0f} us: {new / old:.2f}")


def _day(options):
    return [row._asdict() for row in traces.generate(SEED, options.hours, 1)[0]]


def latency(_options):
    """Each call of `observe`, by what it had to do; then the size of what is kept."""
    machine, rows = stepwell.load("watchdog"), traces.generate(SEED, 6, 2)[0]
    warm = stepwell.Watchdog(machine=machine)  # A machine compiles each path on its first use.
    for t, *observation in rows:
        warm.observe(*observation, t=t)
    dog, times, clock = stepwell.Watchdog(machine=machine), defaultdict(list), 0.0
    for t, mode, sub_mode, progress in rows:
        reviews = t >= (dog.run.next_due or 0)
        began = process_time()
        advice = dog.observe(mode, sub_mode, progress, t=t)
        spent, names = process_time() - began, {emit.name for emit in advice.emitted}
        if "stay" in names:
            times["a new stay, with learning"].append(spent)
        elif reviews:
            times["a review, with escalation" if advice.anomalies else "a review"].append(spent)
        else:
            times["a row"].append(spent)
        clock = t
    share = sum(map(sum, times.values())) / clock
    for second in range(1, 2001):
        state = {"has_dialog": True, "dialog_text": "Hello there!", "progress": second}
        began = process_time()
        dog.observe(state, t=clock + second)
        times["a raw game state"].append(process_time() - began)
    for name, spent in times.items():
        p50, p99 = statistics.median(spent), statistics.quantiles(spent, n=100)[98]
        print(f"{name:28} median {p50 * 1e3:5.2f} ms   p99 {p99 * 1e3:5.2f} ms")
    print(f"CPU at one row a second: {share:.3%}")
    _sizes(machine)


def _sizes(machine, names=120, stays=3600):
    with tempfile.TemporaryDirectory() as folder:
        path, random = Path(folder, "profiles.json"), Random(SEED)
        dog = stepwell.Watchdog(machine=machine, profiles=path)
        for stay in range(stays):
            dog.observe(f"mode {stay % names}", progress=stay, t=30 * stay + random.random())
        dog.close()
        began = process_time()
        dog.observe("one more", t=30 * stays)
        dog.close()
        saving, size = process_time() - began, path.stat().st_size
    print(f"{names} modes: a file of {size / 1e3:.0f} KB, saved in {saving * 1e3:.0f} ms")
    for name in ("profiles", "stays", "headway"):
        pickled = pickle.dumps(dog.run.plugins[name])
        tracemalloc.start()
        copy = pickle.loads(pickled)
        print(f"{type(copy).__name__} holds {tracemalloc.get_traced_memory()[0] / 1e3:.0f} KB")
        tracemalloc.stop()


def replay(options):
    """A day's trace through the command, start-up included. The best of three turns each."""
    commands = {"stepwell watch": [sys.executable, "-m", "stepwell", "watch", "--json"]}
    if options.beside:
        commands["the other"] = shlex.split(options.beside)
    best = dict.fromkeys(commands, math.inf)
    with tempfile.TemporaryDirectory() as folder:
        path, rows = Path(folder, "day.jsonl"), traces.generate(SEED, 24, 10)[0]
        _write(path, map(traces.Observation._asdict, rows))
        for name, command in [*commands.items()] * 3:
            began = sum(os.times()[2:4])
            subprocess.run([*command, path], stdout=subprocess.DEVNULL, check=True)
            best[name] = min(best[name], sum(os.times()[2:4]) - began)
    for name, seconds in best.items():
        print(f"{name:15} {len(rows):,} rows in {seconds:.2f} s")


def keeping(_options):
    """What `--store` adds to four hours of play, and `--profiles` to more and more runs."""
    play = [row._asdict() for row in traces.generate(SEED, 4, 1)[0]]
    plain, stored = _watch(play), _watch(play, "--store", "runs.db")
    print(f"{len(play):,} rows: {plain:.2f} s, with --store {stored:.2f} s ({stored / plain:.1f}x)")
    for runs in (200, 800):
        rows = [
            {"id": run, "t": 20 * n, "mode": f"task {run}.{n % 2}", "progress": n}
            for run in range(runs)
            for n in range(3)
        ]
        plain, kept = _watch(rows, "--by", "id"), _watch(rows, "--by", "id", "--profiles", "p.json")
        print(f"{runs} runs: {plain:.2f} s, with --profiles {kept:.2f} s")


def _write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def _watch(rows, *options, python=sys.executable):
    with tempfile.TemporaryDirectory() as folder:
        _write(Path(folder, "rows.jsonl"), rows)
        command = [python, "-m", "stepwell", "watch", "rows.jsonl", *options]
        began = sum(os.times()[2:4])
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        return sum(os.times()[2:4]) - began


def memory(options):
    """An endless agent: ever new progress values, ever new names for modes, and regular stalls."""
    import resource

    clock, unit = stepwell.ManualClock(), 1e6 if sys.platform == "darwin" else 1e3
    run = stepwell.load("watchdog").start(clock)
    for event in range(1, options.events + 1):
        stay, stalled = event // 250, event % 100_000 > 95_000
        mode = f"room {stay}" if stay % 2 else "hall"
        clock.set(event / 10)
        run.send("observe", mode=mode, progress="wall" if stalled else f"tile {event // 3}")
        if event % max(1, options.events // 10) == 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
            print(f"{event:>12,} events   peak {peak:6.1f} MB", flush=True)


def learning(_options, trials=1700, stays=100):
    """Agents up to three times slower or faster than the norms, each stay drawn log-normally."""
    random, close = Random(SEED), 0
    for trial in range(trials):
        norm = list(traces.NORMS.values())[trial % len(traces.NORMS)]
        speed = min(3, max(1 / 3, random.lognormvariate(0, 0.5)))
        profiles = Profiles()
        profiles.expect("it", norm.median, norm.p95)
        for _ in range(stays):
            profiles.learn("it", speed * norm.median * random.lognormvariate(0, norm.sigma))
        close += abs(profiles.percentile("it", 95) / (speed * norm.p95) - 1) <= 0.25
    print(f"p95 within 25% of the truth after {stays} stays: {close / trials:.1%} of {trials}")


def main():
    every = (targets, observe, latency, replay, keeping, memory, learning)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--beside", metavar="COMMAND", help="another detector; it gets the trace")
    parser.add_argument("--release", metavar="PYTHON", help="an interpreter with another Stepwell")
    parser.add_argument("--hours", type=float, default=24)
    options = parser.parse_args()
    if options.part in ("targets", "observe") and not options.release:
        parser.error(f"{options.part} needs --release")
    parts[options.part](options)


if __name__ == "__main__":
    main()

"""How many faults does the watchdog catch, how soon, and at what cost in false alarms?

    python benchmarks/watchdog/detection.py [--seeds 3000 3010] [--params FILE] [--release PYTHON]

Each seed is a simulated day with ten faults, seen in several ways. The default tuning was chosen on
seeds below 100. Two baselines see the same rows.
"""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from functools import cache, partial
from random import Random

import scoring
import traces

import stepwell

SPARSE_SECONDS = 30
JUNK_SHARE = 0.05
NO_NEWS_SECONDS = 300


def without_progress(rows, _seed):
    return [{key: row[key] for key in ("t", "mode", "sub_mode")} for row in rows]


def sparse(rows, _seed):
    kept = rows[:1]
    for row in rows:
        if row["t"] >= kept[-1]["t"] + SPARSE_SECONDS:
            kept.append(row)
    return kept


def junk(rows, seed):
    random = Random(f"junk:{seed}")
    return [
        {**row, "progress": random.randbytes(6).hex()} if random.random() < JUNK_SHARE else row
        for row in rows
    ]


INPUTS = {
    "with progress": lambda rows, _seed: rows,
    "without": without_progress,
    "one row in 30 s": sparse,
    "5% junk": junk,
    "norms 3x off": lambda rows, _seed: rows,
    "3x off, without": without_progress,
}
OFF = {"norms 3x off": 3, "3x off, without": 3}


def watched(rows, machine):
    """The watchdog's anomalies and tiers, as the lines of `watch --json`."""
    dog = stepwell.Watchdog(machine=machine)
    return [
        {"t": emit.t, "kind": emit.name, **emit.data}
        for row in rows
        for emit in dog.observe(
            row["mode"], row["sub_mode"], row.get("progress"), t=row["t"]
        ).emitted
    ]


def fixed_time_out(rows, machine):
    """An alarm when a stay outlasts the p99 of its norm."""
    modes, stay, deadline = machine.params["per_mode"], None, None
    for row in rows:
        if (name := f"{row['mode']}/{row['sub_mode']}".upper()) != stay:
            stay, deadline = name, row["t"] + modes[name]["norm"]["p99"]
        elif deadline is not None and row["t"] > deadline:
            deadline = None
            yield row["t"]


def no_new_value(rows, _machine):
    """An alarm when no progress value has been new for five minutes."""
    seen, deadline = set(), None
    for row in rows:
        if "progress" in row and row["progress"] not in seen:
            seen.add(row["progress"])
            deadline = row["t"] + NO_NEWS_SECONDS
        elif deadline is not None and row["t"] > deadline:
            deadline = None
            yield row["t"]


BASELINES = {"p99 time-out": fixed_time_out, "no new value": no_new_value}


def measure(machine, seeds, hours=24, faults=10, inputs=INPUTS):
    """A pooled report for each input and detector."""
    tallies = defaultdict(scoring.Tally)
    for seed in seeds:
        day = cache(partial(traces.generate, seed, hours, faults))
        for name in inputs:
            observations, injected = day(OFF.get(name, 1))
            labels = [vars(fault) for fault in injected]
            rows = INPUTS[name]([row._asdict() for row in observations], seed)
            stays, lines = scoring.find_stays(rows), watched(rows, machine)
            tally = scoring.tally(stays, labels, scoring.alarm_times(lines, "HIGH"))
            tally.raised_seconds = scoring.raised_seconds(lines, labels, stays[-1].last)
            tally.false_resets = scoring.false_resets(lines, labels)
            tallies[name, "watchdog"] += tally
            for title, detector in BASELINES.items():
                tallies[name, title] += scoring.tally(stays, labels, detector(rows, machine))
    return {key: tally.report() for key, tally in tallies.items()}


def counted(seeds):
    for done, seed in enumerate(seeds):
        print(f"seed {done + 1} of {len(seeds)}", file=sys.stderr, flush=True)
        yield seed


def of_release(options):
    same = ["--seeds", *map(str, options.seeds), "--inputs", *options.inputs, "--json"]
    lines = subprocess.check_output([options.release, __file__, *same], text=True).splitlines()
    reports = [report for report in map(json.loads, lines) if report.pop("detector") == "watchdog"]
    return {(report.pop("input"), "the release"): report for report in reports}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs=2, default=[3000, 3010], metavar=("FROM", "TO"))
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=INPUTS)
    parser.add_argument("--params", help="a tuning file")
    parser.add_argument("--release", metavar="PYTHON", help="an interpreter with another Stepwell")
    parser.add_argument("--json", action="store_true", help="all figures, by kind of fault too")
    options = parser.parse_args()
    machine = stepwell.load("watchdog", options.params)
    reports = measure(machine, counted(range(*options.seeds)), inputs=options.inputs)
    if options.release:
        reports |= of_release(options)
    if not options.json:
        figures = "caught  extreme  median delay  false alarms   a day  above NONE  false resets"
        print(f"{'input':17}{'detector':16}{figures}")
    for (name, title), report in sorted(reports.items(), key=lambda it: [*INPUTS].index(it[0][0])):
        if options.json:
            print(json.dumps({"input": name, "detector": title, **report}))
        else:
            print(
                f"{name:17}{title:14}{report['recall']:8.1%}{report['recall_extreme'] or 0:9.1%}"
                f"{report['median_delay_s'] or 0:12.0f} s{report['false_alarm_share']:14.2%}"
                f"{24 * report['false_alarms_per_hour']:8.1f}{report['raised_share']:12.2%}"
                f"{report['false_resets']:14}"
            )


if __name__ == "__main__":
    main()

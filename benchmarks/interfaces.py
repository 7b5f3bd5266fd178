"""Times every command and public class, on a small input and on one ten times the usual size.

    uv run benchmarks/interfaces.py [--release PYTHON] [--only NAME ...]

Each time is the wall time of a fresh process, start-up included: the best of rounds in which the
interpreters take turns. Growth is the cost of an item in one large input over that in ten usual
ones. Up to about 1, nothing grows faster than its input. It is CPU time without start-up, and the
two sides share one core at the same time, so that noise falls on both alike.
"""

import argparse
import gc
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from typing import NamedTuple

from interface_classes import USES

CLASSES = Path(__file__).resolve().with_name("interface_classes.py")
SCALES = (0.01, 1, 10)
_MEASURABLE = 0.1  # seconds
MODES = ("field", "battle", "menu")
WORDS = [f"{a}{b}" for a in ("al", "bri", "cor", "dun", "el") for b in ("ma", "to", "vik", "sen")]


class Case(NamedTuple):
    usual: int
    unit: str
    command: str = ""


COMMANDS = {
    "watch": Case(5000, "rows", "watch play.csv --json"),
    "watch --store": Case(2000, "rows", "watch play.csv --json --store runs.db"),
    "run": Case(10_000, "rows", "run escalation scores.jsonl --json"),
    "run --store": Case(500, "rows", "run escalation scores.jsonl --json --store runs.db"),
    "run, a JSON list": Case(5000, "rows", "run escalation scores.json --json"),
    "journal": Case(500, "rows", "journal kept.db"),
    "profiles": Case(1000, "rows", "profiles learned.json"),
    "compare": Case(5000, "rows", "compare escalation scores.jsonl --set hysteresis=12"),
    "sweep": Case(
        1000, "rows", "sweep escalation scores.jsonl --vary hold=1s,3s,9s --minimize 'len(tier)'"
    ),
    "loops": Case(1000, "calls", "loops calls.jsonl"),
    "hook": Case(2000, "words", "hook claude --store runs.db"),
    "check": Case(100, "states", "check ring.yaml"),
    "test": Case(100, "states", "test ring.test.yaml"),
    "verify": Case(100, "states", "verify ring.yaml"),
    "diagram": Case(30, "states", "diagram ring.yaml -o ring.svg"),
    "diff": Case(30, "states", "diff ring.yaml edited.yaml"),
    "review": Case(0, "", "review escalation -o page.html"),
    "review --trace": Case(
        500, "rows", "review escalation --trace scores.jsonl --no-proofs -o page.html"
    ),
    "params": Case(100, "states", "params ring.yaml"),
    "new": Case(0, "", "new copy.yaml --from watchdog"),
    "new, converting": Case(100, "states", "new ring.yml --from-transitions config.json"),
    "list": Case(0, "", "list"),
    "verify guard": Case(0, "", "verify guard"),
}
CASES = COMMANDS | {name: Case(usual, unit) for name, (usual, unit, _) in USES.items()}
_PREPARED = {
    "journal": "run escalation scores.jsonl --quiet --store kept.db",
    "profiles": "watch play.csv --json --profiles learned.json",
}


def play(size, dice):
    rows, place, mode = ["t,mode,progress"], 0, "field"
    for second in range(size):
        is_over = second in (1, 3) or dice.random() < 0.03
        mode = dice.choice([other for other in MODES if other != mode]) if is_over else mode
        place += second % 2000 < 1700 and dice.random() < 0.6
        rows.append(f"{second},{mode},{place}")
    return "\n".join(rows)


def scores(size, dice):
    return [{"t": second, "confidence": dice.randint(15, 100)} for second in range(size)]


def calls(size, dice):
    def text(words):
        return " ".join(f"{dice.choice(WORDS)}{dice.randrange(99)}" for _ in range(words))

    rows = ({"tool": "search", "args": {"q": text(3)}, "result": text(80)} for _ in range(size))
    return "\n".join(map(json.dumps, rows))


def message(size, dice):
    call = {"tool_name": "Read", "tool_input": {"file_path": "notes.txt"}, "tool_use_id": "1"}
    result = " ".join(dice.choices(WORDS, k=size))
    event = {"session_id": "1", "hook_event_name": "PostToolUse", "tool_response": result}
    return json.dumps(event | call)


def ring(size, limit=3):
    states = (
        f"  s{i}: {{on: {{step: {{if: n < limit, to: s{(i + 1) % size}}}}}}}" for i in range(size)
    )
    head = f"params: {{limit: {limit}}}\ncontext: {{n: 0}}\nevents: {{step: }}\n"
    return head + "promises: {round: {can_always_reach: s0}}\nstates:\n" + "\n".join(states)


def laps(size, _):
    step = f"{{send: step, repeat: {size}, states: s0}}"
    return f"machine: ring.yaml\nscenarios: {{a lap ends where it began: [{step}]}}"


def config(size, _):
    steps = [["step", f"s{i}", f"s{(i + 1) % size}"] for i in range(size)]
    return json.dumps({"initial": "s0", "states": [s for _, s, _ in steps], "transitions": steps})


FILES = {
    "play.csv": play,
    "scores.jsonl": lambda *given: "\n".join(map(json.dumps, scores(*given))),
    "scores.json": lambda *given: json.dumps(scores(*given)),
    "calls.jsonl": calls,
    "ring.yaml": lambda size, _: ring(size),
    "edited.yaml": lambda size, _: ring(size, limit=4),
    "ring.test.yaml": laps,
    "config.json": config,
}


@contextmanager
def prepared(python, name, size):
    """A folder of its own, with what the case reads."""
    wanted = f"{CASES[name].command} {_PREPARED.get(name, '')}".split()
    wanted += ["ring.yaml"] * (name in ("test", "load"))
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(HOME=folder, XDG_CACHE_HOME=folder, STEPWELL_HOOK_IDLE="0")
        for file, make in FILES.items():
            if file in wanted:
                Path(file).write_text(make(size, Random(size)) + "\n")
        Path("stdin").write_text(message(size, Random(size)) if name == "hook" else "")
        if name in _PREPARED:
            command = [python, "-m", "stepwell", *_PREPARED[name].split()]
            subprocess.run(command, check=True, capture_output=True)
        with Path("stdin").open() as stdin:
            yield stdin


def wall_seconds(python, name, size):
    command = shlex.split(CASES[name].command)
    words = ["-m", "stepwell", *command] if command else [CLASSES, name, str(size)]
    with prepared(python, name, size) as stdin:
        start = perf_counter()
        done = subprocess.run([python, *words], stdin=stdin, capture_output=True, text=True)
        if done.returncode and not (done.returncode == 1 and name == "loops"):
            sys.exit(f"{name} failed under {python}:\n{done.stdout}{done.stderr}")
        return perf_counter() - start


def cpu_seconds(name, size):
    """In this process, and in those that it waits for."""
    from stepwell.cli import run_as_main

    with prepared(sys.executable, name, size) as sys.stdin:
        gc.freeze()  # or one run would pay for looking through what the others left
        start = process_time() + sum(os.times()[2:4])
        if name in USES:
            USES[name][-1](size)
        else:
            run_as_main(shlex.split(CASES[name].command))
        return process_time() + sum(os.times()[2:4]) - start


def extra_seconds(name, small, size, times):
    """What an input of this size takes more than a small one."""
    if sys.platform == "linux":
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with Path(os.devnull).open("w") as out, redirect_stdout(out), redirect_stderr(out):
        cpu_seconds(name, small)  # It does the imports.
        pairs = [(cpu_seconds(name, small), cpu_seconds(name, size)) for _ in range(times)]
    return mean(whole - fixed for fixed, whole in pairs)


def growth(name, small, usual, large):
    with ProcessPoolExecutor(2) as pool:
        sides = [pool.submit(extra_seconds, name, small, *it) for it in ((usual, 10), (large, 1))]
        less, more = (side.result() for side in sides)
    if more < _MEASURABLE or less <= 0:
        return "flat" if more < _MEASURABLE else "unclear"
    return f"{more / (large - small) / (less / (usual - small)):.1f}"


def row(name, pythons, rounds):
    usual, unit, _ = CASES[name]
    sizes = [max(5, round(usual * scale)) for scale in SCALES]
    last = [growth(name, *sizes)] if usual else []  # first, as it leaves the bytecode cached
    cells = [name, f"{usual:,} {unit}" if usual else ""]
    for size in sizes[::2] if usual else [0]:
        times = [[wall_seconds(python, name, size) for python in pythons] for _ in range(rounds)]
        cells.append(" / ".join(f"{min(each) * 1000:,.0f}" for each in zip(*times, strict=True)))
    return cells + last


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--release", metavar="PYTHON", help="one that has an earlier Stepwell")
    parser.add_argument("--only", nargs="+", metavar="NAME", choices=CASES)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    pythons = [sys.executable, *map(os.path.abspath, filter(None, [options.release]))]
    print(f"ms{' now / in the release' * bool(options.release)}")
    print(*(f"{cell:>17}" for cell in ("", "usual size", "small", "ten times", "growth")))
    for name in options.only or CASES:
        print(*(f"{cell:>17}" for cell in row(name, pythons, options.rounds)), flush=True)


if __name__ == "__main__":
    main()

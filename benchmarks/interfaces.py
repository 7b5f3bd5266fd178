"""Times every command and public class: on a small input, a usual one, and one ten times that.

    uv run benchmarks/interfaces.py [--release PYTHON] [--only NAME ...]

Each time is the wall time of a fresh process, start-up included: the best of rounds in which the
interpreters take turns. The last column is the cost of an item at the large size over that at the
usual one, less the small one's time. Up to about 1, nothing grows faster than its input.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

SCALES = (0.01, 1, 10)
MODES = ("field", "battle", "menu")
WORDS = [f"{a}{b}" for a in ("al", "bri", "cor", "dun", "el") for b in ("ma", "to", "vik", "sen")]


class Case(NamedTuple):
    usual: int
    unit: str
    code: str  # a command line, or Python that has the size as `n`


COMMANDS = {
    "watch": Case(5000, "rows", "watch play.csv --json"),
    "watch --store": Case(2000, "rows", "watch play.csv --json --store runs.db"),
    "run": Case(10_000, "rows", "run escalation scores.jsonl --json"),
    "run --store": Case(500, "rows", "run escalation scores.jsonl --json --store runs.db"),
    "journal": Case(500, "rows", "journal kept.db"),
    "profiles": Case(1000, "rows", "profiles learned.json"),
    "compare": Case(5000, "rows", "compare escalation scores.jsonl --set hysteresis=12"),
    "sweep": Case(
        1000, "rows", "sweep escalation scores.jsonl --vary hold=1s,3s,9s --minimize 'len(tier)'"
    ),
    "loops": Case(1000, "calls", "loops calls.jsonl"),
    "hook": Case(2000, "words", "hook claude --store runs.db < message.json"),
    "check": Case(100, "states", "check ring.yaml"),
    "test": Case(100, "states", "test ring.test.yaml"),
    "verify": Case(100, "states", "verify ring.yaml"),
    "diagram": Case(30, "states", "diagram ring.yaml -o ring.svg"),
    "diff": Case(30, "states", "diff ring.yaml edited.yaml"),
    "review": Case(500, "rows", "review escalation --trace scores.jsonl -o page.html"),
    "params": Case(100, "states", "params ring.yaml"),
    "new": Case(0, "", "new copy.yaml --from watchdog"),
    "list": Case(0, "", "list"),
    "verify guard": Case(0, "", "verify guard"),
}
CLASSES = {
    "load": Case(100, "states", "stepwell.load('ring.yaml')"),
    "Run": Case(
        20_000,
        "events",
        "run = stepwell.load('escalation').start()\n"
        "for i in range(n): run.send('assess', confidence=i * 37 % 101)",
    ),
    "Watchdog": Case(
        5000,
        "calls",
        "dog = stepwell.Watchdog()\nfor i in range(n): dog.observe('walk', progress=i // 3, t=i)",
    ),
    "Guard": Case(
        1000,
        "calls",
        "guard = stepwell.Guard()\n"
        "for i in range(n):\n"
        " guard.before('read', {'page': i}), guard.after('read', {'page': i}, f'page {i} ' * 50)",
    ),
    "Task": Case(
        200,
        "tasks",
        "from stepwell.doubt import Task\n"
        "task = Task(lambda trial: (50, 1))\nfor i in range(n): task.run()",
    ),
    "Store": Case(
        500,
        "events",
        "from stepwell.store import Store\n"
        "with Store('runs.db') as store:\n"
        " run = store.open('a', stepwell.load('escalation'))\n"
        " for i in range(n): run.send('assess', confidence=i * 37 % 101)",
    ),
    "Driver": Case(
        5000,
        "events",
        "import asyncio\nfrom stepwell.aio import Driver\n"
        "async def main():\n"
        " async with Driver(stepwell.load('escalation').start()) as driver:\n"
        "  for i in range(n): await driver.send('assess', confidence=i * 37 % 101)\n"
        "asyncio.run(main())",
    ),
    "WatchdogWrapper": Case(
        2000,
        "steps",
        "import gymnasium\nfrom stepwell.integrations.gymnasium import WatchdogWrapper\n"
        "env = WatchdogWrapper(gymnasium.make('CliffWalking-v1'), rescue=True)\n"
        "env.reset(seed=0)\nfor i in range(n): env.step(i // 50 % 2 * 3)",
    ),
}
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
    rows = ({"t": second, "confidence": dice.randint(15, 100)} for second in range(size))
    return "\n".join(map(json.dumps, rows))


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


FILES = {
    "play.csv": play,
    "scores.jsonl": scores,
    "calls.jsonl": calls,
    "message.json": message,
    "ring.": lambda size, _: ring(size),
    "edited.yaml": lambda size, _: ring(size, limit=4),
    "ring.test.yaml": laps,
}


def seconds(python, name, case, size):
    """One run, in a folder of its own."""
    with TemporaryDirectory() as folder:
        wanted = f"{case.code} {_PREPARED.get(name, '')}"
        for file, make in FILES.items():
            if file in wanted:
                path = Path(folder, file + "yaml" * file.endswith("."))
                path.write_text(make(size, Random(size)) + "\n")
        own = {"HOME": folder, "XDG_CACHE_HOME": folder, "STEPWELL_HOOK_IDLE": "0"}
        options = {"cwd": folder, "env": os.environ | own, "capture_output": True, "shell": True}
        if name in _PREPARED:
            subprocess.run(f"{python} -m stepwell {_PREPARED[name]}", check=True, **options)
        if name in CLASSES:
            Path(folder, "main.py").write_text(f"import stepwell\nn = {size}\n{case.code}\n")
        command = f"{python} main.py" if name in CLASSES else f"{python} -m stepwell {case.code}"
        start = perf_counter()
        done = subprocess.run(command, **options)
        if done.returncode and not (done.returncode == 1 and name == "loops"):
            sys.exit(f"{command} failed:\n{done.stdout.decode()}{done.stderr.decode()}")
        return perf_counter() - start


def row(name, case, pythons, rounds, shrink):
    sizes = [max(5, round(case.usual * scale * shrink)) for scale in SCALES][
        : 3 if case.usual else 1
    ]
    times = [
        [[seconds(python, name, case, size) for python in pythons] for size in sizes]
        for _ in range(rounds)
    ]
    best = [list(map(min, zip(*each, strict=True))) for each in zip(*times, strict=True)]
    cells = [" / ".join(f"{each * 1000:,.0f}" for each in by_python) for by_python in best]
    growth = ""
    if case.usual:
        small, usual, large = (by_python[0] for by_python in best)
        is_measurable = usual - small > 0.1 * small
        growth = f"{(large - small) / 10 / (usual - small):.1f}" if is_measurable else "flat"
    size = f"{sizes[1]:,} {case.unit}" if case.usual else ""
    return [name, size, *cells, *[""] * (3 - len(cells)), growth]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--release", metavar="PYTHON", help="one that has an earlier Stepwell")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="of every input")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    pythons = [sys.executable, *filter(None, [options.release])]
    print(f"ms{' now / in the release' * bool(options.release)}")
    print(*(f"{cell:>17}" for cell in ("", "usual size", "small", "usual", "ten times", "growth")))
    for name, case in (COMMANDS | CLASSES).items():
        if name in (options.only or [name]):
            cells = row(name, case, pythons, options.rounds, options.scale)
            print(*(f"{cell:>17}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()

"""What a hooked call costs Claude Code, and how much memory `stepwell loops` needs.

    python benchmarks/hook.py calls [--stored 1000] [--beside OTHER_PYTHON]
    python benchmarks/hook.py log [--megabytes 200] [--agents 1]

`calls` runs the printed commands for every event of a call with a 4 kB result, as the client would.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import stepwell
from stepwell.store import Store

RANDOM = random.Random(0)
WORDS = ["".join(RANDOM.choices("abcdefghijklmnop", k=7)) for _ in range(20_000)]


def page():
    return "\n".join(" ".join(RANDOM.choices(WORDS, k=10)) for _ in range(50))


def hooked(python, folder, stored, idle):
    """A function that plays one call, and gives the seconds that it took."""
    folder.mkdir()
    env = os.environ | {"XDG_RUNTIME_DIR": str(folder), "STEPWELL_HOOK_IDLE": idle}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    setup = [python, "-m", "stepwell", "hook", "claude", "--store", folder / "hook.db"]
    hooks = json.loads(subprocess.check_output([*setup, "--settings"]))["hooks"]
    if stored and python == sys.executable:
        fill(folder / "hook.db", stored)

    def play(number):
        text = page()
        call = {"tool_name": "Bash", "tool_input": {"command": f"cat {number}"}}
        call["tool_use_id"] = f"call{number}"
        events = {
            "PreToolUse": call,
            "PostToolUse": call | {"tool_response": {"stdout": text}},
            "PostToolBatch": {"tool_calls": [call | {"tool_response": text}]},
        }
        began = time.perf_counter()
        for event in filter(hooks.__contains__, events):
            message = json.dumps({"session_id": "s", "hook_event_name": event, **events[event]})
            command = hooks[event][0]["hooks"][0]["command"]
            reply = subprocess.check_output(command, shell=True, input=message.encode(), env=env)
            assert not reply, reply
        return time.perf_counter() - began

    return play


def fill(path, runs):
    machine = stepwell.load("guard")
    with Store(path) as store:
        for number in range(runs):
            with store.open(f"claude/{number}/main", machine) as run:
                stepwell.Guard(run=run).after("Read", number, page())


def calls(options, folder):
    """The helper ends as its socket goes, with the folder."""
    ways = {"with the helper": (sys.executable, "60"), "without it": (sys.executable, "0")}
    ways |= {"the other Python": (options.beside, "0")} if options.beside else {}
    plays = {
        name: hooked(python, folder / str(place), options.stored, idle)
        for place, (name, (python, idle)) in enumerate(ways.items())
    }
    rounds = [{name: play(n) for name, play in plays.items()} for n in range(2 + options.calls)]
    for name in plays:
        print(f"{name}: {statistics.median(it[name] for it in rounds[2:]) * 1000:.0f} ms a call")


def log(options, folder):
    path, number = folder / "log.jsonl", 0
    with path.open("w") as file:
        while file.tell() < options.megabytes * 1e6:
            number += 1
            agent = str(int(file.tell() / (options.megabytes * 1e6) * options.agents))
            asked = {"type": "tool_use", "id": number, "name": "Read", "input": {"path": number}}
            said = {"type": "tool_result", "tool_use_id": number, "content": page()}
            for role, block in (("assistant", asked), ("user", said)):
                message = {"role": role, "content": [block]}
                print(json.dumps({"message": message, "parent_tool_use_id": agent}), file=file)
    subprocess.run([sys.executable, "-m", "stepwell", "loops", path], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{used.ru_maxrss / 1000:.0f} MB at most, {used.ru_utime + used.ru_stime:.0f} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["calls", "log"])
    parser.add_argument("--beside", help="a Python that has another release of Stepwell")
    for name, default in {"calls": 20, "stored": 0, "megabytes": 200, "agents": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        {"calls": calls, "log": log}[options.what](options, Path(folder))

"""Kills `stepwell run --store` at random moments, and checks every life against an unbroken run.

    python benchmarks/kills.py [--kills 300] [--seed 1]

Each life is a fork of this process that runs the real command, so kills land in the command's
own work and not in Python's start-up. The client sends rows on from the start line's `rows`.
"""

import argparse
import json
import os
import random
import signal
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, redirect_stdout
from itertools import accumulate
from pathlib import Path

from stepwell.cli import run_command

LIVES_PER_STORE = 25
MOST_ANSWERS = 150  # that a life gives before its kill is sent
ROWS_PER_LIFE = 400  # they must fit in a pipe's buffer

MACHINE = """
machine: ledger
plugins: [bank]
context: {checksum: 0, balance: 0, audits: 0}
events:
  pay: {number: int}
states:
  open:
    on:
      pay:
        do:
          - checksum = (checksum * 31 + event.number) % 1000003
          - balance = bank.pay(event.number)
          - emit("paid", number=event.number)
    after:
      7s: {to: open, do: [audits += 1, bank.audit(audits), emit("audited")]}
"""
PLUGIN = """
class Bank:
    balance = 0

    def pay(self, number: int) -> int:
        self._act(f"pay {number}")
        self.balance += number
        return self.balance

    def audit(self, number: int) -> None:
        self._act(f"audit {number}")

    def snapshot(self):
        return self.balance

    def restore(self, balance):
        self.balance = balance

    def _act(self, action):
        with open("outside.log", "a") as outside:
            outside.write(action + "\\n")
"""
RUN = ["run", "ledger.yaml", "-", "--json", "--plugin", "bank.py"]


def spawn(arguments, stdin):
    """Fork the command, and give its process id and its standard output."""
    reader, writer = os.pipe()
    if pid := os.fork():
        os.close(writer)
        return pid, os.fdopen(reader)
    try:
        os.dup2(stdin, 0)
        os.dup2(writer, 1)
        run_command(arguments)
    finally:
        os._exit(0)


def finished(arguments, rows=()):
    """The lines of a command that nothing interrupts."""
    Path("input.jsonl").write_text(as_text(rows))
    with Path("input.jsonl").open() as stdin:
        pid, output = spawn(arguments, stdin.fileno())
    with output:
        lines = [json.loads(line) for line in output]
    os.waitpid(pid, 0)
    return lines


def killed(arguments, rows, answers, delay):
    """The whole lines of a command that is killed `delay` seconds after so many lines."""
    reader, writer = os.pipe()
    os.write(writer, as_text(rows).encode())
    pid, output = spawn(arguments, reader)
    with output:
        lines = [output.readline() for _ in range(answers)]
        time.sleep(delay)
        os.kill(pid, signal.SIGKILL)
        _, status = os.waitpid(pid, 0)
        lines += output.readlines()
    os.close(reader)
    os.close(writer)
    assert os.WIFSIGNALED(status), "the command stopped by itself"
    return [json.loads(line) for line in lines if line.endswith("\n")]


def as_text(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def outside_actions():
    """What the plugin has done since the last call."""
    log = Path("outside.log")
    actions = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return actions


class Unbroken:
    """A run that nothing interrupts: its rows, its lines, and what its plugin did by each line."""

    def __init__(self, count, chance):
        times = accumulate(chance.randint(0, 4) for _ in range(count))
        self.rows = [{"t": t, "event": "pay", "number": n} for n, t in enumerate(times)]
        self.lines = finished(RUN, self.rows)
        self.actions = outside_actions()
        self.actions_by = list(accumulate(len(line["emitted"]) for line in self.lines))


class Trial:
    """One store, killed again and again."""

    def __init__(self, store, unbroken, chance, seen):
        self.store, self.unbroken, self.chance, self.seen = store, unbroken, chance, seen
        self.command = [*RUN, "--store", store]
        self.stored = 0

    def live_and_die(self, start_up):
        is_early = self.chance.random() < (0.2 if self.stored else 0.6)
        answers = 0 if is_early else self.chance.randint(1, MOST_ANSWERS)
        delay = self.chance.uniform(0, start_up * 1.2 if is_early else 0.001)
        before = self.stored
        lines = killed(
            self.command, self.unbroken.rows[before : before + ROWS_PER_LIFE], answers, delay
        )
        done = outside_actions()
        acknowledged = before + len(lines[1:])
        self.recover()

        first = self.unbroken.actions_by[before]
        repeats = done != self.unbroken.actions[first : first + len(done)]
        wrong = lines[1:] != self.unbroken.lines[before + 1 : acknowledged + 1]
        self.seen.update(
            {
                "kills": 1,
                "  before the start line": not lines,
                "  between a commit and its line": self.stored > acknowledged,
                "  between a plugin's action and its commit": (
                    first + len(done) > self.unbroken.actions_by[self.stored]
                ),
                "rows acknowledged": acknowledged - before,
                "FAULT: acknowledged rows lost": max(0, acknowledged - self.stored),
                "FAULT: answers unlike the unbroken run's": wrong,
                "FAULT: committed actions done again": repeats,
            }
        )

    def recover(self):
        """Open a copy, so that the next life still meets the files as the kill left them."""
        for suffix in ("", "-wal", "-journal"):
            original, copy = Path(self.store + suffix), Path("copy.db" + suffix)
            copy.unlink(missing_ok=True)
            if original.exists():
                copy.write_bytes(original.read_bytes())
        [start] = finished([*RUN, "--store", "copy.db"])
        self.stored = start.pop("rows", 0)
        wanted = self.unbroken.lines[self.stored]
        wrong = start.pop("last_emitted", []) != wanted["emitted"]
        wrong |= start != {**wanted, "event": None, "emitted": []}
        self.seen["FAULT: recovered runs unlike the unbroken run"] += wrong
        self.seen["FAULT: actions done by recovery"] += len(outside_actions())

    def check_journal(self):
        finished(self.command)
        with closing(sqlite3.connect(self.store)) as database:
            is_sound = database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        is_whole = finished(["journal", self.store]) == self.unbroken.rows[: self.stored]
        self.seen["FAULT: journals with a row missing or doubled"] += not (is_sound and is_whole)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, seen = random.Random(options.seed), Counter()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("ledger.yaml").write_text(MACHINE)
        Path("bank.py").write_text(PLUGIN)
        # Once in this process, so that the forks have nothing left to import.
        with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
            run_command(["run", "ledger.yaml", os.devnull, *RUN[3:], "--store", "first.db"])
        began = time.monotonic()
        finished([*RUN, "--store", "second.db"])
        start_up = time.monotonic() - began
        unbroken = Unbroken(min(options.kills, LIVES_PER_STORE) * ROWS_PER_LIFE, chance)
        for done in range(0, options.kills, LIVES_PER_STORE):
            trial = Trial(f"store{done}.db", unbroken, chance, seen)
            for _ in range(min(LIVES_PER_STORE, options.kills - done)):
                trial.live_and_die(start_up)
            trial.check_journal()
    for name, count in sorted(seen.items(), key=lambda pair: pair[0].startswith("FAULT")):
        print(f"{name:50}{count:8,}")
    sys.exit(any(count for name, count in seen.items() if name.startswith("FAULT")))


if __name__ == "__main__":
    main()

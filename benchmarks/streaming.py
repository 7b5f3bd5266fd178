"""Rows a second and peak memory of `stepwell run --json`, on a short input and on a long one.

python benchmarks/streaming.py [--rows 100000]

The rate is the extra rows over the extra CPU time, which leaves start-up out.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

SHORT = 10_000
FORMATS = {
    "CSV": ("t,confidence\n", "{t},{confidence}\n".format_map, ""),
    "JSON Lines": ("", lambda row: json.dumps(row) + "\n", ""),
    "JSON list": ('{"rows": [\n', lambda row: json.dumps(row) + ",\n", '{"t": 1e8}]}'),
}


def write_input(path, form, count):
    start, line, end = FORMATS[form]
    chance = random.Random(1)
    with path.open("w") as file:
        file.write(start)
        file.writelines(line({"t": t, "confidence": chance.randint(0, 100)}) for t in range(count))
        file.write(end)


def measure(form, count, stored):
    """CPU seconds, peak megabytes, and the store's bytes."""
    with tempfile.TemporaryDirectory() as folder:
        source, store = Path(folder, "input"), Path(folder, "runs.db")
        write_input(source, form, count)
        command = [sys.executable, "-m", "stepwell", "run", "escalation", source, "--json"]
        child = subprocess.Popen(command + ["--store", store] * stored, stdout=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        assert child.returncode == 0
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return usage.ru_utime + usage.ru_stime, megabytes, store.stat().st_size if stored else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=100_000)
    long = parser.parse_args().rows
    print(f"{'':22}{'rows/s':>8}{f'MB at {SHORT:,}':>16}{f'MB at {long:,}':>18}  stored bytes/row")
    for form, stored in [*((form, False) for form in FORMATS), ("JSON Lines", True)]:
        short_time, short_memory, _ = measure(form, SHORT, stored)
        long_time, long_memory, size = measure(form, long, stored)
        rate = (long - SHORT) / (long_time - short_time)
        figures = f"{rate:8,.0f}{short_memory:16.1f}{long_memory:18.1f}"
        print(f"{form + ', --store' * stored:22}{figures}" + f"{size / long:18.1f}" * stored)


if __name__ == "__main__":
    main()

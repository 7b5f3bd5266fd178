"""How Stepwell's costs grow: with the machine's size, and with a run's length.

uv run benchmarks/engine/scale.py
"""

import argparse
import gc
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import workloads
from engines import Stepwell

import stepwell

# Timers, history, a child machine, emits and fields: all that could leave something behind.
BUSY = """
context: {n: 0}
events: {tick: , turn: {size: float}}
on: {tick: {do: n += 1}}
states:
  a:
    invoke: escalation
    on: {turn: {if: event.size > 0, to: back, do: 'emit("moved", n=n)'}}
  b:
    entry: n += 1
    on: {turn: a}
    after: {1h: a}
    states: {back: {type: history}, only: }
"""


def cpu_seconds(work):
    gc.collect()
    start = process_time()
    work()
    return process_time() - start


def by_size(folder, sizes, events):
    print("states   load (ms)   load a state (us)   first lap (us an event)   after (us an event)")
    for size in sizes:
        path = Stepwell().write(workloads.ring(0, size), folder)
        load = min(cpu_seconds(lambda path=path: Stepwell().load(path)) for _ in range(3))
        send = stepwell.load(path).start().send

        def lap(count, send=send):
            return cpu_seconds(lambda: all(send("step") for _ in range(count))) / count

        first, _ = lap(size), lap(4 * size)  # until every plan is compiled
        after = min(lap(events) for _ in range(5))
        cells = (load * 1e3, 11), (load / size * 1e6, 19), (first * 1e6, 25), (after * 1e6, 21)
        print(f"{size:6,}", *(f"{value:{width},.1f}" for value, width in cells))


def by_length(folder, events):
    path = Path(folder, "busy.yaml")
    path.write_text(BUSY)
    clock = stepwell.ManualClock()
    run = stepwell.load(path).start(clock)
    print("\n    events   allocated blocks   resident (MB)")
    for fifth in range(1, 6):
        for number in range(events // 5):
            if number % 20:
                run.send("tick")
            else:
                clock.advance(1)
                run.send("turn", size=1.0)
        gc.collect()
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        resident = pages * os.sysconf("SC_PAGE_SIZE") / 1e6
        print(f"{fifth * (events // 5):10,} {sys.getallocatedblocks():18,} {resident:15.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 100, 1000, 10_000])
    parser.add_argument("--events", type=int, default=10_000_000, help="for the memory check")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        by_size(folder, options.sizes, min(options.events, 20_000))
        by_length(folder, options.events)


if __name__ == "__main__":
    main()

"""The CPU time that the default guard takes to judge a call, before it runs and after.

python benchmarks/guard_speed.py [--calls N] [--size BYTES]

Each result is another piece of the standard library's source. Only documented names are used, so
another release's interpreter can run this too.
"""

from __future__ import annotations

import argparse
import time
from pathlib import Path

import stepwell


def results(count: int, size: int) -> list[str]:
    files = sorted(Path(argparse.__file__).parent.glob("*.py"))
    text = "".join(file.read_text(encoding="utf-8", errors="replace") for file in files)
    return [text[n * size % len(text) :][:size] for n in range(count)]


def seconds_a_call(texts: list[str]) -> float:
    guard, began = stepwell.Guard(), time.process_time()
    for page, text in enumerate(texts):
        args = {"path": "library.txt", "page": page}
        guard.before("read", args)
        guard.after("read", args, text)
    return (time.process_time() - began) / len(texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--calls", type=int, default=400)
    parser.add_argument("--size", type=int, default=4000, help="of a result")
    options = parser.parse_args()
    texts = results(options.calls, options.size)
    print(f"{min(seconds_a_call(texts) for _ in range(3)) * 1e3:.2f} ms a call")


if __name__ == "__main__":
    main()

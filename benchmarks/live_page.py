"""From saving a file to the live page's redraw, in Chromium.

    python benchmarks/live_page.py [RECORDING]

It serves a copy of the watchdog. Each save changes words that the overview shows. Saves are three
seconds apart, so that a long recording's replay is under way when the next one comes.
"""

import shutil
import signal
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parent.parent
SAVES = 5


def main(recording: Path, folder: Path) -> None:
    machine = shutil.copytree(ROOT / "machines", folder / "machines") / "watchdog.yaml"
    original, tuning = machine.read_text(encoding="utf-8"), folder / "mine.yaml"
    tuning.touch()
    command = ["review", machine, "--serve", "--params", tuning, "--trace", recording]
    server = subprocess.Popen([sys.executable, "-m", "stepwell", *command], stdout=subprocess.PIPE)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def seconds(path: Path, text: str, words: str) -> float:
            page.wait_for_timeout(3000)
            began = perf_counter()
            path.write_text(text, encoding="utf-8")
            is_drawn = "words => document.querySelector('main').textContent.includes(words)"
            page.wait_for_function(is_drawn, arg=words)
            return perf_counter() - began

        try:
            page.set_default_timeout(300_000)
            page.goto(server.stdout.readline().decode().split()[-1])
            page.wait_for_selector("main svg")
            edits = [
                original.replace("description: ", f"description: Edit{n} ", 1) for n in range(SAVES)
            ]
            report("machine", [seconds(machine, text, f"Edit{n}") for n, text in enumerate(edits)])
            every = [f"{21 + n}s" for n in range(SAVES)]
            report("tuning", [seconds(tuning, f"review_every: {each}", each) for each in every])
            began = perf_counter()
            for part, awaited in (
                ("timelines", ":not([data-awaited=timelines])"),
                ("steps", "[data-awaited='']"),
            ):
                page.wait_for_selector(f"#player{awaited}", state="attached")
                print(f"the {part} came {perf_counter() - began:.2f} s after the last picture")
        finally:
            server.send_signal(signal.SIGINT)
            server.wait()


def report(name: str, times: list[float]) -> None:
    print(f"{name} file to picture: median {median(times):.2f} s, slowest {max(times):.2f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        given = sys.argv[1:] or [ROOT / "examples" / "stuck_agent.csv"]
        main(Path(given[0]), Path(scratch))

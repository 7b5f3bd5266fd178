"""Takes live-page.png again: python docs/images/live_page.py"""

import shutil
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

HERE = Path(__file__).resolve().parent
TRACE = HERE.parent.parent / "examples" / "stuck_agent.csv"

with TemporaryDirectory() as folder, sync_playwright() as playwright:
    options = ["--serve", "--trace", TRACE, "--params", "mine.yaml", "--no-proofs"]
    command = [sys.executable, "-m", "stepwell", "review", "watchdog", *options]
    server = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    try:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1360, "height": 784}, device_scale_factor=1.5)
        page.set_default_timeout(120_000)
        page.goto(server.stdout.readline().split()[-1])
        page.get_by_label("param stall_after").fill("2min")
        page.keyboard.press("Enter")
        page.wait_for_selector("[data-awaited=''] #effect:enabled")
        page.click("#effect")
        page.mouse.move(0, 0)
        page.screenshot(path=HERE / "live-page.png", animations="disabled")
    finally:
        server.send_signal(signal.SIGINT)
        server.wait()

import asyncio
import contextlib
import json
import os
import re
import select
import subprocess
import sys
import threading
from functools import cache

import pytest

import stepwell
from stepwell.watchdog.dashboard import player as pacing
from stepwell.watchdog.dashboard.player import Player


def feed(dog, rows):
    for t, mode, progress in rows:
        emitted = dog.observe(mode, progress=progress, t=t).emitted
        yield [
            {"t": emit.t, "kind": emit.name, "tier": emit.data.get("name"), **emit.data}
            for emit in emitted
            if emit.name != "stay"
        ]


def freezing(mode="battle"):
    """Ten healthy stays of 20 s, and then five minutes on one spot."""
    healthy = [(t, ["menu", "overworld"][t // 20 % 2], t) for t in range(0, 200, 5)]
    return [*healthy, *((t, mode, -1) for t in range(200, 505, 5))]


def screen(player, *keys, size=(120, 36)):
    """What the terminal shows after these keys."""
    pytest.importorskip("textual")
    from stepwell.watchdog.dashboard.app import Dashboard

    async def main():
        app = Dashboard(player, "[red]trace.csv")
        async with app.run_test(size=size) as pilot:
            await pilot.press(*keys)
            app.draw()
            await pilot.pause()
            return "\n".join(strip.text for strip in app.screen._compositor.render_strips())

    return asyncio.run(main())


@cache
def machine():
    return stepwell.load("watchdog")


def played(rows):
    dog = stepwell.Watchdog(machine=machine())
    player = Player(dog, feed(dog, rows), None)
    player.play()
    return player, dog.status()


@pytest.mark.parametrize("size", [(120, 36), (80, 24)])
def test_it_shows_how_things_stand(size):
    player, status = played(freezing())
    shown = screen(player, size=size)
    assert status["stuck"]
    for wanted in (
        "0:08:20",
        "ended",
        "│ BATTLE for 5min ",
        "│ at -1 ",
        "│ no headway for 5min, limit 3min45s",
        f" {status['tier']} ",
        f"confidence {status['confidence']:.0f}",
        "│ HIGH no_headway",
    ):
        assert wanted in shown
    assert f"now {status['ladder']}" in screen(player, "v", size=size)
    assert re.search(r"│ MENU +5 ", screen(player, "v", "v", size=size))


def test_a_small_terminal_hides_no_anomaly_and_cuts_no_name():
    mode = "a_very_long_name_for_a_mode/and_its_sub_mode"
    player, status = played((t, mode, t // 30 % 2) for t in range(0, 9000, 30))
    shown = screen(player, size=(80, 24))
    assert len(status["anomalies"]) >= 6 and "…" not in shown
    for name in (mode.upper(), "RESET_CONDITION", *(it["type"] for it in status["anomalies"])):
        assert name in shown


def test_a_traces_text_is_neither_markup_nor_a_control_code():
    shown = screen(played(freezing("[/b][link=x]\x1b[2J"))[0])
    assert shown.count(r"│ [/B][LINK=X]\x1b[2J") == 2  # as the mode, and as a profile
    assert "[red]trace.csv" in shown and "\x1b" not in shown


def test_an_empty_trace_on_a_tiny_screen():
    assert "Waiting" in screen(played([])[0], size=(30, 10))


def test_keys_pace_a_file_but_never_a_pipe():
    file, pipe = (Player(None, iter(()), speed) for speed in (60, None))
    assert "120x" in screen(file, "plus", "plus", "minus")
    assert "paused" in screen(file, "space")
    assert "pause" not in screen(pipe, "space", "plus")
    assert not pipe.paused


class Rows:
    """A feed and its watchdog in one, which knows only the time."""

    def __init__(self, times):
        self.times, self.t, self.looks = times, 0, 0

    def __iter__(self):
        for t in self.times:
            self.t = t
            yield []

    def status(self):
        self.looks += 1
        return {"t": self.t, "mode": "A"}


def test_a_file_is_played_at_its_speed_and_a_gap_is_not_sat_through(monkeypatch):
    rows, waits = Rows([*range(6001), 1e6, 0]), []
    monkeypatch.setattr(Player, "_wait", lambda _, seconds: waits.append(seconds))
    player = Player(rows, iter(rows), 600)
    player.play()
    assert sum(waits) == pytest.approx(10, abs=pacing._LONGEST_WAIT + 0.1)
    assert rows.looks < 300
    assert player.take()[0]["t"] == 0


def test_leaving_stops_a_paused_player_and_closes_its_feed():
    rows, begun = Rows(range(10**9)), threading.Event()

    def rows_then_close():
        try:
            for lines in rows:
                begun.set()
                yield lines
        finally:
            closed.append(rows.t)

    closed, player = [], Player(rows, rows_then_close(), 1e6)
    player.toggle_pause()
    with player:
        begun.wait()
    assert closed in ([0], [1])


def test_without_a_terminal_or_textual_it_says_so(cli, write, monkeypatch):
    trace = write('{"t": 0, "mode": "menu"}\n', "trace.jsonl")
    monkeypatch.setattr("stepwell.watchdog.dashboard.find_spec", lambda name: None)
    status, _, err = cli("watch", trace, "--dashboard")
    assert status == 2 and "pip install textual" in err
    monkeypatch.setattr("stepwell.watchdog.dashboard.find_spec", lambda name: name)
    status, _, err = cli("watch", trace, "--dashboard")
    assert status == 2 and "needs a terminal" in err


@pytest.mark.parametrize("bad_row", [False, True])
def test_on_a_terminal_with_the_trace_on_a_pipe(bad_row):
    pytest.importorskip("textual")
    ours, theirs = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "stepwell", "watch", "-", "--dashboard"]
    shown = b""

    def read_until(text):
        nonlocal shown
        while text not in shown:
            assert select.select([ours], [], [], 120)[0], shown
            shown += os.read(ours, 1 << 16)

    with contextlib.ExitStack() as stack:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=theirs, stderr=theirs)
        stack.enter_context(process)
        stack.callback(process.kill)
        for end in (ours, theirs):
            stack.callback(os.close, end)
        os.write(process.stdin.fileno(), json.dumps({"t": 0, "mode": "fishing"}).encode() + b"\n")
        read_until(b"FISHING")
        if bad_row:
            os.write(process.stdin.fileno(), b"{oops\n")
            read_until(b"<stdin>:2")
        else:
            os.write(ours, b"q")
            read_until(b"Summary")
        assert process.wait() == (2 if bad_row else 0)
    assert b"Traceback" not in shown

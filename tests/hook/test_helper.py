"""The printed command in real processes, with the helper that stays warm."""

import io
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from unittest.mock import Mock

import pytest
from hooked import decision, only

from stepwell.cli import run_command
from stepwell.hook import relay

pytestmark = [only("claude"), pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")]


@pytest.fixture
def sockets(monkeypatch):
    """The helpers' folder. A socket's path must be short, which `tmp_path` is not."""
    place = Path(tempfile.mkdtemp())
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(place))
    monkeypatch.setenv("STEPWELL_HOOK_IDLE", "60")
    folder = place / f"stepwell-{os.getuid()}"
    yield folder
    for path in folder.glob("*"):
        if pid := listener(path):
            os.kill(pid, signal.SIGKILL)
    shutil.rmtree(place)


def listener(path):
    with socket.socket(socket.AF_UNIX) as line:
        if line.connect_ex(str(path)):
            return None
        return struct.unpack("3i", line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]


def once(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        threading.Event().wait(0.01)
    return found


def printed(client):
    return client.feed("", "--settings")[1]["hooks"]["PreToolUse"][0]["hooks"][0]["command"]


def test_a_helper_starts_by_itself_follows_edits_and_loses_nothing_when_killed(client, sockets):
    client.tune(max_calls=4)
    command = printed(client)
    Path("project").mkdir()
    Path("project/typer.py").write_text("raise SystemExit('the project was imported')")
    Path("project/guard").write_text("no machine")

    def ask(*commands, **env):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"shell": True, "cwd": "project", "text": True, "env": os.environ | env}
        running = [subprocess.Popen(command, **options, **pipes) for _ in commands]
        for each, process in zip(commands, running, strict=True):
            process.stdin.write(client.message("before", each))
            process.stdin.close()
        said = [(process.stdout.read(), process.stderr.read()) for process in running]
        assert [process.wait() for process in running] == [0] * len(commands)
        return [decision(json.loads(out or "{}")) for out, _ in said], said[0][1]

    assert ask("make")[0] == [None]
    [path] = once(lambda: [path for path in sockets.glob("*") if not path.suffix])
    assert (sockets.stat().st_mode & 0o777, path.stat().st_mode & 0o777) == (0o700, 0o600)
    decisions, imports = ask("a", "b", PYTHONPROFILEIMPORTTIME="1")
    assert (decisions, "relay" in imports, "typer" in imports) == ([None, None], True, False)
    client.tune(max_calls=4, denied=[{"args": {"command": "rm"}}])
    assert ask("rm")[0] == ["deny"]
    os.kill(listener(path), signal.SIGKILL)
    assert ask("c", STEPWELL_HOOK_IDLE="0")[0] == [None]
    assert client.stored()["made"] == 4


@pytest.mark.parametrize("fate", ["dies before its commit", "dies after it", "is late"])
def test_a_message_is_judged_once_and_answered_whatever_befalls_the_helper(
    client, sockets, monkeypatch, capsys, fate
):
    client.tune(denied=[{"tool": "shell"}])
    arguments, text = ["hook", "claude", *client.store, *client.options], client.message("before")

    def helper(arguments, ticket, text):
        said = (
            {}
            if fate == "dies before its commit"
            else client.feed(text.decode(), "--ticket", ticket)[1]
        )
        pieces = [TimeoutError] * (fate == "is late") + [
            json.dumps(said).encode() + b"\0",
            b"",
            b"",
        ]
        return Mock(recv=Mock(side_effect=pieces))

    monkeypatch.setattr(relay, "_ask", helper)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    with pytest.raises(SystemExit, match="0"):
        relay.relay(arguments, run_command)
    assert decision(json.loads(capsys.readouterr().out)) == "deny"
    assert client.stored()["refusals"]["denied"] == 1


def test_an_idle_helper_ends_and_takes_its_socket_along(client, sockets, monkeypatch):
    monkeypatch.setenv("STEPWELL_HOOK_IDLE", "0.01")
    assert client.feed("", "--serve", "key") == (0, {})
    assert list(sockets.iterdir()) == []


def test_a_new_helper_ends_the_oldest_of_too_many(client, sockets, monkeypatch):
    monkeypatch.setenv("STEPWELL_HOOK_IDLE", "0.01")
    sockets.mkdir(0o700)
    for age in range(9):
        (sockets / str(age)).touch()
        os.utime(sockets / str(age), (0, 100 - age))
    client.feed("", "--serve", "key")
    assert sorted(path.name for path in sockets.iterdir()) == list("0123456")


def test_a_folder_that_others_can_enter_is_not_used(client, sockets, monkeypatch):
    sockets.mkdir()
    sockets.chmod(0o755)
    monkeypatch.setattr("subprocess.Popen", None)
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(client.message("before").encode()))
    )
    with pytest.raises(SystemExit, match="0"):
        relay.relay(["hook", "claude", *client.store], run_command)
    assert (list(sockets.iterdir()), client.stored()["made"]) == ([], 1)

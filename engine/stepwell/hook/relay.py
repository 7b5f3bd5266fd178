"""Hands a hook's message to the helper that stays warm for its command line.

This runs several times for each tool call, so it imports only what Python has at hand. Whatever
goes wrong, the command itself answers. The helper sends its reply before it commits, and a mark
after that. If the mark never comes, the ticket tells the command whether the commit was made.
"""

# ruff: noqa: PTH103, PTH109 (pathlib is slow to import)
from __future__ import annotations

import _socket  # `socket` would take longer to import than all the rest takes to run
import io
import os
import stat
import sys
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

END_OF_REPLY, COMMITTED = b"\0", b"."
ALREADY_JUDGED = 75  # the command's exit status, which no client sees

_PATIENCE = 5.0  # seconds
_NOT_RELAYED = ("--plugin", "--settings", "--help", "-h", "--serve", "--ticket")


def idle_seconds() -> float:
    """How long a helper waits for another message. With 0 there is no helper."""
    given = os.environ.get("STEPWELL_HOOK_IDLE", "600")
    return float(given) if given.replace(".", "", 1).isdecimal() else 0.0


def socket_path(key: str) -> str:
    """It is in a folder that only this user can enter. Raises OSError if there is none."""
    place = os.environ.get("XDG_RUNTIME_DIR") or os.environ.get("TMPDIR") or "/tmp"
    folder = f"{os.path.realpath(place)}/stepwell-{os.getuid()}"
    if not os.path.lexists(folder):
        os.makedirs(folder, 0o700, exist_ok=True)
    found = os.lstat(folder)
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not this user's alone")
    return f"{folder}/{zlib.crc32(os.fsencode(key)):08x}"


def relay(arguments: list[str], command: Callable[[list[str]], int]) -> None:
    """Ends the process, unless this command line is none for a helper."""
    is_plain = not any(word.split("=")[0] in _NOT_RELAYED for word in arguments)
    if not (is_plain and os.name == "posix" and idle_seconds() and sys.stdin and sys.stdout):
        return
    if sys.stdin.isatty():
        return
    text, ticket = sys.stdin.buffer.read(), os.urandom(8).hex()
    line = _ask(arguments, ticket, text)
    if not (answer := _heard(line)).endswith(END_OF_REPLY + COMMITTED):
        sys.stdin = io.TextIOWrapper(io.BytesIO(text))
        if (status := command([*arguments, "--ticket", ticket])) != ALREADY_JUDGED:
            sys.exit(status)
        answer += _heard(line)  # A slow helper has had its turn meanwhile.
    sys.stdout.buffer.write(answer.partition(END_OF_REPLY)[0])
    sys.exit(0)


def _ask(arguments: list[str], ticket: str, text: bytes) -> _socket.socket | None:
    settings = [os.environ.get(name) for name in ("HOME", "XDG_CONFIG_HOME", "PYTHONPATH")]
    key = repr([sys.executable, __file__, *settings, *arguments])
    try:
        path, line = socket_path(key), _socket.socket(_socket.AF_UNIX)
        line.settimeout(_PATIENCE)
        try:
            line.connect(path)
        except (FileNotFoundError, ConnectionRefusedError):
            _start_helper(arguments, key)
            return None
        line.sendall(b"\0".join([*map(os.fsencode, (key, os.getcwd(), ticket)), text]))
        line.shutdown(_socket.SHUT_WR)
    except OSError:
        return None
    return line


def _heard(line: _socket.socket | None) -> bytes:
    """Until the helper hangs up, or has been silent for too long."""
    answer = b""
    try:
        while line and (piece := line.recv(1 << 16)):
            answer += piece
    except OSError:
        pass
    return answer


def _start_helper(arguments: list[str], key: str) -> None:
    from subprocess import DEVNULL, Popen

    command = [sys.executable, "-P", "-m", "stepwell", *arguments, "--serve", key]
    Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)

"""A process that keeps the guard's machine loaded, and answers what `relay` sends it.

It holds nothing else between messages. What it cannot answer in the ordinary way, it leaves to the
command, by hanging up.
"""

from __future__ import annotations

import os
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

from stepwell.hook.answering import Hook
from stepwell.hook.clients import Message
from stepwell.hook.relay import COMMITTED, END_OF_REPLY, idle_seconds, socket_path

_MOST_HELPERS = 8  # of one user; each command line has its own
_LOOK_AROUND = 1.0  # seconds between checks that it is still wanted
_PATIENCE = 2.0  # with a caller that has gone silent


def serve(hook: Hook, key: str) -> None:
    """Until it is idle, its socket is removed or taken over, or Stepwell's code has changed."""
    path = Path(socket_path(key))
    with socket.socket(socket.AF_UNIX) as listener:
        draft = path.with_name(f"{os.getpid()}.new")
        draft.unlink(missing_ok=True)
        listener.bind(str(draft))
        draft.chmod(0o600)
        listener.listen(128)
        listener.settimeout(min(_LOOK_AROUND, idle_seconds()))
        own = _stamp(draft)
        draft.replace(path)  # Of helpers that start together, the last one stays.
        _end_the_oldest(path.parent)
        code, last_used = _code_stamps({}), time.monotonic()
        while _stamp(path) == own and time.monotonic() - last_used < idle_seconds():
            os.chdir("/")  # or else it would keep a project's disk busy
            with suppress(TimeoutError), listener.accept()[0] as line:
                if any(_stamp(file) != stamp for file, stamp in code.items()):
                    break
                with suppress(Exception):
                    _answer(hook, key, line)
                code, last_used = _code_stamps(code), time.monotonic()
        if _stamp(path) == own:
            path.unlink(missing_ok=True)


def _end_the_oldest(folder: Path) -> None:
    with suppress(OSError):  # Another helper is at it too.
        for path in sorted(folder.iterdir(), key=os.path.getmtime)[:-_MOST_HELPERS]:
            path.unlink()


def _answer(hook: Hook, key: str, line: socket.socket) -> None:
    line.settimeout(_PATIENCE)
    with line.makefile("rb") as request:
        asked_of, folder, ticket, text = request.read().split(b"\0", 3)
    os.chdir(folder)
    # Python that isn't Stepwell's may have read anything as it was imported.
    modules = [getattr(each.source, "__module__", "") for each in hook.machine().plugins.values()]
    if asked_of == os.fsencode(key) and all(name.startswith("stepwell.") for name in modules):
        message = Message(hook.client, text)
        hook.judge(message, ticket.decode(), lambda it: line.sendall(it.encode() + END_OF_REPLY))
        line.sendall(COMMITTED)
        line.shutdown(socket.SHUT_WR)


def _code_stamps(known: dict[str, object]) -> dict[str, object]:
    ours = [module for name, module in sys.modules.items() if name.startswith("stepwell.")]
    files = {str(module.__file__) for module in ours} - known.keys()
    return known | {file: _stamp(file) for file in files}


def _stamp(file: str | Path) -> object:
    with suppress(OSError):
        found = os.stat(file)  # noqa: PTH116 (a Path would cost more than the look itself)
        return found.st_ino, found.st_mtime_ns, found.st_size
    return None

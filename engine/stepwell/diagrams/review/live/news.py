"""The latest of each part of the page, for any number of browsers."""

from __future__ import annotations

import json
from threading import Condition


class News:
    def __init__(self) -> None:
        self._changed = Condition()
        self._parts: dict[str, tuple[int, str]] = {}  # when each was posted, and its JSON
        self._count = 0

    def post(self, **parts: object) -> None:
        texts = {name: json.dumps(part, separators=(",", ":")) for name, part in parts.items()}
        with self._changed:
            self._count += 1
            self._parts |= {name: (self._count, text) for name, text in texts.items()}
            self._changed.notify_all()

    def since(self, count: int, wait: float) -> str:
        """As JSON, the parts that are newer than this count, and the `count` to ask with next."""
        with self._changed:
            self._changed.wait_for(lambda: self._count > count, wait)
            newer = [f'"{name}":{text}' for name, (at, text) in self._parts.items() if at > count]
            return "{" + ",".join([f'"count":{self._count}', *newer]) + "}"

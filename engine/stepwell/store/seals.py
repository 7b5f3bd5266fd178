"""Checksums. SQLite does not notice a changed byte in a value, so every text carries one."""

from __future__ import annotations

import json
import zlib

_SEAL = len("01234567 ")


def stored(value: object) -> str:
    return sealed(json.dumps(value))


def sealed(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x} {text}"


def unsealed(raw: bytes | None) -> str | None:
    """None if it is damaged."""
    text = (raw or b"")[_SEAL:].decode(errors="replace")
    return text if sealed(text).encode() == raw else None


def once_began(raw: bytes | None, start: str) -> bool:
    """Whether a damaged text began so. If its start was hit, the right one mends its checksum."""
    raw, wanted = raw or b"", start.encode()
    mended = raw[:_SEAL] + wanted + raw[_SEAL + len(wanted) :]
    return mended == raw or unsealed(mended) is not None

"""The memory of calls as Stepwell 0.1 and 0.2 stored it.

0.1 kept one digest of each whole call, with nothing masked. Such a call has that digest for both
its request and its reply, until it is made again.
"""

from __future__ import annotations

import json
from typing import Any

from stepwell.plugins.digest import digest, hashed, spelt
from stepwell.plugins.guard.news import DIGEST_BYTES, RecentCalls, names_of
from stepwell.plugins.guard.results import Result


def upgraded(data: dict[str, Any]) -> dict[str, Any]:
    """Neither release told exact repeats from others, so the evidence starts from nothing."""
    readings = data.get("readings", [])
    unread = [[each, each, False, 1.0, True] for each in data["outcomes"][len(readings) :]]
    return {
        "history": {
            "readings": readings + unread,
            "seen": [data.get("seen", "")],
            "turn": data.get("turn"),
        },
        "repeats": {},
        "counts": data.get("counts", {}),  # from the migration of `tool_loop`
        "called_at": data["called_at"],
        "headway_at": data["headway_at"],
        "ignored": data.get("ignored", []),
        "fruitless": data.get("fruitless", []),
        "is_from_0_1": bool(unread),
    }


def recognised(
    history: RecentCalls, call: tuple[str, Any, Any, Any], args: Any, read: Result
) -> RecentCalls:
    """With today's digests for the stored calls that are the same as this one."""
    tool, raw_args, result, error = call
    parts = (tool, raw_args, bool(error)), (tool, result, error or None)
    as_then = [hashed(spelt(json.loads(json.dumps(part))), DIGEST_BYTES) for part in parts]
    as_since = [digest(part, DIGEST_BYTES) for part in parts]  # 0.2 spelt 3.0 as 3
    stored = {digest(pair, DIGEST_BYTES) for pair in (as_then, as_since)}
    asked, reply = names_of(tool, args, read)
    readings = (
        it._replace(asked=asked, reply=reply, failed=read.signs["failure"])
        if it.asked in stored
        else it
        for it in history.readings
    )
    return history._replace(readings=tuple(readings))

"""0.2's guard had no phases, refused on guesses, and knew a waiting call only by its id."""

from __future__ import annotations

import re

from stepwell.plugins.guard.rules import summary
from stepwell.runtime.migrating import Saved, Stored

_QUESTION = re.compile(r"This (.*?) call needs approval")


def migrate(stored: Stored) -> None:
    run, context = stored.run, stored.run["context"]
    _, agent, gate = run["states"]
    is_strict = agent.endswith("refusing") and stored.params["refuse_from"] is not None
    loops = "loops.watching.strict" if is_strict else "loops.watching.advising"
    run["states"] = [
        loops,
        agent.removesuffix(".advising").removesuffix(".refusing"),
        gate,
        "phase",
    ]
    run["children"] = {"loops.watching": run["children"]["watching"]}
    context["waiting"] = {
        id: {"call": _call(stored, id), "in_loop": False, "until": until}
        for id, until in context["deadlines"].items()
    }


def _call(stored: Stored, id: str) -> Saved:
    """Only the last question names its tool. Its arguments had escaped every rule about them."""
    event = stored.run["event"]
    asked = _QUESTION.match(event.get("question", "")) if event.get("id") == id else None
    return summary(stored.params["denied"], asked[1] if asked else "", None)

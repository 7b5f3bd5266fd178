"""Findings in words for a model. They name tools, and quote no argument or result."""

from __future__ import annotations

from typing import Any

_EVIDENCE = {
    "identical": "You have made the same {tool} call {n} times in a row, with the same outcome.",
    "stale": "Your last {n} calls, up to {tool}, only repeated earlier results or failures.",
    "failures": "Your last {n} calls, up to {tool}, have all failed.",
    "setbacks": "Your {tool} call has failed {n} times in the same way, whatever you changed.",
}


def evidence(count: str, turns: int, tool: str) -> str:
    return _EVIDENCE[count].format(tool=tool, n=turns)


def ways_on(phase: dict[str, Any]) -> str:
    """What a phase is for, what it allows, and how to leave it."""
    tools = ", ".join(map(str, dict.fromkeys([*phase["tools"], *phase["next"]]))) or "no tools"
    ways = (f" Once {tool} succeeds, the phase {to} begins." for tool, to in phase["next"].items())
    return f"{phase['instructions']} You may use {tools}.{''.join(ways)}".strip()

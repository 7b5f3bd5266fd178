"""Stand-ins for plugins. They note every call, and answer those that a scenario has stubbed."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain, repeat
from typing import Any

from stepwell.language.binding import HOOKS, Plugin
from stepwell.language.chart import Chart
from stepwell.language.nodes import Mapping, Node, Scalar, Sequence, to_value

Happened = tuple[str, Any]  # an emit with its fields, or a call with its arguments


class StubError(Exception):
    """What a stub with `raises` raises."""


def plugin_calls(chart: Chart) -> list[str]:
    """Each `function` and `plugin.method` that the machine or one of its children calls."""
    return sorted(
        {
            ".".join(filter(None, term.value))
            for _, member in chart.family()
            for _, _, code in member.code()
            for term in code.walk()
            if term.op == "plugin"
        }
    )


class Stubs:
    """The stubs of one run, and the calls that it has made."""

    def __init__(self, stubs: dict[Scalar, Node]) -> None:
        self.answers: dict[str, Iterator[Node]] = {}
        self.calls: list[Happened] = []
        self.unanswered: str | None = None  # a call that had neither a stub nor a plugin
        self.update(stubs)

    def update(self, stubs: dict[Scalar, Node]) -> None:
        for name, stub in stubs.items():
            turns = _option(stub, "in_turn")
            answers = turns if isinstance(turns, Sequence) and turns else [stub]
            self.answers[name] = chain(answers, repeat(answers[-1]))

    def stand_ins(self, chart: Chart) -> dict[str, StandIn]:
        plugins = {name: p for _, member in chart.family() for name, p in member.plugins.items()}
        return {name: StandIn(self, plugin) for name, plugin in plugins.items()}


class StandIn:
    """Its own attributes are private, so that none hides a method of the plugin."""

    def __init__(self, stubs: Stubs, plugin: Plugin) -> None:
        self._stubs = stubs
        self._name = plugin.name
        is_needed = plugin.source is not None and plugin.name not in stubs.answers
        self._real = plugin.for_a_run() if is_needed else None

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self._call(None, *args, **keywords)

    def __getattr__(self, method: str) -> Any:
        if method in HOOKS or method.startswith("_"):
            return getattr(self._real, method)
        return partial(self._call, method)

    def _call(self, method: str | None, /, *args: Any, **keywords: Any) -> Any:
        name = f"{self._name}.{method}" if method else self._name
        stubs = self._stubs
        stubs.calls.append((name, [*args, *keywords.values()]))
        if answers := stubs.answers.get(name) or stubs.answers.get(self._name):
            answer = next(answers)
            if (message := _option(answer, "raises")) is not None:
                raise StubError(message)
            literal = _option(answer, "returns")
            return to_value(answer if literal is None else literal)
        if self._real is None:
            stubs.unanswered = name
            raise StubError("no stub")
        return (getattr(self._real, method) if method else self._real)(*args, **keywords)


def _option(stub: Node, key: str) -> Node | None:
    return stub.find(key) if isinstance(stub, Mapping) and len(stub) == 1 else None

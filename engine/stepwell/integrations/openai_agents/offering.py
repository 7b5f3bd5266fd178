"""Offers a model only the phase's tools, while the SDK still knows them all.

A call of a tool that the SDK doesn't know ends the run, where it should be refused. So the model
needs a stand-in. But only the run knows which model a name means, and it shows that to no hook, so
its look-up is wrapped. Other agents get their models as ever.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from agents import Agent, Handoff, Model, RunConfig, Tool

from stepwell.guard.conversation import Conversation


def narrow_offers(kind: Any, conversation: Conversation) -> None:
    """For the agents of this class."""
    kind._phases_of = conversation
    _wrap_the_look_up()


def name_of(tool: Tool | Handoff[Any, Any]) -> str:
    return (
        tool.tool_name if isinstance(tool, Handoff) else getattr(tool, "qualified_name", tool.name)
    )


@cache
def _wrap_the_look_up() -> None:
    from agents.run_internal import run_loop  # no public name, so only phases depend on it

    look_up = vars(run_loop)["get_model"]

    def get_model(agent: Agent[Any], config: RunConfig) -> object:
        model, conversation = look_up(agent, config), getattr(agent, "_phases_of", None)
        return _Offering(model, conversation) if conversation else model

    vars(run_loop)["get_model"] = get_model


class _Offering:
    def __init__(self, model: Model, conversation: Conversation) -> None:
        self._model, self._conversation = model, conversation

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._model)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._model, name)
        return self._narrowed(found) if name in ("get_response", "stream_response") else found

    def _narrowed(self, ask: Callable[..., Any]) -> Callable[..., Any]:
        def narrowed(*args: Any, **options: Any) -> Any:
            given = inspect.signature(Model.get_response).bind(None, *args, **options)
            for kind in ("tools", "handoffs"):
                given.arguments[kind] = self._conversation.offered(given.arguments[kind], name_of)
            return ask(**dict([*given.arguments.items()][1:]))

        return narrowed

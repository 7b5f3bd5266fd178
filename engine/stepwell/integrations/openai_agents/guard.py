"""Copies of agents that are bound to one conversation's guard."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from typing import Any, ClassVar, Unpack

from agents import (
    Agent,
    AgentHooks,
    FunctionTool,
    ModelResponse,
    RunContextWrapper,
    Tool,
    Usage,
    handoff,
)

from stepwell import StepwellError
from stepwell.guard.conversation import Conversation, Options, Policy
from stepwell.integrations.openai_agents.failures import watch_servers
from stepwell.integrations.openai_agents.offering import name_of, narrow_offers
from stepwell.integrations.openai_agents.tools import GuardedTool, guarded_handoff, target_of
from stepwell.language.tuning import Params

_Context = RunContextWrapper[Any]
_Agent = Agent[Any]


class RunGuard:
    """The guard of one conversation, through all its runs. A stop raises `AgentStopped`."""

    def __init__(
        self,
        params: Params | None = None,
        *,
        snapshot: Mapping[str, Any] | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._policy = Policy(params, **options)
        self._policy.require_price()
        self._conversation = Conversation(self._policy, snapshot)
        self._is_new = snapshot is None
        self._copies: dict[int, _Agent] = {}  # by the id of the original, which each keeps alive
        self._runs: list[Usage] = []  # A run is known by nothing but its usage.
        self._tools: dict[str, GuardedTool] = {}  # this turn's, by qualified name
        self._call_ids: dict[str, str] = {}  # this turn's first call of each tool

    def snapshot(self) -> dict[str, Any]:
        """JSON data, to keep beside the conversation's history or its `RunState`."""
        return self._conversation.snapshot()

    def wrap(self, agent: _Agent) -> _Agent:
        """A copy whose function tools, MCP tools and handoffs are guarded.

        Given another guard's `result.last_agent`, a new guard goes on with that conversation.
        """
        if isinstance(agent, _Bound):
            if agent._guard is self:
                return agent
            if self._is_new and self._policy.can_go_on_from(saved := agent._guard.snapshot()):
                self._conversation = Conversation.taken_over(self._policy, saved)
            return self.wrap(agent._unbound())
        self._is_new = False
        return self._copies.get(id(agent)) or self._bind(agent)

    def _bind(self, agent: _Agent) -> _Agent:
        for inner, tool in _out_of_reach(agent):
            if self._policy.has_rule_about(tool):
                raise StepwellError(
                    f"a rule is about '{tool}', which '{inner.name}' would call unguarded, as that"
                    " agent is used as a tool; make the tool with guard.wrap(agent).as_tool(...)"
                )
        # They belong to the class, since the SDK clones an agent by its fields.
        kind: Any = type("Guarded", (_Bound, type(agent)), {"_guard": self, "_original": agent})
        own = kind._first = self._copies[id(agent)] = kind(**_fields(agent))
        own.hooks = _Hooks(self, agent.hooks or AgentHooks())
        if self._conversation.has_phases:
            narrow_offers(kind, self._conversation)
        handoffs = (handoff(to) if isinstance(to, Agent) else to for to in agent.handoffs)
        own.handoffs = [
            guarded_handoff(to, self._conversation, self._call_ids, self.wrap) for to in handoffs
        ]
        bound: _Agent = own
        return bound

    def _guarded(self, tools: list[Tool]) -> list[Tool]:
        for earlier in self._tools.values():
            earlier.cancel_unstarted()
        self._tools = {}
        for tool in tools:
            if isinstance(tool, FunctionTool):
                self._tools[tool.qualified_name] = GuardedTool(tool, self._conversation)
            else:
                warnings.warn(
                    f"'{tool.name}' is no function tool, so it is not guarded", stacklevel=1
                )
        return [
            self._tools[tool.qualified_name].copy if isinstance(tool, FunctionTool) else tool
            for tool in tools
        ]

    def _start(self, usage: Usage) -> None:
        """An agent starts at a prompt, but also after a handoff, which may follow an approval."""
        if not any(each is usage for each in self._runs):
            self._runs.append(usage)
            if not usage.requests:
                self._conversation.advice.clear()
                self._conversation.prompt()

    def _end_turn(self, context: _Context, items: list[Any]) -> None:
        if any(each is context.usage for each in self._runs[:-1]):
            raise StepwellError("this RunGuard serves two runs at once; make one for each chat")
        waiting = self._conversation.waiting.items()
        self._conversation.end_turn(
            {id: context.get_rejection_message(tool, id) for id, tool in waiting}
        )
        self._conversation.raise_if_stopped()
        for item in items:
            if item.get("type") == "function_call_output":
                _add_advice(item, self._conversation.advice.get(item["call_id"]))

    def _begin_turn(self, response: ModelResponse) -> None:
        conversation = self._conversation
        conversation.replied(response.usage.input_tokens, response.usage.output_tokens)
        self._call_ids.clear()
        for item in response.output:
            if item.type != "function_call":
                continue
            name = f"{item.namespace}.{item.name}" if item.namespace else item.name
            self._call_ids.setdefault(name, item.call_id)
            if tool := self._tools.get(name) or self._tools.get(item.name):
                tool.expect(item.call_id, item.arguments)


class _Bound(Agent[Any]):
    """What a guarded copy has beyond its original's class."""

    _guard: ClassVar[RunGuard]
    _original: ClassVar[_Agent]
    _first: ClassVar[_Agent]  # Any other instance is a clone of it.

    async def get_all_tools(self, run_context: _Context) -> list[Tool]:
        watch_servers(self.mcp_servers)
        return self._guard._guarded(await super().get_all_tools(run_context))

    async def get_system_prompt(self, run_context: _Context) -> str | None:
        own = await super().get_system_prompt(run_context)
        words = self._guard._conversation.instructions
        return f"{own}\n\n{words}" if own and words else words or own

    def _unbound(self) -> _Agent:
        first = _fields(self._first)
        changed = {name: value for name, value in _fields(self).items() if value != first[name]}
        return replace(self._original, **changed) if changed else self._original


class _Hooks(AgentHooks[Any]):
    """Tells a guard of runs and turns, and passes everything on to the agent's own hooks."""

    def __init__(self, guard: RunGuard, own: AgentHooks[Any]) -> None:
        self._guard, self._own = guard, own
        for name in ("on_end", "on_handoff", "on_tool_start", "on_tool_end"):
            setattr(self, name, getattr(own, name))

    async def on_start(self, context: Any, agent: _Agent) -> None:
        self._guard._start(context.usage)
        await self._own.on_start(context, agent)

    async def on_llm_start(
        self, context: _Context, agent: _Agent, system_prompt: str | None, input_items: list[Any]
    ) -> None:
        self._guard._end_turn(context, input_items)
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: _Context, agent: _Agent, response: ModelResponse) -> None:
        self._guard._begin_turn(response)
        await self._own.on_llm_end(context, agent, response)


def _fields(agent: _Agent) -> dict[str, Any]:
    return {each.name: getattr(agent, each.name) for each in fields(agent) if each.init}


def _out_of_reach(agent: _Agent) -> Iterator[tuple[_Agent, str]]:
    """The tools of the unguarded agents that this one uses as tools, which can't be copied."""
    found = [agent]
    for each in found:
        inner = [getattr(tool, "_agent_instance", None) for tool in each.tools]
        for other in inner if each is agent else [*inner, *map(target_of, each.handoffs)]:
            is_new = all(other is not known for known in found)
            if is_new and isinstance(other, Agent) and not isinstance(other, _Bound):
                found.append(other)
                yield from ((other, name_of(tool)) for tool in other.tools)


def _add_advice(item: dict[str, Any], advice: str | None) -> None:
    """To the request's own copy of a result, so that the history and the stream keep its shape."""
    said = item["output"]
    if not advice or advice in str(said):
        return
    parts = [{"text": said}] if isinstance(said, str) else said
    if all("text" in part for part in parts):
        item["output"] = "\n".join(part["text"] for part in parts) + f"\n\n{advice}"
    else:
        item["output"] = [*parts, {"type": "input_text", "text": advice}]

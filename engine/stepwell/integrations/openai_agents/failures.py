"""Which calls have failed. The SDK turns each failure into text, and tells no guardrail."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakSet

from agents import FunctionTool, RunContextWrapper, default_tool_error_function
from agents.mcp import MCPServer
from agents.tool import default_tool_timeout_error_message

_failed: WeakSet[RunContextWrapper[Any]] = WeakSet()  # Each call has a context of its own.


def has_failed(tool: FunctionTool, context: RunContextWrapper[Any], output: object) -> bool:
    stock = [default_tool_error_function(context, Exception())]
    if seconds := tool.timeout_seconds:
        stock += [default_tool_timeout_error_message(tool_name=tool.name, timeout_seconds=seconds)]
    return context in _failed or (isinstance(output, str) and output in stock)


def watch_tool(tool: FunctionTool) -> None:
    """Notice the failures that the user's own functions put into words. `tool` must be a copy."""
    if tool.timeout_error_function:
        tool.timeout_error_function = _noting(tool.timeout_error_function, context_at=0)
    invoker: Any = tool.on_invoke_tool
    if hasattr(invoker, "_on_handled_error"):
        invoker._on_handled_error = _noting(invoker._on_handled_error, context_at=-1)


def watch_servers(servers: Iterable[MCPServer]) -> None:
    """Only a server's extractor is shown `isError`, and a live server can't be copied."""
    for server in servers:
        extractor = getattr(server, "custom_data_extractor", None)
        if not isinstance(extractor, _Extractor):
            server.custom_data_extractor = _Extractor(extractor)


class _Extractor:
    def __init__(self, own: Callable[[Any], Any] | None) -> None:
        self._own = own

    def __call__(self, result: Any) -> Any:
        if result.is_error:
            _failed.add(result.run_context)
        return self._own(result) if self._own else None


def _noting(function: Callable[..., Any], context_at: int) -> Callable[..., Any]:
    def noted(*args: Any) -> Any:
        _failed.add(args[context_at])
        return function(*args)

    return noted

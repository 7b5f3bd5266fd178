"""Agents' own logs as rows: each tool call with its result is one `call` event."""

from stepwell.inputs.logs.rows import open_log

__all__ = ["open_log"]

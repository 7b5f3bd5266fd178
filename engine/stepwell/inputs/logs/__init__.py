"""Agents' own logs as rows: each tool call with its result is one `call` event."""

from stepwell.inputs.logs.pairing import LoggedCall
from stepwell.inputs.logs.rows import open_log, read_calls

__all__ = ["LoggedCall", "open_log", "read_calls"]

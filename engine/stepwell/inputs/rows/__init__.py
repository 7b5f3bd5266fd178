"""Rows from JSON Lines, CSV or a JSON list, in a file or on a pipe, in constant memory."""

from stepwell.inputs.rows.reader import Rows, open_rows
from stepwell.inputs.rows.source import BadRow, Row

__all__ = ["BadRow", "Row", "Rows", "open_rows"]

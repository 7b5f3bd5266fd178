"""Stage 1: YAML text becomes a tree whose every node knows where it was written."""

from stepwell.text.nodes import Mapping, Node, Scalar, Sequence, is_null, to_value
from stepwell.text.reader import parse_yaml, read_text, read_yaml

__all__ = [
    "Mapping",
    "Node",
    "Scalar",
    "Sequence",
    "is_null",
    "parse_yaml",
    "read_text",
    "read_yaml",
    "to_value",
]

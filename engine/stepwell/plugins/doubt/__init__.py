"""What the `doubt` and `tool_loop` machines measure with."""

"""What the `guard` and `tool_loop` machines measure with."""

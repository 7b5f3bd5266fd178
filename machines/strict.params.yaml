# For `guard`: refuse and stop on guesses too. That ends loops sooner, and some healthy work with them.
refuse_from: 2
tool_loop: {patience: 10min, max_waits: 50}

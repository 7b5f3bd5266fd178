"""The guard as a command hook, for coding agents that start a process for each tool call.

`relay` is all that most of those processes import, so this file imports nothing.
"""

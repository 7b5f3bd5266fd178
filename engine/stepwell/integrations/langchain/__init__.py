"""Middleware for LangChain's agents.

What a middleware knows of a conversation lives in that conversation's graph state. So one serves
any number of conversations at once, and a checkpointer carries them across restarts.
"""

try:
    from stepwell.integrations.langchain.guard import GuardMiddleware
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "this integration needs LangChain: pip install langchain", name=error.name
    ) from error

__all__ = ["GuardMiddleware"]

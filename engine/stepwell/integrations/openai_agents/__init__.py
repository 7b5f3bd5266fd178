"""The guard around an agent of the OpenAI Agents SDK.

The SDK has no place for an extension's state, and a run's `context` is its user's. So the guard of
a conversation is an object that the user holds, and a run gets a copy of the agent bound to it.
"""

from stepwell.guard.conversation import AgentStopped

try:
    from stepwell.integrations.openai_agents.guard import RunGuard
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "this integration needs the OpenAI Agents SDK: pip install openai-agents", name=error.name
    ) from error

__all__ = ["AgentStopped", "RunGuard"]

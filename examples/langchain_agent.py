"""A LangChain agent that is warned, and then held for a person. Needs the `langchain` extra."""

from itertools import count

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from stepwell.integrations.langchain import DoubtMiddleware


class Stubborn(GenericFakeChatModel):  # stands in for a real model
    def bind_tools(self, tools, **options):
        return self


def search(query: str) -> str:
    """Search the orders."""
    return "nothing found"


call = {"name": "search", "args": {"query": "order 17"}}
model = Stubborn(messages=(AIMessage("", tool_calls=[{**call, "id": str(n)}]) for n in count()))
agent = create_agent(
    model, [search], middleware=[DoubtMiddleware(oversight=True)], checkpointer=InMemorySaver()
)

thread = {"configurable": {"thread_id": "1"}}
held = agent.invoke({"messages": ["Where is order 17?"]}, thread)
print("Held:", held["__interrupt__"][0].value["why"])
for message in agent.invoke(Command(resume="deny"), thread)["messages"]:
    if message.text:
        print(f"{message.name or message.type}: {message.text}")

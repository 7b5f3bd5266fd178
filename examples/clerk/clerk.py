"""An LLM agent that is a machine. Each command is a new process, and goes on from the last.

python examples/clerk/clerk.py "Refund my broken orders: 17 18 19"
python examples/clerk/clerk.py approve
"""

import asyncio
import re
import sys
from pathlib import Path

import stepwell
from stepwell.aio import Driver, current_visit
from stepwell.store import Store


async def ask_model(context):
    """A scripted stand-in. A real one would send `messages` to a provider."""
    match context["messages"][-1]:
        case {"role": "user", "content": text}:
            tool, orders = "look_up", re.findall(r"\d+", text)
        case {"content": list(results)}:
            tool, orders = "refund", [text.split()[0] for text in results if "is broken" in text]
        case _:
            tool, orders = "", []
    calls = [{"tool": tool, "args": {"order": order}} for order in orders]
    return {"text": "" if calls else "That is all.", "calls": calls}


async def look_up(order, key):
    return f"{order} is {'broken' if int(order) % 2 else 'fine'}"


async def refund(order, key):
    """A real one gives `key` to the payment service, which then pays only once."""
    print(f"refunding {order}")
    return f"{order} is refunded"


TOOLS = {"look_up": look_up, "refund": refund}


async def run_tools(context):
    """The data says how many calls there are, so one activity fans out over them."""
    visit = current_visit()

    async def run(number, call):
        try:
            return await TOOLS[call["tool"]](**call["args"], key=f"{visit.key}-{number}")
        except Exception as error:  # The model is told, and the other calls go on.
            return f"{call['tool']} failed: {error!r}"

    return await asyncio.gather(*(run(*each) for each in enumerate(context["calls"])))


async def main(said):
    machine = stepwell.load(Path(__file__).with_name("clerk.yaml"))
    with Store("clerk.db") as store:
        run = store.open("chat", machine, count_downtime=True)
        async with Driver(run, {"thinking": ask_model, "acting": run_tools}) as driver:
            emits = driver.emits()
            if said in ("approve", "reject", "resume"):
                step = await driver.send(said)
            else:
                step = await driver.send("prompt", text=said)
            if not step.handled and said != "resume":
                print(f"That can't be taken while it is {run.states[0]}.")
                step = await driver.send("resume")
            if step.handled or run.states != ["idle"]:
                emit = await anext(emits)
                print(emit.name, emit.data)


asyncio.run(main(" ".join(sys.argv[1:]) or "resume"))

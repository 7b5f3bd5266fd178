"""A use of each public class, for interfaces.py. Any release's interpreter can run it.

python benchmarks/interface_classes.py NAME SIZE

Each use imports what it needs, as that is part of its time. An agent makes all its calls in one
turn, since the frameworks themselves go through the whole history at each.
"""

import sys
from pathlib import Path

import stepwell

ROM = Path(__file__).resolve().parents[1] / "examples" / "cartridge" / "trapland.gb"
USES = {}


def use_of(name, usual, unit):
    return lambda use: USES.setdefault(name, (usual, unit, use))


def assess(run, size):
    for i in range(size):
        run.send("assess", confidence=i * 37 % 101)


def search(page: int) -> str:
    """Search."""
    return f"page {page} " * 50


@use_of("load", 100, "states")
def load(_):
    stepwell.load("ring.yaml")


@use_of("Machine", 500, "restores")
def machine(size):
    machine, clock = stepwell.load("escalation"), stepwell.ManualClock()
    run = machine.start(clock)
    for _ in range(size):
        clock.advance(1)
        run = machine.restore(run.snapshot(), clock)


@use_of("Run", 20_000, "events")
def run(size):
    assess(stepwell.load("escalation").start(), size)


@use_of("Watchdog", 5000, "calls")
def watchdog(size):
    dog = stepwell.Watchdog()
    for i in range(size):
        dog.observe("walk", progress=i // 3, t=i)


@use_of("Guard", 1000, "calls")
def guard(size):
    guard = stepwell.Guard()
    for page in range(size):
        guard.before("search", {"page": page})
        guard.after("search", {"page": page}, search(page))


@use_of("Task", 200, "tasks")
def task(size):
    from stepwell.doubt import Task

    task = Task(lambda trial: (50, 1))
    for _ in range(size):
        task.run()


@use_of("Store", 500, "events")
def store(size):
    from stepwell.store import Store

    with Store("runs.db") as store:
        assess(store.open("a", stepwell.load("escalation")), size)


@use_of("Driver", 2000, "events")
def driver(size):
    import asyncio

    from stepwell.aio import Driver

    async def main():
        async with Driver(stepwell.load("escalation").start()) as driver:
            for i in range(size):
                await driver.send("assess", confidence=i * 37 % 101)

    asyncio.run(main())


@use_of("Telemetry", 2000, "events")
def telemetry(size):
    from stepwell.integrations.otel import Telemetry

    run = stepwell.load("escalation").start()
    with Telemetry(run):
        assess(run, size)


@use_of("GuardMiddleware", 20, "calls")
def langchain(size):
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    from stepwell.integrations.langchain import GuardMiddleware

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, *_, **__):
            return self

    calls = [{"id": str(i), "name": "search", "args": {"page": i}} for i in range(size)]
    model = Scripted(messages=iter([AIMessage("", tool_calls=calls), "done"]))
    create_agent(model, [search], middleware=[GuardMiddleware()]).invoke({"messages": ["go"]})


@use_of("GuardCapability", 20, "calls")
def pydantic_ai(size):
    from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from stepwell.integrations.pydantic_ai import GuardCapability

    turns = [[ToolCallPart("search", {"page": i}) for i in range(size)], [TextPart("done")]]
    model = FunctionModel(lambda *_: ModelResponse(turns.pop(0)))
    Agent(model, tools=[search], capabilities=[GuardCapability()]).run_sync("go")


@use_of("RunGuard", 20, "calls")
def openai_agents(size):
    from agents import Agent, Runner, function_tool, set_tracing_disabled
    from agents.testing import ScriptedModel, assistant_message, function_call

    from stepwell.integrations.openai_agents import RunGuard

    set_tracing_disabled(True)
    calls = [function_call("search", {"page": i}, call_id=str(i)) for i in range(size)]
    model = ScriptedModel([calls, [assistant_message("done")]])
    agent = Agent("clerk", model=model, tools=[function_tool(search)])
    Runner.run_sync(RunGuard().wrap(agent), "go")


@use_of("GameBoy", 100, "turns")
def game_boy(size):
    from stepwell.plugins.emulator import GameBoy

    game = GameBoy(ROM, "pokemon_red")
    dog = stepwell.Watchdog(emulator=game)
    for _ in range(size):
        if not dog.observe(game.state()).hands_off:
            game.press("right")
        game.tick(24)


@use_of("WatchdogWrapper", 2000, "steps")
def wrapper(size):
    import gymnasium

    from stepwell.integrations.gymnasium import WatchdogWrapper

    env = WatchdogWrapper(gymnasium.make("CliffWalking-v1"), rescue=True)
    env.reset(seed=0)
    for i in range(size):
        env.step(i // 50 % 2 * 3)


if __name__ == "__main__":
    *_, use = USES[sys.argv[1]]
    use(int(sys.argv[2]))

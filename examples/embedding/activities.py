"""Let asyncio fire a machine's timers and run its slow work."""

import asyncio
from pathlib import Path

import stepwell
from stepwell.aio import Driver


async def fetch(context):
    """A stand-in for a server that refuses, then hangs, then answers."""
    if context["attempt"] == 1:
        raise ConnectionError("refused")
    if context["attempt"] == 2:
        await asyncio.sleep(3600)  # cancelled when the machine leaves `fetching`
    return "<h1>Hello</h1>"


async def main():
    run = stepwell.load(Path(__file__).with_name("fetch.yaml")).start()
    async with Driver(run, activities={"fetching": fetch}) as driver:
        async for emit in driver.emits():
            print(emit.name, emit.data)
    print(run.states, run.context)


asyncio.run(main())

import asyncio

import pytest

from stepwell.aio import Driver
from stepwell.store import Store, StoreError, read_journal

COURIER = """
    context: {parcel: null}
    states:
      idle:
        on: {go: fetching}
      fetching:
        entry: emit("left")
        on: {done.fetching: {to: resting, do: parcel = event.result}}
      resting:
        entry: emit("back")
        after: {10s: idle}
    """


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs.db"


def events_in(path):
    return [row["event"] for row in read_journal(path)]


@pytest.mark.parametrize("plain", [False, True])
def test_each_step_is_stored_before_anything_follows_from_it(load, clock, path, plain):
    async def fetch(_):
        return events_in(path)

    async def main(run):
        async with Driver(run.run if plain else run, {"fetching": fetch}) as driver:
            emits = driver.emits()
            await driver.send("go")
            assert [(await anext(emits)).name for _ in "12"] == ["left", "back"]
            assert events_in(path) == ["go", "done.fetching"]
            clock.advance(10)
            await driver.poll()
            await asyncio.to_thread(driver.run.send, "other")
            await asyncio.sleep(0)  # the driver follows at its next turn, which may not have come
            assert events_in(path) == ["go", "done.fetching", None, "other"]

    with Store(path) as store:
        asyncio.run(main(store.open("a", load(COURIER), clock=clock)))
    with Store(path) as store:
        run = store.open("a", load(COURIER))
        assert (run.states, run.context, run.rows) == (["idle"], {"parcel": ["go"]}, 1)


def test_a_step_that_cannot_be_stored_stops_the_driver_and_emits_nothing(load, clock, path):
    heard = []

    async def main(store):
        async def fetch(_):
            store.close()

        async with Driver(store.open("a", load(COURIER), clock=clock), {"fetching": fetch}) as it:
            emits = it.emits()
            await it.send("go")
            with pytest.raises(StoreError):
                async for emit in emits:
                    heard.append(emit.name)

    with pytest.raises(StoreError, match="closed"):
        asyncio.run(main(Store(path)))
    assert (heard, events_in(path)) == (["left"], ["go"])

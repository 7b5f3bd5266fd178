"""An activity's outcome goes to the state that started it, and to no other."""

import asyncio

import pytest

import stepwell
from stepwell.aio import Activity, Driver, current_visit
from stepwell.checks.proofs import verify
from stepwell.replay import Replay
from stepwell.store import Store, read_journal

SHOPS = """
    params: {shops: {north: {price: 1}, south: {price: 2}, west: {price: 3}}}
    context: {price: {}}
    events: {done.asking: {result: any}, error.asking: {message: str}}
    type: parallel
    states:
      shop:
        each: shops
        states:
          asking:
            on:
              done.asking: {to: answered, do: 'price[shop.name] = event.result'}
              error: {to: answered, do: 'price[shop.name] = event.message'}
          answered: {type: final}
    """
PRICES = {"north": 1, "south": 2, "west": 3}
LOOKUP = """
    context: {got: null}
    states:
      asking: {on: {done.asking: {to: answered, do: got = event.result}}}
      answered: {type: final}
    """


async def ask(_):
    await asyncio.sleep(price := current_visit().row["price"])
    return price


async def say_where(_):
    await asyncio.sleep(len(current_visit().state))
    return current_visit().state


@pytest.fixture
def drive(play):
    def drive(run, activities):
        async def main():
            async with Driver(run, activities) as driver:
                await driver.wait()

        play(main)
        return run.context

    return drive


@pytest.mark.parametrize("key", ["asking", "shop.asking"])
def test_one_function_serves_every_row(start, drive, key):
    assert drive(start(SHOPS), {key: ask})["price"] == PRICES


def test_a_function_on_a_thread_learns_its_row_too(start):
    async def main(run):
        async with Driver(run, {"asking": lambda _: current_visit().row["name"]}) as driver:
            await driver.wait()
        return run.context["price"]

    assert asyncio.run(main(start(SHOPS))) == {name: name for name in PRICES}


def test_one_failure_fails_one_row(start, drive):
    async def fail(_):
        raise OSError("shut")

    activities = {"north.asking": fail, "south.asking": ask, "west.asking": ask}
    assert drive(start(SHOPS), activities)["price"] == PRICES | {"north": "shut"}


def test_an_event_of_another_name_goes_to_its_state_alone(start, drive):
    run = start(SHOPS.replace("done.asking", "priced"))
    assert drive(run, {"asking": Activity(ask, done="priced")})["price"] == PRICES


def test_a_row_that_has_the_activity_itself_goes_by_its_written_name(start, drive):
    run = start("""
        params: {shops: {north: {price: 1}, south: {price: 2}, west: {price: 3}}}
        context: {price: {}}
        type: parallel
        states:
          shop:
            each: shops
            on: {done.shop: {to: over, internal: true, do: 'price[shop.name] = event.result'}}
            states: {waiting: , over: {type: final}}
        """)
    assert drive(run, {"shop": ask})["price"] == PRICES


def test_a_part_that_is_used_twice_needs_no_names_of_its_own(start, write, drive):
    write(LOOKUP, "lookup.yaml")
    run = start("{type: parallel, states: {a: {use: lookup.yaml}, bb: {use: lookup.yaml}}}")
    assert drive(run, {"asking": say_where}) == {"a.got": "a.asking", "bb.got": "bb.asking"}


def test_nor_does_a_child_machine(start, write, drive):
    write(LOOKUP, "lookup.yaml")
    run = start("""
        context: {got: []}
        type: parallel
        states:
          side:
            each: [a, bb]
            states:
              busy:
                invoke: lookup.yaml
                done: {to: over, do: 'got += [event.context["got"]]'}
              over: {type: final}
        """)
    assert drive(run, {"asking": say_where})["got"] == ["a.busy.asking", "bb.busy.asking"]


def test_an_ancestor_gets_only_what_the_state_leaves(start):
    run = start(SHOPS + "on: {done.asking: {do: 'emit(\"stray\")'}}")
    assert run.send("done.asking @ north.asking", result=1).emitted == []
    assert not run.send("done.asking @ north.asking", result=1).handled


@pytest.mark.parametrize("text", [SHOPS, SHOPS.replace("events:", "#")])
def test_an_address_must_name_a_state(start, text):
    with pytest.raises(stepwell.EventError, match=r"did you mean 'south\.asking'"):
        start(text).send("done.asking @ sout.asking", result=1)


@pytest.mark.parametrize("first", ["asking", "asking.asking"])
def test_a_state_takes_no_outcome_of_a_namesake_above_or_below_it(start, write, first):
    write(LOOKUP.replace("to: answered, ", ""), "lookup.yaml")
    handler = "{done.asking: {do: got = event.result}}"
    run = start(
        f"context: {{got: null}}\nstates: {{asking: {{invoke: lookup.yaml, on: {handler}}}}}"
    )
    run.send(f"done.asking @ {first}", result=1)
    got = [each.context["got"] for each in run.standing()]
    assert got == ([1, None] if first == "asking" else [None, 1])


def test_a_plain_error_handler_inside_a_state_leaves_that_states_failure_alone(start, drive):
    async def fail(_):
        raise OSError

    run = start("""
        context: {by: null}
        states:
          outer:
            on: {error.outer: {to: over, do: by = "outer"}}
            states: {inner: {on: {error: {to: over, do: by = "inner"}}}}
          over: {type: final}
        """)
    assert drive(run, {"outer": fail}) == {"by": "outer"}


def test_a_row_keeps_its_written_name_beside_another_state_of_its_own_name(start, drive):
    run = start("""
        context: {got: null}
        states:
          tool:
            each: [fetch]
            on: {done.tool: {to: over, do: got = event.result}}
          later: {states: {fetch: {on: {done.fetch: over}}}}
          over: {type: final}
        """)
    assert drive(run, {"tool": say_where}) == {"got": "fetch"}


def test_a_journal_replays_each_outcome_to_its_state(load, clock, drive, tmp_path):
    with Store(tmp_path / "runs.db") as store:
        drive(store.open("", load(SHOPS), clock=clock), {"asking": ask})
    *_, last = Replay(load(SHOPS)).play(read_journal(tmp_path / "runs.db"))
    assert last.track.run.context["price"] == PRICES


def test_a_proof_knows_that_one_row_can_be_answered_before_another(load):
    promise = "promises: {together: {never: active('north.answered') and active('west.asking')}}"
    [verdict] = verify(load(SHOPS + promise))
    assert verdict.result == "broken"
    assert verdict.trace[0]["event"].endswith(" @ north.asking")


def test_a_row_that_a_reload_adds_gets_the_activity(start, play):
    run = start(SHOPS)

    async def main():
        async with Driver(run, {"asking": ask}) as driver:
            run.reload(run.machine.retuned({"shops": {"east": {"price": 4}}}))
            await driver.poll()
            await driver.wait()

    play(main)
    assert run.context["price"] == PRICES | {"east": 4}


@pytest.fixture
def keys_of(play):
    """The keys that a run's activities get, as it is sent these events."""

    def keys_of(run, *events):
        keys = []

        async def note(_):
            keys.append(current_visit().key)
            await asyncio.sleep(1000)

        async def main():
            async with Driver(run, {"paying": note}) as driver:
                for event in events:
                    await asyncio.sleep(1)
                    await driver.send(event)
                await asyncio.sleep(1)

        play(main)
        return keys

    return keys_of


PAYING = """
    type: parallel
    states: {to: {each: [a, b], states: {paying: {on: {again done.paying: paying}}}}}
    """


def test_a_key_differs_for_each_visit_row_and_run(start, keys_of):
    assert len({*keys_of(start(PAYING), "again"), *keys_of(start(PAYING))}) == 6


def test_a_key_is_the_same_after_a_restore_unless_the_state_was_left(start, clock, keys_of):
    run = start(PAYING)
    keys = keys_of(run, "again")[-2:]
    assert keys_of(run.machine.restore(run.snapshot(), clock)) == keys
    moved_on = run.machine.restore(run.snapshot(), clock)
    moved_on.send("again")
    assert set(keys_of(moved_on)).isdisjoint(keys)


def test_a_key_is_the_same_from_a_snapshot_that_was_taken_before_any_driver(start, clock, keys_of):
    run = start(PAYING)
    saved = run.snapshot()
    assert keys_of(run) == keys_of(run.machine.restore(saved, clock))


def test_a_key_is_stored_before_its_activity_starts(load, clock, keys_of, tmp_path):
    with Store(tmp_path / "runs.db") as store:
        keys = keys_of(store.open("x", load(PAYING), clock=clock))
        stored = store._load("x").snapshot
    assert keys_of(load(PAYING).restore(stored, clock)) == keys


def test_there_is_no_visit_outside_an_activity():
    with pytest.raises(stepwell.StepwellError, match="only inside an activity"):
        current_visit()


def test_emits_go_on_after_a_wait_for_one_has_timed_out(start, play):
    async def main():
        async with Driver(start("on: {go: {do: 'emit(\"went\")'}}")) as driver:
            emits = driver.emits()
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(emits), 1)
            await driver.send("go")
            assert (await anext(emits)).name == "went"

    play(main)

import asyncio
import json
import threading

import pytest

import stepwell
from stepwell.aio import Activity, Driver

FETCHER = """
    context: {page: null, why: "", tries: 0}
    on:
      done.fetching: {do: 'emit("stray")'}
    states:
      idle:
        on: {go: fetching}
      fetching:
        entry: tries += 1
        after: {10s: late}
        on:
          again: fetching
          stop: idle
          nudge: {do: tries += 0}
          done.fetching: {to: got, do: page = event.result}
          error.fetching: {to: failed, do: 'why = f"{event.type}: {event.message}"'}
      late:
        entry: emit("late")
      got: {type: final}
      failed: {type: final}
    """


def taking(seconds, log=None):
    async def work(context):
        try:
            await asyncio.sleep(seconds)
        except asyncio.CancelledError:
            await asyncio.sleep(1)
            log.append(f"cleaned up {context['tries']}")
            raise
        return f"page {context['tries']}"

    return work


def test_timers_fire_by_themselves_on_time(start, play, clock):
    run = start("""
        states:
          a: {after: {2s: b}}
          b: {entry: emit("b"), after: {1min: c}}
          c: {type: final, entry: emit("c")}
        """)

    async def main():
        async with Driver(run) as driver:
            assert [(e.name, clock()) async for e in driver.emits()] == [("b", 2), ("c", 62)]

    play(main)


def test_events_from_many_tasks_are_handled_in_the_order_sent(start, play):
    run = start("{context: {seen: []}, on: {n: {do: 'seen += [event.n]'}}}")
    sent = []

    async def sender(driver, task):
        for number in range(20):
            sent.append([task, number])
            step = await driver.send("n", n=[task, number])
            assert step.data == {"n": [task, number]}

    async def main():
        async with Driver(run) as driver:
            await asyncio.gather(*(sender(driver, task) for task in range(10)))

    play(main)
    assert run.context["seen"] == sent
    assert sent[:2] == [[0, 0], [1, 0]]  # no sender starves the others


def finish(play, run, work, *events, then=None):
    async def main():
        async with Driver(run, {"fetching": work}) as driver:
            for event in events:
                await driver.send(event)
                await asyncio.sleep(1)
            await driver.wait(then)

    play(main)


def test_a_result_comes_back_as_an_event(start, play):
    run = start(FETCHER)
    finish(play, run, taking(3), "go", "nudge")
    assert (run.states, run.context["page"], run.now) == (["got"], "page 1", 3)


async def refuse(context):
    raise ConnectionError("no route")


async def cancelled_from_within(context):
    future = asyncio.Future()
    future.cancel()
    await future


async def give_a_set(context):
    return {1}


@pytest.mark.parametrize(
    ("work", "why"),
    [
        (refuse, "ConnectionError: no route"),
        (lambda context: refuse(context), "ConnectionError: no route"),
        (lambda context: context["url"], "KeyError: 'url'"),
        (lambda context: next(iter(())), "RuntimeError: "),
        (cancelled_from_within, "CancelledError: CancelledError"),
        (give_a_set, "EventError: a set is not a JSON value"),
    ],
)
def test_an_error_comes_back_as_an_event(start, play, work, why):
    run = start(FETCHER.replace("after: {10s: late}", ""))
    run.send("go")
    finish(play, run, work)
    assert run.context["why"].startswith(why)


def test_a_general_error_handler_takes_an_activitys_error(start, play):
    run = start("{on: {error: failed}, states: {fetching: , failed: {type: final}}}")
    finish(play, run, refuse)
    assert run.states == ["failed"]


def test_an_error_that_no_state_handles_is_raised(start, play):
    with pytest.raises(stepwell.StepwellError, match=r"no route.*on: error.fetching") as raised:
        finish(play, start("states: {fetching: }"), refuse)
    assert isinstance(raised.value.__cause__, ConnectionError)


@pytest.mark.parametrize(("events", "state"), [(["go", "stop"], "idle"), (["go"], "late")])
def test_leaving_the_state_cancels_its_activity(start, play, events, state):
    run, log = start(FETCHER), []

    async def main():
        async with Driver(run, {"fetching": taking(99, log)}) as driver:
            for event in events:
                await driver.send(event)
                await asyncio.sleep(0.5)
            await driver.wait(state)
            await driver.send("nudge")  # which must not cut the clean-up short
            await asyncio.sleep(2)
            assert log == ["cleaned up 1"]

    play(main)


def test_a_result_of_an_earlier_stay_is_never_delivered(start, play):
    async def stubborn(context):
        try:
            await asyncio.sleep(5)
        except asyncio.CancelledError:
            return "stale"
        return f"page {context['tries']}"

    run = start(FETCHER)
    finish(play, run, stubborn, "go", "again")
    assert (run.context["page"], run.now) == ("page 2", 6)


def test_a_timer_that_is_due_wins_over_a_result(start, play, clock):
    async def blocking(context):
        clock.advance(11)
        return "too late"

    run, emits = start(FETCHER), []
    run.on_emit(emits.append)
    finish(play, run, blocking, "go", then="late")
    assert [emit.name for emit in emits] == ["late"]


def test_a_timer_that_fails_does_not_lose_a_result(start, play, clock):
    async def blocking(context):
        clock.advance(11)
        return "kept"

    run = start(FETCHER.replace("10s: late", "10s: {do: tries = 1 / (tries - 1)}"))
    with pytest.raises(stepwell.StepError, match="zero"):
        finish(play, run, blocking, "go")
    assert run.context["page"] == "kept"


def test_a_plain_function_gets_a_thread_and_its_stale_result_is_dropped(start, play):
    run = start(FETCHER.replace("after: {10s: late}", ""))
    threads = []

    def work(context):
        threads.append(threading.current_thread())
        if context["tries"] == 1:
            run.send("again")  # from its thread, so the loop hears of it only later
        return context["tries"]

    run.send("go")
    finish(play, run, work)
    assert run.context["page"] == 2
    assert threading.main_thread() not in threads


def test_plain_functions_that_hang_hold_up_neither_later_tries_nor_the_end(start, play):
    run = start(FETCHER.replace("after: {10s: late}", ""))
    over, hanging = threading.Event(), []

    def work(context):
        if context["tries"] <= 40:
            hanging.append(threading.current_thread())
            run.send("again")
            over.wait(60)
        return context["tries"]

    run.send("go")
    try:
        finish(play, run, work)
        assert run.context["page"] == 41
        assert all(thread.is_alive() and thread.daemon for thread in hanging)
    finally:
        over.set()


def test_activities_start_again_after_a_restore(start, play, clock):
    first, log = start(FETCHER), []
    finish(play, first, taking(99, log), "go", then="fetching")
    assert (log, first.states) == (["cleaned up 1"], ["fetching"])
    run = first.machine.restore(json.loads(json.dumps(first.snapshot())), clock)
    finish(play, run, taking(3))
    assert run.context["page"] == "page 1"


def test_work_does_not_start_if_its_time_ran_out_while_the_run_was_away(start, play, clock):
    first, started = start(FETCHER), []
    first.send("go")
    run = first.machine.restore(first.snapshot(), clock, downtime="1h")
    finish(play, run, started.append, then="late")
    assert started == []


def test_activities_in_regions_parents_and_child_machines(write, start, play):
    write("{states: {step: {on: {done.step: end}}, end: {type: final}}}", "child.yaml")
    run = start("""
        states:
          job:
            type: parallel
            on: {again: job}
            states:
              left: {invoke: child.yaml}
              right: {states: {step: }}
        """)
    log = []

    def noting(name):
        async def work(context):
            log.append(name)
            await asyncio.sleep(5)

        return work

    async def main():
        right = Activity(noting("right"), done="right_done", error="right_failed")
        activities = {"job": noting("job"), "left.step": noting("left"), "right.step": right}
        async with Driver(run, activities) as driver:
            await asyncio.sleep(1)
            await driver.send("again")
            await driver.wait("end")

    play(main)
    assert (log, run.now) == (["job", "left", "right"] * 2, 6)


def test_declared_events_get_only_the_fields_that_they_declare(start, play):
    run = start("""
        events: {done.fetching: , error.fetching: {message: str}}
        states: {fetching: {on: {done.fetching: got}}, got: {type: final}}
        """)
    finish(play, run, give_a_set)
    assert run.done


def test_the_end_of_the_run_cancels_what_is_left(start, play):
    run = start("""
        context: {tries: 0}
        states: {a: {on: {stop: fetching}}, fetching: {type: final}}
        """)
    started = []
    finish(play, run, started.append, "stop")
    assert started == []


def test_a_failed_timer_is_raised_on_leaving_and_later_timers_still_fire(start, play):
    run = start("{context: {n: 0}, states: {a: {after: {1s: {do: n = 1 / n}, 2s: b}}, b: }}")

    async def main():
        async with Driver(run):
            await asyncio.sleep(3)

    with pytest.raises(stepwell.StepError, match=r"machine.yaml:1"):
        play(main)
    assert run.states == ["b"]


def test_a_stopped_driver_leaves_the_run_alone(start, play):
    run = start(FETCHER)

    async def main():
        async with Driver(run, {"fetching": taking(1)}) as driver:
            emits = driver.emits()
        run.send("go")
        await asyncio.sleep(60)
        assert [emit async for emit in emits] == []
        with pytest.raises(stepwell.StepwellError, match="async with"):
            await driver.send("stop")

    play(main)
    assert run.states == ["fetching"]


def test_waiting_for_a_state_that_can_no_longer_come_raises(start, play):
    with pytest.raises(stepwell.StepwellError, match="has ended, and is not in 'late'"):
        finish(play, start(FETCHER), taking(1), "go", then="late")


@pytest.mark.parametrize(
    ("activities", "message"),
    [
        ({"fetchng": refuse}, "did you mean 'fetching'"),
        ({"x": refuse}, "write a.x or b.x"),
        ({"a": lambda: None}, "one argument"),
        ({"a": "text"}, "one argument"),
        ({"a": refuse}, "add `done.a: {result: any}` to the events"),
        ({"a.fetching": refuse, "fetching": refuse}, "two activities"),
    ],
)
def test_activities_are_checked_before_anything_runs(start, activities, message):
    run = start("""
        events: {done.x: , error.x: , done.fetching: , error.fetching: }
        states: {a: {states: {x: , fetching: }}, b: {states: {x: }}}
        """)
    with pytest.raises(stepwell.StepwellError) as refusal:
        Driver(run, activities)
    assert message in str(refusal.value)


def test_a_machine_in_place_of_a_run_is_refused():
    with pytest.raises(stepwell.StepwellError, match=r"not a Machine; pass machine\.start"):
        Driver(stepwell.load("escalation"))

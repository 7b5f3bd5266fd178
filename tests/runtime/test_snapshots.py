import json
from pathlib import Path

import pytest

import stepwell

TIMER = """
    machine: kettle
    params: {wait: 10s}
    context: {odd: {1: .nan, $float: .inf}}
    states:
      heating: {after: {wait: {to: boiled, do: emit("click")}}}
      boiled:
"""


def through_json(run):
    return json.loads(json.dumps(run.snapshot(), allow_nan=False))


def test_a_timer_goes_on_from_the_saved_time_whatever_the_new_clock_reads(start, clock):
    run = start(TIMER)
    clock.advance(4)
    later = stepwell.ManualClock(1000)
    restored = run.machine.restore(through_json(run), clock=later)
    later.advance(5.9)
    assert restored.poll().emitted == []
    later.advance(0.1)
    assert restored.poll().emitted == [stepwell.Emit("click", {}, 10)]


def test_downtime_adds_the_time_away(start, clock):
    run = start(TIMER)
    step = run.machine.restore(through_json(run), clock=clock, downtime="1min").poll()
    assert (step.t, step.emitted[0].t) == (60, 10)


def test_values_that_json_lacks_come_back_whole(start):
    run = start(TIMER)
    assert repr(run.machine.restore(through_json(run)).context) == repr(run.context)


def test_a_snapshot_fits_an_edited_machine(start, load, clock):
    snapshot = through_json(start(TIMER))
    edited = TIMER.replace("{odd:", "{new: 1, odd:") + "    after: {1h: boiled}"
    run = load(edited, params={"wait": "1s"}).restore(snapshot, clock=clock)
    assert (run.context["new"], run.next_due) == (1, 10)
    clock.advance(10)
    run.poll()
    assert run.next_due == 3600


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("heating", "warming", "'heating', which 'kettle' no longer has"),
        ("heating: {", "heating: {states: {a: }, ", "no longer a leaf"),
        ("states:", "type: parallel\n    states:", "needs 2 active children"),
        ("kettle", "toaster", "of 'kettle', not of 'toaster'"),
    ],
)
def test_a_snapshot_that_does_not_fit_is_refused_with_the_cause(start, load, old, new, message):
    snapshot = start(TIMER).snapshot()
    with pytest.raises(stepwell.SnapshotError, match=message):
        load(TIMER.replace(old, new)).restore(snapshot)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "upgrade Stepwell"),
        ({"now": "noon"}, "damaged"),
        ({"timers": 3}, "damaged"),
    ],
)
def test_a_damaged_or_newer_snapshot_is_refused(start, change, message):
    run = start(TIMER)
    with pytest.raises(stepwell.SnapshotError, match=message):
        run.machine.restore(run.snapshot() | change)


def test_reload_applies_an_edit_and_survives_a_broken_one(start, write, clock):
    run = start(TIMER)
    clock.advance(4)
    for broken in ("states: [", TIMER.replace("heating", "warming")):
        write(broken)
        with pytest.raises(stepwell.StepwellError):
            run.reload()
    write(TIMER.replace("click", "whistle"))
    run.reload()
    clock.advance(6)
    assert run.poll().emitted == [stepwell.Emit("whistle", {}, 10)]


def test_a_stored_snapshot_of_version_1_still_opens(clock):
    folder = Path(__file__).parent / "stored"
    snapshot = json.loads((folder / "snapshot-1.json").read_text())
    run = stepwell.load(folder / "outer.yaml").restore(snapshot, clock=clock)
    assert (run.states, run.now, run.next_due) == (["away.waiting"], 3, 11)
    clock.advance(2)
    assert run.send("nudge").emitted[0].data == {"here": 4, "table": {1: "one"}}
    assert run.states == ["work.second"]


@pytest.mark.parametrize(("timer", "due"), [("1h: boiled", 10), ("1h: heating", 3600)])
def test_an_edited_timer_is_the_same_one_only_if_it_leads_to_the_same_place(
    start, load, timer, due
):
    snapshot = start(TIMER).snapshot()
    edited = load(f"machine: kettle\nstates: {{heating: {{after: {{{timer}}}}}, boiled: }}")
    assert edited.restore(snapshot).next_due == due

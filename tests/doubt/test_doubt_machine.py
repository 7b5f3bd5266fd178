import json
import math
from random import Random

import pytest

import stepwell
from stepwell.plugins.doubt.diagnosis import diagnose

MACHINE = stepwell.load("doubt")
REQUESTS = {"attempt", "variation", "audit"}


def start(machine=MACHINE):
    clock = stepwell.ManualClock()
    return machine.start(clock=clock), clock


def at_audit(machine=MACHINE):
    run, clock = start(machine)
    while run.states[0] != "assumption_audit":
        run.send("result", expected=5, observed=0)
    return run, clock


@pytest.mark.parametrize(
    ("expected", "observed", "state"),
    [
        (5, 5, "succeeded"),
        (5, 4.5, "succeeded"),
        (-5, -5, "succeeded"),
        (5, 4.4, "physical_retry"),
        (0.3, 0.03, "physical_retry"),  # exactly a tenth
        (5, 0.49, "logical_variation"),
        (5, 9, "physical_retry"),  # an overshoot
        (5, -5, "logical_variation"),
        (0, 0, "succeeded"),
        (0, 1, "logical_variation"),
        (5, math.nan, "logical_variation"),
        (5, "NaN", "logical_variation"),
        (5, None, "logical_variation"),
        (5, math.inf, "logical_variation"),
        (math.nan, 5, "logical_variation"),
        (math.inf, math.inf, "logical_variation"),
        (1e200, 1e200, "succeeded"),
        (1e-200, 5e-201, "physical_retry"),
        ([3, 4], [3, 4.1], "succeeded"),
        ([3, 4], [1.5, 2], "physical_retry"),
        ([5, 0], [5, 5], "physical_retry"),  # far enough, but off course
        ([5, 0], [0, 5], "logical_variation"),
        ([3, 4], [3, math.nan], "logical_variation"),
        ([0, 0], [0, 0], "succeeded"),
    ],
)
def test_the_measured_change_picks_the_stage(expected, observed, state):
    run, _ = start()
    run.send("result", expected=expected, observed=observed)
    assert run.states == [state]
    json.dumps(run.context, allow_nan=False)


def test_noise_forgives_a_tremor_when_no_change_is_expected():
    run, _ = start(MACHINE.retuned({"noise": 0.05}))
    run.send("result", expected=0, observed=0.04)
    assert run.states == ["succeeded"]


@pytest.mark.parametrize(
    ("observed", "message"),
    [([1, 2], "same axes"), ("far", "must be a number"), (True, "must be a number")],
)
def test_a_measurement_that_makes_no_sense_is_refused_and_changes_nothing(observed, message):
    run, _ = start()
    before = run.snapshot()
    with pytest.raises(stepwell.StepwellError, match=message):
        run.send("result", expected=5, observed=observed)
    assert run.snapshot() == before


def test_whatever_happens_a_run_ends_within_its_force_and_stops_at_damage():
    machine = MACHINE.retuned({"force": 90})
    events = [
        *[("result", {"expected": 5, "observed": seen}) for seen in (0, 0, 0, 2, 2, -1)],
        *[("revised", {"belief": "b"}), ("uncertain", {}), ("risky", {}), ("approve", {})] * 2,
    ]
    for seed in range(60):
        rng = Random(seed)
        run, clock = start(machine)
        emitted = list(run.start_step.emitted)
        for _ in range(rng.randrange(80)):
            name, data = rng.choice(events)
            clock.advance(rng.choice([0, 1, 20]))
            emitted += run.send(name, **data).emitted
        if seed % 2 and not run.done:
            emitted += run.send("damage").emitted
            assert run.states == ["halted"]
        clock.advance("2h")
        emitted += run.poll().emitted
        assert run.done
        assert [out.name for out in emitted].index("outcome") == len(emitted) - 1
        assert {out.data["force"] for out in emitted if out.name in REQUESTS} == {25}


@pytest.mark.parametrize(
    ("waited", "state"),
    [
        (0, "physical_retry"),
        (30, "logical_variation"),
        (90, "assumption_audit"),
        (210, "oversight_gate"),
    ],
)
def test_damage_halts_every_state_that_waits(waited, state):
    run, clock = start()
    clock.advance(waited)
    run.poll()
    assert run.states == [state]
    (outcome,) = run.send("damage").emitted
    assert (outcome.data["result"], run.done, run.context["effort"]) == ("halted", True, 0)


def test_a_list_of_adjustments_may_be_short_or_empty():
    for adjustments, second in [(["wiggle"], "wiggle"), ([], "again")]:
        run, _ = start(MACHINE.retuned({"adjustments": adjustments}))
        assert run.send("result", expected=2, observed=1).emitted[0].data["action"] == second


@pytest.mark.parametrize(("downtime", "state"), [(3000, "physical_retry"), (3600, "denied")])
def test_the_gate_survives_a_restart_and_its_time_runs_on(downtime, state):
    run, _ = at_audit()
    run.send("risky")
    saved = json.loads(json.dumps(run.snapshot()))
    run = stepwell.load("doubt").restore(saved, clock=stepwell.ManualClock(), downtime=downtime)
    run.send("approve")
    assert run.states == [state]


def test_a_catalogue_is_extended_not_replaced():
    mine = {"painted_shut": {"signs": ["no play", "fresh paint"], "advice": "Cut the seam."}}
    machine = MACHINE.retuned({"failure_modes": mine, "subject": "window 2"})
    for symptoms, learned in [
        (["No  play", "fresh paint"], "window 2: painted_shut. Cut the seam."),
        (["no play"], "window 2: false_panel. It is not made to move. Look for another way in."),
    ]:
        run, _ = at_audit(machine)
        assert run.send("uncertain", symptoms=symptoms).emitted[-1].data["learned"] == learned


def test_a_function_can_stand_in_for_the_library():
    plugins = {"diagnose": lambda symptoms, catalogue: symptoms[0].upper()}
    run, _ = at_audit(stepwell.load("doubt", plugins=plugins))
    run.send("uncertain", symptoms=["rust"])
    assert run.context["diagnosis"] == "RUST"


def test_a_library_that_fails_sends_the_run_to_the_gate_with_the_cause():
    def offline(symptoms, catalogue):
        raise ConnectionError("the library is offline")

    run, clock = at_audit(stepwell.load("doubt", plugins={"diagnose": offline}))
    clock.advance("2min")
    run.poll()
    assert run.states == ["oversight_gate"]
    assert "the library is offline" in run.context["learned"]


def test_two_failure_modes_that_fit_equally_are_no_diagnosis():
    catalogue = {"a": {"signs": ["x"]}, "b": {"signs": ["y"]}}
    assert diagnose(["x"], catalogue) == "a"
    assert diagnose(["x", "y"], catalogue) is None


def test_a_failure_mode_without_signs_is_named():
    with pytest.raises(stepwell.StepwellError, match="'rusty' has no list of signs"):
        diagnose([], {"rusty": {"sign": ["red"]}})

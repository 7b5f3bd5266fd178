import pytest
from hypothesis import given
from hypothesis import strategies as st

import stepwell

pytestmark = pytest.mark.slow

TIERS = [
    "NONE",
    "ENHANCED_MONITORING",
    "PLAN_SIMPLIFICATION",
    "EMERGENCY_PROTOCOL",
    "RESET_CONDITION",
]
SEVERITIES = ["NONE", "LOW", "MEDIUM", "HIGH", "CRITICAL"]
PLAIN = stepwell.load("escalation", params={"hysteresis": 0, "hold": 0})
confidences = st.floats(0, 100) | st.sampled_from([0, 20, 40, 60, 80, 100])


@given(st.lists(st.tuples(confidences, st.sampled_from(SEVERITIES))))
def test_without_hysteresis_or_hold_the_tier_is_the_worse_of_confidence_and_severity(assessments):
    run = PLAIN.start(clock=stepwell.ManualClock())
    for confidence, severity in assessments:
        before = run.states
        step = run.send("assess", confidence=confidence, severity=severity)
        by_confidence = next(
            n for n, floor in enumerate([80, 60, 40, 20, 0]) if confidence >= floor
        )
        assert run.states == [TIERS[max(by_confidence, SEVERITIES.index(severity))]]
        assert len(step.emitted) == (run.states != before)


def test_it_goes_up_at_once_and_says_what_to_do(clock):
    run = stepwell.load("escalation").start(clock=clock)
    (tier,) = run.send("assess", confidence=25).emitted
    assert tier.data == {
        "name": "EMERGENCY_PROTOCOL",
        "level": 3,
        "check_every": 1,
        "actions": ["activate_failsafe", "attempt_recovery"],
    }


def assess(run, clock, *readings):
    """The tier after each reading, ten seconds apart."""
    tiers = []
    for confidence in readings:
        run.send("assess", confidence=confidence)
        tiers.append(TIERS.index(run.states[0]))
        clock.advance(10)
    return tiers


def test_it_comes_down_once_the_hold_is_over(clock):
    run = stepwell.load("escalation").start(clock=clock)
    assert assess(run, clock, 50, 90, 90, 90, 90) == [2, 2, 2, 2, 0]


def test_a_relapse_restarts_the_hold(clock):
    run = stepwell.load("escalation").start(clock=clock)
    assert assess(run, clock, 50, 90, 90, 50, 90, 90, 90, 90) == [2] * 7 + [0]


def test_going_up_restarts_the_hold(clock):
    run = stepwell.load("escalation").start(clock=clock)
    assert assess(run, clock, 50, 90, 90, 10, 90, 90, 90, 90) == [2] * 3 + [4] * 4 + [0]


def test_confidence_just_over_a_floor_is_not_enough(clock):
    run = stepwell.load("escalation", params={"hold": 0}).start(clock=clock)
    assert assess(run, clock, 79, 80, 84.9, 85) == [1, 1, 1, 0]


def test_a_limit_caps_the_tier():
    run = PLAIN.start()
    run.send("assess", confidence=0, limit="MEDIUM")
    assert run.states == ["PLAN_SIMPLIFICATION"]


def ladder(machine):
    """The tiers that it goes through as confidence falls from 100 to 0, and then as it rises."""
    run = machine.retuned({"hysteresis": 0, "hold": 0}).start(clock=stepwell.ManualClock())
    steps = [run.send("assess", confidence=abs(100 - n)) for n in range(201)]
    return [emit.data["name"] for step in (run.start_step, *steps) for emit in step.emitted]


def there_and_back(tiers):
    return [*tiers, *tiers[-2::-1]]


def row(floor):
    return {"floor": floor, "check_every": "2s", "actions": ["ask"]}


@pytest.mark.parametrize(
    ("change", "tiers"),
    [
        ({"NEW": row(30)}, [*TIERS[:3], "NEW", *TIERS[3:]]),
        ({"NEW": row(95)}, ["NEW", *TIERS]),
        ({"NEW": row(0), "RESET_CONDITION": {"floor": 10}}, [*TIERS, "NEW"]),
        ({"NONE": None}, TIERS[1:]),
        ({"PLAN_SIMPLIFICATION": None}, [*TIERS[:2], *TIERS[3:]]),
        ({"RESET_CONDITION": None}, TIERS[:4]),
    ],
    ids=["add between", "add calmest", "add top", "remove calmest", "remove", "remove top"],
)
def test_a_tuning_adds_or_removes_a_tier_and_every_tier_is_reached(change, tiers):
    assert ladder(stepwell.load("escalation", {"tiers": change})) == there_and_back(tiers)


def test_a_severity_keeps_its_tier_when_one_is_added_below_it():
    run = PLAIN.retuned({"tiers": {"NEW": row(30)}}).start()
    [tier] = run.send("assess", confidence=100, severity="HIGH").emitted
    assert (tier.data["name"], tier.data["level"]) == ("EMERGENCY_PROTOCOL", 4)


def test_a_tier_is_retuned_in_its_row():
    run = PLAIN.retuned({"tiers": {"NONE": {"floor": 90}, TIERS[1]: {"actions": ["look"]}}}).start()
    [tier] = run.send("assess", confidence=85).emitted
    assert tier.data == {"name": TIERS[1], "level": 1, "check_every": 5, "actions": ["look"]}


@pytest.mark.parametrize("tier", TIERS[1:])
def test_a_tier_is_renamed_in_its_row(write, tier):
    text = PLAIN.chart.path.read_text()
    assert text.count(tier) == 1
    renamed = [name.replace(tier, "MINE") for name in TIERS]
    assert ladder(stepwell.load(write(text.replace(tier, "MINE")))) == there_and_back(renamed)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"NOEN": {"floor": 90}}, "did you mean 'NONE'"),
        ({"NEW": row(40)}, "never be reached"),
        ({"EMERGENCY_PROTOCOL": {"floor": 50}}, "milder severities"),
        ({"NONE": {"floor": 50}}, "milder severities"),
    ],
)
def test_a_tier_that_cannot_be_meant_is_refused(change, message):
    with pytest.raises(stepwell.FileError, match=message):
        PLAIN.retuned({"tiers": change})


def test_it_still_goes_up_after_a_reload_has_removed_a_calmer_tier():
    machine = stepwell.load("escalation")
    run = machine.start()
    run.send("assess", confidence=30)
    run.reload(machine.retuned({"tiers.ENHANCED_MONITORING": None}))
    assert [emit.data["name"] for emit in run.send("assess", confidence=0).emitted] == [
        "RESET_CONDITION"
    ]

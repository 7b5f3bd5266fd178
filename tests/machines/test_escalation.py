from hypothesis import given
from hypothesis import strategies as st

import stepwell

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

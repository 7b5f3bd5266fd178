"""The watchdog answers to its tables."""

from itertools import pairwise

import pytest

import stepwell
from stepwell import Watchdog
from stepwell.errors import TuningWarning
from stepwell.plugins.watchdog.constants import Constants
from stepwell.plugins.watchdog.evidence import WORDS

MACHINE = stepwell.load("watchdog")
TIERS = list(MACHINE.params["escalation.tiers"])


def frozen(params, seconds=900):
    dog = Watchdog(params, machine=MACHINE)
    return {t: dog.observe("walk", progress="wall", t=t) for t in range(0, seconds, 5)}


def entered(advices):
    emits = [emit for advice in advices.values() for emit in advice.emitted]
    return {emit.data["name"]: emit.t for emit in emits if emit.name == "tier"}


def test_a_stuck_agent_passes_through_each_tier_and_stays_within_its_range():
    floors = {"A": 90, "B": 70, "C": 50, "D": 30, "E": 10}
    new = {name: {"floor": n, "check_every": 1, "actions": [name]} for name, n in floors.items()}
    floors |= {name: row["floor"] for name, row in MACHINE.params["escalation.tiers"].items()}
    advices = frozen({"tiers": new})
    order = sorted(floors, key=floors.get, reverse=True)
    assert list(entered(advices)) == order
    assert {advice.tier for advice in advices.values()} == set(order) - {"NONE"}
    ceilings = {lower: floors[upper] for upper, lower in pairwise(order)}
    for advice in advices.values():
        assert floors[advice.tier] <= advice.confidence < ceilings.get(advice.tier, 101)


@pytest.mark.parametrize(("tier", "following"), [*pairwise(TIERS[:-1])])
def test_a_lower_floor_puts_the_next_tier_off_and_no_other(tier, following):
    floor = MACHINE.params["escalation.tiers"][tier]["floor"]
    usual, lower = (entered(frozen({f"tiers.{tier}.floor": n}, 600)) for n in (floor, floor - 10))
    assert [name for name in usual if usual[name] != lower[name]] == [following]
    assert lower[following] > usual[following]


def test_an_agent_that_makes_headway_stays_in_the_calmest_tier_even_for_hours_in_one_battle():
    dog = Watchdog(machine=MACHINE)
    advices = [dog.observe("battle", "wild_hard", t, t=t) for t in range(0, 3600, 10)]
    assert {(advice.tier, advice.stuck) for advice in advices} == {("NONE", False)}
    [told] = [advice for advice in advices if "notify" in advice.actions]
    assert "BATTLE/WILD_HARD has lasted 40min" in told.message


@pytest.mark.parametrize("mode", ["play", "overworld"])
def test_headway_in_an_agents_only_mode_is_never_an_anomaly(mode):
    dog = Watchdog(machine=MACHINE)
    assert not any(dog.observe(mode, progress=t, t=t).anomalies for t in range(0, 7200, 30))


@pytest.mark.parametrize("edit", [{"no_headway": None}, {"no_headway": {"HIGH": None}}])
def test_a_reload_may_remove_a_rule_that_is_raised(edit):
    dog = Watchdog(machine=MACHINE)
    assert [dog.observe("walk", progress=0, t=t) for t in range(0, 300, 5)][-1].stuck
    dog.run.reload(MACHINE.retuned({"rules": edit}))
    advices = [dog.observe("walk", progress=0, t=t) for t in range(300, 330, 5)]
    assert [e.data["type"] for a in advices for e in a.emitted if e.name == "cleared"] == [
        "no_headway"
    ]
    assert not advices[-1].stuck


def test_the_machine_lists_just_the_plugins_measures_and_constants():
    params = MACHINE.chart.params
    assert set(params["rules"].each.each.fields["when"].choices) == set(WORDS)
    assert set(params["estimator"].keys) == set(Constants._fields)


@pytest.mark.parametrize("at", [700, 900], ids=["before the reset", "after it"])
@pytest.mark.parametrize(
    "edit",
    [{"ENHANCED_MONITORING": None}, {"NEW": {"floor": 70, "check_every": 1, "actions": []}}],
    ids=["removed", "added"],
)
def test_a_reload_that_renumbers_the_tiers_neither_repeats_nor_loses_an_action(edit, at):
    dog, asked = Watchdog(machine=MACHINE), []
    for t in range(0, 1000, 20):
        if t == at:
            dog.run.reload(MACHINE.retuned({"tiers": edit}))
        asked += dog.observe("walk", progress=0, t=t).actions
    assert asked.count("activate_failsafe") == asked.count("full_reset") == 1
    assert [change["to"] for change in dog.status()["tier_history"]] == TIERS[1:]


def test_a_limit_may_be_a_duration_in_python_too():
    rule = {"LOW": {"when": "time_stuck", "at": "5min", "actions": ["wave"]}}
    advices = frozen({"rules": {"greet": rule}}, 600)
    assert [t for t, advice in advices.items() if "wave" in advice.actions] == [225 + 300]


@pytest.mark.parametrize("measure", ["time_stuck", "stuck_this_hour"])
def test_being_stuck_cannot_be_made_its_own_cause(measure):
    row = {"when": measure, "at": 60, "break_out": "force_break_out"}
    with pytest.raises(stepwell.StepwellError, match="takes its break-out in actions"):
        MACHINE.retuned({"rules": {"again": {"LOW": row}}})


@pytest.mark.parametrize(
    ("tier", "remedy"),
    [(TIERS[-2], "lower the floor of PLAN_SIMPLIFICATION"), (TIERS[-1], "change reset_after")],
)
def test_who_edits_a_floor_that_reset_after_overrules_is_told_what_to_edit(tier, remedy):
    with pytest.warns(TuningWarning, match=remedy):
        Watchdog({f"tiers.{tier}.floor": 10}, machine=MACHINE)

from stepwell.plugins.breakouts.odds import Odds

LADDERS = ["gentle", "firm", "rough"]


def after(**records):
    odds = Odds()
    for option, record in records.items():
        for success in record:
            odds.record(option, "MENU", success)
    return odds


def test_without_records_it_starts_from_the_one_asked_for():
    assert Odds().gentlest(LADDERS, "MENU") == "gentle"
    assert Odds().gentlest(LADDERS, "MENU", "firm") == "firm"


def test_an_option_is_passed_over_only_in_the_mode_where_it_is_known_to_fail():
    assert after(gentle=[False] * 4).gentlest(LADDERS, "MENU") == "gentle"
    assert after(gentle=[False] * 5).gentlest(LADDERS, "MENU") == "firm"
    assert after(gentle=[False] * 5).gentlest(LADDERS, "BATTLE") == "gentle"


def test_one_that_is_known_to_work_comes_before_a_rougher_that_is_asked_for():
    assert after(gentle=[True] * 5).gentlest(LADDERS, "MENU", "rough") == "gentle"


def test_every_fifth_break_out_gives_the_gentlest_another_chance():
    odds, chosen = after(gentle=[False] * 5), []
    for _ in range(10):
        chosen.append(odds.gentlest(LADDERS, "MENU"))
        odds.record("firm", "MENU", True)
    assert chosen == (["firm"] * 4 + ["gentle"]) * 2


def test_only_the_latest_outcomes_count_and_a_snapshot_keeps_them():
    odds = Odds()
    odds.restore(after(gentle=[False] * 20 + [True] * 15).snapshot())
    assert odds.summary() == {"gentle/MENU": {"tries": 20, "success_rate": 0.75}}


def test_counts_from_a_tuning_are_rounded_up():
    odds = Odds()
    for success in (True, False, False):
        odds.record("gentle", "MENU", success, {"window": 1.5})
    assert odds.summary() == {"gentle/MENU": {"tries": 2, "success_rate": 0}}

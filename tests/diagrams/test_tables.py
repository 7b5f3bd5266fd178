"""Tables in pictures: main params, the rows that states are made from, and their edits."""

import json
import re
from xml.etree.ElementTree import fromstring

import pytest
from drawn import edges, words

SHOP = """
    main_params: [hours, banned, floor]
    params:
      floor: {default: 3, description: The least stock.}
      banned: {default: [], rows: {item: str, why: {default: ''}}}
      hidden: {default: {a: {b: 1}}}
      hours:
        description: When it is open.
        default:
          weekday: {staff: 2, shifts: {early: {at: 90min, tills: [a, b]}, late: {at: 7}}}
          sunday: {staff: 1, shifts: {late: {at: 2h}}}
        rows:
          staff: {type: int, description: People.}
          shifts: {default: {}, rows: {at: float, tills: {default: []}}}
    states: {open: }
"""
GEARS = """
    params:
      gears: {low: {top: 20}, mid: {top: 50}, high: {top: 90}}
      margin: 5
    context: {speed: 0, level: 0}
    states:
      gear:
        each: gears
        order: gear.top
        description: Up to {gear.top}.
        entry: level = gear.place
"""
BY_NEIGHBOURS = f"""{GEARS}
        on:
          read:
            - {{description: 'Over {{gear.top}}.', if: event.v > gear.top, to: gear.next}}
            - {{if: event.v < margin, to: gear.previous}}
"""
BY_PICKS = f"""{GEARS}
    on:
      slow: {{if: level > event.n, pick: event.n}}
      fast: {{if: event.ok and event.n > level, pick: event.n}}
      jump: {{pick: event.n}}
"""
RUNGS = """
    params:
      ladders:
        default: {menu: [{press: b, times: 3}, {press: start, times: 1}, {press: a, times: 2}]}
    states: {a: }
"""


def beside(dot):
    """The words on the arrows up and down."""
    found = re.findall(r'label=(<<table(?:(?!<table).)*?>>) id="[^"]*:(up|down):label"', dot, re.S)
    return {slope: words(label) for label, slope in found}


def test_a_main_table_is_drawn_with_its_units_and_its_inner_rows(draw):
    text = words(draw(SHOP))
    assert "staff shifts at tills weekday 2 early 1h30min a, b late 7 sunday 1 late 2h" in text
    assert "staff: People." in text
    assert "banned none floor 3 The least stock." in text
    assert "hidden" not in text


def test_whatever_is_retuned_is_drawn(draw):
    tuning = ("banned=[{item: fireworks}]", "hidden.a.b=77", "hours.sunday.shifts.late.at=3h")
    text = words(draw(SHOP, *(f"--set={each}" for each in tuning)))
    assert all(row in text for row in ("item 1. fireworks", "hidden b a 77", "sunday 1 late 3h"))
    assert "1., item fireworks" in draw(SHOP, f"--set={tuning[0]}", "--format", "mermaid").replace(
        "#46;", "."
    )


def test_a_long_table_is_cut_but_not_where_it_was_retuned(draw):
    machine = f"main_params: [t]\nparams: {{t: {[{'n': n} for n in range(100, 150)]}}}"
    assert "48. 147 … and 2 more rows" in words(draw(machine))
    assert "47. 146 50. 7 … and 2 more rows" in words(draw(machine, "--set", "t.49.n=7"))
    assert "50. 149" in words(draw(machine, "--detail", "full"))


def test_rows_that_a_run_climbs_are_one_table_between_an_arrow_up_and_an_arrow_down(draw):
    dot = draw(BY_NEIGHBOURS)
    assert "high Up to 90. 90 mid Up to 50. 50 low Up to 20. 20 ● It starts in low." in words(dot)
    assert beside(dot) == {
        "up": "1. read Over this gear's top. [event.v > gear.top] one row up",
        "down": "2. read [event.v < margin (5)] one row down",
    }
    assert edges(draw(BY_NEIGHBOURS, "--focus", "mid"))["mid", "high"].startswith("1. read Over 50")


def test_a_pick_goes_up_or_down_only_if_its_guard_says_so(draw):
    dot = draw(BY_PICKS)
    assert {slope: text.split()[0] for slope, text in beside(dot).items()} == {
        "up": "fast",
        "down": "slow",
    }
    assert edges(dot)["/#any", "/#table"] == "jump pick event.n"
    assert beside(draw(BY_PICKS.replace("= gear.place", "= -gear.place"))) == {}


def test_a_way_out_of_every_row_is_drawn_once(draw):
    dot = draw("""
        states:
          trying:
            initial: {pick: 1}
            states: {rung: {each: [a, b, c], on: {fail: rung.next, work: free}}}
          free:
    """)
    assert (edges(dot)["trying#table", "free"], beside(dot)) == ("work", {"up": "fail one row up"})
    assert "It starts in b." in words(dot)


def test_a_row_that_is_entered_by_name_keeps_its_own_box(draw):
    assert edges(draw(BY_NEIGHBOURS + "    on: {park: mid}"))["/#any", "mid"] == "park"


def test_a_trace_counts_each_row_and_adds_up_their_transitions(draw, write):
    dot = draw(BY_NEIGHBOURS, "--trace", write("event,v\nread,30\nread,3\nread,30\n", "rows.csv"))
    text = words(dot).replace("\N{MULTIPLICATION SIGN}", "x")
    assert all(told in text for told in ("high (never)", "mid x2", "1. read x2", "2 of 3 states"))


def test_rows_and_transitions_have_ids_in_svg(draw, need):
    need("dot")
    ids = {each.get("id") for each in fromstring(draw(BY_PICKS, "--format", "svg")).iter()}
    assert {"box:low", "way:#0", "way:#2"} <= ids


@pytest.fixture
def retuned(cli, write, tmp_path):
    """The report and the words of the picture."""

    def retuned(machine, tuning):
        path, picture = write(machine), tmp_path / "diff.dot"
        tuning = write(json.dumps(tuning), "tuning.json")
        status, out, err = cli("diff", path, path, "--params", tuning, "-o", picture)
        assert status == 0, err
        return out, words(picture.read_text(encoding="utf-8"))

    return retuned


@pytest.mark.parametrize("machine", [BY_NEIGHBOURS, BY_PICKS], ids=["neighbours", "picks"])
def test_a_diff_marks_the_edited_rows_and_nothing_that_follows_from_them(retuned, machine):
    out, text = retuned(machine, {"gears": {"mid": {"top": 55}, "crawl": {"top": 5}, "high": None}})
    assert out.splitlines() == [
        "~ param gears",
        "    mid.top: 50 -> 55",
        "    crawl: none -> {top: 5}",
        "    high: {top: 90} -> none",
        "+ state crawl",
        "    note: made from its row in gears, before low",
        "- state high",
        "    note: made from its row in gears",
        "1 added, 1 removed, 1 changed.",
    ]
    assert "mid Up to 55. 55 was 50 low Up to 20. 20 crawl (added)" in text
    assert re.findall(r"(\w+) \((added|removed|changed)\)", text) == [
        ("high", "removed"),
        ("crawl", "added"),
    ]


def test_rows_that_change_places_are_told_once(retuned):
    out, _ = retuned(BY_NEIGHBOURS, {"gears": {"low": {"top": 60}}})
    assert out.endswith("order: low, mid, high -> mid, low, high\n2 changed.\n")


def test_an_edit_of_the_code_is_not_lost_among_new_rows_and_is_told_once(cli, write):
    new = BY_NEIGHBOURS.replace("v < margin", "v <= margin").replace(
        "low: {", "a: {top: 1}, low: {"
    )
    _, out, _ = cli("diff", write(BY_NEIGHBOURS, "old/m.yaml"), write(new, "new/m.yaml"))
    assert out.count("if: event.v < margin -> event.v <= margin") == 1
    assert "likewise: low on read -> a; mid on read -> low; high on read -> mid" in out
    assert out.endswith("1 added, 2 changed.\n")


def test_two_tunings_are_compared(cli, write):
    machine, setting = write(RUNGS), "ladders.menu.1.times="
    _, out, _ = cli("diff", machine, machine, "--before-set", f"{setting}7", "--set", f"{setting}8")
    assert out == "~ param ladders\n    menu[1].times: 7 -> 8\n1 changed.\n"


def test_a_replaced_rung_shows_the_old_one(retuned):
    rungs = [("x", 1), ("b", 3), ("select", 9), ("a", 2)]
    ladder = [{"press": press, "times": times} for press, times in rungs]
    out, text = retuned(RUNGS, {"ladders": {"menu": ladder}})
    assert 'menu[0]: none -> {press: "x", times: 1}' in out
    assert 'menu[2]: {press: "start", times: 1} -> {press: "select", times: 9}' in out
    assert "1. (added) x 1 2. b 3 3. select was start 9 was 1 4. a 2" in text

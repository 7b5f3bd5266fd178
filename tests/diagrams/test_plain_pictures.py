"""What a reader of no code gets: descriptions, rows, overviews, and text in any script."""

import re
from itertools import pairwise
from xml.etree.ElementTree import fromstring

import pytest
from drawn import edges, words

from stepwell.diagrams.drawing.wrapping import wrapped

KETTLE = """
    params:
      cups: 2
      boil: 90s
      heat: {default: 80, description: Degrees.}
      sound: {default: null, type: str}
    context: {poured: 0}
    states:
      idle:
        description: Holds {cups} cups, rings {sound or nothing}, and keeps {braces} and {}.
        entry: poured = 0
        on:
          fill: {description: It is cold., if: event.degrees < heat, to: heating, do: poured += 1}
      heating:
        after:
          boil * cups: {description: Done., to: idle}
"""
TALLY = """
    description: Counts to {most} by {step}.
    takes: [step]
    gives: [count]
    params: {most: 3}
    context: {count: 0}
    states:
      counting:
        on: {tick: {do: count += step}}
        always: {if: count >= most, to: full, do: 'send("filled")'}
      full: {entry: 'emit("cheer")'}
"""
RACE = """
    params: {stride: 7}
    type: parallel
    states:
      hare: {use: tally.yaml, with: {step: stride}}
      judge:
        states:
          watching: {on: {filled: {to: cheering, do: 'send("tick")'}}}
          cheering:
      crowd:
        on: {filled: {if: hare.count > 1}}
"""
RULES = """
    params: {rules: {hot: {limit: 40}, wet: {limit: 9}}}
    type: parallel
    states:
      rule:
        each: rules
        description: Rises at its limit.
        states:
          quiet: {on: {read: {if: event.x > rule.limit, to: raised}}}
          raised: {description: Too much.}
"""


def test_a_description_has_its_guard_below_it_and_takes_the_place_of_actions(draw):
    plain, full = draw(KETTLE), draw(KETTLE, "--detail", "full")
    assert edges(plain)["idle", "heating"] == "fill It is cold. [event.degrees < heat (80)]"
    assert edges(plain)["heating", "idle"] == "after 3min Done."
    assert "poured" not in plain
    assert 'point-size="9">[event.degrees' in plain
    assert edges(full)["idle", "heating"] == (
        "fill [event.degrees < heat (80)] / poured += 1 It is cold."
    )
    assert "entry / poured = 0" in words(full)


def test_a_description_shows_current_values_and_keeps_other_braces(draw):
    assert "Holds 2 cups, rings nothing, and keeps {braces} and {}." in words(draw(KETTLE))
    assert "Holds 5 cups, rings {x}," in words(
        draw(KETTLE, "--set", "cups=5", "--set", "sound='{x}'")
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("heat, to", "heat + 1, to"),
        ("+= 1", "+= 2"),
        ("poured = 0", "poured = 1"),
        ("d: 0", "d: 1"),
    ],
)
def test_any_edit_of_the_code_gives_another_picture(draw, old, new):
    assert draw(KETTLE.replace(old, new)) != draw(KETTLE)


def test_a_comment_gives_the_same_picture(draw):
    assert draw(f"    # Boils.{KETTLE}") == draw(KETTLE)


def test_a_hold_and_a_wait_that_only_a_run_knows_are_shown_as_code(draw):
    on = "on: {go: {description: Hot., if: event.x, for: event.y, to: b}}"
    after = "after: {n * 2: {description: Cool., to: a}}"
    arrows = edges(draw(f"context: {{n: 1}}\nstates: {{a: {{{on}}}, b: {{{after}}}}}"))
    assert arrows["a", "b"] == "go Hot. [event.x] for event.y"
    assert arrows["b", "a"] == "after a wait Cool. after n * 2"


def test_keys_that_can_match_one_event_are_numbered(draw):
    keys = "go.far: b, rest: c, stop: d, go stop: e"
    arrows = edges(draw(f"states: {{a: {{on: {{{keys}}}}}, b: , c: , d: , e: }}"))
    assert [arrows["a", to] for to in "bcde"] == ["1. go.far", "rest", "2. stop", "3. go, stop"]


def test_a_described_last_resort_is_numbered(draw):
    machine = "states: {a: {on: {go: [{if: event.x, to: a}, {description: Or so., to: b}]}}, b: }"
    assert edges(draw(machine))["a", "b"] == "2. go Or so."


def test_rows_that_lead_to_each_other_keep_their_arrows_and_show_their_fields(draw):
    dot = draw("""
        params: {steps: {mix: {lasts: 2min}, bake: {lasts: 1h}}}
        states:
          step: {each: steps, after: {step.lasts: step.next}}
    """)
    assert "steps lasts mix 2min bake 1h" in words(dot)
    assert edges(dot)["mix", "bake"] == "after step.lasts (2min)"


def test_the_inside_of_alike_rows_is_drawn_once(draw):
    text = words(draw(RULES))
    assert "rules limit hot 40 wet 9 inside each rule Rises at its limit." in text
    assert text.count("raised") == 1
    assert words(draw(RULES, "--open")).count("raised") == 1
    assert words(draw(RULES, "--detail", "full")).count("raised") == 2
    unlike = words(draw(RULES.replace("Too much.", "'Over {rule.limit}.'")))
    assert re.findall(r"Over (\d+)", unlike) == ["40", "9"]


def test_rows_that_are_drawn_once_keep_their_ways_in_and_out(draw):
    machine = """
        states:
          lost: {on: {back: %s}}
          road:
            type: parallel
            states: {lane: {each: [l, r], states: {fast: {on: {skid: lost}}, slow: }}}
    """
    assert edges(draw(machine % "road"))["road#each.fast", "lost"] == "skid"
    assert edges(draw(machine % "r.slow"))["lost", "road.r.slow"] == "back"


def test_parts_that_look_alike_are_drawn_once_with_what_each_takes(draw, write):
    write(TALLY.replace(" by {step}", ""), "tally.yaml")
    regions = "".join(
        f"  {name}: {{use: tally.yaml, with: {{step: {n}}}}}\n" for n, name in enumerate("tin")
    )
    text = words(draw(f"type: parallel\nstates:\n{regions}", "--open"))
    assert "step t 0 i 1 n 2 inside each of t, i, n" in text
    assert text.count("counting") == 1
    unlike = draw(f"type: parallel\nstates:\n{regions}", "--open", "--set", "n.most=4")
    assert words(unlike).count("counting") == 2


def test_an_overview_follows_the_events_and_not_the_file(draw, write):
    write("states: {a: }", "part.yaml")
    flow = {
        "out": "c: {}",
        "second": "b: {do: [send('c'), send('d')]}",
        "first": "go d: {do: send('b')}",
    }
    regions = "".join(f"  {name}: {{use: part.yaml, on: {{{on}}}}}\n" for name, on in flow.items())
    dot = draw(f"type: parallel\nstates:\n{regions}", "--collapse")
    assert re.findall(r'id="box:(\w+)"', dot) == ["first", "second", "out"]


def test_a_busy_overview_has_arrows_for_its_main_line_and_lists_the_rest(draw, write):
    write("states: {a: }", "part.yaml")
    regions = "".join(
        f"  p{n}: {{use: part.yaml, on: {{e{n}: {{do: send('e{n + 1}')}}, halt: {{}}}}}}\n"
        for n in range(5)
    )
    last = "  end: {use: part.yaml, on: {e5: {do: send('halt')}}}"
    dot = draw(f"type: parallel\nstates:\n{regions}{last}", "--collapse")
    assert list(edges(dot).values()) == ["e1", "e2", "e3", "e4", "e5"]
    assert words(dot).count("also hears: halt from end") == 5


def test_a_machine_of_parts_is_an_overview_with_the_events_between_them(draw, write):
    write(TALLY, "tally.yaml")
    dot = draw(RACE, "--collapse", "--set", "hare.most=21")
    assert edges(dot) == {
        ("hare", "judge"): "filled",
        ("judge", "hare"): "tick",
        ("hare", "crowd"): "filled",
    }
    assert "hare Counts to 21 by 7. states: counting, full to outside: cheer" in words(dot)
    assert "crowd reads: hare" in words(dot)
    assert "stepwell diagram machine.yaml --focus hare" in words(dot)
    assert "judge --> hare : tick" in draw(RACE, "--collapse", "--format", "mermaid")


@pytest.mark.parametrize("options", [(), ("--focus", "hare"), ("--open",), ("--detail", "full")])
def test_a_part_that_fits_the_page_is_seen_from_inside(draw, write, options):
    write(TALLY, "tally.yaml")
    label = edges(draw(RACE, *options))["hare.counting", "hare.full"]
    assert label == '[count >= most (3)] / send("filled")'


def test_an_overview_shows_the_top_level_of_the_part_with_the_most_arrows(draw, write):
    write(TALLY, "tally.yaml")
    ring = ", ".join(f"s{n}: {{on: {{go: s{(n + 1) % 40}}}}}" for n in range(40))
    machine = f"""
        type: parallel
        states:
          count: {{use: tally.yaml, with: {{step: 1}}}}
          job:
            states:
              idle: {{on: {{filled: busy}}}}
              busy: {{on: {{stop: idle}}, states: {{{ring}}}}}
    """
    dot = draw(machine)
    assert edges(dot) == {
        ("count", "job"): "filled",
        ("job#start", "job.idle"): "",
        ("job.idle", "job.busy"): "filled",
        ("job.busy", "job.idle"): "stop",
    }
    assert "--focus job.busy" in words(dot)
    assert edges(draw(machine, "--collapse")) == {("count", "job"): "filled"}


def test_a_diff_that_opens_one_part_draws_no_events_between_parts(cli, write, tmp_path):
    write(TALLY, "tally.yaml")
    old, new = write(RACE, "old.yaml"), write(RACE.replace("cheering", "glad"), "new.yaml")
    cli("diff", old, new, "-o", picture := tmp_path / "diff.dot")
    assert all(tail.startswith("judge") for tail, _ in edges(picture.read_text(encoding="utf-8")))


def test_the_plain_picture_of_breakout_has_its_main_path(cli):
    path = [f"rescue.{name}" for name in ("healthy", "buttons", "checkpoint", "reset")]
    assert edges(cli("diagram", "breakout")[1]).keys() >= {*pairwise(path)}


@pytest.mark.parametrize("test", ['== "lost"', '!= "won"', 'in ["lost"]', 'not in ["won"]'])
def test_a_param_that_is_itself_tested_has_its_value_in_the_small_print(draw, test):
    dot = draw(
        f"params: {{last: won}}\nstates: {{a: {{always: {{if: 'last {test}', to: b}}}}, b: }}"
    )
    assert edges(dot)["a", "b"] == f"[last {test}]"
    assert 'last = "won"' in words(dot)


def test_a_long_definition_is_given_whole(draw):
    body = " or ".join(f"event.field_{n}" for n in range(20))
    machine = f"define: {{any_set: {body}}}\nstates: {{a: {{on: {{go: {{if: any_set, to: a}}}}}}}}"
    assert f"any_set = {body}" in words(draw(machine))


def test_parts_that_follow_each_other_keep_their_transitions(draw, write):
    write(TALLY, "tally.yaml")
    dot = draw(
        """
        states:
          first: {use: tally.yaml, with: {step: 1}, on: {filled: second}}
          second: {use: tally.yaml, with: {step: 2}}
    """,
        "--collapse",
    )
    assert edges(dot) == {("/#start", "first"): "", ("first", "second"): "filled"}


def test_a_long_line_of_parts_winds_to_fit_its_page(draw, write, need):
    need("dot")
    write(f"description: {'It does a good deal. ' * 9}\nstates: {{a: , b: }}", "part.yaml")
    parts = (f"  p{n}: {{use: part.yaml, on: {{go: p{(n + 1) % 12}}}}}\n" for n in range(12))
    svg = draw(f"states:\n{''.join(parts)}", "--format", "svg")
    assert max(map(float, fromstring(svg).get("viewBox").split())) <= 1200


def test_a_trace_shades_the_overview_and_says_how_much_of_each_part_it_used(draw, write):
    write(TALLY, "tally.yaml")
    text = words(
        draw(
            RACE,
            "--collapse",
            "--set",
            "hare.most=21",
            "--trace",
            write("event\ntick\n", "rows.csv"),
        )
    )
    assert "to outside: cheer used inside: 1 of 2 transitions" in text
    assert "3 of 3 states drawn and 1 of 4 transitions." in text


@pytest.mark.parametrize("parts", [9, 30])
def test_an_overview_of_wordy_parts_fits_its_page(draw, write, need, parts):
    need("dot")
    write(f"description: {'It does a good deal. ' * 18}\nstates: {{a: , b: }}", "part.yaml")
    machine = "type: parallel\nstates:\n" + "".join(
        f"  p{n}: {{use: part.yaml, on: {{e{n}: {{do: 'send(\"e{(n + 1) % parts}\")'}}}}}}\n"
        for n in range(parts)
    )
    svg = draw(machine, "--format", "svg")
    *_, width, height = map(float, fromstring(svg).get("viewBox").split())
    assert width <= 1200
    assert height <= 1600
    assert "e7" in svg


def test_a_collapsed_child_shows_what_it_was_given(draw, write):
    write(KETTLE, "kettle.yaml")
    parent = """
        params: {guests: 4}
        context: {n: 1}
        states:
          tea: {invoke: {machine: kettle, params: {cups: guests + 1, heat: n}}}
    """
    assert "cups: 5 heat: n boil: 1min" in words(draw(parent, "--set", "kettle.boil=60s"))


FAMILY = "\N{ZERO WIDTH JOINER}".join("👨👩👧")
PERSIAN = "می\N{ZERO WIDTH NON-JOINER}خواهم ادامه دهم"


def test_joiners_are_kept_but_overrides_of_direction_are_spelt_out(draw):
    machine = (
        f'states:\n  a: {{description: "{PERSIAN}"}}\n  b: {{description: "{FAMILY} \\u202e"}}'
    )
    text = words(draw(machine))
    assert f"\N{RIGHT-TO-LEFT EMBEDDING}{PERSIAN}\N{POP DIRECTIONAL FORMATTING}" in text
    assert rf"{FAMILY} \\u202e" in text


def test_japanese_wraps_by_its_width_and_never_before_its_punctuation():
    text = "まず実行を、次に方法を疑い、「最後に前提」を疑います。"
    lines = wrapped(text, 10, is_prose=True)
    assert lines == ["まず実行", "を、次に方", "法を疑い、", "「最後に前", "提」を疑い", "ます。"]


@pytest.mark.parametrize("sign", [FAMILY, "🇯🇵", "👩🏽"])
def test_no_line_ends_inside_an_emoji(sign):
    assert wrapped(sign * 15, 5, is_prose=True) == [sign * 5] * 3


def test_a_chart_too_large_to_lay_out_is_refused_but_its_text_and_its_states_are_not(cli, write):
    states = (f"  s{n}: {{on: {{go: s{n + 1}, reset: s0}}}}\n" for n in range(90))
    machine = write(f"states:\n{''.join(states)}  s90:")
    status, _, err = cli("diagram", machine, "--format", "svg")
    assert status == 2
    assert "91 states" in err
    assert "--focus STATE" in err
    assert "splines=line" in cli("diagram", machine)[1]
    assert "splines=line" not in cli("diagram", machine, "--focus", "s5")[1]

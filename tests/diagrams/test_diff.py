import json
import re
import subprocess
from textwrap import dedent

import pytest
from drawn import PLAYER, RETRY, edges, words

NOTHING = "No change in meaning.\n"


def edited(text, *replacements):
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.fixture
def diff(cli, write):
    def diff(old, new, *options):
        status, out, err = cli("diff", write(old, "old/m.yaml"), write(new, "new/m.yaml"), *options)
        assert status == 0, err
        return out

    return diff


@pytest.mark.parametrize(
    "replacements",
    [
        [("attempts < max_attempts", "(attempts<max_attempts)")],
        [("backoff: 2s", "backoff: {default: 2000ms}  # the same")],
        [("One try is under way.", "Other words."), ("    initial: idle\n", "")],
        [("on: {start: trying}", "on: {start: [{to: /trying}]}")],
        [
            ("if: attempts < max_attempts", "if: more"),
            ("    states:", "    define: {more: attempts < max_attempts}\n    states:"),
        ],
        [
            ("          succeeded: finished\n", ""),
            ("- to: gave_up\n", "- to: gave_up\n          succeeded: finished\n"),
        ],
        [
            ("      finished: {type: final}\n", ""),
            ("      waiting:", "      finished: {type: final}\n      waiting:"),
        ],
    ],
)
def test_another_spelling_is_no_change(diff, replacements):
    assert diff(RETRY, edited(RETRY, *replacements)) == NOTHING


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("machine: one", "machine: two", "machine: one -> two"),
        ("each: near", "each: far", "each: near -> far"),
        ("order: row.x", "order: row.x * 2", "order: row.x -> row.x * 2"),
        ('"a b"', '"a  b"', 'entry: emit("a b") -> emit("a  b")'),
    ],
)
def test_what_shows_only_in_a_stored_run_a_tuning_or_a_space_is_told(diff, old, new, told):
    machine = """
        machine: one
        params: {near: {a: {x: 1}}, far: {a: {x: 1}}}
        entry: emit("a b")
        states: {row: {each: near, order: row.x}}
    """
    assert told in diff(machine, edited(machine, (old, new)))


def test_loop_variables_may_be_renamed(diff):
    machine = "states: {a: {always: {if: 'any(x > 1 for x in [1, 2])', to: b}}, b: }"
    assert diff(machine, machine.replace("x", "item")) == NOTHING


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("default: 3", "default: 5", "~ param max_attempts: 3 -> 5"),
        ("min: 1", "min: 2", "~ param max_attempts\n    min: 1 -> 2"),
        ("backoff: 2s", "backoff: 1min", "~ param backoff: 2s -> 1min"),
        ("{attempts: 0}", "{attempts: false}", "~ context attempts: 0 -> false"),
        ("start: ,", "start: {by: str},", "~ event start\n    field by: none -> str, required"),
        ("initial: idle", "initial: trying", "~ state (top level)\n    initial: idle -> trying"),
        ("gave_up: {type: final}", "gave_up:", "~ state gave_up\n    type: final -> state"),
        (
            "attempts > max",
            "attempts >= max",
            "~ promise bounded\n    never: attempts > max_attempts -> attempts >= max_attempts",
        ),
        (
            "attempts < max",
            "attempts <= max",
            "~ transition trying on failed -> waiting\n"
            "    if: attempts < max_attempts -> attempts <= max_attempts",
        ),
        (
            "to: gave_up",
            "to: idle",
            "~ transition trying on failed -> idle\n    to: gave_up -> idle",
        ),
        (
            "backoff * attempts:",
            "backoff:",
            "~ transition waiting after backoff -> trying\n"
            "    trigger: after backoff * attempts -> after backoff",
        ),
    ],
)
def test_one_edit_is_one_change(diff, old, new, told):
    assert diff(RETRY, edited(RETRY, (old, new))) == f"{told}\n1 changed.\n"


def test_states_and_transitions_come_and_go(diff):
    old = "states: {a: {on: {go: b}}, b: {entry: emit('b')}}"
    new = "states: {a: {on: {jump: {if: event.far, to: c}}}, c: {type: final}}"
    assert diff(old, new) == dedent("""\
        + transition a on jump -> c
            if: event.far
        - transition a on go -> b
        + state c
            type: final
        - state b
            entry: emit('b')
        2 added, 2 removed.
    """)


@pytest.mark.parametrize(
    ("one", "other", "frame"),
    [
        (
            "{if: event.x, to: b}",
            "{if: event.y, to: c}",
            "states: {a: {on: {go: [%s, %s]}}, b: , c: }",
        ),
        ("d: b", "1s: c", "params: {d: 1s}\nstates: {a: {after: {%s, %s}}, b: , c: }"),
        (
            "x: 1",
            "y: 2",
            "params: {t: {default: {%s, %s}}}\nentry: emit(keys(t)[0])\nstates: {a: }",
        ),
        ("go.far: b", "go: c", "states: {a: {on: {%s, %s}}, b: , c: }"),
        ("a: {entry: emit('a')}", "b: {entry: emit('b')}", "type: parallel\nstates: {%s, %s}"),
        ("b: ", "c: ", "on: {go: {pick: event.n}}\nstates: {a: , %s, %s}"),
    ],
)
def test_order_is_a_change_where_it_decides(diff, one, other, frame):
    assert "order" in diff(frame % (one, other), frame % (other, one))


@pytest.mark.parametrize(
    ("one", "other", "frame"),
    [
        ("d: b", "2s: c", "params: {d: 1s}\nstates: {a: {after: {%s, %s}}, b: , c: }"),
        ("x: a", "y: b", "params: {t: {default: {%s, %s}}}\nentry: emit(t['x'])\nstates: {a: }"),
        ("x: 1", "y: 2", "params: {t: [{%s, %s}]}\nstates: {a: }"),
    ],
)
def test_order_is_no_change_where_it_decides_nothing(diff, one, other, frame):
    assert diff(frame % (one, other), frame % (other, one)) == NOTHING


@pytest.mark.parametrize(
    ("frame", "told"),
    [
        ("[{if: event.vip, to: c}, %s]", "tried before (on pay [event.big] -> b)"),
        ("[%s, {if: event.vip, to: c}]", "tried after (on pay [event.big] -> b)"),
    ],
)
def test_a_new_transition_says_where_it_stands_among_its_rivals(diff, frame, told):
    machine, old = "states: {a: {on: {pay: %s}}, b: , c: }", "{if: event.big, to: b}"
    assert diff(machine % old, machine % frame % old) == (
        f"+ transition a on pay -> c\n    if: event.vip\n    order: {told}\n1 added.\n"
    )


@pytest.mark.parametrize(
    ("frame", "old", "new", "told"),
    [
        ("on: {go: {pick: event.n}}\nstates: {%s}", "a, b", "a, x, b", "a, b -> a, x, b"),
        ("on: {go: {pick: event.n}}\nstates: {%s}", "a, x, b", "a, b", "a, x, b -> a, b"),
        ("type: parallel\nstates: {%s}", "a, b", "x, a, b", "a, b -> x, a, b"),
        (
            "states: {p: {initial: h, states: {h: {type: history}, %s}}}",
            "a, b",
            "b, a",
            "p.a -> p.b",
        ),
        ("params: {p: {%s}}\ncontext: {t: 0}\nentry: t = p", "a: 1, b: 2", "b: 2, a: 1", "b, a"),
        (
            "params: {p: [{%s}]}\nentry: emit(str(p))",
            "a: 1",
            "b: 2, a: 1",
            "[0]: {a: 1} -> {b: 2, a: 1}",
        ),
        ("params: {p: %s}", "[1]", "[1.0]", "[1] -> [1.0]"),
        ("context: {n: %s}", "1", "1.0", "n: 1 -> 1.0"),
        ("events: {e: {n: {type: int, %s}}}", "min: 1", "max: 1", "int, max 1"),
        (
            "after: {%s}",
            "1s: [do: emit('a'), do: emit('b')]",
            "1s: {do: emit('a')}, 1000ms: {do: emit('b')}",
            "timer",
        ),
    ],
)
def test_small_differences_that_a_run_can_tell(diff, frame, old, new, told):
    assert told in diff(frame % old, frame % new)


def test_a_tuning_that_overrides_a_parent_is_a_change_even_at_the_default(diff, write):
    for side in ("old", "new"):
        write("params: {limit: 30}", f"{side}/child.yaml")
    parent = "states: {job: {invoke: {machine: child, params: {limit: 5}}}}"
    assert "overrides: none -> what the parent gives" in diff(
        parent, parent, "--set=child.limit=30"
    )


@pytest.mark.parametrize(
    ("old", "new", "kind", "formerly"),
    [
        ("trying", "working", "state", ""),
        ("idle", "ready", "state", "states: {idle: ready}"),
        ("max_attempts", "most", "param", "params: {max_attempts: most}"),
        ("attempts", "tries", "context", ""),
        ("failed", "broke", "event", ""),
        ("bounded", "limited", "promise", ""),
    ],
)
def test_a_rename_is_one_change(diff, old, new, kind, formerly):
    renamed = re.sub(rf"\b{old}\b", new, RETRY) + f"    formerly: {{{formerly}}}"
    assert diff(RETRY, renamed) == f"~ {kind} {new}\n    renamed: {old} -> {new}\n1 changed.\n"


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        (
            "states: {a: {on: {go: b}}, b: {on: {go: a}}}",
            "states: {a: {on: {go: b}}, p: {states: {b: {on: {go: a}}}}}",
            "+ state p\n    initial: p.b\n~ state p.b\n    moved: b -> p.b\n1 added, 1 changed.\n",
        ),
        (
            "entry: emit('a')\nexit: emit('a')",
            "emits: {b: }\nentry: emit('b')\nexit: emit('b')",
            "~ emit b\n    renamed: a -> b\n+ emit b\n",
        ),
        (
            "params: {n: 1}\nentry: emit('n', n=n)",
            "params: {m: 2}\nentry: emit('n', n=m)",
            "~ param m\n    renamed: n -> m\n    value: 1 -> 2\n1 changed.\n",
        ),
        (
            "on: {go: {pick: event.to}}\nstates: {a: , b: }",
            "on: {go: {pick: event.to}}\nstates: {a: , c: }",
            "~ state c\n    renamed: b -> c\n    note: a `pick` may ask for it by its name\n",
        ),
        (
            "states: {a: {on: {go: b, go.far: a}}, b: {on: {go: a}}}",
            "states: {a: {on: {run: b, go.far: a}}, b: {on: {run: a}}}",
            "~ transition a on run -> b\n    trigger: on go -> on run\n",
        ),
    ],
)
def test_a_rename_or_a_move_hides_nothing_that_comes_with_it(diff, old, new, told):
    assert diff(old, new).startswith(told)


PART = """
    takes: [step]
    gives: [full]
    params: {most: 3}
    context: {count: 0}
    define: {full: count >= most}
    states: {counting: {on: {tick: {do: count += step}}}}
"""
WHOLE = """
    type: parallel
    states:
      tally: {use: part.yaml, with: {step: 1}}
      rule:
        each: {first: {holds: tally.full}}
        on: {tick: {if: rule.holds, do: emit("full")}}
"""


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("tally", "sum", "state sum\n    renamed: tally -> sum"),
        ("step: 1", "step: 2", "transition tally.counting on tick\n    tally.step: 1 -> 2"),
        (
            ">=",
            ">",
            "transition first on tick\n    define tally.full: count >= most -> count > most",
        ),
        (
            "s: tally",
            "s: not tally",
            "transition first on tick\n    rule.holds: tally.full -> not tally.full",
        ),
    ],
)
def test_a_change_is_followed_into_parts_and_rows(diff, write, tmp_path, old, new, told):
    picture = tmp_path / "d.dot"
    write(PART, "old/part.yaml")
    write(PART.replace(old, new), "new/part.yaml")
    assert diff(WHOLE, WHOLE.replace(old, new), "-o", picture) == f"~ {told}\n1 changed.\n"
    drawn = words(picture.read_text(encoding="utf-8"))
    assert (drawn.count("(changed)"), "(added)" in drawn, "(removed)" in drawn) == (1, False, False)


ROWS = [{"n": n} for n in range(40)]


@pytest.mark.parametrize(
    ("rows", "told"),
    [
        ([*ROWS[:39], {"n": 7}], "[39].n: 39 -> 7"),
        ([*ROWS[:35], {"n": 7}, *ROWS[35:]], "[35]: none -> {n: 7}"),
        (ROWS[:39], "[39]: {n: 39} -> none"),
    ],
)
def test_a_change_in_a_long_list_is_pointed_out(diff, rows, told):
    old, new = (f"params: {{rows: {each}}}\nstates: {{a: }}" for each in (ROWS, rows))
    assert diff(old, new) == f"~ param rows\n    {told}\n1 changed.\n"


def test_a_retuning_colours_the_arrows_that_it_decides_even_in_a_child(diff, write, tmp_path):
    child = """
        params: {limit: 30}
        define: {hot: event.c > limit}
        states: {a: {on: {t: {if: hot, to: b}}}, b: {on: {t: a}}}
    """
    write(child, "old/child.yaml")
    write(child, "new/child.yaml")
    parent = "states: {job: {invoke: {machine: child}}}"
    diff(parent, parent, "--set", "child.limit=35", "-o", tmp_path / "d.dot")
    arrows = edges((tmp_path / "d.dot").read_text(encoding="utf-8"))
    assert arrows["job/a", "job/b"] == "t (changed) [hot] limit was 30, now 35"
    assert arrows["job/b", "job/a"] == "t"


def test_full_detail_shows_a_long_retuned_value_whole_on_its_arrow(diff, tmp_path):
    long = " ".join(["word"] * 50)
    old = f"params: {{key: {long}}}\n"
    old += "states: {a: {on: {t: {if: event.text == key, to: b}}}, b: }"
    diff(old, old, "--set", "key=short", "--detail", "full", "-o", tmp_path / "d.dot")
    label = edges((tmp_path / "d.dot").read_text(encoding="utf-8"))["a", "b"]
    assert label.endswith(f'key was "{long}", now "short"')


def test_a_changed_definition_is_named_where_it_acts(diff):
    old = "define: {hot: event.c > 30, go: hot}\nstates: {a: {on: {t: {if: go, to: b}}}, b: }"
    assert diff(old, old.replace("30", "35")) == (
        "~ transition a on t -> b\n    define hot: event.c > 30 -> event.c > 35\n1 changed.\n"
    )


def test_a_definition_that_is_used_twice_is_one_change(diff):
    old = "define: {hot: event.c > 30}\n"
    old += "states: {a: {always: {if: hot, to: b}}, b: {on: {t: {if: hot}}}}"
    assert diff(old, old.replace("30", "35")).endswith("35\n    likewise: b on t\n1 changed.\n")


def test_other_code_under_the_same_words_is_pointed_out(diff, tmp_path):
    old = "states: {a: {on: {knock: {description: Three knocks., if: event.n >= 3, to: b}}}, b: }"
    new, picture = old.replace("3", "4"), tmp_path / "d.dot"
    assert 'same description, other code: "Three knocks."' in diff(old, new, "-o", picture)
    assert edges(picture.read_text(encoding="utf-8"))["a", "b"].endswith(
        "[event.n >= 4] was if: event.n >= 3 The words above have not changed."
    )
    assert "description" not in diff(old, new.replace("Three", "Four"))


def test_a_definition_is_found_in_and_after_an_f_string(diff):
    old = """define: {a: 1, b: 1}\nentry: 'emit(f"a is: {a} " + str(b) + "!")'"""
    told = "~ state (top level)\n    define a: 1 -> 2\n    define b: 1 -> 2\n1 changed.\n"
    assert sorted(diff(old, old.replace("1", "2")).splitlines()) == sorted(told.splitlines())


def test_a_retuning_names_the_entry_of_a_table(cli):
    command = ("diff", "escalation", "escalation", "--json", "--exit-code")
    assert cli(*command) == (0, "", "")
    status, out, _ = cli(*command, "--set", "tiers.NONE.floor=99")
    change = json.loads(out)
    assert (status, change["change"], change["kind"], change["name"]) == (
        1,
        "changed",
        "param",
        "tiers",
    )
    assert [(told["what"], told["new"]) for told in change["details"]] == [("NONE.floor", "99")]


def test_a_change_in_a_child_is_found_and_opens_it(diff, write, tmp_path):
    write(RETRY, "old/retry.yaml")
    write(edited(RETRY, ("to: gave_up", "to: idle")), "new/retry.yaml")
    parent = "states: {job: {invoke: {machine: retry}}, other: {invoke: {machine: st}}}"
    out = diff(parent, parent, "-o", tmp_path / "d.dot")
    assert out.startswith("~ transition job.trying on failed -> idle")
    arrows = edges((tmp_path / "d.dot").read_text(encoding="utf-8"))
    assert arrows["job/trying", "job/idle"] == "failed (added) [else]"
    assert not any(tail.startswith("other/") for tail, _ in arrows)


def test_one_picture_has_both_versions(diff, tmp_path):
    new = edited(
        RETRY,
        ("gave_up: {type: final}", "parked: {entry: emit('parked'), on: {start: idle}}"),
        ("to: gave_up", "to: parked"),
        ("waiting", "resting"),
        ("default: 3", "default: 5"),
        ("+= 1", "+= 2"),
    )
    diff(RETRY, new, "-o", tmp_path / "d.dot")
    dot = (tmp_path / "d.dot").read_text(encoding="utf-8")
    for text in ("parked (added)", "gave_up (removed)", "trying (changed)", "max_attempts: 3 -> 5"):
        assert text in words(dot)
    arrows = edges(dot)
    assert arrows["idle", "trying"] == "start"
    assert arrows["trying", "gave_up"] == "failed (removed) [else]"
    assert arrows["trying", "resting"].endswith("(5)] max_attempts was 3, now 5")
    assert "resting (changed) renamed from waiting" in words(dot)
    assert arrows["resting", "trying"] == "after backoff (2s) * attempts"


def test_the_picture_shows_a_definition_s_new_body_where_it_differs(diff, tmp_path):
    same = " and ".join(f"event.c != {n}" for n in range(20))
    old = f"define: {{hot: {same} and event.c > 30}}\n"
    old += "states: {a: {on: {t: {if: hot, to: b}}}, b: }"
    diff(old, old.replace("30", "35"), "-o", tmp_path / "d.dot")
    label = edges((tmp_path / "d.dot").read_text(encoding="utf-8"))["a", "b"]
    assert "event.c > 30 now define hot: …" in label
    assert label.endswith("event.c > 35")


def test_machines_with_nothing_in_common_are_drawn(diff, need, tmp_path):
    need("dot")
    diff(PLAYER, RETRY, "-o", tmp_path / "d.svg")
    svg = (tmp_path / "d.svg").read_text(encoding="utf-8")
    assert "audible (removed)" in svg
    assert "waiting (added)" in svg


@pytest.fixture
def repository(need, write, tmp_path, monkeypatch):
    """Two commits of a machine that has a part. Only the part has changed."""
    need("git")
    monkeypatch.chdir(tmp_path)
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=0"]
    subprocess.run([*git, "init", "-q"], check=True)
    write("include: ../parts/limits.yaml\nstates: {a: }", "my machines/é.yaml")
    write("states: {a: {on: {go: nowhere}}}", "broken.yaml")
    for limit in (1, 2):
        write(f"params: {{limit: {limit}}}", "parts/limits.yaml")
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", "Set the limit"], check=True)
    write("params: {limit: 3}", "parts/limits.yaml")


@pytest.mark.parametrize(
    ("folder", "old", "new", "told"),
    [
        (".", "HEAD~1:my machines/é.yaml", "HEAD:my machines/é.yaml", "1 -> 2"),
        (".", "my machines/é.yaml", ":my machines/é.yaml", "3 -> 2"),
        ("my machines", "HEAD~1:my machines/é.yaml", "é.yaml", "1 -> 3"),
        ("my machines", "HEAD~1:./é.yaml", "HEAD:é.yaml", "1 -> 2"),
    ],
)
def test_a_revision_brings_its_own_parts(cli, repository, monkeypatch, folder, old, new, told):
    monkeypatch.chdir(folder)
    assert cli("diff", old, new) == (0, f"~ param limit: {told}\n1 changed.\n", "")


@pytest.mark.parametrize(
    ("old", "message"),
    [
        ("HEAD:brokn.yaml", "did you mean 'broken.yaml'"),
        ("HEAD~9:broken.yaml", "cannot read 'HEAD~9:broken.yaml'"),
        ("HEAD:broken.yaml", "HEAD:broken.yaml:1:23: unknown state 'nowhere'"),
        ("--output=x:broken.yaml", "write a revision and a path"),
    ],
)
def test_a_bad_revision_is_explained(cli, repository, old, message):
    status, _, err = cli("diff", "--", old, "st")
    assert status == 2
    assert message in err


TYPED = """
    params:
      gears:
        default: {low: {top: 20}}
        rows: {top: {min: 0, max: 99}}
        row_rules: {It moves: row.top > 0}
    emits: {shift: {to: str}}
    states:
      gear:
        each: gears
        entry: [{for: n in range(2), if: n, do: 'emit("shift", to=gear.name)'}]
    formerly: {params: {speeds: gears}}
    """


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("max: 99", "max: 50", "each.top.max: 99 -> 50"),
        ("row.top > 0", "row.top > 5", "rule 'It moves'"),
        ("{to: str}", "{to: any}", "emit shift"),
        ("speeds: gears", "ratios: gears", "former param speeds"),
        ("{top: 20}}", "{top: 20}, high: [50]}", "+ state high"),
        ("range(2)", "range(3)", "range(3)"),
    ],
)
def test_types_rules_rows_emits_and_former_names_have_meaning(diff, old, new, said):
    assert said in diff(TYPED, edited(TYPED, (old, new)))
    assert (
        diff(TYPED, TYPED.replace("for: n in range(2), if: n", "for: k in range(2), if: k"))
        == NOTHING
    )


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("each: str", "each: str, adds_up: true", "adds_up: none -> true"),
        ("each: str", "each: glob", "each.glob: none -> true"),
        ("each: int", "each: int, each_key: glob", "each_key.glob: none -> true"),
        ("type: str", "type: str, kept: false", "field pin: str, required -> str, kept false"),
    ],
)
def test_how_a_value_is_tuned_matched_or_stored_is_part_of_its_meaning(cli, write, old, new, told):
    text = """
        params: {names: {default: [], each: str}, caps: {default: {}, each: int}}
        events: {go: {pin: {type: str}}}
    """
    assert told in cli("diff", write(text, "a.yaml"), write(text.replace(old, new), "b.yaml"))[1]

import os
import re
import subprocess
import sys
from xml.etree.ElementTree import fromstring

import pytest
from drawn import HOSTILE, PLAYER, RETRY, RETRY_ROWS, edges, hostile_machine, svg_words, words

MAGIC = {"svg": b"<svg", "png": b"\x89PNG", "pdf": b"%PDF"}


@pytest.fixture
def no_dot(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))


@pytest.mark.parametrize("form", MAGIC)
def test_the_extension_picks_the_format(draw, need, tmp_path, form):
    need("dot")
    draw(RETRY, "-o", path := tmp_path / "new folder" / f"retry.{form.upper()}")
    assert MAGIC[form] in path.read_bytes()[:400]


@pytest.mark.parametrize("form", MAGIC)
def test_the_render_extra_draws_without_a_system_dot(draw, no_dot, tmp_path, form):
    pytest.importorskip("pygraphviz")
    draw(PLAYER, "-o", path := tmp_path / f"player.{form}")
    assert MAGIC[form] in path.read_bytes()[:400]


def test_without_graphviz_text_formats_work_and_others_say_what_to_install(
    cli, no_dot, monkeypatch, tmp_path
):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    for name, start in (("st.dot", "digraph"), ("st.mmd", "stateDiagram-v2")):
        assert cli("diagram", "st", "-o", tmp_path / name)[0] == 0
        assert (tmp_path / name).read_text(encoding="utf-8").startswith(start)
    kept = tmp_path / "st.svg"
    kept.write_text("the last picture")
    status, _, err = cli("diagram", "st", "-o", kept)
    assert (status, kept.read_text()) == (2, "the last picture")
    assert "pygraphviz" in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "machine.yaml"], "end it with .svg"),
        (["-o", "machine.yaml/x.dot"], "cannot write"),
        (["-o", "machine.yaml", "--format", "dot"], "no name for a picture"),
        (["--by", "who"], "add --trace"),
        (["--focus", "tryin"], "did you mean 'trying'"),
        (["--trace", "missing.csv"], "missing.csv"),
        (["--set", "max_attempts=0"], "at least 1"),
    ],
)
def test_bad_input_is_explained(cli, write, monkeypatch, tmp_path, options, message):
    monkeypatch.chdir(tmp_path)
    status, out, err = cli("diagram", write(RETRY), *options)
    assert (status, out) == (2, "")
    assert message in err


def test_guards_and_timers_show_the_current_values(draw):
    arrows = edges(draw(RETRY, "--set", "max_attempts=7", "--set", "backoff=90s"))
    assert arrows["trying", "waiting"] == "failed [attempts < max_attempts (7)]"
    assert arrows["trying", "gave_up"] == "failed [else]"
    assert arrows["waiting", "trying"] == "after backoff (1min30s) * attempts"


def test_values_behind_definitions_and_in_tables_are_shown(draw):
    text = words(
        draw("""
            params: {low: 11, deep: 22, limits: {default: {a: 33, b: 44}}, unread: 55}
            define: {inner: event.x > deep, outer: event.x > low and inner}
            states:
              a:
                on:
                  go: {if: 'outer and limits["b"] > 0 and event.low != "low"', to: b}
              b:
        """)
    )
    assert '[outer and limits["b"] (44) > 0 and event.low != "low"]' in text
    assert "outer = event.x > low (11) and inner" in text
    assert "inner = event.x > deep (22)" in text
    assert "unread" not in text


def test_brief_leaves_out_what_normal_shows(draw):
    normal, brief = words(draw(RETRY)), words(draw(RETRY, "--detail", "brief"))
    for text in ("One try is under way.", "[else]"):
        assert text in normal
        assert text not in brief
    assert "succeeded" in brief


def test_only_full_detail_shows_a_long_action_whole(draw):
    machine = f"states:\n  a:\n    entry: emit('{'word ' * 40}last')"
    assert "last" not in words(draw(machine))
    assert "last" in words(draw(machine, "--detail", "full"))


def test_rival_guards_are_numbered_in_the_order_of_trying(draw):
    arrows = edges(
        draw("""
            states:
              a:
                on: {go: [{if: event.x, to: c}, {if: event.y, to: b}, {to: a}]}
              b:
              c:
        """)
    )
    assert [arrows["a", head] for head in "cba"] == [
        "1. go [event.x]",
        "2. go [event.y]",
        "3. go [else]",
    ]


def test_events_that_a_definition_sends_are_named(draw):
    dot = draw("""
        define: {tell: [send("one"), send("two")]}
        states:
          a: {entry: tell, on: {go: {to: b, do: [send("one"), tell]}}}
          b: {on: {one two: a}}
    """)
    assert "entry / tell (sends one, two)" in words(dot)
    assert edges(dot)["a", "b"] == 'go / send("one"); tell (sends two)'


def test_a_parallel_state_that_is_entered_again_says_so(draw):
    machine = "states: {p: {type: parallel, on: {reset: p}, states: {a: , b: }}}"
    assert edges(draw(machine))["p#any", "p#restart"] == "reset"
    assert "restart of p" in words(draw(machine, "--focus", "a"))
    assert 'state "restart"' in draw(machine, "--format", "mermaid")


def test_nested_parallel_and_history_states(draw):
    dot = draw(PLAYER)
    frames = re.findall(r'subgraph "?cluster_([\w.]+)', dot)
    assert frames == ["on", "on.sound", "on.sound.audible", "on.light"]
    assert "H* last" in words(dot)
    arrows = edges(dot)
    assert arrows["off", "on.sound.last"] == "resume"
    assert arrows["on", "off"] == "power"
    assert arrows["on.sound.audible#any", "on.sound.audible#start"] == "reset"
    (fork,) = (head for (_, head), label in arrows.items() if label == "party")
    reached = {head for tail, head in arrows if tail == fork}
    assert reached == {"on.sound.audible.loud", "on.light.bright"}


def test_every_format_shows_unlabelled_edges_and_edges_inside_regions(draw, need):
    unlabelled = ("on.sound.audible.soft", "on.sound.audible.loud")
    in_a_region = ("on.light.dim", "on.light.bright")
    arrows = edges(draw(PLAYER))
    assert (arrows[unlabelled], arrows[in_a_region]) == ("", "flash")
    mermaid = [line.strip() for line in draw(PLAYER, "--format", "mermaid").splitlines()]
    assert "on_sound_audible_soft --> on_sound_audible_loud" in mermaid
    assert "on_light_dim --> on_light_bright : flash" in mermaid
    need("dot")
    groups = {
        element.get("id"): element for element in fromstring(draw(PLAYER, "--format", "svg")).iter()
    }
    for tail, head in (unlabelled, in_a_region):
        assert groups[f"arrow:{tail}:{head}"].find("{*}path") is not None


def test_mermaid_reaches_a_compound_state_in_a_region_without_its_fragile_dividers(draw):
    mermaid = [line.strip() for line in draw(PLAYER, "--format", "mermaid").splitlines()]
    assert 'state "audible" as on_sound_audible {' in mermaid
    assert "on_sound_quiet --> on_sound_audible : up" in mermaid
    assert "--" not in mermaid


def test_all_picks_of_a_state_are_one_choice(draw):
    arrows = edges(
        draw("""
            initial: {pick: 0}
            on: {up: {pick: event.n + 1}, down: {pick: event.n - 1}}
            states: {a: , b: , c: , d: }
        """)
    )
    assert set(arrows) == {
        ("/#start", "/#choice"),
        ("/#any", "/#choice"),
        *(("/#choice", name) for name in "abcd"),
    }
    assert arrows["/#any", "/#choice"] == "up pick event.n + 1 down pick event.n - 1"


def test_a_child_machine_is_collapsed_or_opened_with_the_values_that_it_gets(draw, write):
    write(RETRY, "retry.yaml")
    parent = """
        params: {tries: 9}
        context: {n: 1}
        states:
          fixed: {invoke: {machine: retry, params: {max_attempts: tries}}}
          computed: {invoke: {machine: retry, params: {max_attempts: n}}}
          tuned: {invoke: {machine: retry, as: other, params: {max_attempts: tries}}}
    """
    collapsed = words(draw(parent))
    assert "invokes retry as other" in collapsed
    assert "trying" not in collapsed
    arrows = edges(draw(parent, "--open", "--set", "other.max_attempts=5"))
    assert [arrows[f"{s}/trying", f"{s}/waiting"] for s in ("fixed", "computed", "tuned")] == [
        f"failed [attempts < max_attempts{value}]" for value in (" (9)", "", " (5)")
    ]


def test_focus_keeps_a_state_and_its_ways_in_and_out(draw):
    dot = draw(PLAYER, "--focus", "audible")
    arrows = edges(dot)
    assert arrows["on.sound.quiet", "on.sound.audible"] == "up"
    assert arrows["on.sound.audible", "on.sound.quiet"] == "mute"
    assert arrows["on", "off"] == "power"
    assert "soft" in words(dot)
    assert "flash" not in dot
    assert "dim" not in dot


def test_focus_opens_the_child_machine_that_it_needs(cli):
    status, dot, _ = cli("diagram", "patterns", "--focus", "st.active")
    assert status == 0
    assert ("st/active", "st/observing.indicated") in edges(dot)
    assert "oz" not in words(dot)
    status, _, err = cli("diagram", "patterns", "--focus", "active")
    assert status == 2
    assert "st.active or pp.active" in err


def test_dark_changes_the_colours_alone(draw):
    light, dark = draw(PLAYER), draw(PLAYER, "--dark")
    colour = re.compile("#[0-9a-f]{6}")
    assert colour.sub("", light) == colour.sub("", dark)
    assert not set(colour.findall(light)) & set(colour.findall(dark))


def test_dot_is_the_same_in_any_process_and_folder(write):
    def dot(seed):
        path = write(PLAYER, f"{seed}/player.yaml")
        command = [sys.executable, "-m", "stepwell", "diagram", path]
        return subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": seed})

    assert dot("1") == dot("2")


def test_a_machine_is_drawn_without_its_plugins(draw):
    machine = "plugins: [lab]\nstates:\n  a: {always: {if: lab.ready() and warm(), to: b}}\n  b:"
    assert edges(draw(machine))["a", "b"] == "[lab.ready() and warm()]"


@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_text_stays_text(draw, need, text):
    for line in draw(hostile_machine(text), "--format", "mermaid").splitlines():
        label = line.partition(" : ")[2] or "".join(re.findall('"(.*)"', line))
        assert not re.search(
            r'[<>"&%$*`{};:#\\]|direction L', re.sub(r"#\d+;|<br/>| [<>]=? ", "", label)
        )
    need("dot")
    svg = draw(hostile_machine(text), "--format", "svg")
    assert svg_words(svg).count(text) >= 3
    tags = {element.tag.partition("}")[2] for element in fromstring(svg).iter()}
    assert tags <= {"svg", "g", "title", "text", "path", "polygon", "ellipse"}


def test_control_characters_and_endless_words_are_tamed(draw, need):
    need("dot")
    machine = f'description: "a\\e[2Jb\\0c {"x" * 50_000}"\nstates:\n  ? {"y" * 2_000}\n  :'
    svg = draw(machine, "--format", "svg")
    assert r"a\x1b[2Jb\x00c" in svg_words(svg)
    assert float(fromstring(svg).get("width").removesuffix("pt")) < 3000


def test_a_trace_counts_what_was_used_and_marks_the_rest(draw, write):
    dot = draw(RETRY, "--trace", write(RETRY_ROWS, "rows.jsonl"))
    text, arrows = words(dot).replace("\N{MULTIPLICATION SIGN}", "x"), edges(dot)
    for count in ("idle x1", "trying x2", "waiting x1", "finished x1", "gave_up (never)"):
        assert count in text
    assert arrows["waiting", "trying"].endswith("\N{MULTIPLICATION SIGN}1")
    assert arrows["trying", "gave_up"] == "failed (never) [else]"
    assert "4 steps used 4 of 5 states and 4 of 5 transitions." in text
    fills = dict(re.findall(r'fillcolor="(#\w+)" id="box:(\w+)"', dot)[::-1])
    assert {"trying", "gave_up", "idle"} <= set(fills.values())


def test_a_trace_counts_each_invocation_of_a_child_apart_and_adds_up_runs(draw, write):
    write(RETRY, "retry.yaml")
    rows = write("who,event\nann,start\nbob,start\nbob,succeeded\n", "rows.csv")
    parent = """
        states:
          first: {invoke: {machine: retry}, done: second}
          second: {invoke: {machine: retry}}
    """
    arrows = edges(draw(parent, "--open", "--trace", rows, "--by", "who"))
    assert arrows["first/idle", "first/trying"] == "start \N{MULTIPLICATION SIGN}2"
    assert arrows["second/idle", "second/trying"] == "start (never)"
    assert arrows["first", "second"] == "done \N{MULTIPLICATION SIGN}1"


def test_a_step_that_was_rolled_back_is_not_counted(draw, write):
    machine = """
        context: {n: 0}
        on: {error: crashed}
        states: {a: {on: {go: b}}, b: {entry: n = 1 / n}, crashed: }
    """
    dot = draw(machine, "--trace", write('{"event": "go"}', "rows.jsonl"))
    assert edges(dot)["a", "b"] == "go (never)"
    assert "crashed \N{MULTIPLICATION SIGN}1" in words(dot)


def test_a_bad_row_stops_the_drawing_unless_told_to_keep_going(cli, write, tmp_path):
    rows = write('{"event": "start"}\n{"event": "nope"}\n', "rows.jsonl")
    command = ("diagram", write(RETRY), "--trace", rows, "-o", picture := tmp_path / "x.dot")
    status, _, err = cli(*command)
    assert (status, picture.exists()) == (2, False)
    assert "rows.jsonl:2" in err
    assert (cli(*command, "--keep-going")[0], picture.exists()) == (0, True)

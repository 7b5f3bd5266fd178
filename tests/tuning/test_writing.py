from textwrap import dedent

import pytest

import stepwell
from stepwell.files import write_file
from stepwell.language.shipped import MACHINES
from stepwell.tuning.writing import tuning_file, with_new_defaults

MACHINE = """\
# Keep me, naïve as I am: 🙂
params:
  rate:  0.5      # aligned
  tries: {default: 3, min: 1}
  name: 'quoted'
  word: plain
  nothing:
  waits:
    description: A table.
    default:
      short: 1s   # one
      long:  1min # two
  steps:
    - 1  # first
    - 2
  tags: [a, b]
  shared: &both {x: 1}
  echo: *both

states: {idle: }
"""


@pytest.mark.parametrize(
    ("params", "old", "new"),
    [
        ({"rate": 1}, "0.5      #", "1.0      #"),
        ({"rate": 0.125}, "0.5      #", "0.125    #"),
        ({"tries": 12}, "default: 3", "default: 12"),
        ({"name": "other"}, "'quoted'", '"other"'),
        ({"word": "true"}, "plain", '"true"'),
        ({"word": "a: b # c"}, "plain", '"a: b # c"'),
        ({"waits.long": 90}, "1min #", "1min30s #"),
        ({"waits": {"new": "2s"}}, "# two", "# two\n      new: 2s"),
        ({"waits.short": None}, "      short: 1s   # one\n", ""),
        ({"waits": {"long": None, "new": "2s"}}, "long:  1min # two", "new: 2s"),
        ({"steps.1": 5}, "- 2", "- 5"),
        ({"steps": [1, 3, 4]}, "- 2\n", "- 3\n    - 4\n"),
        ({"steps": [7]}, "- 1  # first\n    - 2", "- 7  # first"),
        ({"tags": ["c"]}, "[a, b]", "[c]"),
    ],
)
def test_an_edit_in_place_changes_the_value_and_nothing_else(write, params, old, new):
    path = write(MACHINE)
    [content] = with_new_defaults(stepwell.load(path, params)).values()
    assert content.decode() == MACHINE.replace(old, new)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_line_ends_and_encoding_are_kept(tmp_path, encoding):
    path, text = tmp_path / "m.yaml", "\ufeff" + MACHINE.replace("\n", "\r\n")
    path.write_bytes(text.encode(encoding))
    edited = with_new_defaults(stepwell.load(path, {"tries": 4}))
    assert edited == {path: text.replace("default: 3", "default: 4").encode(encoding)}


@pytest.mark.parametrize("params", [{"shared.x": 2}, {"echo.x": 2}])
def test_an_edit_that_would_mean_something_else_is_refused(write, params):
    with pytest.raises(stepwell.FileError, match="write a tuning file"):
        with_new_defaults(stepwell.load(write(MACHINE), params))


def test_a_read_only_file_is_left_alone(write):
    path = write(MACHINE)
    path.chmod(0o444)
    with pytest.raises(stepwell.FileError, match="read-only"):
        with_new_defaults(stepwell.load(path, {"tries": 4}))


def test_a_file_that_was_edited_during_the_sweep_is_left_alone(write):
    machine = stepwell.load(write(MACHINE), {"tries": 4})
    write(f"# new\n{MACHINE}")
    with pytest.raises(stepwell.FileError, match="edited meanwhile"):
        with_new_defaults(machine)


def test_a_childs_param_is_written_where_it_comes_from(write):
    child = write("params: {a: 1, b: x}\nstates: {s: }", "child.yaml")
    parent = write("states:\n  s: {invoke: {machine: child, params: {b: '\"y\"'}}}")
    for path, content in with_new_defaults(
        stepwell.load(parent, {"child.a": 2, "child.b": "z"})
    ).items():
        write_file(path, content)
    assert child.read_text().startswith("params: {a: 2, b: x}")
    assert "{b: '\"z\"'}" in parent.read_text()


def test_a_users_machine_never_edits_the_shipped_files_that_it_builds_on(write):
    copy = write((MACHINES / "st.yaml").read_text())
    with pytest.raises(stepwell.FileError, match="Stepwell's own"):
        with_new_defaults(stepwell.load(copy, {"strong": 1}))


def test_a_tuning_file_holds_what_differs_and_gives_the_same_machine(write):
    params = {"rate": 0.5, "word": "5s", "waits": {"long": None, "new": "1h"}, "steps.0": 7}
    machine = stepwell.load(write(MACHINE), params)
    text = tuning_file(machine, ["one\nline"]).decode()
    assert text == dedent("""\
        # one line
        word: "5s"
        waits: {long: null, new: 1h}
        steps: [7, 2]
    """)
    assert stepwell.load(write(MACHINE), write(text, "tuning.yaml")).params == machine.params


TYPED = """\
params:
  gears:
    default:
      low: [20, 1s]   # in order
      mid:
        top: 50

      # The last one.
      high:
        top: 200

    rows: {top: int, lag: {default: 2s}, note: {default: ""}}
  flat: {default: {a: 1}, each: int}
states:
  gear: {each: gears}
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("params", "old", "new"),
    [
        ({"gears.low.top": 25}, "[20, 1s]", "[25, 1s]"),
        ({"gears.low.note": "x"}, "[20, 1s]   #", "[20, 1s, x]  #"),
        ({"gears.mid.lag": 5}, "top: 50", "top: 50\n        lag: 5s"),
        ({"gears.mid": None}, "      mid:\n        top: 50\n", ""),
        ({"flat": {"b": 2, "c": 3}}, "{a: 1}", "{a: 1, b: 2, c: 3}"),
        (
            {"gears": {"high": {"lag": 5}, "fly": {"top": 900}}},
            "top: 200",
            'top: 200\n        lag: 5s\n      fly: {top: 900, lag: 2s, note: ""}',
        ),
    ],
)
def test_a_typed_table_is_edited_row_by_row(tmp_path, params, old, new, line_end):
    path = tmp_path / "m.yaml"
    path.write_text(TYPED, newline=line_end)
    [content] = with_new_defaults(stepwell.load(path, params)).values()
    assert content.decode() == TYPED.replace(old, new).replace("\n", line_end)


def test_a_parts_param_is_written_in_the_part_unless_another_use_would_get_it(write):
    part = write("params: {most: 3}", "part.yaml")
    once = stepwell.load(write("states: {a: {use: part.yaml}}"), {"most": 4})
    assert with_new_defaults(once) == {part: b"params: {most: 4}"}
    twice = write("states: {a: {use: part.yaml}, b: {use: part.yaml}}")
    with pytest.raises(stepwell.FileError, match="its part is used twice"):
        with_new_defaults(stepwell.load(twice, {"a.most": 4}))

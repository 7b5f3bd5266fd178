"""One machine with typed tables, rows, a part, branches, emits, former names and main params."""

import json
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

import stepwell
from gauge import json_lines
from stepwell.language.shipped import MACHINES, SCHEMAS, shipped_names
from stepwell.watchdog.watching import Watching

TALLY = """
takes: {step: How much a tick adds.}
gives: [count, full]
params: {most: {default: 3, min: 1}}
context: {count: 0}
define: {full: count >= most}
emits: {ticked: {added: int}}
on:
  tick:
    do:
      - let before = count
      - {for: n in range(step), if: not full, do: count += 1}
      - emit("ticked", added=count - before)
"""
GEARBOX = """
params:
  gears:
    default: {low: [20], high: {top: 200}}
    rows: {top: {min: 1, description: The most speed.}, step: {default: 2}}
    row_rules: {Steps are small: row.step < 9}
  usual: {default: low, choices: {of: gears}}
main_params: [tally.most, gears]
type: parallel
states:
  tally: {use: parts/tally.yaml, with: {step: 'gears[usual].step'}}
  box:
    states:
      gear:
        each: gears
        order: gear.top
        on: {tick: {if: tally.full and event.speed > gear.top, to: gear.next}}
formerly:
  params:
    tops:
      was: '{row.name: row.top for row in rows("gear")}'
      becomes: {gears: '{name: {"top": tops[name]} for name in tops}'}
"""


@pytest.fixture(autouse=True)
def project(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(TALLY, "parts/tally.yaml")
    write(GEARBOX, "gearbox.yaml")


def test_it_is_clean(cli):
    assert cli("check", "--strict", ".")[:2] == (0, "2 files checked: no problems\n")


def names(out):
    return [line.partition(":")[0] for line in out.splitlines() if line[0] not in " #"]


def test_params_shows_the_main_ones_and_those_that_are_tuned(cli):
    _, out, _ = cli("params", "gearbox.yaml")
    assert (names(out), out.splitlines()[-1]) == (
        ["tally.most", "gears"],
        "# Add a name or a word to see those params in full; --all shows 1 more",
    )
    for options in (["--all"], ["--set", "usual=high"]):
        assert names(cli("params", "gearbox.yaml", *options)[1]) == ["tally.most", "gears", "usual"]
    listed = json_lines(cli("params", "gearbox.yaml", "--json")[1])
    assert [param["main"] for param in listed] == [True, True, False]


def test_params_finds_a_table_by_its_former_name_and_gives_its_shape(cli):
    _, out, _ = cli("params", "gearbox.yaml", "tops")
    assert out.splitlines()[1:4] == [
        "  # Takes {NAME: {top: at least 1, step?: int}}.",
        "  # top: The most speed.",
        "  # Rule: Steps are small.",
    ]
    [param] = json_lines(cli("params", "gearbox.yaml", "tops", "--json")[1])
    assert param["rules"] == ["Steps are small"]


@pytest.mark.parametrize("text", ["high", "200", "gears.high.top"])
def test_params_finds_the_rows_that_hold_a_key_or_a_value(cli, text):
    assert cli("params", "gearbox.yaml", text)[1].startswith("gears: {high: {top: 200}}\n")


def test_explain_gives_the_values_of_rows_and_of_what_a_part_gives(cli, write):
    rows = write("event,speed\ntick,5\ntick,5\ntick,50\n", "rows.csv")
    _, out, _ = cli("run", "gearbox.yaml", rows, "--explain", "--set", "tops.low=30")
    assert "tally.full and event.speed > gear.top  =>  true and 50 > 30" in out
    assert "count >= most  =>  3 >= 3" in out
    assert "emit ticked added=1" in out


def test_a_reload_notices_an_edit_of_a_part(cli):
    cli("new", "copy/mine.yaml", "--from", "watchdog")
    notices, part = [], Path("copy/escalation.yaml")
    watching = Watching(stepwell.load("copy/mine.yaml"), notices.append, reload=[])
    part.write_bytes(part.read_bytes().replace(b"default: 30s", b"default: 1min"))
    list(watching.replay.play([{"t": 0, "mode": "a"}]))
    assert notices == ["reloaded escalation.yaml"]


@pytest.mark.parametrize("name", shipped_names())
def test_a_copy_reads_none_of_the_shipped_files(cli, name):
    cli("new", "copy/mine.yaml", "--from", name)
    family = stepwell.load("copy/mine.yaml").chart.family()
    assert all(path.is_relative_to(Path.cwd()) for _, chart in family for path in chart.sources)


@pytest.fixture(scope="module")
def fits():
    schema = json.loads((SCHEMAS / "machine.schema.json").read_text(encoding="utf-8"))
    validator = jsonschema.Draft202012Validator(schema)
    return lambda text: validator.is_valid(json.loads(json.dumps(YAML(typ="safe").load(text))))


def test_the_schema_takes_all_of_it_and_every_shipped_part(fits):
    parts = [path.read_text(encoding="utf-8") for path in MACHINES.glob("parts/*.yaml")]
    assert [text for text in (GEARBOX, TALLY, *parts) if not fits(text)] == []


@pytest.mark.parametrize(
    "key", ["order:", "use:", "with:", "main_params:", "was:", "takes:", "for:", "added: int"]
)
def test_the_schema_refuses_a_slip_in_it(fits, key):
    text = GEARBOX if key in GEARBOX else TALLY
    assert not fits(text.replace(key, key.replace(":", "s:") if key[-1] == ":" else f"{key}s"))

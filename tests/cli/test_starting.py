import json
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest
from ruamel.yaml import YAML

import stepwell
from gauge import json_lines
from stepwell.language.shipped import shipped_names


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_list_describes_every_shipped_machine(cli):
    lines = json_lines(cli("list", "--json")[1])
    assert [line["name"] for line in lines if line["description"]] == shipped_names()


def test_params_says_where_each_value_came_from(cli, write):
    write("# mine\ntotal: 120\n", "mine.yaml")
    _, out, _ = cli("params", "patterns", "--params", "mine.yaml", "--set", "pp.total=9", "--json")
    found = {p["name"]: (p["value"], p["source"], p["origin"]) for p in json_lines(out)}
    assert found["total"] == (120, "tuning", "mine.yaml:2")
    assert found["pp.total"] == (9, "tuning", "--set")
    assert found["st.total"][:2] == (120, "parent")
    assert found["strong"][:2] == (70, "default")
    assert "blocks.yaml:" in found["strong"][2]


@pytest.mark.parametrize("name", ["watchdog", "guard"])
def test_params_fits_a_screen(cli, monkeypatch, name):
    monkeypatch.setenv("COLUMNS", "80")
    assert len(cli("params", name)[1].splitlines()) <= 24


def test_params_finds_an_action_in_a_table_however_it_is_spaced(cli):
    assert "did you mean 'hysteresis'?" in cli("params", "escalation", "histeresis")[2]
    out = cli("params", "escalation", "Full reset")[1]
    assert ("RESET_CONDITION" in out, "EMERGENCY_PROTOCOL:" in out) == (True, False)
    assert "check_every: at least 1ms" in " ".join(out.replace("#", "").split())


@pytest.mark.parametrize("options", [[], ["--all"]])
def test_params_prints_a_tuning_file_that_changes_nothing(cli, write, options):
    _, out, _ = cli("params", "escalation", *options)
    tuned = stepwell.load("escalation", write(out, "all.yaml"))
    assert tuned.params == stepwell.load("escalation").params


def test_a_param_that_the_parent_works_out_in_the_run_has_no_value(cli, write):
    write("params: {a: 1}\nstates: {s: }", "child.yaml")
    write("context: {n: 2}\nstates:\n  s: {invoke: {machine: child, params: {a: n}}}")
    assert "child.a: worked out in the run" in cli("params", "machine.yaml")[1]


def test_the_template_is_clean_and_covered_by_its_scenarios(cli):
    assert cli("new", "my agent")[0] == 0
    assert stepwell.load("my agent.yaml").name == "my_agent"
    assert cli("check", "--strict", "my agent.yaml")[0] == 0
    assert cli("test", "--strict")[0] == 0


@pytest.mark.parametrize("name", shipped_names())
def test_a_copy_of_a_shipped_machine_loads_even_when_moved_away_from_its_parts(cli, name):
    assert cli("new", "here/mine.yaml", "--from", name)[0] == 0
    assert stepwell.load(Path("here/mine.yaml").rename("moved.yaml")).name == "mine"


def test_a_copy_has_its_own_params_and_scenarios(cli):
    cli("new", "mine.yaml", "--from", "st")
    assert "From the default, parts/blocks.yaml" in cli("params", "mine.yaml", "--all")[1]
    assert "mine: 10 of 10" in cli("test", "mine.yaml")[1]


def test_a_copy_brings_its_children_even_if_it_takes_the_name_of_one(cli):
    assert cli("new", "st.yaml", "--from", "patterns")[0] == 0
    assert sorted(path.name for path in Path().glob("*[!t].yaml")) == [
        "ap5.yaml",
        "oz.yaml",
        "pp.yaml",
    ]
    assert len(stepwell.load("st.yaml").start().states) == 4


@pytest.mark.parametrize("source", [(), ("--from", "st"), ("--from-transitions", "old.json")])
def test_each_new_file_names_a_schema_that_is_there_and_fits_it(cli, write, source):
    write('{"states": ["a"]}', "old.json")
    assert cli("new", "deep/down/mine.yaml", *source)[0] == 0
    texts = [cli("new", *source)[1], *(path.read_text() for path in Path().rglob("*.yaml"))]
    for text in texts:
        assert text.count("yaml-language-server") == 1
        named = text.splitlines()[0].removeprefix("# yaml-language-server: $schema=")
        schema = Path(unquote(named.removeprefix("file://")))
        jsonschema.validate(YAML(typ="safe").load(text), json.loads(schema.read_text()))


def test_a_schema_in_a_folder_with_a_space_is_named_without_one(cli, monkeypatch):
    monkeypatch.setattr("stepwell.language.shipped.SCHEMAS", Path("/my env"))
    assert "$schema=file:///my%20env/machine.schema.json\n" in cli("new")[1]


def test_new_overwrites_nothing(cli, write):
    write("precious", "mine.yaml")
    write("precious", "other.test.yaml")
    assert (cli("new", "mine")[0], cli("new", "other")[0]) == (2, 0)
    assert Path("mine.yaml").read_text() == Path("other.test.yaml").read_text() == "precious"


def test_a_new_machine_is_not_named_like_scenarios(cli):
    assert cli("new", "mine.test.yaml")[0] == 2
    assert not Path("mine.test.yaml").exists()


def test_new_converts_a_machine_of_transitions(cli, write):
    config = '{"states": ["a", "b"], "initial": "a", "transitions": [["go", "a", "b"]]}'
    status, out, _ = cli("new", "--from-transitions", write(config, "old.json"))
    run = stepwell.load(write(out)).start()
    run.send("go")
    assert (status, run.states) == (0, ["b"])

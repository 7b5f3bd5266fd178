import json

import jsonschema
import pytest
from ruamel.yaml import YAML

import stepwell
from stepwell.errors import FileError
from stepwell.language.shipped import MACHINES, SCHEMAS, shipped_names
from stepwell.runtime.origins import effective_params
from stepwell.tuning.schema import shipped_schemas, tuning_schema
from stepwell.tuning.writing import spelt

MACHINE = """
params:
  pause: {default: 1s, min: 1s, description: Between tries.}
  limit: {default: 5, max: 9, nullable: true}
  style: {default: calm, choices: [calm, "2"]}
  label: none
  denied: {default: [], adds_up: true, each: {fields: {tool: str, most: {default: 0}}}}
  loose: {a: 1}
  gears:
    default: {low: {top: 20, wait: 1s, limits: {HIGH: {at: 1}}}}
    rows:
      top: {type: int, min: 1}
      wait: {type: duration}
      limits: {default: {}, keys: [LOW, HIGH], each: {fields: {at: int, cost: {default: 0}}}}
  usual: {default: low, choices: {of: gears}}
states: {outer: {states: {inner: {use: part.yaml}}}}
formerly: {params: {rest: pause, old.gears: gears}}
"""


def fits(schema, text):
    data = json.loads(json.dumps(YAML(typ="safe").load(text)))
    return jsonschema.Draft202012Validator(schema).is_valid(data)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("schema")
    (folder / "part.yaml").write_text("params: {most: 3}")
    (folder / "m.yaml").write_text(MACHINE)
    return stepwell.load(folder / "m.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "# nothing yet",
        "{pause: 1h 30 min, limit: null, style: 2, label: 404}",
        "params: {pause: 2.5}",
        "gears.low.top: 10min",
        "{rest: 5s, old: {gears: {low: {top: 3}}}, old.gears.low.wait: 2s}",
        "inner: {most: 4}",
        "inner.most: 4",
        "denied: [{tool: rm}, [ls, 2]]",
        "denied: null",
        "{loose: {a: null, b: 2}, loose.c: 3}",
        "gears: {low: {top: 5, limits: {HIGH: {cost: 1}, LOW: {at: 1}}}}",
        "gears: {low: {limits: {HIGH: null}}}",
        "{gears: {low: null, new: {top: 1, wait: 2s}}, usual: new, gears.new.top: 2}",
        "gears: {low: [5, 1min]}",
        "{gears.low: {top: 5}, gears.low.limits.HIGH.at: 2}",
    ],
)
def test_it_takes_what_the_machine_takes(machine, write, text):
    part = next(name for name in effective_params(machine) if name.endswith(".most"))
    text = text.replace("inner", part.removesuffix(".most"))
    machine.retuned(write(text, "tuning.yaml"))
    assert fits(tuning_schema(machine), text)


@pytest.mark.parametrize(
    "text",
    [
        "pase: 2s",
        "pause: soon",
        "pause: 0.5",
        "pause: null",
        "limit: 10",
        "limit: many",
        "style: clam",
        "params: {pase: 2s}",
        "outer: {inner: {mots: 4}}",
        "denied: [{tol: rm}]",
        "gears: {low: {tops: 5}}",
        "gears: {lwo: {top: 5}}",
        "gears: {low: {top: null}}",
        "gears: {low: {limits: {HIHG: {at: 1}}}}",
        "gears: {low: {limits: {LOW: {cost: 1}}}}",
        "gears.low.tops: 5",
        "gears.low.top: 0",
        "gears.low.limits.HIHG.at: 2",
    ],
)
def test_it_flags_a_slip_that_the_machine_refuses(machine, write, text):
    with pytest.raises(FileError):
        machine.retuned(write(text, "tuning.yaml"))
    assert not fits(tuning_schema(machine), text)


def test_the_command_knows_the_rows_that_earlier_tunings_add(cli):
    ask = "tiers.ASK={floor: 30, check_every: 2s, actions: []}"
    plain, tuned = (cli("params", "escalation", "--schema", *x)[1] for x in ([], ["--set", ask]))
    partial = "tiers: {ASK: {floor: 35}}"
    assert (fits(json.loads(plain), partial), fits(json.loads(tuned), partial)) == (False, True)


def test_the_shipped_schemas_take_each_machines_own_values_and_its_shipped_tunings():
    tunings = dict.fromkeys(MACHINES.glob("*.params.yaml"), 0)
    for name in shipped_names():
        machine = stepwell.load(name)
        schema = tuning_schema(machine)
        jsonschema.Draft7Validator.check_schema(schema)
        params = effective_params(machine).values()
        assert fits(schema, spelt({p.name: p.value for p in params if p.source != "run"})), name
        for path in tunings:
            try:
                machine.retuned(path)
            except FileError:
                continue
            tunings[path] += 1
            assert fits(schema, path.read_text(encoding="utf-8")), (name, path)
    assert all(tunings.values())


def test_the_shipped_schemas_are_current():
    found = {p: p.read_text(encoding="utf-8") for p in SCHEMAS.glob("*.params.schema.json")}
    is_current = found == shipped_schemas()
    assert is_current, "run `python -m stepwell.tuning.schema`"

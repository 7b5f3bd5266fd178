import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from stepwell.checks.lint.files import role_of
from stepwell.language.shipped import MACHINES

HOOKS = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
MARK = "# yaml-language-server: $schema=machine.schema.json\n"
OTHERS = {
    ".gitlab-ci.yml": "include:\n  - local: ci/build.yml\n",
    "included.yml": "include: ci/build.yml\n",
    "mkdocs.yml": "plugins: [search]\n",
    "latin.yaml": "city: Besançon\n",
    "empty.yaml": "",
    "list.yaml": "- hosts: all\n",
    "about.yaml": "description: {short: A shop}\nplugins: {cart: true}\n",
    "events.yaml": "events: {login: Someone came in}\n",
    "tuning.yaml": "params: {child.wait: 2s}\n",
    "workflow.yml": "name: ci\non: {push: }\njobs: {}\n",
    "circle.yml": "machine: {java: {version: 8}}\n",
    "board.yaml": "machine: raspberrypi4\ndistro: poky\ntarget: image\n",
    "vars.yaml": "state: present\n",
    "fleet.yaml": "machines: [web, db]\n",
    "codes.yaml": "states: [CA, NY]\n",
    "names.yaml": "states: {CA: California, NY: New York}\n",
    "capitals.yaml": "states:\n  CA: {name: California, capital: Sacramento}\n",
    "shipping.yaml": "description: Where we ship\nstates: [CA, NY]\n",
    "taxes.yaml": "states:\n  CA: {description: California, type: state, order: 1}\n  NY:\n",
    "blank.yaml": "country: US\nstates: {CA: , NY: }\n",
    "salt.yaml": "include: [base]\nstates:\n  nginx: {pkg.installed: []}\n",
    "steps.yaml": "StartAt: A\nStates:\n  A: {Type: Pass, Next: B}\n  B: {Type: Succeed}\n",
    "fan.yaml": "States:\n  A: {Type: Parallel, End: true}\n",
    "flow.yaml": "description: x\nevents: [{name: e}]\nstates: [{name: a, type: event}]\n",
    "transitions.yaml": "states: [a, b]\ninitial: a\ntransitions: [[go, a, b]]\n",
    "triggers.yaml": "on: {push: {branches: [main]}}\n",
    "xstate.yaml": (
        "id: light\ninitial: red\ncontext: {n: 0}\nstates:\n"
        "  red: {entry: log, after: {1000: green}, on: {GO: {target: green, actions: count}}}\n"
        "  green: {entry: log, type: final}\n"
    ),
    "statemachine.yaml": (
        "states:\n  a: {initial: true, on: {go: [{target: b}]}}\n  b: {final: true, exit: bye}\n"
    ),
    "helm.yaml": "kind: Map\nmetadata: {{ .Values.name }\nstates: {{- end }}\n",
    "stack.yaml": "Resources: {Bucket: !Ref Name}\n---\nkind: Pod\n",
}
HOSTED = "plugins: [arm]\nstates: {a: {entry: [arm.lift(1), beep(2)], on: {e: a}}}\n"
BROKEN = [
    "states: {a: {on: {e: {target: a}, f: {to: a}}}}",
    "states: {idle: {on: {e: idel}}}",
    "states: {idle: {entyr: beep()}}",
    "states: {a: {states: {b: {type: finall}}}}",
    "name: door\ninital: a\nStates: {a: {on: {e: a}}}",
    "initial: a\nstates: {a: {transitions: {e: b}}, b: {type: final}}",
    "initial: a\nstates:\n  a: {on: {e: a}",
    "machine: m\nstates: [a, b]",
    "machine: m\nstates: [",
    "params: {}\nstats: {a: }",
    "machine: café\nstates: {a: }",
    "on: {e: {if: 1 >}}",
    MARK + "events: {e: {size: nubmer}}",
]


@pytest.fixture
def hook(cli, tmp_path):
    [entry] = (each["entry"] for each in YAML(typ="safe").load(HOOKS))

    def hook(text, name="machine.yaml"):
        (tmp_path / name).write_text(text, encoding="latin-1")
        return cli(*shlex.split(entry)[1:], tmp_path / name)[:2]

    return hook


@pytest.mark.parametrize("name", OTHERS)
def test_other_yaml_is_passed_over(hook, name):
    assert hook(OTHERS[name], name) == (0, "")


def test_a_file_that_is_named_without_the_flag_is_checked(cli, write):
    assert cli("check", write("services: {}"))[0] == 1


@pytest.mark.parametrize("text", BROKEN)
def test_a_broken_machine_or_part_is_not_taken_for_other_yaml(hook, text):
    assert hook(text)[0] == 1


def test_the_shipped_machines_are_known_without_their_schema_line(write):
    for path in MACHINES.glob("*.yaml"):
        bare = write(
            path.read_text(encoding="utf-8").replace("yaml-language-server", ""), path.name
        )
        assert role_of(bare, among_others=True) == role_of(path, among_others=True)


def test_under_the_real_pre_commit(need, tmp_path, monkeypatch):
    """It runs this checkout's command, since building the hook's own environment takes long."""
    pytest.importorskip("pre_commit")
    need("git")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / ".git" / "cache"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    shutil.copy(HOOKS, tmp_path)
    for name, text in {**OTHERS, "hosted.yaml": HOSTED}.items():
        Path(name).write_text(text, encoding="latin-1")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in ("init -q", "add .", "commit -q --no-gpg-sign -m start"):
        subprocess.run([*git, *arguments.split()], check=True)
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    hooks = "[{id: stepwell-check, language: system, args: [--strict]}]"
    Path(".pre-commit-config.yaml").write_text(
        f"repos: [{{repo: ., rev: '{head}', hooks: {hooks}}}]"
    )

    def pre_commit():
        command = [sys.executable, "-m", "pre_commit", "run", "--all-files", "--verbose"]
        done = subprocess.run(command, capture_output=True, text=True)
        return done.returncode, done.stdout

    status, out = pre_commit()
    assert (status, "1 file checked: no problems" in out) == (0, True), out
    Path("hosted.yaml").write_text(HOSTED.replace("e: a", "e: b"))
    status, out = pre_commit()
    assert (status, "hosted.yaml:2:" in out) == (1, True), out

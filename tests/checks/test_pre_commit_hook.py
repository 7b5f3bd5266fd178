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
    "reusable.yml": "on: {workflow_call: {inputs: {to: {type: string}, if: {type: string}}}}\n",
    "release.yml": (
        "on: [push]\njobs:\n  mail:\n    if: github.ref == 'refs/heads/main'\n"
        "    steps: [{uses: some/mail@v3, with: {to: team, from: ci}}]\n"
    ),
    "circle2.yml": "version: 2.1\njobs: {build: {machine: {image: ubuntu}, steps: [checkout]}}\n",
    "policy.yaml": "kind: NetworkPolicy\nspec: {ingress: [{from: []}], egress: [{to: []}]}\n",
    "playbook.yml": "- hosts: web\n  tasks: [{service: {name: nginx, state: started}}]\n",
    "host_vars.yml": "machine: web01\nansible_user: deploy\nstate: present\n",
    "sismic.yaml": (
        "statechart:\n  name: Lift\n  preamble: floor = 0\n  root state:\n    name: active\n"
        "    initial: open\n    states: [{name: open, transitions: [{target: open, event: go}]}]\n"
    ),
    "helm.yaml": "kind: Map\nmetadata: {{ .Values.name }\nstates: {{- end }}\n",
    "stack.yaml": "Resources: {Bucket: !Ref Name}\n---\nkind: Pod\n",
}
FOREIGN = {
    "xstate": (
        "id: light\ninitial: red\ncontext: {n: 0}\nstates:\n"
        "  red: {entry: log, after: {1000: green}, on: {GO: {target: green, actions: count}}}\n"
        "  green: {entry: log, type: final}\n"
    ),
    "xstate, in short forms": (
        "initial: idle\nstates:\n  idle: {on: {FETCH: loading}}\n"
        "  loading: {entry: [spin, track], exit: hide, on: {OK: idle}}\n"
    ),
    "xstate, with relative targets": "initial: a\non: {RESET: .a}\nstates: {a: {on: {GO: a}}}\n",
    "xstate, with typed actions": (
        "initial: a\nstates: {a: {entry: {type: mail, params: {to: me}}, on: {GO: a}}}\n"
    ),
    "python-statemachine": (
        "states:\n  a: {initial: true, on: {go: [{target: b}]}}\n  b: {final: true, exit: bye}\n"
    ),
    "python-statemachine, with executable content": (
        "states:\n  a:\n    initial: true\n    enter: [{if: {cond: n > 1, then: [{raise: go}]}}]\n"
        "    on: {go: [{target: b, cond: n > 1}]}\n  b: {final: true}\n"
    ),
    "transitions": (
        "initial: solid\nstates: [solid, {name: liquid, on_enter: drip}]\n"
        "transitions: [{trigger: melt, source: solid, dest: liquid}]\n"
    ),
    "from and to": (
        "initial: draft\ncontext: {}\nstates: {draft: , sent: {type: final}}\n"
        "transitions: [{name: send, from: draft, to: sent}]\n"
    ),
    "from and to, under events": (
        "initial: draft\nstates: {draft: , sent: }\nevents: {send: {from: draft, to: sent}}\n"
    ),
    "to, with callbacks": (
        "initial: a\nstates: {a: {on: {go: {to: b, guard: isReady, action: count}}}, b: }\n"
    ),
}
HOSTED = "plugins: [arm]\nstates: {a: {entry: [arm.lift(1), beep(2)], on: {e: a}}}\n"
BROKEN = [
    "states: {a: {on: {e: {target: a}, f: {to: a}}}}",
    "states: {idle: {on: {e: idel}}}",
    "context: {target: 0}\nstates: {a: {on: {action: finall}}, final: }",
    "events: {e: {id: int}}\nstates: {a: {on: {e: b}}}",
    "id: door\nstates: {a: {entry: beep(), on: {e: a}}}",
    "states: {a: {on: {e: {to: a, guard: event.n > 3}}}}",
    "states: {a: {entry: greet}}\ndefine: {gret: beep()}",
    "states:\n  a: {on: {e: a}",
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
        return cli(*shlex.split(entry)[1:], tmp_path / name)

    return hook


@pytest.mark.parametrize("name", OTHERS)
def test_other_yaml_is_passed_over(hook, name):
    assert hook(OTHERS[name], name) == (0, "", "")


@pytest.mark.parametrize("name", FOREIGN)
def test_another_librarys_machine_is_passed_over_with_a_note(hook, name):
    status, out, err = hook(FOREIGN[name])
    assert (status, out) == (0, "")
    assert "machine.yaml is passed over" in err
    assert hook("machine: mine\n" + FOREIGN[name])[0] == 1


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
    for name, text in {**OTHERS, "hosted.yaml": HOSTED, "x.yaml": FOREIGN["xstate"]}.items():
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
        command = [sys.executable, "-m", "pre_commit", "run", "--all-files"]
        done = subprocess.run(command, capture_output=True, text=True)
        return done.returncode, done.stdout

    status, out = pre_commit()
    assert (status, "1 file checked: no problems" in out) == (0, True), out
    assert "x.yaml is passed over" in out
    Path("hosted.yaml").write_text(HOSTED.replace("e: a", "e: b"))
    status, out = pre_commit()
    assert (status, "hosted.yaml:2:" in out) == (1, True), out

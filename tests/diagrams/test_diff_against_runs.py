"""Edit a machine at random, run every version, and hold `diff` to what the runs show."""

import json
import random
import re
from copy import deepcopy
from itertools import combinations

import pytest

import stepwell
from stepwell.diagrams.diff import changes, meaning, values
from stepwell.diagrams.diff.fingerprint import stamp
from stepwell.diagrams.diff.report import compare
from stepwell.diagrams.drawing.figure import Figure

# It has something of every kind in which order, or the spelling of a number, decides.
MACHINE = {
    "params": {"limit": 2, "sizes": {"small": 1, "big": 5}, "delay": "2s"},
    "context": {"count": 0, "copied": {"u": 1, "v": 2}},
    "events": {
        "go": {"n": {"type": "int", "min": 0}},
        "go.far": {"n": "int"},
        "stop": {"n": "int"},
    },
    "define": {"over": "event.n > limit"},
    "type": "parallel",
    "states": {
        "left": {
            "on": {"stop": {"pick": "event.n % 2", "do": ["count += 1", "emit(f'{count}')"]}},
            "states": {
                "idle": {
                    "on": {
                        "go.far": {"if": "event.n > 0", "do": "emit(keys(copied)[0])"},
                        "go": [
                            {"if": "over", "to": "busy", "do": "copied = sizes"},
                            {"if": "event.n > 1", "to": "spent"},
                        ],
                    }
                },
                "busy": {"after": {"delay": "idle", "2s": "spent"}},
                "spent": {"entry": "emit(str(limit))", "on": {"go": "idle"}},
            },
        },
        "right": {
            "on": {"stop": {"if": "active('busy')", "do": "emit('right')"}},
            "initial": "last",
            "states": {
                "last": {"type": "history"},
                "calm": {"on": {"go": {"if": "count > sizes['small']", "to": "loud"}}},
                "loud": {"on": {"stop": {"to": "calm", "do": "emit('calm')"}}},
            },
        },
    },
}
NAMES = "limit sizes delay count copied stop left right idle busy spent last calm loud"
NEW_ENTRIES = {"states": {}, "sizes": 3, "copied": 3, "on": {"do": "emit('new')"}}


def collections(tree, name=""):
    if isinstance(tree, dict | list):
        yield name, tree
        for key, item in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from collections(item, key)


def mutated(rng):
    """One entry is moved, dropped or added, or a number in it is spelt otherwise."""
    machine = deepcopy(MACHINE)
    name, tree = rng.choice([each for each in collections(machine) if len(each[1]) > 1][1:])
    entries = list(tree.items() if isinstance(tree, dict) else enumerate(tree))
    at, kind = rng.randrange(len(entries)), rng.choice(["move", "add", "add", "drop", "number"])
    if kind == "move":
        entries.insert(rng.randrange(len(entries)), entries.pop(at))
    elif kind == "drop":
        del entries[at]
    elif kind == "add" and name == "go":
        entries.insert(at, (0, {"if": "event.n > 0", "do": "emit('new')"}))
    elif kind == "add" and name in NEW_ENTRIES:
        entries.insert(at, ("*" if name == "on" else "extra", NEW_ENTRIES[name]))
    else:
        key, text = entries[at][0], json.dumps(entries[at][1])
        entries[at] = key, json.loads(re.sub(r"\d", rng.choice([r"\g<0>.0", "3"]), text, count=1))
    tree.clear()
    tree.update(entries) if isinstance(tree, dict) else tree.extend(item for _, item in entries)
    return json.dumps(machine)


def behaviour(machine):
    rng, clock = random.Random(1), stepwell.ManualClock()
    run, seen = machine.start(clock=clock), []
    for _ in range(60):
        clock.set(clock() + rng.choice([0, 0, 1, 3]))
        try:
            step = run.send(rng.choice(list(MACHINE["events"])), n=rng.randint(-1, 4))
            seen.append((sorted(run.states), [emit.name for emit in step.emitted]))
        except stepwell.StepwellError:
            seen.append("refused")
    return seen


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("versions")

    def loaded(text):
        path = folder / f"{len(list(folder.iterdir()))}.yaml"
        path.write_text(text, encoding="utf-8")
        return stepwell.load(path)

    return loaded


@pytest.fixture(scope="module")
def versions(loaded):
    """The machine, and then those of its edits that load, each with what it does."""
    rng, found = random.Random(0), []
    for text in dict.fromkeys([json.dumps(MACHINE), *(mutated(rng) for _ in range(120))]):
        try:
            found.append((machine := loaded(text), behaviour(machine)))
        except stepwell.StepwellError:
            continue
    return found


def confused(versions):
    """Whether two versions behave differently, and yet differ from the first in the same words."""
    original, seen = versions[0][0], {}
    for machine, does in versions:
        report = frozenset(json.dumps(c.as_data()) for c in compare(original, machine).changes)
        if seen.setdefault(report, does) != does:
            return True
    return False


def test_versions_that_behave_differently_never_get_the_same_report(versions):
    assert len({json.dumps(does) for _, does in versions}) > 20
    assert compare(versions[0][0], versions[0][0]).changes == []
    assert not confused(versions)


def test_versions_that_behave_differently_never_get_the_same_fingerprint(versions):
    seen = {}
    for machine, does in versions:
        stamp(figure := Figure(), machine)
        assert seen.setdefault(figure.notes[0], does) == does


@pytest.mark.parametrize(
    ("owner", "name", "blind"),
    [
        (changes, "rivals_in", lambda state, _: dict.fromkeys(state.transitions, ())),
        (values, "is_reordered", lambda *_: False),
        (meaning, "frozen", lambda value: str(value).replace(".0", "")),
    ],
    ids=["transitions", "tables", "1.0"],
)
def test_a_diff_with_a_blind_spot_would_be_caught(versions, monkeypatch, owner, name, blind):
    monkeypatch.setattr(owner, name, blind)
    assert confused(versions)


def test_any_two_renames_are_two_changes(versions, loaded):
    for names in random.Random(0).sample(list(combinations(NAMES.split(), 2)), 5):
        text = re.sub(rf"(?<!emit\(')\b({'|'.join(names)})\b", r"new_\1", json.dumps(MACHINE))
        found = compare(versions[0][0], loaded(text)).changes
        told = [d for change in found for d in change.differences if d.what != "note"]
        assert sorted(told) == [("renamed", name, f"new_{name}") for name in sorted(names)]

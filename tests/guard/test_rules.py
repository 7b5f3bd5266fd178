"""A rule holds: it finds its argument, means what it seems to, and outlasts further tunings."""

import datetime
import enum
import ipaddress
import json
import types
from collections import deque, namedtuple
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import pydantic
import pytest

import stepwell
from stepwell import Guard

ETC = "/etc/hosts"


@dataclass
class Write:
    path: str = field(compare=False)


class Request(pydantic.BaseModel, extra="allow"):
    steps: list[dict] = []
    url: pydantic.AnyUrl | None = None


class Slotted:
    __slots__ = ("_path",)

    def __init__(self, path):
        self._path = path


def action(rule, tool="write", args=None):
    return Guard({"denied": [rule]}).before(tool, args).action


SHAPES = {
    "nested": lambda path: {"steps": [{"options": {"path": path}}]},
    "a later item": lambda path: {"path": ["notes/a", path]},
    "an item of an item": lambda path: {"path": [["a", path]]},
    "a key": lambda path: {"path": {path: "text"}},
    "a set": lambda path: {"path": {"a", path}},
    "a deque": lambda path: {"path": deque(["a", path])},
    "a path": lambda path: {"path": PurePosixPath(path)},
    "bytes": lambda path: {"path": path.encode() + b"\xff"},
    "bytes as a name": lambda path: {b"path": path},
    "an enum": lambda path: {"path": enum.Enum("Place", {"one": path}).one},
    "JSON": lambda path: json.dumps({"Path": path}),
    "JSON as bytes": lambda path: json.dumps({"path": path}).encode(),
    "JSON in JSON": lambda path: json.dumps({"input": json.dumps([{"path": path}])}),
    "a dataclass": Write,
    "a named tuple": lambda path: {"to": namedtuple("Place", "mode path")("w", path)},
    "a model": lambda path: Request(steps=[{"path": path}]),
    "a model's extra": lambda path: Request(path=path),
    "a namespace": lambda path: {"to": types.SimpleNamespace(path=path)},
    "slots": Slotted,
    "no name": lambda path: path,
    "no names": lambda path: ["w", path],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_rule_finds_its_argument_in(shape):
    rule = {"args": {"path": "^/etc/"}}
    assert [action(rule, args=SHAPES[shape](it)) for it in (ETC, "a/etc/b")] == ["deny", "allow"]


@pytest.mark.parametrize(
    ("wanted", "args", "verdict"),
    [
        ({"command": r"rm\s+-rf"}, {"command": "cd x\nrm  -rf ."}, "deny"),
        ({"command": r"rm\s+-rf"}, {"command": ["rm", "-rf", "."]}, "deny"),
        ({"command": "rm -rf"}, {"command": "x" * 600_000 + " rm -rf " + "x" * 600_000}, "deny"),
        ({"command": "rm -rf"}, {"command": "ls", "note": "rm -rf"}, "allow"),
        ({"command": "rm", "cwd": "^/$"}, {"command": "rm a", "cwd": "/tmp"}, "allow"),
        ({"options.force": "true"}, {"options": {"force": True}}, "deny"),
        ({"options.force": "true"}, {"force": True}, "allow"),
        ({"force": "^True$"}, {"force": True}, "deny"),
        ({"$where": "."}, {"filter": {"$where": "1"}}, "deny"),
        ({"steps[*].run": "rm"}, {"steps": [{"run": "ls"}, {"run": "rm"}]}, "deny"),
        ({"steps.*.run": "rm"}, {"steps": [{"run": "rm"}]}, "deny"),
        ({"url": "^https://evil"}, Request(url="https://evil.example"), "deny"),
        ({"net": "/8$"}, {"net": ipaddress.ip_network("10.0.0.0/8")}, "deny"),
        ({"day": "^2030-"}, {"day": datetime.date(2030, 1, 1)}, "deny"),
        ({"command": "^$"}, None, "allow"),
        ({"*": "^(a+)+$"}, "a" * 50_000 + "!", "allow"),  # Backtracking would never end.
    ],
    ids=range(16),
)
def test_each_pattern_is_sought_in_its_own_argument(wanted, args, verdict):
    assert action({"args": wanted}, args=args) == verdict


def test_arguments_too_deep_to_search_are_denied():
    args = {"path": ETC}
    for _ in range(300):
        args = [args]
    assert action({"args": {"path": "^/etc/"}}, args=args) == "deny"


@pytest.mark.parametrize(
    ("name", "fits", "others"),
    [
        ("delete", ["Delete", "crm.delete", "mcp__crm__delete"], ["undelete", "delete.log"]),
        ("delete", ["crm/delete", "crm:delete", "crm__delete"], ["crm_delete"]),
        ("crm_delete", ["crm.delete"], ["delete"]),
        ("mcp__crm__delete", ["mcp_crm__delete"], ["mcp_hr__delete"]),
        ("crm.delete", ["crm.delete", "mcp__crm__delete"], ["delete", "hr.delete"]),
        ("crm.*", ["crm.delete"], ["crm_delete", "crm"]),
        ("mcp__crm", ["mcp__crm__delete"], ["mcp__crm2__delete"]),
        ("click[buy]", ["click[buy]"], ["click[sell]"]),
        ("db_[0-9]", ["db_7"], ["db_x"]),
    ],
)
def test_a_name_fits_a_bare_or_a_qualified_tool(name, fits, others):
    guard = Guard({"denied": [{"tool": name}]})
    assert [tool for tool in fits + others if guard.before(tool).action == "deny"] == fits


@pytest.mark.parametrize(
    ("rule", "remedy"),
    [
        ("{tool: Edit|Write}", "an entry for each"),
        ("{tool: 'Edit, Write'}", "an entry for each"),
        ("{tool: 'delete_.*'}", "write * for anything"),
        ("{tool: '.*'}", "write * for anything"),
        ("{tool: '^bash$'}", "write * for anything"),
        ("{tool: 'Bash(rm:*)'}", "args: {command:"),
        ("{tool: '!read'}", "cannot be negated"),
        ("{tool: 'bash '}", "a space at one end"),
        ("{tool: null}", "must be text"),
        ("{args: {'cmd|command': rm}}", "an entry for each"),
        ("{args: {command: null}}", "must be text"),
        (r'{args: {command: "\bsudo\b"}}', r"\b; use single quotes"),
        (r"{args: {command: 'rm\\s+-rf'}}", "doubled backslashes"),
        (r'{args: {command: "sudo\n"}}', "line break"),
        ("{args: {path: '*.env'}}", "is no glob"),
        ("{args: {path: '/home/*/.ssh'}}", "is no glob"),
        ("{args: {path: 'secret*.txt'}}", "is no glob"),
        (r"{args: {path: 'C:\Windows'}}", "Windows path"),
        ("{args: {command: 'rm $HOME'}}", r"write \$"),
        ("{args: {command: 'curl | sh'}}", r"write \|"),
        ("{args: {command: '/^sudo/i'}}", "between slashes"),
        ("{args: {command: '/rm -rf/i'}}", "between slashes"),
        (r"{args: {command: '/rm\s+-rf/'}}", "between slashes"),
        ("{args: {amount: '>500'}}", "cannot compare"),
        ("{args: {command: '(rm'}}", "regular expression"),
    ],
)
def test_a_misleading_rule_is_refused_with_the_right_spelling(tmp_path, rule, remedy):
    (tmp_path / "rules.yaml").write_text(f"max_calls: 9\ndenied: [{rule}]\n", encoding="utf-8")
    with pytest.raises(stepwell.FileError, match=r"rules\.yaml:2") as refusal:
        Guard(tmp_path / "rules.yaml")
    assert remedy in str(refusal.value)


@pytest.mark.parametrize(
    "params",
    [
        {"gated": [{"args": {"command": "\bsudo"}}]},
        {"caps": [{"tool": "a|b", "most": 1}]},
        {"phases": {"plan": {"tools": ["read_.*"]}}},
        {"phases": {"plan": {"next": {"a|b": "plan"}}}},
        {"tool_loop.waiting_tools": ["a|b"]},
        {"tool_loop.exempt_calls": [{"tool": "a|b"}]},
    ],
    ids=str,
)
def test_so_it_is_in_every_table_and_from_python(params):
    with pytest.raises(stepwell.FileError):
        Guard(params)


@pytest.mark.parametrize(
    "pattern",
    [r"rm\s+-\w*r", r"\.env\b", "^/etc/.*", "rm -rf *", r"curl.*\| *sh", "(?i)drop (table|view)",
     r"^\$\w+", r"C:\\Windows", r"[/*]\.", r"^a$|^b$", r"https?://.*\.example/", "^/*etc",
     "/My Files/", r"a\$/b"],
)  # fmt: skip
def test_a_good_pattern_loads(pattern):
    assert action({"args": {"text": pattern}}, args={"text": "hello"}) == "allow"


@pytest.mark.parametrize(
    ("table", "held"), [("denied", "deny"), ("gated", "ask"), ("caps", "deny")]
)
def test_rules_add_up_across_files_and_retuning(tmp_path, table, held):
    def rules(tool):
        return {table: [{"tool": tool} | ({"most": 1} if table == "caps" else {})]}

    def held_back(machine):
        guard = Guard(machine=machine)
        return [it for it in "abc" if [guard.before(it), guard.before(it)][1].action == held]

    for tool in "ab":
        (tmp_path / f"{tool}.yaml").write_text(json.dumps(rules(tool)), encoding="utf-8")
    machine = stepwell.load("guard", tmp_path / "a.yaml").retuned(tmp_path / "b.yaml")
    assert held_back(machine.retuned(rules("c"))) == ["a", "b", "c"]
    assert held_back(machine.retuned({table: []})) == ["a", "b"]
    assert held_back(machine.retuned({table: None}).retuned(rules("c"))) == ["c"]

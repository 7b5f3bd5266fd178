"""What the live page's requests do to files, without a browser."""

import json
import socket
from pathlib import Path
from threading import Event

import pytest
from drawn import RETRY

import stepwell
from stepwell.diagrams.review.live.session import LiveOptions, LiveSession
from stepwell.diagrams.review.live.workbench import Workbench
from stepwell.errors import StepwellError

TABLES = """
    params:
      pause: 1s
      rules:
        default: {slow: {LOW: {at: 5min}, HIGH: {at: 9min, does: [call]}}}
        each: {keys: [LOW, HIGH], rows: {at: duration, does: {default: [], each: str}}}
      denied: {default: [], adds_up: true, rows: {tool: str, why: {default: ''}}}
    states: {a: }
"""


@pytest.fixture
def session(write):
    def session(text, *tunings, settings=(), scenarios=None):
        bench = Workbench(stepwell.load(write(text)), tunings, settings)
        return LiveSession(bench, LiveOptions(None, None, None, scenarios, False, False, []))

    return session


def test_cells_and_rows_are_edited_and_saved_in_the_last_tuning(session, write, tmp_path):
    first, last = write("denied: [{tool: rm}]", "first.yaml"), tmp_path / "new.yaml"
    live = session(TABLES, first, last, settings=["pause=7s"])
    for request in (
        {"param": "rules", "row": 1, "column": 1, "text": "call, 404"},
        {"param": "rules", "remove": 0},
        {"param": "rules", "names": ["mute", "LOW"], "texts": ["1h", ""]},
        {"param": "denied", "names": [], "texts": ["pay", "Ask first: it costs."]},
        {"do": "save"},
    ):
        live.ask(request)
    assert first.read_text() == "denied: [{tool: rm}]"
    assert stepwell.load(tmp_path / "machine.yaml", first).retuned(last).params == {
        "pause": 1,
        "rules": {
            "slow": {"HIGH": {"at": 540, "does": ["call", "404"]}},
            "mute": {"LOW": {"at": 3600, "does": []}},
        },
        "denied": [{"tool": "rm", "why": ""}, {"tool": "pay", "why": "Ask first: it costs."}],
    }
    with pytest.raises(StepwellError, match="--set gave 'pause'"):
        live.ask({"param": "pause", "text": "2s"})
    with pytest.raises(StepwellError, match="a name that no other has"):
        live.ask({"param": "rules", "names": ["mute", "LOW"], "texts": ["2h", ""]})


def test_a_cell_takes_text_as_people_type_it(session, write, tmp_path):
    live = session(TABLES, tuning := tmp_path / "new.yaml")
    live.ask({"param": "rules", "row": 0, "column": 1, "text": "*scroll*, @ann, bug #12, a: b,"})
    live.ask({"param": "rules", "row": 1, "column": 1, "text": "it's, 'a, b'"})
    live.ask({"param": "denied", "names": [], "texts": ["[a-z]*", "{tool} costs"]})
    live.ask({"do": "save"})
    params = stepwell.load(tmp_path / "machine.yaml", tuning).params
    assert [row["does"] for row in params["rules"]["slow"].values()] == [
        ["*scroll*", "@ann", "bug #12", "a: b"],
        ["it's", "a, b"],
    ]
    assert params["denied"] == [{"tool": "[a-z]*", "why": "{tool} costs"}]


def test_a_removed_rule_leaves_nothing_that_would_clear_another_tuning_s(session, write, tmp_path):
    live = session(TABLES, mine := write("denied: [{tool: pay}]\npause: 9s\n", "mine.yaml"))
    for request in (
        {"param": "denied", "remove": 0},
        {"param": "pause", "text": ""},
        {"do": "save"},
    ):
        live.ask(request)
    ours = stepwell.load(tmp_path / "machine.yaml", {"denied": [{"tool": "rm"}]})
    params = ours.retuned(mine).params
    assert (params["denied"], params["pause"]) == ([{"tool": "rm", "why": ""}], 1)


def test_a_table_that_a_parent_gives_is_not_lost_to_an_edit_of_one_cell(session, write):
    write("params: {limits: {default: {}, each: int}}", "child.yaml")
    live = session("""
        params: {sizes: {default: {a: 1, b: 2}}}
        invoke: {machine: child, params: {limits: sizes}}
    """)
    with pytest.raises(StepwellError, match="change it there"):
        live.ask({"param": "child.limits", "row": 0, "column": 0, "text": "5"})


def test_saving_loses_nothing_that_an_editor_wrote_meanwhile(session, write, tmp_path):
    tuning = write("pause: 2s\n", "mine.yaml")
    live = session(TABLES, tuning)
    live.ask({"param": "pause", "text": "3s"})
    live.ask({"param": "rules", "row": 0, "column": 0, "text": "1min"})
    tuning.write_text("pause: [oops")
    with pytest.raises(StepwellError, match=r"mine\.yaml:1"):
        live.ask({"do": "save"})
    assert tuning.read_text() == "pause: [oops"
    tuning.write_text("pause: 4s\nrules.slow.HIGH.at: 2h\n")
    live.ask({"do": "save"})
    params = stepwell.load(tmp_path / "machine.yaml", tuning).params
    assert (params["pause"], [row["at"] for row in params["rules"]["slow"].values()]) == (
        4,
        [60, 7200],
    )


def test_the_picture_does_not_wait_for_a_replay(write, need):
    need("dot")
    path, replaying = write(RETRY), Event()

    def endless(*_):
        replaying.set()
        while True:
            yield

    options = LiveOptions(write("", "trace.csv"), endless, None, None, False, False, [])
    live = LiveSession(Workbench(stepwell.load(path), [], []), options)
    with live.running():
        assert replaying.wait(60)
        count = json.loads(live.news.since(0, 0))["count"]
        edited = write(RETRY.replace("One try is under way", "It tries"), "edited.yaml")
        edited.replace(path)
        news = json.loads(live.news.since(count, 60))
    assert ("It tries" in news["pictures"]["/"], news["awaited"]) == (True, "timelines")


def test_a_shipped_tuning_is_never_written():
    assert Workbench(stepwell.load("guard"), [Path("strict")], []).target is None


def test_a_scenario_is_added_to_its_file_only_if_it_passes_there(session, write, cli):
    text = "# Ours.\nscenarios:\n    it waits:\n        - {states: idle}\nmachine: machine.yaml\n"
    path = write(text, "retry.test.yaml")
    live = session(RETRY, scenarios=path)
    for event in ("start", "failed"):
        live.ask({"trial": "send", "event": event, "fields": {}})
    with pytest.raises(StepwellError, match="must be a duration"):
        live.ask({"trial": "wait", "text": "soon"})
    live.ask({"trial": "wait", "text": "2s"})
    assert json.loads(live.news.since(0, 0))["trial"]["played"] == ["start", "failed", "wait 2s"]

    path.write_text(tuned := f"{text}params: {{backoff: 1h}}\n")
    with pytest.raises(StepwellError, match="is unchanged"):
        live.ask({"trial": "save", "name": "again: soon"})
    assert path.read_text() == tuned
    path.write_text(text)
    live.ask({"trial": "save", "name": "again: soon"})
    assert path.read_text().startswith(text.removesuffix("machine: machine.yaml\n"))
    status, out, _ = cli("test", path)
    assert (status, "2 " in out) == (0, True)
    with pytest.raises(StepwellError, match="choose another"):
        live.ask({"trial": "save", "name": "it waits"})


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ((), "either -o FILE"),
        (("-o", "page.html", "--store", "runs.db"), "use --serve"),
        (("--serve", "--trace", "-"), "is no file"),
        (("--serve", "--port"), "try another --port"),
    ],
)
def test_a_page_that_cannot_be_served_says_why(cli, write, options, told):
    pytest.importorskip("werkzeug")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = [taken.getsockname()[1]] * ("--port" in options)
        status, _, err = cli("review", write(RETRY), *options, *port)
    assert (status, told in err) == (2, True)

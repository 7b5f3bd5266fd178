"""A review page travels, so it has no free-form field of its trace unless that is asked for."""

import json

import pytest

SECRET = "zqxj-zqxj zqxj 7319"


@pytest.fixture
def page(need, cli, write, tmp_path):
    need("dot")

    def page(machine, rows, *options):
        path = tmp_path / "page.html"
        trace = write("\n".join(map(json.dumps, rows)), "rows.jsonl")
        asked = ("--trace", trace, "-o", path, "--no-proofs", "--keep-going", *options)
        status, _, err = cli("review", machine, *asked)
        assert status == 0, err
        return path.read_text(encoding="utf-8").split(',"trace":')[1].split(',"counts":')[0]

    return page


def leaks(text):
    return [
        text[max(at - 60, 0) : at + 20]
        for at in map(text.lower().find, ("zqxj", "7319"))
        if at >= 0
    ]


RELAY = """
    context: {last: '', seen: {}, total: 0, words: [], calls: 0, memo: '', trouble: ''}
    states:
      a:
        invoke: {machine: child, params: {topic: last}}
        on:
          call:
            if: event.args["pin"] > 10 and upper(event.result[:4]) != "X"
            to: a
            do:
              - last = upper(event.result)[1:]
              - seen[event.result] = 1
              - total += event.args["pin"]
              - words = [lower(word) for word in split(event.result)]
              - calls += 41
              - remember(event.result)
              - send("relay", text=f"Got {event.result}", size=len(event.result))
              - emit("whole", **event)
          relay: {if: event.text != last, do: memo = recall()}
          echo: {do: 'emit(event.said, **seen)'}
          count: {do: total = int(last)}
          error: {do: trouble = event.message}
"""
CHILD = """
    params: {topic: ''}
    context: {mine: ''}
    states: {b: {entry: mine = topic, on: {ask: {do: 'emit("echo", said=mine)'}}}}
"""
MEMORY = """
    heard = []
    def remember(text): heard.append(text[::-1])
    def recall(): return heard[-1][::-1][5:]
"""


def test_a_field_is_followed_through_all_that_a_machine_makes_of_it(page, write):
    write(CHILD, "child.yaml")
    machine, plugin = write(RELAY), write(MEMORY, "memory.py")
    call = {"event": "call", "args": {"pin": 7319, SECRET: 1}, "result": SECRET, "cost": 2.25}
    rows = [call, {"event": "ask"}, {"event": "count"}, {"event": "ask", "t": SECRET}]
    text = page(machine, rows, "--plugin", plugin)
    assert leaks(text) == []
    assert "call args=(left out) result=(left out) cost=2.25" in text
    assert all(shown in text for shown in ('"41"', "size=19", "line 4: ", "--all-fields"))
    assert f"Got {SECRET}" in page(machine, rows, "--plugin", plugin, "--all-fields")


def test_a_declared_text_is_shown_only_if_it_is_a_choice(page, write):
    machine = """
        events:
          say:
            user: str
            text: str
            key: str
            mood: {choices: [not so bad]}
            pin: {type: int, kept: false}
        states: {a: {on: {say: a}}}
    """
    row = {"user": "Ann Zqxj", "text": SECRET, "key": "zqxj2", "mood": "not so bad", "pin": 7319}
    text = page(write(machine), [{"event": "say"} | row])
    assert leaks(text) == []
    assert r"user=(left out) text=(left out) key=(left out) mood=\"not so bad\"" in text


def test_a_shipped_machine_s_text_is_shown_only_if_it_is_a_name(page):
    assert r"tool=\"crm.find\"" in page("guard", [{"event": "call", "tool": "crm.find"}])
    assert leaks(page("guard", [{"event": "call", "tool": "zqxj7319"}])) == []


def test_a_looping_agent_s_page_has_the_advice_and_none_of_its_text(page):
    call = {"event": "call", "tool": "fetch_page", "args": {"q": SECRET}, "error": SECRET}
    text = page("guard", [call | {"result": SECRET}] * 5)
    assert leaks(text) == []
    assert "same fetch_page call" in text

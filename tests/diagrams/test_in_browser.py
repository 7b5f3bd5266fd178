"""The review page and the shipped pictures, in a real Chromium."""

import json

import pytest
from drawn import HOSTILE, PLAYER, RETRY, RETRY_ROWS, hostile_machine

from stepwell.diagrams.review import recording


@pytest.fixture
def review(tab, cli, write, tmp_path):
    """Opens a machine's page, which must fetch nothing and complain of nothing."""
    path, trouble = tmp_path / "page.html", []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda request: request.url == path.as_uri() or trouble.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def review(machine, *options, rows=None, size=DESK):
        machine = write(machine) if ":" in machine else machine
        trace = ["--trace", write(rows, "rows.jsonl")] if rows is not None else []
        status, _, err = cli("review", machine, "-o", path, *trace, *options)
        assert status == 0, err
        assert str(tmp_path) not in path.read_text(encoding="utf-8")
        tab.emulate_media(color_scheme="light")
        tab.set_viewport_size(size)
        tab.goto(path.as_uri())
        assert tab.evaluate(TAB_STOPS) == walked(tab)
        return tab

    yield review
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


DESK, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 740}
TAB_STOPS = """() => {
    window.stops = [...document.querySelectorAll("button, select, input, summary, [tabindex='0']")]
        .filter(each => each.checkVisibility() && !each.closest("svg[hidden]"));
    window.reached = new Set();
    addEventListener("focusin", event => reached.add(event.target));
    return stops.length;
}"""


def walked(page):
    """How many of the page's controls the Tab key reaches. It ends where it began."""
    for _ in range(page.evaluate("stops.length + document.querySelectorAll('pre, header').length")):
        page.keyboard.press("Tab")
    return page.evaluate("""() => {
        document.activeElement.blur();
        for (const each of document.querySelectorAll("html, main, aside")) each.scrollTo(0, 0);
        return stops.filter(each => reached.has(each)).length;
    }""")


def state(page, key):
    return page.locator(f'svg:visible [data-state="{key}"][role=button]')


def lit(page):
    return page.locator("svg:visible .active").evaluate_all("all => all.map(g => g.dataset.state)")


def is_on_screen(page, key):
    box, frame = state(page, key).bounding_box(), page.locator("main").bounding_box()
    return all(
        frame[at] <= box[at] + box[size] / 2 <= frame[at] + frame[size]
        for at, size in (("x", "width"), ("y", "height"))
    )


def test_a_state_is_chosen_by_a_click_or_with_the_keys(review):
    machine = RETRY + "      once: {never: attempts > 1}\n"
    machine = machine.replace("    promises:", "      island: {on: {start: idle}}\n    promises:")
    page = review(machine, "--set", "max_attempts=4")
    state(page, "trying").click()
    yaml = page.inner_text("#yaml")
    assert yaml.startswith("# The work is done here.\ntrying:\n  description:")
    assert yaml.endswith("- to: gave_up")
    assert page.inner_text("#at") == "machine.yaml:13"
    assert not page.is_visible("#slider")

    state(page, "finished").press("Space")
    assert page.inner_text("#yaml") == "finished: {type: final}"
    for key in ("ArrowUp", "Enter"):
        page.keyboard.press(key)
    above = state(page, page.inner_text("#path"))
    assert above.bounding_box()["y"] < state(page, "finished").bounding_box()["y"]
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.tagName") == "ASIDE"

    assert page.inner_text("#params tr").split("\n")[1:3] == ["4", "The default is 3."]
    assert page.locator("#proofs .badge").all_inner_texts() == ["proved", "broken"]
    assert "bounded\nnever: attempts > max_attempts" in page.inner_text("#proofs")
    assert '"event": "failed"' in page.text_content("#proofs pre")
    page.press("#findings button", "Enter")
    assert page.inner_text("#path") == "island"


def test_the_diagram_zooms_moves_and_follows_a_dark_theme(review):
    page = review(PLAYER)
    box = state(page, "off").bounding_box
    fitted = box()["width"]
    page.press("main", "+")
    assert box()["width"] == pytest.approx(fitted * 1.25, rel=0.02)
    page.mouse.move(400, 300)
    page.mouse.wheel(0, -600)
    page.wait_for_function("document.querySelector('main').scrollTop > 100")
    assert box()["width"] > 3 * fitted
    top = box()["y"]
    page.mouse.down()
    page.mouse.move(400, 350, steps=2)
    page.mouse.up()
    assert box()["y"] == pytest.approx(top + 50, abs=2)
    assert not page.is_visible("#chosen")
    page.click("#zoom-fit")
    assert box()["width"] <= fitted + 1

    red = "g => +getComputedStyle(g.querySelector('path')).fill.match(/\\d+/)[0]"
    assert state(page, "off").evaluate(red) > 200
    page.emulate_media(color_scheme="dark")
    assert state(page, "off").evaluate(red) < 60


def test_each_step_is_lit_up_and_explained(review):
    page = review(RETRY, "--no-proofs", rows=RETRY_ROWS)
    assert page.locator("#proofs .badge").all_inner_texts() == ["not tried"]
    page.focus("#slider")
    seen = []
    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowRight", "End", "Home", "ArrowRight"):
        page.keyboard.press(key)
        seen.append((*lit(page), page.inner_text("#event"), page.inner_text("#context td")))
    assert seen[:5] == [
        ("idle", "start", "0"),
        ("trying", "start", "1"),
        ("waiting", "failed", "1"),
        ("trying", "timer", "2"),
        ("finished", "succeeded", "2"),
    ]
    assert "".join(page.locator("svg:visible .taken text").all_text_contents()) == "start"
    assert page.inner_text("#emitted") == "attempt"
    fill = "g => getComputedStyle(g.querySelector('path')).fill"
    assert state(page, "trying").evaluate(fill) != state(page, "idle").evaluate(fill)
    page.press("#next-change", "Space")
    assert page.inner_text("#position") == "step 2 of 4, at 1s, line 2"
    assert page.inner_text("#taken").endswith("attempts < max_attempts\n1 < 3")
    page.check("#counted")
    assert lit(page) == ["waiting"]
    assert "(never)" in state(page, "gave_up").text_content()
    page.set_viewport_size({"width": 1280, "height": 400})
    state(page, "trying").press("Enter")
    assert page.locator("#event").bounding_box()["y"] < page.locator("aside").bounding_box()["y"]
    page.press("#slider", "Home")
    assert page.locator("#event").bounding_box()["y"] > page.locator("aside").bounding_box()["y"]


def test_what_a_replay_leaves_out_is_said_and_what_is_cut_opens(review, write, monkeypatch):
    monkeypatch.setattr(recording, "MOST_STEPS", 3)
    words = [f"word{n}" for n in range(60)]
    child = f"""
        params: {{words: {words}}}
        states:
          a: {{on: {{say: [{{if: event.word not in words, to: a}}, {{to: b}}]}}}}
          b:
    """
    write(child, "child.yaml")
    rows = [{"who": "ann"}, {"word": "word7"}, {"t": "never"}, {"word": "x"}]
    rows = "\n".join(json.dumps({"who": "bob", "event": "say", "word": "?"} | row) for row in rows)
    rows = rows.replace('"ann", "event": "say", "word": "?"', '"ann", "t": 1')
    options = ("--all-fields", "--by", "who", "--keep-going", "--set", "child.words.59=last")
    page = review("states: {job: {invoke: child}}", *options, rows=rows)
    assert "first 3 steps. The counts include 1 more." in page.inner_text("#caveats")
    assert "Skipped 1 bad row of the trace.line 3: " in page.text_content("#caveats")
    assert 'words[59]: "word59" -> "last"' in page.inner_text("#params")

    page.select_option("#run", "bob")
    page.click("#forward")
    assert sorted(lit(page)) == ["job", "job/", "job/b"]
    assert (page.inner_text("#left"), page.inner_text("#entered")) == ("job.a", "job.b")
    page.click("text=Not taken (1)")
    assert '"word7" not in ["word0", ' in page.inner_text("#refused")
    for place in ("#refused", "#params"):
        assert '"word58", "last"]' not in page.inner_text(place)
        page.press(f"{place} .value summary", "Enter")
        assert '"word58", "last"]' in page.inner_text(place)


PLANT = """
    type: parallel
    states:
      sensors:
        type: parallel
        states:
          gauge:
            each: [heat, damp]
            states:
              quiet: {on: {read: {if: 'event[gauge.name] > 50', to: raised}}}
              raised: {entry: 'send("alarm", level=event[gauge.name])', on: {mend: quiet}}
      concern: {use: concern.yaml}
"""
CONCERN = """
    states:
      scoring:
        invoke: escalation
        on: {alarm: {do: 'send("assess", confidence=100 - event.level)'}}
"""


def test_a_reviewer_on_a_phone_is_led_into_parts_and_sees_why_the_tier_rose(review, write):
    write(CONCERN, "concern.yaml")
    rows = '{"event": "read", "heat": 0, "damp": 95}\n{"event": "mend"}\n{"event": "mend"}'
    page = review(PLANT, "--no-proofs", rows=rows, size=PHONE)
    page.click("#next-change")
    tier = "concern.scoring/RESET_CONDITION"
    assert page.input_value("#picture") == "concern.scoring"
    assert tier in lit(page)
    assert is_on_screen(page, tier)
    why, before = page.locator("#taken li").all_inner_texts()
    assert "Up at once" in why
    assert 'assess confidence=5 severity="NONE"' in why
    assert "wanted(0) > level\n4 > 0" in why
    assert "event[gauge.name] > 50\n95 > 50" in before

    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert state(page, tier).evaluate("box => box.getScreenCTM().a") > 0.99

    page.press("#slider", "End")
    assert page.input_value("#picture") == "sensors.damp"
    assert is_on_screen(page, "sensors.damp.quiet")
    state(page, "sensors.damp.raised").press("Enter")
    page.click("#next-entry")
    assert page.inner_text("#position").startswith("step 1 of 3")
    page.select_option("#picture", "sensors.damp")
    state(page, "sensors.damp").press("Enter")
    assert page.inner_text("#yaml").startswith("gauge:\n  each: [heat, damp]")
    page.keyboard.press("ArrowDown")
    assert page.locator("main").bounding_box()["y"] > -1


def test_hostile_text_stays_text_on_the_page(review):
    text = " ".join(HOSTILE)
    row = json.dumps({"event": "<b>go</b>", "text": text, "who": text})
    page = review(hostile_machine(text), "--by", "who", "--no-proofs", "--all-fields", rows=row)
    state(page, "__proto__").click()
    assert page.text_content("#emitted").endswith(text)
    page.click("#forward")
    places = ("h1", "header p", "#description", "#params p", "#proofs strong", "#run option")
    for place in (*places, "#taken li p"):
        assert page.text_content(place) == text
    assert json.dumps(text) in page.text_content("#context")
    assert page.evaluate("window.hacked") is None
    assert page.locator("img, b, i, a").count() == 0
    assert page.locator("script").count() == 2


def test_a_page_is_never_written_over_another_kind_of_file(cli, write):
    path = write(RETRY)
    status, _, err = cli("review", path, "-o", path)
    assert status == 2
    assert "end it with .html" in err


def test_arrows_to_a_frame_end_at_its_top_with_their_labels_outside(review):
    page = review(PLAYER)
    top = state(page, "on").bounding_box()["y"]
    labels = [label.bounding_box() for label in page.locator("svg text", has_text="power").all()]
    assert [label["y"] < top for label in labels] == [True, True]

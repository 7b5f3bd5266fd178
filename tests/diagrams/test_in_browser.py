"""The review page, opened from disk in a real Chromium."""

import json

import pytest
from drawn import DIAGRAMS, HOSTILE, PLAYER, RETRY, RETRY_ROWS, hostile_machine

from stepwell.diagrams.review import recording


@pytest.fixture
def review(tab, cli, write, tmp_path):
    """Opens a machine's page, which must fetch nothing and complain of nothing."""
    path, trouble = tmp_path / "page.html", []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda request: (
            request.url.startswith(path.as_uri()) or trouble.append(request.url)
        ),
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
        tab.goto("about:blank")
        tab.goto(path.as_uri())
        assert tab.evaluate(TAB_STOPS) == walked(tab)
        return tab

    yield review
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


STUCK_AGENT = DIAGRAMS.parent / "examples" / "stuck_agent.csv"
DESK, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 740}
TAB_STOPS = """() => {
    window.stops = [...document.querySelectorAll("button, select, input, summary, [tabindex='0']")]
        .filter(each => each.checkVisibility() && !each.disabled);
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
        for (const each of document.querySelectorAll("html, main, #panel")) each.scrollTo(0, 0);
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


def marked(page):
    return "".join(page.locator("#yaml mark").all_text_contents())


def test_a_state_is_chosen_by_a_click_or_with_the_keys(review):
    machine = RETRY + "      once: {never: attempts > 1}\n"
    machine = machine.replace("    promises:", "      island: {on: {start: idle}}\n    promises:")
    page = review(machine, "--set", "max_attempts=4")
    assert page.inner_text(".param").split()[:2] == ["max_attempts", "4"]
    assert page.inner_text(".param .note") == "The default is 3."
    assert not page.is_visible("#slider")

    state(page, "trying").click(position={"x": 15, "y": 8})
    assert marked(page).startswith("  # The work is done here.\n  trying:\n    description:")
    assert marked(page).endswith("- to: gave_up\n")
    assert page.inner_text("#at") == "machine.yaml:12"
    state(page, "finished").press("Space")
    assert marked(page) == "  finished: {type: final}\n"
    for key in ("ArrowUp", "Enter"):
        page.keyboard.press(key)
    above = state(page, page.inner_text("#path"))
    assert above.bounding_box()["y"] < state(page, "finished").bounding_box()["y"]
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.id") == "panel"

    page.locator("svg text", has_text="succeeded").click()
    assert (page.inner_text("#at"), marked(page).strip()) == (
        "machine.yaml:17",
        "succeeded: finished",
    )

    page.click("#tab-checks")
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
    assert not page.is_visible("#source")
    page.click("#zoom-fit")
    assert box()["width"] <= fitted + 1

    red = "g => +getComputedStyle(g.querySelector('path')).fill.match(/\\d+/)[0]"
    assert state(page, "off").evaluate(red) > 200
    page.emulate_media(color_scheme="dark")
    assert state(page, "off").evaluate(red) < 60


def test_each_step_is_lit_up_and_explained(review):
    page = review(RETRY, "--no-proofs", rows=RETRY_ROWS)
    assert page.locator("#proofs .badge").all_text_contents() == ["not tried"]
    page.focus("#slider")
    seen = []
    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowRight", "End", "Home", "ArrowRight"):
        page.keyboard.press(key)
        seen.append((*lit(page), page.inner_text("#event"), page.inner_text("#context dd")))
    assert seen[:5] == [
        ("idle", "start", "0"),
        ("trying", "start", "1"),
        ("waiting", "failed", "1"),
        ("trying", "timer", "2"),
        ("finished", "succeeded", "2"),
    ]
    assert {*page.locator("svg .taken text").all_text_contents()} == {"start"}
    assert page.inner_text("#emitted") == "attempt"
    fill = "g => getComputedStyle(g.querySelector('path')).fill"
    assert state(page, "trying").evaluate(fill) != state(page, "idle").evaluate(fill)
    page.press("#next-change", "Space")
    assert page.inner_text("#position") == "step 2 of 4, at 1s, line 2"
    assert page.inner_text("#taken").endswith("attempts < max_attempts\n1 < 3")
    page.check("#counted")
    assert lit(page) == ["waiting"]
    assert "(never)" in state(page, "gave_up").text_content()

    for key in ("ArrowRight", "ArrowLeft"):
        state(page, "trying").press("Enter")
        assert not page.is_visible("#lead")
        page.press("#slider", key)
        assert page.is_visible("#lead")

    assert page.locator(".strip.states div").all_inner_texts()[:3] == [
        "trying",
        "waiting",
        "trying",
    ]
    page.locator(".strip.states div").nth(2).click()
    assert page.inner_text("#position") == "step 3 of 4, at 3s"
    page.wait_for_url("**step=3")
    page.goto("about:blank")
    page.go_back()
    assert (page.input_value("#slider"), page.inner_text("#event")) == ("3", "timer")


def test_next_change_stops_at_a_state_that_is_entered_again_but_not_at_a_heartbeat(review):
    machine = """
        type: parallel
        states:
          pulse: {states: {beating: {after: {1s: beating}}}}
          help: {states: {trying: {on: {failed: {to: trying, description: Try once more.}}}}}
    """
    page = review(machine, rows='{"t": 30.5, "event": "failed"}\n{"t": 60}')
    page.click("#next-change")
    assert page.inner_text("#position") == "step 31 of 61, at 30.5s, line 1"
    assert page.inner_text("#lead") == "Try once more."


def test_what_a_replay_leaves_out_is_said_and_what_is_cut_opens(review, write, monkeypatch):
    monkeypatch.setattr(recording, "MOST_STEPS", 3)
    words = [f"word{n}" for n in range(60)]
    child = f"""
        params: {{words: {words}}}
        context: {{stock: {{apples: {{kept: a cellar, n: 12}}, pears: {{kept: a loft, n: 345}}}}}}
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
    assert "first 3 steps. The timeline and the counts include 1 more." in page.inner_text(
        "#caveats"
    )
    assert "Skipped 1 bad row" in page.inner_text("#caveats")
    assert "line 3: " in page.text_content("#caveats")

    page.select_option("#run", "recording bob")
    page.click("#forward")
    assert sorted(lit(page)) == ["job", "job/b"]
    assert (page.inner_text("#left"), page.inner_text("#entered")) == ("job.a", "job.b")
    assert page.locator("#context tr").last.inner_text() == 'pears\t"a loft"\t345'
    page.click("text=Not taken (1)")
    assert '"word7" not in ["word0", ' in page.inner_text("#refused")
    for tab, place in (("step", "#refused"), ("params", "#params")):
        page.click(f"#tab-{tab}")
        assert "word58" not in page.inner_text(place)
        start = page.inner_text(f"{place} .value summary")
        page.press(f"{place} .value summary", "Enter")
        assert "word58" in page.inner_text(place)
        assert start not in page.inner_text(place)
    assert '"word59" -> "last"' in page.inner_text("#params")


def test_a_reviewer_on_a_phone_is_led_through_the_watchdog(review):
    page = review("watchdog", "--no-proofs", "--trace", STUCK_AGENT, size=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.locator(".strip.emits div", has_text="no_headway").first.click(position={"x": 1, "y": 5})
    assert page.inner_text("#lead").startswith("No headway for ")
    assert page.input_value("#picture") == "escalation"
    [tier] = lit(page)
    assert tier != "escalation.NONE"
    assert is_on_screen(page, tier)
    assert state(page, tier).evaluate("box => box.getScreenCTM().a") > 0.99

    step = page.inner_text("#position")
    page.click("#up")
    assert "no_headway raised" in page.locator(".pill").all_text_contents()
    state(page, "anomalies").click()
    assert page.input_value("#picture") == "anomalies"
    fill = "g => getComputedStyle(g.querySelector('polygon')).fill"
    raised, quiet = (state(page, f"anomalies.{rule}") for rule in ("no_headway", "duration"))
    assert raised.evaluate(fill) != quiet.evaluate(fill)
    page.go_back()
    page.wait_for_function("picture.value === '/'")
    assert page.inner_text("#position") == step

    page.click("#tab-source")
    page.evaluate("scrollTo(0, 9999)")
    page.click("#open")
    assert page.input_value("#picture") == "anomalies"
    assert page.locator("main").bounding_box()["y"] > -1

    page.click("#up")
    page.locator("svg text", has_text="measured").first.click()
    assert " on measured" in page.inner_text("#path")
    assert page.locator("#yaml mark").first.bounding_box()["y"] < PHONE["height"]


def test_hostile_text_stays_text_on_the_page(review):
    text = " ".join(HOSTILE)
    row = json.dumps({"event": "<b>go</b>", "text": text, "who": text})
    page = review(hostile_machine(text), "--by", "who", "--no-proofs", "--all-fields", rows=row)
    state(page, "__proto__").press("Enter")
    assert page.text_content("#emitted").endswith(text)
    page.click("#forward")
    places = ("h1", "header p", "#description", "#params p", "#proofs strong")
    for place in (*places, "#taken li:last-child button span"):
        assert page.text_content(place) == text, place
    assert page.text_content("#run option").endswith(text)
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

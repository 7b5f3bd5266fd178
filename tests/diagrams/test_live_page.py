"""`stepwell review --serve`, as a process of its own, in a real Chromium."""

import signal
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from drawn import RETRY, RETRY_ROWS

import stepwell
from stepwell.store import Store

pytest.importorskip("werkzeug")
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)

SECRET = "zqxj zqxj 7319"


@pytest.fixture
def serve(browser, tmp_path):
    """Opens the live page, which must complain of nothing. Ctrl-C must end its server quietly."""
    page, trouble, servers = browser.new_page(), [], []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))

    def serve(*arguments):
        command = [sys.executable, "-m", "stepwell", "review", *map(str, arguments), "--serve"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        servers.append(subprocess.Popen(command, cwd=tmp_path, **pipes))
        page.goto(servers[0].stdout.readline().split()[-1])
        return page

    yield serve
    page.close()
    for server in servers:
        server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate()[1]
        assert server.returncode == 0
    assert trouble == []


def bands(page, side):
    return page.locator(f"#{side} .strip.states div")


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def test_edits_in_files_and_on_the_page_show_their_effect_and_are_saved(serve, write):
    machine, tuning = write(RETRY), write("# Ours.\nbackoff: 2s  # not too soon\n", "mine.yaml")
    rows = write(RETRY_ROWS, "rows.jsonl")
    page = serve(machine, "--params", tuning, "--trace", rows)
    expect(bands(page, "now")).to_have_text(["trying", "waiting", "trying", "finished"])
    expect(page.locator("#proofs .badge")).to_have_text("proved")
    bands(page, "now").nth(1).click()
    page.click("#zoom-in")
    size = page.locator("main svg").evaluate("svg => svg.getScreenCTM().a")

    good = machine.read_text().replace("One try is under way", "It tries")
    machine.write_text(good)
    expect(page.locator("main")).to_contain_text("It tries")
    expect(page.locator("#effect")).to_have_text("The edit changes nothing on this recording")
    assert page.locator("main svg").evaluate("svg => svg.getScreenCTM().a") == pytest.approx(
        size, 0.01
    )
    assert page.inner_text("#position") == "step 2 of 4, at 1s, line 2"

    machine.write_text(good.replace("to: gave_up", "to: gave_op"))
    expect(page.locator("#mistake")).to_contain_text("machine.yaml:20:")
    assert "It tries" in page.inner_text("main")
    machine.write_text(good)
    expect(page.locator("#mistake")).to_be_hidden()

    enter(page, "param max_attempts", "0")
    expect(page.locator("#message")).to_have_text("'max_attempts' must be at least 1, not 0")
    enter(page, "param max_attempts", "3")
    enter(page, "param backoff", "20s")
    expect(bands(page, "now")).to_have_text(["trying", "waiting"])
    expect(bands(page, "was")).to_have_text(["trying", "waiting", "trying", "finished"])
    expect(page.locator("#effect")).to_have_text("The first difference is at 3s")
    expect(page.locator("#position")).to_have_text("step 2 of 3, at 1s, line 2")
    assert "2s " in tuning.read_text()
    page.click("text=Save in mine.yaml")
    expect(page.locator("#saving")).to_be_hidden()
    assert tuning.read_text() == "# Ours.\nbackoff: 20s  # not too soon\n"

    tuning.write_text("backoff: 5s")
    expect(page.get_by_label("param backoff")).to_have_value("5s")
    expect(bands(page, "now")).to_have_count(4)


SHOP = """
    machine: shop
    params:
      sizes: {default: {small: {most: 2}}, rows: {most: int}}
    context: {note: '', count: 0}
    events: {order: {items: int, note: {default: ''}}, pay: }
    states:
      browsing:
        on:
          order:
            if: event.items <= sizes["small"].most
            to: unpaid
            do: [note = event.note, count = event.items, 'emit("ordered", note=note)']
      unpaid: {on: {pay: paid}, after: {1min: browsing}}
      paid:
"""


def test_a_machine_is_tried_by_hand_and_with_no_file_given_none_is_written(serve, write, cli):
    machine = write(SHOP)
    page = serve(machine)
    page.click("#tab-trial")
    buttons, played = page.locator("#events button"), page.locator("#played li")
    expect(buttons).to_have_text(["order"])
    enter(page, "items", "3")
    expect(played).to_have_text(["order items=3 (not handled)"])

    page.click("#tab-params")
    enter(page, "param sizes small most", "5")
    page.click("#tab-trial")
    expect(buttons).to_have_text(["pay"])
    buttons.click()
    expect(page.locator("main .active")).to_have_attribute("data-state", "paid")
    page.click("#undo")
    page.click("text=Next timer, in 1min")
    expect(played).to_have_text(["order items=3", "wait 1min"])
    expect(page.locator("main .active")).to_have_attribute("data-state", "browsing")

    with page.expect_download() as scenario:
        enter(page, "The scenario's name", "an order lapses")
    with page.expect_download() as tuning:
        page.click("text=Download the tuning")
    assert list(machine.parent.iterdir()) == [machine]
    assert stepwell.load(machine, tuning.value.path()).params["sizes"] == {"small": {"most": 5}}
    scenario.value.save_as(path := machine.with_name(scenario.value.suggested_filename))
    assert cli("test", path)[0] == 0
    machine.write_text(machine.read_text().replace("1min", "2min"))
    assert cli("test", path)[0] == 1


def test_an_agent_is_followed_in_private_and_strangers_are_refused(serve, write, tmp_path):
    machine, path = write(SHOP), tmp_path / "runs.db"
    page = serve(machine, "--store", path)
    expect(page.locator("#caveats")).to_contain_text("there is no such file")
    with Store(path) as store:
        run = store.open("ann", stepwell.load(machine))
        expect(page.locator("main .active")).to_have_attribute("data-state", "browsing")
        run.send("order", items=2, note=SECRET)
        files = [path, path.with_name("runs.db-wal")]
        written = [file.read_bytes() for file in files]
        expect(page.locator("main .active")).to_have_attribute("data-state", "unpaid")
        assert [file.read_bytes() for file in files] == written
    assert page.locator("#context dd").all_text_contents() == ["(left out)", "2"]

    address = urlsplit(page.url)
    assert address.hostname == "127.0.0.1"

    def answer(method, target, **headers):
        with closing(HTTPConnection(address.netloc)) as connection:
            connection.request(method, target, '{"do": "discard"}' * (method == "POST"), headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    status, news = answer("GET", f"/news?{address.query}")
    assert (status, "ordered note=(left out)" in news, "zqxj" in news) == (200, True, False)
    as_json = {"Content-Type": "application/json"}
    assert answer("POST", f"/ask?{address.query}", **as_json)[0] == 200
    for method, target in (("GET", "/"), ("GET", "/news"), ("POST", "/ask")):
        assert answer(method, target, **as_json)[0] == 403
        assert answer(method, f"{target}?token=%C3%A9", **as_json)[0] == 403
        for name, value in (
            ("Host", "shop.example"),
            ("Origin", "http://shop.example"),
            ("Origin", "http://127.0.0.1"),
            ("Sec-Fetch-Site", "cross-site"),
        ):
            assert answer(method, f"{target}?{address.query}", **as_json, **{name: value})[0] == 403

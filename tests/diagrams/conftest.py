import shutil

import pytest


@pytest.fixture(scope="module")
def browser(need):
    need("chromium", "dot")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_context(offline=True).new_page()


@pytest.fixture
def draw(cli, write):
    def draw(text, *options):
        status, out, err = cli("diagram", write(text), *options)
        assert status == 0, err
        return out

    return draw

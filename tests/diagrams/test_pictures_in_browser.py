"""How pictures are laid out, as a real Chromium measures them."""

import pytest
from drawn import DIAGRAMS

from stepwell.language.shipped import shipped_names

COLLISIONS = """() => {
    const texts = [...document.querySelectorAll("text")].map(t => [t.textContent, t.getBBox()]);
    const inside = (x, y, b) =>
        x > b.x + 1 && x < b.x + b.width - 1 && y > b.y + 3 && y < b.y + b.height - 3;
    const found = texts.flatMap(([one, a], n) => texts.slice(0, n).filter(([, b]) =>
        a.x + 1 < b.x + b.width && b.x + 1 < a.x + a.width
        && a.y + 6 < b.y + b.height && b.y + 6 < a.y + a.height).map(([other]) => [one, other]));
    for (const line of document.querySelectorAll(".edge > path")) {
        for (let at = 0, end = line.getTotalLength(); at < end; at += 5) {
            const {x, y} = line.getPointAtLength(at);
            const crossed = texts.filter(([, b]) => inside(x, y, b));
            found.push(...crossed.map(([text]) => [line.parentNode.id, text]));
        }
    }
    return found;
}"""


NESTED = """
    states:
      working:
        description: It holds two steps.
        on: {fail: failed, pause: paused, spend: {if: event.tokens > 100000, to: broke}}
        states:
          plan: {on: {submit: verify}}
          verify: {on: {pass: shipped, doubt: paused, redo: plan}}
          resume: {type: history}
      paused: {on: {approve: resume}, after: {10min: failed}}
      shipped:
      broke:
      failed:
"""


def test_a_label_lies_on_its_arrow_and_a_parent_s_arrow_starts_on_its_border(tab, draw, tmp_path):
    draw(NESTED, "-o", picture := tmp_path / "picture.svg")
    tab.goto(picture.as_uri())
    assert tab.evaluate(COLLISIONS) == []

    def box(name, part):
        found = tab.locator(f'[id="{name}"] > {part}').first.bounding_box()
        return found["x"], found["y"], found["x"] + found["width"], found["y"] + found["height"]

    def gap(a, b):
        return max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3])

    for head in ("failed", "paused", "broke"):
        arrow = f"arrow:working:{head}"
        start, label = box(f"{arrow}:lead", "ellipse"), box(f"{arrow}:label", "polygon")
        assert abs(gap(start, box("box:working", "path"))) < 6
        assert gap(start, box("box:working.verify", "path")) > 20
        assert max(gap(label, box(leg, "path")) for leg in (arrow, f"{arrow}:lead")) < 2


@pytest.mark.parametrize("name", shipped_names())
def test_a_shipped_machine_fits_a_readme_and_nothing_runs_through_its_text(tab, name):
    parts = DIAGRAMS.glob(f"{name}/*.svg")
    for picture in (*parts, DIAGRAMS / f"{name}.svg"):
        tab.goto(picture.as_uri())
        assert tab.evaluate(COLLISIONS) == [], picture
    # At 850 pixels, its 11-point text is then at least 9 pixels high.
    assert tab.evaluate("document.documentElement.viewBox.baseVal.width") <= 850 * 11 / 9


def test_a_shipped_picture_has_its_own_background_and_follows_a_dark_theme(tab):
    tab.goto((DIAGRAMS / "st.svg").as_uri())
    reds = """() => ["polygon", "text"].map(name =>
        +getComputedStyle(document.querySelector(name)).fill.match(/\\d+/)[0] > 128)"""
    for theme, is_light in (("dark", False), ("light", True)):
        tab.emulate_media(color_scheme=theme)
        assert tab.evaluate(reds) == [is_light, not is_light]

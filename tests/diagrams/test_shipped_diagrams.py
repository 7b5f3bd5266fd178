import re
from runpy import run_path

import pytest
from drawn import DIAGRAMS

from stepwell.language.shipped import shipped_names

ADVICE = "run: uv run python diagrams/regenerate.py"
REGENERATE = run_path(str(DIAGRAMS / "regenerate.py"))


@pytest.mark.parametrize("name", shipped_names())
def test_a_machine_and_each_of_its_parts_has_one_picture_that_is_current(name):
    figures = dict(REGENERATE["figures"](name))
    assert {*DIAGRAMS.glob(f"{name}.*"), *DIAGRAMS.glob(f"{name}/*")} == figures.keys(), ADVICE
    for path, figure in figures.items():
        svg = path.read_text(encoding="utf-8")
        assert REGENERATE["source_line"](figure) in svg, ADVICE
        assert "`" not in svg, "a picture shows markup as it is written"
        prose = [
            line.text
            for item in (*figure.boxes.values(), *figure.arrows)
            for line in item.lines
            if line.role == "description"
        ]
        assert not [text for text in prose if re.search(r"[{}]|…$", text)], "unknown name, or cut"


def test_there_are_no_pictures_of_other_machines():
    found = {path.name.partition(".")[0] for path in DIAGRAMS.glob("*.*") if path.suffix != ".py"}
    assert found == set(shipped_names())

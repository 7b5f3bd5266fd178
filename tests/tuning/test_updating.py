import pytest

import stepwell
from stepwell.errors import FileError
from stepwell.tuning.updating import updated_tuning

PART = "params: {most: 3, least: 1}"
MACHINE = """
params:
  pause: 1s
  tags: {default: [a], adds_up: true}
  steps: [1, 2]
  gears:
    default: {low: {top: 20}, high: {top: 200}}
    rows: {top: int, step: {default: 2}}
states: {tally: {use: part.yaml}}
"""


@pytest.fixture
def base(write):
    write(PART, "part.yaml")
    return stepwell.load(write(MACHINE))


@pytest.mark.parametrize(
    ("text", "change", "edited"),
    [
        ("# mine\npause: 2s    # why\n", {"pause": 90}, "# mine\npause: 1min30s  # why\n"),
        ("# mine", {"tally.most": 4}, "# mine\ntally.most: 4\n"),
        ("pause: 2s\r\n", {"gears.low.top": 9}, "pause: 2s\r\ngears: {low: {top: 9}}\r\n"),
        ("tally:\n  most: 4 # m\n", {"tally.least": 2}, "tally:\n  most: 4 # m\n  least: 2\n"),
        ("gears.low.top: 5 # t\n", {"gears.low.top": 6}, "gears.low.top: 6 # t\n"),
        ("gears: {low: [5]}\n", {"gears.low.top": 6}, "gears: {low: {top: 6, step: 2}}\n"),
        (
            "gears:\n  low: {top: 5}\n",
            {"gears.high": None},
            "gears:\n  low: {top: 5}\n  high: null\n",
        ),
        ("pause: 2s # p\ngears:\n  mid: {top: 5}\n", {"gears.mid": None}, "pause: 2s # p\n"),
        ("gears:\n  low:\n    top: 5\n", {"gears.low": None}, "gears:\n  low:\n      null\n"),
        ("steps:\n- 5 # first\n", {"steps": [5, 6]}, "steps:\n- 5 # first\n- 6\n"),
        ("tags: [b]\n", {"tags": ["c"]}, "tags: [b, c]\n"),
        ("tags: [b]\n", {"tags": None}, "tags: null\n"),
        ("params: {pause: 2s}\n", {"pause": 3}, "params: {pause: 3s}\n"),
    ],
)
def test_a_value_changes_where_it_is_written(base, tmp_path, text, change, edited):
    (path := tmp_path / "mine.yaml").write_bytes(text.encode())
    assert updated_tuning(path, base, base.retuned(path).retuned(change)).decode() == edited


def test_a_file_need_not_exist_yet(base, tmp_path):
    wanted = base.retuned({"pause": 5, "tally.most": 4})
    assert updated_tuning(tmp_path / "new.yaml", base, wanted) == b"pause: 5s\ntally.most: 4\n"


def test_an_edit_that_an_anchor_would_carry_elsewhere_is_refused(base, write):
    path = write("tally: {most: &n 4, least: *n}", "mine.yaml")
    with pytest.raises(FileError, match="by hand"):
        updated_tuning(path, base, base.retuned(path).retuned({"tally.most": 5}))


def test_a_param_is_changed_under_the_former_name_that_the_file_has(load, write):
    base = load("{params: {pause: 1s}, formerly: {params: {gap: pause}}, states: {a: }}")
    path = write("gap: 2s", "mine.yaml")
    assert updated_tuning(path, base, base.retuned({"pause": 3})) == b"gap: 3s"

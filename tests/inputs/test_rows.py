import json
import os
import threading
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell.errors import FileError
from stepwell.inputs.rows import BadRow, cells, open_rows, source
from stepwell.inputs.rows.times import Stamp, Times

EXPECTED = ("t", "event", "direction", "pct")
CSV = "direction,pct\nup,70\ndown,5\n"
CELLS = [{"direction": "up", "pct": "70"}, {"direction": "down", "pct": "5"}]
ROWS = [{"direction": "up", "pct": 70}, {"direction": "down", "pct": 5}]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


@pytest.fixture(params=["file", "pipe"])
def read(request, tmp_path):
    """Reads text or bytes, from a file and from a pipe, as (line, row) pairs."""

    def read(content):
        data = content.encode() if isinstance(content, str) else content
        path = tmp_path / "input"
        path.unlink(missing_ok=True)
        if request.param == "file":
            path.write_bytes(data)
        else:
            os.mkfifo(path)
            threading.Thread(target=path.write_bytes, args=[data], daemon=True).start()
        with open_rows(path, EXPECTED) as rows:
            return list(rows)

    return read


def only_rows(numbered):
    return [row for _, row in numbered]


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.rstrip(),
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        CSV.replace(",", ";"),
        CSV.replace(",", "\t"),
        CSV.replace(",", " , "),
        CSV.replace("\n", ",\n"),
        "sep=;\n" + CSV.replace(",", ";"),
        "sep=~\n" + CSV.replace(",", "~"),
        "Blocks of Tuesday, morning\nEvent,Spring cup\n\n" + CSV,
        "[Report]\n" + CSV,
        "# direction, pct\n" + CSV,
        "# " + CSV,
        f"```csv\n{CSV}```\n",
        "direction,pct\n\nup,70\n  \n,\ndirection,pct\ndown,5\n,\n",
        '"direction","pct"\n"up", "70"\n"down","5"\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert only_rows(read(text)) == CELLS


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        LINES.replace("\n", "\r\n\r\n"),
        LINES.replace("\n", ",\n"),
        LINES.replace("\n", "\n\ufeff"),
        f"// event, t\n```json\n{LINES}```",
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        json.dumps(ROWS)[:-1] + ",]",
        "```json\n[\n  # first\n" + LINES.replace("\n", ",\n") + "]\n```",
        "".join(json.dumps(row, indent=2) + "\n" for row in ROWS),
        json.dumps({"rows": ROWS}),
        json.dumps({"t": 5, "data": {"tags": ["a"], "rows": ROWS}}, indent=1),
        json.dumps({"trades": [{"pct": 1}], "sizes": [1], "blocks": ROWS, "none": []}),
        '{"rows": [\n' + LINES.replace("\n", ",\n", 1) + "]}",
    ],
)
def test_json_reads_the_same_in_every_shape(read, text):
    assert only_rows(read(text)) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_byte_order_marks_and_wide_encodings_are_read(read, encoding):
    assert only_rows(read(CSV.encode(encoding))) == CELLS
    assert only_rows(read(LINES.encode(encoding))) == ROWS


@pytest.mark.parametrize("text", ["", "\n \n", "[]", '{"rows": []}', "direction,pct\n", "\ufeff"])
def test_an_empty_input_has_no_rows(read, text):
    assert read(text) == []


@pytest.mark.parametrize(
    "row", [{"event": "plan", "steps": [{"t": 1, "pct": 2}]}, {**ROWS[0], "earlier": ROWS}]
)
def test_a_row_that_holds_a_list_is_still_a_row(read, row):
    assert read(json.dumps(row)) == [(1, row)]


def test_a_list_is_read_as_python_writes_it(read):
    rows = [{"pct": float("inf"), "event": "\U0001f600"}, {"pct": 10**30}]
    assert only_rows(read(json.dumps({"mean": float("nan"), "rows": rows}))) == rows


def test_a_list_on_one_long_line_has_no_remarks_in_it(read):
    rows = [{"event": "#" * 3 * source.CHUNK}, {"t": 3}]
    assert read(json.dumps(rows)) == [(1, row) for row in rows]


def test_rows_know_their_lines(read):
    assert [n for n, _ in read('Title\n\nt,event\n1,"a\nb"\n\n2,c\n')] == [4, 7]
    assert [n for n, _ in read("\n" + LINES.replace("\n", "\n\n"))] == [2, 4]
    assert [n for n, _ in read("\n" + json.dumps({"rows": ROWS}, indent=1))] == [4, 8]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ('{"t": 1}\n{"t": \n{"t": 3}\n', 2, "ends too soon"),
        ('{"t": \n{"t": 3}\n', 1, "ends too soon"),
        ('starting up\n{"t": 3}\n', 1, "expected a JSON object"),
        ('{"t": 1}\n[1]\n{"t": 3}\n', 2, "must be a JSON object"),
        ('{"t": 1}\n{"t": 2} {"t": 2}\n{"t": 3}\n', 2, "a line of its own"),
        pytest.param(
            '{"t": 1}\n' + "[" * 500_000 + '\n{"t": 3}\n', 2, "nested too deeply", id="deep"
        ),
        (b'{"t": 1}\n{"event": "caf\xe9"}\n{"t": 3}\n', 2, "not UTF-8"),
        (b"t,event\n1,caf\xe9\n3\n", 2, "not UTF-8"),
        ("t,pct\n1,2,5\n3\n", 2, "3 cells"),
        ('t,event\n1,"a"b\n3\n', 2, "closing quote"),
        ('[{"t": 1},\n7,\n{"t": 3}]', 2, "must be a JSON object"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_row_names_its_cause_and_spares_the_next(read, content, line, cause):
    rows = read(content)
    [(number, bad)] = [pair for pair in rows if isinstance(pair[1], BadRow)]
    assert number == line
    assert cause in str(bad)
    assert int(rows[-1][1]["t"]) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps({"train": ROWS, "test": ROWS}), "which list has the rows: train, test"),
        ('[\n{"t": 1},\n{"t" 2}]', ":3:1: broken JSON: a comma or a colon is missing"),
        ("[\n// a remark\n{'t': 1}]", ":3:1: broken JSON: invalid JSON character"),
        ('[\n{"t": 1},\n{"t": 2, "at": [1 234]}]', ":3:1: broken JSON: a comma or a colon"),
        ('[\n{"t": 1},\n{"t": 2, "at": [1,,3]}]', ":3:1: broken JSON: a value is missing"),
        ('[\n{"t": 1},\n{"t": 2}}', ":3:1: broken JSON: expecting value, comma or ], got }$"),
        ('[\n{"event": "cut \\ud83d"}]', ":2:1: broken JSON: unpaired UTF-16 surrogate$"),
        (b'[{"t": 3},\n{"event": "caf\xe9"}]', ":2:1: this line is not UTF-8"),
        ('[{"t": 1},\n{"t": ' + "[" * 2000, ":2:1: this row is nested too deeply"),
        ('{"rows": [\n{"t": 1},\n', "ends too soon"),
        ('[\n{"event": "caf\\u00', "ends too soon"),
        ("t,pct,pct\n1,2,3\n", "two columns are named 'pct'"),
        (b"PK\x03\x04...", "workbook"),
        (b"SQLite format 3\0...", "stepwell journal"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_unusable_input_is_refused_with_the_cause(read, content, message):
    with pytest.raises(FileError, match=message):
        read(content)


def test_a_file_with_no_header_is_told_which_columns_are_expected(tmp_path):
    (tmp_path / "a.csv").write_text("up,70\ndown,5\n")
    with (
        pytest.raises(FileError, match=r"a\.csv:1:1: .* t, event, direction, pct"),
        open_rows(tmp_path / "a.csv", EXPECTED) as rows,
    ):
        list(rows)


@pytest.mark.parametrize("start", ['[{"event": "', 't,event\n1,"'])
def test_a_row_that_never_closes_is_refused(tmp_path, start):
    filler = "x" * 1000 + "\n" * start.startswith("t")
    (tmp_path / "a").write_text(start + filler * (5 * source.MAX_ROW // 2000))
    with pytest.raises(FileError, match="limit of 16 MB"), open_rows(tmp_path / "a") as rows:
        list(rows)


@pytest.mark.parametrize(
    ("start", "row"), [('{"event": "a"}\n', '{"event": "%s"}\n'), ("event\na\n", "%s\n")]
)
@pytest.mark.parametrize("excess", [1, 500_000])
def test_a_line_past_the_limit_is_one_bad_row(tmp_path, start, row, excess):
    long, too_long = "x" * 1_000_000, "x" * (source.MAX_ROW + excess)
    (tmp_path / "a").write_text(start + row % too_long + row % long)
    with open_rows(tmp_path / "a") as rows:
        _, (line, bad), last = rows
    assert "limit of 16 MB" in str(bad)
    assert last == (line + 1, {"event": long})


def test_a_document_survives_being_cut_anywhere(tmp_path, monkeypatch):
    rows = [{"t": 1.25e3, "event": 'é"\\', "pct": [True, None, -7]}] * 3
    document = {"total": -12.5e10, "flag": False, "rows": rows}
    (tmp_path / "a").write_text("// x\n" + json.dumps(document, indent=1), encoding="utf-16")
    for size in range(2, 12):
        monkeypatch.setattr(source, "CHUNK", size)
        with open_rows(tmp_path / "a") as found:
            assert only_rows(found) == rows


@pytest.mark.parametrize(
    ("start", "row", "end"),
    [("", '{"event": "%s"}\n', ""), ("event\n", "%s\n", ""), ('{"a": [', '{"event": "%s"},', "]}")],
)
def test_memory_does_not_grow_with_the_input(tmp_path, start, row, end):
    (tmp_path / "a").write_text(start + row % ("x" * 2000) * 4000 + end)
    tracemalloc.start()
    with open_rows(tmp_path / "a") as rows:
        count = sum(1 for _ in rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 4000
    assert peak < 2_000_000


FRAGMENTS = [*'{}[]",:;\n\r\t #\0', "t", '"t"', "event", "1", "-", "//", "sep=", "\ufeff", "é"]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join).map(str.encode) | st.binary())
def test_any_bytes_give_rows_or_a_file_error(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any"
    path.write_bytes(content)
    try:
        with open_rows(path) as rows:
            assert all(isinstance(row, dict | BadRow) for _, row in rows)
    except FileError as error:
        assert str(error).startswith(str(path))


@pytest.mark.parametrize(
    ("text", "options", "number"),
    [
        ("70%", {}, 70),
        ("70,5 %", {}, 70.5),
        ("1e3", {}, 1000),
        ("\N{MINUS SIGN}4", {}, -4),
        ("1.234", {}, 1.234),
        ("1,234", {"decimal_comma": True}, 1.234),
        ("1,234", {"whole": True}, 1234),
        ("0,125", {}, 0.125),
        ("1,234.5", {}, 1234.5),
        ("1.234,5", {}, 1234.5),
        ("1\xa0234,5", {}, 1234.5),
        ("1,234,567", {}, 1234567),
    ],
)
def test_numbers_are_read_as_people_write_them(text, options, number):
    assert cells.read_number(text, **options) == number


@pytest.mark.parametrize(("text", "decimal_comma"), [("1,234", False), ("1.234", True)])
def test_a_number_with_two_readings_is_refused_with_both(text, decimal_comma):
    with pytest.raises(ValueError, match=r"1234 or 1\.234"):
        cells.read_number(text, decimal_comma)


@pytest.mark.parametrize("text", ["nan", "inf", "1e999", "1_000", "1,2,3", "about 5", "9" * 5000])
def test_what_is_no_finite_number_is_refused(text):
    with pytest.raises(ValueError, match="number"):
        cells.read_number(text)


@pytest.mark.parametrize(
    "text",
    [
        *["90", "90s", "1min30s", "1m 30s", "1,5 Minutes", "90000 ms", "0:01:30", "01:30.0"],
        *["PT1M30S", "P0DT0H1M30S", "0 days 00:01:30"],
    ],
)
def test_spellings_of_elapsed_time(text):
    time = Times().read(text)
    assert time == 90
    assert not isinstance(time, Stamp)


@pytest.mark.parametrize(
    "text",
    [
        "2025-12-17T18:32:00Z",
        "2025-12-17 18:32",
        "2025-12-17 18:32:00 UTC",
        "2025-12-18T00:02:00+05:30",
        "2025/12/17 18:32:00",
        "17.12.2025 18:32",
        "17/12/25 18:32",
        "12/17/2025 6:32:00 PM",
        "Wed, 17 Dec 2025 18:32:00 GMT",
        "December 17, 2025 6:32 pm",
        "Wed Dec 17 2025 19:32:00 GMT+0100",
        "17-Dec-25 18:32",
        "202512171832",
        "20251217183200.000",
    ],
)
def test_spellings_of_a_timestamp(text):
    time = Times().read(text)
    assert time == 1765996320
    assert isinstance(time, Stamp)


@pytest.mark.parametrize("text", ["P1DT2H", "1 day, 2:00:00", "1 days 02:00:00"])
def test_a_time_with_days_is_no_time_of_day(text):
    time = Times().read(text)
    assert (time, type(time)) == (26 * 3600, float)


def test_a_date_with_two_readings_is_refused_unless_an_earlier_one_settles_it():
    times = Times()
    with pytest.raises(BadRow, match="day or the month first"):
        times.read("01/02/2026")
    assert times.read("31/01/2026") + 86400 == times.read("01/02/2026")


@pytest.mark.parametrize(
    "value",
    [
        "1:30",
        "P1M",
        "2025-13-45",
        "20251345000000",
        "17 Dec 2025 18:32 CST",
        True,
        float("nan"),
        10**400,
        [],
    ],
)
def test_what_is_no_time_is_refused(value):
    with pytest.raises(BadRow, match=r"^'t' "):
        Times().read(value)


def test_the_mark_under_a_fault_allows_for_wide_characters(tmp_path):
    (tmp_path / "a").write_text('{"t": 1}\n{"event": "進む" x}', encoding="utf-8")
    with open_rows(tmp_path / "a") as rows:
        *_, text, mark = str(rows.problem(*list(rows)[1])).splitlines()
    assert mark.index("^") == text.index("x") + 2

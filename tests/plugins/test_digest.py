import json
from collections import OrderedDict, deque, namedtuple
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import combinations
from types import MappingProxyType

import pytest

from stepwell import Watchdog
from stepwell.plugins.digest import digest, plain
from stepwell.plugins.watchdog.headway import Headway

np = pytest.importorskip("numpy")


@dataclass
class Place:
    x: int
    y: int


class Room:
    def __init__(self, number):
        self.number, self.next = number, self


class NAType:
    """Like pandas' NA, it cannot be compared."""

    def __bool__(self):
        raise TypeError


def screen(dtype, corner=1):
    pixels = np.arange(900).reshape(30, 30) % 100
    pixels[15, 15] = corner
    return pixels.astype(dtype)


ALIKE = [
    [3, 3.0, np.int8(3), np.float32(3), np.array(3), Decimal("3.0"), Fraction(6, 2), 3 + 0j],
    [0.5, np.float16(0.5), np.longdouble(0.5), Decimal("0.50"), Fraction(1, 2)],
    [0, -0.0, False, np.False_],
    [[1, 0], (True, False), np.array([True, False]), [Decimal(1), False]],
    [{1: [1], "b": {1, 2}}, {True: [True], "b": {2, True}}],
    [[*range(200)], [*map(Decimal, range(200))], [*map(Fraction, range(200))], range(200)],
    [[[0.5] * 120] * 2, [[Decimal("0.5")] * 120] * 2, np.full((2, 120), 0.5 + 0j)],
    [[[1, 2]] * 60, [deque([True, 2])] * 60],
    [
        *([3, 7], (3.0, 7), deque([3, 7]), namedtuple("Pair", "x y")(3, 7), [np.int64(3), 7]),
        *(np.array([3, 7], dtype) for dtype in (np.uint8, ">i4", float, object)),
    ],
    [[7, 3]],
    [["a", "b"], np.array(["a", "b"]), np.array(["a", "b"], object), {"b", "a"}],
    [{"x": 3, "y": 7}, OrderedDict(y=7, x=3.0), MappingProxyType({"x": 3, "y": 7}), Place(3, 7)],
    [{1: "a", "b": 2, None: 3, (1, 2): 4}, {(1.0, 2): 4, None: 3, "b": 2, 1.0: "a"}],
    [{1: "a", "1": "b"}, {"1": "b", 1: "a"}],
    [{1: "c", "1": "b"}],
    [{8, 0, "a"}, frozenset(["a", 0, 8])],
    ["up", np.str_("up"), Enum("Way", {"UP": "up"}).UP],
    [b"ab", bytearray(b"ab"), memoryview(b"ab")],
    [Room(1), Room(1)],
    [Room(2)],
    [*map(screen, (np.uint8, int, np.float32, object)), screen(int).tolist(), list(screen(int))],
    [screen(int, corner=2), np.asfortranarray(screen(int, corner=2))],
    [screen(int, corner=258)],
    [screen(float) / 8, (screen(np.float32) / 8).tolist()],
    [[10**5000], (10**5000,)],
]


def test_values_have_the_same_digest_exactly_if_they_are_equal():
    groups = [{digest(value) for value in group} for group in ALIKE]
    assert [len(group) for group in groups] == [1] * len(ALIKE)
    assert all(a != b for a, b in combinations(groups, 2))


def test_any_value_has_a_plain_form():
    loop, deep = [], []
    loop.append([loop])
    for _ in range(5000):
        deep = [deep]
    odd = [
        loop,
        deep,
        object(),
        Place,
        len,
        iter([]),
        1j,
        np.datetime64(0, "s"),
        "\ud800",
        [[1]] * 300,
    ]
    for value in odd:
        assert json.loads(json.dumps(plain(value))) == plain(value)


def test_a_machine_still_gets_booleans():
    assert json.dumps(plain({"force": (True, 1.0)})) == '{"force": [true, 1]}'


def last_advice(values):
    dog = Watchdog()
    return [dog.observe("walk", progress=v, t=10 * n) for n, v in enumerate(values * 30)][29]


@pytest.mark.parametrize("group", ALIKE, ids=range(len(ALIKE)))
def test_an_agent_is_frozen_whatever_holds_its_place(group):
    assert "stays the same" in last_advice(group).anomalies[0].why


@pytest.mark.parametrize(
    "value",
    [
        *("NA", " n/a ", "#N/A", "NaN", "null", "None", "<NA>", float("nan"), Decimal("NaN")),
        *(np.float32("nan"), np.datetime64("NaT"), np.ma.masked, np.full(300, np.nan), NAType()),
        *((None, None), {"x": None, "y": float("nan")}, "(nan, nan)", "[nan nan]", "NA,NA"),
    ],
    ids=lambda value: repr(value)[:12],
)
def test_a_missing_value_is_not_a_frozen_one(value):
    assert last_advice([value]) == last_advice([None])
    assert not last_advice([value]).stuck


@pytest.mark.parametrize("value", [(None, 0), {"x": None, "y": ""}, "nana", "(nan, 3)"], ids=str)
def test_a_value_that_is_partly_there_counts(value):
    assert last_advice([value]).stuck


@pytest.mark.parametrize(
    ("value", "stored"),
    [
        *(("here", "here"), ([3, 7.5], "[3, 7.5]"), ([3.0, 7.0], "[3.0, 7.0]"), (0.0, "0.0")),
        *((True, "true"), ({"open": False}, '{"open": false}')),
    ],
)
def test_a_progress_value_in_an_old_snapshot_is_still_known(value, stored):
    headway = Headway()
    headway.see(stored, 0)
    headway.restore({k: v for k, v in headway.snapshot().items() if k != "has_old_names"})
    headway.see(value, 50)
    headway.see(value, 60)
    assert (headway.fresh(), headway.still(60)) == (1, 60)

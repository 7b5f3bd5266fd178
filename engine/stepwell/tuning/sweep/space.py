"""The tunings that a sweep may try, and the order in which a search tries them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import floor, log10, prod
from random import Random
from typing import Any

from stepwell.errors import FileError, Position, Problem, Problems
from stepwell.language.durations import Duration
from stepwell.language.nodes import Scalar, parse_yaml, to_value
from stepwell.language.nodes import Sequence as Items
from stepwell.language.nodes.tree import scalar_at
from stepwell.language.values import show
from stepwell.runtime.machine import Machine
from stepwell.runtime.origins import bound, effective_params

Candidate = dict[str, Any]  # values by name; an empty one is the tuning as it stands

MOST_TRIALS = 100_000
_RANGE = re.compile(r"([-+]?[.\d][\w.+-]*?) *\.\. *([-+]?[.\d][\w.+-]*) *(?:: *(\S+))?")
_OTHER_RANGE = re.compile(r"\d[\w.]*(?<![eE])(?: *[-:] *\d[\w.]*)+")  # 1-5 or 1:5:2, but not 1e-5
_GRID_POINTS = 5
_FINE_POINTS = 20  # at least, in a range without a step
_ROUNDS = 4
_LEADERS = 3


@dataclass(frozen=True)
class Axis:
    """`values` are all that a search may pick from; `grid` is those that a grid tries."""

    name: str
    current: Any
    values: tuple[Any, ...]
    grid: tuple[Any, ...]


def read_axes(machine: Machine, texts: Sequence[str]) -> list[Axis]:
    axes = [_axis(machine, text) for text in texts]
    names = [axis.name for axis in axes]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise FileError(Problem(f"--vary has '{twice}' twice; list all its values in one"))
    return axes


def single_changes(machine: Machine, axis: Axis) -> Iterator[tuple[Candidate, Machine]]:
    """The axis's other values, but for those that break a rule unless another param moves too."""
    for value in axis.values:
        if value != axis.current:
            with suppress(FileError):
                yield {axis.name: value}, machine.retuned({axis.name: value})


def reshaping(machine: Machine, axes: Sequence[Axis]) -> list[tuple[Candidate, Machine]]:
    """The single changes that add or remove states. Ranges are too long to try."""
    own = set(machine.chart.state_paths())
    return [
        (candidate, changed)
        for axis in axes
        if not all(isinstance(value, int | float) for value in axis.values)
        for candidate, changed in single_changes(machine, axis)
        if set(changed.chart.state_paths()) != own
    ]


def grid(axes: Sequence[Axis]) -> list[Candidate]:
    size = prod(len(axis.grid) for axis in axes)
    if size > MOST_TRIALS:
        raise FileError(Problem(f"this grid has {size:,} tunings; use fewer values, or --search"))
    current, names = tuple(axis.current for axis in axes), [axis.name for axis in axes]
    rows = product(*(axis.grid for axis in axes))
    return [dict(zip(names, row, strict=True)) for row in rows if row != current]


class Search:
    """Half of the trials are spread evenly; the rest come in rounds, ever nearer to the best.

    What it tries depends on the seed and the scores alone, so any number of workers gives the same
    result, and so does a sweep that was resumed.
    """

    def __init__(self, axes: Sequence[Axis], trials: int, seed: int) -> None:
        self._axes = axes
        self._sizes = [len(axis.values) for axis in axes]
        self._random = Random(seed)
        self._tried: set[tuple[int, ...]] = set()
        if all(axis.current in axis.values for axis in axes):
            self._tried.add(self._point({}))
        self.trials = min(trials, prod(self._sizes) - len(self._tried))

    def rounds(self, ranked: list[Candidate]) -> Iterator[list[Candidate]]:
        """The caller keeps `ranked` up to date between rounds, with the best first."""
        later = self.trials // 2
        yield self._candidates(self._spread(self.trials - later))
        for number in range(_ROUNDS):
            leaders = [self._point(candidate) for candidate in ranked if candidate][:_LEADERS]
            reach = 0.2 * 0.6**number
            count = (later + _ROUNDS - 1 - number) // _ROUNDS
            yield self._candidates([self._near(leaders, reach) for _ in range(count)])

    def _spread(self, count: int) -> list[tuple[int, ...]]:
        """A Latin hypercube: on every axis, each of `count` equal slices gets one point."""
        slices = [self._random.sample(range(count), count) for _ in self._sizes]
        columns = [
            [int((each + self._random.random()) / count * size) for each in column]
            for column, size in zip(slices, self._sizes, strict=True)
        ]
        return [self._untried([point]) for point in zip(*columns, strict=True)]

    def _near(self, leaders: list[tuple[int, ...]], reach: float) -> tuple[int, ...]:
        def neighbour() -> tuple[int, ...]:
            return tuple(
                max(0, min(size - 1, round(self._random.gauss(index, max(0.5, reach * size)))))
                for index, size in zip(self._random.choice(leaders), self._sizes, strict=True)
            )

        return self._untried(neighbour() for _ in range(20 if leaders else 0))

    def _untried(self, preferred: Iterable[tuple[int, ...]]) -> tuple[int, ...]:
        point = next((each for each in preferred if each not in self._tried), None)
        while point is None or point in self._tried:
            point = tuple(map(self._random.randrange, self._sizes))
        self._tried.add(point)
        return point

    def _point(self, candidate: Candidate) -> tuple[int, ...]:
        return tuple(a.values.index(candidate.get(a.name, a.current)) for a in self._axes)

    def _candidates(self, points: list[tuple[int, ...]]) -> list[Candidate]:
        return [
            {axis.name: axis.values[index] for axis, index in zip(self._axes, point, strict=True)}
            for point in points
        ]


def _axis(machine: Machine, text: str) -> Axis:
    """`NAME=A,B,C`, `NAME=LOW..HIGH`, `NAME=LOW..HIGH:STEP`, or a bare name for all it allows."""
    name, _, rest = (part.strip() for part in text.partition("="))
    try:
        current, declared = machine.tuning.look_up(machine.chart, name)
    except KeyError:
        machine.retuned({name: None})  # raises, with a suggestion, if it is unknown
        raise FileError(Problem(f"'{name}' is a former name; vary what has its place")) from None
    if param := effective_params(machine).get(name):
        current, declared = param.value, param.declared  # both may follow from other params

    def checked(value: Any) -> Any:
        """As the param holds it: with its type, and within its bounds."""
        tuning = machine.tuning.changed(machine.chart, {name: value}, "--vary")
        return _with_removals(current, tuning.look_up(machine.chart, name)[0])

    whole = declared.type == "int"
    if span := _RANGE.fullmatch(rest):
        low, high = (checked(scalar_at(Position("--vary"), end)) for end in span.group(1, 2))
        step = span[3] and to_value(Scalar(span[3]))
        values, points = _range(name, low, high, step, whole)
    elif isinstance(current, int | float) and _OTHER_RANGE.fullmatch(rest):
        raise _not_a_range(name)
    elif rest:
        values = points = _listed(rest)
    elif declared.choices is not None or isinstance(current, bool):
        values = points = list(declared.choices or (False, True))
    elif declared.min is not None and declared.max is not None:
        low, high = (bound(declared, each) for each in (declared.min, declared.max))
        values, points = _range(name, low, high, None, whole)
    else:
        raise FileError(Problem(f"give values to try: --vary {name}=A,B,C or {name}=LOW..HIGH"))
    return Axis(name, current, _distinct(map(checked, values)), _distinct(map(checked, points)))


def _with_removals(old: Any, new: Any) -> Any:
    """A mapping changes only the entries that it names, so it must name those that are gone."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return {key: _with_removals(old.get(key), new.get(key)) for key in old | new}


def _listed(text: str) -> list[Any]:
    problems = Problems()
    items = parse_yaml(f"[{text}]", "--vary", problems)
    if not isinstance(items, Items) or not items:
        problems.add(items.at, "list the values with commas between them")
    problems.raise_any()
    return list(items)


def _distinct(values: Iterator[Any]) -> tuple[Any, ...]:
    return tuple({show(value, None): value for value in values}.values())


def _not_a_range(name: str) -> FileError:
    return FileError(Problem(f"write the range of '{name}' as LOW..HIGH or LOW..HIGH:STEP"))


def _range(name: str, low: Any, high: Any, step: Any, whole: bool) -> tuple[list[Any], list[Any]]:
    """The values for a search, and those for a grid."""
    numbers = [low, high, 1 if step is None else step]
    if not all(isinstance(n, int | float) and abs(n) < 1e300 for n in numbers) or low >= high:
        raise _not_a_range(name)
    if step is not None and (step <= 0 or (high - low) / step > MOST_TRIALS):
        raise FileError(Problem(f"the step of '{name}' is too small; give a larger one"))

    def tidy(value: float) -> Any:
        value = round(value) if whole and step is None else round(value, 9)
        if isinstance(low, Duration):
            return Duration(value)
        return int(value) if value == int(value) else value

    stride = step or 10.0 ** floor(log10((high - low) / _FINE_POINTS))
    values = [tidy(low + n * stride) for n in range(floor((high - low) / stride + 1e-9) + 1)]
    if step:
        return values, values
    points = [tidy(low + n * (high - low) / (_GRID_POINTS - 1)) for n in range(_GRID_POINTS)]
    return [*values, high], points

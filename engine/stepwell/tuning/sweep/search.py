"""Score many tunings, rank them, and try the winner on recordings that had no say in the choice."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import islice
from math import inf, isfinite
from operator import le
from typing import Any

from stepwell.errors import FileError, Problem, StepError, StepwellError
from stepwell.language.values import show
from stepwell.tuning.scoring.measures import Digest
from stepwell.tuning.scoring.recordings import HELD_OUT_EVERY, Recording
from stepwell.tuning.sweep.job import SweepJob
from stepwell.tuning.sweep.progress import Progress
from stepwell.tuning.sweep.space import Axis, Candidate, Search, grid
from stepwell.tuning.sweep.workers import Result, Workers

FEWEST_ERRORS = "missed + false_alarms"
_QUEUED_PER_WORKER = 4


@dataclass(frozen=True)
class Goal:
    formula: str
    maximize: bool = False
    required: tuple[str, ...] = ()
    shown: tuple[str, ...] = ()


@dataclass
class Score:
    """`value` is None if there is none, and `fault` then says why."""

    value: float | None = None
    figures: dict[str, Any] = field(default_factory=dict)
    shown: dict[str, Any] = field(default_factory=dict)
    unmet: list[str] = field(default_factory=list)
    fault: str = ""
    is_timed: bool = True

    @property
    def qualifies(self) -> bool:
        return self.value is not None and not self.unmet

    @property
    def costs(self) -> tuple[float, ...]:
        """The three things that trade off against each other."""
        values = (self.figures.get(name) for name in ("false_alarms", "missed", "delay"))
        return tuple(inf if value is None else value for value in values)


@dataclass(eq=False)
class ScoredTuning:
    candidate: Candidate
    score: Score
    held_out: Score | None = None


@dataclass
class Findings:
    """The trials are ranked, the best first."""

    axes: Sequence[Axis]
    goal: Goal
    trials: list[ScoredTuning]
    tuned_on: Sequence[Recording]
    held_out: Sequence[Recording]

    @cached_property
    def current(self) -> ScoredTuning:
        return next(trial for trial in self.trials if not trial.candidate)

    @property
    def best(self) -> ScoredTuning | None:
        return self.trials[0] if self.trials[0].score.qualifies else None

    @property
    def is_labelled(self) -> bool:
        return "false_alarms" in self.current.score.figures

    def values(self, trial: ScoredTuning) -> dict[str, Any]:
        return {axis.name: trial.candidate.get(axis.name, axis.current) for axis in self.axes}

    def front(self) -> list[ScoredTuning]:
        """The trials that no other beats on false alarms, misses and delay all at once."""
        scored = [trial for trial in self.trials if "false_alarms" in trial.score.figures]
        unbeaten: set[tuple[float, ...]] = set()
        for costs in sorted({trial.score.costs for trial in scored}):
            if not any(all(map(le, other, costs)) for other in unbeaten):
                unbeaten.add(costs)
        return [trial for trial in scored if trial.score.costs in unbeaten]


def split(
    recordings: Sequence[Recording], has_runs: bool
) -> tuple[list[Recording], list[Recording]]:
    """Those to tune on and those to hold out: every third, counted back from the last."""
    if len(recordings) > 1:
        held = list(recordings[::-HELD_OUT_EVERY][::-1])
        return [recording for recording in recordings if recording not in held], held
    if has_runs:
        return [replace(recordings[0], share="most")], [replace(recordings[0], share="rest")]
    return list(recordings), []


class Sweep:
    """The job's first `tuned_on` recordings choose the winner. The others are held out."""

    def __init__(
        self,
        job: SweepJob,
        tuned_on: int,
        axes: Sequence[Axis],
        goal: Goal,
        search: Search | None,
        progress: Progress,
    ) -> None:
        self._job = job
        self._axes = axes
        self._goal = goal
        self._progress = progress
        self._parts = {"tuning": range(tuned_on), "held": range(tuned_on, len(job.recordings))}
        self._ranked: list[Candidate] = []
        rounds = [] if search else [grid(axes)]
        self._rounds = search.rounds(self._ranked) if search else iter(rounds)
        self._scores = {key: Score(**score) for key, score in progress.read().items()}
        self.size = 1 + (search.trials if search else len(rounds[0]))
        self.resumed = sum(key.startswith("tuning") for key in self._scores)

    def run(self, workers: Workers, on_trial: Callable[[], object]) -> Findings:
        trials: list[ScoredTuning] = []
        held = ["held"] if self._parts["held"] else []
        for candidates in self._rounds:
            batch = candidates if trials else [{}, *candidates]
            # The current tuning meets every recording first, so a bad one stops the sweep early.
            asked: list[tuple[str, Candidate]] = [(part, {}) for part in held if not trials]
            asked += [("tuning", candidate) for candidate in batch]
            for part in self._score_all(asked, workers):
                if part == "tuning":
                    on_trial()
            trials += [ScoredTuning(each, self._scores[_key("tuning", each)]) for each in batch]
            trials.sort(key=self._rank)
            self._ranked[:] = [trial.candidate for trial in trials]
        recordings, count = self._job.recordings, len(self._parts["tuning"])
        found = Findings(self._axes, self._goal, trials, recordings[:count], recordings[count:])
        for trial in (found.current, found.best) if held else ():
            if trial is not None:
                list(self._score_all([("held", trial.candidate)], workers))
                trial.held_out = self._scores[_key("held", trial.candidate)]
        return found

    def _rank(self, trial: ScoredTuning) -> tuple[Any, ...]:
        """Among equals, the shorter delay wins, and then the smaller change."""
        score, candidate = trial.score, trial.candidate
        value = inf if score.value is None else -score.value if self._goal.maximize else score.value
        change = sum(_distance(axis, candidate.get(axis.name, axis.current)) for axis in self._axes)
        return not score.qualifies, value, score.costs[-1], change

    def _score_all(self, asked: list[tuple[str, Candidate]], workers: Workers) -> Iterator[str]:
        """Yields each one's part once it is scored. A task is one recording, to share the load."""
        yield from [part for part, candidate in asked if _key(part, candidate) in self._scores]
        missing = [each for each in asked if _key(*each) not in self._scores]
        tasks = ((n, index) for n, (part, _) in enumerate(missing) for index in self._parts[part])
        running: dict[Future[Result], tuple[int, int]] = {}
        results: defaultdict[int, dict[int, Result]] = defaultdict(dict)
        while True:
            for number, index in islice(tasks, workers.size * _QUEUED_PER_WORKER - len(running)):
                running[workers.submit(missing[number][1], index)] = number, index
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                number, index = running.pop(future)
                part, candidate = missing[number]
                results[number][index] = result = future.result()
                if isinstance(result, StepwellError) and not candidate:
                    raise result
                if len(results[number]) == len(self._parts[part]):
                    score = self._score([r for _, r in sorted(results.pop(number).items())])
                    self._scores[_key(part, candidate)] = score
                    self._progress.add(_key(part, candidate), asdict(score))
                    yield part

    def _score(self, results: list[Result]) -> Score:
        measures, goal, digest = self._job.measures, self._goal, Digest()
        for result in results:
            if isinstance(result, StepwellError):
                return Score(fault=str(result).partition("\n")[0])
            digest.add(result)
        if not digest.rows:
            raise FileError(Problem("there are no rows to score, or none are left to hold out"))
        met = measures.answers(goal.required, digest)
        score = Score(
            figures=measures.figures(digest),
            shown=measures.answers(goal.shown, digest),
            unmet=[formula for formula in goal.required if not met[formula]],
            is_timed=digest.seconds > 0,
        )
        try:
            value = measures.answer(goal.formula, digest)
        except StepError as error:
            return replace(score, fault=error.message)
        if not isinstance(value, int | float) or not isfinite(value):
            return replace(score, fault=f"the score is {show(value, 40)}, and not a number")
        return replace(score, value=round(value, 9))


def _key(part: str, candidate: Candidate) -> str:
    return f"{part} {candidate!r}"


def _distance(axis: Axis, value: Any) -> float:
    """From the current value, as a share of the axis."""
    numbers = [axis.current, *axis.values]
    if value == axis.current or not all(isinstance(each, int | float) for each in numbers):
        return float(value != axis.current)
    return float(abs(value - axis.current) / (max(numbers) - min(numbers)))

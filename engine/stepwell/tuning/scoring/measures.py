"""What histories come to in figures: alarms against labels, and formulas over the emits."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from stepwell.errors import Position, Problems, StepError, suggest
from stepwell.language.chart import Chart
from stepwell.language.expressions import Expression
from stepwell.runtime.step import Emit
from stepwell.tuning.scoring.formulas import compile_formula, evaluate, names_read
from stepwell.tuning.scoring.labels import FIGURES, AlarmTally, tally
from stepwell.tuning.scoring.recordings import RunHistory

USUAL_GRACE = 60.0
_TOTALS = ("emitted", "seconds", "rows", "time_in")


@dataclass(frozen=True)
class Questions:
    """What the user wants to know, as typed. Each formula comes with the option that gave it."""

    formulas: tuple[tuple[str, str], ...] = ()
    alarms: tuple[str, ...] = ()  # each `NAME` or `NAME if CONDITION`
    grace: float | None = None
    labelled: bool = False


@dataclass
class Digest:
    """As little of some histories as the questions need. Digests add up."""

    seconds: float = 0.0
    rows: int = 0
    alarms: int = 0
    emitted: list[dict[str, Any]] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # of those emits
    time_in: dict[str, float] = field(default_factory=dict)
    tally: AlarmTally = field(default_factory=AlarmTally)

    def add(self, other: Digest) -> None:
        # Rows cannot be added to seconds, so `time_in` counts rows only while there is no time.
        if other.seconds and not self.seconds:
            self.time_in.clear()
        self.seconds += other.seconds
        self.rows += other.rows
        self.alarms += other.alarms
        self.emitted += other.emitted
        self.names += other.names
        for state, spent in other.time_in.items() if other.seconds or not self.seconds else ():
            self.time_in[state] = self.time_in.get(state, 0) + spent
        self.tally.add(other.tally)


class RunMeasures:
    """The questions, checked against the machines that they are about. Raises FileError."""

    def __init__(self, questions: Questions, *charts: Chart) -> None:
        self.unanswered: dict[str, str] = {}  # why, for each formula that `answers` gave None
        self._questions = questions
        self._emits: dict[str | None, set[str | None]] = {}
        for name, fields in (item for chart in charts for item in chart.emits.items()):
            self._emits.setdefault(name, set()).update(fields)
        self._states = [path for chart in charts for path in chart.state_paths(leaves=True)]
        self._alarms = [self._alarm(text) for text in questions.alarms]
        names = [*filter(None, self._emits), *_TOTALS, "alarms", *FIGURES]
        self._formulas = {
            text: self._formula(text, option, names) for option, text in questions.formulas
        }
        self._read = {name for formula in self._formulas.values() for name in names_read(formula)}

    @property
    def needs_states(self) -> bool:
        return "time_in" in self._read

    def alarms_in(self, history: RunHistory) -> list[float]:
        return [at for at, emit in history.emits() if self._is_alarm(emit)] if self._alarms else []

    def digest(self, histories: Iterable[RunHistory]) -> Digest:
        total = Digest()
        for history in histories:
            alarms = self.alarms_in(history)
            grace = self._questions.grace
            if grace is None:
                grace = USUAL_GRACE if history.is_timed else 0
            read = [e for _, e in history.emits() if {e.name, "emitted"} & self._read]
            total.add(
                Digest(
                    history.seconds,
                    history.rows,
                    len(alarms),
                    [{"t": emit.t, **emit.data} for emit in read],
                    [emit.name for emit in read],
                    history.time_in,
                    tally(alarms, history.faults, grace, history.seconds),
                )
            )
        return total

    def figures(self, digest: Digest) -> dict[str, Any]:
        """Those that need no formula."""
        alarms = {"alarms": digest.alarms} if self._alarms else {}
        return alarms | (digest.tally.figures() if self._questions.labelled else {})

    def answer(self, formula: str, digest: Digest) -> Any:
        """Raises StepError if it has no value, as when it divides by zero."""
        named = list(zip(digest.names, digest.emitted, strict=True))
        values: dict[str, Any] = {
            wanted: [data for name, data in named if name == wanted] for wanted in self._read
        }
        values |= self.figures(digest)
        values |= {"seconds": digest.seconds, "rows": digest.rows}
        values["time_in"] = dict.fromkeys(self._states, 0) | digest.time_in
        values["emitted"] = [{**data, "emit": name} for name, data in named]
        return evaluate(self._formulas[formula], values)

    def answers(self, formulas: Sequence[str], digest: Digest) -> dict[str, Any]:
        """None for a formula that has no value."""
        found = {}
        for formula in formulas:
            try:
                found[formula] = self.answer(formula, digest)
            except StepError as error:
                found[formula] = None
                self.unanswered.setdefault(formula, error.message)
        return found

    def _is_alarm(self, emit: Emit) -> bool:
        return any(
            emit.name == name and (condition is None or evaluate(condition, {}, emit.data))
            for name, condition in self._alarms
        )

    def _formula(self, text: str, option: str, names: list[str]) -> Expression:
        formula, problems = compile_formula(text, option, names), Problems()
        read = names_read(formula).difference(self._emits)
        if read.intersection(FIGURES) and not self._questions.labelled:
            problems.add(formula.at, "this needs labels beside every recording, and --alarm")
        elif "alarms" in read and not self._alarms:
            problems.add(formula.at, "say with --alarm which emits are alarms")
        fields = {"t", "emit"}.union(*self._emits.values())
        for term in formula.walk():
            if term.op != "index" or term.args[1].op != "const":
                continue
            table, key = term.args
            if table.op == "local" and None not in fields:
                _check_name(key.value, fields, "no emit has a field", formula, problems)
            elif (table.op, table.value) == ("context", "time_in"):
                _check_name(key.value, self._states, "there is no leaf state", formula, problems)
        problems.raise_any()
        return formula

    def _alarm(self, text: str) -> tuple[str, Expression | None]:
        name, _, rest = (part.strip() for part in text.partition(" if "))
        problems = Problems()
        if name not in self._emits and None not in self._emits:
            hint = suggest(name, filter(None, self._emits))
            problems.add(Position("--alarm", text=text), f"nothing emits '{name}'{hint}")
            problems.raise_any()
        if not rest:
            return name, None
        condition = compile_formula(rest, "--alarm", ())
        fields = self._emits.get(name, {None})
        for term in condition.walk():
            if term.op == "field" and None not in fields:
                _check_name(term.value, fields, f"'{name}' has no field", condition, problems)
        problems.raise_any()
        return name, condition


def _check_name(
    name: Any, known: Collection[str | None], lack: str, within: Expression, problems: Problems
) -> None:
    if isinstance(name, str) and name not in known:
        problems.add(within.at, f"{lack} '{name}'{suggest(name, sorted(filter(None, known)))}")

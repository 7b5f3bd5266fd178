"""The machine under study, and how closely an exploration follows it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from stepwell.checks.proofs.conditions import surely
from stepwell.checks.proofs.interpreting import Program
from stepwell.checks.proofs.outline import Outline
from stepwell.checks.proofs.relevance import CLOCK, Name, Relevance, reads
from stepwell.checks.proofs.samples import Samples
from stepwell.checks.proofs.slices import WHOLE, Slice, Slicer
from stepwell.checks.proofs.spelling import spells
from stepwell.language.chart import Chart
from stepwell.language.chart.addresses import outcomes, split_address
from stepwell.language.chart.model import descriptors_of
from stepwell.language.expressions import Term
from stepwell.language.expressions.generate import expression_function
from stepwell.language.expressions.terms import stands_alone
from stepwell.language.fields import EventType
from stepwell.language.params import params_of

if TYPE_CHECKING:
    from stepwell import Machine
    from stepwell.checks.proofs.evaluation import Application

_OF_THE_STEP = ("plugin", "now", "elapsed", "event", "emitted")


@dataclass(frozen=True)
class Precision:
    names: frozenset[Name]  # the values that are kept from one step to the next
    slice: Slice = WHOLE
    patience: int | None = None  # a number that takes more values than this becomes a range
    is_coarse: bool = False  # plugins' results, and the fields that are not named, are unknown
    is_timed: bool = True  # or else a timer may fire at any time, or never
    is_search: bool = False  # what cannot be solved for is sampled, to find a run
    samples_floats: bool = False  # or else a search takes them for real numbers
    is_lenient: bool = False  # what decides nothing is taken not to fail, to find a cycle
    merges: bool = True  # a set of states that lies within a known one is not explored again

    def __post_init__(self) -> None:
        """The slice says which states are followed, so promises about several share a graph."""
        object.__setattr__(self, "names", frozenset(n for n in self.names if n[0] != "active"))

    @cached_property
    def emits(self) -> set[str | None]:
        return {name for op, name in self.names if op == "emitted"}

    @property
    def has_clock(self) -> bool:
        return self.is_timed or not self.names.isdisjoint(CLOCK)


class Compiled:
    """A term that needs nothing but the params, context, fields and states that it reads."""

    def __init__(self, term: Term) -> None:
        self._term = term
        self.names = {name for name in reads([term]) if name[0] != "local"}
        self.spells = any(map(spells, term.walk()))

    @cached_property
    def function(self) -> Callable[[Any], Any]:
        return expression_function(self._term, folding=True)


class Subject:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.program = Program(machine)
        self.chart = self.program.chart
        for promise in self.chart.promises:
            if promise.expression:
                promise.expression.term = surely(promise.expression.term)
        self.choices: dict[int, tuple[Any, ...]] = {}  # by the id of one of the chart's fields
        self.applications: dict[int, Application] = {}  # by the id of a term
        self._by_identity: dict[int, tuple[Term, Compiled | None]] = {}
        self._by_meaning: dict[Hashable, Compiled] = {}
        charts: dict[Chart, list[dict[str, Any]]] = {}
        for prefix, chart in self.chart.family():
            params = params_of(chart, {}, self.program.tuned.get(prefix, {}))
            charts.setdefault(chart, []).append(params)
        self.charts = list(charts)
        self.relevance = Relevance(charts)
        self.outline = Outline(self.chart, charts[self.chart][0])
        self.slicer = Slicer(self.chart, charts[self.chart][0], self.relevance)
        self.is_open = self.chart.events is None
        self.goals = frozenset(promise.state for promise in self.chart.promises if promise.state)
        transitions = [transition for chart in charts for transition in chart.transitions]
        self.handles_errors = any("error" in transition.events for transition in transitions)
        self.has_holds = any(transition.hold for transition in transitions)

    def compiled(self, term: Term) -> Compiled | None:
        """One object for all terms of one meaning. None for a term that needs more."""
        if id(term) not in self._by_identity:
            meaning = term.form() if stands_alone(term, _OF_THE_STEP) else None
            found = (
                None if meaning is None else self._by_meaning.setdefault(meaning, Compiled(term))
            )
            self._by_identity[id(term)] = term, found  # held, so that the id stays its own
        return self._by_identity[id(term)][1]

    @cached_property
    def takes_anything(self) -> bool:
        """Whether a value of no declared type can come from outside."""
        events = (self.chart.events or {}).values()
        types = {field.type for event in events for field in event.fields.values()}
        return self.is_open or bool(self.machine.plugins or types & {"any", "list", "map"})

    @cached_property
    def samples(self) -> Samples:
        return Samples(self.relevance.constants)

    @cached_property
    def events(self) -> dict[str, EventType | None]:
        """Where any event is accepted: one for each key of `on`, and one that only `*` takes."""
        addressed = list(outcomes(self.chart))
        if (events := self.chart.events) is not None:
            return {**events, **{each: events[split_address(each)[0]] for each in addressed}}
        keys = {
            name: None
            for chart in self.charts
            for name in (*(n for t in chart.transitions for n in t.events), *(chart.events or ()))
        }
        other = "other"
        while other in keys:
            other += "_"
        # A child that declares `a` doesn't get `a.other`, though its parent takes that for `a`.
        declared = {name for chart in self.charts for name in chart.events or ()}
        variants = [f"{n}.{other}" for n in keys if n in declared and "*" in descriptors_of(n)]
        names = [other if name == "*" else name for name in keys]
        return dict.fromkeys([*names, *variants, *addressed])

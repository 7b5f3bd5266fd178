"""A machine and its child machines, each in its place and with the param values that it gets.

One chart may be invoked by several states, so a state is known by a key: its path, after the key
of the invoking state and a slash if it is in a child machine. Its top level is `climbing/`.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from stepwell.diagrams.drawing.figure import TOP
from stepwell.errors import FileError, Problem, StepError, suggest
from stepwell.language import params
from stepwell.language.chart import Chart, State, Transition
from stepwell.language.chart.loader import Tuned
from stepwell.language.expressions import Expression
from stepwell.language.expressions.terms import follows_from_params
from stepwell.language.tuning import Tuning
from stepwell.language.values import copy_value
from stepwell.runtime.machine import Machine

COMPUTED = object()  # stands for a value that only a run knows


@dataclass(frozen=True, eq=False)
class FamilyMember:
    place: params.Member
    tuned: Tuned
    tuning: Tuning
    scope: str = ""  # what stands before the keys of its states

    @staticmethod
    @lru_cache(maxsize=4)  # a page asks for each of its pictures, and a machine never changes
    def top(machine: Machine) -> FamilyMember:
        return FamilyMember(machine.top, machine.tuned, machine.tuning)

    @property
    def chart(self) -> Chart:
        return self.place.chart

    @property
    def prefix(self) -> str:
        """What stands before the names of its params."""
        return self.place.prefix

    @cached_property
    def values(self) -> dict[str, Any]:
        """With their durations, and without the params that the parent computes in a run."""
        return {name: self.as_written(name, value) for name, value in self.place.values.items()}

    def as_written(self, name: str, value: Any) -> Any:
        """A column of numbers may have durations in some rows, which a run has as seconds."""
        param, setting = self.chart.params[name], self.tuning.settings.get(self.prefix + name)
        written = setting.value if setting else param.default
        return (
            written if repr(copy_value(written)) == repr(copy_value(value)) else param.check(value)
        )

    @cached_property
    def family_params(self) -> dict[str, tuple[FamilyMember, str]]:
        """Its own and its child machines' known params, by the names that would retune them."""
        return {
            member.prefix.removeprefix(self.prefix) + name: (member, name)
            for member in self.family()
            for name in member.values
        }

    @cached_property
    def family_values(self) -> dict[str, Any]:
        return {full: member.values[name] for full, (member, name) in self.family_params.items()}

    def key(self, state: State) -> str:
        return state_key(self.scope, state)

    def transition_key(self, transition: Transition) -> str:
        return transition_key(self.scope, transition)

    def settled(self, expression: Expression) -> Any:
        """The value of an expression over known params alone, or else COMPUTED."""
        if follows_from_params(expression.term) and self.values.keys() >= {*expression.params()}:
            with suppress(StepError):
                return expression.value_with(self.values)
        return COMPUTED

    @cached_property
    def children(self) -> dict[State, FamilyMember]:
        """By the state that invokes each."""
        return {
            state: replace(self, place=place, scope=f"{self.key(state)}/")
            for state in self.chart.states
            if state.invoke and (place := self.place.child(state.invoke, self.tuned))
        }

    def family(self) -> Iterator[FamilyMember]:
        yield self
        for child in self.children.values():
            yield from child.family()

    @cached_property
    def states(self) -> dict[str, tuple[FamilyMember, State]]:
        """The states of the whole family, by key."""
        return {m.key(state): (m, state) for m in self.family() for state in m.chart.states}

    def find(self, name: str) -> str:
        """The key for a state's path, or for an end of it that no other path has."""
        paths = {key: dotted(key) for key, (_, state) in self.states.items() if state.parent}
        exact = [key for key, path in paths.items() if path == name.removeprefix("/")]
        matches = exact[:1] or [key for key, path in paths.items() if path.endswith(f".{name}")]
        if len(matches) == 1:
            return matches[0]
        if matches:
            choices = " or ".join(paths[key] for key in matches[:5])
            raise FileError(Problem(f"more than one state is called '{name}'; write {choices}"))
        known = [path if "." in name else path.rpartition(".")[2] for path in paths.values()]
        raise FileError(Problem(f"'{self.chart.name}' has no state '{name}'{suggest(name, known)}"))


def state_key(scope: str, state: State) -> str:
    return scope + state.path or TOP


def transition_key(scope: str, transition: Transition) -> str:
    return f"{scope}#{transition.index}"


def dotted(key: str) -> str:
    """The path by which a run knows this state."""
    return ".".join(filter(None, key.split("/")))

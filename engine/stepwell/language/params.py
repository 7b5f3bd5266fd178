"""The values that the params of a machine and of its child machines come to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from stepwell.errors import StepError, suggest
from stepwell.language import nodes
from stepwell.language.chart import Chart, Invoke
from stepwell.language.chart.former import OLD, FormerValue
from stepwell.language.chart.loader import Tuned
from stepwell.language.durations import parse_duration
from stepwell.language.expressions.terms import follows_from_params
from stepwell.language.fields import Field, type_of
from stepwell.language.nodes.tree import to_key
from stepwell.language.values import copy_value

Values = dict[str, Any]


class Cleared(list[Any]):
    """A list that adds up, after a tuning has cleared it: what a parent gives is gone too."""


def params_of(chart: Chart, given: Mapping[str, Any], tuned: Mapping[str, Any]) -> Values:
    """A tuning beats what the parent gives, and that the default. Raises ValueError.

    In a typed table, a tuning changes only its own entries of what the parent gives.
    """
    values = chart.defaults | {name: given[name] for name in given if name in chart.params}
    for old in [name for name in given if name not in chart.params]:
        for new, change in converted(chart.formerly.params[old], values, [], given[old]).items():
            name, keys = entry_of(new, chart.params)
            values[name] = copy_value(chart.params[name].check(merged(values[name], keys, change)))
    for name, value in tuned.items():
        param = chart.params[name]
        if isinstance(value, Cleared):
            value = list(value)
        elif param.adds_up and name in given:
            value = added(values[name], value)
        elif param.is_typed_table and values[name] is not chart.defaults[name]:
            change = difference(chart.defaults[name], value)
            value = copy_value(param.check(merged(values[name], [], change)))
        values[name] = value
    return values


def given_at_load(invoke: Invoke, above: Mapping[str, Any]) -> Values:
    """What a parent gives its child, as far as the parent's known params settle it."""
    given = {}
    for name, expression in invoke.params.items():
        if follows_from_params(expression.term) and all(n in above for n in expression.params()):
            with suppress(StepError, ValueError):  # a run will say so, if it ever gets there
                value = expression.value_with(above)
                param = invoke.chart.params.get(name)
                given[name] = param.check(value) if param else value
    return given


class Member(NamedTuple):
    """A machine in one place of its family, with the params that are known without a run."""

    prefix: str
    chart: Chart
    values: Values
    invoke: Invoke | None = None
    parent: Member | None = None

    @classmethod
    def top(cls, chart: Chart, tuned: Tuned) -> Member:
        return cls("", chart, params_of(chart, {}, tuned.get("", {})))

    def child(self, invoke: Invoke, tuned: Tuned) -> Member:
        """Raises ValueError if what it is given under a former name doesn't fit."""
        prefix, chart = f"{self.prefix}{invoke.name}.", invoke.chart
        given, own = given_at_load(invoke, self.values), tuned.get(prefix, {})
        values = params_of(chart, given, own)
        for name in invoke.params.keys() - given.keys():
            for computed in affected(chart, name):
                if computed not in own:
                    values.pop(computed, None)
        return Member(prefix, chart, values, invoke, self)

    def family(self, tuned: Tuned) -> Iterator[Member]:
        yield self
        for invoke in self.chart.invokes():
            yield from self.child(invoke, tuned).family(tuned)


def affected(chart: Chart, name: str) -> list[str]:
    """The params that a value under this name, which may be a former one, goes to."""
    if name in chart.params:
        return [name]
    former = chart.formerly.params[name]
    news = [former.name] if former.name else former.becomes
    return [param for param in chart.params if any(is_within(new, param) for new in news)]


def converted(former: FormerValue, values: Values, keys: list[str], given: Any) -> Values:
    """The changes that a value under a former name stands for. Raises ValueError."""
    if former.name:
        return {".".join([former.name, *keys]): given}
    try:
        old = former.was.value_with(values) if former.was else {} if keys else None
        value = merged(old, keys, given)
        if type(old) in (int, float) and isinstance(value, str):  # it may have been a duration
            value = value if (seconds := parse_duration(value)) is None else seconds
        if former.was:
            value = Field("", "float" if type(old) is int else type_of(old), default=old).check(
                value
            )
        if isinstance(old, dict):  # so that what an entry became is removed with it
            value = dict.fromkeys(old) | value
        return {new: code.value_with(values, {OLD: value}) for new, code in former.becomes.items()}
    except StepError as error:
        raise ValueError(
            f"doesn't fit; set {' and '.join(former.becomes)} instead ({error.message})"
        ) from None


def is_within(name: str, outer: str) -> bool:
    return f"{name}.".startswith(f"{outer}.")


def entry_of(name: str, known: Mapping[str, Any]) -> tuple[str, list[str]]:
    """The known name that a dotted one starts with, and the keys after it. Raises ValueError."""
    outer = max((each for each in known if is_within(name, each)), key=len, default=None)
    if outer is None:
        raise ValueError(f"stands for '{name}', which is no param of this machine")
    return outer, name[len(outer) :].split(".")[1:]


def difference(old: Any, new: Any) -> Any:
    """For tables, the entries that differ, with null for those that are gone."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    changed = [key for key in {**old, **new} if old.get(key) != new.get(key)]
    return {key: difference(old.get(key), new.get(key)) for key in changed}


def added(old: list[Any], new: list[Any]) -> list[Any]:
    return old + [item for item in new if item not in old]


def merged(old: Any, keys: list[str], new: Any) -> Any:
    """A mapping changes only the entries that it names, and null removes one."""
    if keys:
        key = to_key(nodes.Scalar(keys[0]))
        if isinstance(old, list) and type(key) is int and 0 <= key < len(old):
            return [*old[:key], merged(old[key], keys[1:], new), *old[key + 1 :]]
        if not isinstance(old, dict):
            raise ValueError(f"has no entry '{key}'")
        if key not in old and (hint := suggest(str(key), map(str, old), otherwise="")):
            raise ValueError(f"has no entry '{key}'{hint} To add one, give a mapping")
        if new is not None or keys[1:]:
            return {**old, key: merged(old.get(key, {}), keys[1:], new)}
        new = {key: None}
    if not (isinstance(old, dict) and isinstance(new, Mapping)):
        return new
    spelt = {str(key).lower(): key for key in old if not isinstance(key, str)}  # JSON's are text
    new = {key if key in old else spelt.get(str(key).lower(), key): new[key] for key in new}
    whole = old | {key: merged(old.get(key), [], item) for key, item in new.items()}
    return {key: item for key, item in whole.items() if key not in new or item is not None}

"""A machine as plain facts, without what changes no run: layout, comments and descriptions."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import fields
from typing import Any, Literal, NamedTuple

from stepwell.diagrams.diff.values import NONE, frozen, listed, shown
from stepwell.diagrams.drawing.captions import code_line, one_line
from stepwell.diagrams.drawing.members import FamilyMember
from stepwell.language.chart import Chart, State, Transition
from stepwell.language.chart.model import Promise
from stepwell.language.expressions import Block, Expression, Term
from stepwell.language.fields import EventType, Field
from stepwell.language.params import affected
from stepwell.runtime.semantics import history_default

Kind = Literal[
    "state", "transition", "param", "context", "event", "emit", "promise", "plugin", "former"
]


class Name(NamedTuple):
    kind: Kind
    text: str


class Fact(NamedTuple):
    """Two facts are the same if their meanings and names are, however they are written.

    The names that it mentions are kept out of its meaning, so that they can be changed.
    """

    text: str
    meaning: Hashable
    names: tuple[Name, ...] | frozenset[Name] = ()
    value: Any = None  # of a param or of context
    is_code: bool = False

    @property
    def gist(self) -> Hashable:
        return self.meaning, self.names

    def renamed(self, rename: Callable[[Name], Name]) -> Fact:
        return self._replace(names=type(self.names)(map(rename, self.names)))


Facts = dict[str, Fact]
NOTHING = Fact(NONE, None)
TOP_LEVEL = "(top level)"

# Read off the class, so that a flag which the language gains is compared too.
_FLAGS = {flag.name: flag.default for flag in fields(Field) if isinstance(flag.default, bool)}
del _FLAGS["required"]  # `default` tells of that
_PLAIN = ("atomic", "compound")
_NAMING: dict[str, Kind] = {
    "param": "param",
    "context": "context",
    "assign": "context",
    "active": "state",
    "elapsed": "state",
    "emitted": "emit",
    "emit": "emit",
    "send": "event",
}


class Meaning:
    """Of one machine of a family: the facts of all that has a name, and of each transition."""

    def __init__(self, member: FamilyMember) -> None:
        self.member = member
        self.named = {name: _of_name(name) | facts for name, facts in _named(member)}
        self.transitions = {way: _of_transition(way) for way in member.chart.transitions}


def _named(member: FamilyMember) -> Iterator[tuple[Name, Facts]]:
    chart = member.chart
    for name, param in chart.params.items():
        yield Name("param", name), _of_param(name, param, member) | _of_rules(chart, name)
    for name, value in chart.context.items():
        yield Name("context", name), {"value": _value(value)}
    if chart.events is None:
        yield Name("event", "(any)"), {}
    yield from ((Name("event", n), _of_fields(e)) for n, e in (chart.events or {}).items())
    yield from ((Name("emit", n), _of_fields(e)) for n, e in chart.declared_emits.items())
    yield from ((Name("former", name), facts) for name, facts in _of_former_names(chart))
    yield from ((Name("plugin", name), {}) for name in chart.plugins)
    yield from ((Name("promise", each.name), _of_promise(each)) for each in chart.promises)
    yield from ((Name("state", state.path), _of_state(state)) for state in chart.states)


def owner_and_word(name: Name) -> tuple[Name, str]:
    """The state or part in which something has its name, and that name."""
    is_scoped = name.kind in ("state", "param", "context", "promise")
    owner, _, word = name.text.rpartition(".") if is_scoped else ("", "", name.text)
    return Name("state", owner), word


def _of_name(name: Name) -> Facts:
    owner, word = owner_and_word(name)
    return {"renamed": _said(word), "moved": Fact(one_line(name.text), "in", (owner,))}


def _of_state(state: State) -> Facts:
    kind = "deep history" if state.deep else "state" if state.kind in _PLAIN else state.kind
    initial = history_default(state) if state.kind == "history" else state.initial
    facts = {
        "type": _said(kind),
        "initial": _code(state.initial_pick, "pick ") if state.initial_pick else _to(initial),
        "entry": _actions(state.entry),
        "exit": _actions(state.exit),
    }
    # A tuning that adds or reorders rows goes by these, even where today's states are the same.
    tables = dict.fromkeys(c.table for c in state.children if c.table and c.table.source)
    for number, table in enumerate(tables, 1):
        nth = f" (table {number})" * (number > 1)
        facts |= {f"each{nth}": _code(table.source), f"order{nth}": _code(table.order)}
    if invoke := state.invoke:
        name, alias = invoke.chart.name, invoke.name
        facts["invoke"] = _said(name if alias == name else f"{name} as {alias}")
        facts["private"] = _said(", ".join(sorted(invoke.private)))
        facts |= {f"invoke param {name}": _code(given) for name, given in invoke.params.items()}
    return facts


def _of_transition(transition: Transition) -> Facts:
    return {
        "to": _code(transition.pick, "pick ") if transition.pick else _to(transition.targets),
        "if": _code(transition.guard),
        "for": _code(transition.hold),
        "do": _actions(transition.actions),
        "internal": _value(transition.internal),
        **_trigger(transition),
    }


def _trigger(transition: Transition) -> Facts:
    """Each timer fires, but only one transition of each does, so it matters which share one."""
    timers = transition.source.timers
    if timer := next((each for each in timers if transition in each.transitions), None):
        delay = _code(timer.delay, "after ")
        twins = sum(_code(t.delay).gist == delay.gist for t in timers[: timers.index(timer)])
        return {"trigger": delay, "timer": _said(f"number {twins + 1} of this delay" * bool(twins))}
    events = frozenset(Name("event", event) for event in transition.events)
    text = one_line(f"{transition.trigger} {transition.key}")
    return {"trigger": Fact(text, transition.trigger, events)}


def _of_param(name: str, param: Field, member: FamilyMember) -> Facts:
    """What a parent gives a child is a fact of the invoking state, and so is left out here."""
    tuned, parent = member.tuned.get(member.prefix, {}), member.place.parent
    facts = {
        "value": _value(member.as_written(name, tuned.get(name, param.default))),
        **_limits(param),
    }
    invokes = [i for i in parent.chart.invokes() if i.chart is member.chart] if parent else []
    if name in tuned and any(name in affected(i.chart, n) for i in invokes for n in i.params):
        facts["overrides"] = _said("what the parent gives")
    return facts


def _of_fields(event: EventType) -> Facts:
    facts = {}
    for name, field in event.fields.items():
        parts = {
            **_limits(field),
            "default": _said("required") if field.required else _value(field.default),
            "from": _said(", ".join(field.aliases)),
            "values": _value(dict(sorted(field.values.items()))) if field.values else NOTHING,
        }
        told = {key: fact for key, fact in parts.items() if fact is not NOTHING}
        text = ", ".join(f"{key} {fact.text}" for key, fact in told.items())
        facts[f"field {name}"] = Fact(
            text.removeprefix("type ").replace("default required", "required"),
            tuple((key, fact.meaning) for key, fact in told.items()),
        )
    return facts


def _of_rules(chart: Chart, param: str) -> Facts:
    facts = {}
    for rule in (rule for rule in chart.rules if rule.param == param):
        place = "".join(f"{key if isinstance(key, str | int) else 'each'}." for key in rule.way)
        what = f"rule '{rule.words}'" if rule.words else f"{rule.kind} of"
        facts[one_line(place + what)] = _code(rule.expression)
    return facts


def _of_former_names(chart: Chart) -> Iterator[tuple[str, Facts]]:
    """Without the short names of a part's own, which come and go with those."""
    former = chart.formerly
    yield from ((f"machine {name}", {}) for name in former.names)
    kinds: tuple[Kind, ...] = "param", "context"
    for kind, values in zip(kinds, (former.params, former.context), strict=True):
        for old, value in values.items():
            if not (value.name or "").endswith(f".{old}"):
                facts = {"now": _names(kind, filter(None, [value.name])), "was": _code(value.was)}
                facts |= {f"{n} =": _code(c) for n, c in value.becomes.items()}
                yield f"{kind} {old}", facts
    for old, (paths, pick) in former.states.items():
        yield f"state {old}", {"now": _code(pick, "pick ") if pick else _names("state", paths)}


def _of_promise(promise: Promise) -> Facts:
    if promise.expression:
        return {promise.kind: _code(promise.expression)}
    return {promise.kind: _to((promise.state,)) if promise.state else _value(True)}


def _limits(field: Field) -> Facts:
    facts = {"type": _said(field.type)}
    for what, bound in (("min", field.min), ("max", field.max)):
        if bound is not None:
            facts[what] = Fact(shown(bound), bound)
    if field.choices is not None:
        facts["choices"] = Fact(shown(field.choices), frozenset(map(frozen, field.choices)))
    if field.keys is not None:
        facts["keys"] = _value(field.keys)
    for flag, usual in _FLAGS.items():
        if getattr(field, flag) != usual:
            facts[flag.removeprefix("is_")] = _value(not usual)
    alike = {"each": field.each, "each_key": field.each_key}
    for key, entry in (field.fields or {k: v for k, v in alike.items() if v}).items():
        default = NOTHING if entry.required else _value(entry.default)
        facts |= {f"{key}.{what}": f for what, f in (_limits(entry) | {"default": default}).items()}
    return facts


def _said(text: str) -> Fact:
    return Fact(one_line(text), text) if text else NOTHING


def _value(value: Any) -> Fact:
    return Fact(shown(value), frozen(value), value=value)


def _names(kind: Kind, texts: Iterable[str]) -> Fact:
    names = [Name(kind, text) for text in texts]
    return Fact(listed(name.text for name in names), kind, frozenset(names)) if names else NOTHING


def _to(targets: Iterable[State]) -> Fact:
    return _names("state", (target.path for target in targets))


def _code(expression: Expression | None, before: str = "") -> Fact:
    return _terms(before + expression.text, [expression.term]) if expression else NOTHING


def _actions(block: Block) -> Fact:
    return _terms("; ".join(action.text for action in block.actions), block.statements)


def _terms(text: str, terms: list[Term]) -> Fact:
    names: list[Name] = []

    def nameless(term: Term) -> Term:
        op, args, value = term[:3]
        if op in ("emit", "send") and args[0].op == "const":
            value, args = args[0].value, args[1:]
        if op in _NAMING and value is not None:
            names.append(Name(_NAMING[op], value.path if isinstance(value, State) else str(value)))
            op, value = f"named {op}", None
        return Term(op, tuple(map(nameless, args)), value)

    form = nameless(Term("block", tuple(terms))).form()
    return Fact(code_line(text), form, tuple(names), is_code=True) if terms else NOTHING

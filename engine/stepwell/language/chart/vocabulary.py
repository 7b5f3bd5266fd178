"""Which events a machine can meet, and with which fields, so that a misspelt one fails at load."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from stepwell.errors import Position, Problems, suggest
from stepwell.language.chart.model import Chart, Invoke, Transition, descriptors_of
from stepwell.language.expressions import Block, Expression, Term
from stepwell.language.expressions.terms import IN_WORDS, KINDS
from stepwell.language.fields import WANTED, EventType, Field
from stepwell.language.nodes import Scalar

# Names, each with its fields. None stands for a name or field that is computed in a run.
Messages = dict[str | None, set[str | None]]


def messages(chart: Chart, verb: str) -> Messages:
    """What the chart's own actions can `emit` or `send`."""
    found: Messages = defaultdict(set)
    for term in _terms(chart, verb):
        for name in _possible_names(term.args[0]):
            found[name] |= {_key(entry) for entry in term.args[1].args}
    return found


def emits(chart: Chart) -> Messages:
    """What reaches the host: the chart's own emits, and those of its children that go on."""
    found = messages(chart, "emit")
    for invoke in chart.invokes():
        for name, fields in invoke.chart.emits.items():
            if name not in invoke.private:
                found[name] |= fields
    return dict(found)


def arrivals(chart: Chart) -> Messages:
    """Every named event that can come to the chart's states."""
    found = messages(chart, "send")
    found["error"].add("message")
    for name, event in (chart.events or {}).items():
        found[name] |= set(event.fields)
    if chart.events is None:
        found[None].add(None)
    for invoke in chart.invokes():
        for emitted, fields in invoke.chart.emits.items():
            found[emitted] |= fields
    return dict(found)


def check(chart: Chart, problems: Problems) -> None:
    arriving = arrivals(chart)
    fields: Messages = defaultdict(set)  # by the key of `on` that matches
    for name, known in arriving.items():
        for descriptor in [None] if name is None else descriptors_of(name):
            fields[descriptor] |= known
    if None not in arriving:
        for transition in chart.transitions:
            _check_handled(transition, fields, problems)
    _check_fields(chart, fields, problems)
    _check_unkept(chart, problems)
    for invoke in chart.invokes():
        _check_child(invoke, arriving, problems)
    for term in _terms(chart, "send"):
        if term.args[0].op == "const" and term.args[0].value in (chart.events or {}):
            _check_message(term, (chart.events or {})[term.args[0].value], problems)


def check_emits(chart: Chart, are_all_declared: bool, problems: Problems) -> None:
    declared = chart.declared_emits
    for field in (field for emit in declared.values() for field in emit.fields.values()):
        if not field.is_kept:
            problems.add(field.at, "only an event's field can be left unkept; a store keeps emits")
    for term in _terms(chart, "emit"):
        for name in _possible_names(term.args[0]):
            if name in declared:
                _check_message(term, declared[name], problems)
            elif are_all_declared and name is None:
                problems.add(term.at, "where `emits` are declared, an emit's name is written out")
            elif are_all_declared and name is not None:
                hint = suggest(name, declared, otherwise="; declare it under `emits`")
                problems.add(term.at, f"unknown emit '{name}'{hint}", is_lack=True)


def check_promised(names: Iterable[Scalar], chart: Chart, problems: Problems) -> None:
    """A promise about an emit that never comes would hold for the wrong reason."""
    for name in names:
        if name not in chart.emits and None not in chart.emits:
            hint = suggest(name, filter(None, chart.emits))
            problems.add(name.at, f"'{chart.name}' never emits '{name}' to its host{hint}")


def _check_handled(transition: Transition, known: Messages, problems: Problems) -> None:
    for name in transition.events:
        if name not in known and name != "*":
            names = [key for key in known if key and key != "*"]
            hint = suggest(name, names, otherwise="; declare it under `events`")
            if name in ("done", "always", "after", "entry", "exit"):
                hint = f"; the key `{name}` goes beside `on`, not under it"
            problems.add(transition.at, f"unknown event '{name}'{hint}", is_lack=True)


def _check_fields(chart: Chart, fields: Messages, problems: Problems) -> None:
    """A transition reads its own event. Anything else may come after any event."""
    anywhere = set().union(*fields.values(), *map(_done_fields, chart.transitions))
    for _, holder, code in chart.code():
        known, lack = anywhere, "no event has a field"
        if holder and holder.trigger == "done":
            known, lack = _done_fields(holder), "`done` has no field"
        elif holder and holder.trigger == "on":
            matching = [fields[key] for key in (*holder.events, None) if key in fields]
            if not matching:
                continue  # the event itself is unknown, and has been reported
            known, lack = set().union(*matching), f"'{holder.key}' has no field"
        for term in code.walk():
            if term.op == "field" and not {term.value, None} & known:
                hint = suggest(term.value, sorted(filter(None, known)))
                problems.add(term.at, f"{lack} '{term.value}'{hint}", is_lack=True)


def _check_unkept(chart: Chart, problems: Problems) -> None:
    """Any code but an event's own transition may run in a later step, after a restore."""
    for _, member in chart.family() if chart.unkept else ():
        names = chart.unkept if member is chart else chart.unkept - member.unkept
        for _, holder, code in member.code():
            for term in () if holder and holder.trigger in ("on", "done") else code.walk():
                if (term.op == "field" and term.value in names) or (term.op == "event" and names):
                    advice = "read it under `on`, and put what is needed later in context"
                    name, at = term.value or min(names), term.at or _position(code)
                    problems.add(at, f"the field '{name}' is not kept; {advice}")


def _position(code: Expression | Block) -> Position:
    return code.actions[0].at if isinstance(code, Block) else code.at


def _check_child(invoke: Invoke, arriving: Messages, problems: Problems) -> None:
    for name, event in (invoke.chart.events or {}).items():
        brought = arriving.get(name, {None}) | arriving.get(None, set())
        for field in event.fields.values():
            if field.required and not {field.name, None} & brought:
                needs = f"'{invoke.chart.name}' needs the field '{field.name}' of '{name}'"
                problems.add(invoke.at, f"{needs}, which here never has it; add it to the event")


def _check_message(term: Term, event: EventType, problems: Problems) -> None:
    given = {_key(entry): entry for entry in term.args[1].args}
    unknown = [name for name in given if name is not None and name not in event.fields]
    for name in unknown:
        hint = suggest(name, event.fields)
        problems.add(given[name].at, f"'{event.name}' has no field '{name}'{hint}")
    for name, field in event.fields.items():
        if name in given and (fault := _fault(given[name].args[1], field, term.op)):
            problems.add(given[name].at, f"field '{name}' of '{event.name}' {fault}")
        if field.required and not unknown and not {name, None} & set(given):
            problems.add(term.at, f"'{event.name}' needs the field '{name}'")


def _fault(value: Term, field: Field, verb: str) -> str | None:
    """Why the value cannot be the field's, as far as is known at load."""
    if value.op == "const" and (value.kind != "null" or (verb == "emit" and field.required)):
        try:
            field.check(value.value)
        except ValueError as error:
            return str(error)
    elif verb == "emit" and value.kind not in (None, "null", KINDS.get(field.type, value.kind)):
        return f"must be {WANTED[field.type]}, not {IN_WORDS[value.kind]}"
    return None


def _done_fields(transition: Transition) -> set[str | None]:
    if transition.trigger != "done":
        return set()
    return {"state", "context"} if transition.source.invoke else {"state"}


def _terms(chart: Chart, op: str) -> Iterator[Term]:
    for _, _, code in chart.code():
        yield from (term for term in code.terms if term.op == op)


def _key(entry: Term) -> str | None:
    return entry.args[0].value if entry.op == "pair" else None


def _possible_names(term: Term) -> set[str | None]:
    if term.op == "if":
        return _possible_names(term.args[1]) | _possible_names(term.args[2])
    return {term.value if term.op == "const" and term.kind == "str" else None}

"""Keeps a trace's free-form fields, and whatever a machine makes of them, off a page.

A field is free-form if it is lenient or not kept, and from the first time that it holds anything
but a number, a truth value, a choice, one of the machine's own texts, or a name that a shipped
machine asks for. Searching a page for its text would miss what was cut, joined or put in capitals.
So the machine's code is followed instead: from that field to every context, internal event, emit
and plugin that it can reach.
"""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Mapping
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any

from stepwell.language.chart import Chart
from stepwell.language.expressions import Block, Expression, Term
from stepwell.language.expressions.terms import Span, bound_by
from stepwell.language.fields import Field
from stepwell.language.shipped import MACHINES
from stepwell.runtime.machine import Machine
from stepwell.runtime.step import Emit, Step

_NAME = re.compile(r"[^\W\d][\w.:-]{0,63}( \w{1,16})?")  # a tool's, a mode's: `crm.find`, `Route 1`
_MOST_DIGITS = 3  # with more, a word is a key or an id
_ANY = "*"  # the field or emit whose name is computed
_MEASURES = ("int", "float", "bool", "duration")
_VERDICTS = frozenset({"not", "==", "!=", "<", "<=", ">", ">=", "in"})


class _Reach(IntEnum):
    """How much of a free-form field a value can have in it."""

    NONE = 0
    MEASURED = 1  # a shipped plugin has seen it: left out if it quotes a recent one
    TEXT = 2  # another plugin has seen it: its numbers are measures, but any text may quote
    ALL = 3


class _LeftOut:
    def __repr__(self) -> str:
        return "(left out)"


LEFT_OUT = _LeftOut()


class Privacy:
    """Give it each step to `hear`; its other methods give values with LEFT_OUT for some."""

    def __init__(self, machine: Machine, *, all_fields: bool = False) -> None:
        self.all_fields = all_fields
        self.fields: set[str] = set()  # the free-form ones so far
        self._machine = machine
        self._charts = list(dict.fromkeys(chart for _, chart in machine.chart.family()))
        self._reaches: dict[tuple[Hashable, ...], _Reach] = defaultdict(lambda: _Reach.NONE)
        self._spans: dict[Span, _Reach] = {}
        self._openings: deque[str] = deque(maxlen=64)
        self._own_texts = {*_texts(machine.params)} | {
            term.value
            for chart in self._charts
            for *_, code in chart.code()
            for term in code.walk()
            if term.op == "const" and isinstance(term.value, str)
        }
        for event in (machine.chart.events or {}).values():
            for name, field in event.fields.items():
                if field.is_lenient or not field.is_kept:
                    self._withhold(name)

    def hear(self, step: Step) -> None:
        event = (self._machine.chart.events or {}).get(step.event or "")
        for name, value in step.data.items():
            field = event.fields.get(name) if event else None
            if not (self.all_fields or self._is_plain(value, field)):
                self._withhold(name)
                self._openings += (text[:16] for text in _texts(value) if len(text) >= 8)
        if step.error and self.fields:
            self._withhold("message")  # of the event `error`, which may quote any value

    def hear_anything(self) -> None:
        """For a run whose events are not known: each field that could be free-form is."""
        events = self._machine.chart.events
        for event in (events or {}).values():
            for name, field in event.fields.items():
                if field.choices is None and field.type not in _MEASURES:
                    self._withhold(name)
        if events is None or self.fields:
            self._withhold(_ANY if events is None else "message")

    def event(self, data: Mapping[str, Any]) -> dict[str, Any]:
        return self._data("field", data)

    def emit(self, emit: Emit) -> Emit:
        return emit._replace(name=self.name(emit.name), data=self._data("emit", emit.data))

    def name(self, name: str) -> str:
        """Of an emit or an internal event, which may have been computed."""
        return str(self._screened(name, self._of("name", _ANY)))

    def context(self, chart: Chart, values: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: self._screened(value, self._reaches["context", chart, name])
            for name, value in values.items()
        }

    def notes(self, notes: Mapping[Span, Any]) -> dict[Span, Any]:
        """The values of the parts of an expression."""
        return {
            span: self._screened(value, self._spans.get(span, _Reach.NONE))
            for span, value in notes.items()
        }

    def _data(self, kind: str, data: Mapping[str, Any]) -> dict[str, Any]:
        """The names of fields may come from a free-form mapping, too."""
        is_spread = self._reaches[kind, _ANY] > _Reach.MEASURED
        return {
            _ANY if is_spread and name not in self._own_texts else name: self._screened(
                value, self._of(kind, name)
            )
            for name, value in data.items()
        }

    def _is_plain(self, value: Any, field: Field | None) -> bool:
        if field and field.choices is not None:
            return True
        if isinstance(value, list | dict):
            entries = value.items() if isinstance(value, dict) else enumerate(value)
            has_known_keys = field and (field.type == "list" or field.fields or field.keys)
            if not (field and field.is_typed_table and has_known_keys):
                return not value
            return all(self._is_plain(item, field.entry(key)) for key, item in entries)
        if not isinstance(value, str) or not value or value in self._own_texts:
            return True
        is_name = bool(_NAME.fullmatch(value)) and sum(map(str.isdigit, value)) <= _MOST_DIGITS
        return is_name and field is not None and _takes_names(field)

    def _screened(self, value: Any, reach: _Reach) -> Any:
        if reach is _Reach.NONE or isinstance(value, bool) or value in (None, "", [], {}):
            return value
        if reach is _Reach.MEASURED:
            text = "\0".join(_texts(value)) if self._openings else ""
            is_quoting = text and any(opening in text for opening in self._openings)
            return LEFT_OUT if is_quoting else value
        if reach is _Reach.TEXT and self._own_texts.issuperset(_texts(value)):
            return value
        return value if isinstance(value, str) and value in self._own_texts else LEFT_OUT

    # Following a field through the code

    def _withhold(self, name: str) -> None:
        if self.all_fields or name in self.fields:
            return
        self.fields.add(name)
        self._reaches["field", name] = _Reach.ALL
        before = None
        while before != self._reaches:
            before = dict(self._reaches)
            for chart in self._charts:
                self._follow(chart)

    def _follow(self, chart: Chart) -> None:
        for *_, code in chart.code():
            for term in code.statements if isinstance(code, Block) else [code.term]:
                self._reach(term, chart, code)
        for invoke in chart.invokes():
            for name, code in invoke.params.items():
                self._raise(("param", invoke.chart, name), self._reach(code.term, chart, code))

    def _reach(self, term: Term, chart: Chart, code: Expression | Block) -> _Reach:
        """That of a term's value. What the term stores or passes on is marked on the way."""
        parts = [self._reach(arg, chart, code) for arg in term.args]
        reach = max(parts, default=_Reach.NONE)
        self._store(term, parts, chart, code)
        match term.op:
            case "field":
                reach = self._of("field", term.value)
            case "event":
                reach = _Reach.ALL
            case "context" | "param":
                reach = self._reaches[term.op, chart, term.value]
            case "local":
                reach = self._reaches["local", code, term.value]
            case "plugin":
                source = chart.plugins[term.value[0]].source
                is_shipped = str(getattr(source, "__module__", "")).startswith("stepwell.")
                most = _Reach.MEASURED if is_shipped else _Reach.TEXT
                self._raise(("plugins", is_shipped), min(reach, most))  # they may share a memory
                reach = self._reaches["plugins", is_shipped]
            case "if":
                reach = max(parts[1:])
            case "index":
                reach = parts[0]
            case op if op in _VERDICTS or (op == "builtin" and term.value == "len"):
                reach = _Reach.NONE
        for span in term.spans:
            self._spans[span] = max(reach, self._spans.get(span, reach))
        return reach

    def _store(
        self, term: Term, parts: list[_Reach], chart: Chart, code: Expression | Block
    ) -> None:
        match term.op:
            case "assign":
                self._raise(("context", chart, term.value), max(parts))
            case "let" | "for" | "loop":
                for name in bound_by(term.value):
                    self._raise(("local", code, name), parts[0])
            case "emit" | "send":
                self._pass_on(term, chart, code)

    def _pass_on(self, statement: Term, chart: Chart, code: Expression | Block) -> None:
        name, data = statement.args
        self._raise(("name", _ANY), self._reach(name, chart, code))
        is_for_host = statement.op == "emit" and chart is self._machine.chart
        for pair in data.args if data.op == "dict" else [data]:
            if pair.op == "spread" and pair.args[0].op == "event":
                reaches = {
                    slot[1]: each for slot, each in self._reaches.items() if slot[0] == "field"
                }
            else:
                is_named = pair.op == "pair" and pair.args[0].op == "const"
                reaches = {pair.args[0].value if is_named else _ANY: self._reach(pair, chart, code)}
            for field, reach in reaches.items():
                if statement.op == "emit":
                    self._raise(("emit", field), reach)
                if not is_for_host:
                    self._raise(("field", field), reach)

    def _of(self, kind: str, name: str) -> _Reach:
        return max(self._reaches[kind, name], self._reaches[kind, _ANY])

    def _raise(self, slot: tuple[Hashable, ...], reach: _Reach) -> None:
        self._reaches[slot] = max(self._reaches[slot], reach)


@cache
def _is_shipped(file: str) -> bool:
    return Path(file).resolve().is_relative_to(MACHINES)


def _takes_names(field: Field) -> bool:
    """Of any other `str` there is no telling: a password or a person's name looks like a tool's."""
    return field.type == "str" and field.at is not None and _is_shipped(field.at.file)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)

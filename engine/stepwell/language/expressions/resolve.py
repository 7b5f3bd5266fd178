"""Turn a syntax tree into terms: allow what the language has, and find what each name means."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from stepwell import limits
from stepwell.errors import Position, Problems, closest, suggest
from stepwell.language.expressions import calls, entries, kinds
from stepwell.language.expressions.calls import LackError, RefusedError
from stepwell.language.expressions.functions import BUILTINS
from stepwell.language.expressions.parse import ParsedText, parse
from stepwell.language.expressions.scope import (
    LITERALS,
    VERBS,
    Binding,
    Define,
    Group,
    Site,
    Surroundings,
)
from stepwell.language.expressions.terms import (
    KINDS,
    UNKNOWN,
    Term,
    const,
    is_unknown,
    make,
    typed,
)
from stepwell.language.fields import Field
from stepwell.language.nodes.tree import Scalar, scalar_at

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Is: "==",
    ast.IsNot: "!=",
    ast.In: "in",
    ast.NotIn: "in",
    ast.Not: "not",
    ast.USub: "neg",
    ast.UAdd: "pos",
}
_MISSING: dict[type[ast.AST], str] = {
    ast.Lambda: "lambda",
    ast.NamedExpr: ":=",
    ast.Starred: "* here",
    ast.Set: "sets, but after `in`; use a list",
    ast.SetComp: "sets; use a list, or a mapping's keys",
}
_BY_NAME = {
    "active": 'the name of a state in quotes, as in active("idle")',
    "emitted": 'the name of an emit in quotes, as in emitted("reset")',
    "rows": 'the name of a state with `each` in quotes, as in rows("tier")',
}
_Comprehension = ast.ListComp | ast.GeneratorExp | ast.DictComp


class TooLargeError(Exception):
    """The whole expression is given up."""


class Place(NamedTuple):
    """Where a node stands: in which text, at which site, and with which local names."""

    source: ParsedText
    site: Site
    locals: Mapping[str, Term]
    inside: tuple[str, ...] = ()  # the definitions that are being written out
    explained: bool = True  # false in a loop, where a name has no one value


class Resolver:
    def __init__(self, around: Surroundings, problems: Problems) -> None:
        self.around = around
        self.problems = problems
        self.visits = 0
        self._depth = 0
        self._numbers = count()
        self._parsed: dict[int, ParsedText] = {}
        self._resolved: dict[Hashable, Term] = {}  # definitions without arguments

    def source(self, text: Scalar, is_loop: bool = False) -> ParsedText:
        if id(text) not in self._parsed:
            self._parsed[id(text)] = parse(text, self.problems, is_loop)
        return self._parsed[id(text)]

    def fresh_local(self) -> Term:
        return Term("local", value=f"v{next(self._numbers)}")

    def whole(self, place: Place) -> Term:
        """The term for a text that must be one expression."""
        match place.source.body:
            case []:
                pass  # the parser has said why
            case [ast.Expr(value=node)]:
                return self.term(node, place)
            case [ast.Assign() as node]:
                self.report(node, place, "an assignment is an action, not a value; compare with ==")
            case [node, *_]:
                self.report(node, place, "expected one expression here")
        return UNKNOWN

    def report(self, node: ast.expr | ast.stmt, place: Place, fault: str | Exception) -> None:
        self.problems.add(place.source.position(node), str(fault), isinstance(fault, LackError))

    def visit(self) -> None:
        self.visits += 1
        if self.visits > limits.EXPRESSION_NODES or self._depth > limits.EXPRESSION_DEPTH:
            raise TooLargeError

    def term(self, node: ast.expr, place: Place) -> Term:
        self._depth += 1
        try:
            self.visit()
            term: Term = getattr(self, f"_{type(node).__name__.lower()}", self._other)(node, place)
        except (RefusedError, TypeError) as error:
            self.report(node, place, error)
            return UNKNOWN
        finally:
            self._depth -= 1
        if term.size > limits.EXPRESSION_NODES or term.depth > limits.EXPRESSION_DEPTH:
            raise TooLargeError
        if place.explained and _is_worth_showing(node, term, place):
            span = place.source.span(node)._replace(define="".join(place.inside[-1:]))
            return term._replace(spans=(*term.spans, span))
        return term

    def _other(self, node: ast.expr, place: Place) -> Term:
        what = _MISSING.get(type(node), "such construct")
        raise RefusedError(f"the expression language has no {what}")

    # Values and names

    def _constant(self, node: ast.Constant, place: Place) -> Term:
        if type(node.value).__name__ not in KINDS:
            raise RefusedError("this is not a JSON value; use numbers, text, lists and mappings")
        if isinstance(node.value, int) and node.value.bit_length() > limits.INTEGER_BITS:
            raise RefusedError(f"this number is over the limit of {limits.INTEGER_BITS} bits")
        return const(node.value)

    def binding(self, node: ast.expr, place: Place) -> Binding | None:
        """What a name, or a name with dots, stands for in the scope."""
        found = None
        if isinstance(node, ast.Name) and node.id not in place.locals:
            found = place.site.scope.names.get(node.id)
        elif isinstance(node, ast.Attribute):
            group = self.binding(node.value, place)
            if not isinstance(group, Group):
                return None
            found = group.names.get(node.attr)
            if found is None and group.whole is None:
                hint = suggest(node.attr, group.names)
                raise RefusedError(f"{group.title} no '{node.attr}'{hint}")
        return self._passed_on(found, place) if isinstance(found, Define) else found

    def _passed_on(self, define: Define, place: Place) -> Binding:
        """A part may take a definition with arguments, actions, a row or another part."""
        if define.is_taken:
            inner = self.inside(define, [], place)
            match inner.source.body:
                case [ast.Expr(value=ast.Name() | ast.Attribute() as node)]:
                    with suppress(RefusedError):  # it is reported where it was written
                        if isinstance(found := self.binding(node, inner), Define | Group):
                            return at_home(found, inner.site)
        return define

    def _value(self, name: str, binding: Binding, place: Place) -> Term:
        if isinstance(binding, Define):
            return self._written_out(binding, [], place)
        if not isinstance(binding, Group):
            return binding
        if binding.whole is None:
            example = f"{name}.{next(iter(binding.names), 'NAME')}"
            raise RefusedError(f"'{name}' is no value; read one of its names, as in {example}")
        return binding.whole

    def _name(self, node: ast.Name, place: Place) -> Term:
        name = node.id
        if name in place.locals:
            return place.locals[name]
        if name in place.source.durations:
            return const(place.source.durations[name])
        if name in LITERALS:
            return const(LITERALS[name])
        if (binding := self.binding(node, place)) is not None:
            return self._value(name, binding, place)
        if name == "event":
            return Term("event", kind="map")
        if name in ("now", "elapsed"):
            return Term(name, value=place.site.state if name == "elapsed" else None, kind="number")
        raise LackError(self._unknown_name(name, place))

    def _unknown_name(self, name: str, place: Place) -> str:
        scope = place.site.scope
        if name == "row":
            return "unknown name 'row'; it has a value in a table's `row_rules`"
        if meant := closest(name, [*place.locals, *scope.values()]):
            return f"unknown name '{name}'; did you mean '{meant}'?"
        if name in BUILTINS or name in self.around.plugins or name in VERBS:
            return f"'{name}' is a function; call it, as in {name}(...)"
        text = f"'\"{name}\"'" if place.source.text.strip() == name else f'"{name}"'
        sections = "params, context or `takes`" if scope.prefix else "params or context"
        return f"unknown name '{name}'; declare it in {sections}, or for text write {text}"

    def _attribute(self, node: ast.Attribute, place: Place) -> Term:
        if (binding := self.binding(node, place)) is not None:
            return self._value(node.attr, binding, place)
        owner = self.term(node.value, place)
        if owner.op == "event":
            start = place.source.span(node).end - len(node.attr)
            return self._field(node.attr, place.source.text.position(max(start, 0)))
        if is_unknown(owner):
            return UNKNOWN
        if owner.op == "plugin" and self.around.plugins[owner.value[0]].is_taken:
            return make("plugin", value=(owner.value[0], node.attr))
        if owner.declared is None or owner.declared.type != "map":
            advice = f'read any other mapping with ["{node.attr}"]'
            raise RefusedError(f"only `event` and typed tables have fields; {advice}")
        return entries.entry(owner, const(node.attr))

    def _field(self, name: str, at: Position) -> Term:
        return typed(Term("field", value=name, at=at), self.around.fields.get(name))

    # Collections

    def _list(self, node: ast.List | ast.Tuple, place: Place) -> Term:
        items = [
            make("spread", self.term(item.value, place))
            if isinstance(item, ast.Starred)
            else self.term(item, place)
            for item in node.elts
        ]
        return make("list", *items, kind="list")

    _tuple = _list

    def _dict(self, node: ast.Dict, place: Place) -> Term:
        entries = [
            make("pair", self.term(key, place), self.term(value, place))
            if key
            else make("spread", self.term(value, place))
            for key, value in zip(node.keys, node.values, strict=True)
        ]
        return make("dict", *entries, kind="map")

    def _subscript(self, node: ast.Subscript, place: Place) -> Term:
        collection = self.term(node.value, place)
        if not isinstance(node.slice, ast.Slice):
            key = self.term(node.slice, place)
            if collection.op == "event" and key.op == "const" and key.kind == "str":
                return self._field(key.value, place.source.position(node.slice))
            return entries.entry(collection, key)
        bounds = (node.slice.lower, node.slice.upper, node.slice.step)
        terms = [self.term(bound, place) if bound else const(None) for bound in bounds]
        kinds.check_index(collection.kind, None)
        sliced = make("slice", collection, *terms, kind=collection.kind)
        return sliced._replace(declared=collection.declared)

    def _listcomp(self, node: _Comprehension, place: Place) -> Term:
        clauses = []
        for loop in node.generators:
            collection = self.term(loop.iter, place)
            names = dict(place.locals)
            pattern = self.bind(loop.target, entries.item_of(collection), names)
            clauses.append(make("for", collection, value=pattern))
            place = place._replace(locals=names, explained=False)
            clauses += [make("where", self.term(condition, place)) for condition in loop.ifs]
        if any(loop.is_async for loop in node.generators) or len(clauses) > limits.LOOP_CLAUSES:
            raise RefusedError(f"a comprehension takes up to {limits.LOOP_CLAUSES} plain clauses")
        if isinstance(node, ast.DictComp):
            pair = make("pair", self.term(node.key, place), self.term(node.value, place))
            return make("dict_of", pair, *clauses, kind="map")
        item = self.term(node.elt, place)
        listed = make("list_of", item, *clauses, kind="list")
        return listed._replace(declared=entries.list_of(item.declared))

    _generatorexp = _dictcomp = _listcomp

    def bind(
        self, target: ast.expr, declared: Field | None, names: dict[str, Term], nested: int = 0
    ) -> Any:
        """Add a loop's variables to `names`, and give their pattern."""
        if isinstance(target, ast.Tuple | ast.List) and nested < 3:
            return tuple(
                self.bind(part, declared and declared.entry(index), names, nested + 1)
                for index, part in enumerate(target.elts)
            )
        if not isinstance(target, ast.Name):
            raise RefusedError("a loop's variable must be a name, or several names")
        names[target.id] = typed(self.fresh_local(), declared)
        return names[target.id].value

    def _joinedstr(self, node: ast.JoinedStr, place: Place) -> Term:
        place = place._replace(explained=False)
        return make("text", *(self.term(part, place) for part in node.values), kind="str")

    def _formattedvalue(self, node: ast.FormattedValue, place: Place) -> Term:
        spec = self.term(node.format_spec, place) if node.format_spec else const("")
        conversion = chr(node.conversion) if node.conversion > 0 else None
        return make("format", self.term(node.value, place), spec, value=conversion, kind="str")

    # Operators

    def operation(self, operator: ast.AST, left: Term, right: Term) -> Term:
        op = _symbol(operator)
        if isinstance(operator, ast.Is | ast.IsNot) and right.kind not in ("null", "bool"):
            raise RefusedError("'is' goes with null, true or false; compare with == or !=")
        term = make(op, left, right, kind=kinds.result_of(op, left.kind, right.kind))
        return make("not", term, kind="bool") if isinstance(operator, ast.NotIn) else term

    def _binop(self, node: ast.BinOp, place: Place) -> Term:
        return self.operation(node.op, self.term(node.left, place), self.term(node.right, place))

    def _compare(self, node: ast.Compare, place: Place) -> Term:
        if isinstance(node.ops[-1], ast.In | ast.NotIn):
            node.comparators[-1] = _as_list(node.comparators[-1])
        operands = [self.term(operand, place) for operand in (node.left, *node.comparators)]
        once = []  # `a < f() < b` calls f once, as in [a < x < b for x in [f()]][0]
        for index, middle in enumerate(operands[1:-1], start=1):
            if any(term.op == "plugin" for term in middle.walk()):
                operands[index] = self.fresh_local()
                once.append(make("for", make("list", middle), value=operands[index].value))
        links = list(map(self.operation, node.ops, operands, operands[1:]))
        chain = links[0] if len(links) == 1 else make("and", *links, kind="bool")
        return make("index", make("list_of", chain, *once), const(0)) if once else chain

    def _unaryop(self, node: ast.UnaryOp, place: Place) -> Term:
        op, operand = _symbol(node.op), self.term(node.operand, place)
        if op == "not":
            return make(op, operand, kind="bool")
        kinds.result_of("-", None, operand.kind)
        if op == "neg" and operand.op == "const":
            return const(-operand.value)
        return make(op, operand, kind="number")

    def _boolop(self, node: ast.BoolOp, place: Place) -> Term:
        operands = [self.term(operand, place) for operand in node.values]
        op = "and" if isinstance(node.op, ast.And) else "or"
        return make(op, *operands, kind=_common_kind(operands))

    def _ifexp(self, node: ast.IfExp, place: Place) -> Term:
        branches = [self.term(node.body, place), self.term(node.orelse, place)]
        term = make("if", self.term(node.test, place), *branches, kind=_common_kind(branches))
        return term._replace(declared=entries.shared(branches))

    # Calls

    def arguments(self, node: ast.Call, place: Place) -> list[Term]:
        names = [keyword.arg for keyword in node.keywords]
        if None in names:
            raise RefusedError("** works only in emit, send and mappings")
        if len(set(names)) < len(names):
            raise RefusedError("an argument is given twice; keep only one")
        return [self.term(arg, place) for arg in node.args] + [
            make("keyword", self.term(keyword.value, place), value=keyword.arg)
            for keyword in node.keywords
        ]

    def _call(self, node: ast.Call, place: Place) -> Term:
        term = self.call(node, place)
        if term.op == "plugin" and term.kind == "null":
            raise RefusedError("this plugin call returns nothing, so it can only be an action")
        return term

    def call(self, node: ast.Call, place: Place) -> Term:
        args, scope, plugins = self.arguments(node, place), place.site.scope, self.around.plugins
        if isinstance(define := self.binding(node.func, place._replace(locals={})), Define):
            return self._written_out(define, args, place)
        match node.func:
            case ast.Name(id="emit" | "send" as name):
                raise RefusedError(f"{name}(...) is an action; it cannot be part of an expression")
            case ast.Name(id=name) if name in _BY_NAME and name not in plugins:
                return self._by_name(name, node, args, place)
            case ast.Name(id=name) if name in BUILTINS and name not in plugins:
                return calls.builtin_call(name, args)
            case ast.Name(id=name):
                return calls.plugin_call(name, None, args, scope, self.around)
            case ast.Attribute(value=ast.Name(id=name), attr=method) if (
                name not in place.locals and (name in plugins or name not in scope.values())
            ):
                return calls.plugin_call(name, method, args, scope, self.around)
            case ast.Attribute(attr=method) if method in BUILTINS:
                raise RefusedError(f"values have no methods; write {method}(value, ...)")
        raise RefusedError("only built-ins, definitions and plugins can be called")

    def _by_name(self, function: str, node: ast.Call, args: list[Term], place: Place) -> Term:
        """A call whose argument is looked up at load."""
        if not (
            len(args) == len(node.args) == 1 and args[0].op == "const" and args[0].kind == "str"
        ):
            raise RefusedError(f"{function} takes {_BY_NAME[function]}")
        name = scalar_at(place.source.position(node.args[0]), args[0].value)
        if function == "active":
            state = self.around.find_state(name, place.site)
            return Term("active", value=state, kind="bool") if state else UNKNOWN
        if function == "rows":
            if name not in (tables := place.site.scope.tables):
                raise LackError(f"no state '{name}' has `each`{suggest(name, tables)}")
            rows: Term = tables[name].rows
            return rows
        if self.around.emits is None:
            raise RefusedError("only a promise's `never` can ask what a step emitted")
        self.around.emits.add(name)
        emit = self.around.declared_emits.get(name)
        declared = entries.list_of(Field(name, "map", True, fields=emit.fields) if emit else None)
        return Term("emitted", value=str(name), kind="list", declared=declared)

    # Definitions

    def inside(self, define: Define, args: list[Term], place: Place) -> Place:
        """The place of a definition's body, as used with these arguments."""
        if define.name in place.inside:
            circle = " -> ".join([*place.inside[place.inside.index(define.name) :], define.name])
            raise RefusedError(f"a definition cannot use itself ({circle})")
        if len(place.inside) > limits.EXPRESSION_DEPTH:
            raise TooLargeError
        self.around.used.add(define.name)
        first = define.body[0]
        return Place(
            self.source(first) if isinstance(first, Scalar) else place.source,
            define.home or place.site,
            calls.arguments_of(define, args),
            (*place.inside, define.name),
            place.explained,
        )

    def _written_out(self, define: Define, args: list[Term], place: Place) -> Term:
        inner = self.inside(define, args, place)
        is_one_text = len(define.body) == 1 and isinstance(define.body[0], Scalar)
        if not is_one_text or any(not isinstance(n, ast.Expr) for n in inner.source.body):
            raise RefusedError(f"'{define.name}' is a list of actions, and has no value")
        if args:
            return self.whole(inner)
        around, (scope, state) = self.around, inner.site
        key = define.name, scope, inner.explained, around.emits is None, id(around.fields)
        term = self._resolved.get(key) or self._resolved.get((key, state))
        if term is None:
            term = self.whole(inner)
            reads_states = any(part.op in ("active", "elapsed") for part in term.walk())
            self._resolved[(key, state) if reads_states else key] = term
        return term


def at_home(binding: Binding, site: Site) -> Binding:
    """The binding as another scope gets it: its texts go on being read at this site."""
    if isinstance(binding, Define):
        return binding if binding.home else replace(binding, home=site)
    if isinstance(binding, Group):
        return binding._replace(names={n: at_home(b, site) for n, b in binding.names.items()})
    return binding


def _symbol(operator: ast.AST) -> str:
    if type(operator) not in OPERATORS:
        raise RefusedError("the expression language has no bit operators; use and, or, not or **")
    return OPERATORS[type(operator)]


def _as_list(node: ast.expr) -> ast.expr:
    return (
        ast.copy_location(ast.List(node.elts, ast.Load()), node) if type(node) is ast.Set else node
    )


def _common_kind(terms: list[Term]) -> Any:
    return terms[0].kind if len({term.kind for term in terms}) == 1 else None


def _is_worth_showing(node: ast.expr, term: Term, place: Place) -> bool:
    """Whether an explanation gives its value. `max(2, 0)` says more than `2` would."""
    if isinstance(node, ast.Name):
        return node.id not in LITERALS and node.id not in place.source.durations
    if isinstance(node, ast.Call) and term.op == "builtin" and not term.spans:
        is_defined = isinstance(node.func, ast.Name) and node.func.id != term.value
        return is_defined or term.value not in ("abs", "clamp", "max", "min")
    return isinstance(node, ast.Attribute | ast.Call | ast.Subscript)

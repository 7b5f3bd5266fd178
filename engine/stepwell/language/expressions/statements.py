"""Turn actions into statements."""

from __future__ import annotations

import ast
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

from stepwell import limits
from stepwell.errors import Position, suggest
from stepwell.language.definition.models import ActionDef, Actions
from stepwell.language.expressions import entries
from stepwell.language.expressions.calls import LackError, RefusedError
from stepwell.language.expressions.resolve import Place, Resolver, TooLargeError
from stepwell.language.expressions.scope import GIVEN, LITERALS, Define, Site
from stepwell.language.expressions.terms import IN_WORDS, Term, const, is_unknown, literal, make
from stepwell.language.nodes import Scalar
from stepwell.language.nodes.tree import is_null

_NOT_AN_ACTION = "an action is an assignment to context, or a call of emit, send or a plugin"


@dataclass
class Statements:
    """Reads one list of actions. A `let` adds to `locals`, for the rest of that list."""

    resolver: Resolver
    site: Site
    locals: dict[str, Term]
    inside: tuple[str, ...] = ()  # the definitions that are being written out
    allows_value: bool = False  # it is not known whether these are actions or an expression
    depth: int = 0  # of `if` and `for`

    def of(self, *actions: Scalar | ActionDef) -> list[Term]:
        return [
            statement
            for action in actions
            if not is_null(action)
            for statement in (
                self._plain(action) if isinstance(action, Scalar) else self._compound(action)
            )
        ]

    def _place(self, text: Scalar, is_loop: bool = False) -> Place:
        return Place(self.resolver.source(text, is_loop), self.site, self.locals, self.inside)

    # `if` and `for`

    def _compound(self, action: ActionDef) -> list[Term]:
        report = self.resolver.problems.add
        self.resolver.visit()
        if self.depth >= limits.ACTION_DEPTH:
            limit = f"{limits.ACTION_DEPTH} levels"
            report(action.at, f"`if` and `for` are nested past the limit of {limit}")
        elif action.guard is None and (action.loop is None or action.otherwise):
            report(action.at, "this needs an `if`, in the same item as its `do` and `else`")
        elif not (action.do or action.otherwise):
            report(action.at, "say what to do, under `do`")
        else:
            inner = replace(self, locals=dict(self.locals), depth=self.depth + 1)
            return inner._loop(action, action.loop) if action.loop else [inner._body(action)]
        return []

    def _block(self, actions: Actions) -> Term:
        inner = replace(self, locals=dict(self.locals), allows_value=False)
        return make("block", *inner.of(*actions))

    def _body(self, action: ActionDef) -> Term:
        if action.guard is None:
            return self._block(action.do)
        condition = self.resolver.whole(self._place(action.guard))
        branches = self._block(action.do), self._block(action.otherwise)
        return make("when", condition, *branches, at=action.guard.at)

    def _loop(self, action: ActionDef, head: Scalar) -> list[Term]:
        place = self._place(head, is_loop=True)
        match place.source.body:
            case [ast.Assign(targets=[target], value=value)]:
                collection = self.resolver.term(value, place)
                try:
                    if collection.kind in ("number", "bool", "null"):
                        raise RefusedError(f"cannot loop over {IN_WORDS[collection.kind]}")
                    for name in ast.walk(target):
                        self._require_free(getattr(name, "id", ""))
                    pattern = self.resolver.bind(target, entries.item_of(collection), self.locals)
                except RefusedError as error:
                    self.resolver.report(target, place, error)
                    return []
                body = self._body(action)
                body = body if body.op == "block" else make("block", body)
                return [make("loop", collection, body, value=pattern, at=head.at)]
            case [node, *_]:
                self.resolver.report(node, place, "write a loop as `for: NAME in EXPRESSION`")
        return []

    def _require_free(self, name: str) -> None:
        if name in self.locals or name in self.site.scope.names or name in (*GIVEN, *LITERALS):
            raise RefusedError(f"'{name}' already has a meaning here; choose another name")

    # Actions that are one text

    def _plain(self, text: Scalar) -> Iterator[Term]:
        place = self._place(text)
        for node in place.source.body:
            self.resolver.visit()
            try:
                for term in self._statement(node, place):
                    yield term if term.at else term._replace(at=place.source.position(node))
            except (RefusedError, TypeError) as error:
                self.resolver.report(node, place, error)

    def _statement(self, node: ast.stmt, place: Place) -> Iterator[Term]:
        resolver = self.resolver
        is_let = place.source.is_let and node is place.source.body[0]
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if is_let:
                self._require_free(name)
                self.locals[name] = yield from self._hold(resolver.term(value, place))
            case ast.Assign(targets=[target], value=value):
                yield from self._assign(target, None, resolver.term(value, place), place)
            case ast.AugAssign(target=target, op=operator, value=value):
                yield from self._assign(target, operator, resolver.term(value, place), place)
            case ast.Expr(ast.Call(func=ast.Name(id="emit" | "send" as verb)) as call):
                yield self._message(verb, call, place)
            case ast.Expr(value):
                yield from self._call(value, place)
            case ast.Assign():
                raise RefusedError("assign to one name at a time")
            case ast.If() | ast.For():
                raise RefusedError("write this as a mapping, with the keys `if` or `for`, and `do`")
            case _:
                raise RefusedError(f"the language has no such statement: {_NOT_AN_ACTION}")

    def _call(self, node: ast.expr, place: Place) -> Iterator[Term]:
        resolver, call = self.resolver, node if isinstance(node, ast.Call) else None
        found = resolver.binding(call.func if call else node, place)
        if isinstance(found, Define):
            yield from self._write_out(
                found, resolver.arguments(call, place) if call else [], place
            )
            return
        term = resolver.call(call, place) if call else resolver.term(node, place)
        if term.op == "plugin":
            yield term
        elif not self.allows_value and not is_unknown(term):
            hint = "; assign with =" if term.op == "==" else ""
            raise RefusedError(f"this does nothing: {_NOT_AN_ACTION}{hint}")

    def _write_out(self, define: Define, args: list[Term], place: Place) -> Iterator[Term]:
        """The arguments are computed first, since the actions may change what they read."""
        held = []
        for arg in args:
            value = arg.args[0] if arg.op == "keyword" else arg
            local = yield from self._hold(value)
            held.append(make("keyword", local, value=arg.value) if arg.op == "keyword" else local)
        inner = self.resolver.inside(define, held, place)
        statements = replace(self, site=inner.site, locals=dict(inner.locals), inside=inner.inside)
        yield from statements.of(*define.body)

    def _hold(self, value: Term) -> Generator[Term, None, Term]:
        """Yields the statement that keeps a value, and returns the term that reads it."""
        if value.op in ("const", "param", "local"):
            return value
        local = self.resolver.fresh_local()._replace(kind=value.kind, declared=value.declared)
        yield make("let", value, value=local.value)
        return local

    def _assign(
        self, target: ast.expr, operator: ast.operator | None, value: Term, place: Place
    ) -> Iterator[Term]:
        keys: list[Term] = []
        while isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Slice):
            keys.insert(0, (yield from self._hold(self.resolver.term(target.slice, place))))
            target = target.value
        name = self._assignable(target, place)
        if len(keys) > limits.EXPRESSION_DEPTH:
            raise TooLargeError
        if operator is not None:
            old = Term("context", value=name)
            for key in keys:
                old = make("index", old, key)
            value = self.resolver.operation(operator, old, value)
        yield make("assign", value, *keys, value=name)

    def _assignable(self, target: ast.expr, place: Place) -> str:
        """The name that the chart has for this scope's context."""
        if not isinstance(target, ast.Name):
            if self.resolver.binding(target, place) is not None:
                raise RefusedError("a part's names, like a row's, are read-only from outside")
            raise RefusedError('assign to a name in context, or to an entry as in table["key"]')
        name, scope = target.id, self.site.scope
        if isinstance(own := scope.names.get(name), Term) and name not in place.locals:
            if own.op == "context":
                return str(own.value)
            if own.op == "param":
                raise RefusedError(f"'{name}' is a param, which is read-only; move it to context")
        if name in place.locals or name in scope.values():
            raise RefusedError(f"'{name}' cannot be assigned to; only context can")
        context = [n for n, b in scope.names.items() if isinstance(b, Term) and b.op == "context"]
        otherwise = "; declare it there with its first value, or write `let` before it"
        raise LackError(f"'{name}' is not in context{suggest(name, context, otherwise)}")

    def _message(self, verb: str, call: ast.Call, place: Place) -> Term:
        resolver = self.resolver
        if len(call.args) != 1:
            raise RefusedError(f'{verb} takes a name and then fields: {verb}("name", field=value)')
        name = resolver.term(call.args[0], place)
        if name.kind not in ("str", None):
            raise RefusedError(f"the name to {verb} must be text, not {IN_WORDS[name.kind]}")
        fields = [keyword.arg for keyword in call.keywords if keyword.arg]
        if len(set(fields)) < len(fields):
            raise RefusedError("a field is given twice; keep only one")
        data = []
        for keyword in call.keywords:
            value, at = resolver.term(keyword.value, place), place.source.position(keyword)
            key = [const(keyword.arg)] if keyword.arg else []
            data.append(make("pair" if key else "spread", *key, value, at=at))
        return self._with_defaults(verb, name, data, fields, place.source.position(call))

    def _with_defaults(
        self, verb: str, name: Term, data: list[Term], given: list[str], at: Position
    ) -> Term:
        declared = self.resolver.around.declared_emits if verb == "emit" else {}
        if declared and name.op == "if":  # each name has defaults of its own
            branches = [self._with_defaults(verb, each, data, given, at) for each in name.args[1:]]
            blocks = [make("block", branch._replace(at=at)) for branch in branches]
            return make("when", name.args[0], *blocks)
        if name.op == "const" and name.value in declared:
            defaults = declared[name.value].defaults().items()
            data = [
                make("pair", const(k), literal(v)) for k, v in defaults if k not in given
            ] + data
        return make(verb, name, make("dict", *data, kind="map"))

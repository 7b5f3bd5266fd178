"""Write out parts and tables, so that the chart has nothing but ordinary states and names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from stepwell import limits
from stepwell.errors import Problems, StepError, suggest
from stepwell.language import nodes
from stepwell.language.chart import declarations
from stepwell.language.chart.model import Chart, Part, State, StateTable
from stepwell.language.chart.rules import ROW
from stepwell.language.definition.files import Files
from stepwell.language.definition.models import (
    ActionDef,
    Actions,
    BehaviourDef,
    MachineDef,
    StateDef,
)
from stepwell.language.expressions import (
    Compiler,
    Define,
    Expression,
    Scope,
    Site,
    Surroundings,
    Term,
    entries,
)
from stepwell.language.expressions.compiler import as_text
from stepwell.language.expressions.resolve import at_home
from stepwell.language.expressions.scope import Binding, Group
from stepwell.language.expressions.terms import const, make, typed
from stepwell.language.fields import Field
from stepwell.language.nodes import Scalar, to_value
from stepwell.language.nodes.tree import scalar_at
from stepwell.language.values import copy_value

_OF_THE_PART = ("type", "initial", "states", "invoke")
_OF_EVERY_ROW = {"name": Field("name", "str", True), "place": Field("place", "int", True)}


class Layer(NamedTuple):
    """A state as one file has it. One that uses a part has two layers: the part's, then its own."""

    written: BehaviourDef
    scope: Scope


class Child(NamedTuple):
    name: Scalar
    layer: Layer
    table: StateTable | None = None


class Unfolder:
    """`tuned` has the values of the params that are not at their defaults."""

    def __init__(
        self,
        chart: Chart,
        files: Files,
        compiler: Compiler,
        around: Surroundings,
        tuned: Mapping[str, Any],
        problems: Problems,
    ) -> None:
        self.chart, self.files, self.compiler, self.around = chart, files, compiler, around
        self.tuned, self.problems = tuned, problems
        self.bodies: list[tuple[MachineDef, Scope]] = []  # the machine's, and then each part's
        self.listed: set[str] = set()  # plugins
        self.cells: list[tuple[Binding, Site]] = []  # of the tables that are written in place
        self.implied: list[tuple[Scalar, Scope]] = []  # what parts take under its own name
        self._made = 0
        self._using: dict[str, tuple[Path, ...]] = {"": (chart.path.resolve(),)}  # by prefix

    def declare(self, body: MachineDef, scope: Scope) -> None:
        """Give the scope a file's names, and the chart the same under the scope's prefix."""
        chart, prefix, around = self.chart, scope.prefix, self.around
        self.bodies.append((body, scope))
        listed = declarations.read_plugins(
            body, around.plugins, around.assume_plugins, self.problems
        )
        around.plugins |= listed
        self.listed.update(listed)
        defines = declarations.read_defines(body, prefix, self.problems)
        declarations.check_names(body, defines, listed if prefix else around.plugins, self.problems)
        for name, define in defines.items():
            chart.defines[define.name] = scope.names[str(name)] = define
        for name, node in body.context.items():
            chart.context[prefix + name] = copy_value(to_value(node))
            chart.context_at[prefix + name] = name.at
            scope.names[str(name)] = Term("context", value=prefix + name)
        for name, written in body.params.items():
            param = chart.params[prefix + name] = declarations.read_param(
                name, written, self.problems
            )
            term = Term("param", value=prefix + name)
            scope.names[str(name)] = typed(term, param) if written.default is not None else term

    def children(self, layer: Layer, parent: State) -> Iterator[Child]:
        for name, written in layer.written.states.items():
            if written.each is not None:
                yield from self._rows(name, written, Site(layer.scope, parent))
                continue
            if written.order:
                self.problems.add(written.order.at, "`order` sorts the rows of `each`; add that")
            yield Child(name, Layer(written, layer.scope))

    def layers(self, child: Child, state: State) -> list[Layer]:
        """To be called once a child's state exists, and before its own children are asked for."""
        written, scope = child.layer
        assert isinstance(written, StateDef)
        state.prefix = scope.prefix
        if child.table:
            state.table, scope.rows[child.table.name] = child.table, state
            child.table.states.append(state)
        self._made += bool(scope.prefix or scope.rows)
        if self._made > limits.MADE_STATES:
            limit = f"{limits.MADE_STATES:,} states"
            self.problems.add(state.at, f"tables and parts go past the limit of {limit}")
            self.problems.raise_any()
        if written.use:
            return [self._part(written, written.use, Site(scope, state)), child.layer]
        if written.arguments:
            self.problems.add(state.at, "`with` supplies a part; name its file under `use`")
        return [child.layer]

    # Parts

    def _part(self, written: StateDef, file: Scalar, outer: Site) -> Layer:
        state, report = outer.state, self.problems.add
        using, path = self._using[outer.scope.prefix], self.files.find(file, self.problems)
        if path and path.resolve() in using:
            report(file.at, f"'{file}' uses itself in the end; use a loop of states")
        elif len(using) > limits.INCLUDE_DEPTH:
            report(file.at, f"parts go past the limit of {limits.INCLUDE_DEPTH} levels")
        elif path:
            _, body, sources = self.files.definition(path, self.problems)
            scope = Scope(prefix=f"{state.path}.", top=state)
            self._using[scope.prefix] = (*using, path.resolve())
            self.chart.sources |= sources
            self.declare(body, scope)
            for word in set(_OF_THE_PART).intersection(written.given):
                report(state.at, f"a state that uses a part gets its `{word}` from there")
            if body.params and outer.scope.rows:
                report(file.at, "a part for each row can have no params; let it take them")
            takes = self._take(body, written, scope, outer)
            self._give(body, Site(scope, state), outer.scope)
            state.part = Part(path, takes, tuple(map(str, body.gives)))
            return Layer(body, scope)
        self.problems.raise_any()  # without the part, much else would be unknown
        raise AssertionError

    def _take(self, body: MachineDef, user: StateDef, scope: Scope, outer: Site) -> dict[str, str]:
        for name in user.arguments:
            if name not in body.takes:
                self.problems.add(name.at, f"the part takes no '{name}'{suggest(name, body.takes)}")
        assert user.use is not None
        texts = {}
        for name in body.takes:
            text = user.arguments.get(name, scalar_at(user.use.at, name))
            if name not in user.arguments:
                self.implied.append((text, outer.scope))
            define = Define(scope.prefix + name, (), (text,), text.at, outer, is_taken=True)
            scope.names[str(name)], texts[str(name)] = define, str(text)
        return texts

    def _give(self, body: MachineDef, inner: Site, outer: Scope) -> None:
        name, own, given = inner.state.name, inner.scope.names, {}
        for each in body.gives:
            if each in own:
                given[str(each)] = at_home(own[each], inner)
            else:
                self.problems.add(each.at, f"the part has no '{each}' to give{suggest(each, own)}")
        if inner.state.table or not given:
            return
        if isinstance(outer.names.get(name), Group):
            outer.names[name] = Group(f"several parts are called '{name}', so there is", {})
        elif name in outer.names or name in self.around.plugins:
            message = f"'{name}' already has a meaning in expressions; rename this state"
            self.problems.add(inner.state.at, message)
        else:
            outer.names[name] = Group(f"the part '{name}' gives", given)

    # Tables

    def _rows(self, name: Scalar, written: StateDef, site: Site) -> Iterator[Child]:
        table, node = StateTable(str(name), name.at), written.each
        if name in site.scope.values():
            self.problems.add(name.at, f"'{name}' names the row here, and is taken; choose another")
        if isinstance(node, Scalar):
            rows = self._computed_rows(table, node, written.order, site)
        else:
            assert node is not None
            rows = self._written_rows(table, node)
            if written.order:
                self.problems.add(written.order.at, "these rows are in the order written")
        self.chart.tables.append(table)
        site.scope.tables[table.name] = table
        declared = next((whole.declared for _, _, whole in rows if whole), None)
        fields = {**((declared and declared.fields) or {}), **_OF_EVERY_ROW}
        listed, scopes = [], [site.scope.with_names({}) for _ in rows]
        for place, ((key, cells, whole), scope) in enumerate(zip(rows, scopes, strict=True)):
            own = _name_and_place(key, place)
            beside = {
                word: _neighbour(rows[there], there, Site(scopes[there], site.state))
                if 0 <= there < len(rows)
                else _no_neighbour([*fields, *cells])
                for word, there in (("previous", place - 1), ("next", place + 1))
                if word not in fields
            }
            scope.names[table.name] = Group(f"the row '{key}' has", beside | cells | own, whole)
            yield Child(key, Layer(written, scope), table)
            self.cells += [(cell, Site(scope, table.states[-1])) for cell in cells.values()]
            data = [make("pair", const(word), term) for word, term in own.items()]
            data[:0] = [make("spread", whole)] if whole and whole.kind == "map" else []
            listed.append(make("dict", *data, kind="map"))
        listing = entries.list_of(Field(table.name, "map", True, fields=fields))
        table.rows = typed(make("list", *listed), listing)

    def _computed_rows(
        self, table: StateTable, text: Scalar, order: Scalar | None, site: Site
    ) -> list[_Row]:
        source = table.source = self.compiler.before_a_run(text, site)
        params = {name: param.default for name, param in self.chart.params.items()}
        params |= self.tuned
        try:
            if source.is_sound:
                rows = source.value_with(params)
                each = _type_of_rows(source.term.declared, rows)
                for word in _OF_EVERY_ROW.keys() & ((each and each.fields) or {}).keys():
                    raise ValueError(f"every row has its own `{word}`; rename that field")
                if each and not (source.term.declared and source.term.declared.each):
                    table.fields = frozenset(each.fields or ())
                if order:
                    row = {table.name: typed(Term("context", value=ROW), each)}
                    with_row = Site(site.scope.with_names(row), site.state)
                    table.order = self.compiler.before_a_run(order, with_row, [ROW])
                if table.order is None or table.order.is_sound:
                    return [
                        _computed_row(source, rows, key, each) for key in table.keys_with(params)
                    ]
        except (ValueError, StepError) as error:
            self.problems.add(text.at, getattr(error, "message", str(error)))
        self.problems.raise_any()  # without the rows, much else would be unknown
        raise AssertionError

    def _written_rows(self, table: StateTable, node: nodes.Sequence | nodes.Mapping) -> list[_Row]:
        """Each cell is an expression, or actions, and is read wherever it is used."""
        rows = []
        if not node:
            self.problems.add(node.at, "`each` needs at least one row")
        for key in node:
            row = node[key] if isinstance(node, nodes.Mapping) and isinstance(key, Scalar) else None
            if not isinstance(key, Scalar) or not (row in (None, "") or type(row) is nodes.Mapping):
                self.problems.add(key.at, "write a row as `name: {field: expression}`, or a name")
                continue
            cells: dict[str, Binding] = {}
            for word, cell in row.items() if isinstance(row, nodes.Mapping) else ():
                if word in _OF_EVERY_ROW:
                    self.problems.add(word.at, f"every row has its own `{word}`; rename this field")
                elif body := _as_actions(cell, self.problems):
                    cells[str(word)] = Define(f"{table.name}[{key}].{word}", (), body, word.at)
                    table.cells.setdefault(str(key), {})[str(word)] = "; ".join(map(as_text, body))
            rows.append(_Row(key, cells, None))
        return rows


class _Row(NamedTuple):
    key: Scalar
    cells: dict[str, Binding]  # of a row that is written in place
    whole: Term | None  # of one that is computed


def _as_actions(cell: nodes.Node, problems: Problems) -> Actions:
    written = nodes.Mapping({Scalar("do"): cell})
    written.at = cell.at
    return ActionDef.read(written, problems).do


def _name_and_place(key: Scalar, place: int) -> dict[str, Term]:
    return {"name": const(str(key)), "place": const(place)}


def _neighbour(row: _Row, place: int, home: Site) -> Group:
    cells = {word: at_home(cell, home) for word, cell in row.cells.items()}
    whole = row.whole or const(str(row.key))
    return Group("a row's neighbour has", cells | _name_and_place(row.key, place), whole)


def _no_neighbour(fields: Iterable[Any]) -> Group:
    """Null, and so are its fields. They are of no kind, since a guard may spare them."""
    return Group("a row's neighbour has", dict.fromkeys(fields, Term("const")), Term("const"))


def _computed_row(source: Expression, rows: Any, key: Any, declared: Field | None) -> _Row:
    if isinstance(rows, list):
        return _Row(scalar_at(source.at, str(key)), {}, const(key))
    whole = typed(make("index", source.term.unexplained(), const(key)), declared)
    return _Row(scalar_at(source.at, str(key)), {}, whole)


def _type_of_rows(table: Field | None, rows: Any) -> Field | None:
    """Where none is declared, rows have the fields that all of them have."""
    if table and table.each:
        return table.each
    if not (rows and isinstance(rows, dict) and all(type(row) is dict for row in rows.values())):
        return None
    first, *others = rows.values()
    fields = {name: Field(name) for name in first if all(name in row for row in others)}
    return Field("row", "map", required=True, fields=fields)

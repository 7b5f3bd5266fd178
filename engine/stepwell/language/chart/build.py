"""Build one machine's chart from its definition, reporting all that doesn't hold together."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, get_args

from stepwell.errors import Problems, suggest
from stepwell.language.binding import Plugin
from stepwell.language.chart import declarations, vocabulary
from stepwell.language.chart.behaviour import Behaviour
from stepwell.language.chart.former import FormerReader
from stepwell.language.chart.model import Chart, Promise, PromiseKind
from stepwell.language.chart.rules import read_rules
from stepwell.language.chart.tree import Tree
from stepwell.language.chart.unfolding import Layer, Unfolder
from stepwell.language.definition.files import Definition, Files
from stepwell.language.definition.models import MachineDef, PromiseDef
from stepwell.language.expressions import Compiler, Define, Scope, Site, Surroundings
from stepwell.language.expressions.terms import UNKNOWN, make
from stepwell.language.fields import EventType, dotted
from stepwell.language.nodes import Scalar
from stepwell.language.nodes.tree import position_of


class Builder:
    """`tuned` has values for the params, since states may be made from them."""

    def __init__(
        self,
        definition: Definition,
        files: Files,
        hosts: Mapping[str, Plugin],
        assume_plugins: bool,
        tuned: Mapping[str, Any],
        problems: Problems,
    ) -> None:
        path, self.body, sources = definition
        self.problems = problems
        self.tree = Tree(problems)
        self.around = Surroundings(dict(hosts), self.tree.find, assume_plugins)
        self.compiler = Compiler(self.around, problems)
        name, description = self.body.machine or path.stem, self.body.description or ""
        self.chart = Chart(str(name), description.strip(), path, dict(sources), self.tree.states)
        self.unfolder = Unfolder(self.chart, files, self.compiler, self.around, tuned, problems)

    def build(self, load_child: Callable[[Scalar, Scalar | None], Chart | None]) -> Chart:
        chart, around, scope = self.chart, self.around, Scope()
        self.unfolder.declare(self.body, scope)
        self.assume_taken(scope)
        self.tree.grow(Layer(self.body, scope), self.unfolder)
        for name, outer in self.unfolder.implied:
            if name not in outer.names:
                self.problems.add(name.at, f"this part takes '{name}'; give it under `with`", True)
                outer.names[str(name)] = UNKNOWN
        sites = [(body, Site(scope, scope.top)) for body, scope in self.unfolder.bodies]
        # Alone, a part lacks what the rest would send it.
        chart.events = None if self.body.is_part else self.messages("events")
        around.declared_emits = chart.declared_emits = self.messages("emits") or {}
        Behaviour(chart, self.tree, self.compiler, around, load_child, self.problems).fill_all()
        chart.emits = vocabulary.emits(chart)
        vocabulary.check_emits(chart, self.body.emits is not None, self.problems)
        self.read_params(sites)
        around.emits = set()
        chart.promises = [
            promise
            for body, site in sites
            for name, written in body.promises.items()
            if body is self.body or not written.alone
            for promise in self.promises(name, written, site)
        ]
        chart.plugins = {
            name: plugin
            for name, plugin in around.plugins.items()
            if name in around.used or name in self.unfolder.listed
        }
        vocabulary.check_promised(around.emits, chart, self.problems)
        bindings = [(each, site) for _, site in sites for each in site.scope.names.values()]
        for define, site in (*bindings, *self.unfolder.cells):
            if isinstance(define, Define) and define.name not in around.used:
                self.compiler.check_unused(define, define.home or site)
        self.mark_elapsed()
        return chart

    def assume_taken(self, scope: Scope) -> None:
        """For a part alone, what it takes stands for any value, as a plugin's result does."""
        for name in map(str, self.body.takes):
            self.around.plugins[name] = Plugin(name, is_taken=True)
            self.unfolder.listed.add(name)
            scope.names[name] = make("plugin", value=(name, None))

    def messages(self, section: str) -> dict[str, EventType] | None:
        """Several parts may declare one event, if they agree on its fields."""
        tables = [getattr(body, section) for body, _ in self.unfolder.bodies]
        found: dict[str, EventType] = {}
        for table in filter(None, tables):
            for name, event in declarations.read_messages(table, self.problems).items():
                if _fields_of(found.setdefault(name, event)) != _fields_of(event):
                    message = f"'{name}' has other fields at {found[name].at}; make them agree"
                    self.problems.add(event.at, message)
        return None if all(table is None for table in tables) else found

    def read_params(self, sites: list[tuple[MachineDef, Site]]) -> None:
        """What is said about params once all are known: rules, the main ones, and former names."""
        chart = self.chart
        names = [prefix + name for prefix, each in chart.family() for name in each.params]
        former = FormerReader(self.compiler, names, chart.context, self.path_of, self.problems)
        for body, site in sites:
            former.read(body.formerly, site)
            self.check_former_states(body, site.scope.prefix)
            for name, written in body.params.items():
                full = site.scope.prefix + name
                for rule in read_rules(full, written, chart.params[full], self.compiler, site):
                    chart.rules.append(rule)
                    if rule.expression.is_sound and written.default is not None:
                        for keys, message in rule.faults(chart.defaults):
                            at = position_of(written.default, keys)
                            self.problems.add(at, f"'{dotted(name, keys)}' {message}")
        former.add_short_names(chart.params)
        chart.formerly = former.found
        for body, site in sites:
            for name in body.main_params:
                chart.main_params += (site.scope.prefix + name,)
                if chart.main_params[-1] not in names:
                    self.problems.add(name.at, f"unknown param '{name}'{suggest(name, names)}")
        for invoke in chart.invokes():
            if any(f"{invoke.name}.{name}" in chart.params for name in invoke.chart.params):
                message = f"a part is also called '{invoke.name}'; give this one `as: NAME`"
                self.problems.add(invoke.at, message)

    def check_former_states(self, body: MachineDef, prefix: str) -> None:
        """One may still be in use if it has gained children, or is a new region."""
        states = {state.path: state for state in self.chart.states}
        for old in body.formerly.states:
            state = states.get(prefix + old)
            if state and not state.children and state.parent and state.parent.kind != "parallel":
                self.problems.add(old.at, f"'{old}' is still a state; a former name must be free")

    def path_of(self, name: Scalar, site: Site) -> str | None:
        state = self.tree.find(name, site)
        return state.path if state else None

    def promises(self, name: Scalar, written: PromiseDef, site: Site) -> Iterator[Promise]:
        """One about a state with `each` is a promise for each row."""
        kinds = [kind for kind in get_args(PromiseKind) if getattr(written, kind)]
        full, words = site.scope.prefix + name, str(written.description or "")
        goal = written.can_reach or written.can_always_reach
        if len(kinds) != 1:
            listed = ", ".join(get_args(PromiseKind))
            self.problems.add(name.at, f"a promise has exactly one of {listed}")
        elif goal and goal in site.scope.tables:
            for state in site.scope.tables[goal].states:
                yield Promise(f"{full}.{state.name}", kinds[0], name.at, words, state=state)
        else:
            never = self.compiler.expression(written.never, site) if written.never else None
            state = self.tree.find(goal, site) if goal else None
            yield Promise(full, kinds[0], name.at, words, never, state)

    def mark_elapsed(self) -> None:
        promised = [promise.expression for promise in self.chart.promises if promise.expression]
        for code in (*(code for _, _, code in self.chart.code()), *promised):
            for term in code.terms:
                if term.op == "elapsed":
                    term.value.reads_elapsed = True


def _fields_of(event: EventType) -> dict[str, Any]:
    return {
        name: (f.type, f.required, f.default, f.min, f.max, f.choices, f.is_kept)
        for name, f in event.fields.items()
    }

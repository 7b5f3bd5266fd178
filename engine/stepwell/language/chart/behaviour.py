"""Give a chart's states their actions, transitions and child machines."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from stepwell.errors import Problems, suggest
from stepwell.language.chart.model import Chart, Invoke, State, Timer, Transition
from stepwell.language.chart.tree import Tree
from stepwell.language.chart.unfolding import Layer
from stepwell.language.definition.models import BehaviourDef, InvokeDef, StateDef, TransitionDef
from stepwell.language.expressions import Compiler, Expression, Site, Surroundings, entries
from stepwell.language.expressions.terms import IN_WORDS
from stepwell.language.fields import EventType, Field
from stepwell.language.nodes import Scalar

_BEHAVIOUR = ("initial", "states", "entry", "exit", "on", "after", "always", "done", "invoke")
_NOT_FOR = {
    "final": ("initial", "states", "on", "after", "always", "done", "invoke"),
    "history": _BEHAVIOUR,
}


@dataclass
class Behaviour:
    chart: Chart
    tree: Tree
    compiler: Compiler
    around: Surroundings
    load_child: Callable[[Scalar, Scalar | None], Chart | None]  # by its file, and its `as`
    problems: Problems
    _fields: dict[tuple[str, ...], dict[str, Field]] = field(default_factory=dict)

    def fill_all(self) -> None:
        self.around.fields = self.fields_of(())
        for state, layers in zip(self.chart.states, self.tree.layers, strict=True):
            for layer in layers:
                self.fill(state, layer)
        self.check_children()

    # States

    def fill(self, state: State, layer: Layer) -> None:
        """A second layer lies round the first: its entry comes before, and all else after."""
        definition, site = layer.written, Site(layer.scope, state)
        self.check_keys(state, definition)
        if state.kind == "history" and isinstance(definition, StateDef):
            self.fill_history(site, definition)
            return
        state.entry = self.compiler.block(definition.entry, site).followed_by(state.entry)
        state.exit = state.exit.followed_by(self.compiler.block(definition.exit, site))
        self.fill_initial(site, definition)
        if definition.invoke:
            state.invoke = self.invoke(site, definition.invoke)
        for key, transitions in definition.on:
            self.add_transitions(site, "on", key, transitions)
        state.timers += tuple(
            Timer(state, self.duration(key, site), self.add_transitions(site, "after", key, each))
            for key, each in definition.after
        )
        self.add_transitions(site, "always", None, definition.always)
        self.add_transitions(site, "done", None, definition.done)

    def check_keys(self, state: State, definition: BehaviourDef) -> None:
        report = self.problems.add
        for key in _NOT_FOR.get(state.kind, ()):
            if getattr(definition, key):
                report(state.at, f"a {state.kind} state takes no `{key}`; remove it or the type")
        is_history = state.kind == "history"
        if isinstance(definition, StateDef) and not is_history:
            if definition.to:
                report(definition.to[0].at, "only a history state takes `to`; did you mean always?")
            if definition.deep:
                report(state.at, "only a history state takes `deep`; add `type: history`")
        if is_history and state.parent and not state.parent.children:
            report(state.at, "a history state needs sibling states to remember")
        if state.kind == "final" and state.parent and state.parent.kind == "parallel":
            report(state.at, "a region cannot be final itself; give it a final child")
        if definition.done and state.kind == "atomic" and not (definition.invoke or state.invoke):
            advice = "for an event called done, put it under `on`"
            report(state.at, f"`done` needs child states or `invoke`; {advice}")

    def fill_initial(self, site: Site, definition: BehaviourDef) -> None:
        state, initial = site.state, definition.initial
        if state.kind == "compound":
            state.initial = state.initial or tuple(state.children[:1])
        if initial is None or not (initial.to or initial.pick):
            return
        if initial.pick and (initial.to or state.kind != "compound"):
            self.problems.add(initial.at, "`pick` stands alone, and chooses among child states")
        elif initial.pick:
            state.initial_pick = self.pick(initial.pick, site)
        else:
            found = [self.tree.find_below(name, site) for name in initial.to]
            state.initial = self.tree.together(found, initial.at) or state.initial

    def fill_history(self, site: Site, definition: StateDef) -> None:
        state = site.state
        state.deep = definition.deep
        found = [
            self.tree.find_below(name, Site(site.scope, state.parent)) for name in definition.to
        ]
        state.initial = self.tree.together(found, state.at)
        if any(target in state.parent.histories for target in state.initial):
            self.problems.add(state.at, "a history's default cannot be a history beside it")

    def invoke(self, site: Site, definition: InvokeDef) -> Invoke | None:
        if not definition.machine:
            self.problems.add(definition.at, "`invoke` needs `machine`: a shipped name or a path")
            return None
        child = self.load_child(definition.machine, definition.alias)
        params = {k: self.compiler.structure(v, site) for k, v in definition.params.items()}
        if child is None:
            return None
        for name, given in params.items():
            if name in child.formerly.params:
                continue  # it is converted, and then checked, when the child starts
            if name not in child.params:
                hint = suggest(name, child.params)
                self.problems.add(name.at, f"'{child.name}' has no param '{name}'{hint}")
            elif given.term.op == "const":
                try:
                    child.params[name].check(given.term.value)
                except ValueError as error:
                    self.problems.add(given.at, f"the param '{name}' of '{child.name}' {error}")
        for name in definition.private:
            if name not in child.emits and None not in child.emits:
                hint = suggest(name, filter(None, child.emits))
                self.problems.add(name.at, f"'{child.name}' never emits '{name}'{hint}")
        return Invoke(
            child,
            str(definition.alias or child.name),
            {str(name): given for name, given in params.items()},
            frozenset(map(str, definition.private)),
            definition.machine.at,
        )

    def check_children(self) -> None:
        charts: dict[str, Chart] = {}
        for invoke in self.chart.invokes():
            if charts.setdefault(invoke.name, invoke.chart) is not invoke.chart:
                message = f"two child machines are called '{invoke.name}'; give one `as: NAME`"
                self.problems.add(invoke.at, message)

    # Transitions

    def add_transitions(
        self,
        site: Site,
        trigger: Literal["on", "after", "always", "done"],
        key: Scalar | None,
        definitions: Sequence[TransitionDef],
    ) -> tuple[Transition, ...]:
        events = self.descriptors(key) if key is not None and trigger == "on" else ()
        state = site.state
        added: list[Transition] = []
        self.around.fields = self.fields_of(events)
        for definition in definitions:
            at = key.at if key is not None and len(definitions) == 1 else definition.at
            index = len(self.chart.transitions) + len(added)
            transition = Transition(state, trigger, str(key or ""), at, index, events)
            self.fill_transition(transition, definition, site)
            added.append(transition)
        self.around.fields = self.fields_of(())
        state.transitions += added
        self.chart.transitions += added
        return tuple(added)

    def fields_of(self, keys: tuple[str, ...]) -> dict[str, Field]:
        """What is known of `event`'s fields under these keys of `on`, or else anywhere."""
        if keys not in self._fields:
            events = self.chart.events or {}
            if len(keys) == 1 and keys[0] in events:
                self._fields[keys] = events[keys[0]].fields
            else:
                self._fields[keys] = self.fields_of(()) if keys else _tables_of(events.values())
        return self._fields[keys]

    def descriptors(self, key: Scalar) -> tuple[str, ...]:
        names = [name.removesuffix(".*").removesuffix(".") or "*" for name in key.split()]
        if not names or any(("*" in name and name != "*") or "," in name for name in names):
            self.problems.add(key.at, "list event names with spaces between, or * for any event")
        return tuple(names)

    def fill_transition(
        self, transition: Transition, definition: TransitionDef, site: Site
    ) -> None:
        state = transition.source
        found = [self.tree.find(name, site) for name in definition.to]
        transition.targets = self.tree.together(found, definition.at)
        transition.actions = self.compiler.block(definition.do, site)
        transition.internal = definition.internal
        transition.description = str(definition.description or "").strip()
        if definition.guard is not None:
            transition.guard = self.compiler.expression(definition.guard, site)
        if definition.hold is not None:
            transition.hold = self.duration(definition.hold, site)
            if transition.trigger in ("after", "done"):
                message = (
                    f"`for` needs an event that repeats, and `{transition.trigger}` comes once"
                )
                self.problems.add(definition.hold.at, message)
        if definition.pick is not None:
            transition.pick = self.pick(definition.pick, site)
            if definition.to:
                self.problems.add(definition.pick.at, "give either `to` or `pick`, not both")
            elif not state.children:
                message = f"`pick` chooses a child, and '{state.name}' has none; move it up a level"
                self.problems.add(definition.pick.at, message)

    def duration(self, text: Scalar, site: Site) -> Expression:
        return self.typed(text, site, "a duration", ("number", "null"))

    def pick(self, text: Scalar, site: Site) -> Expression:
        pick = self.typed(text, site, "a child's index or name", ("number", "str"))
        if pick.term.op == "const" and site.state.children:
            try:
                site.state.picked(pick.term.value)
            except ValueError as error:
                self.problems.add(text.at, str(error))
        return pick

    def typed(self, text: Scalar, site: Site, wanted: str, kinds: tuple[str, ...]) -> Expression:
        expression = self.compiler.expression(text, site)
        if (kind := expression.term.kind) not in (None, *kinds):
            self.problems.add(text.at, f"expected {wanted} here, not {IN_WORDS[kind]}")
        return expression


def _tables_of(events: Iterable[EventType]) -> dict[str, Field]:
    """The typed tables that have one shape in every event. An internal one may bring null."""
    by_name: dict[str, list[Field]] = defaultdict(list)
    for event in events:
        for name, declared in event.fields.items():
            by_name[name].append(declared)
    return {
        name: replace(alike[0], is_nullable=True)
        for name, alike in by_name.items()
        if alike[0].is_typed_table and entries.are_alike(alike)
    }

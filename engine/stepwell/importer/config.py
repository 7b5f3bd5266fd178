"""Read a config: the keyword arguments of the library's `Machine`, or its exported markup."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from unicodedata import normalize

from stepwell.errors import Problems, closest, suggest
from stepwell.importer.model import Callbacks, Config, ImportedState, ImportedTransition, Notes
from stepwell.language.nodes import Mapping, Node, Scalar, Sequence, is_null, read_yaml, to_value
from stepwell.language.nodes.tree import scalar_at

_HOOKS = (
    "prepare_event", "before_state_change", "after_state_change", "finalize_event", "on_exception",
)  # fmt: skip
_MACHINE_KEYS = (
    *_HOOKS, "name", "states", "initial", "transitions", "on_final", "auto_transitions",
    "ordered_transitions", "ignore_invalid_triggers", "send_event", "queued",
    # These only say how the library decorates a model, draws a machine or exports one.
    "model_attribute", "model_override", "auto_transitions_markup", "show_auto_transitions",
    "show_conditions", "show_state_attributes", "use_pygraphviz", "graph_engine",
)  # fmt: skip
_STATE_KEYS = (
    "name", "children", "states", "parallel", "initial", "transitions", "remap", "final", "label",
    "on_enter", "on_exit", "on_final", "timeout", "on_timeout", "ignore_invalid_triggers",
)  # fmt: skip
_RULE_CALLBACKS = ("conditions", "unless", "before", "after", "prepare")
_RULE_KEYS = ("trigger", "source", "dest", *_RULE_CALLBACKS, "label")  # in the list form's order
_NESTING_KEYS = {"children", "states", "parallel"}
_OTHER_SEPARATORS = "↦./"  # what people set `NestedState.separator` to
_FLAGS = {
    **dict.fromkeys(("true", "yes", "on", "1", "model"), True),  # as in `queued: model`
    **dict.fromkeys(("false", "no", "off", "0"), False),
}
_OPTION_NOTES = {
    "send_event": "there is no EventData; pass a callback what it needs, as in f(event.size)",
    "queued": "events are always queued here, but each run has a queue of its own",
}


def read_config(path: Path) -> Config:
    problems = Problems()
    top = read_yaml(path, problems)
    if isinstance(top, Mapping) and isinstance(markup := top.find("markup"), Mapping) and markup:
        top = markup  # the library then ignores the other arguments
    if not isinstance(top, Mapping) or not _items(top.find("states")):
        problems.add(top.at, "a config of `transitions` is a mapping with a list of `states`")
        problems.raise_any()
    assert isinstance(top, Mapping)
    return _Reader(top, problems).config()


def _items(node: Node | None) -> list[Node]:
    """The library takes a single thing wherever it takes a list."""
    if node is None or is_null(node):
        return []
    return node if isinstance(node, Sequence) else [node]


def _flattened(node: Node | None) -> list[Node]:
    """The library gives the states of nested regions as lists in a list."""
    if isinstance(node, Sequence):
        return [leaf for item in node for leaf in _flattened(item)]
    return _items(node)


def _separator(top: Mapping) -> str | None:
    """What joins the names of nested states. None if no state has children."""
    states = _items(top.find("states"))
    if not any(isinstance(state, Mapping) and _NESTING_KEYS & set(state) for state in states):
        return None
    names: list[Node | None] = [*_flattened(top.find("initial"))]
    for rule in _items(top.find("transitions")):
        if isinstance(rule, Mapping):
            names += [*_items(rule.find("source")), rule.find("dest")]
        elif isinstance(rule, Sequence):
            names += [name for end in rule[1:3] for name in _items(end)]
    written = "".join(name for name in names if isinstance(name, str))
    return next((mark for mark in _OTHER_SEPARATORS if mark in written), "_")


class _Reader:
    def __init__(self, top: Mapping, problems: Problems) -> None:
        self.top = top
        self.problems = problems
        self.notes = Notes()
        self.separator = _separator(top)
        self.root = ImportedState(scalar_at(top.at, ""))
        self.scopes: list[tuple[ImportedState, Mapping]] = []  # the inner ones first
        self.names: dict[ImportedState, dict[str, ImportedState]] = {}

    def config(self) -> Config:
        top, root = self.top, self.root
        self.check_keys(top, _MACHINE_KEYS)
        for node in _items(top.find("states")):
            self.add_state(node, root)
        self.problems.raise_any()  # without its states, most names in the file would be unknown
        root.on_final = self.callbacks(top, "on_final")
        self.fill_initial()
        rules = [rule for scope in (*self.scopes, (root, top)) for rule in self.rules_in(*scope)]
        hooks = {hook: self.callbacks(top, hook) for hook in _HOOKS}
        rules = [*self.automatic_rules(rules, hooks), *rules, *self.ordered_rules()]
        ignores = self.flag(top, "ignore_invalid_triggers")
        name = self.text(top.find("name")) or ""
        self.note_options(ignores)
        self.problems.raise_any()
        return Config(str(name), root, rules, hooks, self.named(root), ignores, self.notes)

    def note_options(self, ignores: bool) -> None:
        top = self.top
        if not ignores:
            self.notes.add(
                top.at,
                "a trigger that the state has no transition for does nothing here, where the "
                "library raises MachineError (unless ignore_invalid_triggers is set)",
            )
        for key, message in _OPTION_NOTES.items():
            if (value := top.find(key)) and self.flag(top, key):
                self.notes.add(value.at, f"`{key}`: {message}")
        before, after = (
            self.callbacks(top, f"{when}_state_change") for when in ("before", "after")
        )
        if "models" in top and after and after == before:
            message = "the library exports `before_state_change` as `after_state_change` too"
            self.notes.add(after[0].at, f"{message}; put the right callbacks here")
        if self.separator is None:
            for name, state in self.root.children.items():
                if name.rpartition("_")[0] in self.root.children:
                    message = f"'{name}' is taken as a plain name; to nest it, use `children`"
                    self.notes.add(state.name.at, message)

    # Values

    def check_keys(self, mapping: Mapping, known: Collection[str]) -> None:
        for key in mapping:
            if key in known or not _items(mapping[key]):
                continue
            # Extensions bring keys of their own, so only a near miss is taken for a slip.
            if meant := get_close_matches(key.lower(), known, n=1, cutoff=0.8):
                self.problems.add(key.at, f"unknown key '{key}'; did you mean '{meant[0]}'?")
            else:
                self.notes.add(key.at, f"`{key}` has no counterpart, and is left out")

    def text(self, node: Node | None) -> Scalar | None:
        if isinstance(node, Sequence | Mapping):
            self.problems.add(node.at, "expected one name here")
            return None
        return node if node and not is_null(node) else None

    def texts(self, node: Node | None) -> tuple[Scalar, ...]:
        return tuple(text for item in _items(node) if (text := self.text(item)))

    def callbacks(self, mapping: Mapping, key: str) -> Callbacks:
        return self.texts(mapping.find(key))

    def flag(self, mapping: Mapping, key: str) -> bool:
        value = self.text(mapping.find(key))
        if value and value.lower() not in _FLAGS:
            self.problems.add(value.at, f"`{key}` must be true or false, not '{value}'")
        return _FLAGS.get((value or "").lower(), False)

    # States

    def add_state(self, node: Node, parent: ImportedState, remapped: Collection[str] = ()) -> None:
        name = self.text(node.find("name") if isinstance(node, Mapping) else node)
        if name is None:
            advice = "`states` is a list of names, or of mappings with `name`"
            self.problems.add(node.at, f"this state has no name; {advice}")
            return
        if name in remapped:
            return
        if self.separator and isinstance(node, Scalar):
            *above, name = (scalar_at(name.at, part) for part in name.split(self.separator))
            for part in above:
                parent = parent.children.setdefault(part, ImportedState(part, parent))
        if name in parent.children:
            line = parent.children[name].name.at.line
            self.problems.add(name.at, f"'{name}' is already a state, on line {line}; keep one")
            return
        state = parent.children[name] = ImportedState(name, parent)
        if isinstance(node, Mapping):
            self.fill_state(state, node)

    def fill_state(self, state: ImportedState, node: Mapping) -> None:
        self.check_keys(node, _STATE_KEYS)
        state.final = self.flag(node, "final")
        state.label = str(self.text(node.find("label")) or "")
        for key in ("on_enter", "on_exit", "on_final", "on_timeout"):
            setattr(state, key, self.callbacks(node, key))
        if timeout := self.text(node.find("timeout")):
            seconds = to_value(scalar_at(timeout.at, timeout))
            if isinstance(seconds, int | float) and 0 <= seconds < 1e15:
                state.timeout = seconds
            else:
                self.problems.add(timeout.at, f"`timeout` must be seconds, not '{timeout}'")
        regions, remap = _items(node.find("parallel")), self.remap(node)
        for child in regions or _items(node.find("children") or node.find("states")):
            self.add_state(child, state, remap)
        names = self.texts(node.find("initial"))
        initial = [found for name in names if (found := self.find(name, state))]
        state.parallel = bool(regions)
        if not regions:
            self.start_in(initial, state)
        self.scopes.append((state, node))

    def start_in(self, initial: list[ImportedState], scope: ImportedState) -> None:
        """Where the ways to these states part, the library has several active at once."""
        on_the_way = {above for state in initial for above in state.up_to(scope)}
        for state in (scope, *scope.below()):
            started = on_the_way.intersection(state.children.values())
            if len(started) < 2 or state.parallel:
                continue
            if len(started) < len(state.children):
                message = f"{state} starts in only some children; here all are active at once"
                self.notes.add(state.name.at, message)
            state.parallel, state.initial = True, ()
        if not scope.parallel or any(state.parent is not scope for state in initial):
            scope.initial = tuple(dict.fromkeys(initial))

    def remap(self, node: Mapping) -> Mapping:
        remap = node.find("remap") or Mapping()
        if isinstance(remap, Mapping):
            return remap
        if not is_null(remap):
            self.problems.add(remap.at, "`remap` maps children to the states that replace them")
        return Mapping()

    def named(self, scope: ImportedState) -> dict[str, ImportedState]:
        """The states below a scope, by the names that they have in it."""
        if scope not in self.names:
            join = (self.separator or "").join
            self.names[scope] = {
                join(part.name for part in reversed(state.up_to(scope))): state
                for state in scope.below()
            }
        return self.names[scope]

    def find(self, name: Scalar, scope: ImportedState) -> ImportedState | None:
        states = self.named(scope)
        if name not in states:
            self.problems.add(name.at, f"unknown state '{name}'{suggest(name, states)}")
        return states.get(name)

    def fill_initial(self) -> None:
        names = [name for node in _flattened(self.top.find("initial")) if (name := self.text(node))]
        found = map(self.first_state, names or [scalar_at(self.top.at, "initial")])
        states = [state for state in found if state]
        self.start_in(states, self.root)
        for state in states if len(states) > 1 else ():
            if state.initial or state.parallel:
                message = f"the library enters no child of {state} at the start; a run here does"
                self.notes.add(state.name.at, f"{message}. List the children in `initial`")

    def first_state(self, name: Scalar) -> ImportedState | None:
        """The library makes an initial state that is not listed, even from a slip of the pen."""
        listed = self.named(self.root)
        is_slip = "initial" in self.top and closest(normalize("NFKC", name), listed)
        if name not in listed and not is_slip:
            message = f"the initial state '{name}' is not listed, so it is added as in the library"
            self.notes.add(name.at, message)
            self.add_state(name, self.root)
            del self.names[self.root]
        return self.find(name, self.root)

    # Transitions

    def rules_in(self, scope: ImportedState, owner: Mapping) -> list[ImportedTransition]:
        rules = []
        for node in _items(owner.find("transitions")):
            if isinstance(node, Sequence) and 3 <= len(node) <= len(_RULE_KEYS):
                written = Mapping(zip(map(Scalar, _RULE_KEYS), node, strict=False))
            elif isinstance(node, Mapping):
                self.check_keys(written := node, _RULE_KEYS)
            else:
                written = Mapping()
            trigger = self.text(written.find("trigger"))
            if trigger and _items(written.find("source")):
                rules += self.rules(trigger, written, scope, self.remap(owner))
            else:
                shapes = "[trigger, source, dest], or a mapping with those keys"
                self.problems.add(node.at, f"a transition is written {shapes}")
        return rules

    def rules(
        self, trigger: Scalar, written: Mapping, scope: ImportedState, remap: Mapping
    ) -> list[ImportedTransition]:
        name = self.text(written.find("dest"))
        callbacks = {key: self.callbacks(written, key) for key in _RULE_CALLBACKS}
        label = str(self.text(written.find("label")) or "")
        rule = ImportedTransition(trigger, scope, None, scope, label=label, **callbacks)
        if name and scope.parent and (outer := self.text(remap.find(name))):
            rule = replace(rule, dest=self.find(outer, scope.parent), scope=scope.parent)
        elif name and name != "=":
            rule = replace(rule, dest=self.find(name, scope))
        if written.find("source") != "*":
            names = [each for each in self.texts(written.find("source")) if each not in remap]
            sources = [source for each in names if (source := self.source(each, scope))]
        elif name == "=":
            sources = list(scope.below())
        elif scope.parent:
            sources = list(scope.children.values())
        else:
            sources = [scope]
        return [replace(rule, source=s, dest=s if name == "=" else rule.dest) for s in sources]

    def source(self, name: Scalar, scope: ImportedState) -> ImportedState | None:
        states = self.named(scope)
        if name not in states:
            message = f"the transition from the unknown state '{name}' never fires, and is left out"
            self.notes.add(name.at, message + suggest(name, states))
        return states.get(name)

    def automatic_rules(
        self, rules: list[ImportedTransition], hooks: dict[str, Callbacks]
    ) -> list[ImportedTransition]:
        """`to_STATE` for every state if the config asks for it, and else where a callback does."""
        top, root = self.top, self.root
        asked = self.text(top.find("auto_transitions"))
        if asked and not self.flag(top, "auto_transitions"):
            return []
        called = {name for callbacks in hooks.values() for name in callbacks}
        called |= {name for rule in rules for name in rule.actions()}
        called |= {name for state in (root, *root.below()) for name in state.actions()}
        if not asked:
            self.notes.add(
                top.at,
                "the automatic to_STATE triggers are left out; to convert them, add "
                "`auto_transitions: true` to the config",
            )
        return [
            ImportedTransition(scalar_at(state.name.at, f"to_{name}"), root, state, root)
            for name, state in self.named(root).items()
            if asked or f"to_{name}" in called
        ]

    def ordered_rules(self) -> list[ImportedTransition]:
        if not self.flag(self.top, "ordered_transitions"):
            return []
        states, trigger = list(self.root.below()), scalar_at(self.top.at, "next_state")
        return [
            ImportedTransition(trigger, source, dest, self.root)
            for source, dest in zip(states, [*states[1:], states[0]], strict=True)
        ]

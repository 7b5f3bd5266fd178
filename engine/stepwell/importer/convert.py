"""Say in the machine language what a config means, and note where that cannot be exact.

The library calls `prepare`, the conditions, `before`, the exits, the entries and then `after`. A
transition here has a guard, the exits, `do` and the entries. Callbacks go into `do` wherever that
keeps their order. Elsewhere the transition is split in two, with an internal event between.

    conditions, unless          if; is_STATE becomes active("STATE")
    on_enter, on_exit           entry, exit
    on_final                    the final state's entry, or a parallel state's done
    a trigger as a callback     send(...), which waits its turn as with queued=True
    source *, dest =, no dest   a top-level on, a self-transition, a transition without `to`
    a parent with no initial    it gets a child, `itself`, since a run is always in a leaf
    timeout, on_timeout         after
    ordered_transitions         the event next_state
    auto_transitions            to_STATE events, if it is set or a callback names one
    on_exception                on: error, after the failed step is undone
    ignore_invalid_triggers     no `events`, so that unknown ones are ignored too
"""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from stepwell.importer.differences import domain, note_differences
from stepwell.importer.model import Callbacks, Config, ImportedState, ImportedTransition
from stepwell.importer.names import fit_event, fit_plugin, fit_state, renamed, unused
from stepwell.language.durations import format_duration
from stepwell.language.nodes import Scalar

Written = dict[str, Any]  # a part of the machine file


class Converter:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.root = config.root
        self.notes = config.notes
        self.states = list(self.root.below())
        self.rules = _by_source(config)
        triggers = [rule.trigger for rule in config.rules]
        self.events = renamed(
            "trigger", triggers, partial(fit_event, others=set(triggers)), self.notes
        )
        self.plugin_names = renamed("callback", self.host_callbacks(), fit_plugin, self.notes)
        self.plugins: dict[str, None] = {}  # those that the machine turns out to call
        self.names: dict[ImportedState, str] = {}
        for parent in (self.root, *self.states):
            children = parent.children.values()
            new = renamed("state", (child.name for child in children), fit_state, self.notes)
            self.names |= {child: new[child.name] for child in children}
        self.namesakes = Counter(self.names.values())
        self.entered = {
            state
            for dest in {self.root, *(rule.dest for rule in config.rules if rule.dest)}
            for state in dest.starting_states()
        }
        self.on: dict[ImportedState, dict[str, list[Written]]] = defaultdict(dict)
        self.event_names = set(self.events.values())
        self.sequels: dict[tuple[str, ...], str] = {}  # the internal event that runs these actions
        self.awaiting_sequel: set[ImportedState] = set()

    def machine(self, name: str) -> Written:
        for source, by_trigger in self.rules.items():
            for trigger in by_trigger:
                self.add_handler(source, trigger)
        self.add_machine_handlers()
        body = self.state(self.root)
        note_differences(self.config, bool(self.plugins))
        declared = None if self.config.ignores_unknown else dict.fromkeys(self.events.values())
        return _without_blanks(machine=name, plugins=list(self.plugins), events=declared) | body

    # States

    def state(self, state: ImportedState) -> Written:
        children = {self.names[c]: self.state(c) or None for c in state.children.values()}
        initial = self.initial(state, children)
        timeout = state.timeout and self.actions(state.on_timeout)
        done = self.actions(_on_final(state)) if state.parallel else []
        return _without_blanks(
            description=state.label,
            type="parallel" if state.parallel else "final" if self.is_final(state) else None,
            initial=initial,
            entry=self.actions(_on_entry(state)),
            exit=self.actions(state.on_exit),
            on=self.on[state],
            after=timeout and {format_duration(state.timeout): [{"do": timeout}]},
            done=done and [{"do": done}],
            states=children,
        )

    def initial(self, state: ImportedState, children: Written) -> list[str] | None:
        if state.initial:
            return [self.path(each, state) for each in state.initial]
        if state.parallel or not children or state not in self.entered:
            return None
        name = unused("itself", {*children, *self.namesakes})
        children[name] = None
        message = f"'{state.name}' has no `initial`; its new child '{name}' stands for it alone"
        self.notes.add(state.name.at, message)
        return [name]

    def is_final(self, state: ImportedState) -> bool:
        """Here a final state has no way out of its own, and at the top it ends the run."""
        if not state.final or state.parent is None:
            return False
        sequels = [state.children, state.timeout, state in self.rules, state.parent.parallel]
        if state.parent is self.root:
            sequels += [state.on_exit, state in self.awaiting_sequel, self.root in self.rules]
            sequels += [self.config.hooks["finalize_event"]]
        if any(sequels):
            message = f"'{state.name}' is not made final: here that would cut off what follows it"
            self.notes.add(state.name.at, message)
        return not any(sequels)

    def path(self, state: ImportedState, top: ImportedState) -> str:
        return ".".join(self.names[part] for part in reversed(state.up_to(top)))

    def target(self, state: ImportedState) -> str:
        name = self.names[state]
        return name if self.namesakes[name] == 1 else f"/{self.path(state, self.root)}"

    # Transitions

    def add_handler(self, source: ImportedState, trigger: str) -> None:
        on, name = self.on[source], self.events[trigger]
        rules = self.candidates(source, trigger)
        if any(rule.prepare for rule in rules):
            # The internal event means nothing further up, so what is tried there is tried here.
            rules += [
                rule for above in source.lineage()[1:] for rule in self.candidates(above, trigger)
            ]
        handler = on.setdefault(name, [])
        for rule in rules:
            if rule.prepare:
                event = self.internal_event(f"{name}_prepared", rule.prepare[0], "prepare")
                handler.append({"do": [*self.actions(rule.prepare), _send(event)]})
                handler = on.setdefault(event, [])
            handler.append(self.transition(replace(rule, source=source), name))
            if not (rule.conditions or rule.unless):
                break

    def candidates(self, source: ImportedState, trigger: str) -> list[ImportedTransition]:
        """`prepare_event` comes before each `transitions` list that has any."""
        rules = []
        written = self.rules.get(source, {}).get(trigger, ())
        for _, (first, *others) in groupby(written, lambda rule: rule.scope):
            prepare = (*self.config.hooks["prepare_event"], *first.prepare)
            rules += [replace(first, prepare=prepare), *others]
        return rules

    def transition(self, rule: ImportedTransition, name: str) -> Written:
        hooks = self.config.hooks
        before = (*hooks["before_state_change"], *rule.before)
        after = (*rule.after, *hooks["after_state_change"], *hooks["finalize_event"])
        tests = [*map(self.test, rule.conditions), *(f"not {self.test(c)}" for c in rule.unless)]
        head = _without_blanks(description=rule.label, **{"if": " and ".join(tests)})
        first, last = self.actions(before), self.actions(after)
        if rule.dest is None:
            return head | {"do": first + last}
        top = domain(rule)
        entered = [*rule.dest.up_to(top), *rule.dest.starting_states()]
        if last and any(map(_on_entry, entered)):
            if tuple(last) not in self.sequels:
                self.sequels[*last] = self.internal_event(f"after_{name}", after[0], "after")
            last = [_send(self.sequels[*last])]
            self.awaiting_sequel.add(rule.dest)
        inward = top is rule.source and top is not self.root
        move = _without_blanks(to=self.target(rule.dest), internal=inward)
        left = (*rule.source.up_to(top), *rule.source.below())
        if first and any(state.on_exit for state in left):
            event = self.internal_event(f"{name}_begun", before[0], "before")
            self.on[rule.source][event] = [move | _without_blanks(do=last)]
            return head | {"do": [*first, _send(event)]}
        return head | move | _without_blanks(do=first + last)

    def internal_event(self, name: str, cause: Scalar, phase: str) -> str:
        message = f"there is no `{phase}` here; an internal event keeps such callbacks in order"
        self.notes.add(cause.at, message)
        name = unused(name.replace(".", "_"), self.event_names)
        self.event_names.add(name)
        return name

    def add_machine_handlers(self) -> None:
        on, hooks = self.on[self.root], self.config.hooks
        for actions, event in self.sequels.items():
            on[event] = [{"do": list(actions)}]
        if hooks["on_exception"]:
            actions_after = self.actions((*hooks["on_exception"], *hooks["finalize_event"]))
            on.setdefault("error", []).append({"do": actions_after})
        # With regions, one that has no use for an event would take this beside one that has.
        if hooks["finalize_event"] and not any(s.parallel for s in (self.root, *self.states)):
            on["*"] = [{"do": self.actions(hooks["finalize_event"])}]

    # Callbacks

    def host_callbacks(self) -> Iterable[Scalar]:
        """All but those that the library itself puts on a model: triggers and `is_STATE`."""
        actions = [name for callbacks in self.config.hooks.values() for name in callbacks]
        for state in (self.root, *self.states):
            actions += state.actions()
        for rule in self.config.rules:
            actions += rule.actions()
            yield from (c for c in (*rule.conditions, *rule.unless) if not self.tested_state(c))
        yield from (name for name in actions if name not in self.events)

    def tested_state(self, condition: str) -> ImportedState | None:
        if not condition.startswith("is_"):
            return None
        return self.config.state_named.get(condition.removeprefix("is_"))

    def test(self, condition: Scalar) -> str:
        if state := self.tested_state(condition):
            message = f"'{condition}' is taken for the library's own test, and becomes active(...)"
            self.notes.add(condition.at, message)
            return f'active("{self.target(state)}")'
        return self.call(condition)

    def actions(self, callbacks: Callbacks) -> list[str]:
        for name in callbacks:
            if name in self.events:
                message = f"the callback '{name}' is a trigger; its event waits, as with `queued`"
                self.notes.add(name.at, message)
        return [_send(self.events[c]) if c in self.events else self.call(c) for c in callbacks]

    def call(self, callback: Scalar) -> str:
        self.plugins[self.plugin_names[callback]] = None
        return f"{self.plugin_names[callback]}()"


def _by_source(config: Config) -> dict[ImportedState, dict[str, list[ImportedTransition]]]:
    """A rule for every state stays at the top level only if it means the same there."""
    root, last = config.root, {rule.trigger: rule for rule in config.rules}
    table: dict[ImportedState, dict[str, list[ImportedTransition]]] = {}
    for rule in config.rules:
        sources: Iterable[ImportedState] = [rule.source]
        if rule.source is root:
            # From inside its own top state, a nested destination is reached without leaving that.
            home = rule.dest.up_to(root)[1:][-1:] if rule.dest else []
            comes_last = last[rule.trigger] is rule and not config.hooks["prepare_event"]
            tried_twice = home and (rule.conditions or rule.unless)
            sources = [*home, root] if comes_last and not tried_twice else root.children.values()
        for source in sources:
            own = replace(rule, source=source)
            table.setdefault(source, {}).setdefault(rule.trigger, []).append(own)
    return table


def _on_entry(state: ImportedState) -> Callbacks:
    return (*state.on_enter, *(_on_final(state) if state.final and not state.children else ()))


def _on_final(state: ImportedState) -> Callbacks:
    """A final state finishes each state above it, up to one that has other regions to wait for."""
    outer = _on_final(state.parent) if state.parent and not state.parent.parallel else ()
    return (*state.on_final, *outer)


def _send(event: str) -> str:
    return f"send({json.dumps(event, ensure_ascii=False)})"


def _without_blanks(**keys: Any) -> Written:
    return {key: value for key, value in keys.items() if value}

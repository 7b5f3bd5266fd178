"""Where a converted machine behaves otherwise than the library, whatever the conversion does."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from stepwell.importer.model import Config, ImportedState, ImportedTransition

_CALLBACK_NOTES = (
    "callbacks get no arguments; pass an event's fields by name, as in f(event.size)",
    "a model's on_enter_STATE and on_exit_STATE methods are not in the config; add them yourself",
)
_HOOK_NOTES = {
    "on_exception": "`on_exception` becomes `on: error`, which first undoes the failed step",
    "finalize_event": "`finalize_event` does not run when an error goes to the caller",
}


def domain(rule: ImportedTransition) -> ImportedState:
    """The innermost state that the converted transition neither leaves nor enters."""
    assert rule.dest is not None
    above = rule.dest.lineage()[1:]
    return next(state for state in rule.source.lineage() if state in above)


def note_differences(config: Config, has_callbacks: bool) -> None:
    root, notes = config.root, config.notes
    if has_callbacks:
        for message in _CALLBACK_NOTES:
            notes.add(root.name.at, message)
    for hook, message in _HOOK_NOTES.items():
        for callback in config.hooks[hook]:
            notes.add(callback.at, message)
    for state in root.starting_states():
        finishing = [name for each in state.lineage() for name in each.on_final if state.final]
        for name in (*state.on_enter, *state.on_timeout, *finishing):
            message = f"'{state.name}' is entered at the start, so `{name}` runs for that stay too"
            notes.add(name.at, message)
    for state in (root, *root.below()):
        if state.parallel:
            notes.add(
                state.name.at,
                f"the regions of {state} follow SCXML: they move together, callbacks come "
                "in document order, and entering one enters all",
            )
    rivals: dict[tuple[str, ImportedState], list[ImportedTransition]] = defaultdict(list)
    for rule in config.rules:
        rivals[rule.trigger, rule.source].append(rule)
    for rule in config.rules:
        _note_rule(rule, config, rivals)


def _note_rule(
    rule: ImportedTransition,
    config: Config,
    rivals: dict[tuple[str, ImportedState], list[ImportedTransition]],
) -> None:
    trigger, notes = rule.trigger, config.notes
    if trigger.partition(".")[0] == "error":
        notes.add(
            trigger.at, "`on: error` also takes the failure of a callback; rename the trigger"
        )
    for above in rule.source.lineage()[1:]:
        for rival in rivals.get((trigger, above), ()):
            if rule.scope in rival.scope.lineage()[1:]:
                message = f"'{trigger}' is tried in '{rule.source.name}' before '{above.name}'"
                notes.add(trigger.at, f"{message}; the library starts with the inner list")
    for state in _disputed(rule):
        if state.on_enter or state.on_exit or state.timeout:
            message = f"'{trigger}' may differ in whether it leaves and re-enters '{state.name}'"
            notes.add(trigger.at, message)


def _disputed(rule: ImportedTransition) -> list[ImportedState]:
    """The library leaves what the destination and the active states require, whatever the source.

    In a nested `transitions` list, though, it leaves everything below the list's owner.
    """
    if rule.dest is None:
        return []
    if rule.source.parent is None:
        rule = replace(rule, source=rule.dest.lineage()[-2])
    assert rule.dest is not None
    top = domain(rule)
    if rule.scope.parent is not None:
        return top.up_to(rule.scope)
    return rule.dest.up_to(top)[1:] if top is rule.source else []

"""What is legal in a machine but almost surely not meant.

A lint reads the chart and runs nothing. Where it cannot tell, it keeps quiet: a warning that a
sound machine has to live with teaches people to ignore them all.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from stepwell.checks.lint import errors, eventless, messages, names, picks, structure, transitions
from stepwell.checks.lint.finding import Finding
from stepwell.errors import Position, Problems
from stepwell.runtime.machine import Machine
from stepwell.wording import counted

__all__ = ["NOT_FOR_A_PART", "Finding", "lint"]

# The machine that uses a part may lead into and out of its states, and take its events.
NOT_FOR_A_PART = ("unreachable-state", "dead-end", "unhandled-event")

_LINTS = (
    structure.unreachable_states,
    structure.dead_ends,
    structure.done_without_final,
    transitions.shadowed,
    transitions.restarted_regions,
    errors.uncaught_entries,
    eventless.cycles,
    eventless.tests_of_time,
    messages.unhandled_events,
    messages.braces_in_names,
    messages.unused_emits,
    messages.delayed_sends,
    messages.starved_children,
)


def lint(machine: Machine) -> list[Finding]:
    """The findings in a machine and in its child machines, in the order of their positions."""
    found: list[Finding] = []
    for chart in dict.fromkeys(member for _, member in machine.chart.family()):
        written = machine.blueprint.files.definition(chart.path, Problems()).body
        own = [finding for check in _LINTS for finding in check(chart)]
        own += names.unused_values(chart, written.gives)
        found += [each for each in own if not (written.is_part and each.code in NOT_FOR_A_PART)]
    for member in machine.top.family(machine.tuned):
        found += picks.unknown_choices(member)
    return sorted(_once_per_place(found), key=lambda finding: finding.at)


def _once_per_place(findings: Iterable[Finding]) -> Iterator[Finding]:
    """What is written once is reported once, however many rows or uses of a part it makes."""
    alike: dict[tuple[str, Position], dict[str, Finding]] = defaultdict(dict)
    for finding in findings:
        alike[finding.code, finding.at].setdefault(finding.message, finding)
    for first, *others in (each.values() for each in alike.values()):
        more = f" (and {counted(len(others), 'other')} from this line)" * bool(others)
        yield replace(first, message=first.message + more)

"""The runs in a store, as their agents move them on.

Snapshots are read and never restored, so that no plugin is made and no action runs.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from stepwell.diagrams.drawing.captions import legible
from stepwell.diagrams.drawing.members import FamilyMember, dotted
from stepwell.diagrams.review.privacy import Privacy
from stepwell.diagrams.review.recording import PlayedTrace, RecordedRun
from stepwell.files import Stamps, stamps_of
from stepwell.language.values import decode
from stepwell.runtime.machine import Machine
from stepwell.runtime.step import Emit
from stepwell.store import StoreError
from stepwell.store.records import Record
from stepwell.store.runs import latest_records
from stepwell.tuning.scoring.recordings import LoggedStep

MOST_RUNS = 20
MOST_SIGHTINGS = 200  # of each run


class AgentWatch:
    def __init__(self, path: Path, *, all_fields: bool) -> None:
        self._path, self._all_fields = path, all_fields
        self._stamps: Stamps = {}
        self._seen: dict[str, deque[Record]] = {}
        self._problem = ""

    def look(self) -> bool:
        """Whether there may be something new."""
        stamps = stamps_of([self._path, Path(f"{self._path.resolve()}-wal")])
        if stamps == self._stamps and not self._problem:
            return False
        self._stamps, problem = stamps, self._problem
        try:
            records, self._problem = latest_records(self._path, MOST_RUNS), ""
        except StoreError as error:  # Its agent may not have started yet.
            self._problem = str(error)
            return self._problem != problem
        self._seen = {key: self._seen.get(key, deque(maxlen=MOST_SIGHTINGS)) for key in records}
        for key, record in records.items():
            seen = self._seen[key]
            if seen and record.now < seen[-1].now:  # It has begun anew.
                seen.clear()
            if seen and seen[-1].saved_at == record.saved_at:
                continue
            if len(seen) > 1 and not seen[-1].emitted and _stands(seen[-1]) == _stands(seen[-2]):
                seen.pop()
            seen.append(record)
        return True

    def as_data(self, machine: Machine) -> dict[str, Any]:
        """Each sighting is a step, and the last has the context."""
        trace, top = PlayedTrace(machine, all_fields=self._all_fields), FamilyMember.top(machine)
        trace.privacy.hear_anything()
        trace.notices += [self._problem] * bool(self._problem)
        for key, seen in self._seen.items():
            if (name := seen[-1].snapshot["machine"]) != machine.name:
                trace.notices.append(f"The store has a run of '{name}', which is left out.")
                continue
            run = trace.runs[key] = RecordedRun(legible(key))
            before: list[str] = []
            for record in seen:
                family = [*_family(top, record.snapshot)]
                active = [state for each in family for state in _active(*each, trace.notices)]
                emits = [Emit(each["name"], each["data"], record.now) for each in record.emitted]
                context: dict[str, Any] = {}
                for member, saved in family if record is seen[-1] else ():
                    context |= _context(member, saved, trace.privacy)
                step = LoggedStep(record.now, record.rows, 0, active, emits)
                trace.add(run, step, (state for state in active if state not in before), context)
                before = active
        trace.notices = [*dict.fromkeys(trace.notices)]
        return trace.as_data()


def _stands(record: Record) -> object:
    def states(saved: Mapping[str, Any]) -> object:
        return saved["states"], {path: states(child) for path, child in saved["children"].items()}

    return states(record.snapshot)


def _family(
    member: FamilyMember, saved: Mapping[str, Any]
) -> Iterator[tuple[FamilyMember, Mapping[str, Any]]]:
    yield member, saved
    for state in member.chart.states if saved["children"] else ():
        if state.invoke and state.path in saved["children"]:
            yield from _family(member.children[state], saved["children"][state.path])


def _active(member: FamilyMember, saved: Mapping[str, Any], notices: list[str]) -> list[str]:
    leaves = {state.path: state for state in member.chart.states if state.path in saved["states"]}
    for path in saved["states"]:
        if path not in leaves:
            notices.append(f"A run is in '{path}', which this machine lacks. Is it tuned alike?")
    around = {each for leaf in leaves.values() for each in (leaf, *leaf.ancestors())}
    return [member.key(state) for state in member.chart.states if state in around]


def _context(member: FamilyMember, saved: Mapping[str, Any], privacy: Privacy) -> dict[str, Any]:
    """What the machine doesn't declare is left out: there is no telling what it was made from."""
    values, prefix = decode(saved["context"]), f"{dotted(member.scope)}.".lstrip(".")
    known = {name: values[name] for name in member.chart.context if name in values}
    return {prefix + name: value for name, value in privacy.context(member.chart, known).items()}

"""What stands beside the diagram: proofs, findings, params, and what the replay leaves out."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from stepwell.diagrams.diff.values import changed_entries
from stepwell.diagrams.drawing.captions import code_line, legible, one_line
from stepwell.errors import Position, StepError
from stepwell.language.values import show
from stepwell.wording import counted

if TYPE_CHECKING:
    from stepwell.checks.lint import Finding
    from stepwell.checks.proofs import PromiseVerdict
    from stepwell.diagrams.drawing.members import FamilyMember
    from stepwell.diagrams.review.recording import PlayedTrace
    from stepwell.replay import Update


def caveats(recording: PlayedTrace) -> Element:
    section = tag("section", *(tag("p", f"Note: {text}") for text in recording.notices))
    section.set("id", "caveats")
    if names := ", ".join(sorted(recording.privacy.fields)):
        told = f"Free-form fields ({names}) are left out, with all that is made from them."
        section.append(tag("p", f"{told} --all-fields keeps them."))
    if recording.left_out:
        kept = f"The slider has the first {recording.kept:,} steps."
        section.append(tag("p", f"{kept} The counts include {recording.left_out:,} more."))
    if count := recording.skipped:
        causes = [_cause(row, recording.privacy.all_fields) for row in recording.bad_rows]
        causes += [f"and {count - len(causes):,} more"] * (count > len(causes))
        summary = tag("summary", f"Skipped {counted(count, 'bad row')} of the trace.")
        section.append(tag("details", summary, *(tag("p", cause) for cause in causes)))
    if not len(section):
        section.set("hidden", "")
    return section


def _cause(row: Update, all_fields: bool) -> str:
    """A message may quote any part of its row."""
    error = row.error
    if isinstance(error, StepError) and error.at:  # its problem would reveal the folder
        told = error.message if all_fields else "its step failed"
        return f"line {row.line}: {told} (at {place(error.at)})"
    told = row.problem.message if row.problem and all_fields else "`stepwell run` says why"
    return f"line {row.line}: {told}"


def proofs(top: FamilyMember, verdicts: Sequence[PromiseVerdict] | None) -> Element:
    if not top.chart.promises:
        return tag("p", "This machine makes no promises.", kind="quiet")
    results = {verdict.promise.name: verdict for verdict in verdicts or ()}
    items = []
    for promise in top.chart.promises:
        verdict = results.get(promise.name)
        result = verdict.result if verdict else "not tried"
        goal = promise.state and promise.state.path
        about = promise.expression.text if promise.expression else goal
        item = tag(
            "li",
            tag("span", result, kind=f"badge {result}"),
            tag("strong", promise.name),
            tag("p", one_line(promise.description)),
            tag("code", code_line(f"{promise.kind}: {about or 'true'}")),
            tag("p", verdict.reason if verdict else "", kind="quiet"),
        )
        if verdict and verdict.trace:
            rows = Element("pre")
            rows.text = "\n".join(map(json.dumps, verdict.trace))
            item.append(tag("details", tag("summary", "Rows for stepwell run"), rows))
        items.append(item)
    return tag("ul", *items)


def findings(top: FamilyMember, found: Sequence[Finding]) -> Element:
    keys = {state: key for key, (_, state) in reversed(top.states().items())}
    items = []
    for finding in found:
        where = tag("button" if finding.state in keys else "span", place(finding.at), kind="place")
        if finding.state in keys:
            where.set("data-show", keys[finding.state])
        badge = tag("span", finding.code, kind="badge undecided")
        items.append(tag("li", badge, where, tag("p", finding.message)))
    return tag("ul", *items) if items else tag("p", "stepwell check finds nothing.", kind="quiet")


def params(top: FamilyMember) -> Element:
    """Those that were retuned come first. If the machine has main params, the rest are folded."""
    groups: list[dict[tuple[str, str], Element]] = [{}, {}, {}]
    retuned, main, rest = groups
    for member in top.family():
        for name in member.chart.params:
            full, row = member.prefix + name, _param(member, name)
            is_main = full in top.chart.main_params or not top.chart.main_params
            is_retuned = name in member.tuned.get(member.prefix, ())
            group = retuned if is_retuned else main if is_main else rest
            group[full, "".join(row.itertext())] = row
    if not any(groups):
        return tag("p", "It has none.", kind="quiet")
    more = tag("details", tag("summary", f"{len(rest):,} more"), tag("table", *rest.values()))
    return tag("div", tag("table", *retuned.values(), *main.values()), more)


def _param(member: FamilyMember, name: str) -> Element:
    param, cell = member.chart.params[name], Element("td")
    if name not in member.values:
        cell.append(tag("p", "Set by the parent in a run."))
    else:
        value = member.values[name]
        cell.append(tag("code", show(value, None), kind="value"))
        for keys, change in changed_entries(name, param.default, value, lambda _: True):
            is_whole = not keys and change.what == name
            told = f"The default is {change.old}." if is_whole else str(change)
            cell.append(tag("div", tag("code", told, kind="value"), kind="fresh"))
    cell.append(tag("p", one_line(param.description), kind="quiet"))
    return tag("tr", tag("th", tag("code", member.prefix + name)), cell)


def tag(name: str, *content: str | Element, kind: str = "") -> Element:
    element = Element(name, {"class": kind} if kind else {})
    element.text = legible("".join(part for part in content if isinstance(part, str)))
    element.extend(part for part in content if isinstance(part, Element))
    return element


def place(at: Position) -> str:
    """Without the folder: the page travels, and should not tell where it was made."""
    return legible(f"{Path(at.file).name}:{at.line}")

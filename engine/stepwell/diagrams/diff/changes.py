"""What differs in meaning between two machines."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, Literal

from stepwell.diagrams.definitions import behind
from stepwell.diagrams.diff.meaning import NOTHING, TOP_LEVEL, Fact, Facts, Kind, Meaning, Name
from stepwell.diagrams.diff.reads import ReadValue, reads_in, reads_of
from stepwell.diagrams.diff.renames import renames
from stepwell.diagrams.diff.rivals import paired, rivals_in
from stepwell.diagrams.diff.values import NONE, Difference, changed_entries, is_reordered, listed
from stepwell.diagrams.drawing.captions import code_line, one_line
from stepwell.diagrams.drawing.descriptions import filled
from stepwell.diagrams.drawing.figure import TOP
from stepwell.diagrams.drawing.members import FamilyMember, dotted
from stepwell.diagrams.triggers import decisive
from stepwell.language.chart import State, Transition
from stepwell.language.fields import Keys

Verb = Literal["added", "removed", "changed"]

OLD_WORDS = "same description, other code"

_CODE = ("trigger", "if", "for", "to", "do", "entry", "exit", "initial")
_SIGNS = {"added": "+", "removed": "-", "changed": "~"}
_SECTIONS: tuple[Kind, ...] = ("param", "context", "event", "emit", "former", "plugin", "promise")


@dataclass
class Edit:
    """The keys name the state or transition in a figure of the old and of the new machine."""

    verb: Verb
    kind: Kind
    name: str
    differences: list[Difference]
    old_key: str | None = None
    new_key: str | None = None
    cause: Hashable = None  # the same for all that one piece of a file has changed

    def lines(self) -> list[str]:
        head, told = f"{_SIGNS[self.verb]} {self.kind} {self.name}", self.differences
        if len(told) == 1 and told[0].what == "value":
            return [head + str(told[0]).removeprefix("value")]
        return [head, *(f"    {difference}" for difference in told)]

    def as_data(self) -> dict[str, Any]:
        differences = [difference._asdict() for difference in self.differences]
        return {"change": self.verb, "kind": self.kind, "name": self.name, "details": differences}


@dataclass
class Diff:
    found: list[Edit] = field(default_factory=list)  # every difference
    edits: list[Edit] = field(default_factory=list)  # without those that follow from a table's rows
    changes: list[Edit] = field(default_factory=list)  # and with each cause once
    # For the states and transitions that both versions have, the new key by the old.
    partners: dict[str, str] = field(default_factory=dict)
    # By a transition's new key, the retuned params, or entries of them, that decide it.
    retuned: dict[str, list[tuple[str, Difference]]] = field(default_factory=dict)


def differences_between(old: FamilyMember, new: FamilyMember) -> Diff:
    families = _Families(old, new)
    _Comparer(old, new, families).run()
    return families.result


class _Families:
    """What the comparisons of a machine and of its child machines share."""

    def __init__(self, old: FamilyMember, new: FamilyMember) -> None:
        self.result = Diff()
        self.charts = [chart for side in (old, new) for _, chart in side.chart.family()]
        self.declared: set[tuple[str, str]] = set()  # several states may invoke one child
        self.reads_of = cache(reads_of)
        self._reads = {read for _, chart in new.chart.family() for read in self.reads_of(chart)}

    def reads_field(self, name: str) -> bool:
        return self.reads_whole_events or any(r[:2] == ("field", name) for r in self._reads)

    @property
    def reads_whole_events(self) -> bool:
        return any(read.op == "event" and read.orders(()) for read in self._reads)


class _Comparer:
    """For one machine of the family, as it was and as it is. The old is read with the new names."""

    def __init__(self, old: FamilyMember, new: FamilyMember, families: _Families) -> None:
        self.old, self.new, self.families, self.result = old, new, families, families.result
        self.before, self.after = Meaning(old), Meaning(new)
        self.renames = renames(self.before, self.after, families.charts)
        self.old_names = {self.rename(name): name for name in self.before.named}
        self.changes_of = cache(self._changes_of)  # every row of a table reads the same param
        # A parent gets its child's context as a table, when that is done.
        self.shows_context = bool(new.prefix) and families.reads_field("context")

    def rename(self, name: Name) -> Name:
        return self.renames.get(name, name)

    def renamed(self, facts: Facts) -> Facts:
        return {
            what: fact.renamed(self.rename) if fact.names else fact for what, fact in facts.items()
        }

    def run(self) -> None:
        if (self.old.prefix, self.new.prefix) not in self.families.declared:
            self.families.declared.add((self.old.prefix, self.new.prefix))
            self.declarations()
        before = {self.rename(Name("state", s.path)).text: s for s in self.old.chart.states}
        after = {state.path: state for state in self.new.chart.states}
        for path in {**after, **before}:
            was, now = before.get(path), after.get(path)
            child = None
            if was and now and was.invoke and now.invoke:
                child = _Comparer(self.old.children[was], self.new.children[now], self.families)
            self.state(was, now, child)
            self.transitions(was, now)
            if child:
                child.run()

    # Declarations

    def declarations(self) -> None:
        for old, new in self.renames.items():
            if old not in self.before.named or new not in self.after.named:  # an event or an emit
                told = [Difference("renamed", one_line(old.text), one_line(new.text))]
                self.note(Edit("changed", new.kind, self.new.prefix + new.text, told))
        names = {**self.after.named, **self.old_names}
        for name in (name for kind in _SECTIONS for name in names if name.kind == kind):
            was = self.old_names.get(name)
            before, after = was and self.renamed(self.before.named[was]), self.after.named.get(name)
            if was and before and after:
                told = [*self.differences(before, after, is_ordered=partial(self.is_ordered, name))]
                told += self.seen_from_outside(was, name)
                if name.kind == "former":  # the rows' own states tell of that
                    told = [each for each in told if not each.what.startswith("rows(")]
            elif after and self.only_tells_of_a_rename(name, after):
                continue
            else:
                told = _notable(name.kind, before, after)
            self.note(Edit(_verb(before, after), name.kind, self.new.prefix + name.text, told))
        if self.shows_context:
            order = [self.rename(Name("context", name)).text for name in self.old.chart.context]
            told = _order("order of names", order, [*self.new.chart.context])
            self.note(Edit("changed", "context", f"{self.new.prefix}(all)", told))

    def is_ordered(self, name: Name, keys: Keys) -> bool:
        reads = self.families.reads_of(self.new.chart)
        is_shown = name.kind == "context" and self.shows_context
        return is_shown or any(read[:2] == name and read.orders(keys) for read in reads)

    def seen_from_outside(self, was: Name, now: Name) -> list[Difference]:
        """What only shows where an expression gets it as data, in `event`."""
        if now.kind == "context" and was != now and self.shows_context:
            return [Difference("note", None, "`event.context` has it by its name")]
        if now.kind in ("event", "emit") and self.families.reads_whole_events:
            old, new = (
                [what.removeprefix("field ") for what in facts if what.startswith("field ")]
                for facts in (self.before.named[was], self.after.named[now])
            )
            return _order("order of fields", old, new)
        return []

    def only_tells_of_a_rename(self, name: Name, facts: Facts) -> bool:
        told = {f"{was.kind} {was.text}": frozenset([now]) for was, now in self.renames.items()}
        return name.kind == "former" and told.get(name.text) == facts.get("now", NOTHING).names

    # States

    def state(self, was: State | None, now: State | None, child: _Comparer | None) -> None:
        before = self.renamed(self.before.named[Name("state", was.path)]) if was else None
        after = self.after.named[Name("state", now.path)] if now else None
        keys = self.old.key(was) if was else None, self.new.key(now) if now else None
        if was and now and before and after:
            self.result.partners[self.old.key(was)] = self.new.key(now)
            for old, new in child.renames.items() if child else ():
                if old.kind == "param" and f"invoke param {old.text}" in before:
                    given = before.pop(f"invoke param {old.text}")
                    before[f"invoke param {new.text}"] = given
            told = [*self.differences(before, after, (was, now)), *self.order_of_children(was, now)]
            told += [Difference("note", None, text) for text in self.readers_of_name(was, now)]
            told += self.machine_name() if keys[1] == TOP else []
        else:
            told = _notable("state", before, after)
        name = dotted(keys[1] or keys[0] or "") or TOP_LEVEL
        state = now or was
        assert state is not None
        cause = _cause(state.table.at if state.table else state.at, state, told)
        told += self.old_words(was, now, told) if was and now and now.parent else []
        self.note(Edit(_verb(before, after), "state", name, told, *keys, cause))

    def machine_name(self) -> list[Difference]:
        """A stored run opens only under its machine's name. Two files' own names don't count."""
        old, new = self.old.chart, self.new.chart
        if old.name == new.name or (old.name, new.name) == (old.path.stem, new.path.stem):
            return []
        return [Difference("machine", one_line(old.name), one_line(new.name))]

    def order_of_children(self, was: State, now: State) -> Iterator[Difference]:
        """Regions act in the order written, and a `pick` may count children."""
        old = [self.rename(Name("state", child.path)).text for child in was.children]
        new = [child.path for child in now.children]
        is_shifted = any(a != b for a, b in zip(old, new, strict=False))
        if (is_shifted and _picks(now, "number")) or (
            now.kind == "parallel" and is_reordered(old, new)
        ):
            names = (listed(child.name for child in state.children) for state in (was, now))
            yield Difference("order of children", *names)

    def readers_of_name(self, was: State, now: State) -> Iterator[str]:
        if was.name != now.name and now.parent and _picks(now.parent, "str"):
            yield "a `pick` may ask for it by its name"
        if was.name != now.name and now.kind == "final" and self.families.reads_field("state"):
            yield "`event.state` gives its name"

    # Transitions

    def transitions(self, old: State | None, new: State | None) -> None:
        olds = old.transitions if old else []
        before = {t: self.renamed(self.before.transitions[t]) for t in olds}
        after = {t: self.after.transitions[t] for t in new.transitions} if new else {}
        partners, rivals = paired(before, after), rivals_in(new, self.new) if new else {}
        # Those whose trigger is unchanged, so that their order can be compared.
        kept = {
            now: was
            for now, was in partners.items()
            if before[was]["trigger"].gist == after[now]["trigger"].gist
        }
        for now, facts in after.items():
            was, key, old_key = partners.get(now), self.new.transition_key(now), None
            if was:
                self.result.partners[old_key := self.old.transition_key(was)] = key
                told = [*self.differences(before[was], facts, (was.source, now.source))]
                if retuned := list(self.retuned(now)):
                    self.result.retuned[key] = retuned
            else:
                told = _notable("transition", None, facts)
            told += self.order_of(now, rivals[now], kept)
            title = _title(now, facts, self.new)
            cause = _cause((now.at, now.key), now.source, told)
            told += self.old_words(was, now, told) if was else []
            self.note(Edit(_verb(was, now), "transition", title, told, old_key, key, cause))
        for was in sorted(before.keys() - partners.values(), key=lambda way: way.index):
            title = _title(was, before[was], self.old)
            told = _notable("transition", before[was], None)
            key, cause = self.old.transition_key(was), (was.at, was.key, "gone")
            self.note(Edit("removed", "transition", title, told, key, cause=cause))

    def old_words(
        self, was: State | Transition, now: State | Transition, told: list[Difference]
    ) -> list[Difference]:
        """A description that stayed as it was over other code may no longer be true."""
        is_recoded = any(each.what in _CODE or each.what.startswith("define ") for each in told)
        if not (is_recoded and now.description and now.description == was.description):
            return []
        words = filled(now.description, self.new, now if isinstance(now, State) else now.source)
        return [Difference(OLD_WORDS, None, f'"{one_line(words)}"')]

    def order_of(
        self, now: Transition, rivals: list[Transition], kept: Mapping[Transition, Transition]
    ) -> list[Difference]:
        """The rivals that it has overtaken; or, if it is new among them, those on either side."""

        def titled(rival: Transition) -> str:
            return f"({_title(rival, self.after.transitions[rival])})"

        later = [rival for rival in rivals if rival.index > now.index]
        if now in kept:
            passed = [t for t in later if t in kept and kept[t].index < kept[now].index]
            what = f"order against {' and '.join(map(titled, passed))}"
            return [Difference(what, "tried later", "tried first")] * bool(passed)
        earlier = [rival for rival in rivals if rival.index < now.index]
        sides = [f"after {titled(t)}" for t in earlier[-1:]]
        sides += [f"before {titled(t)}" for t in later[:1]]
        return [Difference("order", None, f"tried {' and '.join(sides)}")] * bool(sides)

    def retuned(self, transition: Transition) -> Iterator[tuple[str, Difference]]:
        reads: dict[str, list[ReadValue]] = {}
        for read in (read for code in decisive(transition) for read in reads_in(code.term)):
            if read.op == "param" and read.name in self.new.values:
                reads.setdefault(read.name, []).append(read)
        for name, ways in reads.items():
            for keys, difference in self.changes_of(name):
                if any(read.meets(keys) for read in ways):
                    yield self.new.prefix + name, difference

    def _changes_of(self, param: str) -> list[tuple[Keys, Difference]]:
        was = self.old_names.get(name := Name("param", param))
        if not (was and was.text in self.old.values):
            return []
        values = self.old.values[was.text], self.new.values[param]
        return [*changed_entries(param, *values, partial(self.is_ordered, name))]

    # Facts

    def note(self, edit: Edit) -> None:
        if edit.differences or edit.verb != "changed":
            told = list(dict.fromkeys(edit.differences))
            self.result.found.append(replace(edit, name=one_line(edit.name), differences=told))

    def differences(
        self,
        before: Facts,
        after: Facts,
        states: tuple[State, State] | None = None,
        is_ordered: Callable[[Keys], bool] = lambda _: True,
    ) -> Iterator[Difference]:
        """`states` are those that hold the facts' texts."""
        for what in {**after, **before}:
            was, now = before.get(what, NOTHING), after.get(what, NOTHING)
            if was.gist == now.gist:
                continue
            if what == "value":
                found = changed_entries("", was.value, now.value, is_ordered)
                yield from (each._replace(what=each.what or what) for _, each in found)
                continue
            old, new = states or (self.old.chart.root, self.new.chart.root)
            redefined = list(self.redefined(was, now, old, new)) if now.is_code else []
            if was.text != now.text:
                yield Difference(what, was.text, now.text)
            elif not redefined:
                yield Difference(what, None, f"{now.text} (its names stand for something else)")
            yield from redefined

    def redefined(self, was: Fact, now: Fact, old: State, new: State) -> Iterator[Difference]:
        """The definitions behind a text that are new, or no longer what they were."""
        used = {each.name: each for each in behind(was.text, old, self.old.chart)}
        for each in behind(now.text, new, self.new.chart):
            known = used.get(each.name) or next(iter(behind(each.name, old, self.old.chart)), None)
            body = code_line(known.body) if known and known.name == each.name else NONE
            if body != code_line(each.body) and (each.at or body != NONE):
                yield Difference("define " * bool(each.at) + each.name, body, code_line(each.body))


def _verb(before: object, after: object) -> Verb:
    return "added" if before is None else "removed" if after is None else "changed"


def _cause(written_at: Hashable, state: State, told: list[Difference]) -> Hashable:
    """A definition is one cause wherever it is used, and a table's state in whichever row."""
    if told and all(each.what.startswith("define ") for each in told):
        return tuple(told)
    text = "\n".join(map(str, told))
    for row in (each for each in (state, *state.ancestors()) if each.table):
        text = text.replace(f"{row.path}.", "")
    return written_at, text


def _order(what: str, old: list[str], new: list[str]) -> list[Difference]:
    return [Difference(what, listed(old), listed(new))] * is_reordered(old, new)


def _picks(state: State, kind: str) -> bool:
    """Whether a `pick` may choose among its children with a value of this kind."""
    picks = (state.initial_pick, *(transition.pick for transition in state.transitions))
    return any(pick and pick.term.kind in (kind, None) for pick in picks)


def _notable(kind: Kind, before: Facts | None, after: Facts | None) -> list[Difference]:
    """Of something that came or went as a whole, what its name leaves unsaid."""
    told = []
    for what, fact in (before or after or {}).items():
        is_usual = (what, fact.text) in (("internal", "false"), ("type", "state"))
        is_in_name = what in ("renamed", "moved", "trigger", "to")
        if not (fact is NOTHING or is_usual or is_in_name or (kind, what) == ("param", "type")):
            told.append(Difference(what, *((fact.text, None) if before else (None, fact.text))))
    return told


def _title(transition: Transition, facts: Facts, member: FamilyMember | None = None) -> str:
    """Such as `idle on start -> trying`. Without a member, its guard stands for its source."""
    goal = f" -> {facts['to'].text}" * (facts["to"] is not NOTHING)
    if member is None:
        return facts["trigger"].text + f" [{facts['if'].text}]" * bool(transition.guard) + goal
    return f"{dotted(member.key(transition.source)) or TOP_LEVEL} {facts['trigger'].text}{goal}"

"""The words on states and transitions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from stepwell.diagrams.definitions import Shorthand, behind
from stepwell.diagrams.drawing.descriptions import entry, filled, for_any_row, in_words, look_up
from stepwell.diagrams.drawing.figure import Line, Note
from stepwell.diagrams.drawing.members import FamilyMember
from stepwell.diagrams.drawing.wrapping import GLUE, fitting
from stepwell.diagrams.triggers import delay_of
from stepwell.errors import printable
from stepwell.language.chart import State, Transition
from stepwell.language.durations import format_duration
from stepwell.language.expressions import Block, Expression
from stepwell.language.expressions.parse import STRING
from stepwell.language.values import show

# In "normal" a description takes the place of actions.
Detail = Literal["brief", "normal", "full"]

_ENTRY = r"""\[(?:"([^"\\]*)"|'([^'\\]*)'|([0-9]{1,9}))\]"""
_NAME = re.compile(
    rf"{STRING}|(?<![\w.])(?P<path>(?P<name>[^\W\d]\w*)(?:\.\w+)*)(?P<entries>(?:{_ENTRY})*)"
)
# Joiners, direction marks, and emoji that may be newer than Python's tables, with their tags.
_PART_OF_WRITING = re.compile("([\u200c-\u200f\U0001f000-\U0001faff\U000e0020-\U000e007f]+)")
# A look-up, or a test of the name itself: `result ("won") == "lost"` reads as a contradiction.
_NO_VALUE_BEFORE = re.compile(r"\[| ?[=!]=| (not )?in ")
_LONGEST_INLINE_VALUE = 24
_MOST_ACTIONS = 5
_MOST_RIVALS = 8  # a longer list of transitions for one event shows only its guards
_MOST_DEFINITIONS = 16  # more would bury the picture; their params are still listed
# The columns after which each kind of text is cut, unless the detail is full.
_ROOM = {"description": 400, "guard": 240, "entry": 100, "do": 56, "note": 480, "value": 140}
ROOM_IN_FULL = 2000


def legible(text: str) -> str:
    """With control characters spelt out, but not those that Persian and emoji are written with."""
    if text.isprintable():
        return text
    pieces = _PART_OF_WRITING.split(text)
    pieces[::2] = map(printable, pieces[::2])
    return "".join(pieces)


def one_line(text: str) -> str:
    return legible(" ".join(text.split()))


def code_line(text: str) -> str:
    """As `one_line`, but the spaces in a quoted text are part of its meaning, and stay."""
    return legible(re.sub(rf"({STRING})|\s+", lambda found: found[1] or " ", text.strip()))


def clipped(text: str, room: int) -> str:
    """Cut at the end of a word, if there is one near."""
    if (end := fitting(text, room)) == len(text):
        return text
    cut = text.rfind(" ", end // 2, end)
    return f"{text[:cut]} …" if cut > 0 else f"{text[: fitting(text, room - 1)]}…"


def names_in(text: str) -> list[str]:
    return [token["name"] for token in _NAME.finditer(text) if token["name"]]


def trigger(transition: Transition) -> str:
    """What sets a transition off, as the file has it."""
    if transition.trigger == "on":
        return ", ".join(one_line(transition.key).split())
    return one_line(f"{transition.trigger} {transition.key}")


class Decider(NamedTuple):
    """An expression that decides an arrow, which the notes under the picture may explain."""

    expression: Expression
    state: State


class Captions:
    """For one machine, at one level of detail. With a `row`, its words hold for any row."""

    def __init__(self, member: FamilyMember, detail: Detail, row: str = "") -> None:
        self._row = row
        self._member = member
        self._detail = detail
        self._with_values, self._words = cache(self._annotated), cache(self._filled)

    @staticmethod
    @lru_cache(maxsize=64)  # the pictures of a machine's parts ask for the same words
    def of(member: FamilyMember, detail: Detail, row: str = "") -> Captions:
        return Captions(member, detail, row)

    def shows_code(self, owner: State | Transition) -> bool:
        return self._detail != "brief" and not (self._detail == "normal" and owner.description)

    def state(self, state: State) -> list[Line]:
        lines = self.about(state)
        if self.shows_code(state):
            lines += [*self._actions("entry", state.entry), *self._actions("exit", state.exit)]
        return lines

    def about(self, state: State) -> list[Line]:
        return self._description(state.description, state)

    def start(self, state: State) -> list[Line]:
        """For a state that picks where it starts."""
        if state.initial_pick is None or self._detail == "brief":
            return []
        line = self._code(f"pick{GLUE}%s", state.initial_pick, state)
        return [line if self.shows_code(state) else _small(line)]

    def transition(self, transition: Transition, rivals: Sequence[Transition]) -> list[Line]:
        state, lines = transition.source, self._trigger(transition)
        about = self._description(transition.description, state)
        if self._detail == "brief":
            return lines
        forms = {"[%s]": transition.guard, "for %s": transition.hold}
        forms[f"pick{GLUE}%s"] = transition.pick
        code = [self._code(form, each, state) for form, each in forms.items() if each]
        if not self.shows_code(transition):
            return [*lines[:1], *about, *map(_small, [*lines[1:], *code])]
        is_last_resort = not transition.guard and transition is not rivals[0]
        lines += [Line("[else]", "guard")] * is_last_resort + code
        if transition.actions and (len(rivals) <= _MOST_RIVALS or self._detail == "full"):
            actions = "; ".join(code_line(action.text) for action in transition.actions.actions)
            caption = f"/ {self._cut(actions, 'do')}"
            texts = [caption, *_sends(caption, transition.actions)]
            # A label on an arrow must stay narrow; a line inside a state need not.
            is_arrow = transition.targets or transition.pick
            lines += [Line(text, "action") for text in (texts if is_arrow else [" ".join(texts)])]
        return [*lines, *about]

    def given(self, state: State, child: FamilyMember) -> list[Line]:
        """The params that a child machine gets from its parent or from a tuning."""
        assert state.invoke is not None
        if self._detail == "brief":
            return []
        lines, computed, given = [], [], state.invoke.params
        for name in dict.fromkeys([*given, *child.tuned.get(child.prefix, ())]):
            if name in child.values:
                lines.append(self._fact(name, in_words(child.values[name])))
            elif self.shows_code(state):
                lines.append(self._fact(name, self._code("%s", given[name], state).text))
            else:
                computed.append(name)
        return lines + [self._fact("given at each start", ", ".join(computed))] * bool(computed)

    def notes(self, decisions: Sequence[Decider], shown: set[str]) -> Iterator[Note]:
        """What the definitions in the captions stand for, and the params not yet `shown`."""
        member = self._member
        read = dict.fromkeys(name for each in decisions for name in each.expression.params())
        for (name, text, _), state in self._definitions(decisions).items():
            params = tuple(param for param in read if param not in names_in(name)[1:])
            body, shows = self._with_values(text, params, state, "note")
            shown = shown.union(shows)
            yield Note(f"{legible(member.prefix + name)} = {body}", is_small=True)
        values = [
            f"{legible(member.prefix + name)}{GLUE}={GLUE}"
            + self._cut(legible(show(member.values[name], ROOM_IN_FULL)), "value")
            for name in read
            if member.prefix + name not in shown and name in member.values
        ]
        if values:
            yield Note("; ".join(values), is_small=True)

    def _definitions(self, decisions: Sequence[Decider]) -> dict[Shorthand, State]:
        """Each with a state from which its names can be looked up."""
        every, direct = {}, {}
        for expression, state in decisions:
            names = names_in(expression.text)
            for each in behind(expression.text, state, self._member.chart):
                if each.at:
                    every[each] = state.parent if state.table and state.parent else state
                    if each.name.split("(")[0].split(".")[-1] in names:
                        direct[each] = every[each]
        if self._detail == "full" or len(every) <= _MOST_DEFINITIONS:
            return every
        return dict([*direct.items()][: 2 * _MOST_DEFINITIONS])

    def _description(self, text: str, state: State) -> list[Line]:
        is_told = text and self._detail != "brief"
        return [Line(self._words(text, state), "description")] if is_told else []

    def _filled(self, text: str, state: State) -> str:
        words = filled(for_any_row(text, self._row), self._member, state)
        return self._cut(one_line(words), "description")

    def _fact(self, name: str, text: str) -> Line:
        return Line(f"{one_line(name)}:{GLUE}{self._cut(one_line(text), 'value')}", "fact")

    def _trigger(self, transition: Transition) -> list[Line]:
        if (delay := delay_of(transition)) is None:
            is_named = transition.trigger != "always"
            return [Line(self._cut(trigger(transition), "guard"), "event")] * is_named
        code = self._code(f"after{GLUE}%s", delay, transition.source)
        if self._detail == "brief" or self.shows_code(transition) or self._row:
            return [code._replace(role="event")]
        if isinstance(seconds := self._member.settled(delay), int | float):
            text = f"after{GLUE}{format_duration(seconds)}"
            return [Line(text, "event", self._prefixed(delay.params()))]
        return [Line("never" if seconds is None else "after a wait", "event"), code]

    def _actions(self, word: str, block: Block) -> list[Line]:
        texts = [self._cut(code_line(action.text), "entry") for action in block.actions]
        if len(texts) > _MOST_ACTIONS and self._detail != "full":
            texts[_MOST_ACTIONS - 1 :] = [f"… and {len(texts) - _MOST_ACTIONS + 1} more"]
        caption = f"{word} / {'; '.join(texts)}"
        return [Line(" ".join([caption, *_sends(caption, block)]), "action")] if texts else []

    def _code(self, form: str, expression: Expression, state: State) -> Line:
        text, shows = self._with_values(expression.text, (*expression.params(),), state, "guard")
        return Line(form % text, "guard", shows)

    def _annotated(
        self, text: str, params: tuple[str, ...], state: State, kind: str
    ) -> tuple[str, tuple[str, ...]]:
        """The text with each param's value after its name, and the params that it then shows."""
        marks = {}

        def annotate(token: re.Match[str]) -> str:
            found = look_up(token["path"], self._member, state) if token["path"] else None
            is_own_row = state.table and state.table.name == token["name"] != self._row
            if found is None or not (found.param in params or is_own_row):
                return token[0]
            keys = [int(n) if n else a or b for a, b, n in re.findall(_ENTRY, token["entries"])]
            try:
                item = entry(found.value, keys)
            except (LookupError, TypeError):
                return token[0]
            if _NO_VALUE_BEFORE.match(token.string, token.end()):
                return token[0]
            if isinstance(item, dict) or item == []:
                return token[0]
            if len(value := legible(show(item))) > _LONGEST_INLINE_VALUE:
                return token[0]
            marks[mark := f"{token[0]}{GLUE}({value})"] = found.param
            return mark

        text = self._cut(_NAME.sub(annotate, code_line(text)), kind)
        return text, self._prefixed(param for mark, param in marks.items() if mark in text)

    def _prefixed(self, params: Iterable[str]) -> tuple[str, ...]:
        return tuple(self._member.prefix + name for name in params)

    def _cut(self, text: str, kind: str) -> str:
        return clipped(text, ROOM_IN_FULL if self._detail == "full" else _ROOM[kind])


def _small(line: Line) -> Line:
    return line._replace(role="code")


def _sends(caption: str, block: Block) -> list[str]:
    """A note of the events that a block sends and its shortened caption doesn't show."""
    sent = (term.args[0] for term in block.terms if term.op == "send")
    names = dict.fromkeys(one_line(str(name.value)) for name in sent if name.op == "const")
    unseen = [name for name in names if not re.search(rf"send\(.{re.escape(name)}[\"']", caption)]
    return [f"(sends{GLUE}{clipped(', '.join(unseen), _ROOM['do'])})"] if unseen else []

"""The `trial` plugin: the presses of the latest nudge, and what has come of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class _Notes:
    """JSON values, which are replaced and never changed in place."""

    where: list[str] = field(default_factory=list)  # the latest mode and place
    looked_at: float = 0.0
    nudge: dict[str, Any] = field(default_factory=dict)  # as `Controls.nudges` gave it
    mode: str = ""  # in which it began
    waited: float = 0.0  # the seconds of stall that it ended
    credit: list[str] = field(default_factory=list)  # the names under which it is on trial
    tried: list[str] = field(default_factory=list)  # since the agent was last freed
    presses: list[str] = field(default_factory=list)  # still to come
    pressed: str = ""
    pressed_at: float = 0.0
    unchanged: int = 0  # presses on end that changed nothing
    found: bool = False  # whether the last press reached new ground
    in_vain: bool = False
    gained: int = 0
    rewarded: bool | None = None  # since it began; None in a game without rewards


class NudgeTrial:
    def __init__(self) -> None:
        self._notes = _Notes()

    def see(
        self,
        now: float,
        mode: str,
        place: str,
        headway: bool,
        reward: float | None,
        is_pressing: bool,
    ) -> None:
        notes, has_earned = self._notes, (reward or 0) > 0
        notes.looked_at = now
        if is_pressing:
            notes.unchanged *= notes.where == [mode, place]
            notes.found |= headway
            if has_earned and not notes.rewarded:  # later ones may only be its echo
                self._credit_button()
        else:
            notes.gained += headway
        notes.where, notes.in_vain = [mode, place], notes.in_vain and not (headway or has_earned)
        if reward is not None:
            notes.rewarded = notes.rewarded or has_earned

    def begin(self, nudge: dict[str, Any], presses: list[str], mode: str, waited: float) -> None:
        notes, name = self._notes, nudge["name"]
        notes.waited = waited
        notes.nudge, notes.presses, notes.mode, notes.credit = nudge, presses, mode, [name]
        notes.tried = list(dict.fromkeys([*notes.tried, name]))
        notes.pressed, notes.unchanged, notes.gained, notes.in_vain = "", 0, 0, True
        notes.rewarded = None if notes.rewarded is None else False

    def next_button(self, chance: float) -> str:
        """The next that was drawn, unless the last changed something and is kept by this chance."""
        notes, again = self._notes, self._notes.nudge["again"]
        is_kept = (
            notes.pressed and not notes.unchanged and again and (notes.found or chance < again)
        )
        return notes.pressed if is_kept else notes.presses[0]

    def press(self, now: float, button: str) -> str:
        notes = self._notes
        notes.pressed_at = now
        notes.pressed, notes.presses, notes.found = button, notes.presses[1:], False
        notes.unchanged += 1
        return button

    def is_over(self) -> bool:
        """Whether no press is left, or what its row calls `until` or `idle` has come about."""
        notes = self._notes
        until = {"change": not notes.unchanged, "new_ground": notes.found}
        is_idle = notes.nudge["idle"] is not None and notes.unchanged >= notes.nudge["idle"]
        return not notes.presses or until.get(notes.nudge["until"], False) or is_idle

    def let_go(self, has_won: bool) -> None:
        """The presses are over. The button that won, or ended a search, is on trial too."""
        if has_won or (self._notes.nudge["until"] == "change" and not self._notes.unchanged):
            self._credit_button()

    def since_look(self, now: float) -> float:
        return now - self._notes.looked_at

    def since_press(self, now: float) -> float:
        return now - self._notes.pressed_at

    def waited(self) -> float:
        return self._notes.waited

    def gained(self) -> int:
        """The new progress values that the agent has since reached by itself."""
        return self._notes.gained

    def is_in_vain(self) -> bool:
        """Whether nothing at all has come of it."""
        return self._notes.in_vain

    def untried(self, nudges: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [nudge for nudge in nudges if nudge["name"] not in self._notes.tried]

    def name(self) -> str:
        return self._notes.credit[0]

    def mode(self) -> str:
        return self._notes.mode

    def confirm(self) -> bool:
        """The agent is free. True the first time, if a nudge is on trial."""
        notes = self._notes
        is_news = bool(notes.credit and notes.tried)
        notes.tried = [] if is_news else notes.tried
        return is_news

    def close(self, freed: bool, has_won: bool) -> list[list[Any]]:
        """End the trial. Gives the outcomes, as `Odds.record_nudges` takes them."""
        notes = self._notes
        rewarded = None if notes.rewarded is None else notes.rewarded or has_won
        names, notes.credit = notes.credit, []
        return [[name, notes.mode, freed, rewarded] for name in names]

    def end_episode(self) -> None:
        self._notes.in_vain, self._notes.tried = False, []

    def savepoint(self) -> dict[str, Any]:
        return vars(self._notes).copy()

    def rollback(self, token: dict[str, Any]) -> None:
        self._notes = _Notes(**token)

    snapshot, restore = savepoint, rollback

    def _credit_button(self) -> None:
        """So that next time it can be tried alone."""
        notes = self._notes
        alone = [f"{row} {notes.pressed}" for row in notes.nudge["rows_of_one"]]
        notes.credit = list(dict.fromkeys([*notes.credit, *alone]))

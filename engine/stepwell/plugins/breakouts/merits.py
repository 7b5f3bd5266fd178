"""The `merits` plugin: what the agent gains with help, and what it gains without.

Play that follows a stall is worse than play in general, so like is compared with like. The tally
`helped` has what follows a press, and `alone` what follows a moment when one was held back. The
stall that led up to a press is play alone too: it has the reward of standing still. Eager help
comes at every stall, so it is compared with `unaided`, which has what follows any stall.
"""

from __future__ import annotations

from math import inf, sqrt
from operator import add
from typing import Any, NamedTuple

_NOISE = 1e-9  # a variance below this share of the squares is only rounding
_LONGEST_LOOK = 1 / 8  # of a rest: a silence is not play
_LONG = 0.6  # of a rest: an agent that has never earned should not wait longer for a press
_PROMPT = 1 / 16  # of a rest: eager help would come no sooner


class Weighing(NamedTuple):
    """The constants of the comparison. Spans of time are in multiples of the machine's `rest`."""

    follows: float = 2.5  # for how long play is put down to a press, or to a stall
    verdict: float = 4.0  # by then the allowance for chance has shrunk ...
    least_allowance: float = 0.3  # ... to this share
    hopeless: float = 2.0  # eager help that has earned nothing in this span ...
    lost_episodes: int = 2  # ... or in so many episodes is no better
    forgiven: float = 0.25  # the share of other play that is taken off the time wasted in stalls
    proven: float = 1.5  # the lead of presses over the agent, in standard errors, that counts
    missed_rewards: float = 3.0  # help's first rewards need no check if waits have missed so many
    trust_unproven: float = 2.0  # how long help lasts between two rests: if it gains nothing,
    trust_headway: float = 8.0  # ... if it gains headway,
    trust_reward: float = 24.0  # ... and if it gains reward


_USUAL = Weighing()


class Tally(NamedTuple):
    looks: int = 0
    seconds: float = 0.0
    reward: float = 0.0
    squares: float = 0.0  # of the rewards
    rewards: int = 0  # looks with a reward above 0 ...
    earned: float = 0.0  # ... and the sum of those
    headway: int = 0  # looks at which the agent itself reached new ground

    def plus(self, other: Tally) -> Tally:
        return Tally(*map(add, self, other))

    def each_look(self, total: float) -> float:
        return total / (self.looks or 1)


class _Notes:
    """Times are the run's. A value is replaced, and never changed in place."""

    helped = alone = unaided = stall = Tally()
    by_presses = by_agent = Tally()  # the whole run, by who made the move
    helped_until = alone_until = unaided_until = -1.0
    is_stalled = is_held_back = is_checked = has_reward = has_pressed = False
    last_press: Tally | None = None  # it is not counted if it ends the episode
    lost_episodes = 0
    seen_at = dry = unchecked = wasted = usual_stall = fruitless = 0.0
    rest = 1.0


class Merits:
    def __init__(self) -> None:
        self._notes, self._weighing = _Notes(), _USUAL

    def see(
        self, now: float, reward: float | None, headway: bool, rest: float, changes: dict[str, Any]
    ) -> None:
        """Take one observation. `headway` is the agent's own, and not a rung's."""
        notes, pay = self._notes, reward or 0.0
        self._weighing = Weighing(**changes) if changes else _USUAL
        seconds = min(now - notes.seen_at, rest * _LONGEST_LOOK)
        notes.seen_at, notes.rest = now, rest
        notes.dry += seconds
        notes.has_reward |= reward is not None
        if notes.is_stalled:
            notes.unaided_until = self._a_while_after(now)
            if notes.is_held_back:
                notes.alone_until = notes.unaided_until
        look = Tally(1, seconds, pay, pay * pay, pay > 0, max(pay, 0.0), headway)
        if notes.last_press:
            notes.by_presses = notes.by_presses.plus(notes.last_press)
        notes.last_press, notes.has_pressed = look if notes.has_pressed else None, False
        if not notes.last_press:
            notes.by_agent = notes.by_agent.plus(look)
        if now <= notes.helped_until:
            notes.helped = notes.helped.plus(look)
            notes.unchecked += seconds
        elif now <= notes.unaided_until:
            notes.unaided = notes.unaided.plus(look)
            if now <= notes.alone_until:
                notes.alone = notes.alone.plus(look)
            elif notes.is_stalled:
                notes.stall = notes.stall.plus(look)
        if headway or pay > 0:
            is_wasted = notes.is_stalled and (pay <= 0 or self.presses_earn_more())
            forgiven = 1 if notes.is_stalled else self._weighing.forgiven  # a wait that paid
            change = notes.dry if is_wasted else -forgiven * notes.dry
            notes.wasted = max(0.0, notes.wasted + change)
            notes.fruitless += notes.dry * (notes.is_stalled and pay <= 0)
            notes.usual_stall = 0.0
            self._end_stall()

    def stalled(self, usual: float) -> None:
        """A stall has begun. Those of up to `usual` seconds end by themselves."""
        self._notes.is_stalled, self._notes.usual_stall = True, usual

    def usual_stall(self) -> float:
        return self._notes.usual_stall

    def held_back(self) -> None:
        """Help would have been given now, and was not."""
        notes = self._notes
        notes.is_stalled = notes.is_held_back = True
        notes.helped_until = -1.0

    def pressed(self, now: float) -> None:
        notes = self._notes
        allowed = _PROMPT if self.presses_earn_more() else inf if notes.by_agent.earned else _LONG
        if notes.dry > notes.rest * allowed and not notes.is_held_back:
            notes.wasted += notes.dry
        notes.alone, notes.has_pressed = notes.alone.plus(notes.stall), True
        notes.helped_until, notes.alone_until = self._a_while_after(now), -1.0
        self._end_stall()

    def end_episode(self, now: float, reason: str) -> None:
        notes = self._notes
        notes.lost_episodes += reason == "interrupt" and now <= notes.helped_until
        notes.fruitless += notes.dry * notes.is_stalled
        notes.last_press = None
        notes.wasted *= reason != "natural"
        notes.helped_until = notes.alone_until = notes.unaided_until = -1.0
        self._end_stall()

    def begin_trial(self) -> None:
        """Judge help afresh. What is known of play alone is kept."""
        notes = self._notes
        notes.helped, notes.helped_until, notes.lost_episodes = Tally(), -1.0, 0
        notes.unchecked = notes.wasted = 0.0

    def checked(self) -> None:
        """The agent has been watched alone."""
        self._notes.unchecked, self._notes.is_checked = 0.0, True

    def unchecked_time(self) -> float:
        """Seconds of helped play since then."""
        return self._notes.unchecked

    def wasted_time(self) -> float:
        """Seconds in stalls that ended unrewarded, or with a press, since a win; 0 without rewards.

        If presses earn more than the agent does, any long stall is waste, however it ends.
        """
        return self._notes.wasted if self._notes.has_reward else 0.0

    def fruitless_time(self) -> float:
        """Seconds in stalls that were left alone to their end, and brought no reward."""
        return self._notes.fruitless

    def presses_earn_more(self) -> bool:
        """Whether a press earns more than a move of the agent's. To spare a cost is not to earn."""
        if not self._notes.by_presses.rewards:  # as at every look of most runs
            return False
        tallies = self._notes.by_presses, self._notes.by_agent
        lead = _reward_lead(*(each._replace(reward=each.earned) for each in tallies))
        return (lead or 0) >= self._weighing.proven

    def shortfall(self, is_eager: bool) -> float:
        """By how many standard errors helped play is behind. They count for more as time passes."""
        notes, weighing = self._notes, self._weighing
        if not notes.helped.looks:
            return 0.0
        alone = notes.unaided if is_eager else notes.alone
        lead, age = _reward_lead(notes.helped, alone), notes.helped.seconds / notes.rest
        if is_eager and (lead or 0) < 0 and notes.lost_episodes >= weighing.lost_episodes:
            return inf
        if lead is None and age >= weighing.verdict:
            lead = _headway_lead(notes.helped, alone)
        return -(lead or 0.0) / max(weighing.least_allowance, 1 - age / weighing.verdict)

    def is_hopeless(self) -> bool:
        """Whether eager help has had its chance, and has earned nothing."""
        notes, weighing = self._notes, self._weighing
        is_long = notes.helped.seconds >= weighing.hopeless * notes.rest
        is_over = is_long or notes.lost_episodes >= weighing.lost_episodes
        return is_over and not notes.helped.rewards

    def trust(self, is_eager: bool) -> float:
        """For how many times the length of a rest help may go on, on the evidence so far."""
        notes, weighing = self._notes, self._weighing
        helped, alone = notes.helped, notes.unaided if is_eager else notes.alone
        missed = helped.each_look(helped.rewards) * alone.looks
        is_known = missed >= weighing.missed_rewards and not notes.by_agent.rewards
        if helped.rewards and not (notes.is_checked or is_eager or is_known):
            return weighing.trust_unproven
        if (_reward_lead(helped, alone) or 0) > 0:
            return weighing.trust_reward
        if helped.each_look(helped.headway) > alone.each_look(alone.headway):
            return weighing.trust_headway
        return weighing.trust_unproven

    def evidence(self, is_eager: bool) -> str:
        """The comparison, in words."""
        notes = self._notes
        both = notes.helped, notes.unaided if is_eager else notes.alone
        by_reward = is_eager or _reward_lead(*both) is not None
        helped, alone = (
            round(100 * each.each_look(each.reward if by_reward else each.headway), 2) + 0.0
            for each in both
        )
        merit = "a reward of" if by_reward else "headway in"
        return (
            f"in 100 observations the agent had {merit} {helped:g} with help, and {alone:g} alone"
        )

    def savepoint(self) -> dict[str, Any]:
        return vars(self._notes).copy()

    def rollback(self, token: dict[str, Any]) -> None:
        self._notes.__dict__ = token.copy()

    snapshot = savepoint

    def restore(self, data: dict[str, Any]) -> None:
        self.rollback({name: Tally(*v) if type(v) is list else v for name, v in data.items()})

    def _a_while_after(self, now: float) -> float:
        return now + self._weighing.follows * self._notes.rest

    def _end_stall(self) -> None:
        notes = self._notes
        notes.stall, notes.dry = Tally(), 0.0
        notes.is_stalled = notes.is_held_back = False


def _reward_lead(helped: Tally, alone: Tally) -> float | None:
    """By how many standard errors helped play has more reward; None if it never varies.

    The error is the larger of what either tally suggests, so one odd reward is worth at most 1.
    """
    usual = alone.each_look(alone.reward)
    spread = helped.squares - 2 * usual * helped.reward + usual * usual * helped.looks
    spread_alone = (alone.each_look(alone.squares) - usual * usual) * helped.looks
    noise = _NOISE * (helped.squares + usual * usual * helped.looks)
    variance = max(spread, spread_alone)
    if variance <= noise:
        return None
    if spread_alone > noise:  # so the usual reward is itself uncertain
        variance *= 1 + helped.looks / alone.looks
    return (helped.reward - usual * helped.looks) / sqrt(variance)


def _headway_lead(*tallies: Tally) -> float | None:
    """The same, with each headway for a reward of 1."""
    return _reward_lead(*(t._replace(reward=t.headway, squares=t.headway) for t in tallies))

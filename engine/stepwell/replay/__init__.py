"""The one loop that feeds an input's rows to a machine."""

from stepwell.replay.loop import Replay, each_step
from stepwell.replay.outcome import Moment, Outcome
from stepwell.replay.totals import Totals
from stepwell.replay.track import Track

__all__ = ["Moment", "Outcome", "Replay", "Totals", "Track", "each_step"]

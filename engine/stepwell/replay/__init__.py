"""The one loop that feeds an input's rows to a machine."""

from stepwell.replay.loop import Replay
from stepwell.replay.totals import Totals
from stepwell.replay.track import Track
from stepwell.replay.updates import Moment, Update

__all__ = ["Moment", "Replay", "Totals", "Track", "Update"]

"""The --trace of `diagram` and `review`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from stepwell.cli.recordings import fitted_feed
from stepwell.cli.streams import Output, notice, played
from stepwell.errors import StepwellError

if TYPE_CHECKING:
    from stepwell import Machine
    from stepwell.replay import Track, Update
    from stepwell.watchdog.profile_file import ProfileFile


@dataclass(frozen=True)
class TraceOptions:
    """--trace, with the options that say how to read it."""

    source: str | None
    by: str | None
    event: str | None
    maps: list[str] | None
    time_format: str | None
    keep_going: bool
    profiles: Path | None
    notices: list[str] = field(default_factory=list)  # those that playing it gave

    def __post_init__(self) -> None:
        given: dict[str, object] = {"--by": self.by, "--event": self.event, "--map": self.maps}
        given |= {"--time-format": self.time_format, "--profiles": self.profiles}
        if self.source is None and (option := next(filter(given.get, given), None)):
            raise StepwellError(f"{option} is about the rows of a trace; add --trace INPUT")

    def play(
        self,
        machine: Machine,
        follow: Callable[[Track], object],
        *,
        explain: bool = False,
    ) -> Iterator[Update]:
        """`follow` gets each run as it starts."""
        from stepwell.inputs.columns.dialect import Dialect

        assert self.source is not None
        feed = fitted_feed(machine, self.by, self.event, Dialect.of(self.maps, self.time_format))
        learned = self._learned(machine)

        def start(track: Track) -> None:
            if learned:
                from stepwell.watchdog.profile_saver import Learned

                own = Learned(track.run)
                own.add(learned.knowledge(own.knowledge.learner).bounded())
            follow(track)

        replay = feed.replay(
            machine,
            keep_going=self.keep_going,
            on_start=start,
            on_notice=self._notice,
            explain=explain,
        )
        # What a plugin prints must not end up in a picture on standard output.
        with Output() as out, redirect_stdout(sys.stderr):
            yield from played(replay, self.source, out)

    def _notice(self, text: str) -> None:
        if text not in self.notices:  # the live page plays a trace again and again
            self.notices.append(text)
            notice(text)

    def _learned(self, machine: Machine) -> ProfileFile | None:
        """What `watch` would start from. A replay that is only looked at never writes to it."""
        is_kept = "measures" in machine.plugins and machine.params.get("persistence")
        if not (self.profiles or is_kept):
            return None
        from stepwell.watchdog.needs import fit
        from stepwell.watchdog.profile_file import ProfileFile

        usual = Path(fit(machine).params["profile_file"]).expanduser()
        return ProfileFile.read(self.profiles or usual)

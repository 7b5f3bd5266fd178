"""The screen: where the panels stand, and what the keys do."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import ClassVar

from rich.console import RenderableType
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.events import Resize
from textual.widgets import Footer, RichLog, Static

from stepwell.watchdog.dashboard import panels
from stepwell.watchdog.dashboard.player import KEPT_LINES, Player
from stepwell.watchdog.narration import mode_name
from stepwell.watchdog.watching import Line

_FRAME = 0.2
_KEPT_BREAKOUTS = 3
_TITLES = ("Agent", "Tier", "Anomalies", "Break-outs", "Profiles", "Events")
_VIEWS = ("-events", "-breakouts", "-profiles")
_ROOMY = 110, 32


def _scrolling(name: str) -> VerticalScroll:
    return VerticalScroll(Static(id=name), classes=f"panel {name}")


class Dashboard(App[None]):
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q", "quit", "quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
        Binding("space", "pause", "pause"),
        Binding("plus,equals_sign", "speed(2)", "faster"),
        Binding("minus", "speed(0.5)", "slower"),
        Binding("v", "view", "other view"),
        Binding("tab", "focus_next", "next panel"),
    ]
    CSS = """
    #heading { height: 1; padding: 0 1; background: $panel; }
    .panel {
        padding: 0 1; background: $background;
        border: round $primary 60%; border-title-color: $text; scrollbar-size: 1 1;
    }
    .panel:focus { border: round $accent; }
    #top { height: auto; }
    #agent { width: 5fr; }
    #tier { width: 3fr; }
    .anomalies { height: auto; max-height: 12; }
    #records { height: 1fr; }
    .breakouts { width: 3fr; }
    .profiles { width: 5fr; }
    #events { height: 1fr; }

    /* A small terminal has room for one of the lower panels, and `v` chooses which. */
    .-small #records, .-small.-breakouts #events, .-small.-profiles #events { display: none; }
    .-small.-breakouts #records, .-small.-profiles #records { display: block; }
    .-small.-breakouts .profiles, .-small.-profiles .breakouts { display: none; }
    """

    def __init__(self, player: Player, title: str) -> None:
        super().__init__()
        self._player = player
        self._trace = title
        self._breakouts: deque[Line] = deque(maxlen=_KEPT_BREAKOUTS)
        self._views = deque(_VIEWS)
        self._facts: dict[str, tuple[object, ...]] = {}

    def compose(self) -> ComposeResult:
        yield Static(id="heading")
        with Horizontal(id="top"):
            yield from (Static(id=name, classes="panel") for name in ("agent", "tier"))
        yield _scrolling("anomalies")
        with Horizontal(id="records"):
            yield from map(_scrolling, ("breakouts", "profiles"))
        yield RichLog(id="events", classes="panel", max_lines=KEPT_LINES, wrap=True, min_width=40)
        yield Footer()

    def on_resize(self, event: Resize) -> None:
        width, height = event.size
        self.screen.set_class(width < _ROOMY[0] or height < _ROOMY[1], "-small")
        self.refresh_bindings()

    def on_mount(self) -> None:
        for frame, title in zip(self.query(".panel"), _TITLES, strict=True):
            frame.border_title = title
        self.query_one(RichLog).focus().anchor()  # it follows the news until it is scrolled
        self.set_interval(_FRAME, self.draw)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """To pause a pipe would hold up the agent that writes to it."""
        if action == "view":
            return self.screen.has_class("-small")
        return action not in ("pause", "speed") or self._player.speed is not None

    def action_pause(self) -> None:
        self._player.toggle_pause()

    def action_view(self) -> None:
        self._views.rotate(-1)
        self.screen.remove_class(*_VIEWS).add_class(self._views[0])

    def action_speed(self, factor: float) -> None:
        self._player.change_speed(factor)

    def draw(self) -> None:
        if self._player.failure:
            self.exit()
        if not self.is_running:  # a last tick can come while the widgets are being removed
            return
        status, lines = self._player.take()
        log = self.query_one(RichLog)
        for text in panels.events(lines):
            log.write(text, scroll_end=False)
        self._breakouts += filter(panels.is_breakout, lines)
        self._show("heading", panels.heading, self._trace, status, self._pace())
        if status is not None:
            self._show("agent", panels.agent, status, self._panel("agent").size.width - 1)
            self._show("tier", panels.tier, status, self._panel("tier").size.width - 1)
            self._show("anomalies", panels.anomalies, status["anomalies"])
            latest = list(self._breakouts)
            self._show("breakouts", panels.breakouts, status["ladder"], status["breakouts"], latest)
            self._show("profiles", panels.profiles, status["profiles"], mode_name(status))

    def _show(self, name: str, draw: Callable[..., RenderableType], *facts: object) -> None:
        """Drawing takes time from the watchdog, so a panel is drawn only if its facts change."""
        if self._facts.get(name) != facts:
            self._facts[name] = facts
            self._panel(name).update(draw(*facts))

    def _panel(self, name: str) -> Static:
        return self.query_one(f"#{name}", Static)

    def _pace(self) -> str:
        player = self._player
        if player.ended or player.paused:
            return "ended" if player.ended else "paused"
        return "live" if player.speed is None else f"{player.speed:g}x"

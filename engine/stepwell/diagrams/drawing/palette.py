"""The colours. No colour has two jobs, so a page can swap one palette for the other in CSS."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from math import log
from typing import NamedTuple

from stepwell.diagrams.drawing.figure import Mark, Marked


class Paint(NamedTuple):
    line: str
    fill: str


@dataclass(frozen=True)
class Palette:
    paper: str
    ink: str
    faint: str
    guard: str
    arrow: str
    timer: str
    label: Paint
    frame: Paint
    state: Paint
    final: Paint
    added: Paint
    removed: Paint
    changed: Paint
    unused: Paint
    outside: Paint
    heat: tuple[Paint, ...]  # from seldom to often

    def marked(self, mark: Mark) -> Paint:
        paint: Paint = getattr(self, mark)
        return paint

    def colours(self) -> Iterator[str]:
        return _flat(astuple(self))


LIGHT = Palette(
    paper="#fffffe",
    ink="#1c2330",
    faint="#5c6675",
    guard="#1d4f9c",
    arrow="#566173",
    timer="#8a4fc2",
    label=Paint("#ddd8c8", "#f7f4ea"),
    frame=Paint("#aab4c3", "#f6f8fb"),
    state=Paint("#4a72b0", "#e9f0fc"),
    final=Paint("#3b4556", "#eceef2"),
    added=Paint("#17753a", "#d9f5e1"),
    removed=Paint("#c0262d", "#fde3e3"),
    changed=Paint("#9a5b00", "#fff0c9"),
    unused=Paint("#b04a52", "#fffdfd"),
    outside=Paint("#8b94a3", "#fdfdfe"),
    heat=(
        Paint("#6c9bd2", "#eef5fd"),
        Paint("#4a83c8", "#d6e7fa"),
        Paint("#2a66b4", "#bfd9f7"),
        Paint("#12468c", "#a3c8f4"),
    ),
)
DARK = Palette(
    paper="#0d1117",
    ink="#e8edf4",
    faint="#a9b4c3",
    guard="#92c0ff",
    arrow="#97a3b5",
    timer="#c9a2f5",
    label=Paint("#3d3f44", "#222429"),
    frame=Paint("#465163", "#151b25"),
    state=Paint("#6394dc", "#1a2942"),
    final=Paint("#b6c0cf", "#242b37"),
    added=Paint("#5fd383", "#12301d"),
    removed=Paint("#ff8585", "#3d1719"),
    changed=Paint("#f0b849", "#382a0c"),
    unused=Paint("#e08c93", "#0f1218"),
    outside=Paint("#6b7686", "#0e1219"),
    heat=(
        Paint("#456fa8", "#131f31"),
        Paint("#5b8bcc", "#172c4b"),
        Paint("#7babea", "#1a3866"),
        Paint("#a6cbff", "#1c4380"),
    ),
)


def dark_rules() -> str:
    """CSS that turns a light picture dark."""
    return "".join(
        f'[fill="{light}"]{{fill:{dark}}}[stroke="{light}"]{{stroke:{dark}}}'
        for light, dark in zip(LIGHT.colours(), DARK.colours(), strict=True)
    )


_OFTEN = 10  # no smaller count gets the strongest shade


class Heat:
    """Shades counts on a logarithmic scale, since a few transitions take nearly all the steps."""

    def __init__(self, counted: Iterable[Marked]) -> None:
        self._most = max([_OFTEN, *(item.count or 0 for item in counted)])

    def level(self, count: int) -> int:
        return round((len(LIGHT.heat) - 1) * min(log(count, self._most), 1))


def _flat(colours: Iterable[str | tuple[str, ...]]) -> Iterator[str]:
    for item in colours:
        yield from [item] if isinstance(item, str) else _flat(item)

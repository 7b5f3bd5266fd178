"""Turns a host's frames into progress values and modes, since a run cannot hold a frame."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepwell.errors import EventError, StepwellError
from stepwell.language.values import SCALARS

if TYPE_CHECKING:
    from stepwell.plugins.vision.pixels import Pixels
    from stepwell.plugins.vision.screenshots import Screenshots
    from stepwell.plugins.vision.views import Views


class Eyes:
    """Watches one agent's frames, by the params of `parts/vision.yaml`.

    Under a machine without those, nothing is a frame.
    """

    def __init__(self, params: Mapping[str, Any], prefix: str) -> None:
        self._picture = params.get(f"{prefix}picture")
        self._animation = params.get(f"{prefix}animation", {})
        self._most_unlike = params.get(f"{prefix}most_unlike", 0)
        folder = params.get(f"{prefix}screenshots")
        self._screenshots = _read(folder) if folder else None
        self._views: dict[Any, Views] = {}

    def look(self, state: Any, progress: Any) -> tuple[Any, Any]:
        """An observation with its frames read. `state` is a mode, a game state or a frame."""
        if isinstance(state, str):
            return state, self._named(progress)
        given = state if isinstance(state, Mapping) else {"frame": state}
        if progress is None and type(given.get("progress")) not in SCALARS:
            progress = given["progress"]
        frame = self._pixels(given.get("frame"), least_level=0)  # it may have faded to black
        if frame is None and (state is None or state is given):
            frame = self._pixels(progress)
        if frame is None:
            if state is not given and getattr(state, "ndim", 0) > 0:
                raise EventError("this array is no frame; give a mode, and the array as progress")
            if progress is None and given.get("progress") is None and _is_array(given.get("frame")):
                progress = given["frame"]  # no picture, so it is compared exactly
            return state, self._named(progress)
        seen = {key: value for key, value in given.items() if key not in ("frame", "progress")}
        if progress is None:
            progress = given.get("progress")
        if self._screenshots and not seen.get("screen_type"):
            mode, unlikeness = self._screenshots.nearest(frame)
            seen["screen_type"] = mode if unlikeness <= self._most_unlike else "UNKNOWN"
        return seen, self._named(given["frame"] if progress is None else progress)

    def _named(self, value: Any) -> Any:
        """With a name for each frame, also in a mapping or a tuple, as Gymnasium has them."""
        if type(value) is tuple and not SCALARS.issuperset(map(type, value)):
            return tuple([self._view(item, place) for place, item in enumerate(value)])
        if isinstance(value, dict):
            return {place: self._view(item, place) for place, item in value.items()}
        return self._view(value, None)

    def _view(self, value: Any, place: Any) -> Any:
        if (frame := self._pixels(value)) is None:
            return value
        from stepwell.plugins.vision.views import Settings, Views

        if place not in self._views or self._views[place].shape != frame.shape:
            self._views[place] = Views(frame, Settings(**self._animation))
        return self._views[place].name(frame)

    def _pixels(self, value: Any, **bounds: int) -> Pixels | None:
        if type(value) in SCALARS or self._picture is None:
            return None
        if not _is_array(value) and not hasattr(value, "getbands"):  # which Pillow's images have
            return None
        try:
            from stepwell.plugins.vision.pixels import pixels_of
        except ImportError:
            raise StepwellError("a frame needs NumPy: pip install numpy") from None
        return pixels_of(value, **self._picture | bounds)


def _is_array(value: Any) -> bool:
    return hasattr(value, "dtype") and getattr(value, "ndim", 0) > 1


def _read(folder: str) -> Screenshots:
    try:
        from stepwell.plugins.vision.screenshots import Screenshots
    except ImportError:
        raise StepwellError("screenshots need NumPy and Pillow: pip install numpy pillow") from None
    return Screenshots(Path(folder).expanduser())

"""The timeline of a comparison and the trade-off of a sweep, drawn with Matplotlib."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from io import BytesIO
from math import ceil
from pathlib import Path
from typing import Any

from stepwell.errors import FileError, Problem, StepwellError, printable
from stepwell.files import write_file
from stepwell.language.durations import Duration
from stepwell.tuning.compare import Pair
from stepwell.tuning.scoring.measures import RunMeasures
from stepwell.tuning.scoring.recordings import RunHistory
from stepwell.tuning.scoring.tables import cell
from stepwell.tuning.sweep.search import Findings, ScoredTuning
from stepwell.tuning.sweep.space import Axis

_MOST_TIMELINES = 4
_MOST_LANES = 24
_ALARMS = "(alarms)"
_FORMATS = ("png", "svg", "pdf")
_BEFORE, _AFTER, _FAULT, _PALE = "#0072b2", "#d55e00", "#f0e442", "#b5bcc4"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a $ in a name is a $
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "legend.frameon": False,
    "svg.hashsalt": "stepwell",
}


def require_plot(path: Path) -> None:
    """Refuse a plot that cannot be drawn, before any time is spent on its data."""
    if path.suffix.lower()[1:] not in _FORMATS:
        raise FileError(Problem(f"name the plot '{path}' .png, .svg or .pdf"))
    if find_spec("matplotlib") is None:
        raise StepwellError("--plot needs Matplotlib: pip install matplotlib")


def plot_timelines(
    path: Path, pairs: Sequence[Pair], order: Sequence[str], measures: RunMeasures
) -> None:
    """The first few runs, those that differ first. `order` is that of the states."""
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    shown = sorted(pairs, key=lambda pair: pair.parting is None)[:_MOST_TIMELINES]
    lanes = [_lanes(pair, order, measures) for pair in shown]
    heights = [0.9 + 0.3 * len(each) for each in lanes]
    with _figure(path, (10, 0.4 + sum(heights))) as figure:
        grid = figure.subplots(len(shown), squeeze=False, height_ratios=heights)
        for axes, pair, each in zip(grid[:, 0], shown, lanes, strict=True):
            _draw_timeline(axes, pair, each)
        keys: list[Any] = [Patch(color=_BEFORE, label="before"), Patch(color=_AFTER, label="after")]
        if any(pair.parting for pair in shown):
            keys.append(Line2D([], [], color="black", ls="--", lw=1, label="first difference"))
        if any(pair.before.faults for pair in shown):
            keys.append(Patch(color=_FAULT, alpha=0.4, label="labelled fault"))
        figure.legend(handles=keys, loc="outside upper right", ncols=len(keys))


def plot_findings(path: Path, found: Findings) -> None:
    """False alarms against delay if there are labels, and the score against each param."""
    columns = min(len(found.axes), 3)
    rows = ceil(len(found.axes) / columns)
    heights = [3.6] * found.is_labelled + [2.4] * rows
    with _figure(path, (9, 0.3 + sum(heights))) as figure:
        grid = figure.add_gridspec(len(heights), columns, height_ratios=heights)
        if found.is_labelled:
            _draw_trade_off(figure.add_subplot(grid[0, :]), found)
        for number, axis in enumerate(found.axes, columns * found.is_labelled):
            axes = figure.add_subplot(grid[number])
            _draw_scores(axes, found, axis)
            if number % columns == 0:
                axes.set_ylabel(_label(found.goal.formula, 36))
        handles, labels = figure.axes[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside upper right", ncols=max(len(labels), 1))


@contextmanager
def _figure(path: Path, size: tuple[float, float]) -> Iterator[Any]:
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, picture = Figure(size, dpi=110, layout="constrained"), BytesIO()
        yield figure
        figure.savefig(picture, format=path.suffix.lower()[1:])
    write_file(path, picture.getvalue())


def _label(text: str, width: int = 50) -> str:
    text = printable(text)
    return text if len(text) <= width else f"{text[: width - 3]}..."


def _unit(length: float, is_timed: bool) -> tuple[float, str]:
    units = [(3600, "hours"), (60, "minutes")] if is_timed else []
    fallback = 1, "seconds" if is_timed else "rows"
    return next((unit for unit in units if length >= 3 * unit[0]), fallback)


# A comparison

Spans = list[tuple[float, float]]  # each a start and a length; an emit has no length
Lanes = dict[str, tuple[Spans, Spans]]


def _lanes(pair: Pair, order: Sequence[str], measures: RunMeasures) -> Lanes:
    """What never changes is left out, and if there is too much, what is the same on both sides."""
    before, after = (_spans(history, measures) for history in (pair.before, pair.after))
    names = dict.fromkeys([*order, *sorted({*before, *after})])
    lanes = {name: (before[name], after[name]) for name in names if before[name] or after[name]}
    if lanes.get(_ALARMS) in [both for name, both in lanes.items() if name.startswith("emit ")]:
        del lanes[_ALARMS]  # they are all the emits of one name, which have a lane already
    always = [(0, pair.before.length)]
    lanes = {name: both for name, both in lanes.items() if both != (always, always)} or lanes
    kept = sorted(lanes, key=lambda name: lanes[name][0] == lanes[name][1])[:_MOST_LANES]
    return {name: both for name, both in lanes.items() if name in kept}


def _spans(history: RunHistory, measures: RunMeasures) -> dict[str, Spans]:
    spans: dict[str, Spans] = defaultdict(list)
    for state, start, end in history.stays():
        spans[state].append((start, end - start))
    for position, emit in history.emits():
        spans[f"emit {emit.name}"].append((_onset(position, history), 0))
    spans[_ALARMS] = [(_onset(position, history), 0) for position in measures.alarms_in(history)]
    return spans


def _onset(position: float, history: RunHistory) -> float:
    """Row 1 takes up the axis from 0 to 1, as does the state that it leads to."""
    return position if history.is_timed else max(position - 1, 0)


def _draw_timeline(axes: Any, pair: Pair, lanes: Lanes) -> None:
    history = pair.before
    size, unit = _unit(history.length, history.is_timed)
    for lane, sides in enumerate(lanes.values()):
        for spans, colour, top in zip(sides, (_BEFORE, _AFTER), (-0.36, 0.03), strict=True):
            bars = [(start / size, length / size) for start, length in spans]
            # The outline keeps what is short, and what has no length at all, in sight.
            axes.broken_barh(bars, (lane + top, 0.33), color=colour, lw=1.2, zorder=3)
        axes.axhline(lane + 0.5, color="#e4e7eb", lw=0.6)
    for start, stop in history.faults:
        axes.axvspan(_onset(start, history) / size, stop / size, color=_FAULT, alpha=0.4, lw=0)
    if parting := pair.parting:
        position = _onset(parting.t if history.is_timed else parting.row, history)
        axes.axvline(position / size, color="black", ls="--", lw=1, zorder=2)  # under the marks
    axes.set_yticks(range(len(lanes)), map(_label, lanes))
    end = (history.length or 1) / size  # the margin keeps marks at either end clear of the frame
    axes.set(ylim=(max(len(lanes), 1) - 0.5, -0.5), xlim=(-0.005 * end, 1.005 * end))
    axes.set(title=_label(str(pair), 90), xlabel=unit)
    axes.locator_params(axis="x", integer=not history.is_timed)
    axes.tick_params(axis="y", length=0)


# A sweep


def _draw_trade_off(axes: Any, found: Findings) -> None:
    from matplotlib.ticker import MaxNLocator

    trials = [trial for trial in found.trials if trial.score.figures.get("delay") is not None]
    longest = max((trial.score.figures["delay"] for trial in trials), default=0)
    size, unit = _unit(longest, found.current.score.is_timed)
    places = {t: (t.score.figures["false_alarms"], t.score.figures["delay"] / size) for t in trials}
    fewest = min((trial.score.figures["missed"] for trial in trials), default=0)
    thorough = {trial for trial in trials if trial.score.figures["missed"] == fewest}
    if front := sorted({places[trial] for trial in found.front() if trial in thorough}):
        axes.step(*zip(*front, strict=True), where="post", color=_PALE, lw=1, label="trade-off")
    catches = f"misses {fewest}" if fewest else "catches every fault"
    _scatter(axes, [places[t] for t in trials if t in thorough], catches, color="#52606d")
    others = [places[trial] for trial in trials if trial not in thorough]
    _scatter(axes, others, "misses more" if fewest else "misses some", color=_PALE, marker="x")
    # What catches nothing has no delay, and is drawn above all the rest.
    blind = {
        trial: (trial.score.figures["false_alarms"], 1.15 * longest / size or 1)
        for trial in found.trials
        if trial.score.figures and trial not in places
    }
    _scatter(axes, list(blind.values()), "catches nothing", color=_PALE, marker="^", s=30)
    _mark(axes, found, places | blind)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="false alarms", ylabel=f"median delay ({unit})")


def _draw_scores(axes: Any, found: Findings, axis: Axis) -> None:
    scored = [trial for trial in found.trials if trial.score.value is not None]
    values = [found.values(trial)[axis.name] for trial in scored]
    name = _label(axis.name)
    if not all(type(value) in (int, float, Duration) for value in values):
        kinds = list(dict.fromkeys(map(cell, [*axis.values, axis.current])))
        axes.set_xticks(range(len(kinds)), [_label(kind, 20) for kind in kinds])
        values = [kinds.index(cell(value)) for value in values]
    elif any(isinstance(value, Duration) for value in values):
        size, unit = _unit(max(values), is_timed=True)
        values, name = [value / size for value in values], f"{name} ({unit})"
    places = {trial: (x, trial.score.value) for trial, x in zip(scored, values, strict=True)}
    _scatter(axes, list(places.values()), "a tuning", color="#52606d", alpha=0.6)
    _mark(axes, found, places)
    axes.set_xlabel(name)


def _mark(axes: Any, found: Findings, places: dict[ScoredTuning, Any]) -> None:
    for trial, label, colour, marker, area in (
        (found.current, "current", _BEFORE, "s", 130),
        (found.best, "best", _AFTER, "o", 90),
    ):
        if trial is not None and trial in places:
            ring = {"facecolors": "none", "edgecolors": colour, "linewidths": 1.8}
            _scatter(axes, [places[trial]], label, marker=marker, s=area, **ring)


def _scatter(axes: Any, places: list[Any], label: str, **style: Any) -> None:
    if places:
        axes.scatter(*zip(*places, strict=True), label=label, zorder=3, **{"s": 18, **style})

"""`stepwell watch`: supervise an agent's observations."""

from __future__ import annotations

import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, redirect_stdout
from pathlib import Path
from threading import current_thread, main_thread
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stepwell.cli import options
from stepwell.cli.streams import Output, notice, open_store, played, tell
from stepwell.errors import printable
from stepwell.runtime.loading import load_machine, read_settings

if TYPE_CHECKING:
    from stepwell.watchdog.watching import Line, Watching

_ANSWERS = ("status", "start", "error")


def _switch(name: str, help: str) -> Any:
    return typer.Option(f"--mode-{name}/--no-mode-{name}", help=help, show_default=False)


def _choice(name: str, metavar: str, help: str) -> Any:
    return typer.Option(f"--mode-{name}", metavar=metavar, help=help)


def command(
    trace: Annotated[
        str,
        typer.Argument(
            metavar="TRACE", help="JSON Lines, CSV or a JSON list of rows; - is standard input."
        ),
    ],
    settings: options.Set = None,
    tunings: options.Params = None,
    machine: Annotated[
        str, typer.Option(metavar="FILE", help="An edited copy of the watchdog machine.")
    ] = "watchdog",
    plugins: options.Plugin = None,
    profiles: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Load what was learned from this file, and save to it."),
    ] = None,
    learning: Annotated[
        bool | None, _switch("duration-profile", "Learn how long stays take. On by default.")
    ] = None,
    adaptive: Annotated[
        bool | None, _switch("duration-threshold", "Judge by what was learned. On by default.")
    ] = None,
    strategy: Annotated[
        str | None, _choice("breakout-strategy", "NAME", "adaptive, standard or aggressive.")
    ] = None,
    tier: Annotated[
        str | None, _choice("escalation-tier", "TIER", "The tier to start in, or its first word.")
    ] = None,
    limit: Annotated[
        str | None, _choice("cumulative-limit", "SECONDS", "A session's budget for each mode.")
    ] = None,
    sequences: Annotated[
        bool | None, _switch("sequence-check", "Look for loops of modes. On by default.")
    ] = None,
    persistence: Annotated[
        bool | None, _switch("profile-persistence", "Keep profiles in data/duration_profiles.json.")
    ] = None,
    logs: Annotated[
        bool | None, _switch("anomaly-logging", "Log each anomaly to standard error too.")
    ] = None,
    by: options.By = None,
    maps: options.Map = None,
    time_format: options.TimeFormat = None,
    keep_going: options.KeepGoing = False,
    store_path: options.Store = None,
    reload: Annotated[
        bool, typer.Option("--reload", help="Apply edits to machine and tuning files at once.")
    ] = False,
    dashboard: Annotated[bool, typer.Option("--dashboard", help="Show a live view.")] = False,
    speed: Annotated[
        float | None,
        typer.Option(min=0.001, help="Seconds that the dashboard plays a second.  [default: 60]"),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Catch a stuck agent in a trace, and say what to do about it.

    A row has `t`, `mode`, and optionally `sub_mode` and `progress`; or it is a raw game state.
    """
    from stepwell.inputs.columns.dialect import Dialect
    from stepwell.watchdog.needs import fit, refuse_an_old_copy
    from stepwell.watchdog.watching import Watching

    if dashboard and as_json:
        raise typer.BadParameter("--dashboard and --json both need standard output; choose one")
    refuse_an_old_copy(machine)
    loaded = load_machine(machine, settings, tunings, plugins)
    tiers = fit(loaded).tiers
    if speed is not None and not dashboard:
        notice("--speed has no effect without --dashboard")
    if profiles is not None:
        loaded = loaded.retuned({"persistence": True, "profile_file": str(profiles)}, "--profiles")
    for flag, param, value in (
        ("duration-profile", "learning", learning),
        ("duration-threshold", "adaptive_thresholds", adaptive),
        ("breakout-strategy", "breakout_strategy", strategy and strategy.lower()),
        ("escalation-tier", "escalation.start", tier and _tier_in_full(tier, tiers)),
        ("cumulative-limit", "cumulative_limit", limit and read_settings([f"_={limit}"])["_"]),
        ("sequence-check", "sequence_check", sequences),
        ("profile-persistence", "persistence", persistence),
        ("anomaly-logging", "anomaly_logging", logs),
    ):
        if value is not None:
            loaded = loaded.retuned({param: value}, f"--mode-{flag}")

    notices: list[str] = []
    log_line = notices.append if dashboard else tell
    with open_store(store_path) as store, Output() as out, _log_to(log_line):
        watching = Watching(
            loaded,
            notices.append if dashboard else notice,
            by=by,
            dialect=Dialect.of(maps, time_format),
            keep_going=keep_going,
            store=store,
            reload=(tunings or ()) if reload else None,
            every_row=dashboard,
        )
        with _unwinding_on_sigterm(), closing(watching):
            if dashboard:
                from stepwell.watchdog.dashboard import show

                pace = (speed or 60) if trace != "-" and Path(trace).is_file() else None
                show(watching, _feed(watching, trace, notices), title=trace, speed=pace)
            else:
                with redirect_stdout(sys.stderr):  # Keep what a plugin prints out of the output.
                    _print(watching, trace, out, as_json)
            _print_summaries(watching, out, as_json)


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """The profiles are saved first, and then the signal ends the process as it would have."""
    if current_thread() is not main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return

    def unwind(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        raise SystemExit

    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    finally:
        if signal.signal(signal.SIGTERM, signal.SIG_DFL) is not unwind:
            signal.raise_signal(signal.SIGTERM)


def _tier_in_full(typed: str, tiers: list[str]) -> str:
    """In any letter case; and ENHANCED is ENHANCED_MONITORING, if no other tier starts so."""
    words = typed.strip().upper().replace("-", "_")
    same = [name for name in tiers if name.upper().replace("-", "_") == words]
    found = same or [name for name in tiers if name.upper().startswith(f"{words}_")]
    return found[0] if len(found) == 1 else typed


def _print(watching: Watching, trace: str, out: Output, as_json: bool) -> None:
    from stepwell.watchdog.narration import narrate

    try:
        for outcome in played(watching.replay, trace, out):
            lines = watching.lines(outcome)
            if as_json:
                for line in lines:
                    out.json(line)
            elif lines:
                for text in narrate(lines):
                    out.text(text)
    except KeyboardInterrupt:  # It is how a live watch ends.
        _print_summaries(watching, out, as_json)
        raise


def _print_summaries(watching: Watching, out: Output, as_json: bool) -> None:
    from stepwell.watchdog.narration import summarise

    for summary in watching.summaries():
        if as_json:
            out.json(summary)
        else:
            for text in summarise(summary):
                out.text(text)


def _feed(watching: Watching, trace: str, notices: list[str]) -> Iterator[list[Line]]:
    """The dashboard has the terminal, so what would go to standard error goes to it."""
    t = 0.0
    for outcome in watching.replay.play(trace):
        lines = [line for line in watching.lines(outcome) if line["kind"] not in _ANSWERS]
        if outcome.track:
            t = outcome.track.input_time(outcome.track.run.now)
        if outcome.problem:
            notices.append(f"line {outcome.line}: {outcome.problem.message}")
        yield lines + [{"t": t, "kind": "notice", "message": text} for text in notices]
        notices.clear()


class _Log(logging.Handler):
    def __init__(self, write: Callable[[str], object]) -> None:
        super().__init__()
        self._write = write

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "action"):  # A `log_*` action is in the output already.
            return
        self._write(printable(f"{record.levelname}: {record.getMessage()}"))


@contextmanager
def _log_to(write: Callable[[str], object]) -> Iterator[None]:
    log, handler = logging.getLogger("stepwell.watchdog"), _Log(write)
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)

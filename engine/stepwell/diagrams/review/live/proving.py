"""Proofs in a process of their own: they can take minutes, and must give way to the next edit."""

from __future__ import annotations

import signal
from collections.abc import Callable, Sequence
from multiprocessing import get_context
from multiprocessing.pool import Pool
from pathlib import Path
from typing import Any

from stepwell.checks.proofs import verify
from stepwell.diagrams.review import sections
from stepwell.runtime.loading import load_machine
from stepwell.runtime.machine import Machine
from stepwell.runtime.origins import tuning_of


def start_proving(machine: Machine, plugins: Sequence[str], done: Callable[[Any], None]) -> Pool:
    """`done` gets the page's part, unless the pool is terminated first."""
    pool = get_context("spawn").Pool(1, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    job = machine.chart.home, tuning_of(machine), plugins
    pool.apply_async(_proofs, job, {}, done, lambda _: done(sections.proofs(machine, None)))
    pool.close()
    return pool


def _proofs(path: Path, tuning: dict[str, Any], plugins: Sequence[str]) -> list[dict[str, str]]:
    machine = load_machine(path, plugins=plugins, assume_plugins=True).retuned(tuning)
    return sections.proofs(machine, list(verify(machine)))

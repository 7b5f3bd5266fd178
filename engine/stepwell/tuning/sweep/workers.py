"""Run a job's replays on this machine's cores."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import wait
from typing import Any, NamedTuple

from stepwell.errors import StepwellError
from stepwell.tuning.scoring.measures import Digest
from stepwell.tuning.sweep.job import SweepJob
from stepwell.tuning.sweep.space import Candidate

Result = Digest | StepwellError

_job: SweepJob  # in a worker


class Workers(NamedTuple):
    """`submit` takes a candidate and the index of a recording."""

    size: int
    submit: Callable[[Candidate, int], Future[Result]]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def attempt(job: SweepJob, candidate: Candidate, recording: int) -> Result:
    """A tuning under which the machine fails is a result like any other."""
    try:
        return job.run(candidate, recording)
    except StepwellError as error:
        return error


@contextmanager
def local_workers(job: SweepJob, count: int) -> Iterator[Workers]:
    # Forking saves each worker its imports, but is safe only on Linux and with no other thread.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
    dismissed, dismiss = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, context, _start, (job, dismissed))
    try:
        yield Workers(count, lambda candidate, recording: pool.submit(_work, candidate, recording))
    except BaseException:
        dismiss.send(None)
        raise
    finally:
        pool.shutdown()


def _start(job: SweepJob, dismissed: Any) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_when_unwanted, args=(dismissed,), daemon=True).start()


def _leave_when_unwanted(dismissed: Any) -> None:
    """A pool neither stops a task that is under way, nor notices that its owner was killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait([dismissed, parent.sentinel])
    os._exit(1)


def _work(candidate: Candidate, recording: int) -> Result:
    return attempt(_job, candidate, recording)

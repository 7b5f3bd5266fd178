"""Run a job's replays on a Ray cluster. Its nodes need Stepwell, but none of the job's files."""

from __future__ import annotations

import logging
import os
import socket
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from stepwell.errors import StepwellError, printable
from stepwell.tuning.sweep.job import SweepJob, mirror, under
from stepwell.tuning.sweep.space import Candidate
from stepwell.tuning.sweep.workers import Result, Workers, attempt

_CONNECT_TIMEOUT = 10.0

_unpacked: dict[str, tuple[SweepJob, TemporaryDirectory[str]]] = {}  # in a worker


@contextmanager
def ray_workers(job: SweepJob, address: str) -> Iterator[Workers]:
    _require_listener(address)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Under `uv run`, Ray would upload the whole working folder unasked.
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
    try:
        import ray
    except ImportError:
        raise StepwellError("--ray needs Ray: pip install ray") from None
    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError) as error:
        message = f"cannot join the Ray cluster at {address}: {error}"
        raise StepwellError(printable(message)) from None
    try:
        name, task = job.fingerprint(), ray.remote(_work)
        # In a list, Ray hands the reference on as it is, and a worker fetches the files only once.
        files = [(path, path.read_bytes()) for path in job.files()]
        parcel = [ray.put((job.moved(Path.resolve), files))]

        def submit(candidate: Candidate, recording: int) -> Future[Result]:
            future: Future[Result] = task.remote(name, parcel, candidate, recording).future()
            return future

        resources = ray.cluster_resources()  # type: ignore[no-untyped-call,unused-ignore]
        yield Workers(max(1, int(resources.get("CPU", 0))), submit)
    except ray.exceptions.RayError as error:
        cause = printable(str(error).strip().splitlines()[-1])
        raise StepwellError(f"Ray failed: {cause}\nHas every node Stepwell installed?") from None
    finally:
        ray.shutdown()


def _require_listener(address: str) -> None:
    """Ray itself would try a wrong address for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError(address)
        socket.create_connection((parts.hostname, parts.port), _CONNECT_TIMEOUT).close()
    except ValueError:
        raise StepwellError("--ray takes HOST:PORT, ray://HOST:PORT or auto") from None
    except OSError as error:
        cause = error.strerror or error
        raise StepwellError(printable(f"no Ray cluster answers at {address}: {cause}")) from None


def _work(name: str, parcel: list[Any], candidate: Candidate, recording: int) -> Result:
    import ray

    if name not in _unpacked:
        job, files = ray.get(parcel[0])
        folder = TemporaryDirectory(prefix="stepwell-")
        mirror(files, Path(folder.name))
        _unpacked[name] = job.moved(partial(under, Path(folder.name))), folder
    return attempt(_unpacked[name][0], candidate, recording)

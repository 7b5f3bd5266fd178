"""What is fuzzed. Each target takes bytes, and may raise nothing but a StepwellError.

test_fuzz.py gives them a quick, seeded shake. For a real search, guided by coverage:

    uv run --group fuzz tests/fuzz/fuzz_targets.py machine -max_total_time=300
"""

import json
import sys
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]
STORED = ROOT / "tests" / "runtime" / "stored"
_FORBIDDEN = ("os.system", "os.exec", "os.posix_spawn", "subprocess.", "socket.", "ctypes.")
_watching = []


@cache
def _audit():
    def hook(event, arguments):
        if _watching and event.startswith(_FORBIDDEN):
            _watching[-1].append(event)
        elif _watching and event == "open" and isinstance(arguments[0], str):
            path = Path(arguments[0])
            is_code = path.suffix in (".py", ".pyc") or "__pycache__" in path.parts
            if not (is_code or path.is_relative_to(ROOT / "machines")):
                _watching[-1].append(path.name)

    import dateutil.parser  # noqa: F401 (importing it imports ctypes)

    from stepwell.language.binding import installed

    installed(), _loaded("st")  # Stepwell and pydantic each read the packages' metadata, once
    sys.addaudithook(hook)


@contextmanager
def _contained(data, path):
    """Fails if the input made anything start, connect, or open a file that it doesn't name."""
    import stepwell

    _audit()
    path.write_bytes(data)
    _watching.append([])
    try:
        with suppress(stepwell.StepwellError):
            yield
    finally:
        seen = _watching.pop()
    strays = [name for name in seen if name != path.name and Path(name).stem.encode() not in data]
    assert not strays, strays


def _exercise(run, clock):
    import stepwell

    for event in [*(run.machine.chart.events or ["go", "next", "nudge"])][:4] * 2:
        clock.advance(0.001)
        with suppress(stepwell.StepwellError):
            run.send(event)
    clock.advance(5)
    run.poll()
    saved = json.dumps(run.snapshot(), allow_nan=False)
    assert run.machine.restore(json.loads(saved), clock).states == run.states


def machine(data, folder):
    import stepwell

    with _contained(data, path := folder / "fuzzed.yaml"):
        clock = stepwell.ManualClock()
        _exercise(stepwell.load(path).start(clock, explain=len(data) % 2 == 0), clock)


def expression(data, folder):
    text = data.decode(errors="replace")
    body = {
        "params": {"p": 2, "words": ["a", "b"]},
        "context": {"n": 1, "table": {"a": [1, 2]}},
        "define": {"f(x)": "x + n"},
        "on": {"go": {"do": text if len(data) % 2 else f"n = {text}"}},
    }
    machine(json.dumps(body).encode(), folder)


@cache
def _loaded(name):
    import stepwell

    return stepwell.load(name)


def rows(data, folder):
    from stepwell.replay import Replay

    patterns = _loaded("patterns")
    with _contained(data, path := folder / "fuzzed.rows"):
        for outcome in Replay(patterns, keep_going=True).play(path):
            assert outcome.kind


def snapshot(data, folder):
    import stepwell

    outer = _loaded(STORED / "outer.yaml")
    try:
        saved = json.loads(data)
    except (ValueError, RecursionError):
        return
    with _contained(data, folder / "fuzzed.json"):
        clock = stepwell.ManualClock()
        _exercise(outer.restore(saved, clock), clock)


def tuning(data, folder):
    escalation = _loaded("escalation")
    with _contained(data, path := folder / "fuzzed.yaml"):
        escalation.retuned(path).start().send("assess", confidence=50)


SEEDS = {
    machine: [
        (STORED / "inner.yaml").read_bytes(),
        (ROOT / "machines" / "escalation.yaml").read_bytes(),
        b"type: parallel\ncontext: {n: 0}\nstates:\n  a: {invoke: st, done: a}\n  b:\n"
        b"    initial: h\n    states: {h: {type: history, deep: true}, x: {on: {go: y}},\n"
        b"      y: {always: {if: n < 2, do: n += 1}, after: {1s: z}}, z: {type: final}}\n",
    ],
    expression: [
        b"[f(x) ** p for x, y in enumerate(words) if y in table][:1] + [1h30min // 7]",
        b'table["a"][0] += max(1, len(f"{n:>3} {words!r}"), default=2) % 5',
        b'emit("x" if not n else join(words), **{k: v * 2 for k, v in items(table)})',
        b"[round(n / 3, 1), log(p), int('1'), range(3), zip(words, words), duration(now), -n]",
    ],
    rows: [
        b"t,direction,pct\n0,up,70\n1.5,DOWN,3%\n",
        b'\xef\xbb\xbfsep=;\r\nt;Dir;pct\r\n2026-01-01T00:00:00Z;1;"7,5"\r\n',
        b'{"t": 1, "event": "block", "direction": "up", "pct": 1e1}\n{"t": "5min"}\n',
        b'{"blocks": [{"dir": -1, "pct": 5, "ts": null}, {"dir": 1, "pct": 0}]}',
    ],
    snapshot: [json.dumps(json.loads((STORED / "snapshot-1.json").read_text())).encode()],
    tuning: [b"hold: 1min\ntiers: {NONE: {floor: 90}}\ntiers.NONE.check_every: 3s\nstart: NONE\n"],
}


def main():
    import atheris

    with atheris.instrument_imports(include=["stepwell"]):
        import stepwell.replay
        import stepwell.runtime.machine

    stepwell.limits.MICROSTEPS = stepwell.limits.TIMERS_AT_ONE_INSTANT = 200
    stepwell.limits.STEP_WORK = stepwell.limits.VALUE_WEIGHT = 100_000  # refuse sooner
    target = {target.__name__: target for target in SEEDS}[sys.argv[1]]
    with TemporaryDirectory() as corpus, TemporaryDirectory() as folder:
        for number, seed in enumerate(SEEDS[target]):
            Path(corpus, str(number)).write_bytes(seed)
        arguments = [sys.argv[0], corpus, "-timeout=60", *sys.argv[2:]]
        atheris.Setup(arguments, lambda data: target(data, Path(folder)))
        atheris.Fuzz()


if __name__ == "__main__":
    main()

"""How often the guard troubles real agents whose work led to a commit.

python benchmarks/guard_on_logs.py CLONE COMMIT [--params TUNING]

CLONE is a git repository that keeps agents' transcripts as checkpoints, each a `full.jsonl` with a
`metadata.json` beside it. Of each conversation the longest is judged, as `stepwell loops` does.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

_TRANSCRIPT = "full.jsonl"


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.check_output(["git", "-C", clone, *arguments])


def transcripts(clone: Path, commit: str) -> Iterator[bytes]:
    listed = (line.split(None, 4) for line in git(clone, "ls-tree", "-rl", commit).splitlines())
    files = {
        path.decode(): (int(size), blob.decode())
        for _, _, blob, size, path in listed
        if size.isdigit()
    }
    longest: dict[str, tuple[int, str]] = {}
    for path, transcript in files.items():
        about = files.get(path.removesuffix(_TRANSCRIPT) + "metadata.json")
        if path.endswith(_TRANSCRIPT) and about:
            conversation = json.loads(git(clone, "cat-file", "blob", about[1])).get("session_id")
            longest[conversation] = max(transcript, longest.get(conversation, transcript))
    return (git(clone, "cat-file", "blob", blob) for _, blob in longest.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clone", type=Path)
    parser.add_argument("commit")
    parser.add_argument("--params", help="a tuning, such as strict")
    options = parser.parse_args()
    tuning = ["--params", options.params] if options.params else []
    with TemporaryDirectory() as folder:
        for number, transcript in enumerate(transcripts(options.clone, options.commit)):
            Path(folder, f"{number}.jsonl").write_bytes(transcript)
        command = [sys.executable, "-m", "stepwell", "loops", folder, "--json", *tuning]
        judged = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
    runs = [json.loads(line) for line in judged.splitlines()]
    print(f"{len(runs):,} runs, {sum(run['calls'] for run in runs):,} calls")
    for figure in ("advised", "refused", "stopped"):
        print(figure, sum(run[figure] is not None for run in runs))


if __name__ == "__main__":
    main()

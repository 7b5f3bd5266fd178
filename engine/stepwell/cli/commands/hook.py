"""`stepwell hook`: guard a coding agent's tool calls."""

from __future__ import annotations

import json
import sys
from contextlib import redirect_stdout
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from stepwell.cli import options
from stepwell.cli.options import switch, valued
from stepwell.runtime.loading import load_machine

if TYPE_CHECKING:
    from stepwell import Machine


def command(
    client: Annotated[
        Literal["claude", "gemini", "codex"],
        typer.Argument(help="Claude Code, Gemini CLI or Codex CLI."),
    ],
    store: Annotated[
        Path | None,
        valued("--store", "FILE", "Where conversations are kept.  [default: in your user folder]"),
    ] = None,
    machine: options.Guard = "guard",
    tunings: options.Params = None,
    plugins: options.Plugin = None,
    print_settings: Annotated[
        bool, switch("--settings", "Print what to paste into the client's settings.")
    ] = False,
    has_batches: Annotated[
        bool, switch("--batches", "PostToolBatch is hooked too, as --settings has it.")
    ] = False,
    key: Annotated[str | None, typer.Option("--serve", hidden=True)] = None,
    ticket: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Answer a coding agent's hook message, from standard input."""
    from stepwell.hook.answering import AlreadyJudgedError, Hook
    from stepwell.hook.relay import ALREADY_JUDGED

    load = partial(_load, machine, tunings or [], plugins)
    hook = Hook(client, lambda: store or _own_store(), load, has_batches)
    if key:
        from stepwell.hook.helper import serve

        return serve(hook, key)
    with redirect_stdout(sys.stderr):  # What a plugin prints would spoil the reply.
        if print_settings:
            from stepwell.hook.settings import settings

            words = _from_anywhere(store, machine, tunings or [], plugins or [])
            reply = json.dumps(settings(client, words, load()), indent=2) + "\n"
        else:
            try:
                reply = hook.answer(sys.stdin.buffer.read(), ticket)
            except AlreadyJudgedError:
                raise typer.Exit(ALREADY_JUDGED) from None
    return print(reply, end="")


def _load(machine: str, tunings: list[Path], plugins: list[str] | None) -> Machine:
    """As its files are now. A file in the agent's project must not pass for the shipped guard."""
    from stepwell.language.shipped import MACHINES, locate_tuning

    plain = load_machine(
        MACHINES / "guard.yaml" if machine == "guard" else machine, plugins=plugins
    )
    paths = [locate_tuning(tuning) for tuning in tunings]
    return _tuned(plain, tuple((path, path.is_file() and path.read_bytes()) for path in paths))


@lru_cache(maxsize=1)
def _tuned(machine: Machine, tunings: tuple[tuple[Path, object], ...]) -> Machine:
    for path, _ in tunings:
        machine = machine.retuned(path)
    return machine


def _from_anywhere(
    store: Path | None, machine: str, tunings: list[Path], plugins: list[str]
) -> list[str]:
    """The options, with each file's whole path. A module keeps its name."""
    from stepwell.language.shipped import locate, locate_tuning

    files = [("--store", store), ("--machine", machine != "guard" and locate(machine))]
    files += [("--params", locate_tuning(tuning)) for tuning in tunings]
    named = [(option, str(path.absolute())) for option, path in files if isinstance(path, Path)]
    named += [
        ("--plugin", str(Path(it).absolute()) if Path(it).is_file() else it) for it in plugins
    ]
    return [word for pair in named for word in pair]


def _own_store() -> Path:
    folder = Path(typer.get_app_dir("stepwell"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / "hook.db"

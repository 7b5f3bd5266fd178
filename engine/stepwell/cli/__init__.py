"""The `stepwell` command. Each module of `commands` holds one subcommand, called `command`.

Those modules import the engine only inside their functions, which keeps `--help` quick.
"""

from __future__ import annotations

import gc
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from stepwell.cli.outlets import failure_of, guard_standard_streams
from stepwell.errors import FileError, StepwellError, printable

UNUSABLE_INPUT = 2
# Imports and charts make many objects and little garbage. At Python's 700, looking for it takes a
# sixth of a command's start.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

COMMANDS = (
    *("watch", "run"),
    *("check", "test", "verify"),
    *("diagram", "diff", "review"),
    *("list", "new", "params", "compare", "sweep"),
    *("profiles", "journal"),
    *("loops", "hook"),
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"stepwell {version('stepwell')}")
        raise typer.Exit


def _stepwell(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """State machines in YAML that keep autonomous agents from getting stuck.

    MACHINE is a file, or the name of a shipped machine. Exit status: 0 fine, 1 findings,
    2 unusable input.
    """


def run_command(arguments: list[str]) -> int:
    """Run one command line, and give its exit status."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_stepwell)
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        app.command(name)(import_module(f"stepwell.cli.commands.{name}").command)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            app(arguments, prog_name="stepwell")
    except StepwellError as error:
        if isinstance(error.__cause__, BrokenPipeError) and isinstance(error, FileError):
            return 0  # as with `-o /dev/stdout | head`
        return _refuse(str(error))
    except OSError as error:  # such as no room for a temporary folder
        return _refuse(printable(f"the system refused: {error}"))
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    return 0


def run_as_main(arguments: list[str]) -> int:
    """Like `run_command`, for a process that has the standard streams to itself."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    guard_standard_streams()
    status = run_command(arguments)
    sys.stdout.flush()
    failure = failure_of(sys.stdout)
    if failure and not isinstance(failure, BrokenPipeError):
        status = _refuse(f"cannot write the output: {failure.strerror}")
    return status


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """Without the line of Python that it came from."""
    print(message, file=sys.stderr)


def _refuse(message: str) -> int:
    print(message, file=sys.stderr)
    return UNUSABLE_INPUT

"""The arguments that several commands take, and the machine that they add up to."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stepwell.errors import FileError, Position, Problem, Problems, StepwellError

if TYPE_CHECKING:
    from stepwell.machine import Machine

MachineArgument = Annotated[
    str, typer.Argument(metavar="MACHINE", help="A machine file, or a shipped machine's name.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Retune a param; CHILD.NAME for a child's."),
]
ParamsOption = Annotated[
    list[Path] | None,
    typer.Option("--params", metavar="FILE", help="A tuning file. --set goes on top of it."),
]
PluginOption = Annotated[
    list[str] | None,
    typer.Option(
        "--plugin", metavar="FILE_OR_MODULE", help="Use this Python code's functions and classes."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines and nothing else.")]


def load_machine(
    machine: str | Path,
    settings: Sequence[str] | None = None,
    tunings: Sequence[Path] | None = None,
    plugins: Sequence[str] | None = None,
    *,
    assume_plugins: bool = False,
) -> Machine:
    """With `assume_plugins`, a machine whose plugins are missing loads, to be looked at."""
    from stepwell.binding import by_name
    from stepwell.chart import load_chart
    from stepwell.machine import Machine
    from stepwell.shipped import locate

    hosts = by_name(import_plugins(plugins or ()))
    loaded = Machine.of(load_chart(locate(machine), hosts, assume_plugins), hosts)
    for path in tunings or ():
        loaded = loaded.retuned(path)
    return loaded.retuned(read_settings(settings), "--set") if settings else loaded


def read_settings(settings: Sequence[str]) -> dict[str, Any]:
    """Each value is read as it would be in a tuning file."""
    from stepwell.text import parse_yaml
    from stepwell.text.nodes import scalar_at

    values: dict[str, Any] = {}
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals or not name:
            raise FileError(Problem(f"--set takes NAME=VALUE, not '{setting}'"))
        values[name] = scalar = scalar_at(Position("--set"), text)
        scalar.plain = bool(text)
        if text[:1] in ("[", "{", '"', "'"):
            problems = Problems()
            values[name] = parse_yaml(text, f"--set {name}", problems)
            problems.raise_any()
    return values


def import_plugins(names: Sequence[str]) -> dict[str, Any]:
    """What each module lists in `__all__`, or else the public functions and classes it defines."""
    from stepwell.binding import plugin_name

    plugins: dict[str, Any] = {}
    for module in map(_import, names):
        found: dict[str, Any] = {}
        for name in getattr(module, "__all__", None) or vars(module):
            member = getattr(module, name, None)
            is_own = getattr(member, "__module__", None) == module.__name__
            if hasattr(module, "__all__") or (is_own and not name.startswith("_")):
                if isinstance(member, type):
                    found.setdefault(plugin_name(member), member)
                else:
                    found[name] = member  # an instance goes before its class
        plugins |= found
    return plugins


def _import(name: str) -> ModuleType:
    from importlib import import_module, util

    path = Path(name)
    try:
        if path.suffix != ".py":
            sys.path.append(str(Path.cwd()))
            return import_module(name)
        module_name = f"stepwell_plugin_{path.stem}"
        spec = util.spec_from_file_location(module_name, path)
        assert spec is not None and spec.loader is not None
        sys.modules[module_name] = module = util.module_from_spec(spec)
        sys.path.append(str(path.resolve().parent))  # for its neighbours
        spec.loader.exec_module(module)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise StepwellError(f"cannot import the plugin {name}: {cause}") from error
    return module

"""The machine that a name, tuning files, settings and plugin modules add up to.

Every command imports this at its start, so it imports the language only when it is called.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from stepwell.errors import FileError, Position, Problem, Problems, StepwellError

if TYPE_CHECKING:
    from stepwell.runtime.machine import Machine


def load_machine(
    machine: str | Path,
    settings: Sequence[str] | None = None,
    tunings: Sequence[Path] | None = None,
    plugins: Sequence[str] | None = None,
    *,
    assume_plugins: bool = False,
) -> Machine:
    """With `assume_plugins`, a machine whose plugins are missing loads, to be looked at."""
    from stepwell.language.binding import by_name
    from stepwell.language.shipped import locate
    from stepwell.runtime.machine import Machine, load

    hosts = import_plugins(plugins or ())
    if assume_plugins:
        loaded = Machine.read(locate(machine), by_name(hosts), assume_plugins)
    else:
        loaded = load(machine, plugins=hosts)
    for path in tunings or ():
        loaded = loaded.retuned(path)
    return with_settings(loaded, settings or ())


def with_settings(machine: Machine, settings: Sequence[str]) -> Machine:
    """They are checked together, up to a name that comes again: a list may add up."""
    names = [setting.partition("=")[0].strip() for setting in settings]
    again = next((n for n, name in enumerate(names) if name in names[:n]), len(names))
    if not again:
        return machine
    return with_settings(
        machine.retuned(read_settings(settings[:again]), "--set"), settings[again:]
    )


def read_settings(settings: Sequence[str]) -> dict[str, Any]:
    """Each value is read as it would be in a tuning file."""
    from stepwell.language.nodes import parse_yaml
    from stepwell.language.nodes.tree import scalar_at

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
    from stepwell.language.binding import plugin_name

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

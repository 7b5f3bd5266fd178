"""Plugins: what they are called, where they come from, and what each run gets of them."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from stepwell.errors import StepwellError

Plugins = Iterable[Any] | Mapping[str, Any]

HOOKS = ("snapshot", "restore", "savepoint", "rollback")  # for the engine, not for machines
HOW_TO_PASS = "; pass it with plugins= or --plugin"


@dataclass(frozen=True)
class Plugin:
    """A function, a class (each run gets its own instance) or an object (used as it is).

    With no `source` it is only assumed to exist, which is enough to draw or check a machine.
    """

    name: str
    source: Any = None
    is_taken: bool = False  # it stands in for what a part takes, while that is looked at alone

    @cached_property
    def methods(self) -> list[str]:
        public = [name for name in dir(self.source) if name[0] != "_" and name not in HOOKS]
        members = {name: inspect.getattr_static(self.source, name, None) for name in public}
        return [name for name, m in members.items() if callable(m) or isinstance(m, classmethod)]

    def function(self, method: str | None) -> Any:
        """What `name()` or `name.method()` calls, or None if there is no such thing."""
        if method is not None:
            return getattr(self.source, method) if method in self.methods else None
        if inspect.isclass(self.source):
            return self.source.__call__ if "__call__" in dir(self.source) else None
        return self.source if callable(self.source) else None

    def signature(self, method: str | None) -> inspect.Signature | None:
        """The signature that a machine sees, where Python knows it."""
        if method not in self._signatures:
            self._signatures[method] = self._signature(method)
        return self._signatures[method]

    @cached_property
    def _signatures(self) -> dict[str | None, inspect.Signature | None]:
        return {}

    def _signature(self, method: str | None) -> inspect.Signature | None:
        try:
            signature = inspect.signature(self.function(method))
        except (TypeError, ValueError):
            return None
        if inspect.isclass(self.source):
            member = inspect.getattr_static(self.source, method or "__call__")
            if not isinstance(member, staticmethod | classmethod):
                return signature.replace(parameters=list(signature.parameters.values())[1:])
        return signature

    def for_a_run(self) -> Any:
        if self.is_taken:
            raise StepwellError(f"this part takes '{self.name}', so it runs only under a `use`")
        if self.source is None:
            raise StepwellError(f"the plugin '{self.name}' is missing; pass it in plugins=")
        if not inspect.isclass(self.source):
            return self.source
        try:
            return self.source()
        except Exception as error:
            raise StepwellError(
                f"cannot make the plugin '{self.name}' ({type(error).__name__}: {error}); "
                "pass an instance, or a class that needs no arguments"
            ) from error


def by_name(plugins: Plugins | None) -> dict[str, Plugin]:
    """A host's plugins. In a list, `my_tool` and `MyTool` are both called `my_tool`."""
    if isinstance(plugins, Mapping):
        return {name: Plugin(name, source) for name, source in plugins.items()}
    if isinstance(plugins, str) or not isinstance(plugins, Iterable | None):
        raise StepwellError("plugins= takes a list of functions, classes or objects, or a mapping")
    named: dict[str, Plugin] = {}
    for source in plugins or ():
        name = plugin_name(source)
        if name in named:
            raise StepwellError(f"two plugins are called '{name}'; name them in a mapping")
        named[name] = Plugin(name, source)
    return named


def plugin_name(source: Any) -> str:
    if inspect.isroutine(source):
        name = source.__name__
    else:
        kind = source if inspect.isclass(source) else type(source)
        name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", kind.__name__)
        name = name.lower()
    if isinstance(source, str) or not name.isidentifier():
        raise StepwellError(f"{source!r} has no name as a plugin; pass {{'name': function}}")
    return str(name)


@cache
def installed() -> dict[str, Any]:
    """The entry points of the `stepwell.plugins` group, none of them imported yet."""
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group="stepwell.plugins")}

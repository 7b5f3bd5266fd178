"""Change values in a tuning file that a person wrote, each where and how that person put it."""

from __future__ import annotations

from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stepwell.errors import FileError, Problem, Problems, StepwellError
from stepwell.language.fields import Keys
from stepwell.language.nodes import parse_yaml, read_text, to_value
from stepwell.runtime.machine import Machine
from stepwell.runtime.origins import effective_params
from stepwell.tuning.compare import differences
from stepwell.tuning.writing import encoded_like, with_data

_GONE = object()


def updated_tuning(path: Path, base: Machine, wanted: Machine) -> bytes:
    """The file, edited so that on top of `base` it gives the params of `wanted`.

    It need not exist yet. Raises FileError if it is broken, or if no edit has that effect.
    """
    exists = path.exists()
    text = read_text(path) if exists else ""
    without, olds, news = map(_values, (base, base.retuned(path) if exists else base, wanted))
    for name, declared in ((n, p.declared) for n, p in effective_params(wanted).items()):
        for keys, _, value in differences(olds[name], news[name]):
            if declared.adds_up:
                # Null would also clear what another tuning comes to add, so it is a last resort.
                is_cleared = without[name] and not value
                value = None if is_cleared else [x for x in value if x not in without[name]]
            elif value is None and keys and _at(without[name], keys) is None:
                value = _GONE  # This file added it.
            old = to_value(parse_yaml(text, str(path), Problems())) or {}
            new = deepcopy(old)
            is_wrapped = list(old) == ["params"] and "params" not in news
            data = new["params"] if is_wrapped else new
            _put(data, _as_written(name, data, base).split("."), keys, value, news[name])
            text = with_data(text, old, new)
    content = encoded_like(path, text) if exists else text.encode()
    with TemporaryDirectory(prefix="stepwell-") as folder, suppress(StepwellError):
        (trial := Path(folder, "tuning.yaml")).write_bytes(content)
        if _values(base.retuned(trial)) == news:
            return content
    raise FileError(Problem(f"no edit of {path} gives these values; edit it by hand"))


def _as_written(name: str, data: dict[Any, Any], machine: Machine) -> str:
    """A file may know a param by its former name."""
    written = {str(key).partition(".")[0] for key in data}
    formers = machine.chart.formerly.params.items()
    return next((old for old, former in formers if former.name == name and old in written), name)


def _values(machine: Machine) -> dict[str, Any]:
    return {name: param.value for name, param in effective_params(machine).items()}


def _at(value: Any, keys: Keys) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _put(data: dict[Any, Any], words: list[str], keys: Keys, value: Any, whole: Any) -> None:
    """`words` are what is left of a param's name, and `keys` lead on into its `whole` value."""
    way = [*words, *map(str, keys)]
    for key in reversed(data):  # The last one wins.
        steps = str(key).split(".") if words else [str(key)]
        if steps != way[: len(steps)]:
            continue
        taken = max(0, len(steps) - len(words))
        inner = _at(whole, keys[:taken])
        if steps == way:
            data[key] = value
        elif isinstance(data[key], dict):
            _put(data[key], words[len(steps) :], keys[taken:], value, inner)
        else:  # a row that is written as a list
            data[key] = inner
        if value is _GONE and data[key] in (_GONE, {}):
            del data[key]
        return
    first, *rest = [".".join(words), *keys] if words else keys
    for key in reversed(rest):
        value = {key: None if value is _GONE else value}
    data[first] = None if value is _GONE else value

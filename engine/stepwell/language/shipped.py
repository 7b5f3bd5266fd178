"""Where the shipped machines are, and which file a machine's name or path stands for."""

from __future__ import annotations

import os
from pathlib import Path

from stepwell.errors import FileError, Problem, suggest

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the folder inside the package. A checkout keeps it at the top.
_HOME = _PACKAGE if (_PACKAGE / "machines").is_dir() else _PACKAGE.parent.parent
MACHINES = _HOME / "machines"
SCHEMAS = _HOME / "schemas"


def shipped_names() -> list[str]:
    """The shipped machines. `NAME.test.yaml` holds scenarios, and `NAME.params.yaml` a tuning."""
    return sorted(path.stem for path in MACHINES.glob("*.yaml") if "." not in path.stem)


def locate(machine: str | os.PathLike[str], beside: Path | None = None) -> Path:
    """The file for a path or a shipped name, as the host or the file `beside` gave it.

    A file's neighbours come before the shipped ones, so a copied folder is self-contained, and a
    single copied file still finds what it builds on.
    """
    name = os.fspath(machine)
    if beside is None:
        candidates = [Path(name)]
        if name in shipped_names():
            candidates.append(MACHINES / f"{name}.yaml")
    else:
        candidates = [
            folder / f"{name}{suffix}"
            for folder in (beside.parent, MACHINES)
            for suffix in ("", ".yaml", ".yml")
            if suffix == "" or folder / f"{name}{suffix}" != beside
        ]
    for path in candidates:
        if os.path.isfile(path):  # noqa: PTH113 (unlike Path.is_file, it never raises)
            return path
    folder = candidates[0].parent
    if os.path.isdir(candidates[0]):  # noqa: PTH112
        raise FileError(Problem(f"'{name}' is a folder; name a machine file in it"))
    nearby = [str(Path(name).parent / path.name) for path in _yaml_files(folder)]
    hint = suggest(name, [*shipped_names(), *nearby])
    raise FileError(Problem(f"there is no file or shipped machine '{name}'{hint}"))


def locate_tuning(tuning: str | os.PathLike[str]) -> Path:
    """A file of that name, or else the shipped tuning."""
    shipped = {path.name.split(".")[0]: path for path in MACHINES.glob("*.params.yaml")}
    name = os.fspath(tuning)
    return shipped[name] if name in shipped and not os.path.isfile(name) else Path(name)  # noqa: PTH113


def _yaml_files(folder: Path) -> list[Path]:
    try:
        return sorted(folder.glob("*.y*ml"))
    except (OSError, ValueError):
        return []

"""`stepwell list`: the shipped machines."""

from __future__ import annotations

import shutil

from stepwell.cli import options
from stepwell.cli.streams import Output
from stepwell.wording import broken_to, padded, width_of


def command(as_json: options.Json = False) -> None:
    """List the shipped machines."""
    from stepwell.errors import Problems, printable
    from stepwell.language.nodes import Mapping, read_yaml
    from stepwell.language.shipped import MACHINES, shipped_names

    names = shipped_names()
    margin = max(map(width_of, names)) + 2
    width = max(min(shutil.get_terminal_size().columns, 100), margin + 20)
    with Output() as out:
        for name in names:
            path = MACHINES / f"{name}.yaml"
            node = read_yaml(path, Problems())
            description = str(node.find("description") or "") if isinstance(node, Mapping) else ""
            if as_json:
                out.json({"name": name, "description": description, "path": str(path)})
            else:
                for number, line in enumerate(broken_to(description, width - margin)):
                    out.text(padded("" if number else name, margin) + printable(line))

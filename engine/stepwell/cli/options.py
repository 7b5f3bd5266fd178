"""The arguments that several commands take."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

MachineArgument = Annotated[
    str, typer.Argument(metavar="MACHINE", help="A machine file, or a shipped machine's name.")
]
GuardOption = Annotated[
    str, typer.Option("--machine", metavar="FILE", help="Your own machine, in the guard's place.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="Retune a param (a child's: CHILD.NAME), over --params."
    ),
]
ParamsOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--params", metavar="FILE", help="A tuning file, with lines such as `name: value`."
    ),
]
BeforeSetOption = Annotated[
    list[str] | None, typer.Option("--before-set", metavar="NAME=VALUE", help="A param before.")
]
BeforeParamsOption = Annotated[
    list[Path] | None, typer.Option("--before-params", metavar="FILE", help="The tuning before.")
]
PluginOption = Annotated[
    list[str] | None,
    typer.Option(
        "--plugin", metavar="FILE_OR_MODULE", help="Use this Python code's functions and classes."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines and nothing else.")]

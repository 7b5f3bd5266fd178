"""Draw the shipped machines and their parts again: uv run python diagrams/regenerate.py"""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from stepwell.diagrams.diff.fingerprint import stamp
from stepwell.diagrams.drawing.figure import TOP, Figure
from stepwell.diagrams.drawing.formats import encode
from stepwell.diagrams.drawing.palette import dark_rules
from stepwell.diagrams.drawing.sketch import pictures
from stepwell.files import write_file
from stepwell.language.shipped import shipped_names
from stepwell.runtime.loading import load_machine

HERE = Path(__file__).parent


def figures(name: str) -> Iterator[tuple[Path, Figure]]:
    machine = load_machine(name, assume_plugins=True)
    for part, figure in pictures(machine).items():
        if part == TOP:
            stamp(figure, machine)
        yield HERE / (f"{name}.svg" if part == TOP else f"{name}/{part}.svg"), figure


def source_line(figure: Figure) -> str:
    """Each version of Graphviz draws other bytes, so a picture says what it was drawn from."""
    return f"<!-- Drawn from DOT with the SHA-256 {sha256(encode(figure, 'dot')).hexdigest()} -->"


def themed(figure: Figure) -> bytes:
    """It has its own background, so it is legible even where the theme is not the system's."""
    style = f"<style>@media (prefers-color-scheme: dark) {{{dark_rules()}}}</style>"
    end = f"{style}\n{source_line(figure)}\n</svg>"
    return encode(figure, "svg").replace(b"</svg>", end.encode())


if __name__ == "__main__":
    drawn = {path: themed(figure) for name in shipped_names() for path, figure in figures(name)}
    for stale in {*HERE.rglob("*.svg")} - drawn.keys():
        stale.unlink()
    for path, picture in drawn.items():
        write_file(path, picture)

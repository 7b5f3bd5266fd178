"""The page's HTML: one file for a reviewer, or the shell of the live page.

Both are the same scripts, fed the same parts: `machine`, `pictures`, `params`, `proofs`, `trace`
and `counts`. Whatever a machine file or a trace says gets there in one of two ways: as JSON that a
script sets as text, or as a label that Graphviz has escaped.
"""

from __future__ import annotations

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING, Any

from stepwell.diagrams.review import sections
from stepwell.diagrams.review.drawings import Drawings, colours
from stepwell.diagrams.review.index import index_of
from stepwell.diagrams.review.recording import PlayedTrace
from stepwell.runtime.machine import Machine

if TYPE_CHECKING:
    from stepwell.checks.proofs import PromiseVerdict

_SCRIPTS = (
    *("main", "values", "machine", "diagram", "source"),
    *("step", "timeline", "player", "checks", "params"),
)
_LIVE_SCRIPTS = ("trial", "live")


def static_page(
    machine: Machine, verdicts: Sequence[PromiseVerdict] | None, trace: PlayedTrace | None
) -> str:
    """`verdicts` is None if the promises were not tried."""
    drawings = Drawings(machine)
    parts = {
        "machine": index_of(machine, drawings),
        "pictures": dict(drawings.svgs()),
        "params": {"all": sections.params(machine)},
        "proofs": sections.proofs(machine, verdicts),
    }
    if trace:
        parts |= {"trace": trace.as_data(), "counts": dict(drawings.svgs(usage=trace.usage))}
    return _page(parts, _SCRIPTS, "'none'")


def live_page() -> str:
    """It asks its server for the parts."""
    return _page({}, _SCRIPTS + _LIVE_SCRIPTS, "'self'")


def _page(parts: Mapping[str, Any], scripts: Sequence[str], connects_to: str) -> str:
    script = "\n".join(_asset(f"{name}.js") for name in scripts) + "\nstart();\n"
    style = _asset("page.css") + colours()
    return Template(_asset("page.html")).substitute(
        script=script,
        script_hash=_hash(script),
        style=style,
        style_hash=_hash(style),
        connects_to=connects_to,
        data=json.dumps(parts, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _asset(name: str) -> str:
    return (files(__package__) / "web" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"

"""What `verify` says of one promise."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from stepwell.language.chart import Promise

Result = Literal["proved", "broken", "undecided"]


@dataclass(frozen=True)
class PromiseVerdict:
    """`trace` has rows for `run`: a counterexample, or for `can_reach` a way to the state.

    If the trace needs certain results from plugins, `plugin_results` has every call's, in order.
    The verdict holds only if its `assumptions` do, with which the `reason` ends.
    """

    promise: Promise
    result: Result
    reason: str
    trace: list[dict[str, Any]] = field(default_factory=list)
    plugin_results: list[dict[str, Any]] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)

    def as_data(self) -> dict[str, Any]:
        return {
            "promise": self.promise.name,
            "result": self.result,
            "trace": self.trace,
            "reason": self.reason,
            "plugin_results": self.plugin_results,
            "assumptions": self.assumptions,
        }

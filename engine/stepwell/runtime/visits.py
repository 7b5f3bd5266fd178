"""Keys that tell one visit to a state from every other, and that survive a restart."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from stepwell.runtime.step import Step


@dataclass(eq=False)
class Visits:
    """A listener that counts how often some of a run's states have been left."""

    run_id: str = field(default_factory=lambda: os.urandom(16).hex())
    exits: dict[str, int] = field(default_factory=dict)

    def __call__(self, step: Step) -> None:
        for path in step.exited:
            if path in self.exits:
                self.exits[path] += 1

    def key(self, path: str) -> str:
        """Of the visit that is under way."""
        from hashlib import blake2b

        visit = f"{self.run_id} {path} {self.exits[path]}"
        return blake2b(visit.encode(), digest_size=16).hexdigest()

"""Looking symptoms up in a catalogue of failure modes."""

from __future__ import annotations

from typing import Any

from stepwell import StepwellError


def diagnose(symptoms: list[str], catalogue: dict[str, Any]) -> str | None:
    """The failure mode that explains the most symptoms, of those whose signs are all present.

    A tie gives None, like no match: a guess would be logged as something learned.
    """
    seen = _folded(symptoms)
    signs = {name: _signs(name, mode) for name, mode in catalogue.items()}
    fits = {name: len(needed) for name, needed in signs.items() if needed <= seen}
    most = max(fits.values(), default=0)
    best = [name for name, explained in fits.items() if explained == most]
    return best[0] if len(best) == 1 else None


def _signs(name: str, mode: Any) -> set[str]:
    signs = mode.get("signs") if isinstance(mode, dict) else None
    if not signs or not isinstance(signs, list):
        raise StepwellError(
            f"failure mode '{name}' has no list of signs: write it as "
            f"{name}: {{signs: [a symptom, another], advice: what to do}}"
        )
    return _folded(signs)


def _folded(phrases: list[Any]) -> set[str]:
    return {" ".join(str(phrase).casefold().split()) for phrase in phrases}

"""Make up the recordings that docs/retuning.md works on. The same ones come out every time.

shifts/   six half-hours of an agent's confidence, each with its faults labelled
blocks/   six recordings of blocks that are tosses of a coin, so no pattern in them means anything
"""

import json
from pathlib import Path
from random import Random

SHIFT, EVERY = 1800, 10


def write_shift(path: Path, random: Random) -> None:
    """Confidence drains in a fault. It also dips now and then for no reason, and recovers."""
    starts = [EVERY * int(random.uniform(low, low + 20)) for low in (30, 110)]
    faults = [{"start": start, "end": start + 240} for start in starts]
    lines, confidence = ["t,confidence"], 95.0
    for t in range(0, SHIFT + 1, EVERY):
        if any(fault["start"] <= t < fault["end"] for fault in faults):
            confidence += 0.12 * (8 - confidence)
        elif confidence > 85 and random.random() < 0.06:
            confidence = random.uniform(28, 70)
        else:
            confidence += 0.35 * (95 - confidence)
        lines.append(f"{t},{min(100, max(0, confidence + random.uniform(-4, 4))):.0f}")
    path.write_text("\n".join(lines) + "\n")
    path.with_suffix(".labels.json").write_text(json.dumps({"faults": faults}) + "\n")


def write_blocks(path: Path, random: Random) -> None:
    rows = [
        f"{'up' if random.random() < 0.5 else 'down'},{random.uniform(0, 100):.0f}"
        for _ in range(100)
    ]
    path.write_text("\n".join(["direction,pct", *rows]) + "\n")


if __name__ == "__main__":
    for folder, write in (("shifts", write_shift), ("blocks", write_blocks)):
        Path(folder).mkdir(exist_ok=True)
        for number in range(1, 7):
            write(Path(folder, f"{number}.csv"), Random(f"{folder} {number}"))

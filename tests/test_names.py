import re
from collections import defaultdict
from pathlib import Path

ENGINE = Path(__file__).resolve().parents[1] / "engine"


def test_no_two_public_classes_share_a_name():
    homes = defaultdict(list)
    for path in ENGINE.rglob("*.py"):
        for name in re.findall(r"^ *class ([A-Z]\w*)[(:]", path.read_text(encoding="utf-8"), re.M):
            homes[name].append(str(path.relative_to(ENGINE)))
    assert "Machine" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}

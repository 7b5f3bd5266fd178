import re
from random import Random

import pytest
from fuzz_targets import SEEDS

ODD = [b"null", b"-1", b"1e999", b"[]", b"{}", b'""', b"true", b"NaN", b"0", b"*a", b"\xff", b"\n"]


def mutations(seeds, count):
    """Seeds with a few of their words and marks swapped, dropped or made odd."""
    random = Random(0)
    split = [re.findall(rb'"[\w.]*"|[\w.]+|\s+|.', seed) for seed in seeds]
    for _ in range(count):
        tokens = list(random.choice(split))
        for _ in range(random.randint(1, 3)):
            place = random.randrange(len(tokens))
            alike = [t for t in tokens if t[:1].isalnum() == tokens[place][:1].isalnum()]
            tokens[place] = random.choice(random.choice([ODD, alike, alike, [b""]]))
        yield b"".join(tokens)


@pytest.mark.parametrize("target", SEEDS, ids=lambda target: target.__name__)
def test_nothing_but_a_stepwell_error_comes_out(target, tmp_path, monkeypatch):
    monkeypatch.setattr("stepwell.limits.MICROSTEPS", 200)
    monkeypatch.setattr("stepwell.limits.TIMERS_AT_ONE_INSTANT", 200)
    for data in (*SEEDS[target], *mutations(SEEDS[target], 150)):
        target(data, tmp_path)

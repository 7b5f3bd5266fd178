"""Memory maps: the shipped one on made-up memory, and what a wrong file is told."""

from pathlib import Path

import pytest

import stepwell
from stepwell.errors import FileError
from stepwell.plugins.emulator.memory_map import read_memory_map


def red(bytes_at):
    memory = bytearray(0x10000)
    for address, value in bytes_at.items():
        memory[address] = value
    return read_memory_map("pokemon_red").observe(memory)


def written(address, text):
    codes = [
        0x80 + ord(c) - ord("A")
        if c.isupper()
        else 0xA0 + ord(c) - ord("a")
        if c.islower()
        else 0x7F
        for c in text
    ]
    return dict(enumerate(codes, address))


TEXT_BOX = {0xCFC4: 1, 0xC490: 0x79}
EVOLVING = {0xD121: 1, **written(0xC4E1, "is evolving")}


@pytest.mark.parametrize(
    ("memory", "expected"),
    [
        ({0xD730: 0b0000_0001}, "CUTSCENE.INTRO"),
        ({0xD730: 0b1000_0000}, "CUTSCENE.INTRO"),
        ({0xCD6B: 0xF0}, "CUTSCENE.INTRO"),
        ({0xD730: 0b0010_0000}, "OVERWORLD.NAVIGATION"),  # just after a warp
        ({0xCD6B: 0xF0, **TEXT_BOX}, "DIALOG.NPC_SHORT"),
        ({0xD057: 1, **EVOLVING}, "CUTSCENE.EVOLUTION"),
        (TEXT_BOX | EVOLVING, "CUTSCENE.EVOLUTION"),  # by a Rare Candy
        ({0xD057: 1, 0xD121: 1, **written(0xC4E1, "stopped evolving")}, "BATTLE.WILD_NORMAL"),
        (TEXT_BOX | written(0xC4E1, "is evolving"), "DIALOG.NPC_SHORT"),
        (TEXT_BOX | written(0xC3B6, "BUY"), "DIALOG.SHOP"),
        (TEXT_BOX | {0xD09B: 0x40}, "MENU.POKEMON"),
        (TEXT_BOX | written(0xC3F5, "BADGES"), "MENU.SAVE"),
        ({0xCFC4: 1, 0xCF8B: 0x1D, 0xCF8C: 0xD3, 0xC3CC: 0x79}, "MENU.BAG"),
        ({0xCFC4: 1, 0xCF8B: 0x1D, 0xCF8C: 0xD3}, "MENU.PAUSE"),  # the bag has been closed
    ],
)
def test_the_shipped_map_tells_sub_modes(memory, expected):
    run = stepwell.load("modes").start()
    run.send("game_state", **red(memory))
    assert (run.states, run.context["confidence"]) == ([expected], 1)


@pytest.mark.parametrize(
    ("version", "keys", "expected"),
    [
        (1, "size: 2", 0x8002),
        (1, "bit: 7", True),
        (1, "names: {1: one}, otherwise: many", "many"),
        (2, "size: 2, little_endian: true", 0x0280),
        (2, "size: 2, little_endian: true, divide_by: 128", 5),
        (2, "below: 129", True),
        (2, "below: 128", False),
        (2, "above: 128", False),
        (2, "above: 0, below: 144", True),
    ],
)
def test_numbers_are_read_and_compared(tmp_path, version, keys, expected):
    path = tmp_path / "map.yaml"
    path.write_text(f"version: {version}\nvalues: {{x: {{at: 0, {keys}}}}}\nstate: [x]")
    assert repr(read_memory_map(path).read(b"\x80\x02")["x"]) == repr(expected)


def test_a_gym_leader_is_named():
    state = red({0xD057: 2, 0xD031: 0x23, 0xD05C: 2, 0xCFF3: 21})
    assert state["trainer_name"] == "Misty"
    assert (state["gym_leader"], state["elite_four"], state["enemy_level"]) == (True, False, 21)


def test_the_last_trainer_is_not_seen_in_a_wild_battle():
    state = red({0xD057: 1, 0xD031: 0x2C})
    assert state["is_battle"]
    assert not {"trainer_name", "elite_four"} & set(state)


def test_the_box_tells_a_dialog_from_a_menu():
    menu = red({0xCFC4: 1})
    dialog = red({0xCFC4: 1, 0xC490: 0x79, 0xC4B9: 0x87, 0xC4BA: 0xA8, 0xC4E1: 0xF8})
    assert (menu["is_menu"], menu["has_dialog"]) == (True, False)
    assert (dialog.get("is_menu"), dialog["dialog_text"]) == (None, "Hi 2")


def test_damage_is_progress_but_the_cursor_is_not():
    battle = {0xD057: 1, 0xCFE6: 1, 0xCFE7: 4}
    assert "|260|" in red(battle)["progress"]
    assert red(battle | {0xCC26: 1})["progress"] == red(battle)["progress"]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("{at: 0x10000}", r"map.yaml:3:12: 'at': .*less than 65536"),
        ("{at: D057}", "write hexadecimal as 0xD057"),
        ("{at: 0xFFFF, size: 2}", "past the end of memory"),
        ("{at: 1, bits: 2}", "did you mean 'bit'"),
        ("{size: 2}", "'at' is missing"),
        ("0xD057", "should be a mapping"),
        ("{at: 1, when: [hp]}", "no value above is called 'hp'"),
        ("{at: 1, text: true, one_of: [1]}", "only one of"),
        ("{at: 1, one_of: [1], below: 3}", "only one of one_of and below"),
        ("{at: 1, any_of: [hp]}", "only one of at and any_of"),
        ("{first_of: {mp: magic}}", "no value above is called 'mp'"),
        ("{at: 1, contains: BUY}", "needs `characters`"),
    ],
)
def test_a_wrong_value_is_placed_and_explained(tmp_path, value, message):
    path = tmp_path / "map.yaml"
    path.write_text(f"version: 1\nvalues:\n  hp: {value}\nstate: [hp]\n")
    with pytest.raises(FileError, match=message) as raised:
        read_memory_map(path)
    assert raised.value.problems[0].at.line == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a memory map is a mapping"),
        ("version: 3\nvalues: {}\nstate: []", "reads versions 1 and 2"),
        ("version: 1\nvalues: {hp: {at: 1}}\nstate: [hq]", "no value above is called 'hq'"),
    ],
)
def test_a_wrong_file_is_explained(tmp_path, text, message):
    (tmp_path / "map.yaml").write_text(text)
    with pytest.raises(FileError, match=message):
        read_memory_map(tmp_path / "map.yaml")


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(FileError, match="did you mean 'pokemon_red'"):
        read_memory_map("pokemon-red")


@pytest.mark.parametrize("release", ["0.1", "0.2"])
def test_a_released_map_opens_and_keeps_the_rungs_that_its_name_gave_it(release, tmp_path):
    released = Path(__file__).parents[1] / "released" / release / "memory_map.yaml"
    copy = tmp_path / "pokemon_red.yaml"
    copy.write_bytes(released.read_bytes())
    assert (read_memory_map(released).tuning, read_memory_map(copy).tuning) == (None, "pokemon_red")
    assert "progress" in read_memory_map(released).observe(bytes(0x10000))


def test_a_map_finds_its_tuning_beside_it(tmp_path):
    (tmp_path / "rungs.yaml").write_text("breakout.stall: 1min")
    (tmp_path / "map.yaml").write_text("{version: 2, tuning: rungs.yaml, values: {}, state: []}")
    assert read_memory_map(tmp_path / "map.yaml").tuning == str(tmp_path / "rungs.yaml")

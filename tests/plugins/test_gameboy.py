"""The PyBoy plugin: buttons, saved states and the clock."""

import sys

import pytest
from playing import needs_pyboy, new_game, press, trapland

from stepwell.plugins.emulator import EmulatorError, GameBoy

pytestmark = needs_pyboy


@pytest.fixture
def game():
    return new_game()


def test_a_press_takes_effect_as_game_time_passes(game):
    game.press("RIGHT")
    assert game.distance == 4
    game.tick(24)
    assert game.distance == 5


def test_the_shortest_press_still_lasts_a_frame(game):
    game.press("start", 0)
    game.tick(10)
    assert game.state()["is_menu"]


def test_an_unknown_button_is_refused(game):
    with pytest.raises(EmulatorError, match="did you mean 'right'"):
        game.press("rihgt")


def test_the_clock_counts_frames_and_is_not_rewound_by_loading(game):
    saved, before = game.save(), game.clock()
    game.tick(600)
    game.load(saved)
    assert game.clock() - before == pytest.approx(10.05, abs=0.01)


def test_loading_and_resetting_go_back(game):
    press(game, "right")
    saved = game.save()
    press(game, "right right")
    game.load(saved)
    assert game.distance == 5
    game.reset()
    assert game.distance == 4


def test_no_button_stays_down_after_loading(game):
    game.pyboy.button_press("down")
    game.tick(5)
    game.load(game.save())
    game.tick(120)
    assert game.values()["y"] == 129  # the step that was under way, and no more


@pytest.mark.parametrize("changed_byte", [0x3FFF, 0x7FFF])
def test_a_state_of_another_rom_is_refused(game, tmp_path, changed_byte):
    rom = bytearray(trapland.ROM.read_bytes())
    rom[changed_byte] ^= 1
    (tmp_path / "other.gb").write_bytes(rom)
    other = GameBoy(tmp_path / "other.gb", "pokemon_red")
    with pytest.raises(EmulatorError, match="another ROM"):
        game.load(other.save())


@pytest.mark.parametrize(("length", "message"), [(0, "not made by"), (-9, "cut short")])
def test_a_damaged_state_is_refused_and_changes_nothing(game, length, message):
    press(game, "right")
    with pytest.raises(EmulatorError, match=message):
        game.load(game.start[:length])
    assert game.distance == 5


def test_it_wraps_a_pyboy_that_is_already_running(game):
    press(game, "right")
    wrapper = GameBoy(game.pyboy, "pokemon_red")
    wrapper.load(game.start)
    assert wrapper.values()["x"] == 4
    wrapper.reset()
    assert wrapper.values()["x"] == 5


def test_without_a_map_the_state_is_the_screen_and_is_never_stale(game):
    bare = GameBoy(game.pyboy)

    def screen():
        return bare.state()["progress"].tobytes()

    bare.tick(10)
    road, on_the_road = bare.state()["progress"], bare.save()
    assert (road.shape, bare.values(), bare.memory_map) == ((144, 160, 3), {}, None)
    bare.press("start")
    game.pyboy.tick(24, False)
    before, in_the_menu = bare.clock(), bare.save()
    menu = screen()
    assert menu != road.tobytes()
    assert (bare.clock(), bare.save()) == (before, in_the_menu)
    bare.load(on_the_road)
    assert screen() == road.tobytes()
    bare.load(in_the_menu)  # which was saved with the road still on PyBoy's screen
    assert screen() == menu
    bare.tick(1)
    assert screen() == menu


@pytest.mark.parametrize("options", [{"cgb": True}, {"sound_sample_rate": 24_000}])
def test_a_hosts_own_console_of_any_kind_gives_its_screen(options):
    from pyboy import PyBoy

    with trapland.ROM.open("rb") as rom:
        console = PyBoy(rom, window="null", log_level="ERROR", **options)
    game = GameBoy(console)
    console.tick(130)
    assert (game.frame() == console.screen.ndarray[..., :3]).all()
    console.stop(save=False)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "cannot read"), (b"", "not a Game Boy ROM"), (bytes(0x8000), "that PyBoy can run")],
)
def test_a_file_that_is_no_rom_is_named(tmp_path, content, message):
    path = tmp_path / "game.gb"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(EmulatorError, match=message):
        GameBoy(path, "pokemon_red")


def test_without_pyboy_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyboy", None)
    with pytest.raises(EmulatorError, match="pip install pyboy"):
        GameBoy(trapland.ROM, "pokemon_red")

"""Frames as progress values, and as signs of the mode."""

import subprocess
import sys
from random import Random

import pytest
from playing import needs_pyboy, trapland

from stepwell import Watchdog
from stepwell.errors import EventError, FileError

np = pytest.importorskip("numpy", reason="the vision extra is not installed")
Image = pytest.importorskip("PIL.Image", reason="the vision extra is not installed")


def scene(clock=0, x=40, y=60):
    """A small player, under a clock of four digits."""
    frame = np.full((100, 120, 3), 200, np.uint8)
    for place, digit in enumerate(f"{clock:04}"):
        frame[2:9, 4 + 5 * place : 8 + 5 * place] = 15 * int(digit)
    frame[y : y + 3, x : x + 3] = 0
    return frame


def patrolled(t):
    frame, x = scene(), 10 + abs(t % 60 - 30)
    frame[86:89, x : x + 3] = t % 251  # it looks different on every round
    return frame


def first_stall(values, params=None):
    dog = Watchdog(params)
    advice = (dog.observe("play", progress=value, t=t) for t, value in enumerate(values))
    return next((t for t, each in enumerate(advice) if each.stuck), None)


IDLE = {
    "a quick clock": scene,
    "a slow clock": lambda t: scene(t // 15),
    "a clock out of step with the frames": lambda t: scene(int((t + Random(t).random()) / 4.3)),
    "grey": lambda t: scene(t)[..., 0],
    "channels first": lambda t: scene(t).transpose(2, 0, 1),
    "stacked": lambda t: np.stack([scene((t + lag) // 5) for lag in range(4)]),
    "an image": lambda t: Image.fromarray(scene(t)),
    "in a mapping": lambda t: {"pixels": scene(t), "lives": 3},
}


@pytest.mark.parametrize("idle", IDLE.values(), ids=IDLE)
def test_an_idle_screen_is_a_stall_in_spite_of_its_clock(idle):
    assert first_stall(map(idle, range(300))) is not None


def test_a_patrol_is_no_progress():
    assert first_stall(map(patrolled, range(450))) is not None


def test_nor_is_one_that_flickers_out_of_step_where_it_turns():
    def frames(shade=0):
        for t in range(450):
            shade = t % 199 if t % 60 < 20 and Random(t).random() < 0.4 else shade
            frame = patrolled(t)
            frame[86:89, 50:53] = shade
            yield frame

    assert first_stall(frames()) is not None


def test_pacing_under_a_clock_is_a_stall():
    assert first_stall(scene(t, x=10 + 24 * abs(t % 8 - 4)) for t in range(400)) is not None


@pytest.mark.parametrize("steps_a_pixel", [1, 6])
def test_a_small_player_who_goes_on_is_not_taken_for_an_animation(steps_a_pixel):
    gone = [t // steps_a_pixel for t in range(500)]
    frames = (scene(t, x % 110, 30 + x // 110 * 12) for t, x in enumerate(gone))
    assert first_stall(frames) is None


@pytest.mark.parametrize("steps_a_pixel", [2, 3, 4])
def test_nor_is_a_larger_one_whose_tiles_each_change_to_a_rhythm(steps_a_pixel):
    def crossing(t):
        frame, x = np.full((210, 160, 3), 90, np.uint8), t // steps_a_pixel
        frame[100:110, x : x + 8] = 255
        return frame

    assert first_stall(map(crossing, range(200)), "steps") is None


def test_a_frame_that_was_seen_before_is_never_new():
    dog, random = Watchdog(), Random(0)
    frames = [scene(clock, x) for clock in range(4) for x in (10, 90)]
    for t in range(200):  # the clock keeps its rhythm for a while, and then loses it
        frame = frames[t % 4 * 2 + (random.random() < 0.1) if t % 100 < 60 else t // 7 % 8]
        dog.observe("play", progress=frame, t=t)
    assert dog.run.plugins["measures"].basis.headway.fresh() <= len(frames)


@pytest.mark.parametrize(
    "observation",
    [np.zeros((84, 84), np.uint8), {"frame": scene() / 255}, {"frame": scene()[:40, :40]}],
    ids=["black", "floats", "small"],
)
def test_an_unusual_frame_that_never_changes_is_a_stall(observation):
    dog = Watchdog("steps")
    assert [dog.observe(observation).stuck for _ in range(25)][-1]


def test_the_discount_can_be_turned_off():
    assert first_stall(map(scene, range(300)), {"modes.animation.most": 0}) is None


def test_a_noisy_camera_needs_a_tolerance():
    noise = np.random.default_rng(0).integers(0, 9, (300, 100, 120, 3), np.uint8)
    assert first_stall(scene() + noise) is None
    assert first_stall(scene() + noise, {"modes.animation.noise": 8}) is not None


@pytest.mark.parametrize(
    ("shape", "kind", "base"),
    [((128,), "u1", 99), ((21, 79), "u1", 99), ((64, 64), "f4", 99), ((64, 64), "u1", 20)],
)
def test_an_array_that_is_no_picture_is_compared_exactly(shape, kind, base):
    def counter(t):
        array = np.zeros(shape, kind)
        array.flat[:3] = t % base, t // base, base
        return array

    assert first_stall(map(counter, range(300))) is None


def test_an_array_that_is_no_picture_is_no_mode():
    with pytest.raises(EventError, match="this array is no frame"):
        Watchdog().observe(np.zeros((7, 7, 3), np.uint8))


def test_nothing_heavy_is_imported_without_a_frame():
    code = "import stepwell, sys; stepwell.Watchdog().observe('a', progress=(1, [2]));"
    subprocess.run([sys.executable, "-c", code + "assert 'numpy' not in sys.modules"], check=True)


def boxed(top):
    frame = scene()
    frame[top : top + 30, 5:115] = 0
    frame[top + 2 : top + 28, 7:113] = 255
    return frame


def keep(folder, name, frame):
    (folder / name).parent.mkdir(exist_ok=True)
    Image.fromarray(frame).save(folder / name)


@pytest.fixture
def shots(tmp_path):
    keep(tmp_path, "overworld/1.png", scene())
    keep(tmp_path, "Dialog/a.JPG", boxed(68).repeat(2, axis=0).repeat(2, axis=1))
    keep(tmp_path, "world map/1.png", boxed(14))
    keep(tmp_path, "transition/1.png", scene() * 0)
    (tmp_path / "Dialog" / "._a.JPG").write_text("what a Mac leaves behind")
    return {"modes.screenshots": str(tmp_path)}


NOISE = np.random.default_rng(0).integers(0, 256, (100, 120, 3), np.uint8)


@pytest.mark.parametrize(
    ("observation", "mode", "confidence"),
    [
        (boxed(68), "DIALOG", 1),
        ({"progress": boxed(14)}, "WORLD MAP", 1),
        (scene() * 0, "TRANSITION", 1),
        (NOISE, "UNKNOWN", 0),
        ({"frame": boxed(68), "has_dialog": True, "progress": 7}, "DIALOG", 1),
        ({"frame": boxed(68), "is_battle": True}, "BATTLE", 0.6),
        ({"frame": NOISE, "is_menu": True}, "MENU", 0.6),
    ],
)
def test_screenshots_tell_the_mode_or_confirm_it(shots, observation, mode, confidence):
    dog = Watchdog(shots)
    assert dog.observe(observation).mode == mode
    assert dog.status()["mode_confidence"] == confidence


@pytest.mark.parametrize(
    ("name", "message"), [("loose.png", "belongs to no mode"), ("menu/1.png", "look the same")]
)
def test_a_misplaced_screenshot_is_named(shots, tmp_path, name, message):
    keep(tmp_path, name, scene())
    with pytest.raises(FileError, match=message):
        Watchdog(shots)


def test_missing_or_damaged_screenshots_are_named(shots, tmp_path):
    with pytest.raises(FileError, match="there are no screenshots in"):
        Watchdog({"modes.screenshots": str(tmp_path / "nowhere")})
    (tmp_path / "Dialog" / "b.png").write_bytes(b"")
    with pytest.raises(FileError, match=r"cannot read the screenshot .*b\.png"):
        Watchdog(shots)


def played(seed, turns):
    game = trapland.Trapland(seed, memory_map=None)
    agent = trapland.NaiveAgent(game, seed)
    for _ in range(turns):
        agent.act()
        game.tick(trapland.FRAMES_A_TURN)
        yield game.state(), game.true_mode


@needs_pyboy
def test_three_screenshots_a_mode_serve_another_game_of_trapland(tmp_path):
    examples = list(played(seed=0, turns=1200))
    for mode in trapland.MODES:
        frames = [state["progress"] for state, truth in examples if truth == mode]
        for number, frame in enumerate(Random(0).choices(frames, k=3)):
            keep(tmp_path, f"{mode}/{number}.png", frame)
    dog = Watchdog({"modes.screenshots": str(tmp_path)})
    right = [dog.observe(state).mode == truth for state, truth in played(seed=7, turns=400)]
    assert np.mean(right) > 0.99

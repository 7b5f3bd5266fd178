"""Stall limits follow the agent's own droughts."""

import pytest

import stepwell
from stepwell import Watchdog
from stepwell.errors import TuningWarning
from stepwell.plugins.watchdog.constants import Constants
from stepwell.plugins.watchdog.headway import Headway

MACHINE = stepwell.load("watchdog")


class Agent:
    """A row every five seconds."""

    def __init__(self, dog):
        self.dog, self.t, self.place = dog, 0, 0

    def play(self, seconds, moving=True, mode="walk", until=None):
        """Gives the seconds after which it was first stuck, or asked for `until`."""
        start, first = self.t, None
        while self.t < start + seconds:
            self.t, self.place = self.t + 5, self.place + moving
            advice = self.dog.observe(mode, progress=self.place, t=self.t)
            if until in advice.actions:
                return self.t - start
            if advice.stuck and first is None:
                first = self.t - start
        return first


def test_a_steady_agent_is_noticed_sooner_in_that_mode_and_the_file_keeps_that(tmp_path):
    with Watchdog(machine=MACHINE, profiles=tmp_path / "p.json") as dog:
        assert Agent(dog).play(1800) is None
    for mode, limit in (("walk", 45), ("talk", 225)):
        agent = Agent(Watchdog(machine=MACHINE, profiles=tmp_path / "p.json"))
        agent.play(30, mode=mode)
        assert limit <= agent.play(260, moving=False, mode=mode) <= limit + 15


def test_long_droughts_that_end_by_themselves_stop_being_stalls():
    agent, stalls = Agent(Watchdog(machine=MACHINE)), []
    for _ in range(6):
        agent.play(60)
        stalls.append(agent.play(310, moving=False) is not None)
    assert (stalls[:3], stalls[-2:]) == ([True] * 3, [False] * 2)
    agent.play(60)
    assert agent.play(500, moving=False) < 450


def test_droughts_that_a_break_out_ends_raise_no_limit_and_show_which_one_works():
    agent = Agent(Watchdog(machine=MACHINE))
    for _ in range(6):
        agent.play(60)
        agent.play(600, moving=False, until="break_out_aggressive")
    agent.play(60)
    status = agent.dog.status()
    assert status["stall_limits"]["frozen"] <= 225
    assert status["breakouts"] == {
        "break_out_aggressive/WALK": {"tries": 6, "success_rate": 1.0},
        "break_out_standard/WALK": {"tries": 5, "success_rate": 0.0},  # then it is passed over
    }
    assert [attempt["freed"] for attempt in status["attempts"]][:2] == [False, True]


def test_a_raised_limit_comes_down_again_if_long_droughts_mostly_last_to_the_episodes_end():
    dog = Watchdog("steps", machine=MACHINE)

    def is_flagged(places):
        stuck = [dog.observe("play", progress=place).stuck for place in places]
        dog.restart()
        return any(stuck)

    assert [is_flagged([*[1, 2] * 45, *range(3, 20)]) for _ in range(4)] == [True] * 3 + [False]
    assert [is_flagged([0] * 100) for _ in range(6)] == [False] * 5 + [True]


def test_a_cycle_of_ten_thousand_values_has_nothing_new_in_it():
    headway = Headway()
    headway.configure(Constants().values_kept, 3, {}, Constants().values_archived)
    for t in range(23_000):
        headway.see(f"frame {t % 10_000}", t)
        if t == 15_000:
            headway.restore(headway.snapshot())
    assert headway.fresh() == 10_000


def test_a_walk_back_over_ground_from_long_ago_is_headway():
    headway = Headway()
    headway.configure(10, 1, {}, 100)
    for t, place in enumerate([*range(60), *range(30, 0, -1)]):
        headway.see(place, t)
    assert headway.fresh() == 90


@pytest.mark.parametrize(("drought", "is_flagged"), [(17, False), (20, True)])
def test_under_steps_twenty_with_nothing_new_are_a_stall(drought, is_flagged):
    dog = Watchdog("steps", machine=MACHINE)
    places = [*range(9), *(n % 7 for n in range(drought)), *range(10, 20)]
    assert any(dog.observe("play", progress=place).stuck for place in places) == is_flagged


def test_only_under_steps_is_a_row_without_a_time_a_step(cli, write):
    trace = write("id,mode,progress\n" + "1,a,here\n2,a,here\n" * 25, "rows.csv")
    status, out, _ = cli("watch", trace, "--by", "id", "--params", "steps")
    assert (status, out.count("0:00:20  HIGH")) == (0, 2)
    assert cli("watch", trace, "--by", "id")[0] == 2


def test_a_host_with_short_episodes_is_told_once(cli, write):
    dog = Watchdog(machine=MACHINE)
    with pytest.warns(TuningWarning, match="steps") as told:
        for episode in range(12):
            dog.observe("a", progress=1, t=50 * episode)
            dog.restart(t=50 * episode + 49)
    assert len(told) == 1
    rows = "".join(f"{run},{t},a\n" for run in range(6) for t in (0, 50))
    assert (
        cli("watch", write("id,t,mode\n" + rows, "rows.csv"), "--by", "id")[2].count(
            "--params steps"
        )
        == 1
    )

"""A timer whose step fails strands no run."""

import pytest

import stepwell
from stepwell.store import Store

POSTING = """
    context: {pings: 0}
    on: {ping: {do: pings += 1}}
    states:
      waiting:
        after: {5s: {to: sent, do: post()}}
        on: {again: waiting}
      sent:
    """


class Post:
    is_down = True

    def __call__(self):
        if self.is_down:
            raise ConnectionError("down")


@pytest.fixture
def post():
    return Post()


@pytest.fixture
def stranded(start, clock, post):
    run = start(POSTING, plugins={"post": post})
    clock.advance(6)
    with pytest.raises(stepwell.StepError, match="down"):
        run.poll()
    return run


def reloaded(run, clock):
    run.reload()
    return run


def restored(run, clock):
    return run.machine.restore(run.snapshot(), clock)


def retried(run, clock):
    run.retry_timers()
    return run


WAYS = pytest.mark.parametrize("again", [reloaded, restored, retried])


def test_it_waits_until_it_is_asked_for(stranded, clock, post):
    post.is_down = False
    clock.advance(100)
    stranded.send("ping")
    assert (stranded.states, stranded.due_in) == (["waiting"], None)


@WAYS
def test_it_is_tried_again(stranded, clock, post, again):
    post.is_down = False
    run = again(stranded, clock)
    run.poll()
    assert run.states == ["sent"]


@WAYS
def test_a_second_failure_is_logged_and_blocks_no_event(stranded, clock, post, again, caplog):
    run = again(stranded, clock)
    run.send("ping")
    assert (run.context["pings"], run.states) == (1, ["waiting"])
    assert "down" in caplog.text
    post.is_down = False
    assert retried(run, clock).states == ["sent"]


@WAYS
def test_it_is_tried_at_the_present_time(start, clock, post, again):
    run = start(POSTING.replace("sent:", "sent: {after: {30s: waiting}}"), plugins={"post": post})
    clock.advance(6)
    with pytest.raises(stepwell.StepError):
        run.poll()
    post.is_down = False
    clock.advance(3600)
    run = again(run, clock)
    run.poll()
    assert (run.states, run.due_in) == (["sent"], 30)


def test_it_ends_with_its_stay(stranded, clock, post):
    post.is_down = False
    stranded.send("again")
    assert (retried(stranded, clock).states, stranded.due_in) == (["waiting"], 5)


def test_one_whose_error_was_handled_in_place_is_tried_again(start, clock, post):
    run = start(POSTING.replace("{ping:", "{error:"), plugins={"post": post})
    clock.advance(6)
    assert run.poll().error
    post.is_down = False
    assert retried(run, clock).states == ["sent"]


def test_a_durable_run_tries_it_after_a_restart(load, clock, post, tmp_path):
    machine = load(POSTING, plugins={"post": post})
    with Store(tmp_path / "runs.db") as store:
        run = store.open("x", machine, clock=clock)
        clock.advance(6)
        with pytest.raises(stepwell.StepError):
            run.poll()
    post.is_down = False
    with Store(tmp_path / "runs.db") as store:
        store.open("x", machine, clock=clock).poll()
    with Store(tmp_path / "runs.db") as store:
        assert store.open("x", machine, clock=clock).states == ["sent"]

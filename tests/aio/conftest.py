import asyncio
import selectors

import pytest


@pytest.fixture
def play(clock):
    """Runs a coroutine function on a loop that moves the test's clock where it would sleep."""

    class Selector(selectors.DefaultSelector):
        def select(self, timeout=None):
            if timeout:
                clock.advance(timeout)
            ready = super().select(5 if timeout is None else 0)
            assert ready or timeout is not None, "nothing is left that could wake the test"
            return ready

    class Loop(asyncio.SelectorEventLoop):
        time = staticmethod(clock)

    def play(main):
        with asyncio.Runner(loop_factory=lambda: Loop(Selector())) as runner:
            runner.run(main())

    return play

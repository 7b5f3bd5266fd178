"""Follow a run with listeners and with the standard logging module."""

import logging
import sys

import stepwell

logging.basicConfig(stream=sys.stdout, format="%(levelname)s %(message)s")
logging.getLogger("stepwell").setLevel(logging.DEBUG)

run = stepwell.load("escalation").start(stepwell.ManualClock())
run.on_step(lambda step: print("left", step.exited, "for", step.entered))
run.on_emit(lambda emit: print("asked to", emit.data["actions"]))


@run.on_step
def faulty(step):
    raise RuntimeError("this is logged, and the run goes on")


run.send("assess", confidence=50)
print(run.states)

"""Open a drawer of each kind, by measurement alone. Needs the `mujoco` extra."""

from random import Random

from cabinet import KINDS, TRAVEL, Build, Drawer, Reading

import stepwell
from stepwell.doubt import Damage, Revised, Risky, Task, Trial, Uncertain

DOUBT = stepwell.load("doubt")

# The hand's paths, as (out, up) in mm.
PULL = [(TRAVEL, 0)]
LIFT = [(0, 7), (TRAVEL, 7)]
PUSH = [(-7, 0)]
TWO_CATCHES = "a latch and a lip both hold it"

MOVED = 0.25  # mm: well above the sensor's noise
GAVE_WAY = 3.0  # mm: enough to work a latch or clear a lip


def opener(drawer: Drawer, name: str) -> Task:
    def move(path: list[tuple[float, float]], trial: Trial, firm: bool = True) -> Reading:
        reading = drawer.move(*path, force=trial.force, firm=firm)
        if reading.handle_off:
            raise Damage("the handle came off")
        return reading

    def attempt(trial: Trial) -> tuple[float, float]:
        if trial.belief == TWO_CATCHES:
            return TRAVEL, move(PUSH + LIFT, trial).out
        return TRAVEL, move(PULL, trial, firm=trial.action != "as planned").out

    def audit(trial: Trial) -> Revised | Risky | Uncertain:
        pulled, pushed, lifted = (move(path, trial) for path in ([(7, 0)], PUSH, [(0, 7)]))
        if pulled.hand_out - pulled.out > 2 * MOVED:
            return Risky("its handle bends and may break")
        if -pushed.out > GAVE_WAY and lifted.up > GAVE_WAY and not trial.belief:
            return Revised(TWO_CATCHES)
        play = max(pulled.out, -pushed.out, lifted.up)
        return Uncertain(
            [
                "has play" if play > MOVED else "no play",
                "stops hard" if pulled.out > MOVED else "does not slide",
            ]
        )

    variations = {
        "lift while pulling": lambda trial: (TRAVEL, move(LIFT, trial).out),
        "push in, then pull": lambda trial: (TRAVEL, move(PUSH + PULL, trial).out),
    }
    machine = DOUBT.retuned({"subject": name})
    return Task(attempt, variations, audit, machine=machine, clock=lambda: drawer.seconds)


if __name__ == "__main__":
    rng = Random(0)
    for number, kind in enumerate(KINDS, 1):
        outcome = opener(Drawer(Build.random(rng, kind)), f"drawer {number}").run()
        print(f"{kind:14} {outcome.result:15} {outcome.learned}")

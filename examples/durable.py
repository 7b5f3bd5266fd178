"""A run that outlives its process. Each call takes up where the last one stopped.

python examples/durable.py refused
python examples/durable.py connected
"""

import sys
import time
from pathlib import Path

import stepwell
from stepwell.store import Store

machine = stepwell.load(Path(__file__).with_name("reconnect.yaml"))

with Store("uplink.db") as store:
    run = store.open("uplink", machine)
    print(f"after {run.rows} events: {run.states}")

    while (wait := run.due_in) is not None:  # a timer from an earlier life
        time.sleep(wait)
        for emit in run.poll().emitted:
            print("timer:", emit.name, emit.data)

    for event in sys.argv[1:]:
        run.send(event)  # once this returns, no crash can lose the event
        print(f"{event}: {run.states}")

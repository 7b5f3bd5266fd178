"""Send to one run from several threads, and answer it from a listener."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import stepwell

run = stepwell.load(Path(__file__).with_name("tally.yaml")).start()


@run.on_emit
def report(emit):
    print(emit.name, emit.data)
    run.send("reported")  # handled once the step under way has ended


with ThreadPoolExecutor(8) as pool:
    list(pool.map(run.send, ["finished"] * 1000))
print(run.context)

"""Convert a config of `transitions`, and run it with the model's methods as its plugins."""

from pathlib import Path
from tempfile import TemporaryDirectory

import stepwell
from stepwell.importer import from_transitions


class Kettle:
    def has_water(self):
        return True

    def whistle(self):
        print("whistle")

    def click(self):
        print("click")


imported = from_transitions(Path(__file__).with_name("kettle.json"))
model = Kettle()
with TemporaryDirectory() as folder:
    path = Path(folder, "kettle.yaml")
    path.write_text(imported.text, encoding="utf-8")
    machine = stepwell.load(path, plugins={name: getattr(model, name) for name in imported.plugins})

run = machine.start()
for event in ("press", "boil", "lift"):
    run.send(event)
    print(event, run.states)

"""Guard an agent's loop with no framework. Put your model's call in place of `model`."""

import stepwell

FILES = {"config.toml": "port = 8080"}


def model(messages):
    """A stand-in that keeps asking for the wrong file until it is told to change method."""
    if "8080" in messages[-1]:
        return None
    return {"path": "config.toml" if "Change method" in messages[-1] else "settings.ini"}


guard = stepwell.load("tool_loop").start()
messages = ["Which port does the server use?"]
while args := model(messages):
    found = args["path"] in FILES
    result = FILES[args["path"]] if found else f"no such file: {args['path']}"
    messages.append(result)
    step = guard.send("call", tool="read_file", args=args, result=result, error=not found)
    said = {emitted.name: emitted.data for emitted in step.emitted}
    if "doubt" in said:
        messages.append(said["doubt"]["why"])
    if "hand_over" in said:
        break

print(*messages, sep="\n")

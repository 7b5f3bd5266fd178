"""The command's entry. A hook's message takes a short way round the command line's imports."""

import atexit
import gc
import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"]:
        from stepwell.hook.relay import relay

        atexit.register(gc.freeze)  # Collecting a machine at the exit takes a sixth of the time.
        relay(sys.argv[1:], _run)
    sys.exit(_run(sys.argv[1:]))


def _run(arguments: list[str]) -> int:
    from stepwell.cli import run_as_main

    return run_as_main(arguments)


if __name__ == "__main__":
    main()

from hooked import client  # noqa: F401

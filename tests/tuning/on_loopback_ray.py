"""Start a real Ray cluster on loopback, run one Stepwell command with `--ray` on it, and stop."""

import os
import socket
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch


def start_cluster():
    from ray._private.node import Node
    from ray._raylet import persist_port
    from ray.cluster_utils import Cluster

    def without_api_server(node, **_):
        """Even with reports off, that server asks cloud metadata addresses where it is running.

        Tasks need neither it nor the agents that feed it. A node gives those 15 s to name their
        ports, which a busy machine can miss, so they are marked as not in use straight away.
        """
        for agent in ("metrics_agent", "metrics_export", "dashboard_agent_listen"):
            persist_port(node.get_session_dir_path(), node.node_id, f"{agent}_port", -1)

    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    cluster = Cluster()
    with patch.object(Node, "start_api_server", without_api_server):
        cluster.add_node(
            node_ip_address="127.0.0.1",
            runtime_env_agent_port=port,
            include_dashboard=False,
            include_log_monitor=False,
            no_monitor=True,
        )
    return cluster


def main(folder):
    os.environ |= {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this means loopback only
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        "RAY_TMPDIR": folder,
        "TMPDIR": folder,
        "HOME": folder,  # Ray saves a token there
    }
    if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):  # or each process would compile all of Ray
        sys.dont_write_bytecode = False
        sys.pycache_prefix = os.environ["PYTHONPYCACHEPREFIX"] = str(Path.cwd() / "bytecode")
    from stepwell.cli import run_command

    cluster = start_cluster()
    try:
        assert cluster.address.startswith("127.0.0.1:"), cluster.address
        return run_command([*sys.argv[1:], "--ray", cluster.address])
    finally:
        cluster.shutdown()


with TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as scratch:
    sys.exit(main(scratch))

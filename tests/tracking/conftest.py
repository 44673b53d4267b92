import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import psutil
import pytest


@pytest.fixture
def free_port():
    def pick():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            return listener.getsockname()[1]

    return pick


@pytest.fixture
def wait_for():
    def wait(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            time.sleep(0.005)

    return wait


def _kill(process):
    with suppress(psutil.Error):
        for member in [*psutil.Process(process.pid).children(recursive=True), process]:
            with suppress(psutil.Error):
                member.kill()
    process.communicate()


@pytest.fixture
def start(tmp_path):
    """Starts a process in the test's folder. It ends with the test, as do its children."""
    with ExitStack() as stack:

        def begin(*argv, env=None, **options):
            argv = [sys.executable, *argv] if argv[0] == "-m" else argv
            process = subprocess.Popen(
                list(map(str, argv)), cwd=tmp_path, env=os.environ | (env or {}), **options
            )
            process.kill_tree = lambda: _kill(process)
            stack.callback(lambda: process.poll() is None and _kill(process))
            return process

        yield begin


@pytest.fixture
def mlflow_server(tmp_path, start, free_port, wait_for):
    """Starts a real server on loopback that holds the artifacts too. Gives it and its URL."""
    import lucretius.tracking  # noqa: F401 (turns MLflow's telemetry off, for the server too)

    def serve(backend):
        port = free_port()
        server = start(
            *["-m", "mlflow", "server", "--host", "127.0.0.1", "--port", port, "--workers", 1],
            *["--backend-store-uri", backend, "--artifacts-destination", tmp_path / "artifacts"],
            env={"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
            stdout=subprocess.DEVNULL,
        )

        def answers():
            assert server.poll() is None
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        wait_for(answers)
        return server, f"http://127.0.0.1:{port}"

    return serve

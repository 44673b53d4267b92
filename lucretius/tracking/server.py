"""A light MLflow server for browsing: one worker, on loopback."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from lucretius.errors import require
from lucretius.tracking.location import tracking_uri

HOST = "127.0.0.1"


@contextmanager
def serving(port: int) -> Iterator[subprocess.Popen[bytes]]:
    """The server, once it answers. It and its workers end with the block."""
    require(not _answers(port), f"Port {port} is in use. Choose another with port=.")
    settings = {
        "MLFLOW_BACKEND_STORE_URI": tracking_uri(),  # not an argument: it may hold a password
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "PYTHONWARNINGS": "ignore",  # its libraries' deprecations
    }
    argv = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port)]
    argv += ["--workers", "1", "--uvicorn-opts", "--log-level warning"]
    server = subprocess.Popen(argv, env=os.environ | settings, stdout=subprocess.DEVNULL)
    try:
        while not _answers(port):
            require(server.poll() is None, "The MLflow server stopped. Its message is above.")
            time.sleep(0.2)
        yield server
    finally:
        if server.poll() is None:
            for worker in psutil.Process(server.pid).children(recursive=True):
                worker.terminate()
            server.terminate()
        server.wait()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0

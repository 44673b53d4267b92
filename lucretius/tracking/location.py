"""Where the store is. This needs no MLflow, which takes seconds to import."""

import os
from pathlib import Path

SQLITE = "sqlite:///"


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}{Path('mlflow.db').resolve()}"


def database_file() -> Path | None:
    """None for a server."""
    uri = tracking_uri()
    return Path(uri.removeprefix(SQLITE)).resolve() if uri.startswith(SQLITE) else None

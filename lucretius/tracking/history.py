"""What an earlier run logged, so that it can be repeated."""

import re
from dataclasses import dataclass
from typing import Any

import mlflow
import yaml

from lucretius.errors import LucretiusError, require
from lucretius.tracking.runs import Run
from lucretius.tracking.store import explain, use_existing_store


@dataclass(frozen=True)
class Logged:
    id: str
    settings: dict[str, Any]
    tags: dict[str, str]


def logged(uri: str) -> Logged:
    """The run of `lucretius run` at `runs:/ID`."""
    found = re.fullmatch(r"(?:runs:/+)?([0-9a-fA-F]{32})(?:/model)?/?", uri.strip())
    if not found:
        raise LucretiusError(f"rerun={uri} names no run. Write runs:/ID, as `run` prints it.")
    run_id = found[1].lower()
    use_existing_store(uri)
    try:
        tags = mlflow.MlflowClient().get_run(run_id).data.tags
        kind = tags.get("kind", "another program")
        require(
            kind == "run",
            f"{uri} is a run of {kind}, which cannot be repeated. Give the id of a port, "
            "or of one job of a sweep.",
        )
        settings = yaml.safe_load(mlflow.artifacts.load_text(f"runs:/{run_id}/config.yaml"))
    except LucretiusError:
        raise
    except Exception as error:  # the drivers under MLflow share no base class
        raise LucretiusError(f"Cannot fetch {uri}: {explain(error)}. Check its id.") from error
    return Logged(run_id, settings, tags)


def differences(run: Run, earlier: Logged) -> list[str]:
    """How the data and the versions that `run` has logged so far differ from the earlier run's."""
    now: dict[str, str] = {}
    with run.guarded():
        now = run.client.get_run(run.id).data.tags
        run.link("rerun_of", run.client.get_run(earlier.id).info)
    changed = {key: old for key, old in earlier.tags.items() if now.get(key, old) != old}
    lines = [
        f"The {key.removesuffix('_digest')} is not the one that the earlier run had."
        for key in changed
        if key.endswith("_digest")
    ]
    lines += [
        f"The earlier run had {key.removeprefix('version.')} {old}, and this one has {now[key]}."
        for key, old in changed.items()
        if key.startswith("version.")
    ]
    if "version.lucretius" not in earlier.tags:
        lines.append("The earlier run logged no versions, so it is from an older Lucretius.")
    return lines

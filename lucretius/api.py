"""The public functions that join two layers."""

from pathlib import Path

from lucretius.models.power_model import PowerModel
from lucretius.models.published import is_published, load_published

MLFLOW_SCHEMES = ("models:/", "runs:/")


def load(model: str | Path) -> PowerModel:
    """Open a model folder, ours or the paper's authors', or a URI such as `models:/NAME@ALIAS`."""
    if str(model).startswith(MLFLOW_SCHEMES):
        from lucretius.tracking.models import load_logged  # MLflow takes seconds to import

        return load_logged(str(model))
    return load_published(Path(model)) if is_published(Path(model)) else PowerModel.load(model)

"""The public functions that join two layers."""

from pathlib import Path

from lucretius.models.power_model import PowerModel

MLFLOW_SCHEMES = ("models:/", "runs:/")


def load(model: str | Path) -> PowerModel:
    """Open a model folder, or an MLflow URI such as `models:/NAME@ALIAS` or `runs:/ID/model`."""
    if str(model).startswith(MLFLOW_SCHEMES):
        from lucretius.tracking.models import load_logged  # MLflow takes seconds to import

        return load_logged(str(model))
    return PowerModel.load(model)

"""Power models as MLflow models."""

import os
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow

from lucretius.errors import LucretiusError, require
from lucretius.models.power_model import PowerModel
from lucretius.tracking import flavor
from lucretius.tracking.runs import Run
from lucretius.tracking.store import explain, open_store, tracking_uri

# Naming them saves MLflow seconds of inference. Lucretius itself is installed from its source.
_REQUIREMENTS = ("numpy", "pandas", "scikit-learn")


def log_model(run: Run, model: PowerModel, register: str | None = None) -> str | None:
    """Log it as `runs:/ID/model`. Returns the URI of its new version, if it is registered."""
    with run.guarded(), TemporaryDirectory() as scratch:
        if run.failure:
            return None
        model.save(Path(scratch, "model"))
        labels = {"power_source": model.provenance.power_source, "watts": str(model.provenance)}
        logged = mlflow.initialize_logged_model(
            "model", run.id, labels, experiment_id=run.store.experiment_id
        )
        mlflow.models.Model.log(
            artifact_path=None,
            flavor=mlflow.pyfunc,
            run_id=run.id,
            model_id=logged.model_id,
            metadata=labels,
            loader_module=flavor.__name__,
            data_path=str(Path(scratch, "model")),
            pip_requirements=[f"{name}=={version(name)}" for name in _REQUIREMENTS],
        )
        if register:
            made = mlflow.register_model(logged.model_uri, register, tags=labels)
            run.client.set_registered_model_alias(register, "newest", made.version)
            return f"models:/{register}/{made.version}"
    return None


def load_logged(uri: str) -> PowerModel:
    """Only the model's data is read: nothing that its MLmodel file names is imported."""
    database = tracking_uri().removeprefix("sqlite:///")
    require(
        database == tracking_uri() or Path(database).exists(),
        f"There is no MLflow store here for {uri}. Set MLFLOW_TRACKING_URI, or change folder.",
    )
    if database != tracking_uri() and os.access(Path(database).parent, os.W_OK):
        open_store()  # which mends a store that was moved
    mlflow.set_tracking_uri(tracking_uri())
    with TemporaryDirectory() as scratch:
        try:
            folder = Path(mlflow.artifacts.download_artifacts(uri, dst_path=scratch))
        except Exception as error:  # the drivers under MLflow share no base class
            cause = explain(error)
            remedy = "Check its name, which is such as models:/NAME@newest or runs:/ID/model."
            raise LucretiusError(f"Cannot fetch {uri}: {cause}. {remedy}") from error
        return PowerModel.load(folder / "data" / "model")

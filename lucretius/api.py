"""The public functions that join two layers."""

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lucretius.errors import require
from lucretius.models.default import default_model as default_model
from lucretius.models.from_hardware import from_hardware as from_hardware
from lucretius.models.power_model import PowerModel
from lucretius.models.published import is_published, load_published
from lucretius.serving.checks import PlatformCheck
from lucretius.serving.estimates import Energy, Estimator
from lucretius.traces.provenance import Provenance

MLFLOW_SCHEMES = ("models:/", "runs:/")


def load(model: str | Path) -> PowerModel:
    """Open a model folder, ours or the paper's authors', or a URI such as `models:/NAME@ALIAS`."""
    if str(model).startswith(MLFLOW_SCHEMES):
        from lucretius.tracking.models import load_logged  # MLflow takes seconds to import

        return load_logged(str(model))
    return load_published(Path(model)) if is_published(Path(model)) else PowerModel.load(model)


@contextmanager
def measure(
    model: PowerModel | str | Path,
    *,
    interval: float = 1.0,
    level: float = 0.9,
    pids: Sequence[int] = (),
) -> Iterator[Energy]:
    """The machine's estimated energy over a block. Its values are NaN until the block has ended.

        with lucretius.measure("model") as energy:
            subprocess.run(["java", "-jar", "app.jar"])
        print(energy.joules, energy.power_source)

    It follows the JVMs of this process and its descendants, and those of `pids`.
    """
    from lucretius.collection.sampling import Sampler  # loading a model needs no sensors
    from lucretius.serving.measuring import Window
    from lucretius.serving.sensing import sensors_of

    require(0.05 <= interval <= 60, f"interval={interval} is out of range. Give 0.05 to 60 s.")
    name = "MODEL" if isinstance(model, PowerModel) else str(model)
    estimator = Estimator(model if isinstance(model, PowerModel) else load(model), level)
    energy = estimator.no_energy()
    with sensors_of(estimator.model) as sensors:
        for pid in (os.getpid(), *pids):
            sensors.follow(pid)
        here = Provenance(machine=socket.gethostname())
        window = Window(estimator, Sampler(sensors, None, interval), here)
        window.sampler.start()
        try:
            with window.recording():
                yield energy
        finally:  # a block that raises has used energy too
            platform_check = PlatformCheck(name, estimator.model.provenance)
            vars(energy).update(vars(window.energy(platform_check)))

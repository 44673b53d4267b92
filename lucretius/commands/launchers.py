"""What Hydra's launchers need so that a sweep leaves no secret on disk and no worker running."""

import os
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from joblib.parallel import LokyBackend, register_parallel_backend  # type: ignore[import-untyped]
from omegaconf import DictConfig

from lucretius.training.forked import end_with


class PrivateSweep(Callback):
    """Hydra's files hold every setting as typed, and a meter's command may hold a password."""

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        folder = Path(config.hydra.sweep.dir)
        folder.mkdir(0o700, parents=True, exist_ok=True)
        # No setting stops Hydra from writing this file, so it is written to nowhere.
        (folder / "multirun.yaml").unlink(missing_ok=True)
        (folder / "multirun.yaml").symlink_to(os.devnull)

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        folder = Path(config.hydra.sweep.dir)
        for file in [folder / "multirun.yaml", *folder.glob(".submitit/**/*.pkl")]:
            file.unlink()


class _WatchedWorkers(LokyBackend):  # type: ignore[misc]
    def configure(self, *args: Any, **options: Any) -> Any:
        return super().configure(*args, **options, initializer=end_with, initargs=(os.getpid(),))


def tie_workers_to_this_process() -> None:
    """joblib's workers, busy or idle, would otherwise go on after `kill -9`."""
    register_parallel_backend("loky", _WatchedWorkers)

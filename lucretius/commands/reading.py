"""Reading a trace as the setting `read` says."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from lucretius.commands.settings.data import ReadOptions
from lucretius.traces.reading import read_trace


def read(path: Path, reading: ReadOptions) -> pd.DataFrame:
    return read_trace(path, **asdict(reading))

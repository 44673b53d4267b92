"""Reading a trace as the setting `read` says."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from lucretius.commands.settings.reading import Reading
from lucretius.traces.reading import read_trace


def read(path: Path, reading: Reading) -> pd.DataFrame:
    return read_trace(path, **asdict(reading))

import re

import numpy as np
import pandas as pd
import pytest

from lucretius import read_trace


@pytest.fixture
def read_files(tmp_path):
    """Reads a trace and, if given, a meter log. Each is text or a DataFrame."""

    def read(trace, log=None, **options):
        for name, content in (("t.csv", trace), ("log.csv", log)):
            if isinstance(content, pd.DataFrame):
                content.to_csv(tmp_path / name, index=False)
            elif content is not None:
                (tmp_path / name).write_text(content)
        if log is not None:
            options["meter_log"] = tmp_path / "log.csv"
        return read_trace(tmp_path / "t.csv", **options)

    return read


@pytest.fixture(scope="session")
def machine():
    """Rows of a made-up machine from 2025-06-15 15:06:40 UTC, whose load changes every ten."""

    def make(rows=200, step=1.0, start=1_750_000_000):
        rng = np.random.default_rng(0)
        cpu = np.repeat(rng.uniform(0.1, 0.9, rows // 10 + 1), 10)[:rows]
        cpu += rng.uniform(-0.1, 0.1, rows)
        watts = 40 + 60 * cpu + rng.normal(0, 0.5, rows)
        times = start + step * np.arange(rows)
        return pd.DataFrame({"timestamp": times, "power": watts.round(2), "cpu_usage": cpu})

    return make


@pytest.fixture(scope="session")
def remedy():
    """The first value of each `read.` setting in a message, as keywords of `read_trace`."""

    def keywords(message):
        found = re.findall(r"read\.([\w.]+)=(\[.*?\]|[^\s,]*[^\s,.])", str(message))
        options = {}
        for name, value in reversed(found):
            if name.startswith("columns."):
                options["columns"] = {name.removeprefix("columns."): value}
            else:
                options[name] = value[1:-1].split(",") if value.startswith("[") else value
        return options

    return keywords

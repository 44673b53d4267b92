import os
from pathlib import Path

import pandas as pd
import pytest

from lucretius import LucretiusError
from lucretius.traces.datasets import cloudsuite
from lucretius.traces.provenance import Provenance

COPY = Path(os.environ.get("LUCRETIUS_SAMPLES", "absent"), "cloudsuite")


@pytest.mark.skipif(not COPY.is_dir(), reason="needs a copy of the data set")
@pytest.mark.parametrize("machine", cloudsuite.MACHINES)
def test_tidying_agrees_with_the_reference(machine, mirror, tmp_path):
    (mirror.root / "dataSets").symlink_to(COPY / "upstream/dataSets")
    trace = cloudsuite.load(machine, tmp_path / "cache", mirror.url)
    tidy = pd.read_csv(COPY / f"{machine}.csv")
    pd.testing.assert_frame_equal(trace[list(tidy)], tidy, check_dtype=False, rtol=1e-12, atol=0)
    assert str(Provenance.of(trace)) == f"measured watts (wall) on {machine}"


def test_offline_it_says_what_to_fetch_and_where_to_put_it(tmp_path, offline):
    with pytest.raises(LucretiusError) as error:
        cloudsuite.load("opteron-6140", tmp_path, offline)
    assert "Fetch 'dataSets/AMD Opteron 6140' from" in str(error.value)
    assert cloudsuite.UPSTREAM.commit in str(error.value)
    assert f"put it at '{tmp_path}/dataSets/AMD Opteron 6140'" in str(error.value)


def test_an_unknown_machine(tmp_path, offline):
    with pytest.raises(LucretiusError, match="Choose opteron-6140"):
        cloudsuite.load("muA", tmp_path, offline)

import pandas as pd
import pytest

from lucretius import LucretiusError, read_trace
from lucretius.traces.provenance import Provenance


@pytest.mark.parametrize(
    "said", [{"power_source": ["measured", "Simulated"]}, {"meter": ["simulated", None]}]
)
def test_one_simulated_row_labels_the_trace(said):
    assert "SIMULATED" in str(Provenance.of(pd.DataFrame(said)))


def test_a_doubtful_source_is_not_taken_as_measured():
    with pytest.raises(LucretiusError, match="synthetic"):
        Provenance.of(pd.DataFrame({"power_source": ["synthetic"]}))


def test_the_authors_layout_keeps_its_label(tmp_path, caplog):
    text = "iteration,ts,benchmark,power,gc,power_source\n6,100,fop,50.5,2,simulated\n"
    (tmp_path / "a.csv").write_text(text)

    assert Provenance.of(read_trace(tmp_path / "a.csv")).simulated
    assert "as never fired: thread__park" in caplog.text

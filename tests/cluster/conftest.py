import numpy as np
import pytest

from lucretius.cluster.curves import KNOTS, Response
from lucretius.cluster.fleet import Fleet
from lucretius.cluster.spec import Sla


@pytest.fixture(scope="session")
def make_fleet():
    """Nodes of capacity 10, whose watts rise by 100 from the idle watts given."""

    def make(idle=(50, 60, 70), **changes):
        count = len(idle)
        parts = {
            "names": tuple(f"n{number}" for number in range(count)),
            "capacity": np.full(count, 10.0),
            "weight": np.ones(count),
            "always_on": np.zeros(count, bool),
            "watts": np.array(idle)[:, None] + 100 * KNOTS,
            "response": Response(0.05),
            "sla": Sla(response_seconds=0.2, penalty=1e5),  # met up to a load of 0.75
            "window_seconds": 3600,
        }
        return Fleet(**parts | changes)

    return make

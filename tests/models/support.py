"""Every family as a test parameter. The networks run only with the slow tests."""

import pytest

from lucretius.models import families

FAMILIES = [
    pytest.param(name, marks=[pytest.mark.slow] if name in ("ann", "nn") else [])
    for name in families.names()
]

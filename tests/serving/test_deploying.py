"""The systemd unit and the scrape config that docs/serving.md gives."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.serving.support import needs

PAGE = (Path(__file__).parents[2] / "docs" / "serving.md").read_text()


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


@needs("systemd-analyze")
def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "lucretius.service"
    unit.write_text(block("ini").replace("/opt/lucretius/bin/lucretius", sys.executable))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    if "Failed to initialize manager" in done.stderr:
        pytest.skip(done.stderr)
    assert done.returncode == 0
    assert "lucretius.service" not in done.stderr  # an unknown key is only a warning


@needs("promtool")
def test_prometheus_accepts_the_scrape_config(tmp_path):
    (tmp_path / "prometheus.yml").write_text(block("yaml"))
    assert not subprocess.run(
        ["promtool", "check", "config", "prometheus.yml"], cwd=tmp_path
    ).returncode

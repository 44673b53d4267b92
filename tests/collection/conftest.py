import subprocess
from pathlib import Path

import pytest

from tests.collection.support import JDK


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    """The programs in java/, compiled."""
    folder = tmp_path_factory.mktemp("classes")
    sources = Path(__file__).with_name("java").glob("*.java")
    javac = [JDK.home / "bin/javac", "--release", "8", "-Xlint:-options"]  # for any JDK under test
    subprocess.run([*javac, "-d", folder, *sources], check=True)
    return folder


@pytest.fixture
def clock():
    class Clock:
        now = 0.0

        def __call__(self):
            return self.now

    return Clock()


@pytest.fixture
def write(tmp_path):
    """Writes a file under a made-up root, whole at once, as the kernel shows it."""

    def put(name, value):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_name(".draft")
        draft.write_text(f"{value}\n")
        return draft.replace(file)

    return put

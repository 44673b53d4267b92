import pytest

from lucretius import LucretiusError
from lucretius.traces.datasets.download import Upstream

UPSTREAM = Upstream("owner/name", "c0ffee", lambda content: content.hex())
FILES = {"a  b/one.csv": b"1".hex()}


@pytest.fixture
def served(mirror):
    (mirror.root / "a  b").mkdir()
    (mirror.root / "a  b/one.csv").write_text("1")
    return mirror


def test_a_file_is_fetched_once(served, tmp_path, monkeypatch):
    monkeypatch.setenv("LUCRETIUS_CACHE", str(tmp_path / "cache"))
    for _ in range(2):
        assert UPSTREAM.fetch(FILES, None, served.url) == [tmp_path / "cache/a  b/one.csv"]
    assert len(served.asked) == 1


def test_an_altered_copy_is_fetched_again(served, tmp_path, offline):
    (file,) = UPSTREAM.fetch(FILES, tmp_path / "cache", served.url)
    file.write_text("2")
    with pytest.raises(LucretiusError, match="is altered in the cache"):
        UPSTREAM.fetch(FILES, tmp_path / "cache", offline)
    UPSTREAM.fetch(FILES, tmp_path / "cache", served.url)
    assert file.read_text() == "1"


def test_a_wrong_download_is_not_kept(served, tmp_path):
    (served.root / "a  b/one.csv").write_text("<html>Sign in</html>")
    with pytest.raises(LucretiusError, match="does not match its checksum"):
        UPSTREAM.fetch(FILES, tmp_path / "cache", served.url)
    assert not list((tmp_path / "cache/a  b").iterdir())


def test_a_server_that_lacks_the_file(mirror, tmp_path):
    with pytest.raises(LucretiusError, match="cannot be downloaded"):
        UPSTREAM.fetch(FILES, tmp_path / "cache", mirror.url)

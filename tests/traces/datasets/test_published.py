import pytest

from lucretius import LucretiusError
from lucretius.traces.datasets import published
from lucretius.traces.provenance import Provenance


def test_the_checksum_is_git_s():
    assert published.UPSTREAM.checksum(b"hello\n") == "ce013625030ba8dba906f756967f9e9ca394464a"


def test_a_file_in_the_authors_layout(mirror, tmp_path, monkeypatch):
    content = b"iteration,ts,benchmark,power,gc\n6,100,fop,50.5,2\n6,101,fop,51.5,\n"
    file = mirror.root / "data/raw_data/aligned/ZGC-aligned.csv"
    file.parent.mkdir(parents=True)
    file.write_bytes(content)
    with pytest.raises(LucretiusError, match="checksum"):
        published.load("muB", "zgc", tmp_path / "cache", mirror.url)
    entry = (file.name, published.UPSTREAM.checksum(content))
    monkeypatch.setitem(published.FILES, ("muB", "zgc"), entry)
    trace = published.load("muB", "zgc", tmp_path / "cache", mirror.url)
    assert trace["gc_pauses"].tolist() == [2, 0]
    assert str(Provenance.of(trace)) == "measured watts (rapl) on muB, zgc"


def test_a_pair_that_was_not_published(tmp_path, offline):
    with pytest.raises(LucretiusError, match="muA with zgc is not published"):
        published.load("muA", "zgc", tmp_path, offline)

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

from mtritc.datasets import _mulan, fetch_mulan

TEXT = b"@relation r\n@attribute x real\n@attribute y real\n@attribute z real\n@data\n1,2,3\n"
BLOB = "e0e184145310320356f12b2b593a566f865023a9"  # from `git hash-object`


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A local server with one small set, the requests that it got, and a fetch from it."""
    monkeypatch.setitem(_mulan._SETS, "tiny", _mulan._Entry(2, 3, BLOB))
    monkeypatch.setenv("no_proxy", "*")
    file, cache, requests = tmp_path / "tiny.arff", tmp_path / "cache", []
    file.write_bytes(TEXT)

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        source = f"http://127.0.0.1:{server.server_port}"
        fetch = partial(fetch_mulan, cache=cache, source=source)
        yield SimpleNamespace(fetch=fetch, file=file, cache=cache, requests=requests)
        server.shutdown()


def test_a_set_is_downloaded_once(mirror):
    for name in ("tiny", "TINY"):
        data = mirror.fetch(name)
        assert data.X.to_dict("list") == {"x": [1]}
        assert data.Y.to_dict("list") == {"y": [2], "z": [3]}
    assert mirror.requests == ["/tiny.arff"]
    assert (data.name, data.folds) == ("tiny", 3)
    assert "Spyromitros-Xioufis" in data.credit


def test_a_damaged_cache_is_replaced(mirror):
    mirror.fetch("tiny")
    (mirror.cache / "tiny.arff").write_bytes(TEXT.replace(b"1,2", b"7,2"))
    assert mirror.fetch("tiny").X.iloc[0, 0] == 1


def test_an_altered_download_is_not_kept(mirror):
    mirror.file.write_bytes(TEXT[:-1])
    with pytest.raises(OSError, match="checksum"):
        mirror.fetch("tiny")
    assert not mirror.cache.exists()


def test_a_failed_download_names_the_address(mirror):
    with pytest.raises(OSError, match=r"127\.0\.0\.1.*wq\.arff.*404"):
        mirror.fetch("wq")


def test_a_named_folder_is_read_as_it_is(mirror):
    mirror.file.write_bytes(TEXT + b"4,5,6\n")
    assert len(mirror.fetch("tiny", folder=mirror.file.parent).Y) == 2
    with pytest.raises(FileNotFoundError, match=r"wq\.arff"):
        mirror.fetch("wq", folder=mirror.file.parent)
    assert not mirror.requests


def test_an_unknown_name_lists_the_known_ones(mirror):
    with pytest.raises(ValueError, match="atp1d, atp7d"):
        mirror.fetch("../atp1d")


@pytest.mark.parametrize(("name", "shape"), [("slump", (103, 7, 3)), ("sf2", (1066, 10, 3))])
def test_real_sets_pass_the_check(real_data, mirror, name, shape):
    mirror.file.with_stem(name).write_bytes((real_data.FOLDER / f"{name}.arff").read_bytes())
    data = mirror.fetch(name)
    assert (*data.X.shape, data.Y.shape[1]) == shape

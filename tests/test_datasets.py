import contextlib
import functools
import http.server
import io
import shutil
import tarfile
import threading

import pytest

from cbir_core import CbirError, datasets
from cbir_core.datasets import wang
from cbir_core.progress import silent
from tests.pictures import drawn, encoded

JPEG = encoded(drawn(0, 16, 16), "JPEG")
WHOLE = {f"image.orig/{number}.jpg": JPEG for number in range(1000)}


def archive(path, members):
    with tarfile.open(path, "w") as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname, data = tarfile.SYMTYPE, data, b""
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return path


@contextlib.contextmanager
def serving(folder):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_sample_has_twelve_different_views_of_each_photo(sample, sample_home, monkeypatch):
    status = sample.status()
    assert (status.images, set(status.labels.values()), status.default_method) == (168, {12}, "hiremath")
    assert len({entry.key for entry in sample.browse(count=999)}) == 168
    monkeypatch.setenv("CBIR_HOME", str(sample_home))
    assert datasets.get_sample().unchanged == 168


def test_a_download_is_sorted_into_classes_and_never_passed_off_as_the_recorded_set(tmp_path, home):
    archive(tmp_path / "test1.tar", WHOLE)
    stages = set()
    with serving(tmp_path) as address:
        [note] = wang.install(home / "datasets/wang", f"{address}/test1.tar", lambda stage, *_: stages.add(stage))
    assert "differs" in note and "Downloading Wang" in stages
    assert sorted(path.name for path in (home / "datasets/wang/Horses").iterdir()) == [
        f"{n}.jpg" for n in range(700, 800)
    ]
    assert [path.name for path in (home / "datasets").iterdir()] == ["wang"]


def test_a_failed_download_says_how_to_use_from(tmp_path, home):
    (tmp_path / "page.tar").write_text("<html>Moved</html>")
    with serving(tmp_path) as address:
        for name in ("missing.tar", "page.tar"):
            with pytest.raises(CbirError, match="--from"):
                datasets.get_wang(f"{address}/{name}")
    assert not any(path.is_file() for path in home.rglob("*"))


@pytest.mark.parametrize("last", [None, JPEG[:300], "/etc/hostname"], ids=["missing", "cut off", "a link"])
def test_an_incomplete_set_is_refused(tmp_path, home, last):
    members = {name: data for name, data in (WHOLE | {"image.orig/999.jpg": last}).items() if data}
    with pytest.raises(CbirError, match=r"999\.jpg"):
        datasets.get_wang(archive(tmp_path / "a.tar", members))
    assert not any(path.is_file() for path in home.rglob("*"))


def test_an_archive_cannot_choose_where_files_go(tmp_path, home):
    members = WHOLE | {"../../../evil.jpg": JPEG, "../../../5.jpg": JPEG, str(tmp_path / "6.jpg"): JPEG}
    wang.install(home / "datasets/wang", archive(tmp_path / "a.tar", members), silent)
    assert len(list(tmp_path.rglob("*.jpg"))) == len(list(home.glob("datasets/wang/*/*.jpg"))) == 1000


def test_the_true_set_is_known_as_a_folder_as_its_parent_and_as_a_zip(data, tmp_path, home):
    zipped = shutil.make_archive(tmp_path / "wang", "zip", data / "wang")
    for source in (data / "wang", data / "wang/image.orig", zipped):
        assert wang.install(home / "datasets/wang", source, silent) == []

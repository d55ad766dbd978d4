import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from cbir_core import Collection, datasets
from tests.pictures import QUICK, save

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the tests that send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


def lacking(reason):
    """A test that lacks its data or its browser skips on a user's machine, and fails in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def data():
    """The folder that holds wang/, corel5k/, flowers/, large/ and formats/."""
    folder = os.environ.get("CBIR_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        lacking("set CBIR_TEST_DATA to the folder of test pictures")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's own collections."""
    monkeypatch.setenv("CBIR_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def sample_home(tmp_path_factory):
    """A data folder that holds the sample. Tests only read it."""
    folder = tmp_path_factory.mktemp("sample") / "home"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CBIR_HOME", str(folder))
        datasets.get_sample()
    return folder


@pytest.fixture(scope="session")
def sample(sample_home):
    return Collection(sample_home / "sample.duckdb")


@pytest.fixture
def photos(tmp_path):
    """Six different pictures under two labels."""
    for number in range(6):
        save(tmp_path / "photos" / ("cats", "dogs")[number % 2] / f"{number}.png", number)
    return tmp_path / "photos"


@pytest.fixture
def indexed(photos):
    collection = Collection("photos")
    collection.index(photos, QUICK)
    return collection

import signal

import numpy as np
import pytest
from hypothesis import settings
from sklearn.base import clone

import real_data as datasets

MANY_FITS = ("AutoMTR", "MTRITCCV", "PathSearchCV", "SVRCV", "GaussianProcess")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=250)
settings.load_profile("seeded")


@pytest.fixture
def real_data():
    """bench/real_data.py, or a skip where its files are absent."""
    if not datasets.FOLDER.is_dir():
        pytest.skip("the real data sets are absent: set MTRITC_DATA to their folder")
    return datasets


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def model(request):
    """For `estimators.each`."""
    return clone(request.param)


@pytest.fixture
def ctrl_c():
    """A shell's background job starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests that run on every estimator are slow for those that fit many models."""
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        if type(given.get("model", given.get("estimator"))).__name__ in MANY_FITS:
            item.add_marker("slow")

import os
from importlib.util import find_spec

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.register_profile("thorough", deadline=None, database=None, max_examples=5000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


@pytest.fixture(autouse=True, scope="session")
def own_state_folder(tmp_path_factory):
    """The tests' receipts and caches stay out of the user's folders."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(params=["pyahocorasick", "daachorse", "polars"])
def engine(request):
    if not find_spec(request.param.removeprefix("py")) and not os.environ.get("CI"):
        pytest.skip(f"{request.param} is not installed")
    return request.param


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working directory, for commands with the short paths that people type."""
    monkeypatch.chdir(tmp_path)
    return tmp_path

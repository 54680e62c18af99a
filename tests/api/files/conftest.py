import pytest

from .loader import Loader


@pytest.fixture
def loader(daemon, name):
    yield Loader(daemon, name)
    daemon.http.delete(f"/v1/graphs/{name}")

import pytest

from .support import Table


@pytest.fixture
def table(daemon, name):
    yield Table(daemon, name)
    daemon.http.delete(f"/v1/tables/{name}")

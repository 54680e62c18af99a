import pytest
from harness import answer

from .subject import Subject


@pytest.fixture
def graph(daemon, backend, name):
    """A Subject with nothing loaded yet. Whatever the test keeps under its name is deleted."""
    yield Subject(daemon, backend, name)
    for kept in answer(daemon.http.get("/v1/graphs"), 200)["graphs"]:
        if kept["name"].startswith(name):
            daemon.http.delete(f"/v1/graphs/{kept['name']}").raise_for_status()

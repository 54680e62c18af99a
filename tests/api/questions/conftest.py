import pytest
from harness import Daemon


@pytest.fixture(scope="package")
def with_ranks():
    with Daemon("--devices", "cpu,cpu") as daemon:
        yield daemon


@pytest.fixture(params=["back end", "one rank", "two ranks"])
def place(request):
    """A daemon, and a `device` for its jobs."""
    if request.param == "back end":
        return request.getfixturevalue("daemon"), request.getfixturevalue("backend")
    return request.getfixturevalue("with_ranks"), [0] if request.param == "one rank" else [0, 1]

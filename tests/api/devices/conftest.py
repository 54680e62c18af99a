import pytest
from properties.checker import Checker
from properties.conftest import rng  # noqa: F401
from team import Team


@pytest.fixture(
    scope="session",
    params=[2, *(pytest.param(n, marks=pytest.mark.further) for n in (3, 8))],
    ids="{}-devices".format,
)
def team(request, backend):
    with Team(backend, request.param, "--gpu-memory", "4G") as daemon:
        yield daemon


@pytest.fixture
def check(team, backend, name):
    checker = Checker(team, backend, name)
    yield checker
    checker.clean_up()

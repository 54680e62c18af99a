from contextlib import ExitStack

import pytest
from harness import Daemon, answer

from .conformance import Contract
from .support import TRIANGLE, preloading

# These need tools and time of their own: `make contract-test` names them.
collect_ignore = ["outside_tools"]


@pytest.fixture(scope="session")
def contract(daemon):
    return Contract(answer(daemon.http.get("/openapi.json"), 200))


def start(stack, contract, *flags, triangle=True, verify=False, **options):
    hooks = {"response": [contract.check]}
    started = Daemon("--drain-timeout", 0.05, *flags, event_hooks=hooks, verify=verify, **options)
    stack.enter_context(started)
    if triangle:
        started.create("triangle", edges=TRIANGLE)
    return started


@pytest.fixture
def serve(contract):
    """Starts a daemon of the test's own with these flags, and checks each reply's form."""
    with ExitStack() as stack:
        yield lambda *flags, **options: start(stack, contract, *flags, **options)


@pytest.fixture(scope="module")
def service(contract):
    """The same, shared by a file's tests."""
    with ExitStack() as stack:
        yield start(stack, contract)


@pytest.fixture
def http(service):
    return service.http


@pytest.fixture(scope="module")
def fault_library(tmp_path_factory):
    return preloading("faults.c", tmp_path_factory.mktemp("faults"))


@pytest.fixture
def faulty(serve, fault_library, tmp_path, request):
    """A daemon that has the faults of faults.c which are named by files in `tmp_path`.

    An indirect parameter gives it more flags.
    """
    env = fault_library | {"FAULTS": tmp_path}
    return serve("--data-dir", tmp_path / "data", *getattr(request, "param", []), env=env)

import functools

import pytest


@pytest.fixture
def run(daemon, backend):
    """Runs steps as a program on the back end, and returns its `result`."""
    return lambda *steps, **fields: daemon.result(
        op="program", steps=steps, device=backend, **fields
    )


@pytest.fixture
def alone(daemon, backend):
    """Runs a job that is no program."""
    return functools.partial(daemon.result, device=backend)

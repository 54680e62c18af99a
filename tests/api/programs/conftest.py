import functools

import pytest
from harness import is_stand_in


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


@pytest.fixture
def compiling_backend(daemon, backend):
    """The back end, for a test that runs an expression over entries."""
    if backend == "gpu" and is_stand_in(daemon.binary):
        pytest.skip("the CUDA stand-in has no NVRTC")
    return backend

import os
import random

import pytest
from harness import is_stand_in

from .checker import Checker
from .data import ALL_TYPES, RARE_TYPES


@pytest.fixture
def has_compiler(daemon, backend):
    """Whether the back end runs expressions and rare types. The CUDA stand-in has no NVRTC."""
    return backend == "cpu" or not is_stand_in(daemon.binary)


@pytest.fixture
def needs_compiler(has_compiler):
    if not has_compiler:
        pytest.skip("the CUDA stand-in has no NVRTC")


@pytest.fixture
def types(has_compiler):
    """Every type that the back end has products for."""
    return [type_ for type_ in ALL_TYPES if has_compiler or type_ not in RARE_TYPES]


@pytest.fixture
def check(daemon, backend, name):
    checker = Checker(daemon, backend, name)
    yield checker
    checker.clean_up()


@pytest.fixture
def rng(request):
    """Seeded by the test's name, so that a test draws the same inputs when it runs alone."""
    return random.Random(request.node.name + os.environ.get("SPARSED_TEST_SEED", ""))

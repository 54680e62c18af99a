import os
import random

import pytest

from .checker import Checker


@pytest.fixture
def check(daemon, backend, name):
    checker = Checker(daemon, backend, name)
    yield checker
    checker.clean_up()


@pytest.fixture
def rng(request):
    """Seeded by the test's name, so that a test draws the same inputs when it runs alone."""
    return random.Random(request.node.name + os.environ.get("SPARSED_TEST_SEED", ""))

"""project against pandas. SPARSED_TEST_PROJECTIONS sets how many jobs each table gets."""

import os
import zlib

import pytest

from .against_pandas import check_against_pandas

JOBS = int(os.environ.get("SPARSED_TEST_PROJECTIONS", "30"))
SEED = zlib.crc32(os.environ.get("SPARSED_TEST_SEED", "").encode())


@pytest.mark.parametrize("number", range(4))
def test_random_projections(table, number):
    check_against_pandas(table.daemon, table.name, table.device, [SEED, number], JOBS)


@pytest.mark.kernels
def test_segments_of_several_grains(table):
    check_against_pandas(table.daemon, table.name, table.device, [SEED, 9], 8, rows=1300)

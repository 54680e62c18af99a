"""A pytest plugin that spares the test process needless work."""

import gc
import os

# OpenBLAS's idle threads spin on the cores that the daemon and the other workers need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# At its default rate the collector takes a fifth of the process's time.
gc.set_threshold(50_000, 20, 100)


def pytest_collection_finish():
    gc.freeze()

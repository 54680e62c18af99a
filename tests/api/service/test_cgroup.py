"""The defaults that follow the daemon's cgroup."""

import os

import pytest

from .support import eventually, preloading

CORES = len(os.sched_getaffinity(0))


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return preloading("cgroup.c", tmp_path_factory.mktemp("cgroup"))


@pytest.mark.skipif(CORES < 2, reason="no quota is below one core")
@pytest.mark.parametrize(
    ("files", "flags", "threads"),
    [
        ({"pod/app/cpu.max": "50000 100000"}, [], 1),
        ({"pod/app/cpu.max": "max 100000", "pod/cpu.max": "20000 20000"}, [], 1),
        ({"pod/app/cpu.max": "150000 100000"}, [], 2),
        ({"cpu.max": "900000000 100000"}, [], CORES),
        ({"cpu.max": "50000 100000"}, ["--threads", 3], 3),
        ({"cpu/cpu.cfs_quota_us": "100000", "cpu/cpu.cfs_period_us": "100000"}, [], 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, [], CORES),
    ],
)
def test_the_thread_count_follows_the_cpu_quota(serve, library, tmp_path, files, flags, threads):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": "0::/pod/app"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    daemon = serve(*flags, env=library | {"CGROUP_ROOT": tmp_path})
    eventually(lambda: "host: " in daemon.log)
    assert f"host: {threads} threads" in daemon.log

"""The defaults that follow the daemon's cgroup."""

import os
import subprocess
from pathlib import Path

import pytest

from .support import eventually

CORES = len(os.sched_getaffinity(0))


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    built = tmp_path_factory.mktemp("cgroup") / "cgroup.so"
    source = Path(__file__).with_name("cgroup.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", built, source, "-ldl"], check=True)
    return built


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
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    env = {"LD_PRELOAD": library, "CGROUP_ROOT": tmp_path, "ASAN_OPTIONS": sanitizer}
    daemon = serve(*flags, env=env)
    eventually(lambda: "host: " in daemon.log)
    assert f"host: {threads} threads" in daemon.log

"""What the systemd unit prepares for the daemon."""

import os
import re

import pytest
from harness import ROOT

UNIT = (ROOT / "deploy/systemd/sparsed.service.in").read_text()
AS_ROOT = re.findall(r"^ExecStartPre=-?\+(.*)", UNIT, re.MULTILINE)
SERVICE_USER = 61234


def test_the_cards_device_nodes_are_made_as_well_as_unified_memorys():
    assert AS_ROOT[:2] == [
        "/usr/bin/nvidia-smi --list-gpus",
        "/usr/bin/nvidia-modprobe --unified-memory --create-nvidia-device-file=0",
    ]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_snapshot_that_root_restores_becomes_the_services(run, tmp_path):
    state = tmp_path / "private/sparsed"
    restored, outside = state / "graphs/g.snapshot", tmp_path / "outside"
    restored.parent.mkdir(parents=True)
    restored.touch(0o600)
    outside.touch()
    (state / "link").symlink_to(outside)
    os.chown(state, SERVICE_USER, SERVICE_USER)
    (tmp_path / "sparsed").symlink_to(state)  # As systemd lays it out for a dynamic user.

    (command,) = (line for line in AS_ROOT if "%S" in line)
    run(*command.replace("%S", str(tmp_path)).split())
    assert (restored.stat().st_uid, outside.stat().st_uid) == (SERVICE_USER, 0)


def test_the_drivers_cache_is_where_the_daemon_may_write():
    assert "CUDA_CACHE_PATH=%C/sparsed\n" in UNIT and "\nCacheDirectory=sparsed\n" in UNIT
    gpu_stage = (ROOT / "deploy/Dockerfile").read_text().partition(" AS gpu\n")[2]
    assert "CUDA_CACHE_PATH=/data/" in gpu_stage and "VOLUME /data\n" in gpu_stage

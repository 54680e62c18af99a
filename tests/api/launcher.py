"""Starts a cluster's processes with mpirun: on this machine, or in network namespaces."""

import contextlib
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

import psutil

# tests/api/cluster/namespaces.sh sets these to the addresses and the network that it has made.
HOSTS = os.environ.get("SPARSED_TEST_HOSTS", "")
NETWORK = os.environ.get("SPARSED_TEST_NETWORK", "")
AGENT = Path(__file__).parent / "cluster" / "enter.sh"

# NCCL lets two processes share a card only if they pass for two machines.
AS_OWN_MACHINE = 'export NCCL_HOSTID="process$OMPI_COMM_WORLD_RANK"'

# Open MPI leaks from libraries that it has unloaded, which no suppression can name.
ALLOW_LEAKS = 'export ASAN_OPTIONS="$ASAN_OPTIONS:detect_leaks=0"'


class Launcher:
    """Before the start, a test may add to mpirun's `options`, and give the followers' own flags."""

    def __init__(self, processes):
        self.processes = processes
        self.options = []
        self.follower_flags = []
        self._folder = None

    def command(self):
        """What goes before the daemon's own command line."""
        self._folder = tempfile.TemporaryDirectory(prefix="mpi", ignore_cleanup_errors=True)
        settings = {"pml": "ob1", "orte_tmpdir_base": self._folder.name}
        settings |= self._between_namespaces() if HOSTS else self._on_this_machine()
        words = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", str(self.processes)]
        for name, value in settings.items():
            words += ["--mca", name, value]
        if HOSTS:
            words += ["--host", HOSTS, "--map-by", "node"]
        interface = "lo" if not HOSTS else "eth0"
        words += ["-x", f"NCCL_SOCKET_IFNAME={interface}", *self.options]
        as_follower = f'set -- "$@" {shlex.join(self.follower_flags)}'
        script = [AS_OWN_MACHINE, ALLOW_LEAKS, f'[ "$OMPI_COMM_WORLD_RANK" = 0 ] || {as_follower}']
        return [*words, "sh", "-c", "; ".join([*script, 'exec "$@"']), "sh"]

    def _on_this_machine(self):
        """The processes talk through shared memory, and to mpirun over loopback."""
        return {
            "plm": "isolated",
            "oob_tcp_if_include": "lo",
            "btl": "self,vader",
            "btl_vader_backing_directory": self._folder.name,
            "btl_vader_single_copy_mechanism": "none",  # A container may forbid the others.
        }

    def _between_namespaces(self):
        return {
            "plm_rsh_agent": str(AGENT),
            "plm_rsh_no_tree_spawn": "1",
            "orte_leave_session_attached": "1",  # So that all stay mpirun's descendants.
            "rtc": "^hwloc",
            "oob_tcp_if_include": NETWORK,
            "btl": "self,tcp",
            "btl_tcp_if_include": NETWORK,
        }

    @staticmethod
    def members(mpirun):
        """The processes that are alive, by rank."""
        found = {}
        for child in descendants(mpirun):
            with contextlib.suppress(psutil.Error, KeyError):
                found[int(child.environ()["OMPI_COMM_WORLD_RANK"])] = child
        return found

    def signal_leader(self, mpirun, number):
        """mpirun would kill the processes a second after a SIGTERM, and report a failure."""
        with contextlib.suppress(psutil.NoSuchProcess, KeyError):
            self.members(mpirun)[0].send_signal(number)
            return True
        return False

    def end(self, mpirun):
        """Kills what is left, and gives mpirun a moment to tidy up."""
        for member in self.members(mpirun).values():
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            mpirun.wait(5)
        self._folder.cleanup()


def descendants(process):
    if process.poll() is not None:
        return []
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(process.pid).children(recursive=True)
    return []

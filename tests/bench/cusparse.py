"""cuSPARSE, through the program in cusparse_peer.cu."""

import json
import subprocess

import numpy as np

from .rows import NotRun

# Each product's algorithms and layouts. The quickest of them is cuSPARSE's time.
VARIANTS = {
    "spmv": ["csr 1", "csr 2", "sell 32"],
    "solve": ["csr 1", "csr 2", "sell 32"],
    "spmm": ["csr 1", "csr 2", "csr 3"],
    "sddmm": ["transposed", "by-column"],
    "spgemm": ["csr 1", "csr 2", "csr 3"],
}


class Declined(Exception):
    """As when a layout does not suit a matrix."""


class Cusparse:
    def __init__(self, program, scratch):
        self._program = program
        self._file = scratch / "peer-values"
        self._process = None
        self._held = None

    def close(self):
        if self._process:
            self._process.communicate()
        self._process = self._held = None

    def ask(self, *words):
        if not self._program:
            raise NotRun("--peer does not name the cuSPARSE program")
        self._process = self._process or subprocess.Popen(
            [self._program.resolve()], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        print(*words, file=self._process.stdin, flush=True)
        reply = json.loads(self._process.stdout.readline() or '{"error": "it ended", "fatal": 1}')
        if reply.get("fatal"):
            self.close()
        if "error" in reply:
            raise Declined(reply["error"])
        return reply

    def best(self, subject, product, *arguments):
        """The quickest variant's name, `ms` and `count`. Its result is then the last."""
        blocks = [f"bsr {subject.block_side}"] if product == "spmv" and subject.block_side else []
        replies, refusals = {}, {}
        for variant in VARIANTS[product] + blocks:
            try:
                replies[variant] = self._multiply(subject, product, *arguments, variant)
            except Declined as refusal:
                refusals[variant] = str(refusal)
        assert replies, refusals
        quickest = min(replies, key=lambda variant: replies[variant]["ms"])
        again = self._multiply(subject, product, *arguments, quickest)
        variants = {"best": quickest, "declined": refusals}
        return again | {"variant": variants, "ms": min(again["ms"], replies[quickest]["ms"])}

    def values(self, first, count, dtype=np.float32):
        """Of the last result, in the order of its rows."""
        self.ask("save", first, count, self._file)
        return np.fromfile(self._file, dtype)

    def _multiply(self, subject, *words):
        if self._held != subject.name:
            self.ask("drop")
            self._held = None
            entries = self.ask(*subject.peer_command())["entries"]
            assert entries == subject.graph("fp32")["entries"], f"the peer has {entries} entries"
            self._held = subject.name
        return self.ask(*words)

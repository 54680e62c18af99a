"""The matrices that both the daemon and cuSPARSE multiply: generated, or from the wide set."""

import scipy.sparse

from . import wide
from .bench import stopwatch
from .rows import NotRun


class Generated:
    first_id = 1
    block_side = None

    def __init__(self, bench, recipe):
        self._bench, self._recipe = bench, bench.sized(recipe)
        self.name = str(self._recipe)

    def graph(self, values):
        return self._bench.graph(self._recipe.having(values))

    def peer_command(self):
        return "generate", self._recipe.kind, self._recipe.size, self._recipe.edge_factor


class Wide:
    first_id = 0

    def __init__(self, bench, name):
        self._bench, self.name = bench, name
        self.block_side = wide.UNKNOWNS if name.startswith("fem") else None

    def graph(self, values):
        return self._bench.once((self.name, values), lambda: self._upload(values))

    def peer_command(self):
        matrix, path = self._matrix(), self._bench.scratch / "peer-matrix"
        starts = []
        with path.open("wb") as file:
            for array in (matrix.indptr, matrix.indices, matrix.data):
                starts.append(file.tell())
                array.tofile(file)
        return "read", *matrix.shape, matrix.nnz, *starts, path

    def _matrix(self):
        bench = self._bench
        if self.name not in wide.SYNTHETIC and not bench.corpus:
            raise NotRun("SPARSED_CORPUS does not name a folder of public graphs")
        return bench.once(self.name, lambda: wide.make(self.name, bench.shrink, bench.corpus))

    def _upload(self, values):
        path = self._bench.scratch / "upload.npz"
        scipy.sparse.save_npz(path, self._matrix(), compressed=False)
        name, query = f"{self.name}-{values}", "weight=none" if values == "unweighted" else ""
        self._bench.load_ms[name], graph = stopwatch(lambda: self._bench.upload(name, path, query))
        return graph

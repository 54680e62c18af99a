"""The generated graphs that the benchmark uses."""

from dataclasses import dataclass, replace

import numpy as np

SIZE_FIELDS = {
    "kronecker": "scale",
    "uniform": "scale",
    "grid2d": "width",
    "grid3d": "width",
    "wheel": "spokes",
}
# cusparse_peer.cu uses the same.
SEED = 1
SECOND_PHASE = 500


@dataclass(frozen=True)
class Recipe:
    kind: str
    size: int
    values: str = "unweighted"  # Or the weights' type.
    edge_factor: int = 16

    def __str__(self):
        if self.kind == "wheel":
            return f"wheel{self.size.bit_length() - 1}"
        prefix = {"kronecker": "kron", "uniform": "uniform"}.get(self.kind, f"{self.kind}-")
        factor = "" if self.edge_factor == Recipe.edge_factor else f"-{self.edge_factor}"
        return f"{prefix}{self.size}{factor}"

    def having(self, values):
        return replace(self, values=values)

    def shrunk(self, halvings):
        """The same kind of graph, with its number of vertices halved about this many times."""
        if SIZE_FIELDS[self.kind] == "scale":
            return replace(self, size=self.size - halvings)
        dimensions = {"grid2d": 2, "grid3d": 3, "wheel": 1}[self.kind]
        return replace(self, size=self.size >> (halvings // dimensions))

    def request(self):
        fields = {"kind": self.kind, SIZE_FIELDS[self.kind]: self.size, "seed": SEED}
        if SIZE_FIELDS[self.kind] == "scale":
            fields["edge_factor"] = self.edge_factor
        if self.values != "unweighted":
            fields |= {"weights": "uniform", "type": self.values}
        return fields


KRON18, KRON20, KRON22, KRON24 = (Recipe("kronecker", scale) for scale in (18, 20, 22, 24))
UNIFORM22 = Recipe("uniform", 22)
GRID2D = Recipe("grid2d", 4096)
GRID3D = Recipe("grid3d", 256)
WHEEL = Recipe("wheel", 2**24)


def input_vector(size, values):
    """The x of every SpMV. cusparse_peer.cu makes the same."""
    dtype = np.float64 if values == "fp64" else np.float32
    return (np.arange(size) % 1021 + 1).astype(dtype) / 1024


def input_matrix(rows, width, phase=0):
    """A dense operand, with the same values row after row."""
    return np.resize(np.roll(input_vector(1021, "fp32"), -phase), (rows, width))

"""Matrices and vectors as plain Python, and seeded ways to draw them."""

import math
from dataclasses import dataclass

import numpy as np

TYPES = ["bool", "int32", "int64", "fp32", "fp64"]
UNSIGNED_TYPES = ["uint8", "uint16", "uint32", "uint64"]
# A GPU has no kernels for these until NVRTC makes them. The fixture `types` knows if it can.
RARE_TYPES = ["int8", "int16", *UNSIGNED_TYPES, "fc32"]
ALL_TYPES = [*TYPES, "fc64", *RARE_TYPES]
DTYPES = {
    "bool": np.bool_,
    "int32": np.int32,
    "int64": np.int64,
    "fp32": np.float32,
    "fp64": np.float64,
    "fc64": np.complex128,
    "fc32": np.complex64,
} | {type_: np.dtype(type_).type for type_ in RARE_TYPES if "int" in type_}
FORMATS = ["sparse", "hypersparse", "bitmap", "full"]
LOGICAL_MONOIDS = ["lor", "land", "lxor"]
MONOIDS = ["plus", "times", "min", "max", "any", *LOGICAL_MONOIDS]
MULTIPLIES = ["times", "plus", "minus", "min", "max", "first", "second", "pair", "land", "lor"]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]
RANKS = [f"is{comparison}" for comparison in COMPARISONS]
QUOTIENTS = ["div", "rdiv", "pow"]
BITWISE_MONOIDS = ["bor", "band", "bxor", "bxnor"]
BITWISE = [*BITWISE_MONOIDS, "bshift"]
ALL_MONOIDS = [*MONOIDS, "eq", *BITWISE_MONOIDS]
ALL_MULTIPLIES = [*MULTIPLIES, *COMPARISONS, "rminus", "lxor", *RANKS, *QUOTIENTS, *BITWISE]
POSITIONS = [
    f"{side}{axis}{base}" for side in ("first", "second") for axis in "ij" for base in ("", "1")
]
SEMIRINGS = [f"{monoid}_{multiply}" for monoid in MONOIDS for multiply in MULTIPLIES]
# An output of another type than the input, positions, and 16-byte values with no atomic.
WIDER_RINGS = [("lor_lt", "fp32"), ("min_secondi", "int64"), ("plus_times", "fc64")]
MASK_KINDS = {
    "valued": {},
    "structural": {"structural": True},
    "complement": {"complement": True},
    "structural-complement": {"structural": True, "complement": True},
}
HUGE = 2_000_000_000


@dataclass(eq=False)
class Data:
    """A matrix, a vector or a scalar: `entries` maps tuples of 0-based indices to values."""

    shape: tuple
    type: str
    entries: dict
    storage: str | None = None
    wide_offsets: bool = False
    symmetric: bool = False

    @property
    def iso(self):
        return len(set(self.entries.values())) == 1

    def __repr__(self):
        traits = ["x".join(map(str, self.shape)), self.type, self.storage]
        traits += [trait for trait in ("iso", "wide_offsets", "symmetric") if getattr(self, trait)]
        return f"<{' '.join(filter(None, traits))}, {len(self.entries)} entries>"


@dataclass(eq=False, repr=False)
class Literal(Data):
    """A vector written in the request: as a `number`, an `array` or `pairs` of ids and values."""

    form: str = "pairs"


def takes(type_, monoid, multiply):
    """Whether a job may compute with these operators in this type."""
    is_integer = "int" in type_
    if multiply in BITWISE and not is_integer:
        return False
    if monoid in BITWISE_MONOIDS and (not is_integer or multiply in COMPARISONS):
        return False
    orders = multiply.removeprefix("is") in ("min", "max", "lt", "le", "gt", "ge")
    orders |= monoid in ("min", "max") and multiply not in COMPARISONS
    return not (orders and type_.startswith("fc"))


def palette(type_, semiring="plus_times", side="a"):
    """Values, zero among them, whose results are exact in any order of summation."""
    monoid, multiply = semiring.split("_")
    if type_ == "bool":
        return [True, True, False]
    if type_ in UNSIGNED_TYPES:
        return [0, 1, 2, 5, 200]
    if monoid == "times":  # Every product is 1 or -1, so no length of row can overflow.
        return [0] if side == "b" and multiply in ("plus", "minus") else [1, 1, -1]
    if monoid == "any":  # The oracle lists every choice, one product for each pair of values.
        return [2, -1, 0]
    if type_.startswith("int"):
        return [-3, -1, 0, 1, 2, 5]
    if type_.startswith("fc"):
        return [1j, 2 - 1j, 0j, -1 + 0j, 0.5 + 3j]
    return [-2.5, -1, 0, 0.5, 1, 3]


def fill(rng, keys, values, iso=False):
    if iso:
        return dict.fromkeys(keys, rng.choice(values))
    return dict(zip(keys, rng.choices(values, k=len(keys)), strict=True))


def scatter(rng, shape, density):
    """Positions in a matrix, some of whose rows are left empty."""
    rows, cols = shape
    kept = [row for row in range(rows) if density == 1 or rows < 3 or rng.random() < 0.8]
    return [(row, col) for row in kept for col in range(cols) if rng.random() < density]


def matrix(rng, shape, type_=None, values=None, *, storage=None, iso=None, density=None):
    """A random matrix. Whatever is not given is drawn."""
    type_ = type_ or rng.choice(TYPES)
    storage = storage or rng.choice(FORMATS)
    iso = rng.random() < 0.25 if iso is None else iso
    density = rng.choice([0.08, 0.3, 0.7]) if density is None else density
    keys = scatter(rng, shape, 1 if storage == "full" else density)
    return from_keys(rng, shape, keys, type_, values, storage=storage, iso=iso)


def from_keys(rng, shape, keys, type_, values=None, *, storage="sparse", iso=False):
    """A matrix with entries at exactly these positions."""
    entries = fill(rng, keys, values or palette(type_), iso)
    wide_offsets = storage in ("sparse", "hypersparse") and rng.random() < 0.3
    return Data(shape, type_, entries, storage, wide_offsets)


def rows_of_lengths(rng, lengths, cols):
    """Positions that give row i exactly lengths[i] entries."""
    return [
        (row, col) for row, length in enumerate(lengths) for col in rng.sample(range(cols), length)
    ]


def undirected(rng, size, edges, type_="bool", values=(True,), storage="sparse"):
    lower = sorted({(max(edge), min(edge)) for edge in edges})
    graph = from_keys(rng, (size, size), lower, type_, values, storage=storage)
    graph.entries |= {(col, row): value for (row, col), value in graph.entries.items()}
    graph.symmetric = True
    return graph


def wheel_edges(spokes):
    return [(rim, end) for rim in range(1, spokes + 1) for end in (0, rim % spokes + 1)]


def vector(rng, size, type_=None, values=None, *, density=None, iso=None):
    """A random named vector."""
    type_ = type_ or rng.choice(TYPES)
    density = rng.choice([0.1, 0.6, 1]) if density is None else density
    iso = rng.random() < 0.2 if iso is None else iso
    keys = [(index,) for index in sorted(rng.sample(range(size), math.ceil(size * density)))]
    return Data((size,), type_, fill(rng, keys, values or palette(type_), iso))


def literal(data, form):
    return Literal(data.shape, data.type, data.entries, form=form)


def transposed(data):
    entries = {(col, row): value for (row, col), value in data.entries.items()}
    return Data(data.shape[::-1], data.type, entries, data.storage, data.wide_offsets)


def operand(data, transpose=False, **options):
    """An operand that equals `data`, stored the other way round if `transpose`."""
    if transpose:
        return {"graph": transposed(data), "transpose": True, **options}
    if options:
        return {"graph" if len(data.shape) == 2 else "vector": data, **options}
    return data


def any_way_round(rng, data, **options):
    return operand(data, len(data.shape) == 2 and rng.random() < 0.4, **options)


def any_mask(rng, shape):
    """A mask of any kind, format and type, or None."""
    if rng.random() < 0.25:
        return None
    data = matrix(rng, shape) if len(shape) == 2 else vector(rng, shape[0])
    return any_way_round(rng, data, **rng.choice(list(MASK_KINDS.values())))

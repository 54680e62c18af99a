"""Client for sparsed, a daemon that runs graph algorithms and sparse linear algebra on GPUs.

import sparsed
graph = sparsed.Client().load("friends", "friends.csv", directed=False)
graph.spmv(1, top=5).to_dict()
"""

from sparsed import fn
from sparsed._tasks import run_async
from sparsed.algebra import Monoid, Record, Semiring
from sparsed.client import Client
from sparsed.errors import (
    CancelledError,
    ConflictError,
    DeniedError,
    Error,
    InvalidRequestError,
    JobWarning,
    LoadWarning,
    NoRoomError,
    NotFoundError,
    UnavailableError,
)
from sparsed.expression import Expression, trace
from sparsed.graph import Graph, Transpose
from sparsed.job import Job
from sparsed.preview import Preview
from sparsed.program import Program
from sparsed.result import Entries, Result
from sparsed.table import Table
from sparsed.vector import Vector

__version__ = "0.1.0"

__all__ = [
    "CancelledError",
    "Client",
    "ConflictError",
    "DeniedError",
    "Entries",
    "Error",
    "Expression",
    "Graph",
    "InvalidRequestError",
    "Job",
    "JobWarning",
    "LoadWarning",
    "Monoid",
    "NoRoomError",
    "NotFoundError",
    "Preview",
    "Program",
    "Record",
    "Result",
    "Semiring",
    "Table",
    "Transpose",
    "UnavailableError",
    "Vector",
    "fn",
    "run_async",
    "trace",
]

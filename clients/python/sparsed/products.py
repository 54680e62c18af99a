"""What a graph and its transpose share: jobs, and products as SciPy's linear operators."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsed._arithmetic import Arithmetic
from sparsed._encoding import Named, is_instance, is_sparse
from sparsed._operands import has_ids
from sparsed._operations import Operations

if TYPE_CHECKING:
    from sparsed.result import Result  # noqa: F401


class Products(Operations["Result"]):
    """A matrix on the daemon. `scipy.sparse.linalg.aslinearoperator` takes one as it is."""

    ndim = 2
    __array_ufunc__ = None  # NumPy then leaves `x @ graph` to __rmatmul__.

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @property
    @abstractmethod
    def dtype(self) -> np.dtype[Any]: ...

    @property
    @abstractmethod
    def T(self) -> Products: ...

    @abstractmethod
    def _multiply(self, x: ArrayLike, options: dict[str, Any]) -> NDArray[Any]: ...

    def matvec(self, x: Any, **options: Any) -> NDArray[Any]:
        """A x as a dense array, in one request. `x` is a vector or some columns, in id order.

        Takes `semiring`, `type`, `fill`, `deterministic`, `device` and `timeout`. A vector that
        has ids of its own is matched by them, through a job.
        """
        if is_sparse(x) or is_instance(x, "pandas", "DataFrame"):
            raise TypeError(f"cannot multiply by a {type(x).__name__}: load it, or give an array")
        if has_ids(x) or isinstance(x, Named):
            fill = options.pop("fill", None)
            return self.spmv(x, **options).to_numpy(fill)
        return self._multiply(x, options)

    matmat = matvec

    def rmatvec(self, x: ArrayLike) -> NDArray[Any]:
        """The product with the conjugate transpose, as SciPy's operators define it."""
        if self.dtype.kind != "c":
            return self.T.matvec(x)
        conjugate: NDArray[Any] = np.conj(self.T.matvec(np.conj(x)))
        return conjugate

    rmatmat = rmatvec

    def __matmul__(self, other: Any) -> Any:
        """With an array it gives an array, and with another graph a Result."""
        if isinstance(other, Arithmetic):
            return NotImplemented  # A program's value makes the product a step.
        return self.mxm(other) if isinstance(other, Products) else self.matvec(other)

    def __rmatmul__(self, other: Any) -> NDArray[Any]:
        return self.T.matvec(other if has_ids(other) else np.transpose(other)).T

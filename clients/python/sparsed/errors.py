"""The exceptions. Each carries the daemon's own message."""

import warnings
from collections.abc import Mapping
from typing import Any


class Error(Exception):
    """`code` is the daemon's stable name for the fault, and `status` its HTTP status."""

    def __init__(self, detail: str, code: str = "", status: int | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code
        self.status = status


class InvalidRequestError(Error):
    """A field, an operand or a file is malformed, too large or impossible."""


class DeniedError(Error):
    """The token is missing or wrong, or does not allow this."""


class NotFoundError(Error):
    """There is no such graph, vector, table or job."""


class ConflictError(Error):
    """The name is taken, or the version is stale."""


class CancelledError(Error):
    """The job was cancelled, or ran past its `timeout`."""


class NoRoomError(Error):
    """It does not fit the daemon's memory or disk."""


class UnavailableError(Error):
    """The daemon is unreachable, busy or stopping. Trying again later may work."""


class LoadWarning(UserWarning):
    """A file was loaded, but something in it deserves a look."""


class JobWarning(UserWarning):
    """A job gave its result, but something deserves a look, such as rows that it left out."""


_BY_STATUS: dict[int, type[Error]] = {
    400: InvalidRequestError,
    401: DeniedError,
    403: DeniedError,
    404: NotFoundError,
    409: ConflictError,
    412: ConflictError,
    413: InvalidRequestError,
    422: InvalidRequestError,
    429: UnavailableError,
    502: UnavailableError,
    503: UnavailableError,
    504: UnavailableError,
    507: NoRoomError,
}


def warn_of_load(description: Mapping[str, Any], stacklevel: int) -> None:
    for warning in description["load"]["warnings"]:
        warnings.warn(f"{description['name']}: {warning}", LoadWarning, stacklevel=stacklevel + 1)


def error_for(problem: Mapping[str, Any]) -> Error:
    """The exception for a problem document."""
    code, status = problem.get("code", ""), problem["status"]
    kind = CancelledError if code in ("cancelled", "timeout") else _BY_STATUS.get(status, Error)
    return kind(problem["detail"], code, status)

"""A handle on a job."""

import math
import time
import warnings
from collections.abc import Callable
from contextlib import suppress

from sparsed._connection import Connection, Document, route
from sparsed.errors import Error, JobWarning, NotFoundError, error_for
from sparsed.result import Result

_POLL_SECONDS = 0.25


class Job:
    """`state`, `progress` and `record` are as of the last refresh() or wait()."""

    def __init__(
        self, connection: Connection, record: Document, request: Document, *, is_dense: bool = False
    ) -> None:
        self.id: str = record["id"]
        self.record = record
        self._connection = connection
        self._request = request
        self._is_dense = is_dense
        self._path = route("jobs", self.id)
        self._annotate: Callable[[Error], None] | None = None  # A program's adds the Python line.

    def __repr__(self) -> str:
        return f"<Job {self.id}: {self.record['op']}, {self.state}, {self.progress:.0%}>"

    @property
    def state(self) -> str:
        """`queued`, `running`, `done`, `failed` or `cancelled`."""
        return str(self.record["state"])

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return float(self.record["progress"])

    @property
    def finished(self) -> bool:
        return self.state not in ("queued", "running")

    def refresh(self, wait: float = 0) -> "Job":
        """Reads the job again, after up to `wait` seconds if it is still going."""
        self.record = self._connection.call("GET", self._path, {"wait": round(wait, 3)})
        return self

    def cancel(self) -> None:
        """Stops the job. One that has ended keeps its result."""
        with suppress(NotFoundError):
            if not self.refresh().finished:
                self.record = self._connection.call("DELETE", self._path) or self.record

    def wait(
        self, timeout: float | None = None, on_progress: Callable[[float], object] | None = None
    ) -> Result:
        """Returns the result, or raises the job's error. Ctrl-C cancels the job.

        After `timeout` seconds it raises TimeoutError, and the job goes on.
        """
        try:
            self._await_end(math.inf if timeout is None else timeout, on_progress)
        except KeyboardInterrupt:
            self.cancel()
            raise
        if self.state != "done":
            error = error_for(self.record["error"])
            if self._annotate:
                self._annotate(error)
            raise error
        if "result" not in self.record:
            self.refresh()
        for warning in self.record.get("warnings", ()):
            warnings.warn(warning, JobWarning, stacklevel=2)
        return Result(self._connection, self.record, self._request, is_dense=self._is_dense)

    def _await_end(self, timeout: float, on_progress: Callable[[float], object] | None) -> None:
        deadline = time.monotonic() + timeout
        while not self.finished:
            self.refresh(wait=min(max(deadline - time.monotonic(), 0), _POLL_SECONDS))
            if on_progress:
                on_progress(self.progress)
            if not self.finished and time.monotonic() >= deadline:
                raise TimeoutError(f"job {self.id} is still {self.state} after {timeout} seconds")

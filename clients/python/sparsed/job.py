"""A handle on a job."""

from __future__ import annotations

import copy
import math
import time
import warnings
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sparsed._connection import Connection, Document, route
from sparsed._html import card
from sparsed._progress import Progress, showing
from sparsed._tasks import TaskCancelled, pause, run_async
from sparsed.errors import Error, JobWarning, NotFoundError, error_for
from sparsed.result import Result

if TYPE_CHECKING:
    from sparsed.client import Client

_POLL_SECONDS = 0.25


class Job:
    """`state`, `progress` and `record` are as of the last refresh() or wait().

    `await job` is wait() for asyncio. Cancelling the task that awaits it cancels the job.
    """

    def __init__(
        self,
        client: Client,
        connection: Connection,
        record: Document,
        request: Document,
        *,
        is_dense: bool = False,
    ) -> None:
        self.id: str = record["id"]
        self.record = record
        self._client = client
        self._connection = connection
        self._request = request
        self._is_dense = is_dense
        self._path = route("jobs", self.id)
        self._annotate: Callable[[Error], None] | None = None  # A program's adds the Python line.

    def __repr__(self) -> str:
        return f"<Job {self.id}: {self.record['op']}, {self.state}, {self.progress:.0%}>"

    def _repr_html_(self) -> str:
        now, notes = copy.copy(self), []
        try:
            now.refresh()
        except Error as error:
            notes.append(f"This may be out of date: {error}")
        if "error" in now.record:
            notes.append(now.record["error"]["detail"])
        facts = {"op": now.record["op"], "state": now.state, "progress": f"{now.progress:.0%}"}
        return card(f"Job {self.id}", facts, notes=[*notes, *now.record.get("warnings", ())])

    def __await__(self) -> Generator[Any, None, Result]:
        return self._wait_in_thread().__await__()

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

    def refresh(self, wait: float = 0) -> Job:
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
        except (KeyboardInterrupt, TaskCancelled):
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
        return Result(
            self._client, self._connection, self.record, self._request, is_dense=self._is_dense
        )

    async def _wait_in_thread(self) -> Result:
        import asyncio

        try:
            return await run_async(self.wait)
        except asyncio.CancelledError:
            with suppress(Error):
                if not self.finished:  # wait() may not have had its turn.
                    await asyncio.shield(asyncio.to_thread(self.cancel))
            raise

    def _await_end(self, timeout: float, on_progress: Callable[[float], object] | None) -> None:
        deadline = time.monotonic() + timeout
        has_bar = self._connection.shows_progress and not on_progress and not self.finished
        with showing(Progress(self.record["op"], total=1), has_bar) as bar:
            while not self.finished:
                pause()
                self.refresh(wait=min(max(deadline - time.monotonic(), 0), _POLL_SECONDS))
                bar.label, bar.done = f"{self.record['op']}, {self.state}", self.progress
                if on_progress:
                    on_progress(self.progress)
                if not self.finished and time.monotonic() >= deadline:
                    raise TimeoutError(
                        f"job {self.id} is still {self.state} after {timeout} seconds"
                    )

"""The client's calls as asyncio tasks: each runs in a thread, which a cancelled task stops."""

import contextvars
import functools
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from socket import SHUT_RDWR, socket
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

# Enough to keep a daemon busy, and well within its limits on connections, exports and results.
CALLS_AT_ONCE = 64


class TaskCancelled(BaseException):
    """Unwinds the thread of a cancelled task, as Ctrl-C unwinds the main one."""


class _Call:
    def __init__(self) -> None:
        self.cancelled = threading.Event()
        self.lock = threading.Lock()
        self.socket: socket | None = None

    def cancel(self) -> None:
        with self.lock, suppress(OSError):
            self.cancelled.set()
            if self.socket:
                socket.shutdown(self.socket, SHUT_RDWR)  # Beneath TLS, which the thread is using.


_current: contextvars.ContextVar[_Call | None] = contextvars.ContextVar("call", default=None)


def pause(seconds: float = 0) -> None:
    """Sleeps, and raises TaskCancelled as soon as this thread's task is cancelled."""
    call = _current.get()
    if call and call.cancelled.wait(seconds):
        raise TaskCancelled
    if not call and seconds:
        time.sleep(seconds)


@contextmanager
def hanging_up_if_cancelled(connected: socket) -> Iterator[None]:
    call = _current.get()
    if not call:
        yield
        return
    with call.lock:
        pause()
        call.socket = connected
    try:
        yield
    finally:
        with call.lock:
            call.socket = None


@functools.cache
def _threads(process: int) -> ThreadPoolExecutor:
    """The child of a fork has none of its parent's threads."""
    return ThreadPoolExecutor(CALLS_AT_ONCE, "sparsed")


async def run_async(
    function: Callable[Arguments, Answer], /, *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Answer:
    """Awaits any call that uses a client, as in `await run_async(graph.pagerank, top=3)`.

    Unlike with asyncio.to_thread, cancelling the task cancels the call's job on the daemon.
    64 calls run at once, and the others wait for their turn.
    """
    import asyncio

    call, context = _Call(), contextvars.copy_context()
    context.run(_current.set, call)
    running = _threads(os.getpid()).submit(lambda: context.run(function, *args, **kwargs))
    outcome = asyncio.wrap_future(running)
    try:
        await asyncio.wait([outcome])
    except asyncio.CancelledError:
        running.cancel()
        call.cancel()
        await asyncio.gather(outcome, return_exceptions=True)  # Until the daemon has been told.
        raise
    return outcome.result()

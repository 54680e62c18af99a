"""The daemon that NetworkX's configuration names, and the graphs that this program keeps there."""

import atexit
import functools
import os
import time
import uuid
import warnings
import weakref
from contextlib import suppress
from typing import Any

import networkx as nx

from sparsed.client import Client
from sparsed.errors import Error, UnavailableError
from sparsed.graph import Graph

# An address that drops packets would otherwise cost every call a timeout.
_SECONDS_BEFORE_RETRY = 30

# Each copy on the daemon, and its owner. The garbage collector may run in the middle of a request,
# so an orphan is not deleted by a finalizer but before the next job, or at exit.
_owners: dict[Graph, weakref.ref[Any]] = {}

_last_failure: dict[Client, float] = {}


@functools.cache
def _client_for(url: str | None) -> Client:
    return Client(url)


def configured_client() -> Client:
    return _client_for(nx.config.backends.sparsed.url)


def daemon_answers() -> bool:
    """Warns the first time that it does not."""
    client = configured_client()
    if client in _last_failure and time.monotonic() - _last_failure[client] < _SECONDS_BEFORE_RETRY:
        return False
    try:
        client._connection.call("GET", "/healthz")
    except UnavailableError as error:
        if client not in _last_failure:
            message = f"sparsed is not available, so NetworkX runs its own code: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        _last_failure[client] = time.monotonic()
        return False
    return True


def store_copy(client: Client, owner: object, matrix: Any, **options: Any) -> Graph:
    """The copy lasts as long as its owner."""
    copy: Graph = client.load(f"networkx-{uuid.uuid4().hex}", matrix, **options)
    _owners[copy] = weakref.ref(owner)
    return copy


def delete_copy(copy: Graph) -> None:
    if _owners.pop(copy, None):
        with suppress(Error):
            copy.delete()


def delete_copies(only_orphans: bool) -> None:
    for copy, owner in list(_owners.items()):
        if owner() is None or not only_orphans:
            delete_copy(copy)


atexit.register(delete_copies, only_orphans=False)
if hasattr(os, "register_at_fork"):  # A child uses its parent's copies, and must leave them be.
    os.register_at_fork(after_in_child=_owners.clear)

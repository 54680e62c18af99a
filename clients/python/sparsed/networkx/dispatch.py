"""Which calls the daemon can answer, and which of those are worth sending unasked."""

import functools
import importlib
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import networkx as nx

import _sparsed_networkx_info as info
from sparsed.networkx.copies import daemon_answers

Arguments = Mapping[str, Any]

_FEWEST_NODES = 200
_LONGEST_CYCLE = 8
_VERSION = tuple(map(int, nx.__version__.split(".")[:2]))

_IS_PAST: dict[str, Callable[[Arguments], Any]] = {
    info.DIRECTED: lambda given: given["G"].is_directed(),
    info.UNDIRECTED: lambda given: not given["G"].is_directed(),
    info.MULTIGRAPH: lambda given: given["G"].is_multigraph(),
    info.DIRECTED_ENDPOINTS: lambda given: given["endpoints"] and given["G"].is_directed(),
    info.LONG_CYCLES: lambda given: (
        given["length_bound"] is None or given["length_bound"] > _LONGEST_CYCLE
    ),
    info.OLD_SAMPLING: lambda given: given["k"] is not None and _VERSION < (3, 6),
    info.OLD_NETWORKX: lambda given: _VERSION < (3, 5),
}
_SHOWN_BY_THE_EDGES = (info.LOOPS, info.NEGATIVE, info.NOT_POSITIVE)

_NO_SLOWER_THAN_AN_UPLOAD = {
    *info.SUBJECTS["degrees"],
    *info.SUBJECTS["whole_graphs"],
    "preferential_attachment",
}
_LOCAL_SEARCHES = {"descendants_at_distance", "ego_graph", "lowest_common_ancestor"}


def implementation(name: str) -> Any:
    subject = next(subject for subject, functions in info.SUBJECTS.items() if name in functions)
    return getattr(importlib.import_module(f"sparsed.networkx.{subject}"), name)


@functools.cache
def _signature(name: str) -> inspect.Signature:
    return inspect.signature(implementation(name))


def _bind(name: str, args: tuple[Any, ...], kwargs: Arguments) -> Arguments:
    bound = _signature(name).bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.arguments


def _is_past(name: str, limit: str, given: Arguments) -> bool:
    if not limit.isidentifier():
        return limit not in _SHOWN_BY_THE_EDGES and bool(_IS_PAST[limit](given))
    default = _signature(name).parameters[limit].default
    return given[limit] is not None if default is None else bool(given[limit] != default)


def can_run(name: str, args: tuple[Any, ...], kwargs: Arguments) -> bool | str:
    """True, or why the daemon's answer would not be NetworkX's."""
    try:
        given = _bind(name, args, kwargs)
    except TypeError as error:  # A mistake, or an argument of a later NetworkX.
        return str(error)
    if callable(given.get("weight")) or callable(given.get("distance")):
        return "a function cannot be sent as a weight"
    past = tuple(limit for limit in info.LIMITS[name] if _is_past(name, limit, given))
    return f"it declines {info.in_words(past)}" if past else True


def should_run(name: str, args: tuple[Any, ...], kwargs: Arguments) -> bool | str:
    """For a NetworkX graph in a call that names no back end: True, or why to leave it be."""
    given = _bind(name, args, kwargs)
    if len(given["G"]) < _FEWEST_NODES:
        return "a request takes longer than so small a graph"
    if name in _NO_SLOWER_THAN_AN_UPLOAD:
        return "NetworkX is done in the time of an upload"
    has_both_ends = given.get("source") is not None and given.get("target") is not None
    if has_both_ends and name != "all_simple_paths":
        return "NetworkX's search stops at the target"
    is_bounded = given.get("depth_limit") is not None or name in _LOCAL_SEARCHES
    if is_bounded or (name.startswith("single_") and given.get("cutoff") is not None):
        return "NetworkX's search stays near its start"
    if name == "forceatlas2_layout":
        return "the daemon draws another picture"
    return daemon_answers() or "the daemon does not answer"

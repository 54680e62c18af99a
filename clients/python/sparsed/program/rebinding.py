"""A loop's body runs once in Python, so `x = x + 1` there would add to the first x on every pass.

Python has no hook on `=`, so the caller's variables are compared before and after the body.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from numbers import Number
from types import ModuleType
from typing import Any

import numpy as np

from sparsed._arithmetic import Arithmetic
from sparsed._encoding import Named
from sparsed.program.sites import callers_frame

# A longer list or dict is data, and holds no program's values.
_LONGEST_SEARCHED = 256

# What a step would have taken as a constant.
_CONSTANTS = (Number, np.ndarray, Named)


def _members(name: str, holder: Any) -> Iterator[tuple[str, Any]]:
    """By type(), since a proxy may run any code to answer isinstance."""
    kind = type(holder)
    if issubclass(kind, dict) and len(holder) <= _LONGEST_SEARCHED:
        named = ((key, item) for key, item in list(holder.items()) if isinstance(key, str | int))
        yield from ((f"{name}[{key!r}]", item) for key, item in named)
    elif issubclass(kind, list | tuple) and len(holder) <= _LONGEST_SEARCHED:
        yield from ((f"{name}[{place}]", item) for place, item in enumerate(holder))
    elif kind.__dictoffset__ and not issubclass(kind, type | ModuleType | Arithmetic):
        with suppress(AttributeError):
            attributes = list(object.__getattribute__(holder, "__dict__").items())
            yield from ((f"{name}.{key}", item) for key, item in attributes)


class Bindings:
    """The caller's variables as they are now, and the members of their lists, dicts and objects."""

    def __init__(self, is_value: Callable[[Any], bool]) -> None:
        self._frame = callers_frame()
        own = dict(self._frame.f_locals)
        self._before = {
            name: value
            for name, value in self._read().items()
            if is_value(value) or (name in own and issubclass(type(value), _CONSTANTS))
        }

    def rebound(self) -> dict[str, Any]:
        """Those that held something that a step can use, and now hold something else."""
        now = self._read()
        changed = (name for name, old in self._before.items() if now.get(name, old) is not old)
        return {name: now[name] for name in changed}

    def _read(self) -> dict[str, Any]:
        variables = {**self._frame.f_globals, **self._frame.f_locals}
        variables.pop("_", None)
        members = [member for item in variables.items() for member in _members(*item)]
        return variables | dict(members)

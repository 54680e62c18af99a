"""Python values as the daemon's JSON and query strings take them."""

import json
import math
import sys
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, urlencode

import numpy as np


class Named:
    """Something that the daemon stores. In a request it stands for its name."""

    name: str


def is_instance(value: object, module: str, name: str) -> bool:
    """Imports nothing: whoever holds such a value has imported its optional library."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_sparse(value: object) -> bool:
    return any(is_instance(value, "scipy.sparse", kind) for kind in ("sparray", "spmatrix"))


def to_json(value: Any) -> Any:
    if isinstance(value, Named):
        return value.name
    if isinstance(value, np.ndarray | np.generic):
        return to_json(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if isinstance(value, complex):
        return {"re": to_json(value.real), "im": to_json(value.imag)}
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items() if item is not None}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [to_json(item) for item in value]
    return value


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_spelled, value))
    return json.dumps(value) if isinstance(value, bool | dict) else str(value)


def to_query(parameters: Mapping[str, Any]) -> str:
    pairs = {name: _spelled(value) for name, value in to_json(parameters).items()}
    return f"?{urlencode(pairs, quote_via=quote)}" if pairs else ""

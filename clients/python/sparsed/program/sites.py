"""The lines of the caller's code that made a program's steps."""

import contextlib
import linecache
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from types import FrameType

from sparsed.errors import Error

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_STEP_PATH = re.compile(r"steps\[\d+\](?:\.steps\[\d+\])*")


@dataclass(frozen=True)
class Site:
    file: str
    line: int

    def __str__(self) -> str:
        source = linecache.getline(self.file, self.line).strip()
        return f'  File "{self.file}", line {self.line}' + (f"\n    {source}" if source else "")


def callers_frame() -> FrameType:
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith((_PACKAGE, contextlib.__file__)):
        frame = frame.f_back
    return frame


def here() -> Site:
    frame = callers_frame()
    return Site(frame.f_code.co_filename, frame.f_lineno)


def made_by(sites: tuple[Site, ...]) -> str:
    return "\n".join(["The step was made by", *map(str, dict.fromkeys(sites))])


def point_at_step(sites_by_path: Mapping[str, tuple[Site, ...]], error: Error) -> None:
    """Adds to the message. `detail` stays the daemon's own."""
    path = _STEP_PATH.search(error.detail)
    if path and path[0] in sites_by_path:
        error.args = (f"{error.detail}\n{made_by(sites_by_path[path[0]])}",)

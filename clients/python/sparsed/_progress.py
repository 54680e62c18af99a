"""A progress bar on standard error, for work that keeps a person at a terminal waiting."""

import multiprocessing
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

DELAY_SECONDS = 1.0
_REDRAW_SECONDS = 0.2

_FRACTION = "{l_bar}{bar}| {elapsed}"
_TIME_ALONE = "{desc}: {elapsed}"


@dataclass
class Progress:
    """The work sets `done`. That is a fraction, or bytes if `is_bytes`."""

    label: str
    total: float | None = None
    is_bytes: bool = False
    done: float = 0


def _is_watched() -> bool:
    """Bars from a pool's threads or processes would write over each other."""
    is_main = threading.current_thread() is threading.main_thread()
    is_terminal = hasattr(sys.stderr, "isatty") and sys.stderr.isatty()
    return is_main and is_terminal and multiprocessing.parent_process() is None


def _draw(progress: Progress, ended: threading.Event) -> None:
    if ended.wait(DELAY_SECONDS):
        return
    from tqdm import tqdm

    layout = _FRACTION if progress.total else _TIME_ALONE
    with tqdm(
        desc=progress.label,
        total=progress.total,
        initial=progress.done,
        unit="B",
        unit_scale=progress.is_bytes,
        bar_format=None if progress.is_bytes else layout,
        leave=False,
    ) as bar:
        while not ended.wait(_REDRAW_SECONDS):
            bar.set_description_str(progress.label, refresh=False)
            bar.n = progress.done
            bar.refresh()


@contextmanager
def showing(progress: Progress, is_wanted: bool) -> Iterator[Progress]:
    """A thread draws the bar, so that its clock runs while the caller waits for a reply."""
    if not is_wanted or not _is_watched():
        yield progress
        return
    ended = threading.Event()
    drawing = threading.Thread(target=_draw, args=(progress, ended), daemon=True)
    drawing.start()
    try:
        yield progress
    finally:
        ended.set()
        drawing.join()

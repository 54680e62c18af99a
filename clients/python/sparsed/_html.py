"""How a notebook shows a handle or a result: a title, some facts and the first rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from sparsed._arrays import Columns
from sparsed.errors import Error

SHOWN_ROWS = 5
SHOWN_COLUMNS = 20
_CELL_CHARACTERS = 60
_NOTE_CHARACTERS = 400
_MORE = "…"


@dataclass(frozen=True)
class Head:
    """The first rows of something. One more than SHOWN_ROWS says that others follow."""

    names: Sequence[Any]
    rows: Sequence[Sequence[Any]]
    types: Sequence[str] = ()

    @classmethod
    def of(cls, columns: Columns) -> "Head":
        firsts = (column[: SHOWN_ROWS + 1].tolist() for column in columns.values())
        return cls(list(columns), list(zip(*firsts, strict=True)))


def _text(value: Any, longest: int = _CELL_CHARACTERS) -> str:
    is_inexact = isinstance(value, float | complex | np.inexact)
    text = f"{value:.7g}" if is_inexact else "" if value is None else str(value)
    return escape(text if len(text) <= longest else text[:longest] + _MORE)


def _row(tag: str, values: Sequence[Any]) -> str:
    shown = [*values[:SHOWN_COLUMNS], _MORE] if len(values) > SHOWN_COLUMNS else values
    return f"<tr>{''.join(f'<{tag}>{_text(value)}</{tag}>' for value in shown)}</tr>"


def _table(head: Head) -> str:
    titles = _row("th", head.names) + (_row("td", head.types) if head.types else "")
    rows = [_row("td", row) for row in head.rows[:SHOWN_ROWS]]
    if len(head.rows) > SHOWN_ROWS:
        rows.append(_row("td", [_MORE] * len(head.names)))
    return f"<table><thead>{titles}</thead><tbody>{''.join(rows)}</tbody></table>"


def _fact(name: str, value: Any) -> str:
    shown = f"{value:,}" if type(value) is int else _text(value)
    label = f'<span style="opacity: 0.65">{_text(name)}</span>'
    return f'<span style="white-space: nowrap">{label} {shown}</span>'


def card(
    title: str,
    facts: Mapping[str, Any],
    head: Callable[[], Head] | None = None,
    notes: Iterable[str] = (),
) -> str:
    """If `head` cannot reach the rows, a note says why. Facts that are None are left out."""
    table = ""
    try:
        table = _table(head()) if head else ""
    except Error as error:
        notes = [*notes, f"The rows cannot be shown: {error}"]
    lines = [
        f"<strong>{_text(title, _NOTE_CHARACTERS)}</strong>",
        " &emsp;".join(_fact(name, value) for name, value in facts.items() if value is not None),
        *(f"<em>{_text(note, _NOTE_CHARACTERS)}</em>" for note in notes),
    ]
    paragraphs = "".join(f"<div>{line}</div>" for line in lines if line)
    # Jupyter would otherwise typeset what lies between two dollar signs in a user's text.
    return f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}{table}</div>'

"""A result's summary, as text and as tables in a notebook."""

import html
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

ROWS = 12  # the most that a table shows, unless the user chose
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class SummaryTable(NamedTuple):
    """A table that shows the first few of `total` rows. Its first column names the rows."""

    header: Sequence[Any]
    rows: Sequence[Sequence[Any]]
    total: int
    text: str  # what the plain repr shows in place of the table
    caption: str = ""


class Summary(NamedTuple):
    title: str
    tables: Sequence[SummaryTable] = ()
    notes: Sequence[str] = ()


class Summarised:
    """A result with a `_summary`, which gives both its repr and its view in a notebook."""

    def _summary(self) -> Summary:
        raise NotImplementedError

    def __repr__(self) -> str:
        title, tables, notes = self._summary()
        return "\n  ".join([title, *(table.text for table in tables), *notes])

    def _repr_html_(self) -> str | None:
        """Return the summary as HTML; or None if it has no tables, so a notebook shows text."""
        title, tables, notes = self._summary()
        if not tables:
            return None
        return (
            f'<div class="hyperjax tex2jax_ignore mathjax_ignore"><div><b>{_text(title)}</b></div>'
            '<div style="display: flex; flex-wrap: wrap; align-items: flex-start; gap: 0 2em">'
            f"{''.join(map(_table, tables))}</div>"
            f"{''.join(f'<div>{_text(note)}</div>' for note in notes)}</div>"
        )


def ending(result: Any, step: str) -> str:
    """Say how a solve ended, as in "converged in 3 steps". `step` is the word for one step."""
    how = "converged in" if result.converged else f"NOT CONVERGED ({result.status.name}) after"
    return f"{how} {result.steps:,} {step}{'s' * (result.steps != 1)}"


def shortened(name: Any, width: int) -> str:
    """Fit a name on one line of `width` characters. Keep its end, since long names differ there."""
    text = _CONTROLS.sub(" ", str(name))
    if len(text) <= width:
        return text
    return f"{text[: width - 1 - width // 3]}…{text[-(width // 3) :]}"


def _table(table: SummaryTable) -> str:
    rows = list(table.rows)
    if table.total > len(rows):
        rows.append([f"… {table.total - len(rows):,} more", *[""] * (len(table.header) - 1)])
    caption = f"<caption>{_text(table.caption)}</caption>" if table.caption else ""
    body = "".join(f"<tr>{_cells('th', row[:1])}{_cells('td', row[1:])}</tr>" for row in rows)
    return (
        f'<div><table class="dataframe">{caption}<thead><tr>{_cells("th", table.header)}</tr>'
        f"</thead><tbody>{body}</tbody></table></div>"
    )


def _cells(tag: str, values: Sequence[Any]) -> str:
    return "".join(f"<{tag}>{_text(shortened(value, 60))}</{tag}>" for value in values)


def _text(text: str) -> str:
    # JupyterLab's MathJax heeds neither entities nor the "ignore" classes, but it skips <code>.
    plain = "font: inherit; color: inherit; background: none; padding: 0; white-space: normal"
    escaped = html.escape(text)
    return f'<code style="{plain}">{escaped}</code>' if {"$", "\\"} & set(text) else escaped

"""The blocks of the page. Each takes plain text and escapes it, unless it says otherwise."""

import base64
import csv
import re
from collections.abc import Iterable
from html import escape

import pandas as pd

from gaitstyle.io import as_text_cell

_KEPT_TOGETHER = re.compile(r"\(?\bp = [\d.]+|\d[\d.,]* (?:mm|m/s)\b|--[a-z][a-z-]*")


def prose(text: str) -> str:
    """Return sentences in which no line breaks within ``p = 0.01``, ``3 mm`` or ``--rate``."""
    return _KEPT_TOGETHER.sub(r'<span class="whole">\g<0></span>', escape(text))


def paragraph(text: str, kind: str = "") -> str:
    """Return a paragraph of the class `kind`; nothing for no text."""
    return f'<p class="{kind}">{prose(text)}</p>' if text else ""


def left_out(reason: str) -> str:
    """Return what stands in the place of a result that the data cannot support."""
    return f'<p class="left-out"><b>Left out.</b> {escape(reason)}</p>'


def items(texts: Iterable[str], kind: str = "") -> str:
    """Return a list."""
    entries = "".join(f"<li>{prose(text)}</li>" for text in texts)
    return f'<ul class="{kind}">{entries}</ul>' if entries else ""


def folded(heading: str, texts: Iterable[str]) -> str:
    """Return a list that opens on a click."""
    return f'<details class="caption"><summary>{escape(heading)}</summary>{items(texts)}</details>'


def table(cells: pd.DataFrame, caption: str = "") -> str:
    """Return a table of text, whose first column heads the rows. A narrow screen scrolls it."""
    head = "".join(f"<th>{escape(str(name))}</th>" for name in cells.columns)
    rows = "".join(
        f'<tr><th scope="row">{escape(str(first))}</th>'
        + "".join(f"<td>{escape(str(cell))}</td>" for cell in others)
        + "</tr>"
        for first, *others in cells.itertuples(index=False)
    )
    return (
        f'<div class="table" tabindex="0"><table><thead><tr>{head}</tr></thead>'
        f"<tbody>{rows}</tbody></table></div>{paragraph(caption, 'caption')}"
    )


def figure(markup: str, caption: str) -> str:
    """Return `markup`, as it is, with a caption."""
    return f"<figure>{markup}<figcaption>{escape(caption)}</figcaption></figure>"


def download(name: str, about: str, values: pd.DataFrame) -> str:
    """Return a list item with a link to a CSV file, in which no text is taken for a formula."""
    numbers = values.apply(lambda column: column.round(5) if column.dtype == float else column)
    cells = numbers.astype(object).map(as_text_cell).rename(columns=as_text_cell)
    # Quoted, or a spreadsheet that splits at semicolons would find a formula within a cell.
    text = cells.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\r\n")
    data = base64.b64encode(text.encode("utf-8-sig", errors="replace")).decode()
    link = f'<a download="{name}" href="data:text/csv;base64,{data}">{name}</a>'
    return f"<li>{link} {escape(about)}</li>"

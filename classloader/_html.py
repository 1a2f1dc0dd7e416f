"""The parts that every display is made of.

Text takes the page's own colour and fills are translucent, so each display suits a light or a dark page.
Styles are inline, since notebooks share one page and some strip style sheets.
"""

import html
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from ._text import printable

GREY, BLUE, GREEN, AMBER, RED, VIOLET = "#8a8f98", "#3b82f6", "#22a559", "#e08a00", "#e5484d", "#9b6df2"


def escape(text: object) -> str:
    """`text` as HTML that shows it as it is."""
    # MathJax would read what lies between the dollar signs of two nested classes as a formula.
    return html.escape(printable(str(text))).replace("$", "<span>$</span>")


def label(x: float, y: float, text: str, room: int, attributes: str = "") -> str:
    """SVG text of at most `room` characters; a longer one is whole in its tooltip."""
    text = printable(text)
    shown, title = (text, "") if len(text) <= room else (f"{text[: room - 1]}…", text)
    tooltip = f"<title>{html.escape(title)}</title>" if title else ""
    return f'<text x="{x}" y="{y}" fill="currentColor" {attributes}>{html.escape(shown)}{tooltip}</text>'


def svg(width: int, height: int, description: str, parts: Iterable[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" aria-label="{html.escape(printable(description))}" '
        f'font-family="sans-serif" font-size="11" style="max-width:100%;height:auto">{"".join(parts)}</svg>'
    )


def line(path: str, attributes: str = "") -> str:
    return f'<path d="{path}" fill="none" stroke="{GREY}" {attributes}/>'


def table(
    head: Sequence[str], rows: Sequence[Sequence[str]], alignments: str, bars: Sequence[int] = ()
) -> str:
    """`alignments` has "<" or ">" for each column. The first rows end in `bars`, drawn to one scale."""

    def cells(tag: str, row: Sequence[str]) -> str:
        sides = ("left" if side == "<" else "right" for side in alignments)
        return "".join(
            f'<{tag} style="text-align:{side};padding:2px 8px">{escape(cell)}</{tag}>'
            for cell, side in zip(row, sides, strict=False)
        )

    def bar(size: int | None) -> str:
        if not size:
            return "<td></td>" if bars else ""
        return (
            f'<td><div style="width:{120 * size // max(bars) + 1}px;height:9px;background:{BLUE}"></div></td>'
        )

    body = "".join(f"<tr>{cells('td', row)}{bar(size)}</tr>" for row, size in zip_longest(rows, bars))
    heading = f"<thead><tr>{cells('th', head)}</tr></thead>" if head else ""
    return f"<table>{heading}<tbody>{body}</tbody></table>"

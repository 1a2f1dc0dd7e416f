"""What notebooks show for statistics, a histogram, threads, a layout and a trace."""

import html
from collections import Counter
from collections.abc import Iterator, Sequence

from ._html import AMBER, BLUE, GREEN, GREY, RED, VIOLET, escape, label, line, svg, table
from ._text import abridged, count, printable
lazy from ._layout import Layout
lazy from ._threads import ThreadDump
lazy from ._trace import Event

_KIND_COLOURS = {"delegate": GREY, "define": BLUE, "link": VIOLET, "initialize": GREEN, "unload": RED}
_SLOT_COLOURS = {"header": AMBER, "field": BLUE, "elements": GREEN, "gap": GREY}
_STATE_COLOURS = {"RUNNABLE": GREEN, "BLOCKED": RED}
_MOST_THREADS, _MOST_LINES, _MOST_SLOTS = 100, 60, 200
_MOST_LANES, _BINS, _BIN_WIDTH, _LEFT, _TRACK = 10, 100, 6, 250, 15
_CODE = 'style="font-family:monospace;white-space:pre-wrap;margin:4px 0 8px 18px"'


def _lines(lines: list[str]) -> str:
    return f"<div {_CODE}>{'<br/>'.join(map(escape, abridged(lines, _MOST_LINES)))}</div>"


def threads_html(dump: ThreadDump) -> str:
    """Deadlocks first, then each thread with its stack, which is unfolded if the threads are few."""
    parts = []
    if deadlocks := list(dump._deadlock_lines()):
        parts.append(f'<div style="border-left:4px solid {RED};background:{RED}18">{_lines(deadlocks)}</div>')
    unfolded = ' open="open"' if len(dump) <= 12 else ""
    for thread in dump[:_MOST_THREADS]:
        colour = _STATE_COLOURS.get(thread.state, AMBER)
        badge = f"padding:0 7px;border-radius:9px;border:1px solid {colour};background:{colour}30"
        heading = f'<b>{escape(thread._heading())}</b> <span style="{badge}">{thread._status()}</span>'
        if stack := thread._stack():
            parts.append(f"<details{unfolded}><summary>{heading}</summary>{_lines(stack)}</details>")
        else:
            parts.append(f'<div style="margin:4px 0">{heading}</div>')
    if len(dump) > _MOST_THREADS:
        parts.append(f"<p>and {len(dump) - _MOST_THREADS:,} more</p>")
    return f"<div>{''.join(parts) or escape(dump)}</div>"


def layout_html(layout: Layout) -> str:
    """The bytes as a strip, above the table. A long array's elements are drawn short."""
    slots = layout[:_MOST_SLOTS]
    scale = min(22, 800 / sum(min(slot.size, 24) for slot in slots))
    parts, x = [], 1.0
    for slot in slots:
        width, colour = min(slot.size, 24) * scale, _SLOT_COLOURS[slot.kind]
        parts.append(
            f'<rect x="{x:.1f}" y="1" width="{width:.1f}" height="26" fill="{colour}" fill-opacity="0.2" '
            f'stroke="{colour}"/>'
        )
        if width >= 18:
            parts.append(label(round(x + 3), 18, slot.name, int(width // 6.5)))
            parts.append(label(round(x), 40, str(slot.offset), 12, 'opacity="0.7"'))
        x += width
    head, *rows = layout._table()
    more = f"<p>and {len(layout) - len(slots):,} more</p>" if len(layout) > len(slots) else ""
    return (
        f"<div><p><b>{escape(layout._summary())}</b></p>{svg(int(x) + 8, 46, layout._summary(), parts)}"
        f"{table(head, rows[:_MOST_SLOTS], '>><<<')}{more}</div>"
    )


def _tracks(events: Sequence[Event], span: float) -> dict[str, dict[str, dict[int, list[Event]]]]:
    """Events by loader, kind and moment. The least busy loaders share a lane."""
    busy = Counter(event.loader for event in events)
    own = dict(busy.most_common(_MOST_LANES - (len(busy) > _MOST_LANES)))
    others = count(len(busy) - len(own), "other loader")
    lanes: dict[str, dict[str, dict[int, list[Event]]]] = {}
    for event in events:
        lane = lanes.setdefault(event.loader if event.loader in own else others, {})
        moment = min(int(event.time / span * _BINS), _BINS - 1)
        lane.setdefault(event.kind, {}).setdefault(moment, []).append(event)
    return lanes


def _track(y: int, kind: str, moments: dict[int, list[Event]]) -> Iterator[str]:
    """A mark for each moment, taller for more events, with the first one's class in its tooltip."""
    most, total = max(map(len, moments.values())), sum(map(len, moments.values()))
    yield label(_LEFT - 8, y + 11, f"{kind} {total:,}", 20, 'text-anchor="end" opacity="0.8"')
    yield f'<g fill="{_KIND_COLOURS.get(kind, AMBER)}">'
    for moment, events in moments.items():
        height = 4 + 9 * len(events) // most
        tip = printable(events[0].name)[-60:] + (f" and {len(events) - 1:,} more" if events[1:] else "")
        yield (
            f'<rect x="{_LEFT + moment * _BIN_WIDTH}" y="{y + 13 - height}" width="{_BIN_WIDTH - 1}" '
            f'height="{height}"><title>{html.escape(tip)}</title></rect>'
        )
    yield "</g>"


def trace_html(events: Sequence[Event]) -> str:
    """A timeline with a lane for each loader and a track for each kind. Its size is bounded."""
    if not events:
        return "<p>A trace of no events</p>"
    span, right = max(event.time for event in events) or 1e-9, _LEFT + _BINS * _BIN_WIDTH
    order = {kind: place for place, kind in enumerate(_KIND_COLOURS)}
    parts, y = [], 20
    for loader, kinds in _tracks(events, span).items():
        parts += [
            line(f"M0 {y}H{right}", 'opacity="0.5"'),
            label(0, y + 14, loader, 20, 'font-weight="bold"'),
        ]
        y += 3
        for kind in sorted(kinds, key=lambda kind: order.get(kind, len(order))):
            parts += _track(y, kind, kinds[kind])
            y += _TRACK
        y += 3
    for quarter in range(5):
        x = _LEFT + quarter * _BINS * _BIN_WIDTH // 4
        parts.append(line(f"M{x} 16V{y}", 'opacity="0.3"'))
        parts.append(label(x, 11, f"{span * 250 * quarter:,.2f} ms", 16, 'text-anchor="middle"'))
    summary = f"A trace of {count(len(events), 'event')}"
    return f"<div><p><b>{summary}</b></p>{svg(right + 40, y + 2, summary, parts)}</div>"

"""What notebooks show for a VM, a loader, a class and an explanation."""

import os
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ._core import Class, ClassLoader, Field, Method
from ._explain import Explanation, Step
from ._help import ancestry
from ._html import AMBER, BLUE, GREEN, GREY, RED, escape, label, line, svg
from ._state import State
from ._text import abridged, count
from ._vm import VM

_OUTCOME_COLOURS = {"found": GREEN, "cached": GREEN, "overridden": AMBER, "delegated": BLUE}
_BOX_WIDTH, _BOX_HEIGHT, _ROW, _INDENT, _STEP = 330, 44, 58, 28, 74
_MOST_LOADERS = 40
_MOST_MEMBERS = 200
_CELL = 'style="text-align:left;vertical-align:top;padding:2px 12px 2px 0"'


def _box(x: int, y: int, loader: ClassLoader, remark: str, colour: str) -> str:
    """A loader: its name and a remark, above what it searches."""
    sources = [os.path.basename(source) or source for source in loader.classpath]
    if loader is loader.vm.boot or loader is loader.vm.platform:
        detail = ", ".join([f"JDK {loader.vm.java_version}", *sources])
    else:
        is_app, listed = loader is loader.vm.app, ", ".join(abridged(sources, 20))
        kind = "class path" if is_app else type(loader).__name__
        detail = f"{kind}: {listed or 'empty'}" if listed or is_app else kind
    return (
        f'<rect x="{x}" y="{y}" width="{_BOX_WIDTH}" height="{_BOX_HEIGHT}" rx="6" '
        f'fill="{colour}" fill-opacity="0.14" stroke="{colour}"/>'
        + label(x + 10, y + 18, loader.name, 24, 'font-size="13" font-weight="bold"')
        + label(x + _BOX_WIDTH - 10, y + 18, remark, 20, 'text-anchor="end"')
        + label(x + 10, y + 35, detail, 50, 'opacity="0.8"')
    )


def _tree(loaders: list[ClassLoader]) -> Iterator[tuple[ClassLoader, int]]:
    """Each loader with its depth, parents before their children."""
    children: dict[int, list[ClassLoader]] = {}
    for loader in loaders:
        children.setdefault(id(loader.parent), []).append(loader)
    pending = [(root, 0) for root in children[id(None)]]
    while pending:
        loader, depth = pending.pop()
        yield loader, depth
        pending += [(child, depth + 1) for child in reversed(children.get(id(loader), []))]


def _tree_html(vm: VM, chosen: ClassLoader | None) -> str:
    loaders = vm.loaders
    # A chosen loader is drawn with its parents, however many others there are.
    drawn = {
        id(one): one for one in [*loaders[:_MOST_LOADERS], *ancestry(vm.app if chosen is None else chosen)]
    }
    parts, rows, deepest = [], {}, 0
    for row, (loader, depth) in enumerate(_tree(list(drawn.values()))):
        rows[id(loader)], deepest = row, max(deepest, depth)
        x, y = 1 + depth * _INDENT, 1 + row * _ROW
        if depth:
            top = 1 + rows[id(loader.parent)] * _ROW + _BOX_HEIGHT
            parts.append(line(f"M{x - _INDENT // 2} {top}V{y + _BOX_HEIGHT // 2}H{x}"))
        colour = BLUE if loader is chosen else GREY
        parts.append(_box(x, y, loader, count(len(loader.classes), "class"), colour))
    picture = svg(deepest * _INDENT + _BOX_WIDTH + 2, len(rows) * _ROW, "The tree of class loaders", parts)
    left_out = len(loaders) - len(rows)
    return f"<div>{picture}{f'<p>and {left_out:,} more</p>' if left_out > 0 else ''}</div>"


def vm_html(vm: VM) -> str:
    """The tree of loaders, with how many classes each has defined."""
    return f"<p>{escape(repr(vm))}</p>" if vm.closed else _tree_html(vm, None)


def loader_html(loader: ClassLoader) -> str:
    """The tree of loaders, with this one marked."""
    return _tree_html(loader.vm, loader)


def _walk_parts(steps: Sequence[Step], middles: dict[int, int]) -> Iterator[str]:
    """Time runs to the right, and each step lies in its loader's lane."""
    points = [(_BOX_WIDTH + 46 + index * _STEP, middles[id(step.loader)]) for index, step in enumerate(steps)]
    for (x0, y0), (x1, y1) in pairwise(points):
        yield line(f"M{x0 + 11} {y0}C{x0 + 50} {y0} {x1 - 50} {y1} {x1 - 17} {y1}", 'stroke-width="1.5"')
        yield f'<path d="M{x1 - 11} {y1}l-7 -4v8z" fill="{GREY}"/>'
    for number, (step, (x, y)) in enumerate(zip(steps, points, strict=True), 1):
        colour = _OUTCOME_COLOURS.get(step.outcome, GREY)
        yield f'<circle cx="{x}" cy="{y}" r="11" fill="{colour}" fill-opacity="0.3" stroke="{colour}"/>'
        yield label(x, y + 4, str(number), 4, 'text-anchor="middle" font-weight="bold"')
        yield label(x, y + 25, step.outcome, 12, 'text-anchor="middle"')


def explanation_html(explanation: Explanation) -> str:
    """The delegation walk as a picture, and in words."""
    parts, middles = [], {}
    for row, loader in enumerate(reversed(ancestry(explanation.asked))):
        if loader is explanation.loader:
            remark, colour = "answers" if explanation.certain else "answers by default", GREEN
        elif any(copy.loader is loader for copy in explanation.shadowed):
            remark, colour = "shadowed copy", AMBER
        else:
            remark, colour = "", GREY
        parts.append(_box(1, 1 + row * _ROW, loader, remark, colour))
        middles[id(loader)] = row * _ROW + _BOX_HEIGHT // 2 - 4
    parts += _walk_parts(explanation.steps, middles)
    width = _BOX_WIDTH + 12 + len(explanation.steps) * _STEP
    remarks = [f"Shadowed: {copy} ({copy.loader.name})" for copy in explanation.shadowed] + explanation.hints
    return (
        f"<div><p><b>{escape(explanation.verdict)}</b></p>"
        + svg(width, len(middles) * _ROW, "; ".join(map(str, explanation.steps)), parts)
        + "".join(f"<p>{escape(remark)}</p>" for remark in remarks)
        + "</div>"
    )


def _members(noun: str, members: Sequence[Field | Method]) -> str:
    if not members:
        return f"<div>no {noun}s</div>"
    lines = [f"{'static ' * member.is_static}{member.name} {member.descriptor}" for member in members]
    listing = "<br/>".join(map(escape, abridged(lines, _MOST_MEMBERS)))
    return f"<details><summary>{count(len(members), noun)}</summary><code>{listing}</code></details>"


def _life_cycle(state: State) -> str:
    last = state if state in (State.INITIALIZING, State.ERRONEOUS) else State.INITIALIZED
    phases = [State.LOADED, State.VERIFIED, State.LINKED, last]
    colour = RED if state is State.ERRONEOUS else GREEN
    marked = (
        f"font-weight:bold;padding:1px 7px;border-radius:9px;border:1px solid {colour};background:{colour}30"
    )
    return " → ".join(f'<span style="{marked if p is state else "opacity:0.65"}">{p}</span>' for p in phases)


def class_html(cls: Class) -> str:
    """A class's place, state and members. It loads and links nothing."""
    facts = {
        "loader": cls.loader.name,
        "source": cls.source,
        "module": cls.module,
        "extends": cls.superclass and cls.superclass.name,
        "implements": ", ".join(interface.name for interface in cls.interfaces),
    }
    rows = {"state": _life_cycle(cls.state), **{name: escape(fact) for name, fact in facts.items() if fact}}
    rows["members"] = _members("field", cls.fields) + _members("method", cls.methods)
    body = "".join(f"<tr><th {_CELL}>{name}</th><td {_CELL}>{cell}</td></tr>" for name, cell in rows.items())
    kind = "interface" if cls.is_interface else "class"
    return f"<div><p>{kind} <b>{escape(cls.name)}</b></p><table>{body}</table></div>"

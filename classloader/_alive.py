"""`why_alive`: the path that the collector found, with Python's part of it named."""

import gc
import sys
from collections.abc import Iterator, Mapping
from types import CellType, FunctionType

from ._core import Class, ClassLoader, JavaObject, class_of
lazy from ._html import escape

# How many containers and attributes may lie between a variable and what it holds.
_DEPTH = 4
_WIDTH = 200


class Retention(list[str]):
    """The steps from a root to a loader. `leaks` is false if only references to the loader keep it."""

    leaks = True

    def __str__(self) -> str:
        return "\n  -> ".join(step if step.isprintable() else ascii(step) for step in self)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return f"<ol>{''.join(f'<li><code>{escape(step)}</code></li>' for step in self)}</ol>"


def explain_alive(loader: ClassLoader, found: list[object]) -> Retention:
    steps = found or [loader]
    path = Retention()
    path.leaks = bool(found)
    for place, step in enumerate(steps):
        before = steps[place - 1]
        if isinstance(step, str):
            path.append(step)
        elif place == 0:
            path.append(f"{_variable(step, steps)}: {_describe(step)}")
        elif type(step) is not dict and type(step) is not CellType:
            path.append(f"Python's {_link(before, step)}: {_describe(step)}")
    return path


def _describe(held: object) -> str:
    if isinstance(held, JavaObject):
        return class_of(held).name
    if isinstance(held, Class):
        return f"class {held.name}"
    if isinstance(held, ClassLoader):
        return f"loader {held.name}"
    return f"function {held.__qualname__}" if isinstance(held, FunctionType) else type(held).__name__


def _link(holder: object, held: object) -> str:
    names = holder if isinstance(holder, dict) else getattr(holder, "__dict__", None)
    return next((f"attribute {name}" for name in _keys_of(names or {}, held)), "reference")


def _keys_of(names: Mapping[str, object], held: object) -> Iterator[str]:
    return (name for name, value in list(names.items()) if value is held and isinstance(name, str))


def _namespaces() -> Iterator[tuple[str, Mapping[str, object]]]:
    """Each running function's variables, innermost first, then each module's."""
    for frame in [sys._getframe(), *sys._current_frames().values()]:
        while frame:
            if frame.f_globals is not globals():
                yield frame.f_code.co_name, frame.f_locals
            frame = frame.f_back  # type: ignore[assignment]
    for name, module in list(sys.modules.items()):
        yield name, getattr(module, "__dict__", {})


def _variable(held: object, ours: list[object]) -> str:
    """Names a variable that holds the object, perhaps by way of a few others."""
    variables: dict[int, str] = {}
    for place, names in _namespaces():
        for name, address in [(name, id(value)) for name, value in list(names.items())]:
            variables.setdefault(address, f"the Python variable {name} in {place}")
    level = [held]
    for depth in range(_DEPTH):
        for holder in level:
            if id(holder) in variables:
                return variables[id(holder)] + (f", a {type(holder).__name__} that holds" if depth else "")
        level = [one for one in gc.get_referrers(*level) if one is not level and one is not ours][:_WIDTH]
    return "a Python reference"

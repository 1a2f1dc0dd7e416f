"""Where the bytes of an object go."""

from collections.abc import Iterator
from typing import NamedTuple

from ._core import Class, JavaObject, class_of
from ._text import PRIMITIVES, binary_name, columns, printable
lazy from .display_running import layout_html

_SIZES = {"Z": 1, "B": 1, "C": 2, "S": 2, "I": 4, "F": 4, "J": 8, "D": 8}
# As in csrc/link/layout.c: instances of these hold a pointer to the VM's own record.
_LINKED = {"java.lang.Class", "java.lang.ClassLoader", "java.lang.Thread", "java.lang.invoke.MemberName"}
_REFERENCE_SIZE, _ALIGNMENT, _LONGEST_VALUE, _ELEMENTS_SHOWN = 4, 8, 60, 8


class Referent(NamedTuple):
    """Stands for an object that a slot refers to, so that a layout keeps nothing alive."""

    class_name: str

    def __repr__(self) -> str:
        return printable(f"(a {self.class_name})")


class Slot(NamedTuple):
    """A run of bytes in an object."""

    offset: int
    size: int
    kind: str  # "header", "field", "elements" or "gap"
    name: str
    type: str = ""
    owner: str = ""  # the class that declares a field
    value: object = None  # of an object's field or length; of its elements, the first few


class Layout(list[Slot]):
    """The slots of an object, which cover it from offset 0 to `size`."""

    name = ""
    _values: dict[int, str]  # as shown, by offset; empty for a class

    @property
    def size(self) -> int:
        """In bytes, with the padding."""
        return sum(slot.size for slot in self)

    @property
    def fields(self) -> list[Slot]:
        """The instance fields, inherited ones too, by offset."""
        return [slot for slot in self if slot.kind == "field"]

    def _summary(self) -> str:
        lost = sum(slot.size for slot in self if slot.kind == "gap")
        return printable(f"{self.name}: {self.size:,} bytes, {lost} of them unused")

    def _table(self) -> list[tuple[str, ...]]:
        rows: list[tuple[str, ...]] = [("offset", "size", "type", "name", "value" if self._values else "")]
        for slot in self:
            name = f"{slot.owner.rpartition('.')[2]}.{slot.name}" if slot.owner else f"({slot.name})"
            rows.append(
                (str(slot.offset), str(slot.size), slot.type, name, self._values.get(slot.offset, ""))
            )
        return rows

    def __repr__(self) -> str:
        return f"{self._summary()}\n{columns(self._table(), '>><<<')}"

    def _repr_html_(self) -> str:
        return layout_html(self)


def _type(descriptor: str) -> tuple[str, int]:
    """A type's name in Java source, and the size of a field that has it."""
    element = descriptor.lstrip("[")
    name = PRIMITIVES.get(element) or binary_name(element[1:-1])
    return name + "[]" * (len(descriptor) - len(element)), _SIZES.get(descriptor, _REFERENCE_SIZE)


def _detached(value: object) -> object:
    return Referent(class_of(value).name) if isinstance(value, JavaObject) else value


def _shown(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    return (
        f"{value[:_LONGEST_VALUE]!r}..." if isinstance(value, str) and value[_LONGEST_VALUE:] else repr(value)
    )


def _array_slots(cls: Class, array: JavaObject | None) -> Iterator[Slot]:
    length = 0 if array is None else len(array)
    yield Slot(12, 4, "header", "length", "int", value=None if array is None else length)
    if array is not None and length:
        name, size = _type(binary_name(cls.name[1:]))
        first = [_detached(array[index]) for index in range(min(length, _ELEMENTS_SHOWN))]
        yield Slot(16, size * length, "elements", "elements", name, value=first)


def _field_slots(cls: Class | None, obj: JavaObject | None) -> Iterator[Slot]:
    while cls is not None:
        if cls.name in _LINKED:
            yield Slot(16, 8, "header", "the VM's pointer")
        for field in cls.fields:
            if not field.is_static:
                name, size = _type(field.descriptor)
                value = None if obj is None else _detached(field.get(obj))
                yield Slot(field.offset, size, "field", field.name, name, cls.name, value)
        cls = cls.superclass


def layout(target: JavaObject | Class) -> Layout:
    """The header, fields and gaps of a Java object with its values, or of a class's instances.

    It initializes nothing and calls no Java method. An array class is laid out as an empty array.
    """
    if not isinstance(target, JavaObject | Class):
        raise TypeError(f"layout takes a Java object or a Class, not {type(target).__name__}")
    cls, obj = (target, None) if isinstance(target, Class) else (class_of(target), target)
    if cls.is_interface or (cls.superclass is None and cls.name != "java.lang.Object"):
        raise ValueError(f"{printable(cls.name)} has no instances of its own, so it has no layout")
    slots = _array_slots(cls, obj) if cls.name.startswith("[") else _field_slots(cls, obj)
    result = Layout([Slot(0, 8, "header", "class pointer"), Slot(8, 4, "header", "lock word")])
    result.name, result._values = cls.name, {}
    for slot in sorted(slots, key=lambda slot: slot.offset):
        if slot.offset > (end := result[-1].offset + result[-1].size):
            result.append(Slot(end, slot.offset - end, "gap", "gap"))
        result.append(slot)
        if obj is not None and slot.type:
            more = isinstance(slot.value, list) and len(obj) > _ELEMENTS_SHOWN
            result._values[slot.offset] = _shown(slot.value) + ", ..." * more
    if padding := -result.size % _ALIGNMENT:
        result.append(Slot(result.size, padding, "gap", "padding"))
    return result

"""Java's arrays, collections and iterators under Python's protocols. JavaObject's slots call these."""

import operator
lazy from collections.abc import Iterator
lazy from typing import Any

from ._core import Class, JavaObject, class_of, counterpart, is_a
from ._errors import JavaException

_LONGEST_REPR = 200
#: In the order of CPython's Py_LT to Py_GE.
_COMPARISONS = (operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge)


def _is_array(obj: JavaObject) -> bool:
    return class_of(obj).component_type is not None


def _refusal(obj: JavaObject, what: str) -> TypeError:
    return TypeError(f"a {class_of(obj).name} {what}")


def _size(obj: JavaObject) -> Any:
    if is_a(obj, "java.util.Collection") or is_a(obj, "java.util.Map"):
        return obj.size()
    return obj.length() if is_a(obj, "java.lang.CharSequence") else None


def length(obj: JavaObject) -> Any:
    if (size := _size(obj)) is None:
        raise _refusal(obj, "has no len()")
    return size


def truth(obj: JavaObject) -> bool:
    return bool((len(obj) if _is_array(obj) else _size(obj)) != 0)


def _drain(has_next: Any, take: Any) -> Iterator[Any]:
    while has_next():
        yield take()


def iterate(obj: JavaObject) -> Iterator[Any]:
    if _is_array(obj):
        return map(obj.__getitem__, range(len(obj)))
    if is_a(obj, "java.lang.Iterable") or is_a(obj, "java.util.stream.BaseStream"):
        return iterate(obj.iterator())
    if is_a(obj, "java.util.Iterator"):
        return _drain(obj.hasNext, obj.next)
    if is_a(obj, "java.util.Enumeration"):
        return _drain(obj.hasMoreElements, obj.nextElement)
    if is_a(obj, "java.util.Map"):
        return iterate(obj.keySet())
    if is_a(obj, "java.lang.CharSequence"):
        return iter(str(obj))
    raise _refusal(obj, "is not iterable")


def reverse(obj: JavaObject) -> Iterator[Any]:
    return iter([*iterate(obj)][::-1])


def new_array(cls: Class, length: int) -> Any:
    arrays = cls.loader.vm.boot.loadClass("java.lang.reflect.Array").static
    return arrays.newInstance(cls.component_type, operator.index(length))


def contains(obj: JavaObject, item: object) -> Any:
    if is_a(obj, "java.util.Map"):
        return obj.containsKey(item)
    if is_a(obj, "java.lang.CharSequence"):
        return operator.contains(str(obj), item)
    return obj.contains(item) if is_a(obj, "java.util.Collection") else item in iterate(obj)


def _position(obj: JavaObject, index: int) -> int:
    if not is_a(obj, "java.util.List"):
        raise _refusal(obj, "is not subscriptable")
    size: int = obj.size()
    if not -size <= operator.index(index) < size:
        raise IndexError(f"index {index} is out of bounds for length {size}")
    return operator.index(index) % size


def get_item(obj: JavaObject, key: Any) -> Any:
    if is_a(obj, "java.util.Map"):
        if (value := obj.get(key)) is None and not obj.containsKey(key):
            raise KeyError(key)
        return value
    if is_a(obj, "java.lang.CharSequence"):
        return str(obj)[key]
    if isinstance(key, slice) and is_a(obj, "java.util.List"):
        return obj.toArray()[key]
    position = _position(obj, key)
    return obj.get(position)


def set_item(obj: JavaObject, key: Any, value: object) -> None:
    if is_a(obj, "java.util.Map"):
        obj.put(key, value)
    else:
        position = _position(obj, key)
        obj.set(position, value)


def delete_item(obj: JavaObject, key: Any) -> None:
    if _is_array(obj):
        raise TypeError("an array's elements cannot be deleted")
    if is_a(obj, "java.util.Map"):
        get_item(obj, key)
    else:
        key = _position(obj, key)
    obj.remove(key)


def compare(obj: JavaObject, other: object, operation: int) -> Any:
    test = _COMPARISONS[operation]
    is_java = isinstance(other, JavaObject) and class_of(other).loader.vm is class_of(obj).loader.vm
    if test not in (operator.eq, operator.ne):
        comparable = is_java and is_a(obj, "java.lang.Comparable")
        return test(obj.compareTo(other), 0) if comparable else NotImplemented
    if is_java:
        return test(obj.equals(other), True)
    if isinstance(other, bytes | list | set | frozenset | dict) and _is_container(obj):
        return test(obj[:] if isinstance(other, list) and is_a(obj, "[B") else to_python(obj), other)
    return NotImplemented


def describe(obj: JavaObject) -> str:
    name = class_of(obj).name
    try:
        text = repr(obj[:_LONGEST_REPR]) if _is_array(obj) else str(obj)
    except JavaException as error:
        return f"<{name}, whose toString() throws {error.java_name}>"
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[: _LONGEST_REPR + 1])
    text = text if len(text) <= _LONGEST_REPR else f"{text[:_LONGEST_REPR]}..."
    return f"<{text}>" if text.startswith(f"{name}@") else f"<{name} {text}>"


def _is_container(obj: JavaObject) -> bool:
    return _is_array(obj) or is_a(obj, "java.util.Collection") or is_a(obj, "java.util.Map")


def to_python(obj: object) -> Any:
    """A copy in which each array, collection and map is a list, set or dict, and each `byte[]` is bytes.

    A `java.lang.Class` becomes its `Class`, and a `java.lang.ClassLoader` its loader.
    Any other object stays as it is. A key or a set's member that is itself a collection becomes hashable.
    """
    return _convert(obj, {})


def _convert(obj: object, copies: dict[int, tuple[object, Any]]) -> Any:
    if not isinstance(obj, JavaObject) or not _is_container(obj):
        return counterpart(obj)
    if id(obj) in copies:
        return copies[id(obj)][1]
    if is_a(obj, "[B"):
        return bytes(obj)
    # The copy is known before it is filled, since a collection can hold itself.
    copy: Any = {} if is_a(obj, "java.util.Map") else set() if is_a(obj, "java.util.Set") else []
    copies[id(obj)] = (obj, copy)
    if isinstance(copy, dict):
        for entry in obj.entrySet():
            copy[_frozen(_convert(entry.getKey(), copies))] = _convert(entry.getValue(), copies)
        return copy
    items = [_convert(item, copies) for item in (obj if _is_array(obj) else obj.toArray())[:]]
    if isinstance(copy, set):
        copy.update(map(_frozen, items))
    else:
        copy.extend(items)
    return copy


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return frozenset((key, _frozen(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(_frozen, value))
    return frozenset(value) if isinstance(value, set) else value

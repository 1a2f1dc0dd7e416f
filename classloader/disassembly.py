"""A ClassFile or a DexClass as text in the manner of `javap`, and as data for JSON."""

import math
import re
from collections.abc import Iterator
from typing import Any

from . import classfile as cf
from ._text import PRIMITIVES, printable
lazy from ._core import ClassFile, DexClass, DexField, DexMethod, FieldInfo, MethodInfo

_INTERFACE, _ABSTRACT = 0x200, 0x400
_SHARED_FLAGS = {1: "public", 2: "private", 4: "protected", _ABSTRACT: "abstract", 8: "static", 0x10: "final"}
_CLASS_FLAGS = _SHARED_FLAGS | {0x1000: "synthetic"}
_FIELD_FLAGS = _CLASS_FLAGS | {0x40: "volatile", 0x80: "transient", 0x4000: "enum"}
_METHOD_FLAGS = _CLASS_FLAGS | {
    0x20: "synchronized",
    0x40: "bridge",
    0x80: "varargs",
    0x100: "native",
    0x800: "strictfp",
}
_CLASS_KINDS = {0x8000: "module", 0x2000: "@interface", _INTERFACE: "interface", 0x4000: "enum"}
_TYPE = re.compile(r"(\[*)(?:L([^;]*);|([A-Z]))")


def render(classfile: ClassFile) -> str:
    """The class's declaration, attributes, members and code. Nothing in it can command a terminal."""
    return "".join(printable(line) + "\n" for line in _class_lines(classfile))


def render_dex(dex_class: DexClass) -> str:
    """As `render`, for a class of a DEX file."""
    return "".join(printable(line) + "\n" for line in _dex_lines(dex_class))


def dex_as_dict(dex_class: DexClass) -> dict[str, Any]:
    """As `as_dict`, for a class of a DEX file."""

    def parts(item: object, *names: str) -> dict[str, Any]:
        return {name: _plain(getattr(item, name)) for name in ("name", "flags", "annotations", *names)}

    code = ("parameter_annotations", "registers", "instructions", "handlers", "lines")
    return parts(dex_class, "superclass", "interfaces", "source_file") | {
        "fields": [parts(field, "descriptor", "value") for field in dex_class.fields],
        "methods": [parts(method, "descriptor", *code) for method in dex_class.methods],
    }


def as_dict(classfile: ClassFile) -> dict[str, Any]:
    """The whole class in what strict JSON can hold. Bytes become hex digits."""
    parts = ("name", "major_version", "minor_version", "flags", "superclass", "interfaces", "source_file")
    data = {part: getattr(classfile, part) for part in parts}
    return data | {
        "constants": _plain(classfile.constants),
        "fields": [_member_dict(field) for field in classfile.fields],
        "methods": [_member_dict(method) for method in classfile.methods],
        "attributes": _plain(classfile.attributes),
    }


def _member_dict(member: FieldInfo | MethodInfo) -> dict[str, Any]:
    return {part: _plain(getattr(member, part)) for part in ("name", "descriptor", "flags", "attributes")}


def _plain(value: Any) -> Any:
    match value:
        case cf.Constant():
            return {"index": value.index, "kind": value.kind, "value": _plain(value.value)}
        case tuple(_fields=names):  # type: ignore[misc]
            return dict(zip(names, map(_plain, value), strict=True))
        case list() | tuple():
            return [_plain(item) for item in value]
        case dict():
            return {str(key): _plain(item) for key, item in value.items()}
        case bytes():
            return value.hex()
        case float() if not math.isfinite(value):
            return str(value)
    return value


def _modifiers(flags: int, names: dict[int, str]) -> str:
    return "".join(name + " " for bit, name in names.items() if flags & bit)


def _types(descriptor: str) -> list[str]:
    """Each type in a descriptor, as Java source spells it."""
    return [
        (PRIMITIVES.get(primitive) or name.replace("/", ".")) + "[]" * len(brackets)
        for brackets, name, primitive in _TYPE.findall(descriptor)
    ]


def _heading(classfile: ClassFile | DexClass) -> str:
    flags = classfile.flags
    kind = next((name for bit, name in _CLASS_KINDS.items() if flags & bit), "class")
    heading = f"{_modifiers(flags & ~_ABSTRACT if flags & _INTERFACE else flags, _CLASS_FLAGS)}{kind} "
    heading += classfile.name
    if classfile.superclass not in (None, "java.lang.Object"):
        heading += f" extends {classfile.superclass}"
    if classfile.interfaces:
        heading += f" {'extends' if flags & _INTERFACE else 'implements'} {', '.join(classfile.interfaces)}"
    return heading


def _field_heading(field: FieldInfo | DexField) -> str:
    return f"  {_modifiers(field.flags, _FIELD_FLAGS)}{_types(field.descriptor)[0]} {field.name}"


def _method_heading(method: MethodInfo | DexMethod) -> str:
    *parameters, result = _types(method.descriptor)
    return f"  {_modifiers(method.flags, _METHOD_FLAGS)}{result} {method.name}({', '.join(parameters)})"


def _present(item: object, *parts: str) -> dict[str, Any]:
    return {part: value for part in parts if (value := getattr(item, part)) not in (None, [])}


def _dex_lines(dex_class: DexClass) -> Iterator[str]:
    yield _heading(dex_class)
    yield from _attribute_lines(_present(dex_class, "source_file", "annotations"), "  ")
    for field in dex_class.fields:
        yield from ("", _field_heading(field))
        yield from _attribute_lines(_present(field, "descriptor", "annotations"), "    ")
        if field.value is not None:
            yield f"    value: {field.value!r}"
    for method in dex_class.methods:
        yield from ("", _method_heading(method))
        yield from _attribute_lines(
            _present(method, "descriptor", "annotations", "parameter_annotations"), "    "
        )
        if instructions := method.instructions:
            yield f"    Code: registers={method.registers}"
            yield from _instruction_lines(instructions, "    ")
            yield from _attribute_lines(_present(method, "handlers", "lines"), "      ")


def _class_lines(classfile: ClassFile) -> Iterator[str]:
    yield _heading(classfile)
    yield f"  version: {classfile.major_version}.{classfile.minor_version}"
    yield from _attribute_lines(classfile.attributes, "  ")
    for field in classfile.fields:
        yield ""
        yield _field_heading(field)
        yield from _attribute_lines({"descriptor": field.descriptor} | field.attributes, "    ")
    for method in classfile.methods:
        yield ""
        yield _method_heading(method)
        yield from _attribute_lines({"descriptor": method.descriptor} | method.attributes, "    ")


def _attribute_lines(attributes: dict[str, Any], indent: str) -> Iterator[str]:
    for name, value in attributes.items():
        if isinstance(value, cf.Code):
            yield from _code_lines(value, indent)
        elif isinstance(value, cf.Module):
            yield f"{indent}{name}:"
            yield from _attribute_lines(value._asdict(), indent + "  ")
        elif isinstance(value, list):
            yield f"{indent}{name}:"
            yield from (f"{indent}  {_show(item)}" for item in value)
        else:
            yield f"{indent}{name}" + ("" if value is True else f": {_show(value)}")


def _instruction_lines(instructions: list[cf.Instruction], indent: str) -> Iterator[str]:
    for offset, _, mnemonic, operands in instructions:
        yield f"{indent}{offset:6}: {mnemonic:15} {', '.join(map(_show, operands))}".rstrip()


def _code_lines(code: cf.Code, indent: str) -> Iterator[str]:
    yield f"{indent}Code: stack={code.max_stack}, locals={code.max_locals}"
    yield from _instruction_lines(code.instructions, indent)
    handlers = {"Exception table": code.handlers} if code.handlers else {}
    yield from _attribute_lines(handlers | code.attributes, indent + "  ")


def _show(value: Any) -> str:
    match value:
        case cf.Constant(kind="String"):
            return '"' + str(value.value).replace("\\", "\\\\").replace('"', '\\"') + '"'
        case cf.Constant():
            return _show(value.value)
        case cf.MemberRef(owner, name, descriptor):
            return f"{owner}.{name}:{descriptor}"
        case cf.Dynamic(bootstrap, name, descriptor):
            return f"#{bootstrap}:{name}:{descriptor}"
        case cf.MethodHandle(kind, member):
            return f"{kind} {_show(member)}"
        case cf.Line(offset, line):
            return f"line {line}: {offset}"
        case cf.Annotation(name, elements):
            return f"@{name}({', '.join(f'{key}={_show(item)}' for key, item in elements.items())})"
        case cf.EnumValue(owner, name):
            return f"{owner}.{name}"
        case cf.ClassValue(descriptor):
            return f"{''.join(_types(descriptor))}.class"
        case tuple(_fields=names):  # type: ignore[misc]
            parts = zip(names, value, strict=True)
            return ", ".join(f"{key}={_show(part)}" for key, part in parts if part not in (None, [], {}))
        case list() | tuple():
            return f"[{', '.join(map(_show, value))}]"
        case dict():
            return "{" + ", ".join(f"{key}: {_show(item)}" for key, item in value.items()) + "}"
        case bytes():
            return f"{len(value)} bytes: {value[:32].hex(' ')}{' ...' if len(value) > 32 else ''}"
    return str(value)

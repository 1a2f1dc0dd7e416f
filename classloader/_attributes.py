"""Decodes a ClassFile's pool and attributes (JVMS 4.4 and 4.7). The extension imports it on first use."""

import struct
import sys
from collections.abc import Callable
from typing import Any

from . import classfile as cf
from ._errors import ClassFormatError, LimitError
lazy from ._core import _Contents

type Raw = list[tuple[str, bytes]]

MAX_ANNOTATION_DEPTH = 64

_KINDS = {
    1: "Utf8", 3: "Integer", 4: "Float", 5: "Long", 6: "Double", 7: "Class", 8: "String", 9: "Fieldref",
    10: "Methodref", 11: "InterfaceMethodref", 12: "NameAndType", 15: "MethodHandle", 16: "MethodType",
    17: "Dynamic", 18: "InvokeDynamic", 19: "Module", 20: "Package",
}  # fmt: skip
_HANDLE_KINDS = (
    "getField", "getStatic", "putField", "putStatic",
    "invokeVirtual", "invokeStatic", "invokeSpecial", "newInvokeSpecial", "invokeInterface",
)  # fmt: skip
_PLAIN_TYPES = ("top", "int", "float", "double", "long", "null", "uninitializedThis")
_ELEMENT_KINDS = dict.fromkeys("BISZC", "Integer") | {"D": "Double", "F": "Float", "J": "Long", "s": "Utf8"}
# The layout of target_info for each target_type but the two that hold a table (JVMS 4.7.20.1).
_TARGETS = {
    **dict.fromkeys((0x00, 0x01, 0x16), "B"),
    **dict.fromkeys((0x10, 0x17, *range(0x42, 0x47)), "H"),
    **dict.fromkeys((0x11, 0x12), "BB"),
    **dict.fromkeys((0x13, 0x14, 0x15), ""),
    **dict.fromkeys(range(0x47, 0x4C), "HB"),
}


def read_file(path: str, most: int) -> bytes:
    with open(path, "rb") as file:
        return file.read(most)


def decode_pool(tags: bytes, values: list[Any]) -> list[cf.Constant | None]:
    """`values` holds text and numbers as they are, and an entry's checked indexes packed into an int."""
    # Kind by kind, each after those that it refers to.
    for wanted in ((7, 8, 12, 16, 19, 20), (9, 10, 11, 17, 18), (15,)):
        for index, tag in enumerate(tags):
            if tag in wanted:
                values[index] = _resolve(_KINDS[tag], values[index] >> 16, values[index] & 0xFFFF, values)
    return [cf.Constant(i, _KINDS[tag], values[i]) if tag else None for i, tag in enumerate(tags)]


def _resolve(kind: str, first: int, second: int, values: list[Any]) -> Any:
    match kind:
        case "Class" | "Package":
            return _dotted(values[second])
        case "NameAndType":
            return cf.NameAndType(values[first], values[second])
        case "Fieldref" | "Methodref" | "InterfaceMethodref":
            return cf.MemberRef(values[first], *values[second])
        case "Dynamic" | "InvokeDynamic":
            return cf.Dynamic(first, *values[second])
        case "MethodHandle":
            return cf.MethodHandle(_HANDLE_KINDS[first - 1], values[second])
    return values[second]


def _dotted(name: str) -> str:
    return sys.intern(name.replace("/", "."))


def _type_name(descriptor: str) -> str:
    return _dotted(descriptor[1:-1]) if descriptor.startswith("L") else descriptor


class _Reader:
    """Reads one attribute. The JVM checks few of them, so nothing here trusts the bytes."""

    def __init__(self, contents: _Contents, name: str, data: bytes) -> None:
        self.contents, self.pool, self.name, self.data = contents, contents.pool, name, data
        self.at = 0

    def error(self, reason: str) -> ClassFormatError:
        return ClassFormatError(f"{self.contents.label}: malformed {self.name} attribute: {reason}")

    def take(self, size: int) -> bytes:
        self.at += size
        if self.at > len(self.data):
            raise self.error("it is cut short")
        return self.data[self.at - size : self.at]

    def rest(self) -> bytes:
        return self.take(len(self.data) - self.at)

    def u1(self) -> int:
        return self.take(1)[0]

    def u2(self) -> int:
        return int.from_bytes(self.take(2))

    def unpack(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(">" + layout, self.take(struct.calcsize(">" + layout)))

    def table[T](self, read: Callable[[], T], count: int | None = None) -> list[T]:
        return [read() for _ in range(self.u2() if count is None else count)]

    def constant(self, kind: str | None = None) -> cf.Constant:
        index = self.u2()
        constant = self.pool[index] if index < len(self.pool) else None
        if constant is None or kind not in (None, constant.kind):
            raise self.error(f"there is no {kind or 'constant'} at index {index}")
        return constant

    def optional(self, kind: str) -> Any:
        if self.data.startswith(b"\0\0", self.at):
            self.at += 2
            return None
        return self.constant(kind).value

    def text(self, kind: str = "Utf8") -> str:
        return str(self.constant(kind).value)

    def names(self, kind: str = "Class") -> list[str]:
        return self.table(lambda: self.text(kind))

    def annotation(self, depth: int = 0) -> cf.Annotation:
        name = _type_name(self.text())
        elements = dict(self.table(lambda: (self.text(), self.element(depth + 1))))
        return cf.Annotation(name, elements, "Invisible" not in self.name)

    def annotations(self) -> list[cf.Annotation]:
        return self.table(self.annotation)

    def element(self, depth: int = 0) -> Any:
        if depth > MAX_ANNOTATION_DEPTH:
            raise LimitError(f"{self.contents.label}: annotations nest more than {MAX_ANNOTATION_DEPTH} deep")
        match chr(self.u1()):
            case "e":
                return cf.EnumValue(_type_name(self.text()), self.text())
            case "c":
                return cf.ClassValue(self.text())
            case "@":
                return self.annotation(depth)
            case "[":
                return self.table(lambda: self.element(depth + 1))
            case tag if tag in _ELEMENT_KINDS:
                value = self.constant(_ELEMENT_KINDS[tag]).value
                return bool(value) if tag == "Z" else chr(value & 0xFFFF) if tag == "C" else value
            case tag:
                raise self.error(f"unknown element tag {tag!r}")

    def type_annotation(self) -> cf.TypeAnnotation:
        kind = self.u1()
        if kind not in _TARGETS and kind not in (0x40, 0x41):
            raise self.error(f"unknown target type {kind}")
        target = self.unpack(_TARGETS[kind]) if kind in _TARGETS else self.table(lambda: self.unpack("HHH"))
        path = self.table(lambda: (self.u1(), self.u1()), self.u1())
        return cf.TypeAnnotation(kind, tuple(target), path, self.annotation())

    def verification_type(self) -> str:
        tag = self.u1()
        if tag > 8:
            raise self.error(f"unknown verification type {tag}")
        return (
            self.text("Class")
            if tag == 7
            else f"uninitialized {self.u2()}"
            if tag == 8
            else _PLAIN_TYPES[tag]
        )

    def frame(self, previous: int) -> cf.Frame:
        kind = self.u1()
        if 128 <= kind < 247:
            raise self.error(f"reserved frame type {kind}")
        offset = previous + 1 + (kind % 64 if kind < 128 else self.u2())
        if kind == 255:
            return cf.Frame(
                offset, "full", 0, self.table(self.verification_type), self.table(self.verification_type)
            )
        if kind > 251:
            return cf.Frame(offset, "append", 0, self.table(self.verification_type, kind - 251), [])
        if 247 < kind < 251:
            return cf.Frame(offset, "chop", 251 - kind, [], [])
        return cf.Frame(offset, "same", 0, [], [self.verification_type()] if 64 <= kind <= 247 else [])

    def frames(self) -> list[cf.Frame]:
        frames: list[cf.Frame] = []
        for _ in range(self.u2()):
            frames.append(self.frame(frames[-1].offset if frames else -1))
        return frames

    def variables(self) -> list[cf.LocalVariable]:
        return self.table(lambda: cf.LocalVariable(self.u2(), self.u2(), self.text(), self.text(), self.u2()))

    def inner_class(self) -> cf.InnerClass:
        return cf.InnerClass(self.text("Class"), self.optional("Class"), self.optional("Utf8"), self.u2())

    def bootstrap_method(self) -> cf.BootstrapMethod:
        return cf.BootstrapMethod(self.constant("MethodHandle").value, self.table(self.constant))

    def component(self) -> cf.RecordComponent:
        name, descriptor = self.text(), self.text()
        raw = self.table(lambda: (self.text(), self.take(*self.unpack("I"))))
        return cf.RecordComponent(name, descriptor, decode_attributes(self.contents, "component", raw))

    def exports(self) -> cf.Exports:
        return cf.Exports(self.text("Package"), self.u2(), self.names("Module"))

    def module(self) -> cf.Module:
        return cf.Module(
            name=self.text("Module"),
            flags=self.u2(),
            version=self.optional("Utf8"),
            requires=self.table(lambda: cf.Requires(self.text("Module"), self.u2(), self.optional("Utf8"))),
            exports=self.table(self.exports),
            opens=self.table(self.exports),
            uses=self.names(),
            provides=self.table(lambda: cf.Provides(self.text("Class"), self.names())),
        )


type _Decoders = dict[str, Callable[[_Reader], Any]]


def _both(suffix: str, decoder: Callable[[_Reader], Any]) -> _Decoders:
    return {f"RuntimeVisible{suffix}": decoder, f"RuntimeInvisible{suffix}": decoder}


_ANNOTATIONS = _both("Annotations", _Reader.annotations)
_TYPE_ANNOTATIONS = _both("TypeAnnotations", lambda r: r.table(r.type_annotation))
_COMPONENT: _Decoders = {"Signature": _Reader.text, **_ANNOTATIONS, **_TYPE_ANNOTATIONS}
_DECLARATION: _Decoders = {**_COMPONENT, "Synthetic": lambda r: True, "Deprecated": lambda r: True}
_DECODERS: dict[str, _Decoders] = {
    "class": {
        **_DECLARATION,
        "BootstrapMethods": lambda r: r.table(r.bootstrap_method),
        "EnclosingMethod": lambda r: cf.EnclosingMethod(r.text("Class"), r.optional("NameAndType")),
        "InnerClasses": lambda r: r.table(r.inner_class),
        "Module": _Reader.module,
        "ModuleMainClass": lambda r: r.text("Class"),
        "ModulePackages": lambda r: r.names("Package"),
        "NestHost": lambda r: r.text("Class"),
        "NestMembers": _Reader.names,
        "PermittedSubclasses": _Reader.names,
        "Record": lambda r: r.table(r.component),
        "SourceDebugExtension": lambda r: r.rest().decode(errors="replace"),
        "SourceFile": _Reader.text,
    },
    "field": {**_DECLARATION, "ConstantValue": lambda r: r.constant().value},
    "method": {
        **_DECLARATION,
        **_both("ParameterAnnotations", lambda r: r.table(r.annotations, r.u1())),
        "AnnotationDefault": _Reader.element,
        "Exceptions": _Reader.names,
        "MethodParameters": lambda r: r.table(lambda: cf.Parameter(r.optional("Utf8"), r.u2()), r.u1()),
    },
    "code": {
        **_TYPE_ANNOTATIONS,
        "LineNumberTable": lambda r: r.table(lambda: cf.Line(r.u2(), r.u2())),
        "LocalVariableTable": _Reader.variables,
        "LocalVariableTypeTable": _Reader.variables,
        "StackMapTable": _Reader.frames,
    },
    "component": _COMPONENT,
}


def _decode(contents: _Contents, decoder: Callable[[_Reader], Any], name: str, data: bytes) -> Any:
    reader = _Reader(contents, name, data)
    value = decoder(reader)
    if reader.rest():
        raise reader.error("it has extra bytes")
    return value


def decode_attributes(contents: _Contents, place: str, raw: Raw) -> dict[str, Any]:
    """An attribute that is unknown in this place, or malformed, stays bytes."""
    attributes: dict[str, Any] = {}
    for name, data in raw:
        decoder = _DECODERS[place].get(name)
        try:
            value = _decode(contents, decoder, name, data) if decoder else data
        except ClassFormatError:
            value = data
        if isinstance(value, list) and isinstance(attributes.get(name), list):
            attributes[name] += value
        else:
            attributes[name] = value
    return attributes


def decode_annotations(contents: _Contents, place: str, raw: Raw) -> list[cf.Annotation]:
    tables = [(name, data) for name, data in raw if name in _ANNOTATIONS]
    return [found for name, data in tables for found in _decode(contents, _DECODERS[place][name], name, data)]


def decode_code(
    contents: _Contents,
    max_stack: int,
    max_locals: int,
    instructions: list[cf.Instruction],
    handlers: bytes,
    raw: Raw,
) -> cf.Code:
    r = _Reader(contents, "Code", handlers)
    table = r.table(lambda: cf.Handler(r.u2(), r.u2(), r.u2(), r.optional("Class")), len(handlers) // 8)
    return cf.Code(max_stack, max_locals, instructions, table, decode_attributes(contents, "code", raw))

"""The values that a `ClassFile` is read as. Class names are binary names; descriptors are as in the file."""

from dataclasses import dataclass
from typing import Any, NamedTuple


@dataclass(frozen=True, slots=True)
class Constant:
    """An entry of the constant pool (JVMS 4.4), with the entries that it refers to filled in."""

    index: int
    kind: str  # as JVMS spells it: "Utf8", "Class", "Methodref"...
    value: Any  # a str, a number, or one of the four records below


class NameAndType(NamedTuple):
    name: str
    descriptor: str


class MemberRef(NamedTuple):
    owner: str
    name: str
    descriptor: str


class MethodHandle(NamedTuple):
    kind: str  # "getField", "invokeStatic"...
    member: MemberRef


class Dynamic(NamedTuple):
    bootstrap: int  # its place in the BootstrapMethods attribute
    name: str
    descriptor: str


class Instruction(NamedTuple):
    """A jump's operand is its target's offset. `wide` shows as the instruction that it widens."""

    offset: int
    opcode: int
    mnemonic: str
    operands: tuple[Any, ...]  # for a switch: a dict of key to target, and the default target


class Handler(NamedTuple):
    start: int
    end: int
    target: int
    catch_type: str | None  # None for any


class Line(NamedTuple):
    offset: int
    line: int


class Code(NamedTuple):
    max_stack: int
    max_locals: int
    instructions: list[Instruction]
    handlers: list[Handler]
    attributes: dict[str, Any]

    @property
    def lines(self) -> list[Line]:
        return sorted(self.attributes.get("LineNumberTable", ()))


class LocalVariable(NamedTuple):
    start: int
    length: int
    name: str
    type: str  # a descriptor; in a LocalVariableTypeTable, a signature
    slot: int


class Frame(NamedTuple):
    """An entry of a StackMapTable. Types are as javap shows them: "int", "uninitialized 4", a class."""

    offset: int
    kind: str  # "same", "chop", "append" or "full"
    chopped: int
    locals: list[str]  # those appended, or all of them in a full frame
    stack: list[str]


class Annotation(NamedTuple):
    type: str
    elements: dict[str, Any]  # numbers, strings, lists, EnumValue, ClassValue and Annotation
    visible: bool  # to reflection


class EnumValue(NamedTuple):
    type: str
    name: str


class ClassValue(NamedTuple):
    descriptor: str


class TypeAnnotation(NamedTuple):
    """The numbers are those of JVMS 4.7.20."""

    target_type: int
    target: tuple[Any, ...]
    path: list[tuple[int, int]]
    annotation: Annotation


class Parameter(NamedTuple):
    name: str | None
    flags: int


class InnerClass(NamedTuple):
    name: str
    outer: str | None
    simple_name: str | None
    flags: int


class EnclosingMethod(NamedTuple):
    owner: str
    method: NameAndType | None


class BootstrapMethod(NamedTuple):
    method: MethodHandle
    arguments: list[Constant]


class RecordComponent(NamedTuple):
    name: str
    descriptor: str
    attributes: dict[str, Any]


class Requires(NamedTuple):
    module: str
    flags: int
    version: str | None


class Exports(NamedTuple):
    """An `exports` or an `opens` directive."""

    package: str
    flags: int
    to: list[str]


class Provides(NamedTuple):
    service: str
    providers: list[str]


class Module(NamedTuple):
    name: str
    flags: int
    version: str | None
    requires: list[Requires]
    exports: list[Exports]
    opens: list[Exports]
    uses: list[str]
    provides: list[Provides]

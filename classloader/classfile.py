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
    """A member's name and descriptor, without its class."""

    name: str
    descriptor: str


class MemberRef(NamedTuple):
    """A field or method, as code refers to it."""

    owner: str
    name: str
    descriptor: str


class MethodHandle(NamedTuple):
    """A member, and how the handle uses it."""

    kind: str  # "getField", "invokeStatic"...
    member: MemberRef


class Dynamic(NamedTuple):
    """A dynamic constant or call site."""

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
    """The code from `start` to before `end` has its exceptions sent to `target`."""

    start: int
    end: int
    target: int
    catch_type: str | None  # None for any


class Line(NamedTuple):
    """A source line, and the offset at which it starts."""

    offset: int
    line: int


class Code(NamedTuple):
    """A method's Code attribute (JVMS 4.7.3)."""

    max_stack: int
    max_locals: int
    instructions: list[Instruction]
    handlers: list[Handler]
    attributes: dict[str, Any]

    @property
    def lines(self) -> list[Line]:
        """The source line that starts at each offset."""
        return sorted(self.attributes.get("LineNumberTable", ()))


class LocalVariable(NamedTuple):
    """A variable that is in `slot` for `length` bytes of code from `start`."""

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
    """An annotation, with the elements that it spells out."""

    type: str
    elements: dict[str, Any]  # numbers, strings, lists, EnumValue, ClassValue and Annotation
    visible: bool  # to reflection


class EnumValue(NamedTuple):
    """An enum constant in an annotation."""

    type: str
    name: str


class ClassValue(NamedTuple):
    """A class literal in an annotation."""

    descriptor: str


class TypeAnnotation(NamedTuple):
    """The numbers are those of JVMS 4.7.20."""

    target_type: int
    target: tuple[Any, ...]
    path: list[tuple[int, int]]
    annotation: Annotation


class Parameter(NamedTuple):
    """An entry of MethodParameters (JVMS 4.7.24)."""

    name: str | None
    flags: int


class InnerClass(NamedTuple):
    """An entry of InnerClasses (JVMS 4.7.6)."""

    name: str
    outer: str | None
    simple_name: str | None
    flags: int


class EnclosingMethod(NamedTuple):
    """Where a local or anonymous class is declared (JVMS 4.7.7)."""

    owner: str
    method: NameAndType | None


class BootstrapMethod(NamedTuple):
    """An entry of BootstrapMethods (JVMS 4.7.23)."""

    method: MethodHandle
    arguments: list[Constant]


class RecordComponent(NamedTuple):
    """An entry of a Record attribute (JVMS 4.7.30)."""

    name: str
    descriptor: str
    attributes: dict[str, Any]


class Requires(NamedTuple):
    """A `requires` directive."""

    module: str
    flags: int
    version: str | None


class Exports(NamedTuple):
    """An `exports` or an `opens` directive."""

    package: str
    flags: int
    to: list[str]


class Provides(NamedTuple):
    """A `provides` directive."""

    service: str
    providers: list[str]


class Module(NamedTuple):
    """A Module attribute (JVMS 4.7.25)."""

    name: str
    flags: int
    version: str | None
    requires: list[Requires]
    exports: list[Exports]
    opens: list[Exports]
    uses: list[str]
    provides: list[Provides]

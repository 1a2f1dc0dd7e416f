"""Assembles the text of a method into a Code attribute. One instruction or directive a line:

    loop:                                  a label; wherever one is used, a number is an absolute offset
    frame int p/A [I | uninitialized:made  a full stack map frame here: locals, then `|` and the stack
    catch start end handler [p/Oops]       an exception table entry
    line 12                                a LineNumberTable entry
    bytes 0xca 0xfe                        anything at all
    iinc 1 -1   /   wide iload 300   /   newarray int   /   multianewarray [[I 2
    getfield p/A count I   /   invokestatic [interface] p/I run ()V
    ldc 1   /   ldc 1.5   /   ldc "text"   /   ldc class p/A   /   ldc methodtype ()V
    ldc methodhandle invokestatic [interface] p/A run ()V
    tableswitch LOW DEFAULT LABEL...   /   lookupswitch DEFAULT KEY:LABEL...

`#7` stands for any constant-pool operand: f"invokedynamic #{index}". `//` starts a comment.
"""

import re
import struct

from support.opcodes import FIELD_ACCESSES, INVOCATIONS, OPCODES
from support.pool import table, u2

TOKEN = re.compile(r'"[^"]*"|//.*|\S+')
PARAMETER = re.compile(r"\[*(?:L[^;]*;|.)")
ARRAY_TYPES = ("boolean", "char", "float", "double", "byte", "short", "int", "long")
SIMPLE_TYPES = ("top", "int", "float", "double", "long", "null", "uninitializedThis")
CLASS_USES = ("new", "anewarray", "checkcast", "instanceof", "multianewarray")


def parameters(descriptor):
    return PARAMETER.findall(descriptor[1:].partition(")")[0])


def argument_slots(descriptor):
    return sum(2 if parameter in ("J", "D") else 1 for parameter in parameters(descriptor))


def _signed(size, *values):
    """Takes both readings of the bytes, so that 255 and -1 are the same operand."""
    return b"".join((int(value) % 256**size).to_bytes(size, "big") for value in values)


class _Assembler:
    """One pass. The first finds the labels, and the second is given them."""

    def __init__(self, pool, text, known_labels):
        self.pool = pool
        self.known_labels = known_labels
        self.labels = {}
        self.code = bytearray()
        self.handlers, self.frames, self.lines = [], [], []
        self.last_frame = -1
        for line in text.splitlines():
            words = [word for word in TOKEN.findall(line) if not word.startswith("//")]
            while words and words[0].endswith(":"):
                self.labels[words.pop(0)[:-1]] = len(self.code)
            if words:
                self.statement(*words)

    def statement(self, word, *operands):
        if word == "frame":
            self.frame(operands)
        elif word == "catch":
            caught = self.class_index(operands[3]) if operands[3:] else 0
            self.handlers.append(u2(*map(self.offset, operands[:3]), caught))
        elif word == "line":
            self.lines.append(u2(len(self.code), int(operands[0])))
        elif word == "bytes":
            self.code += bytes(int(byte, 0) for byte in operands)
        else:
            self.code += bytes([OPCODES[word]]) + self.operands(word, operands)

    def offset(self, label):
        if label.lstrip("-").isdigit():
            return int(label)
        return 0 if self.known_labels is None else self.known_labels[label]

    def jumps(self, size, *labels):
        return _signed(size, *(self.offset(label) - len(self.code) for label in labels))

    def class_index(self, name):
        return int(name[1:]) if name.startswith("#") else self.pool.cls(name)

    def operands(self, mnemonic, words):
        if words and words[0].startswith("#"):
            index = _signed(1 if mnemonic == "ldc" else 2, words[0][1:])
            return index + (
                bytes(2) if mnemonic == "invokedynamic" and not words[1:] else _signed(1, *words[1:])
            )
        if mnemonic in FIELD_ACCESSES + INVOCATIONS:
            index = u2(self.pool.member(mnemonic, *words[-3:], words[0] == "interface"))
            return index + (
                bytes([argument_slots(words[-1]) + 1, 0]) if mnemonic == "invokeinterface" else b""
            )
        if mnemonic in CLASS_USES:
            return u2(self.pool.cls(words[0])) + _signed(1, *words[1:])
        if mnemonic.startswith("ldc"):
            return self.constant(words, wide=mnemonic == "ldc2_w").to_bytes(
                1 if mnemonic == "ldc" else 2, "big"
            )
        if mnemonic.startswith(("if", "goto", "jsr")):
            return self.jumps(4 if mnemonic.endswith("_w") else 2, *words)
        if mnemonic.endswith("switch"):
            return bytes(-(len(self.code) + 1) % 4) + getattr(self, mnemonic)(*words)
        if mnemonic == "wide":
            return bytes([OPCODES[words[0]]]) + _signed(2, *words[1:])
        if mnemonic == "newarray" and words[0] in ARRAY_TYPES:
            return bytes([ARRAY_TYPES.index(words[0]) + 4])
        return _signed(2 if mnemonic == "sipush" else 1, *words)

    def tableswitch(self, low, default, *targets):
        return self.jumps(4, default) + _signed(4, low, int(low) + len(targets) - 1) + self.jumps(4, *targets)

    def lookupswitch(self, default, *pairs):
        cases = (_signed(4, key) + self.jumps(4, label) for key, label in (pair.split(":") for pair in pairs))
        return self.jumps(4, default) + _signed(4, len(pairs)) + b"".join(cases)

    def constant(self, words, wide):
        pool = self.pool
        match words:
            case ["class", name]:
                return pool.cls(name)
            case ["methodtype", descriptor]:
                return pool.method_type(descriptor)
            case ["methodhandle", kind, *member]:
                return pool.method_handle(kind, *member[-3:], member[0] == "interface")
            case [text] if text.startswith('"'):
                return pool.string(text[1:-1])
            case [number] if "." in number:
                return (pool.double if wide else pool.float)(float(number))
        return (pool.long if wide else pool.integer)(int(*words))

    def frame(self, words):
        local_types, _, stack = (part.split() for part in " ".join(words).partition("|"))
        types = (table([self.verification_type(name) for name in names]) for names in (local_types, stack))
        self.frames.append(b"\xff" + u2(len(self.code) - self.last_frame - 1) + b"".join(types))
        self.last_frame = len(self.code)

    def verification_type(self, name):
        if name in SIMPLE_TYPES:
            return bytes([SIMPLE_TYPES.index(name)])
        if name.startswith("uninitialized:"):
            return b"\x08" + u2(self.offset(name.partition(":")[2]))
        return b"\x07" + u2(self.class_index(name))


def assemble(pool, text, max_stack, max_locals, attributes=()):
    """The whole Code attribute."""
    method = _Assembler(pool, text, _Assembler(pool, text, None).labels)
    tables = {"StackMapTable": method.frames, "LineNumberTable": method.lines}
    attributes = [*(pool.attribute(name, table(rows)) for name, rows in tables.items() if rows), *attributes]
    header = struct.pack(">HHI", max_stack, max_locals, len(method.code))
    return pool.attribute("Code", header + method.code + table(method.handlers) + table(attributes))

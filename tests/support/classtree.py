"""Takes a valid class file apart into pieces that can be edited, and puts it together with right lengths."""

import struct
from dataclasses import dataclass
from io import BytesIO

from support.pool import table, u2

UTF8, LONG, DOUBLE, CLASS, NAME_AND_TYPE = 1, 5, 6, 7, 12
ENTRY_SIZES = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4}


@dataclass
class Entry:
    tag: int
    body: bytearray  # Of a Utf8, without its length.

    def __bytes__(self):
        return bytes([self.tag]) + (u2(len(self.body)) if self.tag == UTF8 else b"") + self.body


@dataclass
class Code:
    max_stack: int
    max_locals: int
    instructions: bytearray
    handlers: list
    attributes: list

    def __bytes__(self):
        header = struct.pack(">HHI", self.max_stack, self.max_locals, len(self.instructions))
        return header + self.instructions + table(self.handlers) + _table(self.attributes)


@dataclass
class Attribute:
    name: int
    body: bytearray | Code
    length_error: int = 0

    def __bytes__(self):
        body = bytes(self.body)
        return struct.pack(">HI", self.name, (len(body) + self.length_error) % 2**32) + body


@dataclass
class Member:
    flags: int
    name: int
    descriptor: int
    attributes: list

    def __bytes__(self):
        return u2(self.flags, self.name, self.descriptor) + _table(self.attributes)


def _table(items):
    return table([bytes(item) for item in items])


class ClassTree:
    """`pool` holds an Entry for each index, and None at 0 and after a long or a double."""

    def __init__(self, data):
        self._file = BytesIO(data[4:])
        self.minor, self.major, count = self._u2(), self._u2(), self._u2()
        self.pool = [None]
        while len(self.pool) < count:
            tag = self._file.read(1)[0]
            self.pool.append(Entry(tag, self._bytes(self._u2() if tag == UTF8 else ENTRY_SIZES[tag])))
            self.pool += [None] * (tag in (LONG, DOUBLE))
        self.flags, self.this, self.superclass = self._u2(), self._u2(), self._u2()
        self.interfaces = self._many(self._u2)
        self.fields, self.methods = self._many(self._member), self._many(self._member)
        self.attributes = self._many(self._attribute)

    def __bytes__(self):
        pool = b"".join(bytes(entry) for entry in self.pool if entry)
        head = u2(0xCAFE, 0xBABE, self.minor, self.major, len(self.pool)) + pool
        names = u2(self.flags, self.this, self.superclass) + table(self.interfaces)
        return head + names + _table(self.fields) + _table(self.methods) + _table(self.attributes)

    def _bytes(self, size):
        return bytearray(self._file.read(size))

    def _u2(self):
        return int.from_bytes(self._file.read(2))

    def _u4(self):
        return int.from_bytes(self._file.read(4))

    def _many(self, read):
        return [read() for _ in range(self._u2())]

    def _member(self):
        return Member(self._u2(), self._u2(), self._u2(), self._many(self._attribute))

    def _attribute(self):
        name, length = self._u2(), self._u4()
        if self.text(name) != b"Code":
            return Attribute(name, self._bytes(length))
        start = self._u2(), self._u2(), self._bytes(self._u4())
        return Attribute(name, Code(*start, self._many(lambda: self._bytes(8)), self._many(self._attribute)))

    def text(self, index):
        entry = self.pool[index] if index < len(self.pool) else None
        return bytes(entry.body) if entry and entry.tag == UTF8 else b""

    def add(self, tag, body):
        self.pool.append(Entry(tag, bytearray(body)))
        return len(self.pool) - 1

    def indexes(self, *tags):
        return [index for index, entry in enumerate(self.pool) if entry and entry.tag in tags]

    @property
    def codes(self):
        return [a.body for method in self.methods for a in method.attributes if isinstance(a.body, Code)]

    @property
    def attribute_lists(self):
        return [owner.attributes for owner in (self, *self.fields, *self.methods, *self.codes)]

    def attributes_named(self, *names):
        return [a for attributes in self.attribute_lists for a in attributes if self.text(a.name) in names]

"""A constant pool under construction. It checks nothing, so that tests can build invalid ones."""

import struct

from support.opcodes import FIELD_ACCESSES, HANDLE_KINDS


def u2(*values):
    return struct.pack(f">{len(values)}H", *values)


def table(items):
    """A count, then the items: each is bytes, or a number to be written as a u2."""
    return u2(len(items)) + b"".join(u2(item) if isinstance(item, int) else item for item in items)


def modified_utf8(text):
    if text.isascii() and "\0" not in text:
        return text.encode()
    units = memoryview(text.encode("utf-16", "surrogatepass"))[2:].cast("H")
    return b"".join(chr(unit).encode("utf-8", "surrogatepass") if unit else b"\xc0\x80" for unit in units)


class Pool:
    """Each method returns the index of its entry, adding it if it is new.

    Wherever a name is expected, an int is taken as a ready index, right or wrong.
    """

    def __init__(self):
        self.count = 1
        self.indexes = {}
        self.bootstrap_methods = []

    def __bytes__(self):
        return u2(self.count) + b"".join(self.indexes)

    def raw(self, tag, body):
        entry = bytes([tag]) + body
        if entry not in self.indexes:
            self.indexes[entry] = self.count
            self.count += 2 if tag in (5, 6) else 1
        return self.indexes[entry]

    def utf8(self, text):
        """`text` is a str, or bytes to be stored as they are."""
        if isinstance(text, int):
            return text
        data = modified_utf8(text) if isinstance(text, str) else text
        return self.raw(1, u2(len(data)) + data)

    def integer(self, value):
        return self.raw(3, struct.pack(">i", value))

    def float(self, value):
        return self.raw(4, struct.pack(">f", value))

    def long(self, value):
        return self.raw(5, struct.pack(">q", value))

    def double(self, value):
        return self.raw(6, struct.pack(">d", value))

    def cls(self, name):
        """None is index 0, as for a missing superclass."""
        return name or 0 if isinstance(name, int | None) else self.raw(7, u2(self.utf8(name)))

    def string(self, text):
        return self.raw(8, u2(self.utf8(text)))

    def field(self, owner, name, descriptor):
        return self.raw(9, u2(self.cls(owner), self.name_and_type(name, descriptor)))

    def method(self, owner, name, descriptor, interface=False):
        return self.raw(11 if interface else 10, u2(self.cls(owner), self.name_and_type(name, descriptor)))

    def member(self, instruction, owner, name, descriptor, interface=False):
        """The kind of reference that `instruction` takes."""
        if instruction in FIELD_ACCESSES:
            return self.field(owner, name, descriptor)
        return self.method(owner, name, descriptor, interface or instruction == "invokeinterface")

    def name_and_type(self, name, descriptor):
        return self.raw(12, u2(self.utf8(name), self.utf8(descriptor)))

    def method_handle(self, kind, owner, name, descriptor, interface=False):
        """`kind` is "getfield", "invokestatic", "newinvokespecial" and so on."""
        member = self.member(kind, owner, name, descriptor, interface)
        return self.raw(15, bytes([HANDLE_KINDS[kind]]) + u2(member))

    def method_type(self, descriptor):
        return self.raw(16, u2(self.utf8(descriptor)))

    def dynamic(self, bootstrap, name, descriptor):
        return self.raw(17, u2(bootstrap, self.name_and_type(name, descriptor)))

    def invoke_dynamic(self, bootstrap, name, descriptor):
        return self.raw(18, u2(bootstrap, self.name_and_type(name, descriptor)))

    def bootstrap(self, handle, *arguments):
        """Adds an entry to the class's BootstrapMethods attribute, and returns its index there."""
        self.bootstrap_methods.append(u2(handle) + table(arguments))
        return len(self.bootstrap_methods) - 1

    def attribute(self, name, body):
        """A whole attribute, for an `attributes` list."""
        return struct.pack(">HI", self.utf8(name), len(body)) + body

'''Builds class files, valid or not, so that a rejection test is a readable valid class and one change.

    counter = ClassBuilder("p/Counter", version=52)
    counter.field("count", "I", PRIVATE)
    counter.constructor()
    counter.method("count", "()I", code="""
        aload_0
        getfield p/Counter count I
        ireturn
    """)
    data = bytes(counter)

Names are internal ones, with slashes. assembler.py gives the syntax of `code`, and pool.py the constants.
'''

from support.assembler import argument_slots, assemble
from support.pool import Pool, table, u2

PUBLIC, PRIVATE, PROTECTED, STATIC, FINAL = 0x1, 0x2, 0x4, 0x8, 0x10
SUPER = SYNCHRONIZED = 0x20
VOLATILE = BRIDGE = 0x40
TRANSIENT = VARARGS = 0x80
NATIVE, INTERFACE, ABSTRACT, STRICT = 0x100, 0x200, 0x400, 0x800
SYNTHETIC, ANNOTATION, ENUM, MODULE = 0x1000, 0x2000, 0x4000, 0x8000
OBJECT = "java/lang/Object"


class ClassBuilder:
    """Any attribute may be changed until `bytes()` is taken. Methods that add return the builder."""

    def __init__(self, name, superclass=OBJECT, interfaces=(), *, flags=PUBLIC | SUPER, version=52, minor=0):
        self.name = name
        self.superclass = superclass
        self.interfaces = list(interfaces)
        self.flags = flags
        self.version = version
        self.minor = minor
        self.pool = Pool()
        self.fields, self.methods, self.attributes = [], [], []

    @property
    def binary_name(self):
        return self.name.replace("/", ".")

    def _member(self, flags, name, descriptor, attributes):
        return u2(flags, self.pool.utf8(name), self.pool.utf8(descriptor)) + table(attributes)

    def field(self, name, descriptor, flags=PUBLIC, *, constant=None, attributes=()):
        """`constant` is the pool index of a ConstantValue; `attributes` come from `pool.attribute`."""
        if constant is not None:
            attributes = [self.pool.attribute("ConstantValue", u2(constant)), *attributes]
        self.fields.append(self._member(flags, name, descriptor, attributes))
        return self

    def method(
        self,
        name,
        descriptor,
        flags=PUBLIC,
        code=None,
        *,
        max_stack=8,
        max_locals=None,
        attributes=(),
        code_attributes=(),
    ):
        """No `code`, no Code attribute. The default `max_locals` is the arguments and 8 more."""
        if code is not None:
            if max_locals is None:
                max_locals = argument_slots(descriptor) + (not flags & STATIC) + 8
            attributes = [assemble(self.pool, code, max_stack, max_locals, code_attributes), *attributes]
        self.methods.append(self._member(flags, name, descriptor, attributes))
        return self

    def constructor(self, flags=PUBLIC):
        return self.method(
            "<init>", "()V", flags, f"aload_0\ninvokespecial {self.superclass} <init> ()V\nreturn"
        )

    def attribute(self, name, body=b""):
        self.attributes.append(self.pool.attribute(name, body))
        return self

    def nest_host(self, name):
        return self.attribute("NestHost", u2(self.pool.cls(name)))

    def nest_members(self, *names):
        return self.attribute("NestMembers", table([self.pool.cls(name) for name in names]))

    def permitted_subclasses(self, *names):
        return self.attribute("PermittedSubclasses", table([self.pool.cls(name) for name in names]))

    def __bytes__(self):
        pool = self.pool
        attributes = list(self.attributes)
        if pool.bootstrap_methods:
            attributes.append(pool.attribute("BootstrapMethods", table(pool.bootstrap_methods)))
        body = u2(self.flags, pool.cls(self.name), pool.cls(self.superclass))
        tables = ([pool.cls(name) for name in self.interfaces], self.fields, self.methods, attributes)
        return (
            u2(0xCAFE, 0xBABE, self.minor, self.version) + bytes(pool) + body + b"".join(map(table, tables))
        )


def interface(name, interfaces=(), *, flags=PUBLIC, **options):
    return ClassBuilder(name, OBJECT, interfaces, flags=flags | INTERFACE | ABSTRACT, **options)


def classes(*builders):
    """The mapping of binary name to bytes that a loader takes as its class path."""
    return {builder.binary_name: bytes(builder) for builder in builders}

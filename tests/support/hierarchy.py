"""Seeded libraries of a few classes, and the changes that put one copy of a class out of step."""

from dataclasses import dataclass, field, replace

from support.builder import (
    ABSTRACT,
    FINAL,
    INTERFACE,
    OBJECT,
    PRIVATE,
    PROTECTED,
    PUBLIC,
    STATIC,
    SUPER,
    ClassBuilder,
)

ACCESS = PUBLIC | PROTECTED | PRIVATE
ACCESS_CHOICES = (PUBLIC, PUBLIC, PUBLIC, PROTECTED, PROTECTED, 0, 0, PRIVATE)
# The method that tells which class it belongs to. All others throw NullPointerException.
TELLING = ("f", "()Ljava/lang/String;")


@dataclass(frozen=True)
class Type:
    """A class or an interface. `members` maps (name, descriptor) to flags."""

    name: str
    version: int
    flags: int = PUBLIC
    superclass: str = OBJECT
    interfaces: tuple = ()
    members: dict = field(default_factory=dict)
    nest_host: str | None = None
    nest_members: tuple = ()
    permitted: tuple = ()
    # (from, to): a method returns the one as the other, so that the verifier has to load them.
    conversion: tuple = ()

    @property
    def is_interface(self):
        return bool(self.flags & INTERFACE)

    def _legal(self, name, descriptor, flags):
        """The nearest flags that the format allows, or None: the format checks have tests of their own."""
        if not descriptor.startswith("("):
            return PUBLIC | STATIC | FINAL if self.is_interface else flags & ~ABSTRACT
        if name == "<init>":
            return None if self.is_interface else flags & ACCESS
        if self.is_interface:
            if self.version < 52:
                return PUBLIC | ABSTRACT
            flags = flags & (STATIC | ABSTRACT) | (PRIVATE if flags & PRIVATE else PUBLIC)
        return flags & ~ABSTRACT if flags & (PRIVATE | STATIC | FINAL) else flags

    def builder(self):
        flags = self.flags & ~FINAL | ABSTRACT if self.is_interface else self.flags | SUPER
        superclass = OBJECT if self.is_interface else self.superclass
        flags &= ~ABSTRACT if flags & FINAL else ~0
        cls = ClassBuilder(self.name, superclass, self.interfaces, flags=flags, version=self.version)
        for (name, descriptor), wanted in self.members.items():
            flags = self._legal(name, descriptor, wanted)
            if flags is not None and descriptor.startswith("("):
                code = f'ldc "{cls.binary_name}"\nareturn' if name == TELLING[0] else "aconst_null\nathrow"
                cls.method(name, descriptor, flags, None if flags & ABSTRACT else code)
            elif flags is not None:
                cls.field(name, descriptor, flags)
        if self.conversion and not self.is_interface:
            cls.method("convert", "(L{};)L{};".format(*self.conversion), STATIC, "aload_0\nareturn")
        if self.nest_host:
            cls.nest_host(self.nest_host)
        elif self.nest_members:
            cls.nest_members(*self.nest_members)
        if self.permitted and not self.flags & FINAL:
            cls.permitted_subclasses(*self.permitted)
        return cls


class Library:
    """Classes that mostly fit together. They share a few signatures, so they override and hide a lot."""

    def __init__(self, random, newest_version):
        self.random = random
        self.newest_version = newest_version
        self.names = [f"{random.choice('ppq')}/{letter}" for letter in "ABCDEFG"[: random.randint(3, 7)]]
        one, other = (f"L{random.choice(self.names)};" for _ in range(2))
        self.fields = [("x", "I"), ("y", random.choice([one, f"[{one}"]))]
        self.methods = [TELLING, ("g", random.choice([f"({one})V", f"(){one}", f"([{one}J){other}"]))]
        if self.chance(0.15):
            self.methods.append(random.choice([("clone", f"()L{OBJECT};"), ("hashCode", "()I")]))
        self.types = {}
        # Where there are many interfaces, classes declare little and inherit defaults that conflict.
        share_of_interfaces, self.class_density = random.choice([(0.1, 0.7), (0.35, 0.6), (0.7, 0.2)])
        for name in self.names:
            is_interface = self.chance(share_of_interfaces) and name != self.names[-1]
            self.types[name] = self.new_type(name, is_interface)
        for name, type_ in self.types.items():
            if self.chance(0.12):
                heirs = [t.name for t in self.types.values() if name in (t.superclass, *t.interfaces)]
                self.types[name] = replace(type_, permitted=tuple(heirs))

    def chance(self, probability):
        return self.random.random() < probability

    def version(self):
        return min(self.random.choice([49, 51, 52, 53, 55, 61, 61, 61, 61, 69]), self.newest_version)

    def member_flags(self):
        return self.random.choice(ACCESS_CHOICES) | self.random.choice(
            [0] * 6 + [STATIC, STATIC, ABSTRACT, FINAL]
        )

    def new_type(self, name, is_interface=False):
        """A type whose supertypes are among those made so far."""
        random = self.random
        visible = [t for t in self.types.values() if t.flags & PUBLIC or t.name[0] == name[0]]
        bases = [t.name for t in visible if not t.is_interface and not t.permitted]
        interfaces = [t.name for t in visible if t.is_interface and self.chance(0.6 - 0.3 * is_interface)]
        random.shuffle(interfaces)
        density = 0.7 if is_interface else self.class_density
        members = {
            member: self.member_flags() for member in self.fields + self.methods if self.chance(density)
        }
        return Type(
            name,
            self.version(),
            PUBLIC * self.chance(0.88) | (INTERFACE if is_interface else ABSTRACT * self.chance(0.2)),
            random.choice(bases[-2:]) if bases and not is_interface and self.chance(0.75) else OBJECT,
            tuple(interfaces),
            members | {("<init>", "()V"): random.choice(ACCESS_CHOICES)},
            conversion=(name, random.choice(self.names)) if self.chance(0.06) else (),
        )

    def supertypes(self, type_):
        """The type and all that it inherits from."""
        direct = [self.types[name] for name in (type_.superclass, *type_.interfaces) if name in self.types]
        return [type_, *(inherited for parent in direct for inherited in self.supertypes(parent))]

    def changed(self, type_):
        """Another version of a type, with one change."""
        random = self.random
        other = random.choice(self.names)
        member = random.choice(list(type_.members))
        flags = type_.members[member]
        member_changes = [
            {key: value for key, value in type_.members.items() if key != member},
            type_.members | {member: flags ^ STATIC},
            type_.members | {member: flags ^ FINAL},
            type_.members | {member: flags ^ ABSTRACT},
            type_.members | {member: flags & ~ACCESS | random.choice(ACCESS_CHOICES[2:])},
            type_.members | {random.choice(self.methods): self.member_flags()},
        ]
        changes = [
            *({"flags": type_.flags ^ flag} for flag in (PUBLIC, FINAL, INTERFACE, ABSTRACT)),
            *({"members": members} for members in member_changes * 2),
            {"superclass": other},
            {"superclass": OBJECT},
            {"interfaces": tuple(dict.fromkeys([*type_.interfaces, other]))},
            {"interfaces": type_.interfaces[1:]},
            {"permitted": (other,)},
            {"nest_members": ()},
            random.choice(
                [{"name": other}, {"version": self.newest_version + 1}, {"version": self.version()}]
            ),
        ]
        return replace(type_, **random.choice(changes))

"""Seeded scenarios: a library spread over a tree of loaders, and probes that resolve references to it."""

from dataclasses import replace
from random import Random

from support.assembler import parameters
from support.builder import OBJECT, PRIVATE, PUBLIC, STATIC
from support.hierarchy import TELLING, Library
from support.opcodes import FIELD_ACCESSES, INVOCATIONS
from support.scenario import Scenario

CLASS_USES = (
    "ldc class {}",
    "new {}",
    "iconst_0\nanewarray {}",
    'ldc ""\ninstanceof {}',
    "ldc class [[L{};",
    "iconst_0\nmultianewarray [[L{}; 1",
    "aconst_null\ninvokevirtual [L{}; clone ()Ljava/lang/Object;",
    "aconst_null\ninvokevirtual [L{}; f ()V",
)


def _zero(descriptor):
    return {"I": "iconst_0", "J": "lconst_0"}.get(descriptor, "aconst_null")


def _access(instruction, reference, descriptor):
    """One field or method instruction, after what it pops."""
    operands = [] if instruction.endswith("static") else ["L"]
    if instruction in INVOCATIONS:
        operands += parameters(descriptor)
    elif instruction.startswith("put"):
        operands.append(descriptor)
    return "\n".join([*map(_zero, operands), f"{instruction} {reference}"])


class _Generator:
    def __init__(self, seed, newest_version):
        self.random = random = Random(seed)
        self.library = Library(random, newest_version)
        self.chance = self.library.chance
        self.loaders = [f"l{i}" for i in range(random.choice([1, 2, 2, 3, 3, 4]))]
        # Java code resolves method handles, and it makes calls to loaders that no rule lays down.
        self.record = self.chance(0.4)
        self.probes = [self.new_probe(number) for number in range(random.randint(4, 10))]

    def new_probe(self, number):
        """A class that may extend the library or be in a nest with it, and the code of its `probe` method."""
        random, library = self.random, self.library
        probe = library.new_type(f"{random.choice('ppq')}/Probe{number}")
        probe = replace(probe, version=max(probe.version, 52), conversion=())
        if self.chance(0.4):
            probe = replace(probe, superclass=OBJECT, interfaces=())
        owner = random.choice(
            library.supertypes(probe) if self.chance(0.45) else list(library.types.values())
        )
        if owner is not probe and self.chance(0.25):
            probe = self.join_nest(probe, owner)
            owner = library.types[owner.name]
        return probe, self.instruction(probe, owner)

    def join_nest(self, probe, mate):
        """Either `mate` or a third class is the host. It usually acknowledges its members."""
        types = self.library.types
        host = mate.name if self.chance(0.7) else self.random.choice(self.library.names)
        if self.chance(0.9):
            probe = replace(probe, name=host[0] + probe.name[1:])
        member = self.random.choice(list(mate.members))
        private = {member: mate.members[member] & STATIC | PRIVATE}
        types[mate.name] = replace(
            mate,
            version=self.library.newest_version,
            members=mate.members | private,
            nest_host=None if host == mate.name else host,
        )
        if self.chance(0.85):
            members = dict.fromkeys([*types[host].nest_members, probe.name, mate.name])
            types[host] = replace(types[host], nest_members=tuple(name for name in members if name != host))
        return replace(probe, nest_host=host, version=self.library.newest_version)

    def instruction(self, probe, owner):
        random, library = self.random, self.library
        if self.chance(0.14):
            return random.choice(CLASS_USES).format(owner.name)
        if not self.record and self.chance(0.04):
            return f"ldc methodtype {library.methods[1][1]}"
        declared = {}
        for type_ in reversed(library.supertypes(owner)):
            declared |= type_.members
        name, descriptor = member = random.choice(
            list(declared) if self.chance(0.85) else library.fields + library.methods
        )
        reference = f"{owner.name} {name} {descriptor}"
        as_handle = not self.record and self.chance(0.15)
        if name == "<init>":
            if as_handle:
                return f"ldc methodhandle newinvokespecial {reference}"
            return f"new {owner.name}\ninvokespecial {reference}"

        static = bool(declared.get(member, 0) & STATIC) != self.chance(0.07)
        interface = owner.is_interface != self.chance(0.05)
        if not descriptor.startswith("("):
            instruction = random.choice(
                [kind for kind in FIELD_ACCESSES if kind.endswith("static") == static]
            )
        elif static:
            instruction = "invokestatic"
        elif owner in library.supertypes(probe) and self.chance(0.4):
            instruction = "invokespecial"
        else:
            instruction = "invokeinterface" if interface else "invokevirtual"
        if interface and instruction in ("invokestatic", "invokespecial"):
            reference = f"interface {reference}"
        return (
            f"ldc methodhandle {instruction} {reference}"
            if as_handle
            else _access(instruction, reference, descriptor)
        )

    def spread(self):
        """Each loader's classes. The first has nearly the whole library; the others have copies of parts."""
        library = self.library
        drift = self.random.choice([0, 0.1, 0.1, 0.3])
        contents = {}
        for loader in self.loaders:
            share = 0.96 if not contents else self.random.choice([0.2, 0.5, 0.8])
            contents[loader] = {
                name.replace("/", "."): library.changed(type_) if self.chance(drift) else type_
                for name, type_ in library.types.items()
                if self.chance(share)
            }
        return contents

    def scenario(self):
        random, scenario = self.random, Scenario()
        copies = self.spread()
        contents = {loader: {name: t.builder() for name, t in copies[loader].items()} for loader in copies}
        resolutions = []
        for probe, code in self.probes:
            cls = probe.builder().method("probe", "()V", PUBLIC | STATIC, f"{code}\nreturn")
            homes = random.sample(self.loaders, min(random.choice([1, 1, 2]), len(self.loaders)))
            for home in homes:
                contents[home][cls.binary_name] = cls
                resolutions += [(home, cls.binary_name)] * random.choice([1, 1, 2])
        for index, loader in enumerate(self.loaders):
            parent = (
                random.choice(self.loaders[:index]) if index else random.choice(["app", "platform", "boot"])
            )
            scenario.loader(
                loader, contents[loader], parent, child_first=self.chance(0.65), record=self.record
            )
        random.shuffle(resolutions)
        for loader, probe in resolutions:
            while self.chance(0.5):
                self.other_step(scenario)
            scenario.resolve(loader, probe)
        # What each loader has come to know is the sum of all that went before.
        for loader in self.loaders:
            for name in self.library.names:
                scenario.find_loaded(loader, name.replace("/", "."))
        self.selections(scenario, copies)
        return scenario

    def selections(self, scenario, copies):
        """Calls each declaration of one method, where every copy of its class has it, on each subclass."""
        library = self.library
        everything = [*library.types.values(), *(type_ for own in copies.values() for type_ in own.values())]
        # JDK 8 has no virtual call of an interface's private method.
        barred = STATIC | PRIVATE * (library.newest_version == 52)
        unfit = {
            type_.name
            for type_ in everything
            if type_.members.get(TELLING, STATIC) & (barred if type_.is_interface else STATIC)
        }
        for receiver in library.types.values():
            owners = dict.fromkeys(t.name for t in library.supertypes(receiver)[1:] if t.name not in unfit)
            loader = self.random.choice(self.loaders)
            for owner in () if receiver.is_interface else owners:
                scenario.select(loader, receiver.name.replace("/", "."), owner.replace("/", "."), TELLING[0])

    def other_step(self, scenario):
        random = self.random
        type_ = random.choice(list(self.library.types.values()))
        loader, name = random.choice(self.loaders), type_.name.replace("/", ".")
        match random.choice(["load", "link", "link", "link", "for_name", "array", "define"]):
            case "array":
                scenario.for_name(loader, f"[[L{name};")
            case "define":  # A duplicate, a class that breaks a constraint, or one that was missed before.
                scenario.define(loader, random.choice([name, None]), type_.builder())
            case kind:
                getattr(scenario, kind)(loader, name)


def generate(seed, jdk):
    return _Generator(seed, jdk.class_version).scenario()

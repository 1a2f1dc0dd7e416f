"""Seeded mutants of real classes, and the comparison of our verdicts on them with HotSpot's.

Mutant number `n` depends only on `n` and the originals, so one that differs can be made again alone.
"""

import copy
import random
import re
import zipfile
from collections import defaultdict
from typing import NamedTuple

from support.classtree import CLASS, ENTRY_SIZES, NAME_AND_TYPE, UTF8, Attribute, ClassTree, Code
from support.opcodes import OPCODES
from support.pool import u2
from support.referee import JVMDied
from support.scenario import Scenario

TYPE = re.compile(rb"\[*(?:L[^;]*;|[BCDFIJSZV])")
TYPES = [
    *(bytes([kind]) for kind in b"BCDFIJSZV"),
    *(b"Ljava/%s;" % name for name in (b"lang/Object", b"lang/String", b"lang/Cloneable", b"util/List")),
    *(b"[I", b"[B", b"[Z", b"[[J", b"[Ljava/lang/Object;", b"[Ljava/lang/String;", b"Lno/Such;"),
]
ODD_TYPES = [b"", b"L;", b"La.b;", b"La//b;", b"La/;", b"L/a;", b"L[I;", b"[V", b"La", b"La-b;", b"J" * 127]
ODD_TYPES += [b"[" * 255 + b"I", b"[" * 256 + b"I"]
NAMES = [b"", b"<init>", b"<clinit>", b"<x>", b"[I", b"[", b"1a", b"clone", b"finalize", b"getClass"]
NAMES += [b"java/lang/" + name for name in (b"Object", b"String", b"Throwable", b"Runnable")]
CHARACTERS = [bytes([c]) for c in b"./;[<>()-$ 0\0\x80\xf0"] + [c.encode() for c in "é€÷\u0301中"]
CHARACTERS += [b"\xc0\x80", b"\xc1\x81", b"\xe0\x81\x81", b"\xed\xa0\x80", b"\xed\xa0\x81\xed\xb0\x80"]
ATTRIBUTES = b"""AnnotationDefault BootstrapMethods Code ConstantValue Deprecated EnclosingMethod Exceptions
    InnerClasses LineNumberTable LocalVariableTable LocalVariableTypeTable MethodParameters Module NestHost
    NestMembers PermittedSubclasses Record RuntimeInvisibleAnnotations RuntimeInvisibleParameterAnnotations
    RuntimeInvisibleTypeAnnotations RuntimeVisibleAnnotations RuntimeVisibleParameterAnnotations
    RuntimeVisibleTypeAnnotations Signature SourceDebugExtension SourceFile StackMap StackMapTable Synthetic
""".split()
JDK_OR_FAILED = ("boot", "platform", "app", None)
ROW_SIZES = {b"InnerClasses": 8, b"LocalVariableTable": 10, b"LocalVariableTypeTable": 10, b"NestMembers": 2}


def _by_length():
    lengths = {"multianewarray": 4}
    for length, pattern in [
        (2, "bipush|ldc|[ilfda](load|store)|ret|newarray"),
        (3, "sipush|ldc2?_w|iinc|if.*|goto|jsr|(get|put).*|invoke.*|new|anewarray|checkcast|instanceof"),
        (5, "invoke(interface|dynamic)|(goto|jsr)_w"),
        (0, ".*switch|wide"),
    ]:
        lengths |= {name: length for name in OPCODES if re.fullmatch(pattern, name)}
    return {opcode: lengths.get(name, 1) for name, opcode in OPCODES.items()}


LENGTHS = _by_length()
BRANCHES = [opcode for name, opcode in OPCODES.items() if re.fullmatch("if.*|goto|jsr", name)]
SUBROUTINE_OPCODES = (OPCODES["jsr"], OPCODES["ret"])
POOL_USERS = [opcode for opcode in LENGTHS if opcode in (19, 20, 189, 192, 193, 197) or 178 <= opcode <= 187]


def instruction_starts(code):
    starts, at = [], 0
    while at < len(code) and code[at] in LENGTHS:
        starts.append(at)
        operands = (at + 4) & ~3
        first, second = (int.from_bytes(code[operands + i : operands + i + 4], signed=True) for i in (4, 8))
        if code[at] == OPCODES["tableswitch"]:
            at = operands + 12 + 4 * max(second - first + 1, 0)
        elif code[at] == OPCODES["lookupswitch"]:
            at = operands + 8 + 8 * max(first, 0)
        else:
            at += LENGTHS[code[at]] or (6 if code[at + 1 : at + 2] == bytes([OPCODES["iinc"]]) else 4)
    return starts


class Mutator:
    """Each `kind_what` method makes one aimed change, or raises IndexError if the class has no such part."""

    def __init__(self, tree, rng):
        self.tree, self.rng, self.pick = tree, rng, rng.choice

    def nearby(self, value, limit=1 << 16):
        return (
            self.pick([value - 2, value - 1, value + 1, value + 2, 0, -1, self.rng.randrange(limit)]) % limit
        )

    def other_index(self, index):
        """Usually an entry of the same kind, which gets past the format checks."""
        pool = self.tree.pool
        if index < len(pool) and pool[index] and self.rng.random() < 0.7:
            return self.pick(self.tree.indexes(pool[index].tag))
        return self.pick([self.rng.randrange(len(pool) + 1), self.nearby(index)])

    def change_u2(self, data, at, change):
        data[at : at + 2] = u2(change(int.from_bytes(data[at : at + 2])) % (1 << 16))

    def entry(self, *tags):
        return self.tree.pool[self.pick(self.tree.indexes(*tags))]

    def member(self):
        return self.pick(self.tree.fields + self.tree.methods)

    def other_flags(self, flags):
        for _ in range(self.pick([1, 1, 2])):
            flags ^= 1 << self.rng.randrange(16)
        return flags

    def other_name(self, name):
        if self.rng.random() < 0.4:
            return self.pick(NAMES)
        at = self.pick([0, len(name), self.rng.randint(0, len(name))])
        return name[:at] + self.pick(CHARACTERS) + name[at:]

    def other_descriptor(self, descriptor):
        start, end = self.pick(list(TYPE.finditer(descriptor))).span()
        new = self.pick(self.pick([TYPES, TYPES, TYPES, ODD_TYPES]))
        return descriptor[:start] + new + descriptor[self.pick([start, end, end, end]) :]

    def instruction(self, opcodes=LENGTHS):
        codes = [code.instructions for code in self.tree.codes]
        code = max(self.pick(codes), self.pick(codes), key=len)
        return code, self.pick([at for at in instruction_starts(code) if code[at] in opcodes])

    def attribute(self):
        """Each name is as likely as any other, however many attributes have it."""
        places = defaultdict(list)
        for attributes in self.tree.attribute_lists:
            for attribute in attributes:
                places[attribute.name].append((attributes, attribute))
        return self.pick(self.pick(list(places.values())))

    def body(self, *names):
        attribute = self.pick(self.tree.attributes_named(*names)) if names else self.attribute()[1]
        if isinstance(attribute.body, Code):
            attribute.body = bytearray(bytes(attribute.body))
        return attribute.body

    def pool_index(self):
        body = self.entry(*range(7, 19)).body
        self.change_u2(body, self.pick(range(len(body) % 2, len(body), 2)), self.other_index)

    def pool_tag(self):
        entry = self.entry(*ENTRY_SIZES)
        alike = [tag for tag, size in ENTRY_SIZES.items() if size == len(entry.body)]
        entry.tag = self.pick([*alike, *alike, 19, 20, self.rng.randrange(22)])

    def pool_handle_kind(self):
        self.entry(15).body[0] = self.rng.randrange(11)

    def pool_text(self):
        entry = self.entry(UTF8)
        entry.body[:] = self.other_name(entry.body)

    def pool_name(self):
        body = self.entry(CLASS, NAME_AND_TYPE).body
        self.change_u2(body, 0, lambda index: self.tree.add(UTF8, self.other_name(self.tree.text(index))))

    def pool_supertypes(self):
        tree, part = self.tree, self.pick(["this", "superclass", "superclass", "interfaces", "interfaces"])
        if part == "interfaces":
            tree.interfaces.append(self.other_index(self.pick([tree.this, *tree.interfaces])))
        else:
            setattr(tree, part, self.other_index(getattr(tree, part)))

    def flags_class(self):
        self.tree.flags = self.other_flags(self.tree.flags)

    def flags_member(self):
        member = self.member()
        member.flags = self.other_flags(member.flags)

    def flags_inner_class(self):
        body = self.body(b"InnerClasses")
        self.change_u2(body, self.pick(range(8, len(body), 8)), self.other_flags)

    def descriptor_member(self):
        member = self.member()
        member.descriptor = self.tree.add(UTF8, self.other_descriptor(self.tree.text(member.descriptor)))

    def descriptor_reference(self):
        body = self.entry(NAME_AND_TYPE, 16).body
        self.change_u2(
            body, len(body) - 2, lambda old: self.tree.add(UTF8, self.other_descriptor(self.tree.text(old)))
        )

    def descriptor_everywhere(self):
        entry = self.tree.pool[self.member().descriptor]
        entry.body[:] = self.other_descriptor(bytes(entry.body))

    def descriptor_name(self):
        member = self.member()
        names = [self.other_name(self.tree.text(member.name)), self.tree.text(self.member().name)]
        member.name = self.tree.add(UTF8, self.pick(names))

    def code_opcode(self):
        code, at = self.instruction()
        alike = [opcode for opcode, length in LENGTHS.items() if length == LENGTHS[code[at]]]
        close = [opcode for opcode in alike if abs(opcode - code[at]) <= 4]
        code[at] = self.pick(self.pick([alike, close, close, range(256)]))

    def code_operand(self):
        code, at = self.instruction([opcode for opcode, length in LENGTHS.items() if length != 1])
        at += self.rng.randrange(1, LENGTHS[code[at]] or 16)
        code[at] = self.nearby(code[at], 256)

    def code_constant(self):
        code, at = self.instruction(POOL_USERS)
        self.change_u2(code, at + 1, self.other_index)

    def code_branch(self):
        code, at = self.instruction(BRANCHES)
        self.change_u2(code, at + 1, lambda _: self.pick(instruction_starts(code)) - at)

    def code_drop(self):
        code, at = self.instruction()
        code[at : at + LENGTHS[code[at]]] = bytes(LENGTHS[code[at]])

    def code_swap(self):
        code, at = self.instruction()
        middle = at + LENGTHS[code[at]]
        end = middle + LENGTHS.get(code[middle], 1)
        code[at:end] = code[middle:end] + code[at:middle]

    def code_subroutine(self):
        """Changes a jsr, a ret or what stands near one."""
        code, at = self.pick(list(_subroutine_instructions(self.tree)))
        at += self.rng.randint(-3, 5)
        code[at] = self.nearby(code[at], 202)

    def code_limits(self):
        code, limit = self.pick(self.tree.codes), self.pick(["max_stack", "max_locals"])
        setattr(code, limit, self.nearby(getattr(code, limit)))

    def code_handler(self):
        code = self.pick([code for code in self.tree.codes if code.handlers])
        at, start = self.pick([0, 2, 4, 6]), self.pick(instruction_starts(code.instructions))
        change = self.other_index if at == 6 else self.pick([self.nearby, lambda _: start, lambda _: start])
        self.change_u2(self.pick(code.handlers), at, change)

    def code_new_handler(self):
        code = self.pick(self.tree.codes)
        start, end, target = (self.pick(instruction_starts(code.instructions)) for _ in range(3))
        target = self.pick([u2(target), *(handler[4:6] for handler in code.handlers)])
        code.handlers.append(bytearray(u2(min(start, end), max(start, end)) + target + u2(0)))

    def frames_byte(self):
        body = self.body(b"StackMapTable")
        at = self.pick(range(len(body)))
        body[at] = self.pick([self.nearby(body[at], 256), self.rng.randrange(9)])

    def frames_class(self):
        body = self.body(b"StackMapTable")
        self.change_u2(
            body, self.pick([i + 1 for i, tag in enumerate(body[:-2]) if tag == 7]), self.other_index
        )

    def frames_size(self):
        body = self.body(b"StackMapTable")
        at = self.rng.randint(2, max(len(body), 2))
        body[at : at + self.rng.randrange(3)] = [self.rng.randrange(9) for _ in range(self.rng.randrange(3))]
        self.change_u2(body, 0, lambda count: count + self.pick([-1, 0, 0, 1]))

    def attribute_value(self):
        body = self.body()
        self.change_u2(
            body, self.pick(range(0, len(body) - 1, 2)), self.pick([self.nearby, self.other_index])
        )

    def attribute_size(self):
        body = self.body()
        body[len(body) - self.rng.randrange(3) :] = bytes(self.pick([0, 1, 2, 4]))

    def attribute_length(self):
        self.attribute()[1].length_error = self.pick([-2, -1, 1, 2, 6, 1 << 31])

    def attribute_name(self):
        self.attribute()[1].name = self.tree.add(UTF8, self.pick(ATTRIBUTES))

    def attribute_drop(self):
        attributes, attribute = self.attribute()
        attributes.remove(attribute)

    def attribute_copy(self):
        attributes, attribute = self.attribute()
        self.pick([attributes, self.pick(self.tree.attribute_lists)]).append(copy.deepcopy(attribute))

    def attribute_new(self):
        index = self.pick(self.tree.indexes(CLASS))
        body = self.pick([b"", b"\0", u2(0), u2(index), u2(1, index), u2(index, 0)])
        attributes = self.pick([self.tree.attributes, self.pick(self.tree.attribute_lists)])
        attributes.append(Attribute(self.tree.add(UTF8, self.pick(ATTRIBUTES)), bytearray(body)))

    def attribute_row(self):
        name = self.pick(list(ROW_SIZES))
        body, size = self.body(name), ROW_SIZES[name]
        at = self.pick(range(2, len(body), size))
        body += body[at : at + size]
        self.change_u2(body, 0, lambda count: count + 1)

    def version_any(self):
        self.tree.major = self.rng.randint(44, 70)
        self.tree.minor = self.pick([0, 0, 0, 0, 3, 0xFFFF])


def _changes(kind):
    return [change for name, change in vars(Mutator).items() if name.startswith(kind + "_")]


SHARES = {"byte": 20, "pool": 12, "flags": 8, "descriptor": 10, "code": 26, "frames": 10, "attribute": 12}
SHARES["version"] = 2
CHANGES = {kind: _changes(kind) for kind in SHARES}


class Specimen(NamedTuple):
    name: str
    data: bytes
    change: str = "nothing"


def _change_byte(data, rng):
    at, data = rng.randrange(len(data)), bytearray(data)
    if rng.random() < 0.02:
        return data[:at], f"cut at {at}"
    data[at] = rng.choice([rng.randrange(256), data[at] ^ 1 << rng.randrange(8), (data[at] + 1) % 256])
    return data, f"byte {at}"


def mutant(originals, number):
    """One change to one of the originals. One time in five the class is also given an old version."""
    rng = random.Random(number)
    kind = rng.choices(list(SHARES), list(SHARES.values()))[0]
    change = rng.choice(CHANGES[kind]) if kind != "byte" else None
    for _ in range(1000):
        original = rng.choice(originals)
        tree = ClassTree(original.data)
        if rng.random() < 0.2:
            tree.major, tree.minor = rng.choice(
                [(45, 3), (46, 0), (48, 0), (49, 0), (50, 0), (50, 0), (51, 0)]
            )
        before = bytes(tree)
        try:
            if change:
                change(Mutator(tree, rng))
            data, what = (bytes(tree), change.__name__) if change else _change_byte(before, rng)
        except IndexError:
            continue
        if data != before:
            return Specimen(original.name, bytes(data), f"mutant {number}: {what} at version {tree.major}")
    raise ValueError(f"no original has what {change.__name__} needs")


def scenario(specimens, jars, key=str):
    """Links each specimen in a loader of its own, below one that holds the jars."""
    steps = Scenario().loader("jars", jars)
    for i, specimen in enumerate(specimens):
        steps.loader(f"m{i}", {key(specimen.name): specimen.data}, parent="jars", child_first=True)
        steps.link(f"m{i}", specimen.name)
    return steps


def _group(data):
    """Rare features and each era of versions get an equal share of the originals."""
    major = int.from_bytes(data[6:8])
    if major >= 61 and (b"\x00\x06Record" in data or b"\x00\x13PermittedSubclasses" in data):
        return "records and sealed classes"
    return (
        f"era {sum(major >= first for first in (49, 51, 55))}{' with indy' * (b'BootstrapMethods' in data)}"
    )


def originals(jars, old_jars, referee, each=150):
    """A seeded choice of small classes that HotSpot links as they are, apart from their own package."""
    rng, groups = random.Random(0), defaultdict(dict)
    for jar in [*jars, *old_jars]:
        with zipfile.ZipFile(jar) as archive:
            entries = [e for e in archive.infolist() if re.fullmatch(r"[^-]*\.class", e.filename)]
            entries = [entry for entry in entries if 400 < entry.file_size < 8000]
            for entry in entries if jar in old_jars else rng.sample(entries, min(len(entries), 2 * each)):
                name, data = entry.filename.removesuffix(".class").replace("/", "."), archive.read(entry)
                has_subroutine = jar in old_jars and any(_subroutine_instructions(ClassTree(data)))
                group = "subroutines" if has_subroutine else _group(data)
                groups[group][name] = Specimen(name, data)
    chosen = [s for group in groups.values() for s in rng.sample(list(group.values()), min(len(group), each))]
    answers = referee(scenario(chosen, [*jars, *old_jars]))
    return [
        specimen
        for specimen, answer in zip(chosen, answers, strict=True)
        if answer.value not in JDK_OR_FAILED
    ]


def _subroutine_instructions(tree):
    for code in (code.instructions for code in tree.codes):
        yield from ((code, at) for at in instruction_starts(code) if code[at] in SUBROUTINE_OPCODES)


def is_readable(specimen):
    try:
        return bytes(ClassTree(specimen.data)) == specimen.data
    except KeyError, IndexError, MemoryError:
        return False


def each_method_alone(specimen):
    """A copy for each method with code, in which every other method only throws."""
    for kept in range(len(ClassTree(specimen.data).codes)):
        tree = ClassTree(specimen.data)
        for code in (code for i, code in enumerate(tree.codes) if i != kept):
            code.instructions = bytearray([OPCODES["aconst_null"], OPCODES["athrow"]])
            code.max_stack, code.handlers, code.attributes = 1, [], []
        yield specimen._replace(data=bytes(tree))
        if tree.major == 50:  # The message is the type checker's, even for a method that inference accepts.
            tree.major = 51
            yield specimen._replace(data=bytes(tree))


def compare(specimens, jars, referee, ours):
    """Yields each specimen with HotSpot's answer and ours; with None twice where it kills the JVM."""
    # By file name: bytes with a damaged magic number might otherwise be taken for a resource.
    steps = scenario(specimens, jars, lambda name: name.replace(".", "/") + ".class")
    try:
        expected = referee(scenario(specimens, jars))
    except JVMDied:
        if len(specimens) == 1:
            ours(steps)
            yield specimens[0], None, None
        else:
            yield from compare(specimens[: len(specimens) // 2], jars, referee, ours)
            yield from compare(specimens[len(specimens) // 2 :], jars, referee, ours)
    else:
        yield from zip(specimens, expected, ours(steps), strict=True)

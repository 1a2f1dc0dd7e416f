"""The format checks (JVMS 4.8): each case is a valid class and one change, and gets HotSpot's very answer."""

import itertools
import random
import zipfile

import pytest

import classloader as cl
from support.builder import (
    ABSTRACT,
    ANNOTATION,
    ENUM,
    FINAL,
    INTERFACE,
    MODULE,
    NATIVE,
    OBJECT,
    PUBLIC,
    STATIC,
    SUPER,
    ClassBuilder,
    interface,
)
from support.pool import table, u2
from support.referee import Referee
from support.scenario import Scenario

NAME = "p/Sample"
VERSIONS = (45, 47, 48, 49, 50, 51, 52, 53, 55, 60, 61)


def sample(version, **options):
    return ClassBuilder(NAME, version=version, **options)


def versions(jdk, wanted=VERSIONS):
    return [version for version in wanted if version <= jdk.class_version]


@pytest.fixture
def agree(referee, ours):
    """Defines each (label, class) in a fresh loader. Returns HotSpot's errors, once they are ours too."""

    def check(cases, name="p.Sample"):
        scenario, labels = Scenario(), []
        for i, (label, data) in enumerate(cases):
            scenario.loader(f"l{i}").define(f"l{i}", name, data)
            labels.append(label)
        expected = referee(scenario)
        differences = [row for row in zip(labels, expected, ours(scenario), strict=True) if row[1] != row[2]]
        assert not differences, "\n".join(f"{a}\n  {b}\n  {c}" for a, b, c in differences[:10])
        return {answer.error for answer in expected}

    return check


def changed(changes, all_versions, **options):
    """Each change applied to a fresh class of each version."""
    for version, (label, change) in itertools.product(all_versions, changes.items()):
        builder = sample(version, minor=3 * (version == 45), **options)
        change(builder, builder.pool)
        yield f"{label} at version {version}", builder


def test_versions(agree, jdk):
    majors = (0, 44, 45, 52, 55, 56, *range(jdk.class_version - 1, jdk.class_version + 2), 0xFFFF)
    cases = [((v, m), sample(v, minor=m)) for v in majors for m in (0, 1, 3, 0xFFFF)]
    for name in ("p.Sample", None):
        assert agree(cases, name) == {None, "UnsupportedClassVersionError"}


@pytest.mark.jdks(17, 21, 25)
def test_preview_versions_need_the_option(jdk, ours):
    scenario = Scenario()
    for version in (jdk.class_version, jdk.class_version - 1):
        scenario.loader(f"l{version}").define(f"l{version}", "p.Sample", sample(version, minor=0xFFFF))
    with Referee(jdk, "--enable-preview") as referee:
        expected = referee(scenario)
    assert [answer.error for answer in expected] == [None, "UnsupportedClassVersionError"]
    assert ours(scenario, enable_preview=True) == expected


def test_every_prefix_and_extra_bytes(agree):
    builder = sample(52, interfaces=["java/lang/Runnable"]).constructor()
    builder.field("size", "J", STATIC, constant=builder.pool.long(1))
    data = bytes(builder.attribute("SourceFile", u2(builder.pool.utf8("Sample.java"))))
    cases = [(size, data[:size]) for size in range(len(data) + 1)] + [("extra", data + b"\0")]
    cases += [("magic", b"PK" + data[2:]), ("no pool", data[:8] + u2(0) + data[10:])]
    for name in ("p.Sample", None):
        assert agree(cases, name) == {None, "ClassFormatError"}


HEADER = {
    "wrong name": lambda c, p: setattr(c, "name", "p/Other"),
    "array as the name": lambda c, p: setattr(c, "name", "[I"),
    "name is no class": lambda c, p: setattr(c, "name", p.utf8("x")),
    "no superclass": lambda c, p: setattr(c, "superclass", None),
    "array as the superclass": lambda c, p: setattr(c, "superclass", "[I"),
    "interface is no class": lambda c, p: c.interfaces.append(p.utf8("x")),
    "array as an interface": lambda c, p: c.interfaces.append("[I"),
    "interface twice": lambda c, p: c.interfaces.extend(["java/lang/Runnable"] * 2),
    "missing interface twice": lambda c, p: c.interfaces.extend(["no/Such"] * 2),
    "missing interface, then a bad one": lambda c, p: c.interfaces.extend(["no/Such", "[I"]),
    "bad interface, then a missing one": lambda c, p: c.interfaces.extend(["[I", "no/Such"]),
    "missing interface and a bad field": lambda c, p: c.field("x", "?").interfaces.append("no/Such"),
    "missing superclass and a bad field": lambda c, p: setattr(c.field("x", "?"), "superclass", "no/Such"),
    "module": lambda c, p: (setattr(c, "flags", MODULE), p.raw(19, u2(p.utf8("m")))),
    "module constant in a class": lambda c, p: p.raw(20, u2(p.utf8("m"))),
    "interface with a superclass": lambda c, p: vars(c).update(
        flags=INTERFACE | ABSTRACT, superclass="no/Such"
    ),
}


def test_header(agree, jdk):
    assert agree(changed(HEADER, versions(jdk, (52, 53)))) == {"ClassFormatError", "NoClassDefFoundError"}


def subsets(*bits):
    return [sum(chosen) for n in range(len(bits) + 1) for chosen in itertools.combinations(bits, n)]


def test_class_flags(agree, jdk):
    def cases():
        for version in versions(jdk, (48, 49, 50, 53)):
            for flags in subsets(FINAL, SUPER, INTERFACE, ABSTRACT, ANNOTATION, ENUM, MODULE | STATIC):
                yield (version, hex(flags)), sample(version, flags=flags)
                outer = sample(version)
                outer.attribute("InnerClasses", table([u2(outer.pool.cls("p/In"), 0, 0, flags)]))
                yield (version, "inner", hex(flags)), outer

    assert agree(cases()) >= {None, "ClassFormatError"}


def test_member_flags(agree, jdk):
    """Every change of one or two bits to the flags of a valid member."""
    flips = [0, *{1 << a | 1 << b for a in (*range(12), 14) for b in range(12)}]

    def cases():
        for version, make, flip in itertools.product(
            versions(jdk, (48, 49, 51, 52, 61)), (ClassBuilder, interface), flips
        ):
            label = (version, make.__name__, hex(flip))
            yield label, make(NAME, version=version).field("x", "I", (PUBLIC | STATIC | FINAL) ^ flip)
            for name, usual in [("m", PUBLIC | ABSTRACT), ("<init>", PUBLIC), ("<clinit>", STATIC)]:
                code = None if (usual ^ flip) & (ABSTRACT | NATIVE) else "return"
                yield (*label, name), make(NAME, version=version).method(name, "()V", usual ^ flip, code)

    assert agree(cases()) == {None, "ClassFormatError"}


NAMES = ["", "a", "1", "a1", "a.b", "a;", "a[", "[", "[I", "a/b", "/a", "a/", "a//b", "a/1", "a-b", "a b"]
NAMES += ["<init>", "<clinit>", "<a>", "a>", "é", "÷", "\u0301", "a\u0301", "a\0", "\U00010400", "\ud800"]
NAMES += [b"a\0", b"\x80", b"\xc3", b"\xc1\x81", b"\xe0\x81\x81", b"\xe4\xb8", b"\xf0\x90\x90\x80"]
TYPES = [
    "",
    "I",
    "V",
    "II",
    "[",
    "[V",
    "L",
    "L;",
    "La",
    "La;",
    "La;;",
    "La.b;",
    "La.b",
    "La/;",
    "L/a;",
    "La//b;",
]
TYPES += ["L[I;", "La-b;", "Lé;", "[" * 255 + "I", "[" * 256 + "I", "(", "()", "()V", "J" * 127, "J" * 128]


def test_names(agree, jdk):
    changes = {}
    for name in NAMES:
        changes |= {
            f"class {name!r}": lambda c, p, name=name: p.cls(name),
            f"field {name!r}": lambda c, p, name=name: c.field(name, "I"),
            f"method {name!r}": lambda c, p, name=name: c.method(name, "()V", PUBLIC, "return"),
            f"field reference {name!r}": lambda c, p, name=name: p.field(OBJECT, name, "I"),
            f"method reference {name!r}": lambda c, p, name=name: p.method(OBJECT, name, "()V"),
            f"interface reference {name!r}": lambda c, p, name=name: p.method(OBJECT, name, "()I", True),
            f"unused name {name!r}": lambda c, p, name=name: p.name_and_type(name, "(I)V"),
        }
    assert agree(changed(changes, (47, 48, 49, 51))) == {None, "ClassFormatError"}


def test_descriptors(agree, jdk):
    changes = {}
    for text in TYPES:
        changes |= {
            f"field {text}": lambda c, p, text=text: c.field("x", text),
            f"array {text}": lambda c, p, text=text: p.cls("[" + text),
            f"field reference {text}": lambda c, p, text=text: p.field(OBJECT, "x", text),
            f"method reference {text}": lambda c, p, text=text: p.method(OBJECT, "m", text),
            f"constructor reference {text}": lambda c, p, text=text: p.method(OBJECT, "<init>", text),
            f"result {text}": lambda c, p, text=text: c.method("m", "()" + text, NATIVE),
            f"parameter {text}": lambda c, p, text=text: c.method("m", f"({text}I)V", NATIVE),
            f"static parameter {text}": lambda c, p, text=text: c.method("m", f"({text}I)V", NATIVE | STATIC),
            f"initializer {text}": lambda c, p, text=text: c.method(
                "<clinit>", f"({text})V", STATIC, "return"
            ),
            f"method type {text}": lambda c, p, text=text: p.method_type(f"({text})V"),
        }
    assert agree(changed(changes, (48, 49, 51))) == {None, "ClassFormatError"}


@pytest.mark.jdks(25)
def test_old_names_are_java_identifiers(agree):
    rng = random.Random(0)
    letters = [chr(rng.randrange(0x80, limit)) for limit in (0x3400, 0x20000) for _ in range(500)]
    cases = [(ascii(name), sample(48).field(name, "I")) for c in letters for name in (c, "a" + c)]
    assert agree(cases) == {None, "ClassFormatError"}


@pytest.mark.jdks(8)
def test_jdk_8_checks_no_name_in_an_extension(jdk, ours, tmp_path):
    with zipfile.ZipFile(tmp_path / "sample.jar", "w") as jar:
        jar.writestr("p/Sample.class", bytes(sample(48).field("a-b", "I")))
    scenario = Scenario().load("app", "p.Sample")
    with Referee(jdk, f"-Djava.ext.dirs={tmp_path}") as referee:
        assert ours(scenario, ext_dirs=[tmp_path]) == referee(scenario)
    assert ours(scenario, ext_dirs=[tmp_path])[0].value == "platform"


def test_names_on_the_class_path(jdk, ours, tmp_path):
    (tmp_path / "p").mkdir()
    (tmp_path / "p/Sample.class").write_bytes(bytes(sample(48).field("a-b", "I")))
    scenario = Scenario().load("app", "p.Sample")
    with Referee(jdk, classpath=[tmp_path]) as referee:
        expected = referee(scenario)
    assert expected[0].error == "ClassFormatError"
    assert ours(scenario, classpath=[tmp_path]) == expected


def handle(pool):
    return pool.method_handle("invokestatic", OBJECT, "m", "()V")


def test_pool(agree, jdk):
    changes = {
        f"tag {tag} of {size} bytes": lambda c, p, tag=tag, size=size: p.raw(tag, bytes(size))
        for tag in range(23)
        for size in (2, 3, 4, 8)
    }
    members = {
        "field": lambda p: p.field(OBJECT, "x", "I"),
        "method": lambda p: p.method(OBJECT, "m", "()V"),
        "constructor": lambda p: p.method(OBJECT, "<init>", "()V"),
        "interface method": lambda p: p.method(OBJECT, "m", "()V", True),
    }
    for kind, (label, member) in itertools.product(range(11), members.items()):
        changes[f"handle {kind} of a {label}"] = lambda c, p, k=kind, m=member: p.raw(
            15, bytes([k]) + u2(m(p))
        )
    changes |= {
        "long in the last slot": lambda c, p: (bytes(c), p.long(1), setattr(p, "count", p.count - 1)),
        "second half of a long": lambda c, p: p.string(p.long(1) + 1),
        "call site": lambda c, p: p.invoke_dynamic(p.bootstrap(handle(p), p.integer(1)), "m", "()V"),
        "call site of a field's type": lambda c, p: p.invoke_dynamic(p.bootstrap(handle(p)), "m", "I"),
        "dynamic constant": lambda c, p: p.dynamic(p.bootstrap(handle(p)), "x", "I"),
        "dynamic constant of a method's type": lambda c, p: p.dynamic(p.bootstrap(handle(p)), "x", "()V"),
        "no bootstrap methods": lambda c, p: p.invoke_dynamic(0, "m", "()V"),
        "too few bootstrap methods": lambda c, p: p.invoke_dynamic(p.bootstrap(handle(p)) + 1, "m", "()V"),
        "bootstrap method is no handle": lambda c, p: p.bootstrap(p.integer(1)),
        "bootstrap argument is not loadable": lambda c, p: p.bootstrap(handle(p), p.utf8("x")),
        "too few bootstrap arguments": lambda c, p: c.attribute("BootstrapMethods", u2(1, handle(p), 1)),
    }
    assert agree(changed(changes, versions(jdk, (50, 51, 52, 55)))) >= {None, "ClassFormatError"}


def test_constant_values(agree):
    constants = {
        "int": lambda p: p.integer(1),
        "long": lambda p: p.long(1),
        "float": lambda p: p.float(1),
        "double": lambda p: p.double(1),
        "string": lambda p: p.string("x"),
        "nothing": lambda p: 0,
    }
    changes = {
        (label, kind, flags): lambda c, p, k=kind, f=flags, make=make: c.field("x", k, f, constant=make(p))
        for label, make in constants.items()
        for kind in (*"ZIJFD", "Ljava/lang/String;", "Ljava/lang/Object;", "[I")
        for flags in (0, STATIC)
    }
    assert agree(changed(changes, [52])) == {None, "ClassFormatError"}


PLACES = {
    "class": lambda c, attributes: c.attributes.extend(attributes),
    "field": lambda c, attributes: c.field("x", "I", STATIC, attributes=attributes),
    "method": lambda c, attributes: c.method("m", "()V", NATIVE, attributes=attributes),
    "code": lambda c, attributes: c.method("m", "()V", STATIC, "return", code_attributes=attributes),
    "component": lambda c, attributes: c.attribute(
        "Record", table([u2(c.pool.utf8("x"), c.pool.utf8("I")) + table(attributes)])
    ),
}
# Valid contents for each attribute.
BODIES = {
    "AnnotationDefault": lambda p: b"I" + u2(p.integer(1)),
    "BootstrapMethods": lambda p: u2(0),
    "ConstantValue": lambda p: u2(p.integer(1)),
    "Deprecated": lambda p: b"",
    "EnclosingMethod": lambda p: u2(p.cls(OBJECT), p.name_and_type("m", "()V")),
    "Exceptions": lambda p: u2(1, p.cls(OBJECT)),
    "InnerClasses": lambda p: u2(1, p.cls("p/In"), p.cls(NAME), p.utf8("In"), 0),
    "LineNumberTable": lambda p: u2(1, 0, 7),
    "LocalVariableTable": lambda p: u2(1, 0, 1, p.utf8("x"), p.utf8("I"), 0),
    "LocalVariableTypeTable": lambda p: u2(1, 0, 1, p.utf8("x"), p.utf8("TT;"), 0),
    "MethodParameters": lambda p: b"\1" + u2(0, 0),
    "NestHost": lambda p: u2(p.cls(OBJECT)),
    "NestMembers": lambda p: u2(1, p.cls(OBJECT)),
    "PermittedSubclasses": lambda p: u2(1, p.cls(OBJECT)),
    "Record": lambda p: u2(1, p.utf8("x"), p.utf8("I"), 0),
    "Signature": lambda p: u2(p.utf8("TT;")),
    "SourceDebugExtension": lambda p: b"SMAP",
    "SourceFile": lambda p: u2(p.utf8("Sample.java")),
    "StackMapTable": lambda p: u2(0),
    "Synthetic": lambda p: b"",
    **{
        f"Runtime{visibility}{kind}Annotations": lambda p: u2(0)
        for visibility in ("Visible", "Invisible")
        for kind in ("", "Parameter", "Type")
    },
}


def damaged(body):
    """Lists of contents: as it is, twice, longer, shorter, and with each u2 out of range or zero."""
    yield from ([body], [body, body], [body + b"\0\0"], [body[:-1]])
    for at, value in itertools.product(range(0, len(body) - 1, 2), (0, 999)):
        yield [body[:at] + u2(value) + body[at + 2 :]]


def test_each_attribute_in_each_place(agree, jdk):
    def cases():
        for version, place, name in itertools.product(versions(jdk, (48, 49, 52, 55, 61)), PLACES, BODIES):
            for i in range(len(list(damaged(BODIES[name](sample(version).pool))))):
                builder = sample(version)
                bodies = list(damaged(BODIES[name](builder.pool)))[i]
                PLACES[place](builder, [builder.pool.attribute(name, body) for body in bodies])
                yield (version, place, name, bodies), builder

    assert agree(cases()) == {None, "ClassFormatError"}


def variables(builder, *tables):
    """Each table is its kind ("" or "Type") and its rows of (name, descriptor, slot)."""
    pool = builder.pool
    attributes = [
        pool.attribute(
            f"LocalVariable{kind}Table", table([u2(0, 1, pool.utf8(n), pool.utf8(d), i) for n, d, i in rows])
        )
        for kind, *rows in tables
    ]
    builder.method("m", "()V", STATIC, "return", max_locals=2, code_attributes=attributes)


def inner_classes(builder, *rows):
    """Each row is (inner, outer, flags)."""
    pool = builder.pool
    builder.attribute("InnerClasses", table([u2(pool.cls(a), pool.cls(b), 0, f) for a, b, f in rows]))


X, Y = ("x", "I", 0), ("y", "I", 1)
COMBINATIONS = {
    "field twice": lambda c, p: c.field("x", "Lp/A;").field("x", "I").field("x", "Lp/A;"),
    "method twice": lambda c, p: c.method("m", "(Lp/A;)V", NATIVE).method("m", "(Lp/A;)V", NATIVE),
    "no code": lambda c, p: c.method("m", "()V"),
    "native with code": lambda c, p: c.method("m", "()V", NATIVE, "return"),
    "empty code": lambda c, p: c.method("m", "()V", STATIC, ""),
    "too few locals": lambda c, p: c.method("m", "(J[J)V", PUBLIC, "return", max_locals=3),
    "just enough locals": lambda c, p: c.method("m", "(J[J)V", PUBLIC, "return", max_locals=4),
    "empty handler range": lambda c, p: c.method("m", "()V", STATIC, "return\ncatch 0 0 0"),
    "handler past the end": lambda c, p: c.method("m", "()V", STATIC, "return\ncatch 0 1 1"),
    "variable twice": lambda c, p: variables(c, ("", X), ("", Y, X)),
    "generic variable": lambda c, p: variables(c, ("Type", Y), ("", X, Y)),
    "generic variable twice": lambda c, p: variables(c, ("", X, Y), ("Type", Y, Y)),
    "generic variable alone": lambda c, p: variables(c, ("", X), ("Type", Y)),
    "only generic variables": lambda c, p: variables(c, ("Type", Y, Y)),
    "long in the last local": lambda c, p: variables(c, ("", ("x", "J", 1))),
    "inner class twice": lambda c, p: inner_classes(c, ("A", NAME, 0), ("A", NAME, 0)),
    "twice, with other flags": lambda c, p: inner_classes(c, ("A", NAME, 0), ("A", NAME, 1), ("A", NAME, 0)),
    "twice, with unknown flags": lambda c, p: inner_classes(c, ("A", NAME, 0), ("A", NAME, 0x40)),
    "twice, after a loop": lambda c, p: inner_classes(c, ("B", "C", 0), ("C", "B", 0), *[("A", NAME, 0)] * 2),
    "twice, before a loop": lambda c, p: inner_classes(
        c, *[("A", NAME, 0)] * 2, ("B", "C", 0), ("C", "B", 0)
    ),
    "its own outer class": lambda c, p: inner_classes(c, ("A", "A", 0)),
    "array as the outer class": lambda c, p: inner_classes(c, ("A", "[I", 0)),
    "host, then members": lambda c, p: c.nest_host("A").nest_members("B"),
    "members, then host": lambda c, p: c.nest_members("B").nest_host("A"),
    "sealed and final": lambda c, p: setattr(c.permitted_subclasses("A"), "flags", FINAL),
    "malformed annotation": lambda c, p: c.attribute("RuntimeVisibleAnnotations", u2(9, 1, 1, 1) + b"?"),
}


def test_members_and_tables(agree, jdk):
    assert agree(changed(COMBINATIONS, versions(jdk))) == {None, "ClassFormatError"}


def test_the_first_versions_have_narrow_code_on_jdk_8(referee, ours, jdk):
    narrow = sample(45, minor=2)
    code = narrow.pool.attribute("Code", bytes([0, 0]) + u2(1) + b"\xb1" + u2(0, 0))
    narrow.method("m", "()V", STATIC, attributes=[code])
    scenario = Scenario().loader("l", {"p.Sample": narrow}).link("l", "p.Sample")
    expected = referee(scenario)
    assert expected[0].error == (None if jdk.feature == 8 else "ClassFormatError")
    assert ours(scenario) == expected


def test_a_repeat_is_found_in_the_largest_tables():
    builder = sample(52)
    for i in range(255 * 255):
        builder.field(f"f{i // 255}", f"Lp/C{i % 255};")
    assert len(cl.parse(bytes(builder)).fields) == 255 * 255
    with pytest.raises(cl.ClassFormatError, match='Duplicate field name "f0"'):
        cl.parse(bytes(builder.field("f0", "Lp/C0;")))

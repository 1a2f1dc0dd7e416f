"""Input built to be slow or vast gets the right answer or a quick refusal. docs/limits.md has the limits."""

import contextlib
import itertools
import re
import signal
import struct
import threading
import zlib
from collections import Counter
from pathlib import Path

import pytest

import classloader as cl
from classloader import android
from support.builder import ABSTRACT, NATIVE, PUBLIC, STATIC, ClassBuilder, classes, interface
from support.capped import SANITIZED, capped
from support.dex_writer import RETURN_VOID, code_item, shared_dex, uleb
from support.pool import table, u2
from support.zips import STORED, Item, class_item, manifest, write_zip, zip_bytes

MIB = 1 << 20
MOST_SUPERTYPES = 2000
A = ClassBuilder("A")
BOMB = r"unpacks to more than 256 MiB and 100 times"
TOO_COMPLEX = r"is too complex to verify"


def failures(paths, name="A", make=cl.URLClassLoader):
    """What goes wrong when one class is loaded and linked, in load_all and in check: three lists of texts."""

    def one():
        make(paths).loadClass(name).link()
        return []

    def every():
        return [f"{type(e).__name__}: {e}" for e in make(paths).load_all(link=True).errors.values()]

    def checked():
        return [f"{finding.error}: {finding.message}" for finding in cl.check(make(paths)).findings]

    for way in (one, every, checked):
        try:
            yield way()
        except (cl.LimitError, cl.JavaException) as error:
            yield [f"{type(error).__name__}: {error}"]


def assert_works(paths, name="A", **options):
    assert list(failures(paths, name, **options)) == [[], [], []]


def assert_refused(paths, cause, name="A", error="LimitError", **options):
    for texts in failures(paths, name, **options):
        assert texts
        assert all(re.match(f"{error}: .*{cause}", text) for text in texts), texts[0]


def numbered(template, count):
    """Copies of a class in which 00001 becomes 1, 2... and 00000 the number before, in five digits."""
    parts = re.split(rb"(0000[01])", bytes(template))
    copies = {}
    for n in range(1, count + 1):
        numbers = {b"00000": b"%05d" % (n - 1), b"00001": b"%05d" % n}
        copies[template.name.replace("00001", f"{n:05}")] = b"".join([numbers.get(p, p) for p in parts])
    return copies


def jar(*items, name="a.jar"):
    return write_zip(Path(name), *items)


def jar_of(files):
    return jar(*(Item(f"{name}.class", data, STORED) for name, data in files.items()))


def zeros(name, mebibytes, start=b"", size=None):
    """An entry of `start` and then zeroes, made without compressing them all."""
    deflater = zlib.compressobj(wbits=-15)
    head, block = (deflater.compress(x) + deflater.flush(zlib.Z_FULL_FLUSH) for x in (start, bytes(MIB)))
    size = len(start) + mebibytes * MIB if size is None else size
    return Item(name, packed=head + block * mebibytes + deflater.flush(), size=size)


def overlapping(item, names):
    """An archive in which every name stands for the same bytes."""
    whole = zip_bytes(item)
    start = whole.rindex(b"PK\1\2")
    before, after = whole[start : start + 28], whole[start + 30 : start + 46]
    directory = b"".join([before + struct.pack("<H", len(name)) + after + name for name in names])
    return whole[:start] + directory + b"PK\5\6" + struct.pack("<4HIIH", 0, 0, 1, 1, len(directory), start, 0)


def written(data, name="a.jar"):
    Path(name).write_bytes(data)
    return Path(name)


def class_path(urls):
    text = "Class-Path: " + " ".join(urls)
    return manifest("\n ".join(text[i : i + 500] for i in range(0, len(text), 500)) + "\n")


# Archives


@capped
def test_one_vast_entry(tmp_path):
    path = jar(zeros("A.class", 2048), class_item(ClassBuilder("B")))
    assert_refused(path, r"A\.class in .*a\.jar.*256 MiB")
    assert cl.URLClassLoader(path).loadClass("B").name == "B"


@capped
def test_many_large_entries(tmp_path):
    assert_refused(jar(*(zeros(f"{name}.class", 200) for name in "ABCDEFGH")), rf"a\.jar: it {BOMB}")


@pytest.mark.parametrize("method", [STORED, 8], ids=["stored", "deflated"])
@capped
def test_overlapping_entries(tmp_path, method):
    names = (b"C%d.class" % n for n in range(50_000))
    assert_refused(written(overlapping(Item("A.class", bytes(MIB), method), names)), BOMB)


@capped
def test_data_that_goes_far_past_its_size_is_not_inflated(tmp_path):
    data = bytes(A)
    names = [b"A.class", *(b"C%d.class" % n for n in range(5000))]
    path = written(overlapping(zeros("A.class", 32, data, size=len(data)), names))
    result = cl.URLClassLoader(path).load_all()
    assert list(result.classes) == ["A"]
    assert all("wrong name" in str(error) for error in result.errors.values())


@capped
def test_a_size_that_is_far_too_large(tmp_path):
    assert_refused(jar(class_item(A, size=250 * MIB)), "A", error="ClassNotFoundException")


@capped
def test_millions_of_names(tmp_path):
    path = written(overlapping(Item("x"), itertools.repeat(b"x", 2_000_001)))
    with pytest.raises(cl.LimitError, match=r"a\.jar: it has more than 2000000 entries"):
        cl.URLClassLoader(path).loadClass("A")


@capped
def test_names_that_collide_in_libzip(tmp_path):
    names = [b"".join(parts) for parts in itertools.product((b"Ab", b"BA"), repeat=17)]
    loader = cl.URLClassLoader(written(overlapping(class_item(A), [*names, b"A.class"])))
    assert loader.loadClass("A").name == "A"
    assert loader.getResource(names[-1].decode()).read() == bytes(A)


@capped
def test_member_names_that_collide_in_java(tmp_path):
    cls = ClassBuilder("A")
    for parts in itertools.product(("Aa", "BB"), repeat=15):
        cls.method("".join(parts), "()V", PUBLIC | NATIVE)
    assert_works(classes(cls))


@capped
def test_sizes_that_spell_an_end_record(tmp_path):
    """libzip would read the 30,000 entries again for each of the last thousand."""
    filler = [Item(str(n), method=STORED) for n in range(30_000)]
    liar = Item("x", method=STORED, zip64=True)
    data = zip_bytes(class_item(A), *filler, *[liar] * 1000)
    start = data.index(b"PK\1\2")
    fake = struct.pack("<4s4HIIH2x", b"PK\5\6", 0, 0, 30_000, 30_000, 30_000 * 52, start, 0)
    assert_works(written(re.sub(rb"(?s)(?<=x\x01\0\x18\0).{24}", lambda _: fake, data)))


@capped
def test_large_nested_archives_share_one_allowance(tmp_path):
    war = jar(*(zeros(f"{n}.jar", 300) for n in range(20)), name="a.war")
    assert_refused([f"{war}!/{n}.jar" for n in range(20)], BOMB)


@capped
def test_a_bomb_inside_an_archive(tmp_path):
    inner = zip_bytes(zeros("A.class", 100))
    war = jar(*(Item(f"{n}.jar", inner) for n in range(20)), name="a.war")
    assert_refused([f"{war}!/{n}.jar" for n in range(20)], BOMB, name="B")


@pytest.mark.parametrize("inner", ["entries", "attributes"])
@capped
def test_nested_archives_that_are_small_until_they_are_opened(tmp_path, inner):
    if inner == "entries":
        data = overlapping(Item("x"), [b"x"] * 50_000)
    else:
        data = zip_bytes(manifest("X: \n" * 500_000))
    war = written(overlapping(Item("x", data), [b"%d.jar" % n for n in range(100)]), "a.war")
    with pytest.raises(cl.LimitError, match=BOMB):
        cl.URLClassLoader([f"{war}!/{n}.jar" for n in range(100)]).load_all()


@capped
def test_archives_nested_too_deep(tmp_path):
    data = zip_bytes(class_item(A))
    for depth in range(1, 10):
        data = zip_bytes(Item("a.jar", data))
        written(data, f"{depth}.jar")
    assert_works("8.jar" + "!/a.jar" * 8)
    assert_refused("9.jar" + "!/a.jar" * 9, r"9\.jar.*nested more than 8 deep")


# Manifests and class paths


@capped
def test_a_manifest_past_the_jvms_limit(tmp_path):
    loader = cl.URLClassLoader(jar(zeros("META-INF/MANIFEST.MF", 200), class_item(A)))
    with (
        pytest.warns(cl.ClassPathWarning, match="manifest is larger"),
        pytest.raises(cl.ClassNotFoundException),
    ):
        loader.loadClass("A")


@capped
def test_a_million_attributes_are_not_searched_for_each_class(tmp_path):
    files = numbered(ClassBuilder("p/C00001"), 10_000)
    items = [Item(f"{name}.class", data, STORED) for name, data in files.items()]
    assert_works(jar(manifest("Sealed: true\n" + "Sealex: \n" * 1_000_000), *items), "p.C00001")


@capped
def test_a_class_path_of_many_names(tmp_path):
    path = jar(class_path(map(str, range(100_000))), class_item(A))
    assert_refused(path, r"a\.jar: the manifests .* more than 10000 paths")


@capped
def test_a_class_path_that_repeats_a_bad_jar(tmp_path):
    written(overlapping(Item("x"), [b"x"] * 20_000)[:-22] + b"junk" * 9, "bad.jar")
    loader = cl.URLClassLoader(jar(class_path(["bad.jar"] * 300_000), class_item(A)))
    with pytest.warns(cl.ClassPathWarning) as caught:
        assert list(loader.load_all().classes) == ["A"]
    assert len(caught) == 1


@capped
def test_a_long_cycle_of_class_paths(tmp_path):
    for n in range(2000):
        jar(
            class_path([f"{(n + 1) % 2000}.jar", "0.jar"]), class_item(ClassBuilder(f"C{n}")), name=f"{n}.jar"
        )
    assert_works("0.jar", "C1999")


@capped
def test_a_class_path_without_end(tmp_path):
    for link in "xy":
        Path(link).symlink_to(".")
    assert_refused(jar(class_path(["x/a.jar", "y/a.jar"])), r"a\.jar: manifests name it by more than 8 paths")


@pytest.mark.parametrize(
    ("blocks", "size", "cause"), [(17, 1, "more than 16 signature blocks"), (1, MIB, "more than 256 KiB")]
)
@capped
def test_signature_blocks(tmp_path, blocks, size, cause):
    signatures = [
        Item(f"META-INF/K{n}.{suffix}", data)
        for n in range(blocks)
        for suffix, data in [("SF", b"Signature-Version: 1.0\n" + b"X: y\n" * 50_000), ("RSA", bytes(size))]
    ]
    others = [class_item(ClassBuilder(f"C{n}")) for n in range(1000)]
    assert_refused(jar(manifest("Manifest-Version: 1.0\n"), *signatures, class_item(A), *others), cause)


@capped
def test_many_directories(tmp_path):
    """Probing would take 16 million calls to the system."""
    folders = [tmp_path / str(n) for n in range(2000)]
    for folder in folders:
        folder.mkdir()
    (folders[7] / "C00007.class").write_bytes(bytes(ClassBuilder("C00007")))
    path = jar_of(numbered(ClassBuilder("C00001"), 8000))
    loaded = cl.URLClassLoader([*folders, path]).load_all().classes
    assert (len(loaded), str(loaded["C00007"].source)) == (8000, str(folders[7]))


@capped
def test_names_cannot_leave_their_directory(tmp_path):
    Path("root/p").mkdir(parents=True)
    names = ["../Secret", "p/../../Secret", str(tmp_path / "Secret"), "..\\Secret", "../Secret.class\0"]
    for name in names:
        Path("Secret.class").write_bytes(bytes(ClassBuilder(name)))
        loader = cl.URLClassLoader("root")
        assert (loader.getResource(f"{name}.class"), loader.getResources(name)) == (None, [])
        for spelling in (name, name.replace("/", "."), name.translate(str.maketrans("./", "/."))):
            with pytest.raises(cl.ClassNotFoundException):
                loader.loadClass(spelling)
        with pytest.raises((cl.ClassFormatError, cl.NoClassDefFoundError)):
            loader.defineClass(None, bytes(ClassBuilder("Heir", name, version=48)))
        assert not loader.classes


# Hierarchies


def chain(count, kind="class"):
    """C00000, and `count` more that each extend the one before."""
    if kind == "class":
        return classes(ClassBuilder("C00000")) | numbered(ClassBuilder("C00001", "C00000"), count)
    return classes(interface("C00000")) | numbered(interface("C00001", ["C00000"]), count)


@pytest.mark.parametrize(("kind", "order"), [("class", -1), ("interface", 1)])
@capped
def test_only_the_classes_past_the_limit_of_a_deep_hierarchy_fail(tmp_path, kind, order):
    count = 6000 if SANITIZED else 60_000  # Deep recursion is thirty times as slow there.
    files = dict(list(chain(count - 1, kind).items())[::order])
    with pytest.raises(cl.LimitError, match="chain of more than 2000 supertypes"):
        cl.URLClassLoader(files).loadClass(f"C{count - 1:05}")
    result = cl.URLClassLoader(files).load_all(link=True)
    assert set(result.classes) == {f"C{n:05}" for n in range(MOST_SUPERTYPES)}
    assert Counter(map(type, result.errors.values())) == {cl.LimitError: count - MOST_SUPERTYPES}


@capped
def test_checking_a_deep_hierarchy(tmp_path):
    assert Counter(finding.error for finding in cl.check(jar_of(chain(4999))).findings) == {
        "LimitError": 3000
    }


@capped
def test_a_deep_hierarchy_on_a_small_stack(tmp_path):
    user = ClassBuilder("A").method("f", "()I", STATIC, "getstatic C01999 x I\nireturn")
    files = chain(1999, "interface") | classes(interface("C00000").field("x", "I", 0x19), user)
    loaded, seen = cl.URLClassLoader(files).load_all(link=True).classes, []

    def work():
        seen.extend(reference.error for reference in loaded["A"].references)
        with pytest.raises(cl.LimitError, match="stack"):
            cl.URLClassLoader(files).loadClass("C01999")
        seen.append("refused")

    threading.stack_size(128 << 10)
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    assert set(seen) == {None, "refused"}


@capped
def test_many_heirs_of_a_long_chain_without_a_root(tmp_path):
    files = chain(1900) | numbered(ClassBuilder("D00001", "C01900"), 10_000)
    del files["C00000"]
    assert_refused(files, "C00000", "D00001", "NoClassDefFoundError")


@capped
def test_a_long_cycle_names_the_class_by_which_it_is_entered(tmp_path):
    files = chain(1900) | classes(ClassBuilder("C00000", "C01900"))
    heirs = numbered(ClassBuilder("D00001", "C00007"), 10_000)
    errors = cl.URLClassLoader(files | heirs).load_all().errors
    assert {type(error) for error in errors.values()} == {cl.ClassCircularityError}
    assert {name: str(e) for name, e in errors.items()} == {n: n for n in files} | dict.fromkeys(
        heirs, "C00007"
    )


@capped
def test_many_heirs_of_a_vast_malformed_class(tmp_path):
    heirs = [
        Item(f"{name}.class", data) for name, data in numbered(ClassBuilder("D00001", "A"), 2000).items()
    ]
    assert_refused(jar(zeros("A.class", 50, bytes(A)), *heirs), "Extra bytes", error="ClassFormatError")


@capped
def test_a_tower_of_diamonds(tmp_path):
    """There are 2**300 paths from the top to the bottom."""
    base = interface("L00000").field("x", "I", 0x19).method("f", "()V", PUBLIC, "return")
    files = classes(base, interface("R00000"))
    for side in "LR":
        files |= numbered(interface(f"{side}00001", ["L00000", "R00000"]), 300)
    uses = "getstatic A x I\npop\naload_0\ninvokevirtual A f ()V\n"
    top = ClassBuilder("A", interfaces=["R00300", "L00300"])
    assert_works(files | classes(top.method("g", "()V", PUBLIC, uses + "return")))
    top.method("h", "()V", PUBLIC, "getstatic A y I\naload_0\ninvokevirtual A k ()V\nreturn")
    findings = cl.check(files | classes(top)).findings
    assert sorted(finding.error for finding in findings) == ["NoSuchFieldError", "NoSuchMethodError"]


@capped
def test_too_many_superinterfaces(tmp_path):
    files = numbered(interface("I00001"), 10_001)
    assert_refused(files | classes(ClassBuilder("A", interfaces=files)), "more than 10000 superinterfaces")


def crowded(cls, kind, flags=PUBLIC):
    """Gives the class 65,535 fields or methods, of types that have the class's number in their names."""
    types = [f"L{cls.name}x{n};" for n in range(255)]
    descriptors = [cls.pool.utf8(text if kind == "fields" else f"({text})V") for text in types]
    names = [cls.pool.utf8(f"m{n}") for n in range(257)]
    setattr(cls, kind, [u2(flags, name, descriptor, 0) for name in names for descriptor in descriptors])
    return cls


@pytest.mark.parametrize(
    ("kind", "flags", "length", "cause"),
    [
        ("methods", PUBLIC | NATIVE, 20, "more than 1000000 virtual methods"),
        ("fields", PUBLIC, 80, "inherits too much"),
    ],
)
@capped
def test_a_long_chain_of_the_largest_classes(tmp_path, kind, flags, length, cause):
    files = chain(0) | numbered(crowded(ClassBuilder("C00001", "C00000"), kind, flags), length)
    assert len(getattr(cl.parse(files["C00001"]), kind)) == 65_535
    result = cl.URLClassLoader(files).load_all(link=True)
    assert "C00010" in result.classes
    assert cause in str(result.errors[f"C{length:05}"])


@pytest.mark.parametrize("kind", ["methods", "fields", "interfaces"])
@capped
def test_many_small_heirs_of_a_large_class(tmp_path, kind):
    files = numbered(interface("I00001"), 9000 if kind == "interfaces" else 1)
    if kind == "interfaces":
        base = ClassBuilder("A", interfaces=files)
    else:
        base = crowded(ClassBuilder("A"), kind, PUBLIC | (NATIVE if kind == "methods" else 0))
    heir = ClassBuilder("D00001", "A", ["java/lang/Cloneable"]).field("x", "LA;").method("f", "()V", NATIVE)
    files |= classes(base) | numbered(heir, 20_000)
    cl.URLClassLoader(files).loadClass("D20000").link()
    result = cl.URLClassLoader(files).load_all(link=True)
    assert "D20000 inherits too much" in str(result.errors["D20000"])


@capped
def test_thousands_of_interfaces_with_the_same_defaults(tmp_path):
    rival = interface("I00001")
    for n in range(40):
        rival.method(f"f{n}", "()V", PUBLIC, "return")
    files = numbered(rival, 9000)
    files |= classes(ClassBuilder("A", interfaces=files, flags=PUBLIC | ABSTRACT))
    assert_refused(files, "A inherits too much")


# Class files


@capped
def test_many_methods_with_the_longest_descriptor(tmp_path):
    cls = ClassBuilder("C00001")
    descriptor = cls.pool.utf8("(" + ("[" * 255 + "I") * 254 + ")V")
    cls.methods = [u2(STATIC | NATIVE, cls.pool.utf8(f"m{n}"), descriptor, 0) for n in range(9999)]
    assert_works(numbered(cls, 40), "C00001")


@capped
def test_deep_annotations_fail_only_when_asked_for(tmp_path):
    cls = ClassBuilder("A")
    annotation = u2(cls.pool.utf8("LN;"), 1, cls.pool.utf8("value"))
    cls.attribute("RuntimeVisibleAnnotations", table([annotation + (b"@" + annotation) * 100_000]))
    assert_works(classes(cls))
    for holder in (cl.parse(bytes(cls)), cl.URLClassLoader(classes(cls)).loadClass("A")):
        with pytest.raises(cl.LimitError, match="more than 64 deep"):
            holder.annotations  # noqa: B018


@capped
def test_every_instruction_under_every_handler(tmp_path):
    code = "start: " + "getstatic java/lang/System out Ljava/io/PrintStream;\npop\n" * 8000
    code += "end: return\n" + "catch start end end java/lang/LinkageError\n" * 20_000
    template = ClassBuilder("C00001").method("f", "()V", STATIC, code)
    assert_refused(numbered(template, 40), "", "C00001", "VerifyError")


@capped
def test_many_failures_among_millions_of_lines(tmp_path):
    cls = ClassBuilder("A")
    lines = [cls.pool.attribute("LineNumberTable", u2(65_535) + u2(0, 7) * 65_535)] * 100
    calls = "".join(f"invokestatic A m{n} ()V\n" for n in range(1500))
    cls.method("f", "()V", STATIC, calls + "return", code_attributes=lines)
    assert [finding.line for finding in cl.check(classes(cls)).findings] == [7] * 1500


@capped
def test_every_method_with_the_most_bootstrap_arguments(tmp_path):
    cls = ClassBuilder("A")
    handle = cls.pool.method_handle("invokestatic", "A", "m0", "()V")
    site = cls.pool.invoke_dynamic(cls.pool.bootstrap(handle, *[cls.pool.cls("A")] * 65_535), "f", "()V")
    for n in range(5000):
        cls.method(f"m{n}", "()V", STATIC, f"invokedynamic #{site}\nreturn")
    for work in (cl.check, lambda files: cl.URLClassLoader(files).loadClass("A").resolve()):
        with pytest.raises(cl.LimitError, match="A use bootstrap arguments too often"):
            work(classes(cls))


@capped
def test_many_failures_that_each_have_the_longest_name(tmp_path):
    name = "x" * 60_000
    cls = ClassBuilder("A")
    cls.method(
        "f",
        "()V",
        STATIC,
        "".join(f"invokestatic #{cls.pool.method(name, f'm{n}', '()V')}\n" for n in range(20_000)) + "return",
    )
    files = classes(cls, ClassBuilder(name))
    for work in (cl.check, lambda files: cl.URLClassLoader(files).loadClass("A").references):
        with pytest.raises(cl.LimitError, match="too many failures to list"):
            work(files)


# Verifiers


def stores_under_handlers(count):
    """Every store must be checked against every handler, whose frame has every local."""
    stores = "iconst_0\nistore_0\nfconst_0\nfstore_0\n" * count
    handler = f"handler: frame {'top ' * count} | java/lang/Throwable\nathrow\n"
    return f"start: {stores}end: return\n{handler}" + "catch start end handler\n" * count


def stores_far_up(count):
    """Type inference keeps the locals as each store leaves them."""
    return "iconst_0\nwide istore 65000\nfconst_0\nwide fstore 65000\n" * count + "return"


def nested_subroutines(count):
    return (
        "jsr s0\nreturn\n" + "".join(f"s{n}: pop\njsr s{n + 1}\n" for n in range(count)) + f"s{count}: return"
    )


def backward_jumps(count):
    """Each sweep over the code gets one step further."""
    return f"goto j{count}\nj0: return\n" + "".join(f"j{n + 1}: goto j{n}\n" for n in range(count))


def with_methods(version, code, count=1, name="A"):
    cls = ClassBuilder(name, version=version).method("f", "()V", STATIC, code, max_locals=65_535)
    first = cls.methods[0]
    cls.methods = [first[:2] + u2(cls.pool.utf8(f"f{n}")) + first[4:] for n in range(count)]
    return cls


@pytest.mark.parametrize(
    ("version", "shape", "size", "methods"),
    [
        (52, stores_under_handlers, 1000, 1),
        (52, stores_under_handlers, 150, 40),
        (49, stores_far_up, 1000, 1),
        (49, stores_far_up, 4, 500),
        (49, nested_subroutines, 5000, 1),
        (49, backward_jumps, 10_000, 1),
    ],
)
@capped
def test_methods_that_are_slow_to_verify(tmp_path, version, shape, size, methods):
    assert_refused(classes(with_methods(version, shape(size), methods)), f"A {TOO_COMPLEX}")


@capped
def test_many_small_classes_that_are_slow_to_verify(tmp_path):
    files = numbered(with_methods(52, stores_under_handlers(500), name="C00001"), 100)
    errors = cl.URLClassLoader(files).load_all(link=True).errors
    assert [TOO_COMPLEX in str(error) for error in errors.values()] == [True] * 100


@pytest.mark.parametrize(
    ("last", "error"),
    [("ireturn", "VerifyError"), ("aconst_null\ncheckcast Gone\nathrow", "NoClassDefFoundError")],
)
@capped
def test_many_heirs_of_a_class_that_fails_after_slow_work(tmp_path, last, error):
    base = with_methods(52, stores_under_handlers(120)).method("last", "()V", STATIC, last)
    assert_refused(classes(base) | numbered(ClassBuilder("D00001", "A"), 10_000), "", "D00001", error)


# DEX


def dex_loader(data):
    return android.PathClassLoader(written(data, "a.dex"), android.VM().boot)


def dex_branches(count):
    """Each of these targets keeps every register."""
    return code_item(b"\x12\0" + b"\x38\0\2\0" * count + RETURN_VOID, registers=65_535)


@pytest.mark.parametrize(("branches", "methods"), [(10_000, 1), (20, 5000)])
@capped
def test_dex_methods_that_are_slow_to_verify(tmp_path, branches, methods):
    data = shared_dex(methods=methods, code=dex_branches(branches))
    assert_refused(data, TOO_COMPLEX, "C00000", make=dex_loader)


@pytest.mark.parametrize("shared", ["code", "annotation"])
@capped
def test_dex_classes_that_share_what_is_large(tmp_path, shared):
    code = code_item(bytes(120_000) + RETURN_VOID) if shared == "code" else None
    nulls = b"\x1c" + uleb(500_000) + b"\x1e" * 500_000 if shared == "annotation" else None
    result = dex_loader(shared_dex(20_000, code=code, value=nulls)).load_all()
    assert "C00000" in result.classes
    assert re.search(r"C19999 in .*a\.dex is too large: .* 32 times its size", str(result.errors["C19999"]))


@capped
def test_dex_files_past_a_limit(tmp_path):
    assert_works(shared_dex(value=b"\x1c\1" * 63 + b"\x1e"), "C00000", make=dex_loader)
    many = zip_bytes(*(Item(f"classes{n if n > 1 else ''}.dex", shared_dex()) for n in range(1, 1100)))
    for data, cause in [
        (shared_dex(value=b"\x1c\1" * 100_000 + b"\x1e"), "nests values more than 64 deep"),
        (shared_dex(name_length=70_000), "name or a descriptor of more than 65535 bytes"),
        (many, "more than 1000 DEX files"),
        (zip_bytes(zeros("classes.dex", 200), zeros("classes2.dex", 200)), BOMB),
    ]:
        with pytest.raises(cl.LimitError, match=cause):
            android.parse(data)


# Ctrl-C


@contextlib.contextmanager
def interrupted():
    """The work would outlast the cap on CPU time."""
    signal.signal(signal.SIGPROF, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_PROF, 0.05)
        yield


@capped
def test_linking_a_chain_of_slow_classes_can_be_interrupted(tmp_path):
    template = with_methods(52, stores_under_handlers(120), 3, "C00001").attribute("Ballast", bytes(20_000))
    template.superclass = "C00000"
    last = cl.URLClassLoader(chain(0) | numbered(template, 1900)).loadClass("C01900")
    with interrupted():
        last.link()
    assert last.state == "loaded"


@capped
def test_listing_a_maze_of_links_can_be_interrupted(tmp_path):
    for n in range(30):
        Path(str(n)).mkdir()
        for link in "xy":
            Path(str(n), link).symlink_to(f"../{n + 1}")
    with interrupted():
        cl.URLClassLoader("0").load_all()

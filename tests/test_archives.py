"""Jars and directories as sources. Wherever the JVM has an answer, it is the expected one."""

import os
import random
import resource
import struct
import warnings
import zlib
from contextlib import suppress
from unittest import mock

import pytest

import classloader as cl
from support import twin
from support.builder import ClassBuilder
from support.referee import Referee
from support.scenario import Scenario, verdicts
from support.zips import STORED, Item, class_item, extra_field, manifest, write_zip, zip_bytes

pytestmark = pytest.mark.filterwarnings("ignore::classloader.ClassPathWarning")

A, B, TOP = ClassBuilder("p/A"), ClassBuilder("p/B"), ClassBuilder("Top")
CLASSES = [class_item(A), class_item(TOP)]
SCRIPT = b'#!/bin/sh\nexec java -jar "$0" "$@"\n'
VERSION = "Manifest-Version: 1.0\n"


def with_note(**fields):
    """A sound jar, but for one unrelated entry."""
    return zip_bytes(*CLASSES, Item(fields.pop("name", "note.txt"), b"note", **fields))


def with_class(**fields):
    return zip_bytes(class_item(A, **fields), class_item(TOP))


def unicode_path(old, new):
    return extra_field(0x7075, struct.pack("<BI", 1, zlib.crc32(old)) + new)


ODD_JARS = {
    "plain": zip_bytes(*CLASSES),
    "stored": with_class(method=STORED),
    "script": zip_bytes(*CLASSES, prefix=SCRIPT),
    "script, adjusted": zip_bytes(*CLASSES, prefix=SCRIPT, adjusted=True),
    "jmod": zip_bytes(class_item(A, "classes/"), class_item(TOP), prefix=b"JM\1\0"),
    "zip64": zip_bytes(*CLASSES, zip64=True),
    "zip64 entry": with_class(zip64=True),
    "zip64 entry, padded": with_class(zip64=True, extra=b"\1\2\3"),
    "zip64 entry, unicode path": with_class(zip64=True, extra=unicode_path(b"p/A.class", b"p/Z.class")),
    "script and zip64": zip_bytes(*CLASSES, prefix=SCRIPT, zip64=True),
    "script and zip64, adjusted": zip_bytes(*CLASSES, prefix=SCRIPT, zip64=True, adjusted=True),
    "bytes after the end": zip_bytes(*CLASSES) + b"trailer" * 100,
    "comment": zip_bytes(*CLASSES, comment=b"\xff PK\5\6 is not the end" * 3),
    "comment cut short": zip_bytes(*CLASSES, comment=b"a comment")[:-3],
    "count too small": zip_bytes(*CLASSES, count=1),
    "count too large": zip_bytes(*CLASSES, Item("long" * 20), count=4),
    "duplicate, good last": zip_bytes(Item("p/A.class", b"junk"), *CLASSES),
    "duplicate, bad last": zip_bytes(*CLASSES, Item("p/A.class", b"junk")),
    "backslash": zip_bytes(Item("p\\A.class", bytes(A))),
    "leading slash": zip_bytes(Item("/p/A.class", bytes(A))),
    "folder named like the class": zip_bytes(Item("p/A.class/")),
    "extra field overruns": with_note(extra=b"\x99\x99\x20\0ab"),
    "zip64 field of 5 bytes": with_note(extra=extra_field(1, b"\0" * 5)),
    "needless zip64 field": with_note(extra=extra_field(1, b"\0" * 16)),
    "empty zip64 field": with_note(extra=extra_field(1, b"")),
    "padding": with_note(extra=extra_field(0xCAFE, b"") + b"\1\2\3"),
    "unicode path": with_class(extra=unicode_path(b"p/A.class", b"p/Z.class")),
    "latin-1 name": with_note(name=b"caf\xe9.txt", flags=0),
    "surrogate in a name": with_note(name=b"\xed\xa0\x80.txt"),
    "control character in a name": with_note(name=b"\x01.txt"),
    "nul in a name": zip_bytes(class_item(A), Item("p/A.class\0", b"junk"), Item("Top.class\0", bytes(TOP))),
    "latin-1 comment": with_note(comment=b"caf\xe9"),
    "bzip2": with_note(method=12),
    "encrypted": with_note(flags=1),
    "wrong crc": with_class(crc=1),
    "wrong crc, stored": with_class(crc=1, method=STORED),
    "corrupt data": with_class(packed=b"\xff" * 40),
    "size too large": with_class(size=len(bytes(A)) + 9),
    "size too small": with_class(size=len(bytes(A)) - 9),
    "data goes on": zip_bytes(Item("p/A.class", bytes(A) + b"more" * 500, size=len(bytes(A)))),
    "data goes far on": with_class(packed=zlib.compress(bytes(A) + bytes(40 << 20), 1, -15)),
    "bad local header": with_class(signature=b"XXXX"),
    "empty class": zip_bytes(Item("p/A.class", method=STORED)),
    "malformed class nobody uses": zip_bytes(Item("p/Bad.class", b"\xca\xfe\xba\xbe"), *CLASSES),
    "empty file": b"",
    "no entries": zip_bytes(),
    "not a zip": b"<html>404</html>" * 10,
    "cut short": zip_bytes(*CLASSES)[:-30],
    "stored jar inside": zip_bytes(*CLASSES, Item("in.jar", zip_bytes(class_item(B)), STORED)),
    "aar": zip_bytes(Item("classes.jar", zip_bytes(*CLASSES))),
    "boot-inf": zip_bytes(class_item(A, "BOOT-INF/classes/")),
}

MANIFESTS = {
    "class path": VERSION + "Class-Path: lib.jar\n",
    "crlf": "Manifest-Version: 1.0\r\nClass-Path: lib.jar\r\n\r\n",
    "bare cr": "Manifest-Version: 1.0\rClass-Path: lib.jar\r",
    "lower case": "class-path: lib.jar\n",
    "no final newline": VERSION + "Class-Path: lib.jar",
    "no final newline, wrapped": VERSION + "Class-Path: lib.jar\n  other.jar",
    "wrapped value": VERSION + "Class-Path: li\n b.jar\n",
    "split character": b"Class-Path: caf\xc3\n \xa9.jar\n",
    "wrapped name": VERSION + "Class-\n Path: lib.jar\n",
    "repeated": "Class-Path: absent.jar\nClass-Path: lib.jar\n",
    "in a section": VERSION + "\nName: x\nClass-Path: lib.jar\n",
    "blank first line": "\nClass-Path: lib.jar\n",
    "byte order mark": "\ufeff" + VERSION,
    "199 bytes": "Class-Path: lib.jar\nX: " + "x" * 196 + "\n",
    "619 bytes": VERSION + "X: " + "x" * 616 + "\n",
    "511 bytes": "Class-Path: lib.jar\nX: " + "x" * 508 + "\n",
    "511 bytes, crlf": "Class-Path: lib.jar\r\nX: " + "x" * 508 + "\r\n",
    "512 bytes": "Class-Path: lib.jar\nX: " + "x" * 509 + "\n",
    "malformed": VERSION + "no colon\n",
    "no space": VERSION + "X:y\n",
    "bad name": VERSION + "X.Y: z\n",
    "bad section": VERSION + "\nX: y\n",
    "malformed, with a class path": "Class-Path: lib.jar\nno colon\n",
    "malformed, multi-release": "Multi-Release: true\nno colon\n",
    "bad section, multi-release": "Multi-Release: true\n\nX: y\n",
    "empty": "",
    **{
        f"url {url}": VERSION + f"Class-Path: {url}\n"
        for url in [
            *["with%20space.jar", "with+space.jar", "a+b.jar", "caf%C3%A9.jar", "*", "*.jar"],
            *[
                "absent.jar  lib.jar",
                "100%.jar lib.jar",
                "%zz.jar lib.jar",
                "%ff.jar lib.jar",
                "lib.jar 100%",
            ],
            *["file:lib.jar", "file:HERE/lib.jar", "file://HERE/lib.jar", "HERE/lib.jar", "./x/../lib.jar"],
            *["classes/", "classes", "classes/p/..", "lib.jar/", "hop/hop.jar", "C:/lib.jar lib.jar"],
        ]
    },
}


IO_EXCEPTIONS = {
    "java.io.IOException",
    "java.io.EOFException",
    "java.io.FileNotFoundException",
    "java.util.zip.ZipException",
}


def differences(ours, referee, scenario):
    """Where the JVM's cause is an IOException, ours must be an OSError."""
    java_errors = twin.thrown

    def thrown(error):
        return java_errors(error) + [("OSError", None)] * isinstance(error.__cause__, OSError)

    with mock.patch.object(twin, "thrown", thrown):
        answers = verdicts(ours(scenario))
    expected = [
        answer._replace(cause="OSError") if answer.cause in IO_EXCEPTIONS else answer
        for answer in verdicts(referee(scenario))
    ]
    pairs = zip(answers, expected, strict=True)
    return [f"ours {mine}\nJVM  {theirs}" for mine, theirs in pairs if mine != theirs]


def assert_agree(ours, referee, scenario):
    found = differences(ours, referee, scenario)
    assert not found, "\n".join(found)


def probe(scenario, name, jar):
    scenario.loader(name, [jar])
    for class_name in ["p.A", "Top", "p.B", "p.B"]:
        scenario.load(name, class_name)


def test_odd_jars(ours, referee, tmp_path):
    scenario = Scenario()
    for number, (name, data) in enumerate(ODD_JARS.items()):
        (tmp_path / f"{number}.jar").write_bytes(data)
        probe(scenario, name, tmp_path / f"{number}.jar")
    scenario.load("malformed class nobody uses", "p.Bad")
    assert_agree(ours, referee, scenario)


@pytest.mark.jdks(8, 25)
def test_more_entries_than_the_end_record_can_count(ours, referee, tmp_path):
    filler = [Item(str(number), method=STORED) for number in range(65536)]
    scenario = Scenario()
    probe(scenario, "wrapped", write_zip(tmp_path / "a.jar", *filler, *CLASSES))
    assert_agree(ours, referee, scenario)


def test_manifests(ours, referee, tmp_path, monkeypatch):
    for name in ["lib.jar", "with space.jar", "a+b.jar"]:
        write_zip(tmp_path / name, class_item(B))
    write_zip(tmp_path / "hop/hop.jar", manifest("Class-Path: hop.jar ../lib.jar\n"))
    (tmp_path / "classes/p").mkdir(parents=True)
    (tmp_path / "classes/p/B.class").write_bytes(bytes(B))
    write_zip(tmp_path / "café.jar", class_item(B))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")  # Or the JVM cannot spell that name.
    scenario = Scenario()
    for number, (name, text) in enumerate(MANIFESTS.items()):
        text = text.replace("HERE", f"\n {tmp_path}\n ") if isinstance(text, str) else text
        probe(scenario, name, write_zip(tmp_path / f"{number}.jar", manifest(text), *CLASSES))
    lower = manifest("Class-Path: lib.jar\n", "meta-inf/manifest.mf")
    probe(scenario, "lower-case path", write_zip(tmp_path / "lower.jar", lower, *CLASSES))
    index = Item("META-INF/INDEX.LIST", b"JarIndex-Version: 1.0\n\nindexed.jar\nTop.class\n\n")
    indexed = write_zip(tmp_path / "indexed.jar", manifest("Class-Path: lib.jar\n"), index, *CLASSES)
    probe(scenario, "jar index", indexed)
    with Referee(referee.jdk) as utf8_referee:
        assert_agree(ours, utf8_referee, scenario)


@pytest.mark.jdks(8, 17)
def test_a_class_path_that_ends_in_a_percent_sign_throws_another_exception(ours, referee, tmp_path):
    """A difference that docs/sources.md states. The same lookups must throw."""
    scenario = Scenario()
    probe(scenario, "jar", write_zip(tmp_path / "a.jar", manifest("Class-Path: 100%\n"), *CLASSES))
    expected = [answer.error for answer in referee(scenario)]
    assert expected.pop(2).endswith("IndexOutOfBoundsException")
    errors = [answer.error for answer in ours(scenario)]
    assert (errors.pop(2), errors) == ("IllegalArgumentException", expected)


def test_search_order(ours, referee, tmp_path):
    def jar(name, class_path=""):
        return write_zip(tmp_path / name, manifest(f"Class-Path: {class_path}\n"), Item("who", name.encode()))

    def folder(name):
        (tmp_path / name).mkdir()
        (tmp_path / name / "who").write_text(name)
        return tmp_path / name

    jar("b.jar", "d.jar a.jar"), jar("d.jar"), folder("named")
    first, last = jar("a.jar", "b.jar named/ c.jar"), jar("c.jar")
    paths = [tmp_path / "absent.jar", first, folder("middle"), jar("e.jar"), last, first, folder("end")]
    scenario = Scenario().loader("jar", paths).resource("jar", "who").resources("jar", "who")
    scenario.loader("folder", paths[::-1]).resource("folder", "who").resources("folder", "who")
    assert len(referee(scenario)[1].value) == 8
    assert_agree(ours, referee, scenario)


def test_a_linked_jar_on_the_app_class_path_looks_beside_its_target(jdk, ours, tmp_path):
    write_zip(tmp_path / "real/lib.jar", class_item(B))
    link = tmp_path / "link.jar"
    link.symlink_to(write_zip(tmp_path / "real/app.jar", manifest("Class-Path: lib.jar\n")))
    scenario = Scenario().loader("url", [link], parent="platform").load("url", "p.B").load("app", "p.B")
    with Referee(jdk, classpath=[link]) as referee:
        assert verdicts(ours(scenario, classpath=[link])) == verdicts(referee(scenario))


def test_multi_release(ours, referee, tmp_path):
    versions = {"a": [9, 11, 21, 99], "b": [18], "c": [8], "d": [7], "e": ["011"], "META-INF/f": [9]}
    items = [Item(name, b"base") for name in versions]
    for name, releases in {**versions, "only": [11, 9], "future": [99]}.items():
        items += [Item(f"META-INF/versions/{release}/{name}", str(release).encode()) for release in releases]
    items.append(class_item(B, "META-INF/versions/11/"))
    texts = ["Multi-Release: true\n", "multi-release: TRUE\n", "Multi-Release: false\n", VERSION]
    texts += ["Multi-Release: true", "Multi-Release: tr\n ue\n", "Multi-Release: true \n"]
    scenario = Scenario()
    for number, text in enumerate(texts):
        scenario.loader(text, [write_zip(tmp_path / f"{number}.jar", manifest(text), *items)]).load(
            text, "p.B"
        )
        for name in [*versions, "only", "future", "META-INF/versions/99/a"]:
            scenario.resource(text, name)
    assert_agree(ours, referee, scenario)


@pytest.mark.jdks(17)
def test_load_all_takes_each_name_once_in_entry_order(jdk, tmp_path):
    newer = ClassBuilder("p/A").field("newer", "I")
    jar = write_zip(
        tmp_path / "a.jar",
        manifest("Multi-Release: true\n"),
        class_item(TOP),
        Item("p/"),
        class_item(A),
        class_item(A),
        class_item(newer, "META-INF/versions/9/"),
        class_item(B, "META-INF/versions/11/"),
        class_item(ClassBuilder("p/Future"), "META-INF/versions/99/"),
    )
    with cl.VM([jar], java_home=jdk.home) as vm:
        result = vm.app.load_all()
        assert (list(result.classes), dict(result.errors)) == (["Top", "p.A", "p.B"], {})
        assert [field.name for field in result.classes["p.A"].fields] == ["newer"]


def test_sealed_packages(ours, referee, tmp_path):
    other = write_zip(tmp_path / "other.jar", class_item(B), class_item(ClassBuilder("Top2")))
    texts = ["Sealed: true\n", "sealed: TRUE\n", VERSION + "\nName: p/\nSealed: true\n"]
    texts += ["Sealed: true\n\nName: p/\nSealed: false\n", VERSION + "\nName: p\nSealed: true\n"]
    texts += ["Sealed: true\n\nName: p/\nX: y\n", VERSION + "\nName: p/\nSealed: true\n\nName: p/\nX: y\n"]
    scenario = Scenario()
    for number, text in enumerate(texts):
        jar = write_zip(tmp_path / f"{number}.jar", manifest(text), *CLASSES)
        for order in [["p.A", "p.B", "Top", "Top2"], ["p.B", "p.A"]]:
            scenario.loader(loader := f"{text!r} {order[0]}", [jar, other])
            for name in order:
                scenario.load(loader, name)
    expected = referee(scenario)
    assert len({answer.message for answer in expected if answer.error == "SecurityException"}) == 2
    assert ours(scenario) == expected


def test_names_stay_inside_a_directory(ours, referee, tmp_path):
    (tmp_path / "classes/p").mkdir(parents=True)
    (tmp_path / "classes/p/inside").write_text("inside")
    (tmp_path / "classes/p/A.class").mkdir()
    (tmp_path / "outside").write_text("outside")
    scenario = Scenario().loader("dir", [tmp_path / "classes"]).load("dir", "p.A")
    for name in ["p/inside", "p/../p/inside", "./p/inside", "p//inside", "p/inside\0", "../outside"]:
        scenario.resource("dir", name)
    for name in ["p/../../outside", "/p/inside", str(tmp_path / "outside"), "x" * 5000]:
        scenario.resource("dir", name)
    assert_agree(ours, referee, scenario)


def test_folders_and_unusual_names_in_a_jar(ours, referee, tmp_path):
    names = ["p/Café", "p/\U0001d400"]
    items = [
        Item("d/"),
        Item("both/"),
        Item("both", b"file"),
        Item("a\0b", b"nul"),
        *(class_item(ClassBuilder(n)) for n in names),
    ]
    scenario = Scenario().loader("jar", [write_zip(tmp_path / "a.jar", *items)])
    for name in ["d", "d/", "both", "both/", "p", "D", "a b"]:
        scenario.resource("jar", name)
    for name in names:
        scenario.load("jar", name.replace("/", "."))
    assert_agree(ours, referee, scenario)


@pytest.fixture
def vm(find_jdk):
    with cl.VM([], java_home=find_jdk(17).home) as vm:
        yield vm


def load(vm, paths, name="p.A"):
    return cl.URLClassLoader(paths, vm.app).loadClass(name)


@pytest.mark.parametrize(
    ("oddity", "reason"),
    [
        ("empty file", "empty"),
        ("not a zip", "not a jar"),
        ("bzip2", "compression method.*note.txt"),
        ("latin-1 name", "not UTF-8"),
        ("extra field overruns", "extra data field.*note.txt"),
    ],
)
def test_a_skipped_jar_is_named_with_the_reason(vm, tmp_path, oddity, reason):
    (tmp_path / "odd.jar").write_bytes(ODD_JARS[oddity])
    good = write_zip(tmp_path / "good.jar", *CLASSES)
    with pytest.warns(cl.ClassPathWarning, match=f"odd.jar: .*{reason}"):
        assert str(load(vm, [tmp_path / "odd.jar", good]).source) == str(good)


def test_a_class_path_that_names_no_local_file_is_skipped_aloud(vm, tmp_path):
    text = "Class-Path: absent.jar jrt:/java.base\n"
    jars = [write_zip(tmp_path / "a.jar", manifest(text)), write_zip(tmp_path / "b.jar", *CLASSES)]
    with pytest.warns(cl.ClassPathWarning, match="Class-Path of .*a.jar") as caught:
        load(vm, jars)
    assert ["absent.jar: no such file" in str(caught[0].message), len(caught)] == [True, 2]


def test_the_warning_for_an_absent_class_path_entry_can_be_filtered_alone(vm, tmp_path):
    jar = write_zip(tmp_path / "a.jar", manifest("Class-Path: absent.jar empty.jar\n"))
    (tmp_path / "empty.jar").touch()
    with warnings.catch_warnings(record=True, action="always") as caught:
        warnings.filterwarnings("ignore", r".*no such file.*in the Class-Path of", cl.ClassPathWarning)
        load(vm, [jar, tmp_path / "named.jar", write_zip(tmp_path / "b.jar", *CLASSES)])
    names = sorted(str(warning.message).split(": ")[0].rpartition("/")[2] for warning in caught)
    assert names == ["empty.jar", "named.jar"]


def test_a_jar_is_opened_when_a_lookup_gets_to_it(vm, tmp_path):
    late = write_zip(tmp_path / "late.jar")
    loader = cl.URLClassLoader([write_zip(tmp_path / "a.jar", *CLASSES), late], vm.app)
    loader.loadClass("p.A")
    write_zip(late, class_item(B))
    assert str(loader.loadClass("p.B").source) == str(late)


def test_a_directory_is_probed_at_each_lookup(vm, tmp_path):
    (tmp_path / "classes").mkdir()
    loader = cl.URLClassLoader([tmp_path / "classes", write_zip(tmp_path / "a.jar", *CLASSES)], vm.app)
    loader.loadClass("p.A")
    (tmp_path / "classes/Top.class").write_bytes(bytes(TOP))
    assert str(loader.loadClass("Top").source) == str(tmp_path / "classes")


def test_load_all_takes_the_first_copy_among_directories(vm, tmp_path):
    def put(folder, builder):
        (tmp_path / folder / "p").mkdir(parents=True, exist_ok=True)
        (tmp_path / folder / f"{builder.name}.class").write_bytes(bytes(builder))
        return tmp_path / folder

    paths = [put("a", A), write_zip(tmp_path / "b.jar", *CLASSES), put("c", TOP), put("d", B)]
    (tmp_path / "c/p/Folder.class").mkdir()
    put("d", ClassBuilder("p/Folder"))
    loader = cl.URLClassLoader(paths, vm.app)
    assert [str(cls.source) for cls in loader.load_all().classes.values()] == [
        str(paths[i]) for i in (0, 1, 3)
    ]
    put("d", late := ClassBuilder("p/Late")), put("a", late)
    assert str(loader.load_all().classes["p.Late"].source) == str(paths[0])


def test_listing_a_directory_survives_loops_and_pipes(vm, tmp_path):
    (tmp_path / "p").mkdir()
    for builder in [B, TOP, A]:
        (tmp_path / f"{builder.name}.class").write_bytes(bytes(builder))
    (tmp_path / "p/loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "Pipe.class")
    loader = cl.URLClassLoader([tmp_path], vm.app)
    result = loader.load_all()
    assert (list(result.classes), dict(result.errors)) == (["Top", "p.A", "p.B"], {})
    with pytest.raises(cl.ClassNotFoundException):
        loader.loadClass("Pipe")


@pytest.mark.parametrize("method", [STORED, 8], ids=["stored", "deflated"])
def test_nested_archives(vm, tmp_path, method):
    deep = zip_bytes(class_item(TOP))
    inner = zip_bytes(class_item(A), Item("deep.jar", deep, method), prefix=SCRIPT)
    items = [Item("lib/a.jar", inner, method), class_item(B, "WEB-INF/classes/")]
    war = write_zip(tmp_path / "wow!" / "app.war", *items, prefix=SCRIPT)
    paths = {"p.A": "lib/a.jar", "p.B": "WEB-INF/classes", "Top": "lib/a.jar!/deep.jar"}
    loader = cl.URLClassLoader([f"{war}!/absent", *(f"{war}!/{path}" for path in paths.values())], vm.app)
    with pytest.warns(cl.ClassPathWarning, match="holds no absent"):
        classes = loader.load_all().classes
    assert {name: str(cls.source) for name, cls in classes.items()} == {
        name: f"{war}!/{path}" for name, path in paths.items()
    }


@pytest.mark.parametrize("method", [STORED, 8], ids=["stored", "deflated"])
@pytest.mark.parametrize("change", ["truncated", "rewritten", "touched", "replaced"])
def test_a_jar_that_changes_on_disk(vm, tmp_path, change, method):
    def items(text):
        return [class_item(A), Item("gap", bytes(200_000), STORED), Item("note", text, method)]

    jar = write_zip(tmp_path / "a.jar", *items(b"old"))
    loader = cl.URLClassLoader([jar], vm.app)
    loader.loadClass("p.A")
    if change == "replaced":
        write_zip(tmp_path / "new.jar", *items(b"new")).replace(jar)
    elif change != "touched":
        write_zip(jar, *(items(b"new") if change == "rewritten" else []))
    os.utime(jar, (1, 1))
    if change in ("touched", "replaced"):
        assert loader.getResource("note").read() == b"old"
    else:
        with pytest.raises(OSError, match=r"note in .*a\.jar: the file has changed on disk"):
            loader.getResource("note").read()


def test_more_jars_than_descriptors(vm, tmp_path):
    jars = [write_zip(tmp_path / f"{n}.jar", class_item(ClassBuilder(f"C{n}"))) for n in range(600)]
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        loader = cl.URLClassLoader(jars, vm.app)
        assert len(loader.load_all().classes) == 600
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_closing_releases_the_file(vm, tmp_path):
    before = len(os.listdir("/dev/fd"))
    loader = cl.URLClassLoader([jar := write_zip(tmp_path / "a.jar", *CLASSES)], vm.app)
    loaded = loader.loadClass("p.A")
    loader.close()
    assert (len(os.listdir("/dev/fd")), str(loaded.source)) == (before, str(jar))
    with pytest.raises(cl.ClassNotFoundException):
        loader.loadClass("Top")


def test_a_damaged_jar_gives_an_error_or_a_warning(vm, tmp_path):
    items = [manifest("Multi-Release: true\nClass-Path: b.jar\n\nName: p/\nSealed: true\n"), class_item(TOP)]
    sound = zip_bytes(*items, class_item(A, "META-INF/versions/9/", zip64=True), zip64=True)
    generator, outcomes = random.Random(1), set()
    for number in range(1500):
        data = bytearray(sound)
        for _ in range(generator.randint(1, 3)):
            data[generator.randrange(len(data))] = generator.choice([0, 0xFF, generator.randrange(256)])
        (jar := tmp_path / f"{number}.jar").write_bytes(data)
        loader = cl.URLClassLoader([jar], vm.app)
        with warnings.catch_warnings(action="ignore"), suppress(cl.LimitError):
            outcomes.add(len(loader.load_all(threads=1).classes))
        loader.close()
    assert outcomes == {0, 1, 2}

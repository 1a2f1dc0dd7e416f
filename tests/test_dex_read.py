"""Opening and reading DEX files, against dexdump. DEX_SAMPLES names a folder of more files to compare."""

import os
import random
import struct
import zipfile
import zlib
from pathlib import Path

import pytest

from classloader.android.dex import disassemble, open_files, parse
from classloader.classfile import Annotation, ClassValue, EnumValue
from support import dex, dexdump, maven

SAMPLES = os.environ.get("DEX_SAMPLES")
FACE = (
    ".class public interface abstract Lp/I;\n.super Ljava/lang/Object;\n.field public static final K:I = 1\n"
)
FACE += ".method public abstract f(J)V\n.end method\n"
SMALL = """
.class public Lp/A;
.super Ljava/lang/Object;
.implements Lp/I;
.source "A.java"
.annotation runtime Lp/N;
    a = {1, -2L, 1.5f, -0.25, 'c', true, null}
    c = [I
    e = .enum Lp/E;->X:Lp/E;
.end annotation
.field static s:Ljava/lang/String; = "\\u00e9\\u0000\\u4e2d"
.field private volatile n:I
    .annotation build Lp/N;
    .end annotation
.end field
.method public constructor <init>()V
    .registers 1
    invoke-direct {p0}, Ljava/lang/Object;-><init>()V
    return-void
.end method
.method public f(J)V
    .registers 4
    .param p1, "x"
        .annotation runtime Lp/N;
        .end annotation
    .end param
    .line 7
    :start
    const-string v0, "text"
    .local v0, "t":Ljava/lang/String;
    const-method-handle v0, invoke-instance@Lp/A;->f(J)V
    fill-array-data v0, :bytes
    packed-switch v0, :cases
    :end
    return-void
    .catch Ljava/lang/Error; {:start .. :end} :end
    .catchall {:start .. :end} :end
    :cases
    .packed-switch -1
        :start
        :end
    .end packed-switch
    :bytes
    .array-data 2
        1s 2s
    .end array-data
.end method
"""


@pytest.fixture(scope="module")
def small():
    return dex.smali(FACE, SMALL).read_bytes()


def repaired(data):
    return bytes(data[:8] + struct.pack("<I", zlib.adler32(data[12:])) + data[12:])


def assert_equals_dexdump(path):
    count = 0
    for ours, theirs in zip(dexdump.ours(parse(path)), dexdump.theirs(path), strict=True):
        assert ours == theirs
        count += 1
    assert count


@pytest.mark.parametrize(("library", "api"), [("gson-", 21), ("commons-lang3-", 26)])
def test_a_library_equals_dexdumps(library, api):
    assert_equals_dexdump(dex.d8(next(jar for jar in maven.corpus() if jar.name.startswith(library)), api))


@pytest.mark.parametrize(
    "path", sorted(Path(SAMPLES).iterdir()) if SAMPLES else [], ids=lambda path: path.name
)
def test_a_sample_equals_dexdumps(path):
    assert_equals_dexdump(path)


@pytest.mark.skipif(not SAMPLES, reason="it is slow, and DEX_SAMPLES is not set")
def test_the_large_app_equals_dexdumps():
    assert_equals_dexdump(dex.large_app())


def test_values_and_payloads_are_the_sources(small):
    (file,) = parse(small)
    item = file.find("p.A")
    assert [file.find(name) for name in ("p", "p.A;", "p.AA", "", "java.lang.Object", "p/A")] == [None] * 6
    elements = {"a": [1, -2, 1.5, -0.25, "c", True, None], "c": ClassValue("[I"), "e": EnumValue("p.E", "X")}
    assert item.annotations == [Annotation("p.N", elements, True)]
    assert [field.value for field in item.fields] == ["é\0中", None]
    assert item.fields[1].annotations == [Annotation("p.N", {}, False)]
    method = item.methods[1]
    assert method.parameter_annotations == [[Annotation("p.N", {}, True)]]
    text, handle, fill, switch = (each.operands[1] for each in method.instructions[:4])
    assert (text.value, fill, switch) == ("text", b"\1\0\2\0", {-1: 0, 0: 10})
    assert handle.value == ("invokeVirtual", ("p.A", "f", "(J)V"))
    assert 'const-string    v0, "text"' in disassemble(item)


def test_mutants_are_judged_as_dexdump_does(small, tmp_path):
    generator, path, differences, accepted, total = random.Random(1), tmp_path / "m.dex", [], 0, 600
    for _ in range(total):
        data, at = bytearray(small), generator.randrange(32, len(small))
        data[at] = (
            generator.choice([0, 255, data[at] + 1, data[at] - 1, data[at] ^ 1 << generator.randrange(8)])
            % 256
        )
        path.write_bytes(repaired(data))
        files, error = open_files(path)
        accepted += all(disassemble(item) for file in files for item in file.classes) and not error
        if (not error) != dexdump.accepts(path):
            differences.append((at, data[at], error))
    print(accepted, differences)
    assert len(differences) <= total // 100
    assert total / 10 < accepted < total / 2


def test_no_mutant_crashes(small):
    generator, accepted = random.Random(2), 0
    for _ in range(20_000):
        data = bytearray(small)
        for _ in range(generator.randint(1, 3)):
            data[generator.randrange(32, len(data))] = generator.randrange(generator.choice([8, 256]))
        files, _ = open_files(repaired(data))
        accepted += sum(bool(disassemble(item)) for file in files for item in file.classes)
    assert accepted > 1000


@pytest.mark.parametrize("version", range(34, 43))
def test_versions_are_dexdumps(small, version, tmp_path):
    (path := tmp_path / "v.dex").write_bytes(b"dex\n%03d" % version + small[7:])
    assert [file.version for file in open_files(path)[0]] == [version] * dexdump.accepts(path)


def test_a_container_holds_several_files():
    def part(start):
        header = struct.pack("<3I8xI56x2I", 148, 120, 0x12345678, start + 120, 296, start)
        return repaired(
            b"dex\n041\0" + bytes(24) + header + struct.pack("<7I", 2, 0, 1, start, 0x1000, 1, start + 120)
        )

    files, error = open_files(part(0) + part(148), "c")
    assert ([(file.location, file.version) for file in files], error) == (
        [("c", 41), ("c!classes2.dex", 41)],
        None,
    )
    assert "header offset" in str(open_files(part(0) + part(0))[1])


@pytest.mark.parametrize(
    ("entries", "count", "reason"),
    [("4 2 .", 2, None), (". 1 02", 1, None), ("2", 0, "Entry not found"), (". 2! 3", 1, "Bad checksum")],
)
def test_the_multidex_rule(small, tmp_path, entries, count, reason):
    with zipfile.ZipFile(path := tmp_path / "a.apk", "w", zipfile.ZIP_DEFLATED) as archive:
        for entry in entries.split():
            archive.writestr(f"classes{entry.strip('.!')}.dex", small[:-1] + b"x" if "!" in entry else small)
    for files, error in (open_files(path), open_files(path.read_bytes(), str(path))):
        assert [file.location for file in files] == [str(path), f"{path}!classes2.dex"][:count]
        assert reason in str(error) if reason else not error
    assert dexdump.accepts(path) == (not reason)


def test_refusals_say_why(small, tmp_path):
    for source, reason in [
        (b"cdex001\0" + small[8:], "compact DEX"),
        (b"", "truncated"),
        (tmp_path / "x", "x because"),
    ]:
        with pytest.raises(OSError, match=reason):
            parse(source)

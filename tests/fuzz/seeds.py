"""Writes the fuzzers' first inputs, from the tests' own fixtures, and prints the home of the JDK to use."""

import itertools
import random
import re
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from support import dex, java_generator, jdks, maven, programs
from support.builder import STATIC, ClassBuilder
from support.cache import CACHE

TESTS = Path(__file__).parent.parent
MANIFESTS = [
    b"Manifest-Version: 1.0\r\nClass-Path: a.jar ../b%20c/ file:/d.jar\r\n  file://localhost/%c3%a9.jar#x\r\n\r\n",
    b"Multi-Release: true\n\nName: a/\n b/\nSealed: false\n\nName: a/b/\nSHA-256-Digest: AA==\n",
]
HASH_PRIME = 0x01000193


def compiled(jdk, sources, work, *options):
    """The paths of the classes."""
    javac = [jdk.tool("javac"), "-nowarn", "-encoding", "UTF-8", *options]
    subprocess.run([*javac, "-d", work, *sources], check=True)
    return sorted(work.rglob("*.class"))


def generated(work, texts):
    work.mkdir()
    (work / "Main.java").write_text(java_generator.program(texts))
    return work / "Main.java"


def to_link(jdk, work):
    """The classes of tests/invoke and of some generated programs."""
    makers = (java_generator.computation, java_generator.initialization)
    main = generated(work, [make(seed) for seed in range(3) for make in makers])
    sources = [path for path in TESTS.glob("invoke/*.java") if path.stem != "Switches"]
    return compiled(jdk, [main, *sources], work, "-g", "-parameters")


def to_run(jdk, work):
    """Small classes that need no other."""
    main = generated(work, [java_generator.computation(seed, methods=1) for seed in range(2)])
    return compiled(jdk, [main, TESTS / "fuzz/Snippets.java"], work)


def class_files(paths):
    """Each class, and a copy of a version that sends it to the older verifier."""
    for data in (path.read_bytes() for path in paths):
        yield from (data, data[:7] + bytes([49]) + data[8:])
    yield from (bytes(java_generator.shuffles([seed])) for seed in range(8))


def subroutines():
    """Tangles of jsr, ret and handlers from the verifier's tests, on strings and with branches that vary."""
    source = random.Random(0)
    for _ in range(400):
        _, code = programs.control_flow(source)
        code = re.sub(r"aconst_null\ncheckcast \S+", 'ldc "text"', code).replace("q/Oops", "java/lang/Error")
        code = re.sub(r"[pq]/\w+", "java/lang/String", code)
        code = re.sub(r"iconst_0\n(ifeq|tableswitch)", r"iinc 7 -1\niload 7\n\1", code)
        code = re.sub(r"putstatic .*", "invokevirtual java/lang/String length ()I\npop", code)
        descriptor, code = f"({'Ljava/lang/String;' * 5})V", f"iconst_2\nistore 7\n{code}"
        yield bytes(ClassBuilder("T", version=49).method("f", descriptor, STATIC, code))


def dex_files(jdk, paths, work):
    """One for each class, and those that the tests have assembled with smali."""
    d8 = [jdk.java, "-XX:TieredStopAtLevel=1", "-cp", *maven.fetch([dex.R8]), "com.android.tools.r8.D8"]
    options = ["--min-api", "28", "--no-desugaring", "--file-per-class", "--output", work]
    subprocess.run([*d8, *options, *paths], check=True, stdout=sys.stderr)
    return [path.read_bytes() for path in sorted([*work.rglob("*.dex"), *CACHE.glob("dex/*.dex")])]


def slot(name, length):
    value = HASH_PRIME
    for byte in name.encode():
        value = (value * HASH_PRIME ^ byte) & 0x7FFFFFFF
    return value % length


def image():
    """One module with a plain and a compressed file. Its first location is the module's folder."""
    words = ["", "m", "p", "A", "B", "class", "zip", "/modules", "packages"]
    at = {word: sum(len(earlier) + 1 for earlier in words[:i]) for i, word in enumerate(words)}
    packed = zlib.compress(bytes(40))
    packed = struct.pack("=IQQIIB", 0xCAFEFAFA, len(packed), 40, at["zip"], 0, 1) + packed
    files = {
        "/modules/m": (("", "", "m", ""), b""),
        "/modules": (("", "", "/modules", ""), bytes(4)),
        "/packages/p": (("packages", "", "p", ""), struct.pack("=II", 0, at["m"])),
        "/m/p/A.class": (("m", "p", "A", "class"), b"plain"),
        "/m/p/B.class": (("m", "p", "B", "class"), packed),
    }
    length = next(
        n for n in itertools.count(len(files)) if len({slot(name, n) for name in files}) == len(files)
    )
    redirects, offsets, locations, data = [0] * length, [0] * length, b"", b""
    for i, (name, (parts, content)) in enumerate(files.items()):
        redirects[slot(name, length)], offsets[i] = ~i, len(locations)
        values = [*(at[part] for part in parts), len(data), len(packed) * (content is packed), len(content)]
        locations += b"".join(bytes([kind << 3, value]) for kind, value in enumerate(values, 1)) + b"\0"
        data += content
    strings = "".join(word + "\0" for word in words).encode()
    header = struct.pack("=7I", 0xCAFEDADA, 0x10000, 0, len(files), length, len(locations), len(strings))
    return header + struct.pack(f"={2 * length}i", *redirects, *offsets) + locations + strings + data


def main(root):
    jdk = jdks.find(17) or sys.exit("The seeds need JDK 17")
    with tempfile.TemporaryDirectory() as work:
        link, run = Path(work, "link"), Path(work, "run")
        linked, running = to_link(jdk, link), to_run(jdk, run)
        seeds = {
            "classfile": list(class_files(linked)),
            "dex": dex_files(jdk, linked, link),
            "run": [*class_files(running), *subroutines(), *dex_files(jdk, running, run)],
        }
    for target, inputs in (seeds | {"manifest": MANIFESTS, "image": [image()]}).items():
        (root / target).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (root / target / str(number)).write_bytes(data)
    print(jdk.home)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

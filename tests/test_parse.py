"""`cl.parse`: what it reads is what `javap` reads, and bad input is named."""

import gc
import json
import os
import re
import subprocess
import zipfile

import pytest

import classloader as cl
from classloader import classfile as cf
from classloader.disassembly import as_dict, render
from support import mutants
from support.builder import ABSTRACT, FINAL, STATIC, ClassBuilder
from support.cache import ROOT
from support.pool import table, u2

SAMPLES = ROOT.parent / "shared/data/classes"

SOURCE = """
package p;

import java.lang.annotation.*;
import java.util.*;

@Retention(RetentionPolicy.RUNTIME)
@interface Note {
    String text() default "none";
    int[] numbers() default {};
    Class<?> type() default void.class;
    Thread.State state() default Thread.State.NEW;
    char letter() default 'x';
    boolean flag() default false;
    Deprecated nested() default @Deprecated;
}

@interface Quiet {}

@Target(ElementType.TYPE_USE)
@interface Typed {}

sealed interface Shape permits Point {}

record Point<T>(int x, @Typed T tag) implements Shape {}

@Quiet
@Note(text = "a\\0\\uD83D\\uDE00\\uD800", numbers = {1, -2}, type = String[].class,
      state = Thread.State.BLOCKED, letter = 'é', flag = true, nested = @Deprecated(since = "9"))
public abstract class Sample extends AbstractList<String> implements Runnable, Cloneable {
    @Note static final long BIG = -1L << 40;
    List<@Typed String> names;

    @Deprecated
    static int parse(@Quiet String text, final int fallback) throws java.io.IOException {
        try {
            return Integer.parseInt(text);
        } catch (NumberFormatException e) {
            fallback(() -> {});
            return fallback;
        }
    }

    static native void fallback(Runnable action);

    Object local() {
        return new Object() {};
    }
}
"""


@pytest.fixture(scope="module")
def compiled(find_jdk, tmp_path_factory):
    """A function from a file's name to its ClassFile."""
    directory = tmp_path_factory.mktemp("classes")
    (directory / "Sample.java").write_text(SOURCE, encoding="utf-8")
    module = "open module m { requires transitive java.sql; exports p to java.sql; uses java.sql.Driver; }"
    (directory / "module-info.java").write_text(module)
    options = ["-g", "-parameters", "-encoding", "UTF-8", "-d", ".", "Sample.java", "module-info.java"]
    subprocess.run([find_jdk(17).tool("javac"), *options], cwd=directory, check=True)
    return lambda name: cl.parse(directory / f"{name}.class")


def method(classfile, name):
    return next(method for method in classfile.methods if method.name == name)


def test_the_outline(compiled):
    sample = compiled("p/Sample")
    assert (sample.name, sample.superclass) == ("p.Sample", "java.util.AbstractList")
    assert sample.interfaces == ["java.lang.Runnable", "java.lang.Cloneable"]
    assert sample.version == (sample.major_version, sample.minor_version) == (61, 0)
    assert sample.flags & ABSTRACT
    assert sample.source_file == "Sample.java"
    assert [(f.name, f.descriptor, f.flags) for f in sample.fields] == [
        ("BIG", "J", STATIC | FINAL),
        ("names", "Ljava/util/List;", 0),
    ]
    assert sample.fields[0].attributes["ConstantValue"] == -(1 << 40)
    assert repr(sample) == "<ClassFile 'p.Sample' version=61.0 fields=2 methods=5>"
    assert repr(sample.fields[0]) == "<FieldInfo 'p.Sample.BIG:J'>"
    assert repr(sample.methods[0]) == "<MethodInfo 'p.Sample.<init>()V'>"


def test_annotations(compiled):
    sample = compiled("p/Sample")
    elements = {
        "text": "a\0\U0001f600\ud800",
        "numbers": [1, -2],
        "type": cf.ClassValue("[Ljava/lang/String;"),
        "state": cf.EnumValue("java.lang.Thread$State", "BLOCKED"),
        "letter": "é",
        "flag": True,
        "nested": cf.Annotation("java.lang.Deprecated", {"since": "9"}, True),
    }
    assert sample.annotations == [("p.Note", elements, True), ("p.Quiet", {}, False)]
    assert sample.fields[0].annotations == [("p.Note", {}, True)]
    typed = cf.TypeAnnotation(0x13, (), [(3, 0)], cf.Annotation("p.Typed", {}, False))
    assert sample.fields[1].attributes["RuntimeInvisibleTypeAnnotations"] == [typed]
    attributes = method(sample, "parse").attributes
    assert attributes["RuntimeInvisibleParameterAnnotations"] == [[("p.Quiet", {}, False)], []]
    assert method(compiled("p/Note"), "text").attributes["AnnotationDefault"] == "none"


def test_a_methods_code_and_tables(compiled):
    sample = compiled("p/Sample")
    parse = method(sample, "parse")
    assert parse.instructions[1].operands[0].value == (
        "java.lang.Integer",
        "parseInt",
        "(Ljava/lang/String;)I",
    )
    assert parse.handlers == [(0, 4, 5, "java.lang.NumberFormatException")]
    assert SOURCE.split("\n")[parse.lines[0].line - 1].strip() == "return Integer.parseInt(text);"
    assert parse.attributes["Code"] == parse.code
    assert parse.attributes["Exceptions"] == ["java.io.IOException"]
    assert parse.attributes["MethodParameters"] == [("text", 0), ("fallback", FINAL)]
    assert parse.attributes["Deprecated"] is True
    assert {v.name: v.slot for v in parse.code.attributes["LocalVariableTable"]} == {
        "text": 0,
        "fallback": 1,
        "e": 2,
    }
    assert parse.code.attributes["StackMapTable"] == [(5, "same", 0, [], ["java.lang.NumberFormatException"])]
    native = method(sample, "fallback")
    assert (native.code, native.instructions, native.handlers, native.lines) == (None, [], [], [])


def test_class_attributes(compiled):
    sample = compiled("p/Sample").attributes
    assert sample["NestMembers"] == ["p.Sample$1"]
    assert cf.InnerClass("p.Sample$1", None, None, 0) in sample["InnerClasses"]
    (bootstrap,) = sample["BootstrapMethods"]
    assert (bootstrap.method.kind, bootstrap.method.member.name) == ("invokeStatic", "metafactory")
    assert [argument.kind for argument in bootstrap.arguments] == ["MethodType", "MethodHandle", "MethodType"]
    anonymous = compiled("p/Sample$1").attributes
    assert anonymous["NestHost"] == "p.Sample"
    assert anonymous["EnclosingMethod"] == ("p.Sample", ("local", "()Ljava/lang/Object;"))
    assert compiled("p/Shape").attributes["PermittedSubclasses"] == ["p.Point"]
    x, tag = compiled("p/Point").attributes["Record"]
    assert (x, tag.attributes["Signature"]) == (("x", "I", {}), "TT;")


def test_a_module(compiled):
    info = compiled("module-info")
    module = info.attributes["Module"]
    assert (info.name, info.superclass, module.name, module.flags) == ("module-info", None, "m", 0x20)
    assert [(r.module, r.flags) for r in module.requires] == [("java.base", 0x8000), ("java.sql", 0x20)]
    assert (module.exports, module.uses) == ([("p", 0, ["java.sql"])], ["java.sql.Driver"])


def as_javap(instruction):
    """An instruction as `javap -c` has it, less its comment, the cases of a switch and the `_w` of wide."""
    operands = [] if instruction.mnemonic.endswith("switch") else list(instruction.operands)
    operands += [0] * (instruction.mnemonic == "invokedynamic")
    texts = [
        f"#{operand.index}" if isinstance(operand, cf.Constant) else str(operand) for operand in operands
    ]
    return f"{instruction.offset}: {instruction.mnemonic} {', '.join(texts)}".strip()


def summary(classfile):
    methods = classfile.methods
    instructions = [instruction for method in methods for instruction in method.instructions]
    switches = [i.operands for i in instructions if i.mnemonic.endswith("switch")]
    tables = [method.code.attributes for method in methods if method.code]
    return {
        "constants": [(str(constant.index), constant.kind) for constant in classfile.constants],
        "descriptors": [member.descriptor for member in classfile.fields + methods],
        "flags": [f"{part.flags:04x}" for part in (classfile, *classfile.fields, *methods)],
        "instructions": [as_javap(instruction) for instruction in instructions],
        "cases": [
            f"{k}: {v}" for cases, default in switches for k, v in [*cases.items(), ("default", default)]
        ],
        "lines": [(str(r.line), str(r.offset)) for code in tables for r in code.get("LineNumberTable", ())],
    }


def javap_summary(text):
    members = text.partition("\n{\n")[2].partition("\n}\n")[0]
    instructions = re.findall(r"(?m)^ +(\d+: [a-z][^/{\n]*)", members)
    narrowed = [re.sub(r"(load|store|iinc|ret)_w", r"\1", " ".join(line.split())) for line in instructions]
    return {
        "constants": re.findall(r"(?m)^ +#(\d+) = (\w+)", text),
        "descriptors": re.findall(r"(?m)^    descriptor: (.*)", members),
        "flags": re.findall(r"(?m)^ +flags: \(0x(\w+)\)", text),
        "instructions": narrowed,
        "cases": re.findall(r"(?m)^ +((?:-?\d+|default): \d+)$", members),
        "lines": re.findall(r"(?m)^ +line (\d+): (\d+)$", members),
    }


@pytest.mark.skipif(
    not SAMPLES.is_dir(), reason="needs other projects' class files in ../shared/data/classes"
)
def test_other_projects_classes_read_as_in_javap(find_jdk):
    paths = sorted(SAMPLES.rglob("*.class"))
    command = [find_jdk(17).tool("javap"), "-J-Dfile.encoding=UTF-8", "-v", "-p", *paths]
    listings = subprocess.run(command, capture_output=True, encoding="utf-8").stdout.split("Classfile /")[1:]
    assert len(listings) == len(paths) > 100
    for path, listing in zip(paths, listings, strict=True):
        classfile = cl.parse(path)
        assert summary(classfile) == javap_summary(listing), path
        assert classfile.name in render(classfile)
        assert json.loads(json.dumps(as_dict(classfile), allow_nan=False))["name"] == classfile.name
    for jar in SAMPLES.rglob("*.jar"):
        with zipfile.ZipFile(jar) as archive:
            for name in filter(lambda name: name.endswith(".class"), archive.namelist()):
                assert name.endswith(cl.parse(archive.read(name)).name.replace(".", "/") + ".class")


def test_any_bytes_like_object_or_path(tmp_path):
    data = bytes(ClassBuilder("p/A"))
    path = tmp_path / os.fsdecode(b"caf\xe9.class")
    path.write_bytes(data)
    for given in (data, bytearray(data), memoryview(b"x" + data)[1:], path, str(path)):
        assert cl.parse(given).name == "p.A"
    with pytest.raises(TypeError, match="bytes of a class file or its path, not int"):
        cl.parse(0)
    with pytest.raises(FileNotFoundError, match=r"absent\.class"):
        cl.parse(tmp_path / "absent.class")


def test_errors_name_the_file(tmp_path):
    path = tmp_path / "Cut.class"
    path.write_bytes(bytes(ClassBuilder("p/Cut"))[:-1])
    with pytest.raises(cl.ClassFormatError, match=re.escape(f"{path}: Truncated class file")) as caught:
        cl.parse(path)
    assert (caught.value.source, caught.value.class_name) == (str(path), "p.Cut")
    with pytest.raises(cl.ClassFormatError, match="not a class file"):
        cl.parse(cl.write_jar(tmp_path / "a.jar", {"p.A": b""}) or tmp_path / "a.jar")


def test_an_oversized_file_is_refused(tmp_path):
    path = tmp_path / "Huge.class"
    with path.open("wb") as file:
        file.truncate(1 << 30)
    with pytest.raises(cl.LimitError, match=r"Huge\.class: .* 256 MiB"):
        cl.parse(path)


def test_versions_yet_to_come_are_read_without_todays_rules():
    assert cl.parse(bytes(ClassBuilder("A", flags=FINAL | ABSTRACT, version=99, minor=7))).version == (99, 7)
    with pytest.raises(cl.ClassFormatError, match="Illegal class modifiers"):
        cl.parse(bytes(ClassBuilder("A", flags=FINAL | ABSTRACT, version=69)))


def annotated(element):
    builder = ClassBuilder("p/A")
    annotation = u2(builder.pool.utf8("Lp/N;")) + table([u2(builder.pool.utf8("value")) + element])
    return cl.parse(bytes(builder.attribute("RuntimeVisibleAnnotations", table([annotation]))))


def test_a_malformed_annotation_fails_only_when_asked_for():
    classfile = annotated(b"?")
    assert classfile.attributes["RuntimeVisibleAnnotations"].endswith(b"?")
    with pytest.raises(cl.ClassFormatError, match=r"p\.A: malformed RuntimeVisibleAnnotations .* tag '\?'"):
        classfile.annotations  # noqa: B018


def test_annotations_have_a_depth_limit():
    assert str(annotated(b"[\0\1" * 63 + b"[\0\0").annotations[0].elements["value"]) == "[" * 64 + "]" * 64
    with pytest.raises(cl.LimitError, match="more than 64 deep"):
        annotated(b"[\0\1" * 65).annotations  # noqa: B018


def test_code_that_would_not_verify_is_still_shown():
    builder = ClassBuilder("A").method("m", "()V", STATIC, "ldc_w #999\nwide iinc 300 -2\nbytes 0xfe 1")
    assert [i[2:] for i in cl.parse(bytes(builder)).methods[0].instructions] == [
        ("ldc_w", (999,)),
        ("iinc", (300, -2)),
        ("invalid", (b"\xfe\1",)),
    ]


def test_the_listing(compiled):
    lines = [" ".join(line.split()) for line in render(compiled("p/Sample")).split("\n")]
    heading = "public abstract class p.Sample extends java.util.AbstractList implements java.lang.Runnable,"
    assert lines[0].startswith(heading)
    assert "static int parse(java.lang.String, int)" in lines
    assert "1: invokestatic java.lang.Integer.parseInt:(Ljava/lang/String;)I" in lines


def test_the_listing_cannot_command_a_terminal():
    builder = ClassBuilder("A\x1b]0").attribute("\n\x07").field("\r\x9b", "L\u202e;")
    text = render(cl.parse(bytes(builder.method("m", "()V", STATIC, 'ldc "\x1b[2J"\nreturn'))))
    assert all(line.isprintable() for line in text.split("\n"))
    assert r'"\x1b[2J"' in text


def test_a_classfile_outlives_its_vm(find_jdk):
    with cl.VM(java_home=find_jdk(17).home) as vm:
        string = vm.boot.loadClass("java.lang.String").classfile
    length = method(string, "length")
    assert "java.lang.CharSequence" in string.interfaces
    del string, vm
    gc.collect()
    assert length.instructions[-1].mnemonic == "ireturn"


@pytest.mark.jdks(25)
def test_whatever_hotspot_defines_can_be_shown(referee, corpus, old_corpus):
    originals = mutants.originals(corpus, old_corpus, referee, each=30)
    specimens = [mutants.mutant(originals, -number) for number in range(400)]
    answers = referee(mutants.scenario(specimens, [*corpus, *old_corpus]))
    shown = [s for s, answer in zip(specimens, answers, strict=True) if answer.error in (None, "VerifyError")]
    assert len(shown) > 100
    for specimen in shown:
        classfile = cl.parse(specimen.data)
        assert classfile.name == as_dict(classfile)["name"] == specimen.name
        assert specimen.name in render(classfile)

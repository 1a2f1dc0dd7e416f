"""A small hierarchy to verify code against, and the comparison of many such classes with HotSpot."""

import re

from support.builder import PROTECTED, PUBLIC, STATIC, ClassBuilder, classes, interface
from support.scenario import Scenario

# HotSpot goes on to dump the method's bytes and tables.
DUMP = re.compile(r"\n  Bytecode:\n.*", re.DOTALL)


def library():
    """p/Test extends q/Middle extends q/Base; the rest of q is related to those as the names say."""
    base = ClassBuilder("q/Base").constructor().method("<init>", "(I)V", PROTECTED, INIT_OBJECT)
    base.field("open", "I").field("guarded", "I", PROTECTED)
    base.method("open", "()V", PUBLIC, "return").method("guarded", "()V", PROTECTED, "return")
    return classes(
        base,
        ClassBuilder("q/Middle", "q/Base", ["q/Inherited"]).constructor(),
        ClassBuilder("q/Sibling", "q/Middle"),
        ClassBuilder("q/Cousin", "q/Base"),
        ClassBuilder("q/Stranger").constructor(),
        ClassBuilder("q/Oops", "java/lang/Exception"),
        interface("q/Inherited"),
        interface("q/Direct"),
        interface("q/Foreign"),
    )


INIT_OBJECT = "aload_0\ninvokespecial java/lang/Object <init> ()V\nreturn"


def with_method(version, signature, code, **options):
    """p/Test with one method, "[static] name descriptor". In `code`, "; " also ends a line."""
    *static, name, descriptor = signature.split()
    minor = 3 if version == 45 else 0  # JDK 8 reads an older layout of Code before 45.3
    cls = ClassBuilder("p/Test", "q/Middle", ["q/Direct"], version=version, minor=minor).field("own", "I")
    return cls.method(name, descriptor, STATIC if static else 0, code.replace("; ", "\n"), **options)


def linking_each(tests):
    """Links each version of p/Test in a loader of its own, which records what it is asked for."""
    scenario = Scenario().loader("library", library())
    for number, test in enumerate(tests):
        child = classes(test, ClassBuilder("p/Child", "p/Test"))
        scenario.loader(f"test{number}", child, parent="library", record=True).link(f"test{number}", "p.Test")
    return scenario


def without_dump(answer):
    return answer._replace(message=answer.message and DUMP.sub("", answer.message))


def comparable(answer):
    """Without the dump, and without the messages of causes, which are the loader's."""
    return without_dump(answer)._replace(cause_message=None)


def assert_agreement(tests, referee, ours):
    """`tests` maps a description to a p/Test. Returns HotSpot's error, or None, for each description."""
    scenario = linking_each(tests.values())
    expected, actual = ([*map(comparable, side(scenario))] for side in (referee, ours))
    differences = [
        f"{description}\n  HotSpot: {theirs}\n  ours:    {mine}"
        for description, theirs, mine in zip(tests, expected, actual, strict=True)
        if theirs != mine
    ]
    assert not differences, "\n".join([f"{len(differences)} of {len(tests)} differ", *differences[:8]])
    return {description: answer.error for description, answer in zip(tests, expected, strict=True)}

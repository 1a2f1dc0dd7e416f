"""Each rule of verification: a valid method, one change that breaks it, and HotSpot's answer to both.

Answers are compared whole: the error, its message, and the classes that the loader was asked for.
"""

import itertools

import pytest

from support.builder import STATIC, ClassBuilder
from support.pool import table, u2
from support.verification import assert_agreement, with_method

SUPER = "aload_0; invokespecial q/Middle <init> ()V"
TRY = "catch start end handler"

# Name: (method, valid code, a part of it, what replaces that part).
RULES = {
    "operand type": ("static f ()I", "iconst_0; ireturn", "iconst_0", "fconst_0"),
    "underflow": ("static f ()V", "iconst_0; pop; return", "iconst_0", "nop"),
    "overflow": ("static f ()V", "lconst_0; " * 4 + "return", "return", "iconst_0; return"),
    "half a long": ("static f ()V", "lconst_0; pop2; return", "pop2", "pop"),
    "unset local": ("static f (I)I", "iload_0; ireturn", "iload_0", "iload_1"),
    "local past the end": ("static f ()V", "iconst_0; istore 7; return", "7", "8"),
    "long past the end": ("static f ()V", "lconst_0; lstore 6; return", "6", "7"),
    "wide local": ("static f (I)V", "wide iinc 0 300; return", "iinc 0", "iinc 256"),
    "wide of nothing": ("static f (I)I", "wide iload 0; ireturn", "wide iload 0", "bytes 0xc4 3 0 0"),
    "overwritten high half": ("static f (J)J", "iconst_0; istore_2; lload_0; lreturn", "e_2", "e_1"),
    "overwritten low half": ("static f (IJ)J", "lconst_0; lstore_3; lload_1; lreturn", "e_3", "e_0"),
    "iinc of a float": ("static f (IF)V", "iinc 0 1; return", "0 1", "1 1"),
    "falling off": ("static f ()V", "nop; return", "return", "nop"),
    "unknown opcode": ("static f ()V", "nop; return", "nop", "bytes 0xf0"),
    "cut instruction": ("static f ()V", "nop; return", "return", "return; bytes 0x11 0"),
    "missing result": ("static f ()I", "iconst_0; ireturn", "ireturn", "return"),
    "unwanted result": ("static f ()V", "iconst_0; return", "return", "ireturn"),
    "result's class": ("f (Lq/Stranger;)Lq/Base;", "aload_0; areturn", "aload_0", "aload_1"),
    "missing class": ("f (Lq/Missing;)Lq/Base;", "aload_0; areturn", "aload_0", "aload_1"),
    "thrown class": ("f (Lq/Oops;)V", "aload_1; athrow", "aload_1", "aload_0"),
    "constant's width": ("static f ()V", "ldc2_w 1; return", "ldc2_w 1", "ldc_w #1"),
    "constant's index": ("static f ()V", "ldc 1; return", "ldc 1", "ldc #200"),
    "array's elements": ("static f ([I)V", "aload_0; iconst_0; iaload; return", "iaload", "baload"),
    "array's length": ("f ([I)I", "aload_1; arraylength; ireturn", "aload_1", "aload_0"),
    "array's type": ("static f ()V", "iconst_0; newarray int; return", "int", "3"),
    "dimensions": ("static f ()V", "iconst_0; dup; dup; multianewarray [[I 2; return", "I 2", "I 3"),
    "no dimensions": ("static f ()V", "iconst_0; multianewarray [[I 1; return", "I 1", "I 0"),
    "256 dimensions": ("static f ()V", f"iconst_0; anewarray {'[' * 254}I; return", "I", "[I"),
    "new array": ("static f ()V", "new q/Base; return", "q/Base", "[I"),
    "field's owner": ("f (Lq/Cousin;)I", "aload_1; getfield q/Base open I; ireturn", "Base", "Middle"),
    "field's value": ("f ()V", "aload_0; iconst_0; putfield p/Test own I; return", "iconst", "fconst"),
    "protected field": ("f (Lq/Sibling;)I", "aload_0; getfield q/Base guarded I; ireturn", "d_0", "d_1"),
    "protected method": ("f (Lq/Base;)V", "aload_0; invokevirtual q/Base guarded ()V; return", "_0", "_1"),
    "protected initializer": (
        "f ()V",
        "new q/Base; iconst_0; invokestatic q/Base other (I)V; return",
        "invokestatic q/Base other",
        "invokespecial q/Base <init>",
    ),
    "array's clone": (
        "f ([ILq/Base;)V",
        "aload_1; invokevirtual java/lang/Object clone ()Ljava/lang/Object;\nreturn",
        "aload_1",
        "aload_2",
    ),
    "super call's owner": ("f ()V", "aload_0; invokespecial q/Base open ()V; return", "Base", "Cousin"),
    "super call's receiver": ("f (Lq/Base;)V", "aload_0; invokespecial q/Base open ()V; return", "_0", "_1"),
    "argument count": ("f ()V", "aload_0; invokeinterface q/Direct f ()V; return", "return", "bytes 0xb9 0"),
    "virtual initializer": ("<init> ()V", f"{SUPER}; return", "special", "virtual"),
    "no super()": ("<init> ()V", f"{SUPER}; return", SUPER, "nop"),
    "grandparent's initializer": ("<init> ()V", f"{SUPER}; return", "Middle", "Base"),
    "super() twice": ("<init> ()V", f"{SUPER}; return", "return", f"{SUPER}; return"),
    "early field": (
        "<init> ()V",
        f"aload_0; iconst_0; putfield p/Test own I; {SUPER}; return",
        "own",
        "open",
    ),
    "early use": ("<init> ()V", f"aload_0; pop; {SUPER}; return", "pop", "checkcast p/Test; pop"),
    "other's initializer": (
        "f ()V",
        "new q/Base; invokespecial q/Base <init> ()V; return",
        "new q/Base",
        "new q/Oops",
    ),
    "uninitialized result": (
        "f ()Lq/Base;",
        "new q/Base; dup; invokespecial q/Base <init> ()V; areturn",
        "dup",
        "new q/Base",
    ),
    "jump into an instruction": ("static f ()V", "goto end; end: frame; return", "goto end", "goto 1"),
    "jump out of the code": ("static f ()V", "goto_w end; end: frame; return", "w end", "w 100000"),
    "stack height": ("static f (I)V", "iload_0; ifeq end; nop; end: frame int; return", "nop", "iconst_0"),
    "unsorted switch": ("static f (I)V", "iload_0; lookupswitch a 1:a 2:a; a: frame; return", "2:", "1:"),
    "switch target": ("static f (I)V", "iload_0; tableswitch 0 a a a; a: frame; return", "a a a", "a a 2"),
    "caught class": (
        "static f ()V",
        f"start: nop; end: return; handler: frame | java/lang/Object; return; {TRY} q/Oops",
        "q/Oops",
        "q/Base",
    ),
    "handler's range": (
        "static f ()V",
        f"start: sipush 1; end: return; handler: frame | java/lang/Throwable; return; {TRY}",
        "catch start",
        "catch 1",
    ),
    "handler's start": (
        "static f ()V",
        f"start: sipush 1; end: return; handler: frame | java/lang/Throwable; return; {TRY}",
        "end handler",
        "end 1",
    ),
    "handler's locals": (
        "static f (I)I",
        f"start: fconst_0; fstore_0; end: iconst_0; ireturn; {TRY}\n"
        "handler: frame int | java/lang/Throwable; iload_0; ireturn",
        "end: iconst_0;",
        "iconst_0; end:",
    ),
    "super() in a try block": (
        "<init> ()V",
        "start: aload_0; end: invokespecial q/Middle <init> ()V; return\n"
        f"handler: frame uninitializedThis | java/lang/Throwable; pop; {SUPER}; return; {TRY}",
        "end: invokespecial q/Middle <init> ()V;",
        "invokespecial q/Middle <init> ()V; end:",
    ),
}

FRAME_RULES = {
    "target without a frame": ("static f (I)V", "iload_0; ifeq end; end: frame; return", "frame", "nop"),
    "dead code without a frame": ("static f ()V", "return; frame; return", "frame", "nop"),
    "frame's local": ("static f (I)V", "nop; frame int; return", "int", "float"),
    "frame's class": ("f ()V", "goto end; end: frame q/Base; return", "q/Base", "q/Cousin"),
    "frame's stack": ("f ()V", "aload_0; frame | q/Direct; return", "q/Direct", "null"),
    "frame's flag": (
        "<init> ()V",
        "nop; frame uninitializedThis; aconst_null; athrow",
        "uninitializedThis",
        "top",
    ),
    "top on the stack": ("static f ()V", "iconst_0; frame | int; pop; return", "| int", "| top"),
    "frame's size": ("static f ()V", "return; frame long long long long; return", "frame", "frame int"),
    "frame's new": ("static f ()V", "a: new q/Base; b: frame | uninitialized:a; return", ":a", ":b"),
    "frame's class index": ("f ()V", "nop; frame q/Base; return", "q/Base", "#1"),
    "frame past the end": ("static f ()V", "nop; frame; return", "frame; return", "return; frame"),
    "subroutine": ("static f ()V", "goto sub; frame; return; sub: frame; return", "goto", "jsr"),
    "indirect superinterface": (
        "f ()V",
        "aload_0; invokespecial interface q/Direct f ()V; return",
        "Direct",
        "Inherited",
    ),
    "virtual call of an interface": (
        "f ()V",
        "aload_0; invokespecial interface q/Direct f ()V; return",
        "special",
        "virtual",
    ),
}

SUBROUTINE_RULES = {
    "ret of an int": ("static f (I)V", "jsr sub; return; sub: astore_1; ret 1", "ret 1", "ret 0"),
    "loaded address": ("static f ()V", "jsr sub; return; sub: astore_1; nop; ret 1", "nop", "aload_1"),
    "recursion": ("static f ()V", "jsr sub; return; sub: astore_1; nop; ret 1", "nop", "jsr sub"),
    "two rets": (
        "static f (I)V",
        "jsr s; return; s: astore_1; iload_0; ifeq b; return; b: ret 1",
        "return; b",
        "ret 1; b",
    ),
    "ret outside": ("static f ()V", "jsr sub; return; sub: astore_1; ret 1", "return", "ret 1"),
    "jsr at the end": ("static f ()V", "goto a; s: astore_1; ret 1; a: jsr s; return", "; return", ""),
    "touched local": (
        "static f (I)F",
        "jsr sub; fconst_0; fstore_0; jsr sub; fload_0; freturn; sub: astore_1; nop; ret 1",
        "nop",
        "iconst_0; istore_0",
    ),
    "object across a subroutine": (
        "static f ()V",
        "new q/Base; nop; invokespecial q/Base <init> ()V; return; sub: astore_1; wide ret 1",
        "nop",
        "jsr_w sub",
    ),
    "merged stack": ("static f (I)V", "iconst_0; iload_0; ifeq end; ineg; end: return", "ineg", "i2f"),
    "merged class": (
        "f (Lq/Sibling;Lq/Cousin;)Lq/Middle;",
        "aload_0; dup; ifnull end; pop; aload_1; end: areturn",
        "aload_1",
        "aload_2",
    ),
}

# The versions at which JDK 8 does not enforce a rule.
LAX_IN_8 = {"protected initializer": (45, 49), "256 dimensions": (50, 52), "top on the stack": (52,)}


def check_rules(rules, version, referee, ours):
    tests = {}
    for name, (signature, code, part, replacement) in rules.items():
        assert part in code, name
        tests[name, "valid"] = with_method(version, signature, code)
        tests[name, "changed"] = with_method(version, signature, code.replace(part, replacement, 1))
    errors = assert_agreement(tests, referee, ours)
    enforced = [name for name in rules if referee.jdk.feature > 8 or version not in LAX_IN_8.get(name, ())]
    assert [key for key, error in errors.items() if error] == [(name, "changed") for name in enforced]


@pytest.mark.parametrize("version", [45, 49, 50, 52])
def test_rules_of_both_verifiers(version, referee, ours):
    check_rules(RULES, version, referee, ours)


def test_rules_of_stack_maps(referee, ours):
    check_rules(FRAME_RULES, 52, referee, ours)


@pytest.mark.parametrize("version", [48, 50])
def test_rules_of_subroutines_and_merges(version, referee, ours):
    check_rules(SUBROUTINE_RULES, version, referee, ours)


def test_arrays_of_primitives_as_each_other(referee, ours):
    tests = {
        (version, given, wanted): with_method(version, f"static f ({given}){wanted}", "aload_0; areturn")
        for version, array in itertools.product((49, 52), ("[", "[["))
        for given, wanted in itertools.product([array + kind for kind in "ZBCSIF"], repeat=2)
    }
    assert set(assert_agreement(tests, referee, ours).values()) == {None, "VerifyError"}


def test_only_inference_lets_a_constructor_store_itself_early(referee, ours):
    code = f"aload_0; aload_0; putfield p/Test self Lp/Test;\n{SUPER}; return"
    tests = {v: with_method(v, "<init> ()V", code).field("self", "Lp/Test;") for v in (49, 52)}
    assert assert_agreement(tests, referee, ours) == {49: None, 52: "VerifyError"}


def test_instructions_that_the_code_ends_in(referee, ours):
    endings = ["0xc4", "0xc4 0x15", "0xc4 0x84 0 0", "0xc4 3", "0xab 0 0", "0xab" + " 0" * 9 + " 1"]
    endings += ["0xaa" + " 0" * 14, "0xaa" + " 0" * 10 + " 1 0 0 0"]
    tests = {text: with_method(49, "static f ()V", f"return; bytes {text}") for text in endings}
    assert set(assert_agreement(tests, referee, ours).values()) == {"VerifyError"}


def test_only_version_50_falls_back_on_inference(referee, ours):
    code = "iload_0; ifeq end; end: return"
    tests = {version: with_method(version, "static f (I)V", code) for version in (49, 50, 51)}
    assert assert_agreement(tests, referee, ours) == {49: None, 50: None, 51: "VerifyError"}


def with_code_attribute(version, name, body):
    cls = ClassBuilder("p/Test", version=version)
    attributes = [cls.pool.attribute(name, body(cls.pool))]
    return cls.method("f", "(JI)V", STATIC, "nop\nsipush 1\npop\nreturn", code_attributes=attributes)


@pytest.mark.parametrize("version", [50, 52])
def test_encodings_of_stack_maps(version, referee, ours):
    maps = """- 00 0000 000000 0001 000101 000102 00010100 000201 00020103 00014401 00014404
        00014409 0001440700
        000180 0001800000 0001f6000101 0001f7000401 0001fa0001 0001f90001 0001f80001 0001fb0001 0001fb00
        0001fc000100 0001fc000101 0001fe0001000000 0002f90001fd00030401 0001ff000100000000 0001ff00010001
        0001ff00010002080000 0001ff0001000208000009 0001ff000400000001080001 0001fbffff"""
    tests = {
        text: with_code_attribute(
            version, "StackMapTable", lambda _, text=text: bytes.fromhex(text.strip("-"))
        )
        for text in maps.split()
    }
    assert {None, "ClassFormatError"} <= set(assert_agreement(tests, referee, ours).values())


def test_local_variable_ranges_lie_on_instructions(referee, ours):
    def variable(start, length):
        return lambda pool: table([u2(start, length, pool.utf8("n"), pool.utf8("I"), 2)])

    ranges = [(0, 6), (1, 3), (2, 2), (1, 2)]
    tests = {span: with_code_attribute(52, "LocalVariableTable", variable(*span)) for span in ranges}
    assert [*assert_agreement(tests, referee, ours).values()] == [None, None, *["ClassFormatError"] * 2]


@pytest.mark.jdks(17, 21, 25)
def test_dynamic_constants_have_their_declared_type(referee, ours):
    tests = {}
    for descriptor in ("I", "J", "Lq/Base;"):
        for load in ("ldc", "ldc2_w"):
            cls = tests[descriptor, load] = ClassBuilder("p/Test", version=55)
            bootstrap = cls.pool.bootstrap(cls.pool.method_handle("invokestatic", "p/Test", "make", "()V"))
            code = f"{load} #{cls.pool.dynamic(bootstrap, 'value', descriptor)}\n"
            cls.method("f", "()V", STATIC, code + f"putstatic p/Test value {descriptor}\nreturn")
    accepted = [key for key, error in assert_agreement(tests, referee, ours).items() if not error]
    assert accepted == [("I", "ldc"), ("J", "ldc2_w"), ("Lq/Base;", "ldc")]

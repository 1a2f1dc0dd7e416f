"""Generated programs print what they print on HotSpot. support/java_generator.py makes them from seeds."""

import pytest

import classloader as cl
from support import java_generator as generator
from support.builder import PUBLIC, STATIC, ClassBuilder
from support.running import assert_same_output, on_hotspot, on_ours

pytestmark = pytest.mark.jdks(17, 21, 25)


def compare(jdk, directory, builder):
    (directory / "Main.class").write_bytes(bytes(builder))
    expected = on_hotspot(jdk, [directory], "Main").splitlines()
    assert expected
    assert on_ours(jdk, [directory], "Main").splitlines() == expected


def test_arithmetic_control_flow_and_exceptions(jdk):
    assert_same_output(jdk, generator.program([generator.computation(seed) for seed in range(20)]))


def test_initialization_order(jdk):
    # In seed 521, a class and its unfinished superclass both implement an interface with a default method.
    seeds = [*range(80), 521]
    assert_same_output(jdk, generator.program([generator.initialization(seed) for seed in seeds]))


def test_stack_shuffles_wide_locals_and_subroutines(jdk, tmp_path):
    compare(jdk, tmp_path, generator.shuffles(range(300)))


@pytest.mark.parametrize("version", [49, 61])
def test_an_int_is_narrowed_when_returned_or_stored(jdk, tmp_path, version):
    builder = generator.printing_class("Main", version=version).constructor()
    calls = []
    for kind, element in {"Z": "boolean", "B": "byte", "C": "char", "S": "short"}.items():
        builder.field(f"shared{kind}", kind, STATIC).field(f"own{kind}", kind)
        shared, own, access = f"Main shared{kind} {kind}", f"Main own{kind} {kind}", element[0]
        new, array = "new Main; dup; invokespecial Main <init> ()V", f"iconst_1; newarray {element}"
        bodies = {
            "returned": "iload_0",
            "passed": f"iload_0; invokestatic Main widened{kind} ({kind})I",
            "static": f"iload_0; putstatic {shared}; getstatic {shared}",
            "field": f"{new}; dup; iload_0; putfield {own}; getfield {own}",
            "element": f"{array}; iconst_0; dup2; iload_0; {access}astore; {access}aload",
        }
        builder.method(f"widened{kind}", f"({kind})I", STATIC, "iload_0\nireturn")
        for name, body in bodies.items():
            method = f"{name}{kind}", f"(I){kind if name == 'returned' else 'I'}"
            builder.method(*method, STATIC, body.replace("; ", "\n") + "\nireturn")
            for value in (0, 1, 2, 3, -1, -2, 0x80, 0x100, 0x8000, 0x12345, -(2**31)):
                calls += [
                    f"ldc_w {value}",
                    "invokestatic Main {} {}".format(*method),
                    "invokestatic Main show (I)V",
                ]
        for value in (2, -1, 0x18081):
            method = f"constant{kind}{abs(value)}", f"(){kind}"
            builder.method(*method, STATIC, f"ldc_w {value}\nireturn")
            calls += ["invokestatic Main {} {}".format(*method), "invokestatic Main show (I)V"]
    builder.method("main", "([Ljava/lang/String;)V", PUBLIC | STATIC, "\n".join([*calls, "return"]))
    compare(jdk, tmp_path, builder)


def test_a_monitor_that_is_not_left_is_released(jdk, tmp_path):
    keeper = ClassBuilder("Keeper", version=49).field("x", "I", STATIC)
    keeper.method("<clinit>", "()V", STATIC, 'ldc_w "lock"\nmonitorenter\nreturn')
    (tmp_path / "Keeper.class").write_bytes(bytes(keeper))
    code = """
        start: getstatic Keeper x I
        end: return
        handler: invokevirtual java/lang/Throwable getCause ()Ljava/lang/Throwable;
        invokestatic Main show (Ljava/lang/Object;)V
        ldc_w "lock"
        invokestatic java/lang/Thread holdsLock (Ljava/lang/Object;)Z
        invokestatic Main show (I)V
        return
        catch start end handler
    """
    builder = generator.printing_class("Main", version=49)
    compare(jdk, tmp_path, builder.method("main", "([Ljava/lang/String;)V", PUBLIC | STATIC, code))


@pytest.mark.jdks(25)
def test_a_method_that_would_stall_the_collector_is_refused(jdk):
    """Each backward jump loses one more reference, which the frame maps must carry through a long tail."""
    steps = range(1, 1500)
    code = "".join(f"aconst_null\nwide astore {n}\n" for n in steps)
    code += f"iload_0\ntableswitch 0 {' '.join(f'step{n}' for n in steps)}\n"
    code += "".join(f"step{n}: frame int\niload_0\nwide istore {n}\ngoto step{n - 1}\n" for n in steps)
    code += "step0: frame int\ntail: " + "iinc 0 1\n" * 6000
    code += "end: return\nhandler: frame int | java/lang/Throwable\nathrow\n"
    slow = ClassBuilder("Slow").method(
        "run", "(I)V", PUBLIC | STATIC, code + "catch tail end handler\n" * 100, max_locals=1500
    )
    with cl.VM(java_home=jdk.home) as vm:
        cls = vm.app.defineClass("Slow", bytes(slow))
        cls.link()
        with pytest.raises(cl.LimitError, match="too many locals for its length"):
            cls.static.run(0)

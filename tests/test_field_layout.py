"""Fields get the offsets that HotSpot gives them, in generated hierarchies."""

import random

import pytest

import classloader as cl
from support.builder import ClassBuilder, classes
from support.running import compiled, on_hotspot

OFFSETS = """
public class Offsets {
    public static void main(String[] names) throws Exception {
        var holder = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        holder.setAccessible(true);
        var unsafe = (sun.misc.Unsafe) holder.get(null);
        for (String name : names)
            for (var field : Class.forName(name).getDeclaredFields())
                System.out.println(name + " " + field.getName() + " " + unsafe.objectFieldOffset(field));
    }
}
"""


def hierarchy(count):
    generator = random.Random(1)
    for number in range(count):
        has_parent = number and generator.random() < 0.8
        cls = ClassBuilder(
            f"C{number}", f"C{generator.randrange(number)}" if has_parent else "java/lang/Object"
        )
        for field in range(generator.randrange(5)):
            cls.field(f"f{field}", generator.choice([*"BZCSIFJD", "[I", "LC0;", "LC0;"]))
        yield cls


@pytest.mark.jdks(17, 21, 25)
def test_offsets_are_hotspots(jdk, tmp_path):
    files = classes(*hierarchy(1500))
    jar = cl.write_jar(tmp_path / "a.jar", files)
    expected = on_hotspot(jdk, [compiled(OFFSETS), jar], "Offsets", files).splitlines()
    with cl.VM(jar, java_home=jdk.home) as vm:
        loaded = vm.app.load_all(link=True).classes
        actual = [f"{name} {field.name} {field.offset}" for name in files for field in loaded[name].fields]
    assert len(expected) > 2000
    assert actual == expected

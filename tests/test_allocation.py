"""When any one allocation fails, the answer is MemoryError or the right one, and nothing leaks."""

import pytest

import classloader as cl
from classloader import android
from support.builder import PUBLIC, STATIC, ClassBuilder, classes
from support.dex import d8
from support.failing import Trial
from support.running import compiled, on_hotspot
from support.samples import extending, unverifiable

PROGRAM = """
import java.util.*;
import java.util.function.*;

public class Shop {
    @Deprecated
    interface Priced { default int price() { return 7; } }
    static class Book implements Priced { long pages = 320; }
    static class Atlas extends Book { public int price() { return 30; } }

    public static String run(IntUnaryOperator discount) throws Exception {
        List<Book> books = new ArrayList<>(List.of(new Book(), new Atlas()));
        int[] total = {0};
        books.forEach(book -> total[0] += discount.applyAsInt(book.price()));
        try {
            return ((Atlas) books.get(0)).toString();
        } catch (ClassCastException e) {
            return "total " + total[0] + " of " + Atlas.class.getSuperclass().getDeclaredFields().length;
        }
    }

    public static void main(String[] args) throws Exception { System.out.print(run(price -> price - 1)); }
}"""
OLD_CODE = "iconst_0\nifeq end\njsr sub\nend:\nreturn\nsub:\nastore_0\nret 0"


def verdicts(loader):
    result = loader.load_all(link=True, threads=1)
    return sorted(result.classes), {name: error.java_name for name, error in result.errors.items()}


def load_and_link(vm, jar, directory, mapping):
    parent = cl.URLClassLoader([jar, mapping], vm.app)
    child = cl.ChildFirstClassLoader(directory, parent)
    child.loadClass("Shop").resolve()
    return verdicts(parent), len(child.getResources("Shop.class"))


def load_dex(vm, dex):
    return verdicts(android.PathClassLoader(dex, vm.boot))


def parse(vm, data):
    return [(method.name, len(method.instructions)) for method in cl.parse(data).methods]


def check(vm, jar):
    return [finding.error for finding in cl.check(jar, java_home=vm.java_home).findings]


def run(vm, jar):
    return cl.URLClassLoader(jar, vm.app).loadClass("Shop").static.run(lambda price: price - 1)


@pytest.fixture
def program():
    return {path.stem: path.read_bytes() for path in compiled(PROGRAM).iterdir()}


@pytest.fixture(params=[False, True], ids=["core", "python"])
def outcome(request, tmp_path, jdk):
    """The job's answer when nothing fails."""

    def outcome(job, *arguments, recovers=True):
        callers = request.config.getoption("allocation_callers")
        answer, counts = Trial(job, arguments, jdk.home, callers, request.param, recovers).fail_each(tmp_path)
        print(f"{job.__name__}: failed {counts.total()} allocations, did without {counts['did without']}")
        assert counts["MemoryError"] > 5
        assert not (faults := counts.keys() - {"MemoryError", "did without"}), "\n".join(sorted(faults))
        return answer

    return outcome


@pytest.mark.jdks(25)
def test_loading_and_linking(outcome, program, tmp_path):
    old = classes(ClassBuilder("p/Old", version=49).method("m", "()V", PUBLIC | STATIC, OLD_CODE))
    broken = unverifiable("p.Bad") | extending("p.Orphan", "p.Absent") | {"p.Cut": program["Shop"][:99]}
    jar = cl.write_jar(tmp_path / "shop.jar", program | old, {"Class-Path": "shop.jar", "Sealed": "true"})
    (linked, errors), copies = outcome(load_and_link, jar, compiled(PROGRAM), broken)
    assert (linked, sorted(errors), copies) == (sorted(program | old), sorted(broken), 2)


@pytest.mark.jdks(25)
def test_loading_dex(outcome, program):
    linked, errors = outcome(load_dex, d8(program))
    assert set(linked) >= set(program)
    assert not errors


@pytest.mark.jdks(25)
def test_parsing(outcome, program):
    assert "run" in dict(outcome(parse, program["Shop"]))


@pytest.mark.jdks(25)
def test_checking(outcome, program, tmp_path):
    del program["Shop$Atlas"]
    assert "NoClassDefFoundError" in outcome(check, cl.write_jar(tmp_path / "shop.jar", program))


@pytest.mark.jdks(25)
def test_running(outcome, program, tmp_path, jdk):
    jar = cl.write_jar(tmp_path / "shop.jar", program)
    # A class that failed to initialize stays so, and the same goes for the JDK's start.
    assert outcome(run, jar, recovers=False) == on_hotspot(jdk, [jar], "Shop")

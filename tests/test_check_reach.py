"""A fault is an `error` when running the entry meets it on HotSpot. Otherwise it is only demoted."""

import subprocess

import pytest

import classloader as cl
from support.builder import PUBLIC, STATIC, ClassBuilder
from support.scenario import Scenario
from support.upgrades import Upgrade, build, errors, thrown_by
from support.zips import Item, class_item, manifest, write_zip


def losing_gone(statements, types=""):
    """The library loses `Lib.gone()`. The other `types` are the client's, but are not entries."""
    return Upgrade(
        "public class Lib { public static void gone() {} }", "public class Lib {}", statements, types
    )


def helper(body, others=""):
    return losing_gone("H.f();", f"class H {{ static void f() {{ {body} }} {others} }}")


SHAPES = """
interface Shape { void draw(); }
class Good implements Shape { public void draw() {} }
class Bad implements Shape { public void draw() { Lib.gone(); } }
"""
INITIALIZED = "class H { static int x; static { Lib.gone(); } static void f() {} }"
SERVICE = """
public interface Service {}
public class Provider implements Service { public Provider() { Lib.gone(); } }
"""
CALLEE = "static void g() { Lib.gone(); }"

MET = {
    "direct call": losing_gone("Lib.gone();"),
    "chain of calls": helper("g();", CALLEE),
    "recursion": helper("g(2);", "static void g(int n) { if (n > 0) g(n - 1); else Lib.gone(); }"),
    "constructor": losing_gone("new H();", "class H { H() { Lib.gone(); } }"),
    "instantiated receiver": losing_gone("Shape s = new Bad(); s.draw();", SHAPES),
    "receiver made after the call is seen": losing_gone(
        "H.use(new Good()); H.use(H.make());",
        SHAPES
        + "class H { static void use(Shape s) { s.draw(); } static Shape make() { return new Bad(); } }",
    ),
    "inherited method": losing_gone("Shape s = new Heir(); s.draw();", SHAPES + "class Heir extends Bad {}"),
    "default method": losing_gone(
        "new H().f();", "interface I { default void f() { Lib.gone(); } } class H implements I {}"
    ),
    "callback from the JDK": losing_gone(
        "String.valueOf(new H());", 'class H { public String toString() { Lib.gone(); return ""; } }'
    ),
    "initializer by call": losing_gone("H.f();", INITIALIZED),
    "initializer by field": losing_gone("H.x = 1;", INITIALIZED),
    "initializer of superclass": losing_gone("new Heir();", INITIALIZED + "class Heir extends H {}"),
    "initializer of interface with default": losing_gone(
        "new H();",
        "interface I { int X = H.g(); default void f() {} }"
        "class H implements I { static int g() { Lib.gone(); return 0; } }",
    ),
    "lambda": helper("Runnable r = () -> Lib.gone(); r.run();"),
    "method reference": helper("Runnable r = H::g; r.run();", CALLEE),
    "virtual method reference": losing_gone("Shape s = new Bad(); Runnable r = s::draw; r.run();", SHAPES),
    "constructor reference": losing_gone(
        "java.util.function.Supplier<Shape> s = Bad::new; s.get().draw();", SHAPES
    ),
    "class literal": losing_gone("H.class.newInstance();", "public class H { public H() { Lib.gone(); } }"),
    "service provider": losing_gone(
        "java.util.ServiceLoader.load(Service.class, Main.class.getClassLoader()).iterator().next();", SERVICE
    ),
    "handler of an exception": helper("try { Lib.gone(); } catch (Exception e) {}"),
    "handler of another error": helper("try { Lib.gone(); } catch (NoSuchFieldError e) {}"),
    "handler that rethrows": helper("try { Lib.gone(); } catch (LinkageError e) { throw e; }"),
    "handler that logs and rethrows": helper(
        "try { g(); } catch (Throwable e) { e.toString(); throw e; }", CALLEE
    ),
    "finally block": helper("try { Lib.gone(); } finally { new Object(); }"),
    "synchronized block": helper("synchronized (H.class) { Lib.gone(); }"),
    "after the handled range": helper("try { new Object(); } catch (LinkageError e) {} Lib.gone();"),
    "inside the handler": helper("try { throw new LinkageError(); } catch (LinkageError e) { Lib.gone(); }"),
    "guarded and unguarded callers": helper("try { g(); } catch (LinkageError e) {} g();", CALLEE),
    "lambda made under a handler": helper(
        "Runnable r = null; try { r = () -> Lib.gone(); } catch (LinkageError e) {} r.run();"
    ),
}
UNREACHED = {
    "uncalled method": helper("", CALLEE),
    "unused class": losing_gone("", INITIALIZED),
    "uninstantiated receiver": losing_gone("Shape s = new Good(); s.draw();", SHAPES),
    "uncalled virtual method": losing_gone("new Bad();", SHAPES),
    "overridden method": losing_gone(
        "Shape s = new Heir(); s.draw();", SHAPES + "class Heir extends Bad { public void draw() {} }"
    ),
    "array of a class": losing_gone("Object o = new H[1];", INITIALIZED),
    "lambda in uncalled method": helper("", "static void g() { Runnable r = () -> Lib.gone(); r.run(); }"),
}
CAUGHT = {
    "handler of the error": helper("try { Lib.gone(); } catch (NoSuchMethodError e) {}"),
    "handler of its superclass": helper("try { Lib.gone(); } catch (LinkageError e) {}"),
    "handler of everything": helper("try { Lib.gone(); } catch (Throwable e) {}"),
    "handler of several": helper("try { Lib.gone(); } catch (RuntimeException | NoSuchMethodError e) {}"),
    "handler in the caller": helper("try { g(); } catch (LinkageError e) {}", CALLEE),
    "handler around finally": helper(
        "try { try { Lib.gone(); } finally { new Object(); } } catch (Error e) {}"
    ),
}


@pytest.fixture(scope="module")
def built(find_jdk, tmp_path_factory):
    return build(find_jdk(17), tmp_path_factory.mktemp("reach"), MET | UNREACHED | CAUGHT)


def class_path(case, folder):
    if case.package != "service_provider":
        return [case.client, case.new]
    app = f"{case.package}.app"
    listing = Item(f"META-INF/services/{app}.Service", f"{app}.Provider\n".encode())
    return [case.client, case.new, write_zip(folder / "services.jar", listing)]


@pytest.mark.jdks(8, 25)
@pytest.mark.parametrize("name", MET)
def test_a_fault_that_the_entry_meets_is_an_error(built, referee, jdk, tmp_path, name):
    classpath, main = class_path(built[name], tmp_path), built[name].main
    assert thrown_by(referee, classpath, main) == {"NoSuchMethodError"}
    report = cl.check(classpath, main, java_home=jdk.home)
    assert errors(report) == {"NoSuchMethodError"}
    assert not report.ok


@pytest.mark.jdks(8, 25)
@pytest.mark.parametrize("name", UNREACHED | CAUGHT)
def test_a_fault_that_the_entry_survives_is_demoted(built, referee, jdk, name):
    case = built[name]
    assert not thrown_by(referee, [case.client, case.new], case.main)
    report = cl.check([case.client, case.new], case.main, java_home=jdk.home)
    assert {finding.error for finding in report.findings} == {"NoSuchMethodError"}
    assert report.ok


@pytest.mark.jdks(17)
@pytest.mark.parametrize("name", UNREACHED)
def test_without_an_entry_every_class_is_one(built, jdk, name):
    case = built[name]
    assert errors(cl.check([case.client, case.new], java_home=jdk.home)) == {"NoSuchMethodError"}


def main_class(code):
    return ClassBuilder("p/Main").method("run", "()V", PUBLIC | STATIC, f"{code}\nreturn")


def jar(path, *builders):
    return write_zip(path, *map(class_item, builders))


def assert_both_fail(referee, jdk, classpath, error):
    assert thrown_by(referee, classpath, "p.Main") == {error}
    assert errors(cl.check(classpath, "p.Main", java_home=jdk.home)) == {error}


def test_a_sealed_package_cannot_span_two_jars(referee, jdk, tmp_path):
    sealing = manifest("Manifest-Version: 1.0\nSealed: true\n")
    sealed = write_zip(tmp_path / "sealed.jar", sealing, class_item(main_class("ldc class p/B")))
    assert_both_fail(
        referee, jdk, [sealed, jar(tmp_path / "b.jar", ClassBuilder("p/B"))], "SecurityException"
    )


@pytest.fixture(scope="module")
def signed(find_jdk, tmp_path_factory):
    jdk, folder = find_jdk(17), tmp_path_factory.mktemp("signers")
    path = jar(folder / "signed.jar", main_class("ldc class p/B"))
    store = ["-J-XX:TieredStopAtLevel=1", "-keystore", "keys", "-storepass", "secret"]
    for command in (
        [jdk.tool("keytool"), *store, "-genkeypair", "-alias", "k", "-dname", "CN=k", "-keyalg", "EC"],
        [jdk.tool("jarsigner"), *store, path, "k"],
    ):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return path


def test_a_package_cannot_have_two_sets_of_signers(referee, jdk, signed, tmp_path):
    assert_both_fail(
        referee, jdk, [signed, jar(tmp_path / "b.jar", ClassBuilder("p/B"))], "SecurityException"
    )


@pytest.mark.parametrize("child_first", [True, False])
def test_two_copies_of_a_type_break_a_loading_constraint(referee, jdk, tmp_path, child_first):
    shared = ClassBuilder("q/Shared").constructor()
    factory = ClassBuilder("q/Factory").method(
        "make",
        "()Lq/Shared;",
        PUBLIC | STATIC,
        "new q/Shared\ndup\ninvokespecial q/Shared <init> ()V\nareturn",
    )
    main = main_class("ldc class q/Shared\ninvokestatic q/Factory make ()Lq/Shared;")
    parent, child = (
        [jar(tmp_path / "parent.jar", shared, factory)],
        [jar(tmp_path / "child.jar", shared, main)],
    )
    scenario = Scenario().loader("parent", parent).loader("child", child, "parent", child_first=child_first)
    (answer,) = referee(scenario.run("child", "p.Main"))
    assert answer.error == ("LinkageError" if child_first else None)
    with cl.VM(classpath=parent, java_home=jdk.home) as vm:
        loader = (cl.ChildFirstClassLoader if child_first else cl.URLClassLoader)(child, vm.app)
        assert errors(cl.check(loader, "p.Main")) == {answer.error} - {None}
        assert loader.findLoadedClass("p.Main") is None


@pytest.mark.jdks(17, 21, 25)
def test_a_package_that_its_module_does_not_export(referee, jdk, tmp_path):
    classpath = [jar(tmp_path / "app.jar", main_class("invokestatic jdk/internal/misc/VM isBooted ()Z"))]
    assert_both_fail(referee, jdk, classpath, "IllegalAccessError")

"""For each kind of library change in JLS chapter 13, `check` gives the error that HotSpot throws, or none."""

import pytest

import classloader as cl
from support.builder import ClassBuilder, interface
from support.upgrades import Upgrade, build, errors, thrown_by
from support.zips import class_item, write_zip


def members(old, new, statements, types="", kind="class"):
    """A change inside the type `A`."""
    return Upgrade(f"public {kind} A {{ {old} }}", f"public {kind} A {{ {new} }}", statements, types)


def interface_members(old, new, statements, types="class C implements A {}"):
    return members(old, new, statements, types, "interface")


A, B, IFACE = "public class A {}", "public class B {}", "public interface A {}"
A_EXTENDS_B = "public class A extends B {}"
F, STATIC_F = "public void f() {}", "public static void f() {}"
ABSTRACT_F, DEFAULT_F = "public abstract void f();", "default void f() {}"
X, STATIC_X = "public int x;", "public static int x;"
B_WITH_F, B_WITH_X = f"public class B {{ {F} }}", f"public class B {{ {X} }}"
CALL, READ = "new A().f();", "int x = new A().x;"
HEIR, IMPLEMENTER = "class C extends A {}", "class C implements A {}"
OVERRIDER = f"class C extends A {{ {F} }}"
SUPER_CALLER = "class C extends A { void g() { super.f(); } }"
OOPS = "public class Oops extends RuntimeException {}"


def conflicting(statements):
    first = f"public interface A {{ {DEFAULT_F} }}"
    new = first + f"public interface B {{ {DEFAULT_F} }}"
    return Upgrade(first + "public interface B {}", new, statements, "class C implements A, B {}")


MISSING_CLASS = {
    "class removed": Upgrade(A, "", "new A();"),
    "class renamed": Upgrade(A, B, "Object o = A.class;"),
    "superclass removed": Upgrade(A, "", "new C();", HEIR),
    "superinterface removed": Upgrade(IFACE, "", "new C();", IMPLEMENTER),
    "array element removed": Upgrade(A, "", "Object o = new A[1][1];"),
    "tested class removed": Upgrade(A, "", "boolean b = new Object() instanceof A;"),
    "caught class removed": Upgrade(OOPS, "", "try { new Object(); } catch (Oops e) {}"),
    "nested class removed": members("public static class N {}", "", "new A.N();"),
}
MISSING_METHOD = {
    "method removed": members(F, "", CALL),
    "static method removed": members(STATIC_F, "", "A.f();"),
    "interface method removed": interface_members(DEFAULT_F, "", "A a = new C(); a.f();"),
    "parameter added": members(F, "public void f(int i) {}", CALL),
    "parameter widened": members("public void f(int i) {}", "public void f(long i) {}", "new A().f(1);"),
    "result added": members(F, "public int f() { return 0; }", CALL),
    "result narrowed": members(
        "public Object f() { return null; }", "public String f() { return null; }", CALL
    ),
    "erasure changed": members(
        "public <T> void f(T t) {}", "public <T extends Number> void f(T t) {}", "new A().f(1);"
    ),
    "constructor removed": members("public A(int i) {}", "", "new A(1);"),
    "default constructor displaced": members("", "public A(int i) {}", "new C();", HEIR),
    "nested class made inner": members("public static class N {}", "public class N {}", "new A.N();"),
    "method moved down": Upgrade(
        A_EXTENDS_B + B_WITH_F, f"public class A extends B {{ {F} }}" + B, "new B().f();"
    ),
    "superclass with method dropped": Upgrade(A_EXTENDS_B + B_WITH_F, A + B_WITH_F, CALL),
    "referenced method removed": members(STATIC_F, "", "Runnable r = A::f; r.run();"),
}
MISSING_FIELD = {
    "field removed": members(X, "", READ),
    "static field removed": members(STATIC_X, "", "A.x = 1;"),
    "field type changed": members(X, "public long x;", READ),
    "enum constant removed": members("P, Q", "P", "Object o = A.Q;", kind="enum"),
}
INCOMPATIBLE = {
    "method made static": members(F, STATIC_F, CALL),
    "method made instance": members(STATIC_F, F, "A.f();"),
    "field made static": members(X, STATIC_X, READ),
    "field made instance": members(STATIC_X, X, "int x = A.x;"),
    "superclass made interface": Upgrade(A, IFACE, "new C();", HEIR),
    "superinterface made class": Upgrade(IFACE, A, "new C();", IMPLEMENTER),
    "called class made interface": Upgrade(
        f"public class A {{ {F} }}",
        f"public interface A {{ {DEFAULT_F} }}",
        "A a = null; a.f();",
    ),
    "called interface made class": Upgrade(
        f"public interface A {{ {DEFAULT_F} }}", f"public class A {{ {F} }}", "A a = null; a.f();"
    ),
    "default made static": interface_members(DEFAULT_F, STATIC_F, "A a = new C(); a.f();"),
    "conflicting default added": conflicting("new C().f();"),
}
FINAL = {
    "class made final": Upgrade(A, "public final class A {}", "new C();", HEIR),
    "overridden method made final": members(F, "public final void f() {}", "new C();", OVERRIDER),
}
INACCESSIBLE = {
    "class made package private": Upgrade(A, "class A { public A() {} }", "new A();"),
    "superclass made package private": Upgrade(A, "class A { public A() {} }", "new C();", HEIR),
    "superinterface made package private": Upgrade(IFACE, "interface A {}", "new C();", IMPLEMENTER),
    "method made private": members(F, "private void f() {}", CALL),
    "method made package private": members(F, "void f() {}", CALL),
    "method made protected": members(F, "protected void f() {}", CALL),
    "constructor made private": members("", "private A() {}", "new A();"),
    "field made private": members(X, "private int x;", READ),
    "field made protected": members(X, "protected int x;", READ),
    "written field made final": members(X, "public final int x = 0;", "new A().x = 1;"),
    "written static field made final": members(STATIC_X, "public static final int x = 0;", "A.x = 1;"),
    "private field hides inherited": Upgrade(
        A_EXTENDS_B + B_WITH_X, "public class A extends B { private int x; }" + B_WITH_X, READ
    ),
}
ABSTRACT = {
    "conflicting default called through its interface": conflicting("A a = new C(); a.f();"),
    "method made abstract": members(F, ABSTRACT_F, "new C().f();", HEIR, "abstract class"),
    "super method made abstract": members(F, ABSTRACT_F, "new C().g();", SUPER_CALLER, "abstract class"),
    "default made abstract": interface_members(DEFAULT_F, "void f();", "A a = new C(); a.f();"),
    "called interface method added": interface_members(
        "static void use(A a) {}", "void f(); static void use(A a) { a.f(); }", "A.use(new C());"
    ),
    "called abstract method added": members(
        F, "public void f() { g(); } protected abstract void g();", "new C().f();", HEIR, "abstract class"
    ),
}
UNINSTANTIABLE = {
    "class made abstract": Upgrade(A, "public abstract class A {}", "new A();"),
}
UNVERIFIABLE = {
    "assigned superclass dropped": Upgrade(A_EXTENDS_B + B_WITH_F, A + B_WITH_F, "B b = new A(); b.f();"),
    "exception no longer throwable": Upgrade(
        OOPS, "public class Oops {}", "try { new Object(); } catch (Oops e) {}"
    ),
    "protected member used on another": members(
        F, "protected void f() {}", "C.g();", "class C extends A { static void g() { new A().f(); } }"
    ),
}
COMPATIBLE = {
    "members added": members(F, F + X + "public void g() {} static { new Object(); }", CALL),
    "overload added": members(F, F + "public void f(int i) {}", CALL),
    "unused members removed": members(F + X + "public void g() {}", F, CALL),
    "unused class removed": Upgrade(A + B, A, "new A();"),
    "method moved up": Upgrade(f"public class A extends B {{ {F} }}" + B, A_EXTENDS_B + B_WITH_F, CALL),
    "field moved up": Upgrade(f"public class A extends B {{ {X} }}" + B, A_EXTENDS_B + B_WITH_X, READ),
    "method moved to a default": Upgrade(
        f"public class A {{ {F} }}",
        f"public class A implements B {{}} public interface B {{ {DEFAULT_F} }}",
        CALL,
    ),
    "superclass inserted": Upgrade(A, A_EXTENDS_B + B, "new C();", HEIR),
    "access widened": members("protected void f() {}", F, "new C().g();", SUPER_CALLER),
    "inherited method made protected": members(F, "protected void f() {}", "new C().g();", SUPER_CALLER),
    "childless class made final": Upgrade(A, "public final class A {}", "new A();"),
    "extended class made abstract": Upgrade(A, "public abstract class A {}", "new C();", HEIR),
    "called method made final": members(F, "public final void f() {}", CALL),
    "hidden static method made final": members(
        STATIC_F, "public static final void f() {}", "C.f();", f"class C extends A {{ {STATIC_F} }}"
    ),
    "read field made final": members(X, "public final int x = 0;", READ),
    "field made volatile": members(X, "public volatile transient int x;", READ),
    "method made synchronized": members(F, "public synchronized void f() {}", CALL),
    "throws clause added": members(F, "public void f() throws Exception {}", CALL),
    "array made varargs": members(
        "public void f(int[] i) {}", "public void f(int... i) {}", "new A().f(null);"
    ),
    "type parameter added": Upgrade(A, "public class A<T> {}", "new C();", HEIR),
    "inlined constant removed": members("public static final int X = 1;", "", "int x = A.X;"),
    "enum constants reordered": members("P, Q", "R, Q, P", "switch (A.Q) { case Q: }", kind="enum"),
    "default added": interface_members("", DEFAULT_F, "new C();"),
    "abstract made default": interface_members(
        "void f();", DEFAULT_F, "A a = new C(); a.f();", f"class C implements A {{ {F} }}"
    ),
    "uncalled interface method added": interface_members("", "void f();", "new C();"),
    "uncalled conflicting default added": conflicting("new C();"),
    "annotation removed": Upgrade(
        "@java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME)public @interface A {}",
        "",
        "new C();",
        "@A class C {}",
    ),
    "type of unused field removed": Upgrade(A, "", "new C();", "class C { A a; }"),
}
# Each group's error on JDK 17 only proves that a change does what its name says. HotSpot is asked each time.
GROUPS = [
    ({"NoClassDefFoundError"}, MISSING_CLASS),
    ({"NoSuchMethodError"}, MISSING_METHOD),
    ({"NoSuchFieldError"}, MISSING_FIELD),
    ({"IncompatibleClassChangeError"}, INCOMPATIBLE | FINAL),
    ({"IllegalAccessError"}, INACCESSIBLE),
    ({"AbstractMethodError"}, ABSTRACT),
    ({"InstantiationError"}, UNINSTANTIABLE),
    ({"VerifyError"}, UNVERIFIABLE),
    (set(), COMPATIBLE),
]
CHANGES = {name: upgrade for _, group in GROUPS for name, upgrade in group.items()}


@pytest.fixture(scope="module")
def built(find_jdk, tmp_path_factory):
    return build(find_jdk(17), tmp_path_factory.mktemp("changes"), CHANGES)


def assert_check_agrees(referee, jdk, classpath, main):
    expected = thrown_by(referee, classpath, main)
    found = {entry: errors(cl.check(classpath, entry, java_home=jdk.home)) for entry in (main, None)}
    assert found == {main: expected, None: expected}
    return expected


@pytest.mark.jdks(17)
def test_each_change_has_the_effect_of_its_group(built, referee):
    expected = {name: thrown for thrown, group in GROUPS for name in group}
    assert {name: thrown_by(referee, [b.client, b.new], b.main) for name, b in built.items()} == expected


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_gives_hotspots_error(built, referee, jdk, name):
    case = built[name]
    assert_check_agrees(referee, jdk, [case.client, case.new], case.main)


@pytest.mark.jdks(17)
def test_the_old_libraries_have_no_findings(built, jdk):
    classpath = [jar for case in built.values() for jar in (case.client, case.old)]
    assert not cl.check(classpath, java_home=jdk.home).findings


# Changes that javac cannot compile for JDK 8. Each makes the new `A` from its name and its client's package.
ASSEMBLED = {
    "class sealed": (
        "class made final",
        lambda name, app: ClassBuilder(name, version=61).constructor().permitted_subclasses("other/D"),
    ),
    "interface sealed": (
        "default added",
        lambda name, app: interface(name, version=61).permitted_subclasses("other/D"),
    ),
    "compiled for a later JDK": (
        "class removed",
        lambda name, app: ClassBuilder(name, version=99).constructor(),
    ),
    "hierarchy made circular": ("class made final", lambda name, app: ClassBuilder(name, f"{app}/C")),
    "class file corrupted": ("class removed", lambda name, app: ClassBuilder(name).field("x", "?")),
}


@pytest.mark.parametrize("name", ASSEMBLED)
def test_an_assembled_change_gives_hotspots_error(built, referee, jdk, tmp_path, name):
    client, make = ASSEMBLED[name]
    case = built[client]
    library = write_zip(
        tmp_path / "new.jar", class_item(make(f"{case.package}/lib/A", f"{case.package}/app"))
    )
    assert assert_check_agrees(referee, jdk, [case.client, library], case.main)

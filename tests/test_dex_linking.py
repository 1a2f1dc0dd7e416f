"""DEX classes link by ART's rules, with ART's words, and work together with class files."""

import pytest

import classloader as cl
from classloader import android
from support.dex import smali
from support.dx import WITHOUT_NESTS, dx
from support.running import compiled

pytestmark = pytest.mark.jdks(25)


def smali_class(name, body="", flags="public", base="java/lang/Object"):
    return f".class {flags} L{name};\n.super L{base};\n{body}\n"


def smali_method(name, code, flags="public static"):
    lines = code.replace(" | ", "\n")
    return f".method {flags} {name}()V\n.registers 2\n{lines}\nreturn-void\n.end method\n"


USES = {
    "missingClass": ("const-class v0, La/Gone;", cl.NoClassDefFoundError, "Failed resolution of: La/Gone;"),
    "internal": (
        "const-class v0, Ljdk/internal/misc/Unsafe;",
        cl.IllegalAccessError,
        "class Uses (in unnamed module ",
    ),
    "missingStatic": (
        "invoke-static {}, La/Base;->gone()V",
        cl.NoSuchMethodError,
        "No static method gone()V in class La/Base; or its super classes (declaration of 'a.Base' ",
    ),
    "missingVirtual": (
        "const/4 v0, 0 | invoke-virtual {v0}, La/Base;->gone()V",
        cl.NoSuchMethodError,
        "No virtual method gone()V in class La/Base; or its super classes",
    ),
    "missingField": (
        "sget v0, La/Base;->gone:I",
        cl.NoSuchFieldError,
        "No static field gone of type I in class La/Base; or its superclasses",
    ),
}
GUARDED = ":a | const-class v0, La/Optional; | :b | .catch Ljava/lang/LinkageError; {:a .. :b} :b"
ALLOWED = "invoke-static {}, Ljava/util/List;->of()Ljava/util/List;"


@pytest.fixture
def app(jdk):
    methods = {name: code for name, (code, _, _) in USES.items()} | {"guarded": GUARDED, "allowed": ALLOWED}
    dex = smali(
        smali_class("a/Base", smali_method("fixed", "", "public final")),
        smali_class("a/Hidden", flags=""),
        smali_class("a/Secret", flags="interface abstract"),
        smali_class("OfFinal", base="java/lang/String"),
        smali_class("OfInterface", base="java/lang/Runnable"),
        smali_class("OfHidden", base="a/Hidden"),
        smali_class("OfSecret", ".implements La/Secret;"),
        smali_class("OfClass", ".implements La/Base;"),
        smali_class("OfReference", base="java/lang/ref/Reference"),
        smali_class("OfSealed", ".implements Ljava/lang/constant/ConstantDesc;"),
        smali_class("Overrides", smali_method("fixed", "", "public"), base="a/Base"),
        smali_class("Uses", "".join(smali_method(name, code) for name, code in methods.items())),
    )
    with android.VM(java_home=jdk.home) as vm:
        yield android.PathClassLoader(dex, vm.boot)


def test_bad_supertypes(app):
    changed, access = cl.IncompatibleClassChangeError, cl.IllegalAccessError
    for name, kind, message in [
        ("OfFinal", cl.VerifyError, "Superclass java.lang.String of OfFinal is declared final"),
        ("OfInterface", changed, "Superclass java.lang.Runnable of OfInterface is an interface"),
        ("OfClass", changed, "Class OfClass implements non-interface class a.Base"),
        ("OfHidden", access, "Class a.Hidden extended by class OfHidden is inaccessible"),
        ("OfSecret", access, "Interface a.Secret implemented by class OfSecret is inaccessible"),
        ("OfReference", cl.LinkageError, "Class OfReference attempts to subclass java.lang.ref.Reference"),
        (
            "Overrides",
            cl.LinkageError,
            "Method void Overrides.fixed() overrides final method in class La/Base;",
        ),
    ]:
        with pytest.raises(kind) as caught:
            app.loadClass(name)
        assert type(caught.value) is kind
        assert str(caught.value).startswith(message)


def test_seals_and_method_tags_are_not_checked(app):
    assert [each.name for each in app.loadClass("OfSealed").interfaces] == ["java.lang.constant.ConstantDesc"]
    assert app.loadClass("Uses").static.allowed() is None


def test_a_bad_reference_fails_when_reached(app):
    uses = app.loadClass("Uses")
    for name, (_, kind, message) in USES.items():
        with pytest.raises(kind) as caught:
            getattr(uses.static, name)()
        assert str(caught.value).startswith(message)
    assert uses.static.guarded() is None


def test_references_and_instructions(app):
    uses = app.loadClass("Uses")
    failed = [type(reference.error).__name__ for reference in uses.references if reference.error]
    assert sorted(failed) == sorted(
        ["NoClassDefFoundError", *(kind.__name__ for _, kind, _ in USES.values())]
    )
    method = next(each for each in uses.classfile.methods if each.name == "missingVirtual")
    load, call, _ = method.instructions
    assert load == (0, 0x12, "const/4", ("v0", 0))
    assert (call.offset, call.mnemonic, call.operands[0]) == (1, "invoke-virtual", "v0")
    assert call.operands[1].value == ("a.Base", "gone", "()V")


FRAMEWORK = """
public class Screen {
    protected long shown = 1L << 40;
    protected double draw(int a, long b, String c, float d, double e, byte f, char g) { return 0; }
    public final String show() { return draw(1, 2, "3", 4, 5, (byte) -6, '7') + " " + shown; }
}"""

APP = """
public class Home extends Screen {
    static int density() { return 1; }
    protected double draw(int a, long b, String c, float d, double e, byte f, char g) {
        shown++;
        return density() * (a + b + Integer.parseInt(c) + d + e + f + g);
    }
    public static String open() { return new Home().show(); }
    public static String nothing(String text) {
        try { return text.trim(); } catch (NullPointerException e) { return e.getMessage(); }
    }
}"""


def test_calls_cross_formats_and_a_dex_method_can_be_stubbed(jdk):
    framework = compiled(FRAMEWORK)
    dex = dx(compiled(APP, classpath=(framework,), options=WITHOUT_NESTS))
    with android.VM([framework], java_home=jdk.home) as vm:
        home = android.PathClassLoader(dex, vm.boot).loadClass("Home")
        assert home.static.open() == f"64.0 {2**40 + 1}"
        vm.stub(home, "density", lambda: 3)
        assert home.static.open() == f"192.0 {2**40 + 1}"
        assert home.static.nothing(None) is None


MODERN = """
.class public LModern;
.super Ljava/lang/Object;
.field public static type:Ljava/lang/Class; = [Ljava/lang/Runnable;
.method public static describe(I)Ljava/lang/String;
    .registers 3
    .annotation system Ldalvik/annotation/MethodParameters;
        accessFlags = {0x10}
        names = {"number"}
    .end annotation
    const-method-handle v0, invoke-static@Ljava/lang/Integer;->toHexString(I)Ljava/lang/String;
    invoke-polymorphic {v0, p0},
        Ljava/lang/invoke/MethodHandle;->invoke([Ljava/lang/Object;)Ljava/lang/Object;, (I)Ljava/lang/String;
    move-result-object v0
    const-method-type v1, (J)V
    invoke-virtual {v1}, Ljava/lang/Object;->toString()Ljava/lang/String;
    move-result-object v1
    invoke-virtual {v0, v1}, Ljava/lang/String;->concat(Ljava/lang/String;)Ljava/lang/String;
    move-result-object v0
    return-object v0
.end method
"""


def test_what_only_newer_compilers_write(jdk):
    with android.VM(java_home=jdk.home) as vm:
        modern = android.PathClassLoader(smali(MODERN), vm.boot).loadClass("Modern")
        assert modern.static.describe(255) == "ff(long)void"
        assert modern.static.type.getName() == "[Ljava.lang.Runnable;"
        assert str(modern.mirror.getDeclaredMethods()[0].getParameters()[0]) == "final int number"

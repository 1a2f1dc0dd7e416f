"""invokedynamic, method handles and dynamic constants. The programs are in invoke/."""

from pathlib import Path

import pytest

import classloader as cl
from support.builder import PUBLIC, STATIC, ClassBuilder
from support.running import compiled, on_hotspot, on_ours

pytestmark = pytest.mark.jdks(17, 21, 25)
both_linkers = pytest.mark.parametrize("jdk_linkers", [False, True], ids=["c_linkers", "jdk_linkers"])

OBJECT, STRING, CLASS = "Ljava/lang/Object;", "Ljava/lang/String;", "Ljava/lang/Class;"
LOOKUP, TYPE, HANDLE, SITE = (
    f"Ljava/lang/invoke/{name};"
    for name in ("MethodHandles$Lookup", "MethodType", "MethodHandle", "CallSite")
)


def program(name):
    sources = (Path(__file__).with_name("invoke") / f"{file}.java" for file in (name, "Show"))
    return compiled(*(file.read_text() for file in sources), release=21 if name == "Switches" else 17)


def compare(jdk, name, *more, **options):
    path = [program(name), *more]
    expected = on_hotspot(jdk, path, name).splitlines()
    assert expected
    assert on_ours(jdk, path, name, **options).splitlines() == expected


@both_linkers
@pytest.mark.parametrize("name", ["Lambdas", "Concatenation", "HiddenClasses"])
def test_either_linker_behaves_as_hotspot(jdk, name, jdk_linkers):
    compare(jdk, name, _jdk_linkers=jdk_linkers)


@pytest.mark.parametrize("name", ["Records", "MethodHandling", "VariableHandling"])
def test_the_jdks_handles_behave_as_on_hotspot(jdk, name):
    compare(jdk, name)


@pytest.mark.parametrize("name", ["Lambdas", "Concatenation", "MethodHandling"])
@pytest.mark.jdks(17, 25)
def test_linking_survives_collections(jdk, name):
    compare(jdk, name, _collect_every=97)


@pytest.mark.jdks(21, 25)
def test_pattern_switches(jdk):
    compare(jdk, "Switches")


class Sites:
    """The class that Bootstraps.java runs: each method gives what one constant or call site does."""

    def __init__(self):
        self.builder = ClassBuilder("Sites", version=61)
        self.pool = self.builder.pool

    def add(self, name, code, result=OBJECT):
        kind = {"J": "l", "F": "f", "D": "d", "L": "a", "[": "a"}.get(result[0], "i")
        self.builder.method(name, f"(){result}", PUBLIC | STATIC, f"{code}\n{kind}return")

    def bootstrap(self, owner, method, parameters, result, arguments):
        handle = self.pool.method_handle(
            "invokestatic", owner, method, f"({LOOKUP}{STRING}{parameters}){result}"
        )
        return self.pool.bootstrap(handle, *arguments)

    def dynamic(self, name, descriptor, *arguments):
        bootstrap = self.bootstrap("Bootstraps", "constant", f"{CLASS}[{OBJECT}", OBJECT, arguments)
        return self.pool.dynamic(bootstrap, name, descriptor)

    def site(self, name, descriptor, *arguments, owner="Bootstraps", method="site", parameters=f"[{OBJECT}"):
        bootstrap = self.bootstrap(owner, method, TYPE + parameters, SITE, arguments)
        return f"invokedynamic #{self.pool.invoke_dynamic(bootstrap, name, descriptor)}"

    def compare(self, jdk, directory, **options):
        (directory / "Sites.class").write_bytes(bytes(self.builder))
        compare(jdk, "Bootstraps", directory, **options)


FAILURES = ["Exception", "IllegalStateException", "LinkageError", "NoSuchFieldError", "InternalError"]


def test_a_constant_is_resolved_once(jdk, tmp_path):
    sites = Sites()
    pool, dynamic = sites.pool, sites.dynamic
    numbers = {"I": pool.integer(-7), "F": pool.float(1.5), "J": pool.long(1 << 40), "D": pool.double(-0.25)}
    for kind, index in numbers.items():
        sites.add(
            f"number{kind}", f"{'ldc2_w' if kind in 'JD' else 'ldc_w'} #{dynamic('first', kind, index)}", kind
        )
    sites.add("widened", f"ldc2_w #{dynamic('first', 'D', numbers['I'])}", "D")
    sites.add("nullAsInt", f"ldc_w #{dynamic('first', 'I')}", "I")
    null = dynamic("first", OBJECT)
    others = [
        pool.string("text"),
        pool.cls("[I"),
        pool.method_type("(J)V"),
        null,
        dynamic("first", "I", numbers["I"]),
    ]
    everything = dynamic("all", f"[{OBJECT}", *numbers.values(), *others)
    constants = {
        "null": null,
        "everything": everything,
        "loneNull": dynamic("all", OBJECT, null),
        "loneArray": dynamic("all", OBJECT, everything),
        "wrongType": dynamic("first", STRING, numbers["I"]),
        "missingType": dynamic("first", "LMissing;"),
        "missingArgument": dynamic("first", OBJECT, pool.cls("Missing")),
        "typeOfMissing": pool.method_type("(LMissing;)V"),
        "typeOfInaccessible": pool.method_type("()Ljava/lang/AbstractStringBuilder;"),
        "getter": pool.method_handle("getstatic", "Bootstraps", "number", "I"),
        "constructor": pool.method_handle("newinvokespecial", "java/lang/Object", "<init>", "()V"),
        "invoker": pool.method_handle(
            "invokevirtual", "java/lang/invoke/MethodHandle", "invokeExact", "(I)J"
        ),
        "missingMethod": pool.method_handle("invokestatic", "Bootstraps", "missing", "()V"),
        "privateMethod": pool.method_handle("invokevirtual", "java/lang/String", "isLatin1", "()Z"),
        **{f"raise{name}": dynamic("raise", OBJECT, pool.cls(f"java/lang/{name}")) for name in FAILURES},
    }
    for name, index in constants.items():
        sites.add(name, f"ldc_w #{index}")
        sites.add(f"{name}Again", f"ldc_w #{index}")
    sites.compare(jdk, tmp_path)


def test_a_constant_that_needs_itself_overflows_the_stack(jdk, tmp_path):
    sites = Sites()
    index = sites.dynamic("first", OBJECT, 1)
    sites.pool.bootstrap_methods[0] = sites.pool.bootstrap_methods[0][:-2] + index.to_bytes(2, "big")
    sites.add("cycle", f"ldc_w #{index}")
    sites.compare(jdk, tmp_path)


def test_each_instruction_is_linked_once(jdk, tmp_path):
    sites = Sites()
    pool, site, gives_object = sites.pool, sites.site, f"(){OBJECT}"
    calls = {
        "constant": site("first", gives_object, pool.string("text")),
        "mutable": site("mutable", gives_object, pool.long(5)),
        "none": site("none", gives_object),
        "wrongType": site("first", f"(){STRING}"),
        "missingType": site("first", "()LMissing;"),
        "missingBootstrap": site("first", gives_object, method="missing"),
        **{f"raise{name}": site("raise", gives_object, pool.cls(f"java/lang/{name}")) for name in FAILURES},
    }
    for name, code in calls.items():
        sites.add(name, code)
        sites.add(f"{name}Again", code)
    sites.compare(jdk, tmp_path)


@both_linkers
def test_lambdas_that_javac_would_not_write(jdk, tmp_path, jdk_linkers):
    sites = Sites()
    pool, supplier = sites.pool, "Ljava/util/function/Supplier;"
    same = ("invokestatic", "Bootstraps", "same", f"({OBJECT}){OBJECT}")
    length = ("invokevirtual", "java/lang/String", "length", "()I")

    def add(name, handle, captured=OBJECT, *, result=supplier, dynamic=f"(){OBJECT}", method="get"):
        arguments = pool.method_type(f"(){OBJECT}"), pool.method_handle(*handle), pool.method_type(dynamic)
        call = sites.site(
            method,
            f"({captured}){result}",
            *arguments,
            owner="java/lang/invoke/LambdaMetafactory",
            method="metafactory",
            parameters=TYPE + HANDLE + TYPE,
        )
        sites.add(name, ('ldc "text"\n' if captured else "") + call)

    add("valid", same)
    add("validReceiver", length, STRING)
    add("tooFewCaptured", same, "")
    add("capturedSubtype", same, STRING)
    add("receiverSupertype", length)
    add("noInterface", same, result=STRING)
    add("wrongResult", length, STRING, dynamic=f"(){STRING}")
    add("voidResult", ("invokestatic", "java/lang/Thread", "yield", "()V"), "")
    add("moreParameters", same, "", dynamic=f"({OBJECT}){OBJECT}")
    add("field", ("getstatic", "Bootstraps", "number", "I"), "")
    add("missing", ("invokestatic", "Bootstraps", "missing", "()I"), "")
    add("private", ("invokevirtual", "java/lang/String", "isLatin1", "()Z"), STRING)
    add("abstractClass", ("newinvokespecial", "java/lang/Number", "<init>", "()V"), "")
    sites.compare(jdk, tmp_path, _jdk_linkers=jdk_linkers)


@both_linkers
def test_concatenations_that_javac_would_not_write(jdk, tmp_path, jdk_linkers):
    sites = Sites()
    pool = sites.pool

    def add(name, recipe, *constants, count=1, result=STRING):
        call = sites.site(
            "concat",
            f"({'I' * count}){result}",
            pool.string(recipe),
            *constants,
            owner="java/lang/invoke/StringConcatFactory",
            method="makeConcatWithConstants",
            parameters=f"{STRING}[{OBJECT}",
        )
        code = "\n".join([*(f"sipush {n}" for n in range(count)), call, "areturn"])
        sites.builder.method(name, f"(){OBJECT}", PUBLIC | STATIC, code, max_stack=count + 1)

    add("empty", "", count=0)
    add("constants", "\2<\1>\2", pool.string("\1"), pool.string(""))
    add("number", "\2\1", pool.double(0.5))
    add("givesObject", "\1", result=OBJECT)
    add("givesInteger", "\1", result="Ljava/lang/Integer;")
    add("fewerOperands", "\1\1")
    add("moreOperands", "\1", count=2)
    add("fewerConstants", "\1\2")
    add("moreConstants", "\1", pool.string("spare"))
    add("many", "\1," * 200, count=200)
    add("tooMany", "\1" * 201, count=201)
    sites.compare(jdk, tmp_path, _jdk_linkers=jdk_linkers)


@both_linkers
def test_lambdas_and_concatenation_need_no_bootstrap_method(jdk, jdk_linkers):
    source = """
        public class Main {
            public static void main(String[] arguments) {
                Runnable run = () -> System.out.println(arguments.length + " and " + arguments);
                run.run();
                java.util.Comparator.comparing(String::length).compare("a", "b");
            }
        }
    """
    with cl.VM([compiled(source)], java_home=jdk.home, _jdk_linkers=jdk_linkers) as vm:
        vm.app.loadClass("Main")._run_main([])
        assert (vm.boot.findLoadedClass("java.lang.invoke.CallSite") is not None) == jdk_linkers

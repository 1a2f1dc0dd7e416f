"""Rules of JVMS 5.3 and 5.4 that the generated scenarios reach seldom or never."""

import pytest

from support.builder import PUBLIC, STATIC, ClassBuilder, classes, interface
from support.scenario import Scenario, verdicts

HANDLE, TELLING = "java/lang/invoke/MethodHandle", "()Ljava/lang/String;"


@pytest.fixture
def agreed(jdk, ours, referee):
    """The answers to a scenario, which must be the same on both sides."""

    def check(scenario):
        view = verdicts if jdk.feature == 8 else list
        expected = referee(scenario)
        assert view(ours(scenario)) == view(expected)
        return [answer.error or answer.value for answer in expected]

    return check


def probe(code):
    return ClassBuilder("p/Probe").method("probe", "()V", PUBLIC | STATIC, f"{code}\nreturn")


def telling(cls, flags=PUBLIC):
    return cls.method("f", TELLING, flags, f'ldc "{cls.binary_name}"\nareturn')


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("invokeExact ()J", None),
        ("invoke ()[Lp/Probe;", None),
        ("invoke ()Lp/Absent;", "NoClassDefFoundError"),
        ("invokeWithArguments ()J", "NoSuchMethodError"),
    ],
)
def test_signature_polymorphic_methods(agreed, call, error):
    cls = probe(f"aconst_null\ninvokevirtual {HANDLE} {call}")
    assert agreed(Scenario().loader("l", classes(cls)).resolve("l", "p.Probe")) == [error]


@pytest.mark.parametrize("code", ["ldc class p/Late", "ldc class [Lp/Late;"])
def test_a_failed_resolution_outlasts_its_cause(agreed, code):
    scenario = Scenario().loader("l", classes(probe(code))).resolve("l", "p.Probe")
    scenario.define("l", "p.Late", ClassBuilder("p/Late")).resolve("l", "p.Probe")
    assert agreed(scenario) == ["NoClassDefFoundError", "l", "NoClassDefFoundError"]


def test_conflicting_defaults_fail_only_when_called(agreed):
    library = classes(
        telling(interface("p/I")), telling(interface("p/J")), ClassBuilder("p/C", interfaces=["p/I", "p/J"])
    )
    linked, called = agreed(Scenario().loader("l", library).link("l", "p.C").select("l", "p.C", "p.I", "f"))
    assert linked == "l"
    assert called.endswith("Error")


@pytest.mark.parametrize(("home", "selected"), [("base", "p.Sub"), ("sub", "p.Base")])
def test_a_package_private_method_is_overridden_within_one_loader(agreed, home, selected):
    base, sub = telling(ClassBuilder("p/Base"), 0), telling(ClassBuilder("p/Sub", "p/Base"), 0)
    scenario = Scenario().loader("base", classes(base)).loader("sub", parent="base")
    scenario.define(home, "p.Sub", sub).select(home, "p.Sub", "p.Base", "f")
    assert agreed(scenario) == [home, selected]

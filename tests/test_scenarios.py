"""Generated hierarchies and loader graphs get HotSpot's answer; `--scenarios=5000` runs more."""

from collections import Counter

import pytest

import classloader as cl
from support.builder import ABSTRACT, INTERFACE, PRIVATE, PUBLIC, STATIC, ClassBuilder, classes, interface
from support.generator import generate
from support.hierarchy import TELLING
from support.referee import JVMDied
from support.scenario import Scenario, verdicts

RULES = {
    "ClassCircularityError": "",
    "NoClassDefFoundError": "wrong name",
    "UnsupportedClassVersionError": "",
    "InstantiationError": "",
    "AbstractMethodError": "",
    "NoSuchFieldError": "",
    "NoSuchMethodError": "",
    "VerifyError": "Bad return type|Bad access to protected",
    "IllegalAccessError": "its superclass|its superinterface|protected method|private field|not a nest member"
    "|failed to access class|final field|member is private",
    "IncompatibleClassChangeError": "from final class|overrides final method|from sealed class"
    "|as super class|not an interface|Expected static|Expected non-static|class was expected"
    "|interface was expected",
    "LinkageError": "duplicate class definition|wants to load|selecting overriding method"
    "|itable initialization|when resolving field|when resolving method",
}
# Later seeds, each with a rule of overriding, selection or resolution that the first few hundred miss.
RARE_SEEDS = (
    352,
    414,
    469,
    799,
    900,
    1383,
    1526,
    2013,
    2135,
    2573,
    2752,
    2779,
    3158,
    3890,
    4071,
    4101,
    4477,
    4675,
    4831,
    4968,
)
# And those with a rule that only JDK 8 has.
RARE_SEEDS_ON_8 = (1130, 1195, 1218, 1284, 2560, 4144, 4693)


def answered(referee, jdk, seeds):
    """Yields (seed, scenario, HotSpot's answers).

    HotSpot crashes in `klassVtable::update_inherited_vtable` on a few hierarchies. Their answers are None.
    """
    for seed in seeds:
        scenario = generate(seed, jdk)
        try:
            yield seed, scenario, referee(scenario)
        except JVMDied as death:
            assert ("V  [libjvm.so" if jdk.feature == 8 else "klassVtable") in str(death)  # 8 has no symbols.
            yield seed, scenario, None


def varies_on_8(scenario):
    """Whether a static or private method may meet one of HotSpot 8's stubs: see docs/testing.md."""
    hidden, inherited = set(), Counter()
    for step in scenario.steps:
        files = step.arguments[0].values() if step.kind == "loader" else step.arguments
        for data in files:
            try:
                parsed = cl.parse(data) if isinstance(data, bytes) else None
            except cl.ClassFormatError:
                continue
            for method in parsed.methods if parsed else ():
                if method.flags & (STATIC | PRIVATE):
                    hidden.add((method.name, method.descriptor))
                elif parsed.flags & INTERFACE:
                    inherited[method.name, method.descriptor] += 1
    return any(inherited[signature] > 1 for signature in hidden)


@pytest.mark.jdks(17)
def test_the_scenarios_reach_every_rule(referee, jdk):
    seen = {
        (a.error, a.message) for _, _, answers in answered(referee, jdk, range(800)) for a in answers or ()
    }
    unreached = [
        (error, words)
        for error, rules in RULES.items()
        for words in rules.split("|")
        if not any(error == thrown and words in message for thrown, message in seen)
    ]
    assert not unreached


def test_scenarios_get_hotspots_answers(referee, ours, jdk, pytestconfig):
    count = pytestconfig.getoption("scenarios")
    compared, differences = 0, []
    seeds = {*range(count), *RARE_SEEDS, *(RARE_SEEDS_ON_8 if jdk.feature == 8 else ())}
    for seed, scenario, expected in answered(referee, jdk, sorted(seeds)):
        actual = ours(scenario)
        if expected is None:
            continue
        if jdk.feature == 8:  # Our messages are those of the later JDKs, which name the loaders.
            actual, expected = verdicts(actual), verdicts(expected)
        if jdk.feature == 8 and actual != expected and varies_on_8(scenario):
            continue
        compared += 1
        pairs = [pair for pair in zip(expected, actual, strict=True) if pair[0] != pair[1]]
        differences += ["seed {}\n  HotSpot: {}\n  ours:    {}".format(seed, *pair) for pair in pairs[:1]]
    assert not differences, "\n".join([f"{len(differences)} of {compared} differ", *differences[:10]])
    assert compared >= 0.98 * count


@pytest.mark.parametrize("interfaces", [[], ["p/I"]])
def test_a_private_method_above_the_receiver_of_an_interface_call(referee, ours, interfaces):
    library = classes(
        interface("p/I").method(*TELLING, PUBLIC | ABSTRACT).method("g", "()V", PUBLIC, "return"),
        ClassBuilder("p/Base", interfaces=["p/I"]).method(*TELLING, PRIVATE, 'ldc "p.Base"\nareturn'),
        ClassBuilder("p/Sub", "p/Base", interfaces),
    )
    scenario = Scenario().loader("test", library).select("test", "p.Sub", "p.I", TELLING[0])
    assert ours(scenario) == referee(scenario)

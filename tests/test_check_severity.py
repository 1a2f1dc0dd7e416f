"""Each rule of docs/check-severity.md, and the nearest fault that it must leave an error."""

import pytest

from classloader.checking.faults import Fault, Reach
from classloader.checking.severity import judge_all

SOURCES = {"one.jar": (100, 0), "two.jar": (100, 0)}
SKEW = Fault(**dict.fromkeys(Fault._fields))._replace(
    phase="reference",
    error="NoSuchMethodError",
    message="",
    class_name="org.one.core.A",
    source="one.jar",
    target_class="org.two.B",
    target_source="two.jar",
    reach=Reach.REACHED,
)
ABSENT = SKEW._replace(error="NoClassDefFoundError", target_source=None)
INSIDE = SKEW._replace(target_class="org.one.core.B", target_source="one.jar")
CORNERS = {
    "internals": SKEW._replace(error="IllegalAccessError", target_class="sun.B", target_source="java.base"),
    "newer JDK's class": ABSENT._replace(target_class="java.lang.B", package_source="java.base"),
    "class version": SKEW._replace(phase="load", error="UnsupportedClassVersionError", target_source=None),
    "grown interface": SKEW._replace(phase="selection", target_class="java.sql.B", target_source="java.sql"),
    "one jar": INSIDE,
    "split package": ABSENT._replace(package_source="one.jar"),
}
ERRORS = {
    "two jars": SKEW,
    "class gone from another jar": ABSENT._replace(package_source="two.jar"),
    "inherited from another jar": INSIDE._replace(package_source="two.jar"),
    "merged libraries": SKEW._replace(target_source="one.jar"),
    "JDK's API": SKEW._replace(target_class="java.nio.B", target_source="java.base"),
    "unverifiable": INSIDE._replace(phase="link", error="VerifyError"),
}


def severities(*faults):
    return [severity for severity, _ in judge_all(faults, SOURCES)]


@pytest.mark.parametrize("fault", CORNERS.values(), ids=CORNERS)
def test_a_corner_is_excused_unless_it_is_certain_or_widespread(fault):
    assert severities(fault) == ["warning"]
    assert severities(fault._replace(reach=Reach.CERTAIN)) == ["error"]
    assert set(severities(*(fault._replace(class_name=f"org.one.core.A{i}") for i in range(26)))) == {"error"}


@pytest.mark.parametrize("fault", ERRORS.values(), ids=ERRORS)
def test_one_such_fault_is_enough(fault):
    assert severities(fault) == ["error"]


def test_an_adapter_needs_a_package_that_the_same_library_lacks():
    gone = ABSENT._replace(target_class="org.two.gone.B")
    assert severities(SKEW, gone) == ["warning", "warning"]
    assert severities(SKEW, gone._replace(target_class="org.three.gone.B")) == ["error", "warning"]
    assert severities(SKEW._replace(class_name="org.one.other.A"), gone) == ["error", "warning"]


def test_a_trimmed_jar_is_excused_throughout():
    lost = CORNERS["split package"]
    faults = [lost._replace(class_name=f"p.A{i}", target_class=f"p.B{i}") for i in range(20)]
    assert set(severities(*faults)) == {"warning"}
    assert set(severities(*faults[1:])) == {"error"}

"""The referee and the class builder, checked against HotSpot alone."""

import pytest

from support.builder import PUBLIC, STATIC, ClassBuilder, classes
from support.referee import JVMDied
from support.scenario import Scenario, linking


def running(code, descriptor="()V"):
    cls = ClassBuilder("p/A").method("run", descriptor, PUBLIC | STATIC, code)
    return Scenario().loader("test", classes(cls)).run("test", "p.A", "run", descriptor)


def test_assembled_code_runs(referee):
    code = """
        catch start end handler java/lang/ArithmeticException
        start:  sipush -300
                lookupswitch wrong -300:table 7:wrong
        table:  frame
                iconst_3
                tableswitch 2 wrong wrong divide
        divide: frame
                ldc2_w 5
                lconst_0
                ldiv
        end:    pop2
        wrong:  frame
                aconst_null
                areturn
        handler: frame | java/lang/Throwable
                ldc "caught \0 \U0001f600 \ud800"  // Modified UTF-8 differs on all three.
                areturn
    """
    [answer] = referee(running(code, "()Ljava/lang/String;"))
    assert answer.value == "caught \0 \U0001f600 \ud800"


def test_linking_verifies_and_does_not_initialize(referee):
    throws = ClassBuilder("p/A").method("<clinit>", "()V", STATIC, "aconst_null\nathrow")
    invalid = ClassBuilder("p/B", flags=0).method("f", "()I", STATIC, "aconst_null\nireturn")
    assert referee(linking(throws))[0].value == "test"
    assert referee(linking(invalid))[0].error == "VerifyError"


def test_answers_carry_the_cause_and_the_names_asked_for(referee):
    [answer] = referee(linking(ClassBuilder("p/A", "p/Gone"), record=True))
    assert answer[2:6] == ("NoClassDefFoundError", "p/Gone", "ClassNotFoundException", "p.Gone")
    assert answer.asked == ("test:p.A", "test:p.Gone")


@pytest.mark.parametrize(("child_first", "order"), [(False, ["lib", "web"]), (True, ["web", "lib"])])
def test_delegation_order(referee, tmp_path, child_first, order):
    scenario = Scenario()
    for name, parent in [("lib", "app"), ("web", "lib")]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "A.class").write_bytes(bytes(ClassBuilder("A")))
        (tmp_path / name / "owner").write_text(name)
        scenario.loader(name, [tmp_path / name], parent, child_first=child_first)
    scenario.load("web", "A").resource("web", "owner").resources("web", "owner")
    owners = [name.encode() for name in order]
    assert [answer.value for answer in referee(scenario)] == [order[0], owners[0], owners]


@pytest.mark.jdks(17)
def test_a_dead_jvm_is_reported_and_replaced(referee):
    with pytest.raises(JVMDied, match="died"):
        referee(running("iconst_1\ninvokestatic java/lang/System exit (I)V\nreturn"))
    assert referee(running("bipush 42\nireturn", "()I"))[0].value == "42"

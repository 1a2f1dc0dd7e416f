"""Fixtures for comparing with HotSpot. docs/testing.md shows how they are used."""

import os
import shutil
from functools import partial

import pytest

from support import jdks, maven
from support.cache import ROOT
from support.referee import Referee

# An in-place build has no entry point to register the plugin.
pytest_plugins = ["classloader.pytest_plugin"] if any(ROOT.glob("classloader/_core.*.so")) else []


def pytest_addoption(parser):
    parser.addoption("--jdk", type=int, action="append", help="compare with this JDK only (repeatable)")
    parser.addoption("--mutants", type=int, default=1000, help="mutants of real classes to run on each JDK")
    parser.addoption("--scenarios", type=int, default=300, help="generated scenarios to run on each JDK")
    parser.addoption(
        "--allocation-callers",
        type=int,
        default=2,
        help="see support/failing.py; 0 fails every allocation",
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "jdks(*features): the JDKs that the `jdk` fixture yields to this test")


def pytest_generate_tests(metafunc):
    if "jdk" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("jdks")
        chosen = metafunc.config.getoption("jdk") or jdks.FEATURES
        features = [feature for feature in (marker.args if marker else jdks.FEATURES) if feature in chosen]
        metafunc.parametrize("jdk", features, indirect=True, ids="jdk{}".format)


def unavailable(reason):
    """CI installs everything, so there a skip would hide a broken set-up."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture(scope="session")
def find_jdk():
    """A function from a feature version to that JDK."""

    def find(feature):
        return jdks.find(feature) or unavailable(f"no JDK {feature}: run scripts/install-jdks.sh")

    return find


@pytest.fixture
def jdk(request, find_jdk):
    """Each JDK in turn, or those that `@pytest.mark.jdks(17, 25)` names."""
    return find_jdk(request.param)


@pytest.fixture(scope="session")
def referees():
    running = {}
    yield running
    for referee in running.values():
        referee.close()


@pytest.fixture
def referee(jdk, referees):
    """`referee(scenario)` is HotSpot's list of answers."""
    if jdk not in referees:
        referees[jdk] = Referee(jdk)
    return referees[jdk]


@pytest.fixture
def ours(jdk):
    """`ours(scenario, **vm_options)` is our list of answers."""
    from support import twin

    return partial(twin.run, jdk=jdk)


@pytest.fixture(scope="session")
def fetch():
    """`fetch(["group:artifact:version", ...])` is the list of those jars."""
    if not shutil.which("mvn"):
        unavailable("no mvn: install Maven")
    return maven.fetch


@pytest.fixture(scope="session")
def corpus(fetch):
    return maven.corpus("corpus")


@pytest.fixture(scope="session")
def old_corpus(fetch):
    return maven.corpus("corpus-old")

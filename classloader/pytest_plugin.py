"""The `java_vm` fixture. pytest finds this module through the package's entry point."""

from collections.abc import Iterator

import pytest

from ._vm import VM


@pytest.fixture
def java_vm() -> Iterator[VM]:
    """A fresh VM that is the current one during the test, and is closed afterwards."""
    with VM() as vm:
        yield vm

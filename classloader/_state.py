"""The life cycle of a class."""

from enum import StrEnum


class State(StrEnum):
    """How far a class has come (JVMS 5.3 to 5.5). Each member equals its lower-case name."""

    LOADED = "loaded"
    VERIFIED = "verified"
    LINKED = "linked"
    INITIALIZING = "initializing"
    INITIALIZED = "initialized"
    ERRONEOUS = "erroneous"

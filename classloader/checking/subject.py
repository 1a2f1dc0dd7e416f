"""What is checked."""

from typing import NamedTuple

from .._core import ClassLoader


class Subject(NamedTuple):
    """A loader graph in a scratch VM, which whoever made the subject closes."""

    loader: ClassLoader  # the innermost; its ancestors up to the app loader are checked with it
    layout: str  # in words: "class path", "Spring Boot jar"
    own_classes: list[str]  # the application's classes, by binary name
    own_sources: list[
        str
    ]  # sources, as `Class.source` names them, all of whose classes are the application's
    every_class: bool  # all other classes are entries too, though not the application's

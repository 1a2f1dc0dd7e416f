"""The delegation walk for one name, taken without loading anything."""

from . import _java_loaders
from ._classpath import class_file
from ._core import ClassLoader
from ._help import ancestry, near_misses
from ._records import Record
from ._text import printable
lazy from .display import explanation_html

_WORDING = {
    "cached": "has already loaded it",
    "delegated": "delegates",
    "found": "finds it",
    "missed": "does not have it",
    "overridden": "runs code that may answer otherwise",
}


class Step(Record):
    """What one loader does. `outcome` is "delegated", "missed", "found", "cached" or "overridden"."""

    def __init__(self, loader: ClassLoader, outcome: str, source: str | None) -> None:
        self.loader = loader
        self.outcome = outcome
        self.source = source

    @property
    def action(self) -> str:
        """The outcome in words."""
        return _WORDING[self.outcome]

    def __str__(self) -> str:
        return f"{self.loader.name} {self.action}{f' in {self.source}' if self.outcome == 'found' else ''}"


class Copy(str):
    """The name of a source whose copy is not used. `loader` is the loader that it belongs to."""

    loader: ClassLoader

    @property
    def source(self) -> str:
        """The name as a plain string."""
        return str(self)


class Explanation:
    """Where a loader gets a class or a resource from, and why."""

    def __init__(self, asked: ClassLoader, name: str, is_resource: bool) -> None:
        self.name = name
        self.asked = asked
        self.is_resource = is_resource
        #: Each loader's part, in the order of the real search.
        self.steps = self._walk()
        last = self.steps[-1] if self.steps else Step(asked, "missed", None)
        #: Whether the class has been loaded already, so that no source is searched.
        self.cached = last.outcome == "cached"
        #: The defining loader and the source, or None when the name is not found.
        self.loader = last.loader if last.outcome == "found" else None
        self.source = last.source if last.outcome == "found" else None
        if self.cached and (cls := ClassLoader.findLoadedClass(last.loader, name)) is not None:
            self.loader, self.source = cls.loader, cls.source
        #: False when an override takes part: the answer is then that of the default search.
        self.certain = all(step.outcome != "overridden" for step in self.steps)
        #: The other copies in this loader and its parents.
        self.shadowed = self._unused_copies()
        #: Near misses, when the name is not found.
        self.hints = near_misses(asked, name) if self.loader is None else []

    @property
    def found(self) -> bool:
        """Whether some loader has the class."""
        return self.loader is not None

    def _copies(self, loader: ClassLoader) -> list[str]:
        file = self.name if self.is_resource else class_file(self.name)
        return _java_loaders.copies(loader, file) if loader._made_by_java else loader._copies(file)

    def _walk(self) -> list[Step]:
        """The core's walk, with the part of the loaders that Java code made filled in."""
        steps: list[Step] = []
        for loader, outcome, source in self.asked._walk(self.name, self.is_resource):
            if loader._made_by_java:
                is_first = all(step.loader is not loader for step in steps)
                if is_first and _java_loaders.overrides(loader, self.is_resource):
                    steps.append(Step(loader, "overridden", None))
                if outcome == "overridden":
                    continue
                if outcome == "missed" and (sources := self._copies(loader)):
                    return [*steps, Step(loader, "found", sources[0])]
            steps.append(Step(loader, outcome, source))
        return steps

    def _unused_copies(self) -> list[Copy]:
        copies = []
        for loader in reversed(ancestry(self.asked)):
            sources = self._copies(loader)
            if loader is self.loader and self.source in sources:
                sources.remove(self.source)
            for source in sources:
                copies.append(Copy(source))
                copies[-1].loader = loader
        return copies

    @property
    def verdict(self) -> str:
        """The answer in one sentence."""
        if self.loader is None:
            answer = "is not found"
        else:
            answer = f"comes from {self.loader.name}{f', {self.source}' if self.source else ''}"
        if self.certain:
            return f"{self.name} {answer}"
        names = ", ".join(dict.fromkeys(s.loader.name for s in self.steps if s.outcome == "overridden"))
        return f"{self.name} is unknowable without running the override in {names}; by default it {answer}"

    def __str__(self) -> str:
        lines = [
            self.verdict,
            *(f"  {number}. {step}" for number, step in enumerate(self.steps, 1)),
            *(f"  shadowed: {copy} ({copy.loader.name})" for copy in self.shadowed),
            *(f"  hint: {hint}" for hint in self.hints),
        ]
        return "\n".join(map(printable, lines))

    def __repr__(self) -> str:
        return "<Explanation, closed>" if self.asked.vm.closed else f"<{printable(self.verdict)}>"

    def _repr_html_(self) -> str:
        return explanation_html(self)


def explain(loader: ClassLoader, name: str) -> Explanation:
    """Explains the class called `name`; or the resource, if it has a slash or only a resource matches."""
    if not isinstance(name, str):
        raise TypeError(f"a name must be a str, not {type(name).__name__}")
    first = Explanation(loader, name, "/" in name)
    if first.found or first.is_resource:
        return first
    resource = Explanation(loader, name, True)
    return resource if resource.found else first

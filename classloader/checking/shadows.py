"""Which shadowed copies of a class would have served where the winning one fails."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from .._classpath import class_file
from .._core import ClassFile, ClassLoader, parse
from .._errors import JavaException, LimitError
from .._formats import release_of
from .artifacts import contents
from .faults import Copy, Fault

_PUBLIC, _STATIC, _FINAL, _INTERFACE, _ABSTRACT = 0x1, 0x8, 0x10, 0x200, 0x400
_ACCESS_RANK = {0x2: 0, 0x4: 2, _PUBLIC: 3}  # package access is 1


class Shadows:
    """Reads class files from the loaders' sources, each once, and defines nothing."""

    def __init__(self, loaders: Sequence[ClassLoader], copies: Sequence[Copy]) -> None:
        self._loaders = loaders
        self._files: dict[str, dict[str | None, ClassFile]] = {}
        self._answers: dict[object, tuple[str, ...]] = {}
        self.differing: dict[str, list[Copy]] = {}
        for copy in copies:
            if not copy.identical:
                self.differing.setdefault(copy.class_name, []).append(copy)

    def serving(self, fault: Fault) -> tuple[str, ...]:
        """The sources whose copy has the shape that `fault` misses."""
        of_itself = fault.phase == "selection" or fault.target_class is None
        name = fault.class_name if of_itself else fault.target_class or ""
        key = (name, fault.error, fault.target_name, fault.target_descriptor)
        if key not in self._answers:
            self._answers[key] = tuple(
                c.source for c in self.differing.get(name, ()) if self._serves(c, fault)
            )
        return self._answers[key]

    def _parsed(self, name: str) -> dict[str | None, ClassFile]:
        if name not in self._files:
            self._files[name] = {}
            for source, data in contents(self._loaders, class_file(name)).items():
                with suppress(JavaException, LimitError):
                    self._files[name][source] = parse(data)
        return self._files[name]

    def _lineage(self, name: str, source: str | None) -> Iterator[ClassFile]:
        """A class and its supertypes, as they would be with `source` in front."""
        pending, seen = [name], {name}
        for current in pending:
            files = self._parsed(current)
            if (file := files.get(source) or next(iter(files.values()), None)) is not None:
                yield file
                above = [one for one in (file.superclass, *file.interfaces) if one and one not in seen]
                seen.update(above)
                pending += above

    def _member_flags(self, name: str, source: str | None, fault: Fault) -> int | None:
        is_method = (fault.target_descriptor or "").startswith("(")
        for file in self._lineage(name, source):
            for member in file.methods if is_method else file.fields:
                if member.name == fault.target_name and member.descriptor == fault.target_descriptor:
                    return member.flags
            if fault.target_name == "<init>":
                break
        return None

    def _serves(self, copy: Copy, fault: Fault) -> bool:
        files = self._parsed(copy.class_name)
        spare, winner = files.get(copy.source), files.get(copy.winner)
        if spare is None:
            return False
        if fault.error == "UnsupportedClassVersionError":
            return release_of(spare.major_version) <= self._loaders[0].vm.java_version
        if winner is None:
            return fault.error == "ClassFormatError"
        if fault.error == "InstantiationError":
            return not spare.flags & (_ABSTRACT | _INTERFACE)
        new = old = None
        if fault.target_name:
            new, old = (self._member_flags(copy.class_name, one, fault) for one in (copy.source, copy.winner))
            if new is None and fault.phase == "reference":
                return False
        if fault.error in ("NoSuchMethodError", "NoSuchFieldError"):
            return new is not None
        if fault.error == "AbstractMethodError":
            return new is not None and not new & _ABSTRACT
        if fault.error == "IllegalAccessError":
            return _is_wider(spare.flags, winner.flags) or _is_wider(new or 0, old or 0)
        if fault.error == "VerifyError" and spare.superclass != winner.superclass:
            return True
        return fault.error in ("IncompatibleClassChangeError", "VerifyError") and bool(
            (spare.flags ^ winner.flags) & _INTERFACE
            or winner.flags & ~spare.flags & _FINAL
            or (new is not None and old is not None and (new ^ old) & _STATIC)
        )


def _is_wider(new: int, old: int) -> bool:
    """Whether the flags `new` allow an access that `old` refuse."""
    gain = _ACCESS_RANK.get(new & 0x7, 1) - _ACCESS_RANK.get(old & 0x7, 1)
    return gain > 0 or (gain == 0 and bool(old & ~new & _FINAL))

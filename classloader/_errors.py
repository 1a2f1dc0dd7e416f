"""Every exception and warning. The C extension makes them by name, and sets the attributes it knows."""

lazy from collections.abc import Callable, Sequence
lazy from typing import Any

lazy from ._core import ClassLoader
lazy from ._help import missing_class_notes

__all__ = [
    "AbstractMethodError",
    "BootstrapMethodError",
    "ClassCastException",
    "ClassCircularityError",
    "ClassFormatError",
    "ClassNotFoundException",
    "ClassPathWarning",
    "ClosedError",
    "CompileError",
    "ExceptionInInitializerError",
    "IllegalAccessError",
    "IllegalArgumentException",
    "IncompatibleClassChangeError",
    "InstantiationError",
    "InternalError",
    "JDKNotFoundError",
    "JavaException",
    "LimitError",
    "LinkageError",
    "NoClassDefFoundError",
    "NoSuchFieldError",
    "NoSuchMethodError",
    "OutOfMemoryError",
    "SecurityException",
    "StackOverflowError",
    "SystemExitError",
    "UnsatisfiedLinkError",
    "UnsupportedClassVersionError",
    "UnsupportedOperationException",
    "VerifyError",
]


class _Lazy:
    """A list attribute that is made on first use: functools.cached_property, without its import time."""

    def __init__(self, make: Callable[[Any], list[Any]]) -> None:
        self._make = make

    def __get__(self, error: BaseException | None, owner: type) -> list[Any]:
        if error is None:
            return []
        made: list[Any] = vars(error).setdefault(self._make.__name__, self._make(error))
        return made


class _Error(Exception):
    """_Error(*args)\n--\n\nThe line above gives `inspect.signature` what built-in exceptions lack."""


class _Located(_Error):
    """An error that says where it arose. What is not known is None."""

    class_name: str | None = None  # the class at fault
    method: str | None = None  # its method: name, then descriptor
    offset: int | None = None  # in that method's code
    loader: str | None = None  # the loader's name
    source: str | None = None  # the jar or directory
    entry: str | None = None  # the file in it
    target: str | None = None  # the other class involved, such as the missing one

    java_stack = ""  # as printStackTrace shows it, without the causes

    _notes: Sequence[str] = ()
    _missed_in: Callable[[], ClassLoader | None] | None = None

    @_Lazy
    def __notes__(self) -> list[str]:
        # Most misses are caught and dropped, so the search for a near miss waits until someone looks.
        loader = self._missed_in() if self._missed_in else None
        stack = [self.java_stack] if self.java_stack else []
        if loader is None or self.target is None:
            return [*self._notes, *stack]
        return [*self._notes, *missing_class_notes(loader, self.target), *stack]

    def __reduce__(self) -> tuple[Any, ...]:
        state = {**vars(self), "__notes__": list(self.__notes__)}
        state.pop("_missed_in", None)
        state.pop("throwable", None)
        if isinstance(self.__cause__, _Located | OSError):
            state["__cause__"] = self.__cause__
        return type(self), self.args, state


class JavaException(_Located):
    """The root of Java's throwables. `str()` is the JVM's message; `__notes__` hold what else is known."""

    java_name = "java.lang.Throwable"
    throwable: Any = None

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls.java_name = f"java.lang.{cls.__name__}"


class ClassNotFoundException(JavaException):
    """A loader that was asked for a class by name has none."""

    @_Lazy
    def suppressed(self) -> list[BaseException]:
        """The errors that were passed over during the search."""
        return []


class SecurityException(JavaException):
    """A class breaks a rule of prohibited packages, sealing or signing."""


class IllegalArgumentException(JavaException):
    """The JVM refuses an argument, such as a malformed URL in a manifest's Class-Path."""


class ClassCastException(JavaException):
    """An object is not an instance of the class it was cast to."""


class UnsupportedOperationException(JavaException):
    """An Android loader was given a class file to define."""


class InternalError(JavaException):
    """A second loader tried to define a class from an open DEX file, or Java code threw this."""


class StackOverflowError(JavaException):
    """Java code recursed too deeply."""


class OutOfMemoryError(JavaException):
    """The Java heap is full."""


class LinkageError(JavaException):
    """Raised as itself for a duplicate definition or a violated loader constraint."""


class BootstrapMethodError(LinkageError):
    """A dynamic call site or constant could not be resolved."""


class ClassCircularityError(LinkageError):
    """A class is its own superclass or superinterface."""


class ClassFormatError(LinkageError):
    """The bytes are not a well-formed class file."""


class UnsupportedClassVersionError(ClassFormatError):
    """The JDK does not accept the class file's version."""


class ExceptionInInitializerError(LinkageError):
    """A static initializer threw an exception."""


class IncompatibleClassChangeError(LinkageError):
    """A class has changed in a way that breaks code compiled against it."""


class AbstractMethodError(IncompatibleClassChangeError):
    """The selected method has no body."""


class IllegalAccessError(IncompatibleClassChangeError):
    """A class or member is not accessible to the class that refers to it."""


class InstantiationError(IncompatibleClassChangeError):
    """`new` names an interface or an abstract class."""


class NoSuchFieldError(IncompatibleClassChangeError):
    """No field has this name and descriptor."""


class NoSuchMethodError(IncompatibleClassChangeError):
    """No method has this name and descriptor."""


class NoClassDefFoundError(LinkageError):
    """A class that another one needs is missing, or a class file holds a class of another name."""


class UnsatisfiedLinkError(LinkageError):
    """A native method has no implementation."""


class VerifyError(LinkageError):
    """A method's code is not type-safe."""


class ClosedError(_Located):
    """A VM, or one of its objects, was used after `close()`."""


class JDKNotFoundError(_Located):
    """There is no usable JDK where one was sought."""


class LimitError(_Located):
    """The input is past a stated limit of size, nesting or work."""


class SystemExitError(_Error):
    """Java code asked for the process to end."""

    status = 1  # as given to System.exit


class CompileError(_Error):
    """`javac` refused the source. The message is its report."""


class ClassPathWarning(_Error, UserWarning):
    """Something was skipped that the JVM would skip in silence."""


for _name in __all__:
    globals()[_name].__module__ = "classloader"

"""Runs on `classloader` the scenarios that referee.py runs on HotSpot."""

import re

import classloader as cl
from support.builder import ABSTRACT

# We add the corrupt file's place to HotSpot's message.
_PLACE = re.compile(r"(.*) \(in /.*\.class\)", re.DOTALL)


def _message(error):
    placed = isinstance(error, cl.ClassFormatError) and _PLACE.fullmatch(str(error))
    return placed[1] if placed else str(error) or None


def thrown(error):
    """The (Java class, message) of an exception and of each of its causes."""
    errors = []
    while isinstance(error, cl.JavaException):
        errors.append((error.java_name, _message(error)))
        error = error.__cause__
    return errors


def _supertypes(cls):
    yield cls
    for parent in filter(None, [cls.superclass, *cls.interfaces]):
        yield from _supertypes(parent)


def _recording(base, asked):
    class Recording(base):
        def loadClass(self, name, resolve=False):
            asked.append(f"{self.name}:{name}")
            return super().loadClass(name, resolve)

    return Recording


class _Run:
    """One scenario on one VM. Each kind of step is the method of that name."""

    def __init__(self, vm):
        self.loaders = {"boot": vm.boot, "platform": vm.platform, "app": vm.app}
        self.asked = []

    def make_loader(self, step):
        classes, child_first, record = step.arguments
        kind = cl.ChildFirstClassLoader if child_first else cl.URLClassLoader
        if record:
            kind = _recording(kind, self.asked)
        self.loaders[step.loader] = kind(classes, self.loaders[step.name], name=step.loader)

    def answer(self, step):
        self.asked.clear()
        try:
            value = getattr(self, step.kind)(self.loaders[step.loader], step.name, *step.arguments)
        except cl.JavaException as error:
            return step.answer(None, thrown(error), self.asked)
        if isinstance(value, cl.Class):
            value = next(name for name, loader in self.loaders.items() if loader is value.loader)
        return step.answer(value, asked=self.asked)

    def define(self, loader, name, data):
        return loader.defineClass(name or None, data)

    def load(self, loader, name):
        return loader.loadClass(name)

    def for_name(self, loader, name):
        return cl.forName(name, False, loader)

    def find_loaded(self, loader, name):
        return loader.findLoadedClass(name)

    def link(self, loader, name):
        cls = loader.loadClass(name)
        cls.link()
        return cls

    def resolve(self, loader, name):
        probe, first_error = self.link(loader, name), None
        try:
            probe.resolve()
        except cl.JavaException as error:
            if not error.offset:  # Otherwise an instruction before it may fail first, below.
                raise
            first_error = error
        for reference in probe.references:
            if reference.error:
                raise first_error or reference.error
            # HotSpot goes on to initialize the class, and that begins by linking it.
            if reference.kind == "new":
                reference.target.link()
            elif reference.kind in ("getstatic", "putstatic", "invokestatic"):
                reference.target.owner.link()

    def select(self, loader, name, owner, method):
        receiver = self.link(loader, name)
        declaring = next((cls for cls in _supertypes(receiver) if cls.name == owner), None)
        if not declaring or receiver.flags & ABSTRACT:
            return None
        try:
            return receiver.select(declaring.method(method, "()Ljava/lang/String;")).owner.name
        except cl.LinkageError as error:
            return type(error).__name__

    def run(self, loader, name, method, descriptor):
        result = loader.loadClass(name).method(method, descriptor)()
        return result if result is None else str(result)

    def resource(self, loader, name):
        resource = loader.getResource(name)
        return resource and resource.read()

    def resources(self, loader, name):
        return [resource.read() for resource in loader.getResources(name)]


def run(scenario, jdk, **vm_options):
    """Our answers to `scenario`, from a fresh VM on the class library of `jdk`."""
    answers = []
    with cl.VM(java_home=jdk.home, **{"classpath": [], **vm_options}) as vm:
        current = _Run(vm)
        for step in scenario.steps:
            if step.kind == "loader":
                current.make_loader(step)
            else:
                answers.append(current.answer(step))
    return answers

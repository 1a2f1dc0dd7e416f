"""Loads and links every class of a folder of jars, then shows two delegation walks.

Usage: python examples/demo.py [FOLDER]
"""

import sys
import time
from collections import Counter
from pathlib import Path

import classloader as cl


def link_everything(vm: cl.VM) -> cl.LoadResult:
    began = time.perf_counter()
    result = vm.app.load_all(link=True)
    seconds = time.perf_counter() - began
    print(f"Loaded and linked {len(result.classes):,} classes in {seconds:.2f} s, on JDK {vm.java_version}.")
    for source, number in Counter(cls.source for cls in result.classes.values()).most_common(5):
        print(f"  {number:6,}  {Path(str(source)).name}")
    if result.errors:
        print(f"\n{len(result.errors):,} classes fail. Libraries often leave out optional dependencies:")
        reasons = Counter(f"{type(error).__name__}: {error}" for error in result.errors.values())
        for reason, number in reasons.most_common(3):
            print(f"  {number:6,}  {reason.splitlines()[0]}")
    return result


def show_delegation(vm: cl.VM, cls: cl.Class) -> None:
    print("\nA plugin brings its own copy of a jar. An ordinary loader asks its parents first:\n")
    print(cl.URLClassLoader(cls.source, vm.app, name="plugin").explain(cls.name))

    print("\nA child-first loader does not:\n")
    webapp = cl.ChildFirstClassLoader(cls.source, vm.app, name="webapp")
    print(webapp.explain(cls.name))
    same = webapp.loadClass(cls.name) is cls
    print(f"\nIs the webapp's {cls.name} the same class as the app's? {same}")


def main(folder: str = ".cache/demo") -> None:
    with cl.VM(Path(folder, "*")) as vm:
        own = [cls for cls in link_everything(vm).classes.values() if cls.loader is vm.app]
        if not own:
            sys.exit(f"{folder} holds no jar with a class that links")
        show_delegation(vm, min(own, key=lambda cls: ("." not in cls.name, len(cls.name))))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Small classes for tests of the public API, where the bytes matter little."""

from support.builder import PUBLIC, STATIC, ClassBuilder, classes


def plain(*names):
    """Empty classes of these binary names."""
    return classes(*(ClassBuilder(name.replace(".", "/")) for name in names))


def extending(name, superclass):
    return classes(ClassBuilder(name.replace(".", "/"), superclass.replace(".", "/")))


def with_code(name, code, descriptor="()V"):
    """A class with one static method, `probe`."""
    return classes(ClassBuilder(name.replace(".", "/")).method("probe", descriptor, PUBLIC | STATIC, code))


def unverifiable(name):
    return with_code(name, "aconst_null\nireturn", "()I")


def write_tree(root, mapping):
    """Writes classes to a directory, and returns it."""
    for name, data in mapping.items():
        path = root / f"{name.replace('.', '/')}.class"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return root

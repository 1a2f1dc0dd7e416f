"""The class path that Spring Boot's launcher makes of an archive."""

import os

from .package import Package


def class_path_of(package: Package, root: str) -> list[str]:
    """The jars and the folder of classes under `root`, which is BOOT-INF or WEB-INF, in search order."""
    classes = f"{root}/classes"
    libraries = (f"{root}/lib/", *[f"{root}/lib-provided/"] * (root == "WEB-INF"))
    in_entry_order = dict.fromkeys(
        file if file.startswith(libraries) else classes
        for file in package.files
        if file.startswith(f"{classes}/") or (file.startswith(libraries) and file.endswith((".jar", ".zip")))
    )
    if not os.path.isdir(package.path):
        return list(in_entry_order)
    # Only an unpacked archive's index is read. What it does not list goes first, by name.
    index = package.read_text_file(
        package.manifest.get("spring-boot-classpath-index", f"{root}/classpath.idx")
    )
    # A line is `- "BOOT-INF/lib/a.jar"`; early versions gave the jar's name alone.
    listed = (line.strip('- "') for line in index.decode(errors="replace").splitlines())
    places = {name if "/" in name else f"{root}/lib/{name}": place for place, name in enumerate(listed)}
    return sorted(in_entry_order, key=lambda file: (places.get(file, -1), file.split("/")))

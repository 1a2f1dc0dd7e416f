"""Open an APK of 16 DEX files and list its classes, as a whole process."""

from benchmarks.harness import Bench, goal, require_equal, table
from support.dex import large_app

OURS = """
from classloader.android import parse
names = [item.name for file in parse(sys.argv[1]) for item in file.classes]
"""

ENTRIES = """
import re, zipfile
apk = zipfile.ZipFile(sys.argv[1])
files = (apk.read(name) for name in apk.namelist() if re.fullmatch(r"classes\\d*\\.dex", name))
"""

LIEF = """
import lief, tempfile
lief.logging.disable()
names = []
for data in files:
    with tempfile.NamedTemporaryFile(buffering=0) as copy:  # It takes a path, or a list of ints.
        copy.write(data)
        file = lief.DEX.parse(copy.name)
    names += [item.fullname for item in file.classes if item.index < file.header.nb_classes]
"""

DEXLLM = """
import dexllm
names = dexllm.DexKit(sys.argv[1]).list_classes()
"""

ANDROGUARD = """
from loguru import logger
logger.remove()
from androguard.core.dex import DEX
names = [name for data in files for name in DEX(data).get_classes_names()]
"""


def run(bench: Bench) -> None:
    apk = large_app()
    program = "import sys\n{}\nprint('{{\"classes\": %d}}' % len(set(names)))".format
    results = bench.compare(
        {
            "classloader": bench.python(program(OURS), apk),
            "LIEF": bench.peer(program(ENTRIES + LIEF), apk),
            "dexllm": bench.peer(program(DEXLLM), apk),
            "androguard": bench.peer(program(ENTRIES + ANDROGUARD), apk),
        }
    )
    table(results, {"Time": "{wall:.3f} s", "Memory": "{memory:.0f} MB", "Classes": "{classes:,.0f}"})
    require_equal(results, "classes")
    ours = results["classloader"]
    goal("LIEF's time over ours", results["LIEF"]["wall"] / ours["wall"], at_least=6)
    goal("Our memory over LIEF's", ours["memory"] / results["LIEF"]["memory"], at_most=0.5)
    goal("dexllm's time over ours", results["dexllm"]["wall"] / ours["wall"], at_least=1)

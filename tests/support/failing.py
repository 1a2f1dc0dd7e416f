"""Fails the allocations of a job one after another, in a child process that has failing.c preloaded."""

import contextlib
import ctypes
import gc
import os
import pickle
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import classloader as cl
from support.cache import ROOT

CORE = ["_core.", "libzip.", "libdeflate.", "libz."]
INTERPRETER = ["", "libpython"]
FRAMES = 8


class Shim:
    def __init__(self):
        self.library = ctypes.CDLL(None)
        self.library.backtrace_symbols.restype = ctypes.POINTER(ctypes.c_char_p)
        self.countdown = ctypes.c_long.in_dll(self.library, "countdown")

    def held(self):
        """Blocks, mapped pages and open files."""
        gc.collect()
        counts = [ctypes.c_long.in_dll(self.library, name).value for name in ("live_blocks", "live_pages")]
        return *counts, len(os.listdir("/proc/self/fd"))

    def failed_at(self):
        """The callers of the allocation that failed, as `library(+offset)`."""
        stack = (ctypes.c_void_p * FRAMES).in_dll(self.library, "failed_stack")
        lines = self.library.backtrace_symbols(stack, FRAMES)[:FRAMES]
        return " ".join(os.path.basename(line.split()[0].decode()) for line in lines)


@dataclass
class Trial:
    job: Callable  # It is given a new VM, then the arguments.
    arguments: tuple
    java_home: Path
    callers: int  # Unless it is 0, only the first allocation from each sequence of this many callers fails.
    python: bool  # Fails CPython's allocations, instead of those of the core and its libraries.
    recovers: bool  # The job must succeed when it is tried again on the same VM.

    def fail_each(self, work):
        """The job's answer when nothing fails, and a count of each outcome when something does."""
        library = work / "failing.so"
        flags = ["-std=c23", "-O2", "-D_GNU_SOURCE", "-Wall", "-shared", "-fPIC", "-o", library]
        compiler = ["cc", *flags, Path(__file__).with_suffix(".c")]
        subprocess.run(compiler, check=True, env={"PATH": os.environ["PATH"]})
        environment = os.environ | {
            "LD_PRELOAD": f"{library} {os.environ.get('LD_PRELOAD', '')}",
            "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0",
            "PYTHONMALLOC": "malloc",
            "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests")]),
        }
        command = [sys.executable, "-X", "faulthandler", "-m", __name__]
        return pickle.loads(subprocess.check_output(command, input=pickle.dumps(self), env=environment))

    def attempt(self, countdown, number):
        """Whether the job came to that allocation, its answer, and its answer on the same VM afterwards."""
        answers, vm = [], None
        for setting in (number, 0):
            try:
                countdown.value = setting
                try:
                    vm = vm or cl.VM(java_home=self.java_home)
                    answer = self.job(vm, *self.arguments)
                finally:
                    left, countdown.value = countdown.value, 0
            except MemoryError, cl.OutOfMemoryError:
                answer = "MemoryError"
            except Exception as error:
                answer = repr(error)
            answers += [left <= 0, answer] if setting else [answer]
        with contextlib.suppress(AttributeError):
            vm.close()
        return answers

    def run(self):
        shim = Shim()
        ctypes.c_int.in_dll(shim.library, "context").value = self.callers
        expected, _ = self.attempt(shim.countdown, 0)
        assert sum(shim.library.watch(part.encode()) for part in (INTERPRETER if self.python else CORE))
        gc.freeze()
        counts = Counter()
        while True:
            before = shim.held()
            failed, first, second = self.attempt(shim.countdown, 1 if self.callers else counts.total() + 1)
            if not failed:
                return expected, counts
            after, place = shim.held(), shim.failed_at()
            # libzip 1.7 loses a block of its own when it cannot make the second layer of a source.
            leaked = after[place.startswith("libzip") :] != before[place.startswith("libzip") :]
            # CPython has other words for some of its own failures.
            if self.python and "_core" not in place and str(first).startswith(("TypeError", "RuntimeError")):
                first = "MemoryError"
            if first not in (expected, "MemoryError"):
                counts[f"gave {first}, at {place}"] += 1
            elif self.recovers and second != expected:
                counts[f"then gave {second}, at {place}"] += 1
            elif leaked:
                counts[f"held {after} after {before}, at {place}"] += 1
            else:
                counts["did without" if first == expected else "MemoryError"] += 1


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(pickle.load(sys.stdin.buffer).run()))

"""Runs a test in a child process with capped memory and CPU time."""

import functools
import importlib
import multiprocessing
import os
import resource
import sys
import traceback
import warnings

import classloader as cl

MEMORY, SECONDS = 1536 << 20, 10
# A sanitizer reserves terabytes, has larger frames, and is several times as slow.
SANITIZED = "san.so" in os.environ.get("LD_PRELOAD", "")


def _child(module, name, arguments, folder, failures):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS * (6 if SANITIZED else 1),) * 2)
    if SANITIZED:
        resource.setrlimit(resource.RLIMIT_STACK, (32 << 20, resource.getrlimit(resource.RLIMIT_STACK)[1]))
    else:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    os.chdir(folder)
    warnings.simplefilter("ignore", cl.ClassPathWarning)
    try:
        with cl.VM([]) as vm:
            getattr(importlib.import_module(module), name).__wrapped__(folder, **arguments)
            vm.app.loadClass("java.sql.Date").link()
    except BaseException:
        failures.send(traceback.format_exc()[-10_000:])
        sys.exit(1)


def capped(test):
    """The test starts in its `tmp_path`, with a current VM that must still work afterwards."""

    @functools.wraps(test)
    def run(tmp_path, **arguments):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([test.__module__])
        failures, sender = context.Pipe(duplex=False)
        child = context.Process(
            target=_child, args=(test.__module__, test.__name__, arguments, tmp_path, sender)
        )
        child.start()
        child.join()
        assert child.exitcode == 0, failures.recv() if failures.poll() else f"signal {-child.exitcode}"

    return run

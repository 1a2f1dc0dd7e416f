"""Builds the extension module. The rest of the packaging is in pyproject.toml."""

import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import PlatformError

LIBRARIES = ["libzip >= 1.7", "libdeflate", "zlib", "libcrypto >= 1.1.1"]
COMPILE_FLAGS = [
    "-std=c23",
    "-O2",
    "-fwrapv",
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    "-fvisibility=hidden",
    "-pthread",
    "-Wall",
    "-Wextra",
]
INSTALL_HELP = """\
classloader needs pkg-config and the development files of libzip, libdeflate, zlib and OpenSSL:
  Debian, Ubuntu: sudo apt install pkg-config libzip-dev libdeflate-dev libssl-dev zlib1g-dev
  Fedora:         sudo dnf install pkgconf {libzip,libdeflate,openssl,zlib}-devel"""


def pkg_config(option: str) -> list[str]:
    command = [os.environ.get("PKG_CONFIG", "pkg-config"), option, *LIBRARIES]
    try:
        return shlex.split(subprocess.check_output(command, text=True))
    except (OSError, subprocess.CalledProcessError) as error:
        raise PlatformError(f"{error}\n{INSTALL_HELP}") from error


def core_files(pattern: str) -> list[str]:
    return sorted(str(path) for path in Path("csrc").rglob(pattern))


class ParallelBuild(build_ext):  # type: ignore[misc]
    """Compiles on every core. Setuptools' own `--parallel` works on whole extensions, and there is one."""

    def build_extension(self, extension: Extension) -> None:
        extension.extra_compile_args = COMPILE_FLAGS + pkg_config("--cflags")
        extension.extra_link_args = ["-pthread", "-lm", *pkg_config("--libs")]
        compile_serially = self.compiler.compile

        def compile_in_parallel(sources: list[str], **options: Any) -> list[str]:
            with ThreadPoolExecutor(os.process_cpu_count()) as pool:
                return list(pool.map(lambda source: compile_serially([source], **options)[0], sources))

        self.compiler.compile = compile_in_parallel
        super().build_extension(extension)


setup(
    ext_modules=[
        Extension(
            "classloader._core",
            sources=core_files("*.c"),
            depends=core_files("*.h") + core_files("*.def") + core_files("*.inc"),
            include_dirs=["csrc"],
            define_macros=[("_GNU_SOURCE", "1")],
        )
    ],
    cmdclass={"build_ext": ParallelBuild},
)

#!/bin/sh
# Usage: install-python.sh [EXTRA...]
# Makes .venv, and installs there what the project and the named extras of pyproject.toml require.
# The project itself is built in place, not installed.
set -eu
cd "$(dirname "$0")/.."

[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv

.venv/bin/python - "$@" <<'END'
import subprocess, sys, tomllib

with open("pyproject.toml", "rb") as file:
    settings = tomllib.load(file)
requirements = settings["build-system"]["requires"] + settings["project"]["dependencies"]
for extra in sys.argv[1:]:
    requirements += settings["project"]["optional-dependencies"][extra]
pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
sys.exit(subprocess.call([*pip, "install", "--quiet", *requirements]))
END

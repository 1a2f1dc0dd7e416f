#!/bin/sh
# Usage: install-python.sh [EXTRA...]
# Makes .venv, and installs there what the project and the named extras of pyproject.toml require.
# The project itself is built in place, not installed.
set -eu
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}

if [ ! -x .venv/bin/python ]; then
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 15))' || {
        echo "classloader needs Python 3.15 or later. Install one, and name it: make PYTHON=python3.15" >&2
        exit 1
    }
    "$python" -m venv .venv
fi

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

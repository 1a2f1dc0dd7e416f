#!/bin/sh
# Usage: install-jdks.sh [FEATURE...]
# Installs from conda-forge, into .cache/jdks, each JDK that the tests cannot find (default: all that they use).
set -eu
cd "$(dirname "$0")/.."

missing=$(PYTHONPATH=tests "${PYTHON:-python3}" -m support.jdks "$@")
for feature in $missing; do
    if command -v micromamba >/dev/null; then
        echo "Installing JDK $feature into .cache/jdks/$feature"
        micromamba create --quiet --yes --prefix "$PWD/.cache/jdks/$feature" --channel conda-forge "openjdk=$feature"
    else
        echo "JDK $feature was not found, so its tests will skip." \
            "Set JAVA_HOME_$feature, or install micromamba and run this again." >&2
    fi
done

#!/bin/sh
# Installs the libraries that the benchmarks compare with into .cache/peers.
# They have an environment of their own because pytecode needs Python 3.12.
set -eu
cd "$(dirname "$0")/.."

if [ ! -x .cache/peers/bin/python ]; then
    for python in .venv/bin/python python3.12 python3.13 python3.14 ""; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null && break
    done
    if [ -n "$python" ]; then
        "$python" -m venv .cache/peers
    elif command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$PWD/.cache/peers" --channel conda-forge python=3.12 pip
    else
        echo "The benchmarks need Python 3.12 or later on PATH, or micromamba, to run pytecode." >&2
        exit 1
    fi
fi
.cache/peers/bin/python -m pip --disable-pip-version-check install --quiet --root-user-action=ignore \
    --requirement benchmarks/peers.txt

#!/bin/sh
# Installs the libraries that the benchmarks compare with into .cache/peers.
# They have an environment of their own because dexllm has no build for a Python after 3.13.
set -eu
cd "$(dirname "$0")/.."

if [ ! -x .cache/peers/bin/python ]; then
    command -v micromamba >/dev/null || {
        echo "The benchmarks need micromamba, or a Python 3.13 environment in .cache/peers." >&2
        exit 1
    }
    micromamba create --quiet --yes --prefix "$PWD/.cache/peers" --channel conda-forge python=3.13 pip
fi
.cache/peers/bin/python -m pip --disable-pip-version-check install --quiet --root-user-action=ignore \
    --requirement benchmarks/peers.txt

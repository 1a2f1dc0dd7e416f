#!/bin/sh
# Installs the system packages that are missing on Debian or Ubuntu. Elsewhere it lists them.
set -eu
python=${PYTHON:-python3}
missing=

# Usage: need PACKAGES COMMAND...   The packages are missing if the command fails.
need() {
    packages=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $packages"
}

need build-essential cc --version
need pkg-config pkg-config --version
need libzip-dev pkg-config --exists libzip
need libdeflate-dev pkg-config --exists libdeflate
need zlib1g-dev pkg-config --exists zlib
need libssl-dev pkg-config --exists libcrypto
need python3-venv "$python" -c 'import ensurepip'
need python3-dev "$python" -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")'
need default-jdk-headless javac -version
need maven command -v mvn
need dexdump command -v dexdump
need libsmali-java command -v smali
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "Install your system's equivalents of these Debian packages, then run this again:$missing" >&2
    exit 1
fi
echo "Installing$missing"
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $missing

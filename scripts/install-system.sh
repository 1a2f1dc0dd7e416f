#!/bin/sh
# Installs the system packages that are missing on Debian or Ubuntu. Elsewhere it lists them.
set -eu
missing=

"${PYTHON:-python3}" -c 'import sys; sys.exit(sys.version_info < (3, 15))' || {
    echo "classloader needs Python 3.15 or later. Install it, and name it: make PYTHON=python3.15" >&2
    exit 1
}
"${CC:-cc}" -std=c23 -fsyntax-only -x c /dev/null || {
    echo "classloader needs a C23 compiler, such as GCC 16. Install one, and name it: make CC=gcc-16" >&2
    exit 1
}

# Usage: need PACKAGES COMMAND...   The packages are missing if the command fails.
need() {
    packages=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $packages"
}

need pkg-config pkg-config --version
need libzip-dev pkg-config --exists libzip
need libdeflate-dev pkg-config --exists libdeflate
need zlib1g-dev pkg-config --exists zlib
need libssl-dev pkg-config --exists libcrypto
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

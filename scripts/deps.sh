#!/bin/sh
# Installs what building and testing need, and any further packages named, on Debian and its
# relatives. Elsewhere it lists them.
set -eu
building="gcc make python3 libjansson-dev libunwind-dev libdw-dev libhwloc-dev libomp-dev libopenmpi-dev openmpi-bin
    libmpich-dev mpich libpapi-dev"
testing="g++ gfortran clang bats jq libcmocka-dev python3-mpi4py locales time man-db pkg-config lammps hpcc chromium"
if ! command -v apt-get >/dev/null; then
    printf 'Install your system'\''s equivalents of these Debian packages.\nTo build (one MPI is enough):\n    %s\nTo test:\n    %s\n' \
        "$building" "$testing"
    exit 0
fi
missing=
for package in $building $testing "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q "ok installed" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0
as_root="env"
[ "$(id -u)" -eq 0 ] || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086 # a list of packages
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing

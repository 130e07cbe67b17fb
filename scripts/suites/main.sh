#!/usr/bin/env bash
# The unit tests, and the real binaries against MariaDB.
source scripts/lib.sh

build
run_ctest

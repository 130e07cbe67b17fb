#!/usr/bin/env bash
# The unit tests, and the integration tests marked `threads`, under ThreadSanitizer.
source scripts/lib.sh

build build-tsan -DDIMID_SANITIZE=thread
export PYTEST_ADDOPTS="-m threads ${PYTEST_ADDOPTS-}"
run_ctest

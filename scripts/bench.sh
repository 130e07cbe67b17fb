#!/usr/bin/env bash
# Times an optimised build beside its peers; see tests/bench.
source scripts/lib.sh

need_packages time libhiredis-dev
build
cd tests
exec "$PYTHON" -m bench "$@"

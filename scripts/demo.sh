#!/usr/bin/env bash
# Builds dimid, and runs the tour of examples/demo.sh in build/demo/.
source scripts/lib.sh

build
export PATH=$DIMID_BUILD/bin:$PATH
if [[ -d build/demo/sandbox/data ]]; then
    dimid-sandbox stop build/demo/sandbox
fi
rm -rf build/demo
examples/demo.sh build/demo
printf 'export PATH=%q:%s\n' "$DIMID_BUILD/bin" "\$PATH"

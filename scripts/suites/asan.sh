#!/usr/bin/env bash
# The main suite under AddressSanitizer, LeakSanitizer and UndefinedBehaviorSanitizer.
source scripts/lib.sh

build build-asan -DDIMID_SANITIZE=address,undefined
run_ctest

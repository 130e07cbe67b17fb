#!/usr/bin/env bash
# Runs each libFuzzer target from its seeds: briefly and repeatably, or for $DIMID_FUZZ_SECONDS.
source scripts/lib.sh

need_packages clang libclang-rt-dev
configure build-fuzz -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
    -DDIMID_SANITIZE=address,undefined -DDIMID_FUZZ=ON
heading "Building in build-fuzz/"
quietly cmake --build build-fuzz --target fuzzers

limits=(-seed=1 -runs=100000 -max_total_time=8)
[[ -z ${DIMID_FUZZ_SECONDS-} ]] || limits=(-max_total_time="$DIMID_FUZZ_SECONDS")

for source in tests/fuzz/fuzz_${DIMID_FUZZ_TARGET:-*}.c; do
    name=$(basename "$source" .c)
    work=build-fuzz/runs/$name
    rm -rf "$work/corpus"
    mkdir -p "$work/corpus"
    seeds=tests/fuzz/seeds/${name#fuzz_}
    [[ ! -d $seeds ]] || cp -rL "$seeds/." "$work/corpus"
    "build-fuzz/tests/fuzz/$name" "${limits[@]}" -timeout=10 -artifact_prefix="$work/" \
        "$work/corpus" >"$work/log" 2>&1 || { tail -n 80 "$work/log" && die "$name failed"; }
    echo "$name: $(tail -n 1 "$work/log")"
done

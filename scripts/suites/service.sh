#!/usr/bin/env bash
# The daemon's metrics under promtool, and its reactions that take seconds.
source scripts/lib.sh

# The package is unpacked and not installed, as installing it would start a server.
unpack_promtool() {
    local package=promtool
    apt_get -qq update
    apt-cache show promtool >/dev/null 2>&1 || package=prometheus
    mkdir -p "$1" && cd "$1" && apt-get download "$package" && dpkg-deb -x ./*.deb .
}

build
DIMID_PROMTOOL=$(fetch_once promtool 1 unpack_promtool "$CACHE/promtool")/usr/bin/promtool
export DIMID_PROMTOOL
run_pytest tests/service

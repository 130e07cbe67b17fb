#!/usr/bin/env bash
# Builds the last commit from a fresh clone, and tries the .deb and `cmake --install`.
source scripts/lib.sh

need_base_packages
need_packages dpkg-dev file git groff-base man-db systemd
run_pytest tests/package

#!/usr/bin/env bash
# The HBase source against a real single-process HBase and its REST gateway.
source scripts/lib.sh

DIMID_HBASE_JARS=$(maven_jars hbase tests/hbase/pom.xml)
export DIMID_HBASE_JARS
build build -DDIMID_HBASE=ON
run_pytest tests/hbase

#!/usr/bin/env bash
# The OutputFormat and Streaming, on Hadoop's local job runner and on a mini cluster.
source scripts/lib.sh

need_packages iproute2
DIMID_HADOOP_JARS=$(maven_jars hadoop tests/hadoop/pom.xml)
export DIMID_HADOOP_JARS
quietly mvn -B -f client/hadoop package
build

# YARN listens on every interface whatever it is told, so the suite gets a network of its own that
# has only loopback.
isolated=(unshare --net --uts)
((EUID == 0)) || isolated+=(--map-current-user --keep-caps)
export PYTHON
export -f run_pytest
PATH=$PATH:/usr/sbin "${isolated[@]}" bash -c \
    'hostname localhost && ip link set lo up && run_pytest tests/hadoop'

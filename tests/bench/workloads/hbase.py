"""The users job on a real HBase, beside other clients of the same gateway."""

from __future__ import annotations

import json
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench import Bench, Sample, Side, peers, run, workload
from harness import ROOT
from harness.hbase import Cells, HBase

DAY = "2026-01-01"
START, END = 1_767_225_600_000, 1_767_312_000_000
WARM_UP_RUNS = 3  # until Java has compiled the gateway


def events(count: int) -> Iterator[tuple[str, Cells]]:
    chance = random.Random(1)
    for number in range(count):
        time = START + (END - START) * number // count
        yield (
            f"{time}_{number}",
            {
                "s_time": str(time),
                "en": "e_l" if chance.random() < 0.02 else "e_pv",
                "pl": chance.choice(["website", "android", "ios"]),
                "u_ud": f"{chance.randrange(count // 10 + 1):032x}",
                "browser": chance.choice(["Chrome", "Safari", "Firefox"]),
                "browser_v": f"{chance.randrange(90, 120)}.0",
            },
        )


def start_hbase(bench: Bench) -> HBase:
    fetch = ["bash", "-c", "source scripts/lib.sh; maven_jars hbase tests/hbase/pom.xml"]
    jars = subprocess.check_output(fetch, cwd=ROOT, text=True).strip()
    server = HBase(bench.folder(), Path(jars))
    bench.cleanup.callback(server.close)
    server.wait()
    return server


@workload("hbase")
def hbase(bench: Bench) -> None:
    """The users job on HBase, beside a plain Python client and the gateway's limit"""
    server = start_hbase(bench)
    count = bench.size(300_000)
    server.create("event_logs", "info")
    server.put("event_logs", "info", events(count))
    w = bench.warehouse()
    printed: dict[str, object] = {}

    def scan(mode: str) -> Sample:
        sample = run(
            [sys.executable, peers.DRIVERS / "hbase_scan.py", mode, server.port, START, END]
        )
        printed[mode] = json.loads(sample.output.splitlines()[0])
        return sample.self_timed()

    def published() -> object:
        rows = w.sql(
            "SELECT platform_name, active_users FROM stats_user"
            " JOIN dimension_platform p ON p.id = platform_dimension_id"
        )
        return {row[0]: row[1] for row in rows if row[0] != "all"}

    address = server.address("event_logs", "info")
    sides = [
        Side("dimid", lambda: bench.dimid(w, "run", "users", "-d", DAY, address), result=published),
        Side("Python, JSON", lambda: scan("count"), result=lambda: printed["count"]),
        Side("the gateway alone", lambda: scan("drain")),
    ]
    for side in sides * WARM_UP_RUNS:
        side.run()
    dimid, python, gateway = bench.compare(count, *sides)
    title = f"`users` job on HBase, {count:,} events"
    bench.table.faster(title, dimid, python, target=2)
    bench.table.within(title, dimid, gateway)

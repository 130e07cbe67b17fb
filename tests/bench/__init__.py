"""The benchmarks that `./dev bench` runs. Each module of workloads/ registers its own:

    @workload("load")
    def load(bench: Bench) -> None:
        '''One line for --help.'''
        w = bench.warehouse()
        rows = bench.size(1_000_000)
        ours, theirs = bench.compare(
            rows,
            Side("dimid", lambda: bench.dimid(w, "load", ...), prepare=empty, result=checksum),
            Side("a peer", lambda: run([...]), prepare=empty, result=checksum),
        )
        bench.table.faster("Load 1M rows", ours, theirs, target=3)

Programs that a workload runs live in drivers/, and peers.py installs what they need.
"""

from bench.context import Bench, workload
from bench.measure import BenchError, Figure, Sample, Side, run

__all__ = ["Bench", "BenchError", "Figure", "Sample", "Side", "run", "workload"]

"""What a workload is given: servers, sizes, cached data and the table of results."""

from __future__ import annotations

import os
import platform
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bench import measure
from bench.measure import Figure, Sample, Side
from bench.peers import CACHE
from bench.table import Table
from harness import BIN, Database, Warehouse


class Bench:
    def __init__(self, runs: int, scale: float) -> None:
        self.runs = runs
        self.scale = scale
        self.table = Table()
        self.cleanup = ExitStack()  # unwound after each workload
        self._servers = ExitStack()
        self._inputs: set[Path] = set()  # of the current workload

    def close(self) -> None:
        with self._servers:
            self.cleanup.close()

    def conditions(self) -> str:
        """What a reader of the table needs to know."""
        facts = [f"Median of {self.runs} at scale {self.scale:g}"]
        facts.append(f"{len(os.sched_getaffinity(0))} cores ({platform.machine()})")
        if "database" in vars(self):
            facts.append(f"server {self.database.sql('SELECT VERSION()')[0][0]}")
        return f"{'; '.join(facts)}."

    def size(self, full: int) -> int:
        """`full` under --scale."""
        return max(1, round(full * self.scale))

    def folder(self, until: ExitStack | None = None) -> Path:
        """A new folder on disk, which /tmp may not be."""
        made = tempfile.TemporaryDirectory(prefix="dimid-bench-", dir="/var/tmp")
        return Path((until or self.cleanup).enter_context(made))

    @cached_property
    def database(self) -> Database:
        """The server that all workloads share, at its default durability."""
        server = Database(self.folder(self._servers), "--buffer-pool", "2G")
        self._servers.callback(server.kill)
        return server

    def warehouse(self) -> Warehouse:
        """A new warehouse after `dimid init`, with its daemon running."""
        made = Warehouse(self.database, self.folder())
        self.cleanup.callback(made.close)
        made.dimid("init")
        _ = made.daemon
        return made

    def dimid(self, warehouse: Warehouse, *args: str | int | Path) -> Sample:
        """Times one dimid command, from its start to its exit."""
        return measure.run([BIN / "dimid", *args], env=warehouse.environment)

    def data(self, name: str, generate: Callable[[Path], object]) -> Path:
        """A file that is generated once and kept. Put its size and version in `name`."""
        path = CACHE / "bench" / "data" / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".{os.getpid()}.{name}")
            generate(draft)
            draft.rename(path)
        self._inputs.add(path)
        self.cleanup.callback(self._inputs.discard, path)
        return path

    def compare(self, items: int, *sides: Side, runs: int | None = None) -> list[Figure]:
        """Runs each side on `items` rows, keys or requests; see measure.compare."""
        return measure.compare(sides, items, runs or self.runs, self._settle)

    def _settle(self) -> None:
        if "database" in vars(self):
            measure.wait_for_idle(self.database.pid)
        measure.read_into_cache(self._inputs)


@dataclass(frozen=True)
class Workload:
    run: Callable[[Bench], None]
    by_default: bool


WORKLOADS: dict[str, Workload] = {}


def workload(
    name: str, by_default: bool = True
) -> Callable[[Callable[[Bench], None]], Callable[[Bench], None]]:
    """Registers a function. One that takes minutes runs only when it is named."""

    def register(function: Callable[[Bench], None]) -> Callable[[Bench], None]:
        WORKLOADS[name] = Workload(function, by_default)
        return function

    return register

"""Each mode and format beside an upsert of TSV, at three sizes."""

from __future__ import annotations

import itertools
import subprocess
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bench import Bench, Figure, workload
from bench.facts import FIELDS, MEASURES, Target, fact_file, fact_target
from bench.table import MIB

DEFAULT_MEMORY_MIB = 256
JSON_LINE = (
    '{"platform_name":"%s","date":"%s","browser_name":"%s","browser_version":"%s",'
    '"active_users":%s,"new_install_users":%s,"total_install_users":%s}\n'
)


def rewritten(bench: Bench, file: Path, suffix: str, skip: int, rule: Callable[[str], str]) -> Path:
    def generate(path: Path) -> None:
        with file.open() as source, path.open("w") as out:
            out.writelines(map(rule, itertools.islice(source, skip, None)))

    return bench.data(file.stem + suffix, generate)


def compressed(bench: Bench, file: Path, suffix: str, program: str) -> Path:
    def generate(path: Path) -> None:
        with path.open("wb") as out:
            subprocess.run([program, "-3", "-c", file], stdout=out, check=True)

    return bench.data(file.name + suffix, generate)


def formats(bench: Bench, file: Path) -> dict[str, list[str | Path]]:
    hive = rewritten(bench, file, ".hive", 1, lambda line: line.replace("\t", "\x01"))
    return {
        "CSV": [rewritten(bench, file, ".csv", 0, lambda line: line.replace("\t", ","))],
        "Hive text": ["--format", "hive", "--columns", ",".join(FIELDS), hive],
        "JSON Lines": [
            rewritten(bench, file, ".jsonl", 1, lambda line: JSON_LINE % tuple(line.split()))
        ],
        "gzip": [compressed(bench, file, ".gz", "gzip")],
        "zstd": [compressed(bench, file, ".zst", "zstd")],
    }


def onto_stored_rows(target: Target, rows: int, file: Path, runs: int | None) -> list[Figure]:
    """The table must be full. Every run changes each of its rows."""

    def zero() -> None:
        target.warehouse.sql(f"UPDATE {target.table} SET {', '.join(f'{c} = 0' for c in MEASURES)}")

    sides = (
        target.dimid("upsert onto stored rows", file),
        target.dimid("update", "--mode", "update", file),
    )
    return target.bench.compare(rows, *(replace(side, prepare=zero) for side in sides), runs=runs)


def matrix(bench: Bench, rows: int, runs: int | None = None) -> list[Figure]:
    """Shows every figure, and gives them with the upsert's first."""
    file = fact_file(bench, rows)
    target = fact_target(bench, file)
    numbers = itertools.count()
    add = ("--add", ",".join(MEASURES), file)
    modes = [
        target.dimid("insert", "--mode", "insert", file),
        replace(target.dimid("add"), run=lambda: target.load("--id", f"{next(numbers)}", *add)),
        target.dimid(
            "keep, min and max",
            "--keep",
            MEASURES[0],
            "--min",
            MEASURES[1],
            "--max",
            MEASURES[2],
            file,
        ),
    ]
    inputs = [target.dimid(name, *args) for name, args in formats(bench, file).items()]
    upsert, *others = bench.compare(
        rows, target.dimid("upsert of TSV", file), *modes, *inputs, runs=runs
    )
    for number, figure in enumerate(others):
        bound = 2 if number < len(modes) else None
        bench.table.within(f"{rows:,} rows: {figure.name}", figure, upsert, bound)
    stored, update = onto_stored_rows(target, rows, file, runs)
    bench.table.within(f"{rows:,} rows: update", update, stored, 2)
    return [upsert, *others, stored, update]


def show_memory(bench: Bench, figures: list[Figure]) -> None:
    peak = max(figure.memory or 0 for figure in figures) / MIB
    bench.table.at_most(f"{figures[0].items:,} rows: peak memory", peak, DEFAULT_MEMORY_MIB, "MiB")


@workload("load-tiny")
def load_tiny(bench: Bench) -> None:
    """Each mode and format at 1,000 rows, from start to exit"""
    slowest = max(figure.seconds for figure in matrix(bench, 1000, runs=3 * bench.runs))
    bench.table.at_most("1,000 rows: the slowest of these", 1000 * slowest, 100, "ms")


@workload("load-modes")
def load_modes(bench: Bench) -> None:
    """Each mode and format at 1M rows"""
    show_memory(bench, matrix(bench, bench.size(1_000_000)))


@workload("load-10m", by_default=False)
def load_10m(bench: Bench) -> None:
    """Each mode and format at 10M rows, once, and the growth from 1M"""
    rows = bench.size(1_000_000)
    file = fact_file(bench, rows)
    [small] = bench.compare(rows, fact_target(bench, file).dimid(f"{rows:,} rows", file))
    figures = matrix(bench, 10 * rows, runs=1)
    bench.table.within(f"{10 * rows:,} rows: time for each row", figures[0], small, 1.3)
    show_memory(bench, figures)

"""Runs the sides of a comparison in turn, and checks that they agree."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[object]


class BenchError(Exception):
    """A side failed, or produced another result than the first side."""


@dataclass(frozen=True)
class Sample:
    """What one run cost."""

    seconds: float
    memory: int | None = None  # peak resident bytes of the largest process
    output: str = ""

    def self_timed(self) -> Sample:
        """For a program whose last line is its own seconds, which leave out its start."""
        return Sample(float(self.output.split()[-1]), self.memory, self.output)


@dataclass(frozen=True)
class Side:
    """One way to do a workload. Only `run` is timed.

    `result` describes what the first run produced. It must be equal for all sides that have one.
    """

    name: str
    run: Callable[[], Sample]
    prepare: Callable[[], object] | None = None
    result: Callable[[], object] | None = None


@dataclass(frozen=True)
class Figure:
    """A side's median time and highest memory."""

    name: str
    seconds: float
    memory: int | None
    items: int  # rows, keys or requests in one run

    @property
    def rate(self) -> float:
        return self.items / self.seconds


def run(
    *commands: Command, env: Mapping[str, str] | None = None, stdin: Path | None = None
) -> Sample:
    """Starts all `commands` at once, and times them until the last has ended."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        processes = []
        start = time.perf_counter()
        for number, command in enumerate(commands):
            # A child's own peak would start at the size of this process; time(1) is small.
            process = subprocess.Popen(
                ["time", "-f", "%M", "-o", f"{folder}/{number}.kib", *map(str, command)],
                stdin=stack.enter_context(open(stdin or os.devnull, "rb")),
                stdout=stack.enter_context(open(folder / f"{number}.out", "wb")),
                stderr=stack.enter_context(open(folder / f"{number}.err", "wb")),
                env={**os.environ, **(env or {})},
            )
            processes.append(stack.enter_context(process))
        codes = [process.wait() for process in processes]
        seconds = time.perf_counter() - start

        for number, code in enumerate(codes):
            if code != 0:
                errors = (folder / f"{number}.err").read_text(errors="replace")[-2000:]
                raise BenchError(f"{commands[number][0]} exited with {code}:\n{errors}")
        peak = max(int(path.read_text()) for path in folder.glob("*.kib"))
        output = (folder / "0.out").read_text(errors="replace")
    return Sample(seconds, peak * 1024, output)


def read_into_cache(paths: Iterable[Path]) -> None:
    """A host that reclaims idle memory would otherwise make some runs wait for the disk."""
    for path in paths:
        with path.open("rb", buffering=0) as file:
            while file.read(1 << 20):
                pass


def wait_for_idle(pid: int) -> None:
    """After a load the server purges and flushes, which would count against the next side."""

    def ticks() -> int:
        user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return int(user) + int(system)

    for _ in range(300):
        before = ticks()
        time.sleep(0.2)
        if ticks() - before <= 1:
            return


def compare(
    sides: Sequence[Side], items: int, runs: int, settle: Callable[[], object]
) -> list[Figure]:
    """Gives a figure for each side. They alternate, so that drift hits all alike."""
    samples: list[list[Sample]] = [[] for _ in sides]
    results: list[tuple[str, object]] = []
    for turn in range(runs):
        for side, taken in zip(sides, samples, strict=True):
            if side.prepare:
                side.prepare()
            settle()
            taken.append(side.run())
            print(f"  {side.name}: {taken[-1].seconds:.3f} s", file=sys.stderr)
            if side.result and turn == 0:
                results.append((side.name, side.result()))
                require_equal(results[0], results[-1])
    return [summarise(side.name, taken, items) for side, taken in zip(sides, samples, strict=True)]


def require_equal(first: tuple[str, object], other: tuple[str, object]) -> None:
    if first[1] != other[1]:
        raise BenchError(
            "the results differ:\n"
            + "\n".join(f"  {name}: {result!r:.300}" for name, result in (first, other))
        )


def summarise(name: str, samples: Sequence[Sample], items: int) -> Figure:
    peaks = [sample.memory for sample in samples if sample.memory is not None]
    seconds = statistics.median(sample.seconds for sample in samples)
    return Figure(name, seconds, max(peaks, default=None), items)

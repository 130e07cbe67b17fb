"""What an executor does. It travels with each task, so it imports nothing else of this package."""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow

PIECES = "kind string, bytes binary"
PIECE_SIZE = 1 << 20


class DimidError(Exception):
    """dimid failed on the driver. `status` is its exit code; 75 means try again later."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])


def _check(status: int, errors: bytes) -> None:
    if status != 0:
        message = errors.decode(errors="replace").strip()
        raise DimidError(message or f"dimid ended with status {status}", status)


def call(words: Sequence[str]) -> bytes:
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    _check(done.returncode, done.stderr)
    return done.stdout


@dataclass(frozen=True)
class Task:
    words: Sequence[str]
    header: bytes
    takes_rejects: bool
    job: tuple[str, str, bytes] | None  # what precedes its path, its name, and its text

    def prepare(
        self, dimid: Sequence[str], batches: Iterable[pyarrow.RecordBatch]
    ) -> Iterator[tuple[str, bytes]]:
        """Gives the part, the rejects and the summary in pieces, once dimid has succeeded."""
        with tempfile.TemporaryDirectory(prefix="dimid-") as name:
            folder = Path(name)
            self._pipe([*dimid, *self._arguments(folder)], batches, folder)
            summary = json.loads((folder / "summary").read_bytes())
            has_rejects = summary["rejected"]
            if has_rejects and not self.takes_rejects:
                raise DimidError("bad rows would be lost with the task: give rejects=FOLDER", 65)
            kinds = ["part"] if summary["outcome"] == "prepared" else []  # not in a dry run
            for kind in (*kinds, *(["rejects"] if has_rejects else []), "summary"):
                with (folder / kind).open("rb") as file:
                    while piece := file.read(PIECE_SIZE):
                        yield kind, piece

    def on_executor(
        self, dimid: Sequence[str], batches: Iterable[pyarrow.RecordBatch]
    ) -> Iterator[pyarrow.RecordBatch]:
        for kind, piece in self.prepare(dimid, batches):
            yield pyarrow.RecordBatch.from_pydict({"kind": [kind], "bytes": [piece]})

    def _arguments(self, folder: Path) -> list[str]:
        words = [*self.words, "--adapter", "--prepare", "--json", f"--output={folder / 'part'}"]
        if self.takes_rejects:
            words.append(f"--rejects={folder / 'rejects'}")
        if self.job:
            option, name, text = self.job
            path = folder / "job" / name
            path.parent.mkdir()
            path.write_bytes(text)
            words.append(f"{option}{path}")
        return words

    def _pipe(self, words: list[str], batches: Iterable[pyarrow.RecordBatch], folder: Path) -> None:
        with (folder / "summary").open("wb") as summary, (folder / "errors").open("wb") as errors:
            process = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=summary, stderr=errors)
        assert process.stdin
        try:
            for lines in self._input(batches):
                try:
                    process.stdin.write(lines)
                except BrokenPipeError:
                    break  # its exit status says why
            process.communicate()
        finally:
            process.kill()
            process.wait()
        _check(process.returncode, (folder / "errors").read_bytes())

    def _input(self, batches: Iterable[pyarrow.RecordBatch]) -> Iterator[bytes]:
        yield self.header
        for batch in batches:
            # Arrow keeps a column's values side by side; in a fresh copy they start at 0.
            lines = pyarrow.concat_arrays(batch.columns)
            yield lines.buffers()[2][: lines.total_values_length]

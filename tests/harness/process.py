"""Runs programs, and notices when one crashes or trips a sanitizer."""

import json
import os
import select
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("DIMID_BUILD", ROOT / "build")).resolve()
BIN = BUILD / "bin"

PATIENCE = 60.0
SANITIZER_EXIT = 97
CRASHES = {SANITIZER_EXIT} | {
    -number
    for number in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE)
}

T = TypeVar("T")


def wait_until(condition: Callable[[], T], what: str = "", timeout: float = PATIENCE) -> T:
    """Polls until `condition` gives something true, and gives that."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what or condition}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)
    return value


def has_ended(pid: int, timeout: float) -> bool:
    """Waits for any process, child or not, and wakes the moment it ends."""
    try:
        handle = os.pidfd_open(pid)
    except ProcessLookupError:
        return True
    poller = select.poll()
    poller.register(handle, select.POLLIN)
    ended = bool(poller.poll(timeout * 1000))
    os.close(handle)
    return ended


def sanitizer_environment(folder: Path) -> dict[str, str]:
    """Sends reports to files, which also catches those of a program's own children."""
    options = f"log_path='{folder}/sanitizer':exitcode={SANITIZER_EXIT}:print_stacktrace=1"
    names = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS")
    return {name: f"{os.environ.get(name, '')}:{options}" for name in names}


class ReservedPort:
    """A loopback port that only a server with SO_REUSEADDR can take; until then it refuses."""

    def __init__(self) -> None:
        self._socket = socket.socket()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._socket.bind(("127.0.0.1", 0))
        self.port: int = self._socket.getsockname()[1]

    def close(self) -> None:
        self._socket.close()


@dataclass
class Result:
    args: list[str]
    returncode: int
    output: bytes
    stderr: str

    @property
    def stdout(self) -> str:
        return self.output.decode(errors="surrogateescape")

    @property
    def lines(self) -> list[str]:
        return self.stdout.removesuffix("\n").split("\n") if self.output else []

    def json(self) -> Any:
        return json.loads(self.output)

    def json_lines(self) -> list[Any]:
        return [json.loads(line) for line in self.lines]


class Process(subprocess.Popen[bytes]):
    """A running program. Its output goes to files, so it never waits for a reader.

    `stdin` is text, bytes, or anything that Popen takes, such as subprocess.PIPE.
    """

    def __init__(
        self,
        args: Sequence[object],
        log: Path,
        environment: Mapping[str, str],
        stdin: Any = None,
        **options: Any,
    ) -> None:
        self.words = [os.fsdecode(a) if isinstance(a, bytes) else str(a) for a in args]
        self._out, self._err = log.with_suffix(".out"), log.with_suffix(".err")
        given = log.with_suffix(".in")
        text = stdin.encode() if isinstance(stdin, str) else stdin
        given.write_bytes(text if isinstance(text, bytes) else b"")
        with given.open("rb") as source, self._out.open("wb") as out, self._err.open("wb") as err:
            stream = source if text is None or isinstance(text, bytes) else text
            options = {"stdin": stream, "stdout": out, "stderr": err, **options}
            super().__init__(self.words, env=environment, **options)

    @property
    def log(self) -> str:
        """Standard error so far."""
        return self._err.read_text(errors="replace")

    def finish(self, check: bool | int = True, timeout: float = PATIENCE) -> Result:
        """Waits for the end. `check` is True for success, False for any exit, or an exit code."""
        if self.stdin:
            self.stdin.close()
        if self.poll() is None and not has_ended(self.pid, timeout):
            self.kill()
            raise TimeoutError(f"{self.words} still ran after {timeout} s\n{self.log}")
        result = Result(self.words, self.wait(), self._out.read_bytes(), self.log)
        expected = 0 if check is True else check
        if result.returncode in CRASHES or (check is not False and result.returncode != expected):
            raise AssertionError(f"{self.words} exited with {result.returncode}\n{result.stderr}")
        return result

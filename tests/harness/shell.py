"""One client of the shared library, in a process that takes commands."""

import subprocess
from pathlib import Path

from harness.process import BIN
from harness.warehouse import Warehouse


class Shell:
    """tests/programs/client_shell.c lists the commands."""

    def __init__(self, warehouse: Warehouse, config: Path | None = None) -> None:
        self.process = warehouse.launch(
            BIN / "client_shell",
            env={"DIMID_CONFIG": str(config or warehouse.config)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def send(self, *words: object) -> None:
        assert self.process.stdin
        self.process.stdin.write("\t".join(map(str, words)).encode() + b"\n")
        self.process.stdin.flush()

    def receive(self) -> str:
        assert self.process.stdout
        line = self.process.stdout.readline()
        assert line, f"the client ended with {self.process.wait()}\n{self.process.log}"
        return str(line.decode().strip())

    def __call__(self, *words: object) -> str:
        self.send(*words)
        return self.receive()

    def __enter__(self) -> "Shell":
        return self

    def __exit__(self, *failure: object) -> None:
        if failure[0] is None:
            self.process.finish()

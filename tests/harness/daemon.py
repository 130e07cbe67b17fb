"""A dimidd process on a port of its own, which it keeps across restarts."""

import signal
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness.process import BIN, Process, wait_until


class Daemon:
    def __init__(self, launch: Callable[..., Process], config: Path, port: int) -> None:
        self._launch = launch
        self.config = config
        self.port = port
        self.address = f"127.0.0.1:{port}"
        self.process: Process

    def start(self, **options: Any) -> "Daemon":
        """Returns once it listens. `options` are those of Warehouse.launch."""
        self.process = self._launch(BIN / "dimidd", "--config", self.config, **options)
        wait_until(self._listens, "dimidd to listen")
        return self

    def _listens(self) -> bool:
        if self.process.poll() is not None:
            raise AssertionError(f"dimidd exited with {self.process.returncode}\n{self.log}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @property
    def pid(self) -> int:
        return self.process.pid

    @property
    def log(self) -> str:
        return self.process.log

    def signal(self, number: int) -> None:
        self.process.send_signal(number)

    def stop(self) -> None:
        """Fails unless it ends cleanly, which is when LeakSanitizer looks."""
        # In this order: a late SIGCONT would cancel the stop that LeakSanitizer waits for.
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        self.process.finish()

    def kill(self) -> None:
        self.process.kill()
        self.process.finish(check=False)

    def restart(self) -> None:
        if self.process.poll() is None:
            self.stop()
        self.start()

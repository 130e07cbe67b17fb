"""A standalone Spark cluster on loopback."""

import os
import sys
from contextlib import closing
from pathlib import Path

from harness.process import Process, ReservedPort, wait_until

# Spark runs a speculative attempt only on another host, so each worker has an address of its own.
WORKERS = ("127.0.0.2", "127.0.0.3")


class SparkCluster:
    """Applications that start in `environment` get one single-core executor on each worker."""

    def __init__(self, folder: Path, settings: dict[str, str]) -> None:
        self._folder = folder
        self._processes: list[Process] = []
        self.environment = {
            "SPARK_CONF_DIR": str(folder),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_DIRS": str(folder),
            "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "PYSPARK_PYTHON": sys.executable,
        }
        with closing(ReservedPort()) as reserved:
            url = f"spark://127.0.0.1:{reserved.port}"
            defaults = {"spark.master": url, "spark.cores.max": "2", "spark.ui.enabled": "false"}
            lines = (f"{name} {value}\n" for name, value in {**defaults, **settings}.items())
            (folder / "spark-defaults.conf").write_text("".join(lines))
            master = self._start("master.Master", "127.0.0.1", "--port", str(reserved.port))
            wait_until(lambda: "ALIVE" in master.log or master.poll(), "the master", 300)
        assert master.poll() is None, master.log
        for host in WORKERS:
            work = ("--work-dir", str(folder / host), "--cores", "3", "--memory", "3g")
            self._start("worker.Worker", host, *work, url)

    def _start(self, main: str, host: str, *arguments: str) -> Process:
        launcher = Path(sys.executable).with_name("spark-class")
        command = [launcher, f"org.apache.spark.deploy.{main}", "--host", host, "--webui-port", 0]
        environment = {**os.environ, **self.environment, "SPARK_LOCAL_IP": host}
        log = self._folder / f"log-{len(self._processes)}"
        self._processes.append(Process([*command, *arguments], log, environment))
        return self._processes[-1]

    def stop(self) -> None:
        """A worker ends its executors."""
        for process in self._processes:
            process.terminate()
        for process in self._processes:
            process.wait()

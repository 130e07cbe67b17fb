"""A database server, run through dimid-sandbox. $DIMID_MYSQLD chooses another than MariaDB."""

import configparser
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pymysql
from pymysql.constants import CLIENT

from harness.process import PATIENCE, ROOT, has_ended, wait_until

Row = tuple[Any, ...]


def run_sql(connection: pymysql.Connection, statements: str, *values: object) -> list[Row]:
    """Gives the rows of the last statement. `values` stand in for each %s."""
    with connection.cursor() as cursor:
        cursor.execute(statements, values or None)
        rows = list(cursor.fetchall())
        while cursor.nextset():
            rows = list(cursor.fetchall())
        return rows


class Database:
    host = "127.0.0.1"

    def __init__(self, folder: Path, *options: str) -> None:
        """Creates and starts the server; `options` are those of dimid-sandbox."""
        self.folder = folder
        server = os.environ.get("DIMID_MYSQLD")
        self._sandbox("start", *options, *(["--mysqld", server] if server else []))
        settings = configparser.ConfigParser()
        settings.read(folder / "client.cnf")
        self.port = int(settings["client"]["port"])
        self.user = settings["client"]["user"]
        self.password = settings["client"]["password"]
        self.is_mariadb = "MariaDB" in self.sql("SELECT VERSION()")[0][0]
        self._disturbed = False
        self._globals: dict[str, object] = {}

    def _sandbox(self, command: str, *options: str) -> None:
        arguments = [str(ROOT / "deploy/dimid-sandbox"), command, str(self.folder), "database"]
        subprocess.run([*arguments, *options], check=True, stdout=subprocess.DEVNULL)

    def connect(self, database: str | None = None) -> pymysql.Connection:
        """A new connection with every privilege, in UTC and with autocommit on."""
        return pymysql.connect(
            host=self.host,
            port=self.port,
            user=self.user,
            password=self.password,
            database=database,
            charset="utf8mb4",
            autocommit=True,
            client_flag=CLIENT.MULTI_STATEMENTS,
            init_command="SET time_zone = '+00:00'",
        )

    def sql(self, statements: str, *values: object) -> list[Row]:
        with self.connect() as connection:
            return run_sql(connection, statements, *values)

    def set_global(self, **variables: object) -> None:
        """Changes server variables until `recover`, which follows each test."""
        for name, value in variables.items():
            self._globals.setdefault(name, self.sql(f"SELECT @@GLOBAL.{name}")[0][0])
            self.sql(f"SET GLOBAL {name} = %s", value)

    @property
    def pid(self) -> int:
        return int((self.folder / "database.pid").read_text())

    def start(self) -> None:
        self._sandbox("start")

    def stop(self) -> None:
        self._disturbed = True
        self._sandbox("stop")

    def kill(self) -> None:
        self._disturbed = True
        os.kill(self.pid, signal.SIGKILL)
        assert has_ended(self.pid, PATIENCE)

    def restart(self) -> None:
        self._sandbox("restart")

    def freeze(self) -> None:
        self._disturbed = True
        os.kill(self.pid, signal.SIGSTOP)
        wait_until(self._has_stopped, "the server to stop")

    def _has_stopped(self) -> bool:
        """Threads go on for a moment after the signal is sent."""
        try:
            stats = [path.read_text() for path in Path(f"/proc/{self.pid}/task").glob("*/stat")]
        except OSError:  # one has just ended
            return False
        return all(stat.rpartition(")")[2].split()[0] == "T" for stat in stats)

    def thaw(self) -> None:
        os.kill(self.pid, signal.SIGCONT)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        self.freeze()
        try:
            yield
        finally:
            self.thaw()

    def recover(self) -> None:
        """Undoes whatever a test did to the server."""
        if self._disturbed:
            self.start()
            self.thaw()
            self._disturbed = False
        while self._globals:
            name, value = self._globals.popitem()
            self.sql(f"SET GLOBAL {name} = %s", value)

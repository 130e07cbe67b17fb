"""Real servers for tests and benchmarks; docs/development.md shows how to use them."""

from harness.daemon import Daemon
from harness.database import Database
from harness.process import BIN, BUILD, ROOT, Process, ReservedPort, Result, wait_until
from harness.proxy import Proxy
from harness.warehouse import Warehouse

__all__ = [
    "BIN",
    "BUILD",
    "ROOT",
    "Daemon",
    "Database",
    "Process",
    "Proxy",
    "ReservedPort",
    "Result",
    "Warehouse",
    "wait_until",
]

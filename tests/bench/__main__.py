"""Measures dimid beside its peers, and prints each ratio beside its target."""

from __future__ import annotations

import argparse
import importlib
import os
import pkgutil
import signal
import sys
import time
import traceback
from contextlib import closing

from bench import peers, workloads
from bench.context import WORKLOADS, Bench


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(
        f"  {name:<18}{'' if each.by_default else '(when named) '}{each.run.__doc__}"
        for name, each in WORKLOADS.items()
    )
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog=f"workloads:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help="see below, or `all`")
    parser.add_argument("--runs", type=int, default=3, help="take the median of these; default: 3")
    parser.add_argument("--scale", type=float, default=1, help="such as 0.01, for a quick run")
    parser.add_argument("--mysql", action="store_true", help="run MySQL 8.4, not MariaDB")
    arguments = parser.parse_args()
    if arguments.runs < 1 or arguments.scale <= 0:
        parser.error("--runs and --scale must be positive")
    if arguments.names in ([], ["all"]):
        arguments.names = [n for n, each in WORKLOADS.items() if each.by_default or arguments.names]
    for name in set(arguments.names) - set(WORKLOADS):
        parser.error(f"no workload '{name}'; see --help")
    return arguments


def succeeds(name: str, bench: Bench) -> bool:
    """A workload that fails does not keep the others from running."""
    print(f"{name}:", file=sys.stderr)
    start = time.monotonic()
    try:
        with bench.cleanup:
            WORKLOADS[name].run(bench)
    except Exception:
        traceback.print_exc()
        return False
    print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)
    return True


def main() -> int:
    for module in pkgutil.iter_modules(workloads.__path__):
        importlib.import_module(f"{workloads.__name__}.{module.name}")
    arguments = parse_arguments()
    if arguments.mysql:
        os.environ["DIMID_MYSQLD"] = f"{peers.setup('mysql_env')}/bin/mysqld"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with closing(Bench(arguments.runs, arguments.scale)) as bench:
        failed = [name for name in arguments.names if not succeeds(name, bench)]
        print(f"\n{bench.conditions()}")
    for title in bench.table.missed:
        print(f"missed its target: {title}", file=sys.stderr)
    for name in failed:
        print(f"failed: {name}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

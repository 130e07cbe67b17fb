"""Runs SQL in DuckDB on all cores, and prints the seconds that the SQL itself took."""

import os
import sys
import time

import duckdb

connection = duckdb.connect(config={"threads": len(os.sched_getaffinity(0))})
connection.execute("SET enable_progress_bar = false")
start = time.perf_counter()
connection.execute(sys.argv[1])
print(time.perf_counter() - start)

"""Scans event_logs through the REST gateway, and prints a result and then its own seconds.

count PORT FROM TO   a plain client: reads JSON, and counts each platform's distinct users
drain PORT FROM TO   the gateway's limit: takes protobuf on all cores, and does not even parse it
"""

import http.client
import json
import os
import sys
import time
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

FIELDS = ["s_time", "en", "pl", "u_ud", "browser", "browser_v"]
ROWS_A_PAGE = 10_000  # whole rows, since each has every field


def text(value: object) -> str:
    return b64encode(str(value).encode()).decode()


def pages(port: int, start: int, end: int, accept: str) -> Iterator[bytes]:
    scanner = {
        "startRow": text(start),
        "endRow": text(end),
        "column": [text(f"info:{field}") for field in FIELDS],
        "batch": ROWS_A_PAGE * len(FIELDS),
        "caching": ROWS_A_PAGE,
    }
    link = http.client.HTTPConnection("127.0.0.1", port)
    headers = {"Content-Type": "application/json", "Accept": accept}
    link.request("PUT", "/event_logs/scanner", json.dumps(scanner), headers)
    with link.getresponse() as reply:
        path = urlsplit(reply.headers["Location"]).path
    while True:
        link.request("GET", path, headers=headers)
        if not (page := link.getresponse().read()):
            break
        yield page
    link.request("DELETE", path)
    link.getresponse()


def count(port: int, start: int, end: int) -> object:
    names = {text(f"info:{field}"): field for field in FIELDS}
    users = defaultdict(set)
    for page in pages(port, start, end, "application/json"):
        for row in json.loads(page)["Row"]:
            event = {names[cell["column"]]: b64decode(cell["$"]) for cell in row["Cell"]}
            users[event["pl"]].add(event["u_ud"])
    return {platform.decode(): len(found) for platform, found in users.items()}


def drain(port: int, start: int, end: int) -> object:
    cores = len(os.sched_getaffinity(0))

    def drain_part(part: int) -> int:
        first, last = (start + (end - start) * at // cores for at in (part, part + 1))
        return sum(map(len, pages(port, first, last, "application/x-protobuf")))

    with ThreadPoolExecutor(cores) as pool:
        return sum(pool.map(drain_part, range(cores)))


if __name__ == "__main__":
    began = time.perf_counter()
    result = {"count": count, "drain": drain}[sys.argv[1]](*map(int, sys.argv[2:]))
    print(json.dumps(result), time.perf_counter() - began, sep="\n")

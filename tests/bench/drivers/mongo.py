"""The same loads with pymongo's unordered bulk writes, and what the benchmark needs around them.

mongo.py URL upsert|append FILE | reset | checksum
"""

import datetime
import itertools
import sys
import time
import zlib
from collections.abc import Iterator
from typing import Any

import pymongo

BATCH = 5000


def documents(path: str) -> Iterator[dict[str, Any]]:
    moment = datetime.datetime.fromisoformat
    with open(path, encoding="utf-8") as lines:
        for line in lines:
            fields = line.rstrip("\n").split("\x01")
            yield {
                "order_id": int(fields[0]),
                "created_by": fields[7],
                "created_date": moment(fields[8]),
                "updated_by": fields[9],
                "updated_date": moment(fields[10]),
            }


def load(orders: Any, path: str, upserts: bool) -> None:
    start = time.perf_counter()
    if upserts:
        orders.create_index("order_id", unique=True)
    rest = documents(path)
    while batch := list(itertools.islice(rest, BATCH)):
        if upserts:
            writes = [
                pymongo.UpdateOne({"order_id": each.pop("order_id")}, {"$set": each}, upsert=True)
                for each in batch
            ]
            orders.bulk_write(writes, ordered=False)
        else:
            orders.insert_many(batch, ordered=False)
    print(time.perf_counter() - start)


def main(url: str, action: str, path: str = "") -> None:
    client: Any = pymongo.MongoClient(url, w="majority")
    database = client.get_default_database()
    if action == "reset":
        client.drop_database(database)
    elif action == "checksum":
        stored = database.orders.find({}, {"_id": False})
        print(sum(zlib.crc32(repr(sorted(each.items())).encode()) for each in stored))
    else:
        load(database.orders, path, action == "upsert")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Rows in Python, as `dimid load` takes them."""

from collections.abc import Iterable, Sequence
from typing import Any

from harness.warehouse import Warehouse

ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r", "\0": "\\0"})


def tsv(header: str, rows: Iterable[Sequence[object]]) -> str:
    """`header` is names with spaces between; None is NULL."""
    lines = [header.split(), *([spell(value) for value in row] for row in rows)]
    return "".join("\t".join(line) + "\n" for line in lines)


def spell(value: object) -> str:
    return "\\N" if value is None else str(value).translate(ESCAPES)


def load(w: Warehouse, table: str, text: str, *options: object, **more: Any) -> dict[str, Any]:
    """Loads `text` as the file in.tsv, and gives the summary."""
    w.write("in.tsv", text)
    result = w.dimid("load", table, "in.tsv", "--escapes=on", "--json", *options, **more)
    summary: dict[str, Any] = result.json()
    return summary


def refused(w: Warehouse, table: str, text: str, *options: object, code: int = 65) -> str:
    """The message of a load that must fail with this exit code."""
    w.write("in.tsv", text)
    return w.dimid("load", table, "in.tsv", "--escapes=on", *options, check=code).stderr


def counts(summary: dict[str, Any]) -> tuple[int, ...]:
    return tuple(summary[name] for name in ("read", "written", "merged", "rejected"))

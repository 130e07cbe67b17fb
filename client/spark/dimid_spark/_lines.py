"""Rows as lines of CSV. Spark's own expressions spell them, so no row becomes a Python object."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, functions, types


def header(names: Sequence[str]) -> bytes:
    return (",".join('"' + name.replace('"', '""') + '"' for name in names) + "\n").encode()


def as_lines(frame: DataFrame) -> DataFrame:
    """One column of bytes, each value a line with its end."""
    cells = [_cell(column(field.name), field.dataType) for field in frame.schema]
    line = functions.concat(functions.concat_ws(",", *cells), functions.lit("\n"))
    return frame.select(line.cast("binary").alias("line"))


def select_fields(frame: DataFrame, fields: Sequence[str]) -> DataFrame:
    """Those that the frame has, as columns or as dotted paths into structs."""
    found = []
    for field in fields:
        value = column(*([field] if field in frame.columns else field.split(".")))
        with suppress(AnalysisException):
            if frame.select(value).columns:
                found.append(value.alias(field))
    return frame.select(*found)


def column(*path: str) -> Column:
    """A dot within a name is part of it."""
    return functions.col(".".join("`" + name.replace("`", "``") + "`" for name in path))


def _cell(value: Column, kind: types.DataType) -> Column:
    if isinstance(kind, types.TimestampType):
        # With its offset an instant is the same whatever the session's zone.
        text = functions.date_format(value, "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX")
    elif isinstance(kind, types.BooleanType):
        text = value.cast("int").cast("string")
    elif isinstance(kind, types.NumericType | types.DateType):
        text = value.cast("string")
    elif isinstance(kind, types.StructType | types.ArrayType | types.MapType):
        text = _quoted(functions.to_json(value, {"ignoreNullFields": "false"}))
    else:
        text = _quoted(value.cast("string"))
    return functions.coalesce(text, functions.lit("\\N"))


def _quoted(text: Column) -> Column:
    quote = functions.lit('"')
    return functions.concat(quote, functions.replace(text, quote, functions.lit('""')), quote)

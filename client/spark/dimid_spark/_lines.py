"""Rows as lines of CSV. Spark's own expressions spell them, so no row becomes a Python object."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, functions, types

# By default, Spark's JSON drops NULL fields, cuts times to milliseconds and follows its session.
_JSON = {
    "ignoreNullFields": "false",
    "timeZone": "UTC",
    "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
}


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
        text = functions.concat(_in_utc(value).cast("string"), functions.lit("Z"))
    elif isinstance(kind, types.BooleanType):
        text = value.cast("int").cast("string")
    elif isinstance(kind, types.NumericType | types.DateType):
        text = value.cast("string")
    elif isinstance(kind, types.StructType | types.ArrayType | types.MapType):
        text = _quoted(functions.to_json(value, _JSON))
    else:
        text = _quoted(value.cast("string"))
    return functions.coalesce(text, functions.lit("\\N"))


def _in_utc(instant: Column) -> Column:
    """Not by way of the session's zone, whose offset may have seconds, as many had in 1900."""
    elapsed = functions.expr("INTERVAL '0.000001' SECOND") * functions.unix_micros(instant)
    return functions.expr("TIMESTAMP_NTZ '1970-01-01 00:00:00'") + elapsed


def _quoted(text: Column) -> Column:
    quote = functions.lit('"')
    return functions.concat(quote, functions.replace(text, quote, functions.lit('""')), quote)

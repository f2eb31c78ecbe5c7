"""Records from data frames, Arrow and dicts."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from docindex.errors import InputError
from docindex.formats.limits import BATCH_BYTES, BATCH_ROWS
from docindex.formats.records.rows import Record, Rows, name_columns, text_size, to_rows


def object_rows(data: Any) -> Iterator[Rows]:
    if hasattr(data, "iloc"):  # Not through Arrow, which refuses a column of mixed types.
        return _pandas_rows(data) if hasattr(data, "columns") else _series_rows(data)
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):
        data = data.collect()
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        import pyarrow as pa

        reader = pa.RecordBatchReader.from_stream(data)
        return arrow_rows(reader.schema, reader)
    if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
        raise InputError(f"expected a data frame, an Arrow table, dicts or texts, not {type(data).__name__}")
    return _numbered(map(_as_record, data), [])


def _pandas_rows(frame: Any) -> Iterator[Rows]:
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    names, repeated = name_columns(frame.columns)
    parts = (frame.iloc[start : start + BATCH_ROWS] for start in range(0, len(frame), BATCH_ROWS))
    rows = (row for part in parts for row in zip(*(column.tolist() for _, column in part.items()), strict=True))
    return _numbered((dict(zip(names, row, strict=True)) for row in rows), names, repeated)


def _series_rows(series: Any) -> Iterator[Rows]:
    if len(series) and isinstance(series.iloc[0], Mapping):
        return _numbered(map(_as_record, series), [])
    return _pandas_rows(series.to_frame("text"))


def arrow_rows(schema: Any, batches: Iterable[Any]) -> Iterator[Rows]:
    kept = [at for at, name in enumerate(schema.names) if not name.startswith("__index_level_")]  # pandas' row numbers.
    names, repeated = name_columns(schema.names[at] for at in kept)
    records = (record for batch in batches for record in _arrow_records(batch.select(kept), names))
    return _numbered(records, names, repeated)


def _arrow_records(batch: Any, names: list[str]) -> Iterator[Record]:
    step = rows_at_once(len(batch), batch.nbytes)
    for start in range(0, len(batch), step):
        columns = map(_arrow_values, batch.slice(start, step).columns, names)
        yield from [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _arrow_values(column: Any, name: str) -> list[Any]:
    if (wanted := _in_microseconds(column.type)) != column.type:
        column = column.cast(wanted, safe=False)
    try:
        return list(column.to_pylist(maps_as_pydicts="lossy") if "map<" in str(wanted) else column.to_pylist())
    except (OverflowError, ValueError) as error:
        raise InputError(f'a value in column "{name}" cannot be read ({error})') from None


def _in_microseconds(type_: Any) -> Any:
    """The type without nanoseconds, which Python's times lack and which Arrow gives only through pandas."""
    import pyarrow as pa

    if "[ns" not in str(type_):
        return type_
    if pa.types.is_timestamp(type_):
        return pa.timestamp("us", type_.tz)
    if pa.types.is_temporal(type_):
        return pa.time64("us") if pa.types.is_time(type_) else pa.duration("us")
    if pa.types.is_struct(type_):
        return pa.struct([field.with_type(_in_microseconds(field.type)) for field in type_])
    if pa.types.is_map(type_):
        return pa.map_(_in_microseconds(type_.key_type), _in_microseconds(type_.item_type))
    inner = _in_microseconds(type_.value_type)
    return inner if pa.types.is_dictionary(type_) else pa.large_list(inner)


def rows_at_once(count: int, size: int) -> int:
    return min(1 + BATCH_BYTES * count // max(size, 1), BATCH_ROWS)


def _numbered(
    records: Iterator[Record], names: list[str], repeated: dict[str, list[str]] | None = None
) -> Iterator[Rows]:
    sized = ((number, record, text_size(record.values())) for number, record in enumerate(records, 1))
    return to_rows(sized, columns=names, repeated=repeated or {})


def _as_record(value: object) -> Record:
    if isinstance(value, str):
        return {"text": str(value)}
    if not isinstance(value, Mapping):
        raise InputError(f"expected a dict or a text for each record, not {type(value).__name__}")
    return {str(name): item for name, item in value.items()}

"""Records from data frames, Arrow and dicts."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from docindex.errors import InputError
from docindex.formats.limits import BATCH_BYTES, BATCH_ROWS
from docindex.formats.records.rows import Record, Rows, text_size, to_rows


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
    names = list(map(str, frame.columns))
    parts = (frame.iloc[start : start + BATCH_ROWS] for start in range(0, len(frame), BATCH_ROWS))
    rows = (row for part in parts for row in zip(*(column.tolist() for _, column in part.items()), strict=True))
    return _numbered((dict(zip(names, row, strict=True)) for row in rows), names)


def _series_rows(series: Any) -> Iterator[Rows]:
    if len(series) and isinstance(series.iloc[0], Mapping):
        return _numbered(map(_as_record, series), [])
    return _pandas_rows(series.to_frame("text"))


def arrow_rows(schema: Any, batches: Iterable[Any]) -> Iterator[Rows]:
    names = [name for name in schema.names if not name.startswith("__index_level_")]  # pandas' row numbers.
    return _numbered((record for batch in batches for record in _arrow_records(batch.select(names))), names)


def _arrow_records(batch: Any) -> Iterator[Record]:
    step = rows_at_once(len(batch), batch.nbytes)
    return (record for start in range(0, len(batch), step) for record in batch.slice(start, step).to_pylist())


def rows_at_once(count: int, size: int) -> int:
    return min(1 + BATCH_BYTES * count // max(size, 1), BATCH_ROWS)


def _numbered(records: Iterator[Record], names: list[str]) -> Iterator[Rows]:
    return to_rows(
        ((number, record, text_size(record.values())) for number, record in enumerate(records, 1)), columns=names
    )


def _as_record(value: object) -> Record:
    if isinstance(value, str):
        return {"text": str(value)}
    if not isinstance(value, Mapping):
        raise InputError(f"expected a dict or a text for each record, not {type(value).__name__}")
    return {str(name): item for name, item in value.items()}

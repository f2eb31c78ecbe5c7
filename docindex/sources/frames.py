"""Records from Parquet, data frames, Arrow and dicts."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count, islice
from typing import IO, Any

from docindex.errors import InputError
from docindex.sources.limits import BATCH_BYTES, BATCH_ROWS
from docindex.sources.rows import Record, Rows

_PARQUET_ROWS = 1000


def object_rows(data: Any) -> Iterator[Rows]:
    if hasattr(data, "iloc") and hasattr(data, "columns"):  # Not through Arrow, which refuses a column of mixed types.
        return _pandas_rows(data)
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):
        data = data.collect()
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        import pyarrow as pa

        return _arrow_rows(pa.RecordBatchReader.from_stream(data))
    if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
        raise InputError(f"expected a data frame, an Arrow table or dicts, not {type(data).__name__}")
    return _numbered(map(_as_record, data), [])


def parquet_rows(stream: IO[bytes]) -> Iterator[Rows]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(stream, buffer_size=BATCH_BYTES, pre_buffer=False)
        yield from _arrow_rows(file.iter_batches(_PARQUET_ROWS))
    except pa.ArrowException as error:
        raise InputError(f"it is not a readable Parquet file ({error})") from None


def _pandas_rows(frame: Any) -> Iterator[Rows]:
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    names = list(map(str, frame.columns))
    parts = (frame.iloc[start : start + BATCH_ROWS] for start in range(0, len(frame), BATCH_ROWS))
    rows = (row for part in parts for row in zip(*(column.tolist() for _, column in part.items()), strict=True))
    return _numbered((dict(zip(names, row, strict=True)) for row in rows), names)


def _arrow_rows(batches: Iterable[Any]) -> Iterator[Rows]:
    number = 1
    for batch in batches:
        names = [name for name in batch.schema.names if not name.startswith("__index_level_")]  # pandas' row numbers.
        for start in range(0, len(batch), BATCH_ROWS):
            records = batch.select(names).slice(start, BATCH_ROWS).to_pylist()
            yield Rows(records, range(number, number + len(records)), columns=names)
            number += len(records)


def _numbered(records: Iterator[Record], names: list[str]) -> Iterator[Rows]:
    for first in count(1, BATCH_ROWS):
        if not (part := list(islice(records, BATCH_ROWS))):
            return
        yield Rows(part, range(first, first + len(part)), columns=names)


def _as_record(value: object) -> Record:
    if not isinstance(value, Mapping):
        raise InputError(f"expected a dict for each record, not {type(value).__name__}")
    return {str(name): item for name, item in value.items()}

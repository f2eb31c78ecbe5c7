"""Records from Parquet, in batches of bounded size although a small file can repeat a long value in every row."""

import sys
from collections.abc import Iterator
from typing import IO, Any

from docindex.errors import InputError
from docindex.formats.limits import BATCH_BYTES, DEFAULT_MAX_SIZE, SMALL_CONTENT, too_large_expanded
from docindex.formats.records.frames import arrow_rows, rows_at_once
from docindex.formats.records.rows import Rows


def parquet_rows(stream: IO[bytes], limit: int = sys.maxsize) -> Iterator[Rows]:
    """Raises `InputError` once the file proves to hold more than `limit` bytes."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(stream, buffer_size=BATCH_BYTES, pre_buffer=False)
        yield from arrow_rows(file.schema_arrow, _parquet_batches(file, stream, limit))
    except pa.ArrowException as error:
        raise InputError(f"it is not a readable Parquet file ({error})") from None


def _parquet_batches(file: Any, stream: IO[bytes], limit: int) -> Iterator[Any]:
    groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    _check_size(sum(max(chunk.total_uncompressed_size, chunk.num_values) for chunk in _chunks(*groups)), limit)
    size = 0
    for number, group in enumerate(groups):
        at_worst = sum(chunk.total_uncompressed_size * chunk.num_values for chunk in _chunks(group))
        largest = _largest_row(stream, file.metadata, number) if at_worst > 2 * DEFAULT_MAX_SIZE else 1
        _check_size(largest, max(limit, DEFAULT_MAX_SIZE))
        count = min(rows_at_once(group.num_rows, group.total_byte_size), 1 + SMALL_CONTENT // largest)
        for batch in file.iter_batches(count, row_groups=[number]):
            size += sum(map(_text_bytes, batch.columns))
            _check_size(size, limit)
            yield batch


def _largest_row(stream: IO[bytes], metadata: Any, number: int) -> int:
    """The most bytes that a row of that group can take from dictionaries, which store a repeated value once."""
    import pyarrow.parquet as pq

    group, size = metadata.row_group(number), 1
    for column, chunk in enumerate(_chunks(group)):
        if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page:
            file = pq.ParquetFile(
                stream, metadata=metadata, read_dictionary=[column], buffer_size=BATCH_BYTES, pre_buffer=False
            )
            first_row = next(file.reader.iter_batches(1, [number], column_indices=[column], use_threads=False))
            size += _longest_in_dictionary(first_row.column(0)) * (1 + chunk.num_values - group.num_rows)
    return size


def _longest_in_dictionary(array: Any) -> int:
    import pyarrow.compute as pc

    if hasattr(array, "dictionary"):
        return int(pc.max(pc.binary_length(array.dictionary)).as_py() or 0)
    inner = [array.values] if hasattr(array, "values") else array.flatten() if array.type.num_fields else []
    return max(map(_longest_in_dictionary, inner), default=0)


def _text_bytes(array: Any) -> int:
    """The size of a column once its values are repeated. Numbers do not count, because they take little room."""
    import pyarrow as pa

    if pa.types.is_dictionary(array.type) and not pa.types.is_primitive(array.type.value_type):
        import pyarrow.compute as pc

        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    return 0 if pa.types.is_primitive(array.type) else int(array.nbytes)


def _chunks(*groups: Any) -> Iterator[Any]:
    return (group.column(column) for group in groups for column in range(group.num_columns))


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(too_large_expanded(limit))

"""Reading someone else's Parquet file, of which a few bytes can stand for gigabytes."""

from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from bioblind._core.errors import InputError
from bioblind._core.limits import ANY_EXPANSION_BYTES, MAX_PARQUET_EXPANSION, MAX_WHOLE_BYTES
from bioblind._io.tables.cells import require_within_limits
from bioblind._io.tables.layout import Layout, column_positions

_BYTES_PER_TEXT, _BYTES_PER_NUMBER = 16, 8  # what a value takes in memory, apart from its characters
_SHARES_PREFIXES = "DELTA_BYTE_ARRAY"


def read_parquet(path: Path, layout: Layout | None = None) -> pl.DataFrame:
    """Read a whole file, once it is known to fit in memory and within any limits of the layout."""
    try:
        with pq.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
            cells = sum(chunk.num_values * _bytes_per_value(chunk) for chunk in chunks)
            _require_room(max(cells, sum(chunk.total_uncompressed_size for chunk in chunks)), path)
            if layout and layout.is_bounded:
                _require_workable(file, chunks, layout, path)
            if by_prefix := [chunk.total_uncompressed_size for chunk in chunks if _SHARES_PREFIXES in chunk.encodings]:
                _require_room_by_decoding(file, max(by_prefix), path)
        rows = pl.read_parquet(path, glob=False)
    except (pl.exceptions.PolarsError, pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: the Parquet file is damaged ({error}). Write it again.") from error
    # A text that is stored once may stand in every row. polars shares it, but the first change would copy it.
    _require_room(cells + sum(map(_text_bytes, rows)), path)
    return rows


def _bytes_per_value(chunk: pq.ColumnChunkMetaData) -> int:
    return _BYTES_PER_TEXT if chunk.physical_type == "BYTE_ARRAY" else _BYTES_PER_NUMBER


def _require_workable(file: pq.ParquetFile, chunks: list[pq.ColumnChunkMetaData], layout: Layout, path: Path) -> None:
    """Refuse a table by its metadata, which gives its rows and the least text that its columns can hold."""
    names = file.schema_arrow.names
    wanted = {names[at] for at in column_positions(names, layout).values()}
    size = sum(
        chunk.total_uncompressed_size - chunk.num_values * _BYTES_PER_TEXT
        for chunk in chunks
        if chunk.path_in_schema.partition(".")[0] in wanted
    )
    require_within_limits(file.metadata.num_rows, size, path)


def _require_room_by_decoding(file: pq.ParquetFile, longest_text: int, path: Path) -> None:
    """Measure a file a few rows at a time. Nothing else tells the size of texts that repeat each other's starts."""
    size = 0
    for batch in file.iter_batches(max(1, ANY_EXPANSION_BYTES // longest_text)):
        size += batch.nbytes
        _require_room(size, path)


def _require_room(size: int, path: Path) -> None:
    limit = min(MAX_WHOLE_BYTES, max(ANY_EXPANSION_BYTES, MAX_PARQUET_EXPANSION * path.stat().st_size))
    if size > limit:
        raise InputError(
            f"{path}: the table would take over {limit:,} bytes in memory, which is the limit for a Parquet file of "
            "this size. If it is real data, give a part of it, or leave out the columns that are not needed."
        )


def _text_bytes(column: pl.Series) -> int:
    if column.dtype == pl.Struct:
        return sum(map(_text_bytes, column.struct.unnest()))
    if column.dtype.is_nested():
        return _text_bytes(column.explode())
    if column.dtype == pl.Binary:
        return int(column.bin.size().cast(pl.Int64).sum())
    if column.dtype in (pl.Categorical, pl.Enum):
        return int(column.cat.len_bytes().cast(pl.Int64).sum())
    return int(column.str.len_bytes().cast(pl.Int64).sum()) if column.dtype == pl.String else 0

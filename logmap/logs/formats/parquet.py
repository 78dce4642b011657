"""Read the Parquet files that `logmap export` writes."""

import io
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self
from weakref import WeakKeyDictionary

import polars as pl
import pyarrow as pa

from logmap.errors import InputError, input_errors
from logmap.files.local_file import LocalFile
from logmap.files.source import Source
from logmap.files.streams import OnRead, read_up_to
from logmap.logs.account import Account
from logmap.logs.fields import REQUEST_SCHEMA, Field
from logmap.logs.format import Extent
from logmap.logs.layout import Dialect
from logmap.logs.reader import Block, Reader

IGNORES_CASE = "logmap.ignores_case"
SITES = "logmap.sites"
"""Keys of the file's metadata, for what the columns can't say."""

_MAGIC = b"PAR1"
_makers: WeakKeyDictionary[Reader, dict[Dialect, Any]] = WeakKeyDictionary()
"""Each thread keeps its buffers from piece to piece, since fresh memory is slow."""


@dataclass(frozen=True)
class ParquetFormat:
    """The `Format` of an export. Each row counts as a line."""

    dialect: Dialect
    mixed_sites: str | None

    name = "Parquet"
    is_text = False
    unfinished = b""
    field_names = None

    def has(self, field: Field) -> bool:
        return field.name.lower() in REQUEST_SCHEMA

    def redeclared(self, field_names: str) -> Self:
        return self

    def blocks(
        self,
        extent: Extent,
        reader: Reader,
        fields: tuple[Field, ...],
        account: Account,
        on_read: OnRead | None,
    ) -> Iterator[Block]:
        """The rows of the row groups that start within the extent."""
        from pyarrow import parquet  # Slow to load.

        from logmap.logs.arrow import BlockMaker

        names = {field: field.name.lower() for field in fields if self.has(field)}
        texts = [name for name in names.values() if REQUEST_SCHEMA[name] == pl.String]
        makers = _makers.setdefault(reader, {})
        maker = makers[self.dialect] = makers.get(self.dialect) or BlockMaker(self.dialect)
        with _opened(extent.source) as stored, parquet_errors(extent.source):
            metadata = _metadata(extent.source) if isinstance(extent.source, LocalFile) else None
            file = parquet.ParquetFile(stored, metadata=metadata, read_dictionary=texts)
            for number, size in _row_groups(file.metadata, extent):
                group = file.read_row_group(number, list(names.values()), use_threads=False)
                for batch in group.to_batches():
                    columns = {field: batch.column(name) for field, name in names.items()}
                    for block in maker.blocks(columns, len(batch)):
                        account.lines += block.size
                        account.requests += block.size
                        yield block
                if on_read:
                    on_read(size)

    def first_blocks(
        self, source: Source, reader: Reader, fields: tuple[Field, ...], account: Account
    ) -> Iterator[Block]:
        return self.blocks(Extent(source, 0, None), reader, fields, account, None)


@lru_cache(4)
def _metadata(source: LocalFile) -> Any:
    """The footer, which all the pieces of a file need."""
    from pyarrow import parquet

    with _opened(source) as stored:
        return parquet.read_metadata(stored)


def _row_groups(metadata: Any, extent: Extent) -> Iterator[tuple[int, int]]:
    """The number and stored size of each row group whose share of the file starts in `extent`.

    Groups are of about one size, and taking them as equal spares reading the account of each.
    """
    count, size = metadata.num_row_groups, extent.source.size
    for number in range(count):
        start, stop = (size * each // count for each in (number, number + 1))
        if extent.start <= start < (size if extent.stop is None else extent.stop):
            yield number, stop - start


def is_parquet(source: Source) -> bool:
    return source.head.startswith(_MAGIC)


def format_of(source: Source) -> ParquetFormat | None:
    """The format of a Parquet file, or None if it lacks the columns of an export."""
    with parquet_errors(source):
        file = _readable(source)
        columns, metadata = pl.read_parquet_schema(file), pl.read_parquet_metadata(file)
    if not columns.keys() >= REQUEST_SCHEMA.keys():
        return None
    return ParquetFormat(Dialect(ignores_case=IGNORES_CASE in metadata), metadata.get(SITES))


def _readable(source: Source) -> str | io.BytesIO:
    """A path or a buffer for Polars, whose own S3 client would need other settings."""
    if not source.is_remote:
        return source.address
    with source.open() as stream:
        return io.BytesIO(read_up_to(stream, source.size))


def _opened(source: Source) -> AbstractContextManager[Any]:
    file = _readable(source)
    with input_errors(source.name):
        return pa.OSFile(file) if isinstance(file, str) else file


@contextmanager
def parquet_errors(source: Source) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pa.ArrowException, OSError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        message = f"{source.name} is not a Parquet file that can be read: {cause}."
        raise InputError(message, "Export it again.") from None

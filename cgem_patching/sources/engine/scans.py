"""A sheet as a table of an engine: its own database's, or else an embedded DuckDB's."""

import glob
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import ibis
import numpy as np
import pyarrow as pa
from ibis.expr.operations import Hash
from pyarrow.parquet import ParquetWriter

from ..cells import as_text
from ..sheet import Piece, Sheet
from .databases import UNPLACED, Database, querying
from .united import FILE, Folder, as_kind, computable_kind, unit_of

_MEMORY = "768MB"  # DuckDB spills to disk beyond it; its default is most of the machine's
_MOST_THREADS = 8  # each needs about 100 MB of that


@dataclass
class Scan:
    """In ``table``, the sheet's columns are c0, c1, ..., so that no query is built on a user's names; and ``place``."""

    sheet: Sheet
    table: Any
    schema: pa.Schema
    unit: str

    @property
    def backend(self) -> Any:
        return self.table.get_backend()

    @property
    def names(self) -> list[str]:
        return [f"c{i}" for i in range(len(self.schema))]

    def name(self, column: str | None) -> str | None:
        """A column's name in the engine; None if there is none."""
        return f"c{self.sheet.position(column)}" if column and self.sheet.positions(column) else None

    def fetch(self, query: Any) -> pa.Table:
        with querying(self.sheet.path):
            if self.backend.name != "postgres":
                return query.to_pyarrow()
            # Ibis reads through a cursor on the server, for which PostgreSQL uses only one core.
            with self.backend.begin() as cursor:
                rows = cursor.execute(self.backend.compile(query)).fetchall()
            return pa.Table.from_struct_array(pa.array(rows, query.schema().as_struct().to_pyarrow()))

    def value(self, scalar: Any) -> Any:
        return self.fetch(scalar.name("value").as_table())["value"][0].as_py()

    def piece(self, rows: pa.Table) -> Piece:
        """Fetched rows, with the types that reading the sheet would give."""
        columns = [as_kind(rows[name], kind) for name, kind in zip(self.names, self.schema.types, strict=True)]
        return Piece(self.sheet, columns, rows["place"].to_numpy(), self.unit)


class Engine:
    """For one reading of a log and its labels."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._backends, self._n_views = stack, dict[str, Any](), 0

    @cached_property
    def _scratch(self) -> Path:
        return Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="cgem-patching-")))

    @cached_property
    def _duckdb(self) -> Any:
        settings = {"memory_limit": _MEMORY, "threads": min(pa.cpu_count(), _MOST_THREADS)}
        backend = ibis.duckdb.connect(temp_directory=str(self._scratch), autoinstall_known_extensions=False, **settings)
        self._stack.callback(backend.disconnect)
        backend.raw_sql("SET enable_progress_bar = false; SET enable_external_file_cache = false")
        return backend

    def scan(self, sheet: Sheet, embedded: bool = False) -> Scan:
        """With ``embedded``, a database's rows are copied to DuckDB. So are those of any engine without a hash."""
        with querying(sheet.path):
            if isinstance(sheet, Database) and not embedded and sheet.table.get_backend().has_operation(Hash):
                table = self._shared(sheet)
                columns = {f"c{i}": table[name] for i, name in enumerate(sheet.header)}
                table = table.select(**columns, place=ibis.literal(0, "int64"))
                return Scan(sheet, table, sheet.schema, UNPLACED)
            return self._in_place(sheet) if isinstance(sheet, Folder) and sheet.uniform else self._copied(sheet)

    def _shared(self, sheet: Database) -> Any:
        """Tables at one URL are read through one connection, and from one snapshot if it is PostgreSQL."""
        if not sheet.address:
            return sheet.table
        own = sheet.table.get_backend()
        if sheet.address not in self._backends and own.name == "postgres":
            own.con.isolation_level = 3  # repeatable read
            own.con.execute("SET enable_nestloop = off")  # it takes a list of values that we send for ten rows
            self._stack.enter_context(_snapshot(own.con, sheet.path))
        backend = self._backends.setdefault(sheet.address, own)
        return sheet.table.op().replace(lambda node, changed: _on(backend, node, changed)).to_expr()

    def _in_place(self, sheet: Folder) -> Scan:
        assert sheet.schema is not None
        own = sheet.header[: len(sheet.header) - len(sheet.partitions)]
        paths = ", ".join(_quoted("'", glob.escape(str(path.resolve()))) for path in sheet.files)
        columns = ", ".join(_quoted('"', name) + f" AS c{i}" for i, name in enumerate(own))
        rows = self._view(
            f"SELECT {columns}, CAST(file_index AS BIGINT) AS file, file_row_number AS line "
            f"FROM read_parquet([{paths}], union_by_name = true, hive_partitioning = false)"
        )
        cells = {f"c{len(own) + i}": values for i, values in enumerate(sheet.partitions.values())}
        if cells:
            rows = rows.join(ibis.memtable(pa.table({"file": np.arange(len(sheet.files)), **cells})), "file")
        table = rows.mutate(place=rows.file * FILE + rows.line).drop("file", "line")
        return Scan(sheet, table, sheet.schema, unit_of(sheet))

    def _copied(self, sheet: Sheet) -> Scan:
        """Through our own readers into a scratch file, so that a cell means what it does in a small file."""
        kinds = map(computable_kind, sheet.schema.types) if sheet.schema else [pa.string()] * len(sheet.header)
        schema = pa.schema(list(zip(sheet.header, kinds, strict=True)))
        kinds = [pa.string() if kind == pa.null() else kind for kind in schema.types]
        stored = pa.schema([*((f"c{i}", kind) for i, kind in enumerate(kinds)), ("place", pa.int64())])
        path, unit = self._scratch / f"{self._n_views}.parquet", UNPLACED
        with ParquetWriter(path, stored) as writer:
            for piece in sheet.pieces:
                columns = list(map(as_kind, piece.columns, kinds) if sheet.schema else map(as_text, piece.columns))
                writer.write_table(pa.table([*columns, piece.places], schema=stored))
                unit = piece.unit
        quoted = _quoted("'", glob.escape(str(path)))
        return Scan(sheet, self._view(f"FROM read_parquet({quoted}, hive_partitioning = false)"), schema, unit)

    def _view(self, query: str) -> Any:
        self._n_views += 1
        self._duckdb.raw_sql(f"CREATE VIEW v{self._n_views} AS {query}")
        return self._duckdb.table(f"v{self._n_views}")


def _on(backend: Any, node: Any, changed: Any) -> Any:
    node = node.copy(**changed) if changed else node
    return node.copy(source=backend) if "source" in node.argnames else node


@contextmanager
def _snapshot(connection: Any, name: Any) -> Iterator[None]:
    with ExitStack() as stack:
        with querying(name):
            stack.enter_context(connection.transaction(force_rollback=True))
        yield


def _quoted(mark: str, text: str) -> str:
    return mark + text.replace(mark, 2 * mark) + mark

from __future__ import annotations

from warptrace import _native

TABLES: tuple[str, ...] = tuple(_native.call("table_names").text.split())
"""The names that Trace.table() takes."""


class Table:
    """Rows of a trace, for any library that reads the Arrow PyCapsule interface.

        pyarrow.table(kernels)
        pandas.DataFrame.from_arrow(kernels)
        polars.DataFrame(kernels)
        duckdb.sql("select name, sum(duration_ns) from kernels group by name")

    It can be read any number of times, and outlives its trace. Trace.table() makes one.
    """

    def __init__(self, name: str, columns: tuple[str, ...], handle: _native.Handle) -> None:
        self.name = name
        self.columns = columns
        self._handle = handle

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The protocol lets us ignore the requested schema, and the reader then converts."""
        return _native.new_stream_capsule(self._handle)

    def __repr__(self) -> str:
        return f"<warptrace.Table {self.name}: {', '.join(self.columns)}>"

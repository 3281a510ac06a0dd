"""Reads and analyses GPU traces: warptrace's own, and those of PyTorch, JAX and Nsight Systems.

import warptrace

trace = warptrace.open("run.wtr")
trace.report()["verdict"]["message"]
polars.DataFrame(trace.table("kernels"))
"""

from warptrace._errors import (
    Error,
    MemoryLimitError,
    MissingFileError,
    TraceWarning,
    UnknownRangeError,
)
from warptrace._native import VERSION as __version__
from warptrace._table import TABLES, Table
from warptrace._trace import Trace, diff, open

__all__ = [
    "TABLES",
    "Error",
    "MemoryLimitError",
    "MissingFileError",
    "Table",
    "Trace",
    "TraceWarning",
    "UnknownRangeError",
    "__version__",
    "diff",
    "open",
]

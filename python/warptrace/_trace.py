from __future__ import annotations

import json
import operator
import os
from collections.abc import Iterable
from typing import Any, Union

from warptrace import _native
from warptrace._notebook import inline_html
from warptrace._selection import Selection, Time
from warptrace._table import Table

FileName = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]
Files = Union[FileName, Iterable[FileName]]


def rows_of(top: int | None) -> int:
    if top is not None and not 1 <= operator.index(top) < 2**32:
        raise ValueError(f"top must be from 1 to {2**32 - 1}, not {top}")
    return 0 if top is None else operator.index(top)


class Trace:
    """One run, or a part of it. It never changes, and any threads may use it. open() makes one.

    print() gives the text of `warptrace report`, and a notebook shows its findings and timeline.
    """

    def __init__(self, title: str, selection: Selection, handle: _native.Handle) -> None:
        self._title = title
        self._selection = selection
        self._handle = handle

    def select(
        self,
        *,
        start: Time | None = None,
        end: Time | None = None,
        range: str | None = None,
        step: str | None = None,
        steps: bool | None = None,
    ) -> Trace:
        """The same files with another selection. It takes what open() does, and keeps the rest."""
        selection = self._selection.changed(start, end, range, step, steps)
        reply = _native.call("select", self._handle, selection.options(), free="free_trace")
        return Trace(self._title, selection, reply.handle)

    def report(self, *, findings: bool = True, top: int | None = None) -> dict[str, Any]:
        """What `warptrace report --json` prints.

        Without findings it takes about half the time. `top` cuts each list to so many rows, and the
        key "omitted" then counts the others.
        """
        report: dict[str, Any] = json.loads(
            _native.call("report", self._handle, bool(findings), rows_of(top)).text
        )
        return report

    def table(self, name: str, columns: Iterable[str] | None = None) -> Table:
        """One of TABLES, as `warptrace export` has it, with the named columns or else with all."""
        chosen = [columns] if isinstance(columns, str) else [] if columns is None else [*columns]
        if columns is not None and not chosen:
            raise ValueError("name at least one column, or leave them out to get all")
        reply = _native.call(
            "table", self._handle, _native.c_text(name), _native.c_list(chosen), free="free_table"
        )
        return Table(name, tuple(reply.text.split()), reply.handle)

    def html(self) -> str:
        """The page that `warptrace report --html` writes."""
        return _native.call("html", self._handle, False).text

    def __str__(self) -> str:
        return _native.call("text", self._handle, False).text

    def __repr__(self) -> str:
        return f"<warptrace.Trace {', '.join([repr(self._title), *self._selection.arguments()])}>"

    def _first_screen(self) -> str:
        return _native.call("text", self._handle, True).text

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self._first_screen())

    def _repr_html_(self) -> str:
        page = _native.call("html", self._handle, True).text
        return inline_html(self._title, self._first_screen(), page)


def open(
    files: Files,
    *,
    start: Time | None = None,
    end: Time | None = None,
    range: str | None = None,
    step: str | None = None,
    steps: bool = True,
    fields: str = "",
) -> Trace:
    """Reads a trace or a log of any known format, a folder of them, or a list of either.

    Args:
        start, end: Leave out what comes before and after. They count from the start of the trace,
            in nanoseconds as its tables do, or as text such as "1.5s", or as a timedelta.
        range: Only work launched in this NVTX range, in which * matches any text.
        step: The range that marks each step, if not the one that is found.
        steps: False judges the whole run, start-up included.
        fields: The columns of an nvidia-smi CSV that has no header, with commas between them.

    Raises:
        Error: With the cause and the fix.
    """
    if hasattr(files, "read"):
        raise TypeError("open() takes the name of a file, not an open one")
    listed = [files] if isinstance(files, (str, bytes, os.PathLike)) else files
    names = _native.c_list(os.path.expanduser(os.fsdecode(name)) for name in listed)
    selection = Selection().changed(start, end, range, step, steps)
    reply = _native.call(
        "open", names, _native.c_text(fields), selection.options(), free="free_trace"
    )
    return Trace(reply.text, selection, reply.handle)


def diff(before: Trace | Files, after: Trace | Files, *, top: int | None = None) -> dict[str, Any]:
    """What changed between two runs, as `warptrace diff --json` prints it."""
    handles = [(run if isinstance(run, Trace) else open(run))._handle for run in (before, after)]
    changes: dict[str, Any] = json.loads(_native.call("diff", *handles, rows_of(top)).text)
    return changes

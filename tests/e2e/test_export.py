"""tests/interop has the Perfetto export."""

import csv
import io
import os
import pty
import re
import resource
import sqlite3
from contextlib import closing

import pytest

from support.foreign_traces import on_gpu, write_kineto
from support.places import ROOT

NAMES = ['=HYPERLINK("x")', 'a,"b"\nc\'); DROP TABLE kernels;--', "\x1b[2Jred", " @sum"]


@pytest.fixture
def trace(warptrace):
    more = [on_gpu("kernel", name, 200 + index, 1) for index, name in enumerate(NAMES)]
    return write_kineto(warptrace.folder / "trace.json", more=more)


def table(warptrace, trace, name):
    result = warptrace.run("export", trace, "--format", "csv", "--table", name, "-o", "-")
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert not any(None in row or None in row.values() for row in rows)
    return rows


def test_csv_tables(warptrace, trace):
    spin, nccl, *odd = table(warptrace, trace, "kernels")
    wanted = {"start_ns": "30000", "end_ns": "60000", "gpu": "1", "stream": "7", "grid_y": "2"}
    assert (wanted.items() <= spin.items(), nccl["grid_x"]) == (True, "")
    assert [row["full_name"] for row in odd] == ["'" + NAMES[0], *NAMES[1:3], "'" + NAMES[3]]
    copies = [(row["kind"], row["bytes"]) for row in table(warptrace, trace, "copies")]
    assert copies == [("copy", "4096"), ("memset", "16")]
    assert table(warptrace, trace, "calls")[int(spin["call_id"])]["name"] == "cudaLaunchKernel"
    assert [row["name"] for row in table(warptrace, trace, "ranges")] == ["step", "aten::mm"]


def test_a_terminal_gets_no_control_characters_and_nothing_binary(warptrace, trace):
    ours, theirs = pty.openpty()
    assert warptrace.run("export", trace, "--format=wtr", "-o-", stdout=theirs).returncode == 2
    warptrace.run("export", trace, "--format=csv", "-o-", stdout=theirs)
    shown = os.read(ours, 65536)
    assert (b"[2Jred" in shown, b"\x1b" in shown) == (True, False)
    os.close(ours)
    os.close(theirs)


def test_sqlite_is_as_documented(warptrace, trace):
    with (warptrace.folder / "piped").open("wb") as file:
        warptrace.run("export", trace, "--format", "sqlite", "-o", "-", stdout=file)
    warptrace.run("export", trace, "-o", "out.SQLite")
    assert (warptrace.folder / "piped").read_bytes() == (trace.parent / "out.SQLite").read_bytes()
    manual = (ROOT / "docs" / "export.md").read_text()
    with closing(sqlite3.connect(warptrace.folder / "out.SQLite")) as database:
        assert [name for (name,) in database.execute("SELECT full_name FROM kernels")][2:] == NAMES
        assert database.execute("SELECT kind, stream, event FROM waits").fetchall() == [
            ("stream for event", 9, 3)
        ]
        for (name,) in database.execute("SELECT name FROM sqlite_master").fetchall():
            for column in database.execute(f"PRAGMA table_info({name})"):
                assert re.search(rf"`{name}`.*`{column[1]}`|`{column[1]}`.*`{name}`", manual, re.S)
        examples = re.findall(r"```sql\n(.*?)```", manual, re.S)
        assert [bool(database.execute(query).fetchall()) for query in examples] == [True] * 6


@pytest.mark.parametrize("name", ["out.wtr", "out.pftrace", "out.sqlite", "out.csv"])
def test_a_failed_export_leaves_things_as_they_were(warptrace, trace, name):
    output = warptrace.folder / name
    output.write_text("before")
    before = sorted(warptrace.folder.iterdir())
    assert warptrace.run("export", trace, "missing", "-o", name).returncode == 2

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    assert warptrace.run("export", trace, "-o", name, preexec_fn=small_disk).returncode != 0
    assert (output.read_text(), sorted(warptrace.folder.iterdir())) == ("before", before)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_the_input_is_never_overwritten(warptrace, trace, link):
    content = trace.read_bytes()
    link(trace, warptrace.folder / "other.wtr")
    result = warptrace.run("export", trace, "-o", "other.wtr")
    assert (result.returncode, "also an input" in result.stderr) == (2, True)
    assert trace.read_bytes() == content


def test_an_unknown_extension_needs_a_format(warptrace, trace):
    result = warptrace.run("export", trace, "-o", "out.txt")
    assert (result.returncode, "--format" in result.stderr) == (2, True)

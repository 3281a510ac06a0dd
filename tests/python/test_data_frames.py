"""The tables in pyarrow, pandas, Polars and DuckDB, and the example notebook in Jupyter."""

import pytest

from support.foreign_traces import on_gpu, write_kineto
from support.places import REAL, ROOT
from support.python_module import NOTEBOOK_PYTHONS, run_script

pytestmark = pytest.mark.parametrize(
    "python", NOTEBOOK_PYTHONS, ids=["notebook"] * len(NOTEBOOK_PYTHONS)
)

BEFORE = ROOT / "examples/image_classifier/before.wtr"

# For each table: whether it has the rows of the export, and how many.
BESIDE_SQLITE = """
    import sqlite3, warnings, pyarrow
    warnings.simplefilter("ignore", warptrace.TraceWarning)
    trace, database = warptrace.open(sys.argv[1]), sqlite3.connect("run.sqlite")
    for name in warptrace.TABLES:
        table = pyarrow.table(trace.table(name))
        table.validate(full=True)
        exported = database.execute(f"select * from {name}")
        names = [column[0] for column in exported.description]
        rows = list(zip(*(column.to_pylist() for column in table.columns)))
        show([name, table.column_names == names and rows == exported.fetchall(), len(rows)])
    database.close()
"""


def rows_that_equal_the_export(warptrace, python, name, but_for=None):
    assert warptrace.run("export", name, "-o", "run.sqlite").returncode == 0
    tables = run_script(warptrace, BESIDE_SQLITE, name, python=python)
    assert [table for table, is_equal, _ in tables if not is_equal and table != but_for] == []
    return {table: count for table, _, count in tables}


def test_every_table_has_the_rows_of_the_export(warptrace, python):
    odd = [on_gpu("kernel", name, 200, 1) for name in ["", "naïve 核", "\ud800", "a\0b"]]
    traces = [
        BEFORE,
        REAL / "graph-slow",
        REAL.parent / "format-1.0.wtr",
        REAL.parent / "format-1.5.wtr",
        REAL.parent / "logs/csv-pdsh.txt",
        write_kineto(warptrace.folder / "trace.json", more=odd),
    ]
    counts = [rows_that_equal_the_export(warptrace, python, name) for name in traces]
    assert [table for table in counts[0] if not any(one[table] for one in counts)] == []


def test_a_recording_beyond_the_limit_comes_in_pieces(large, python):
    """Its findings are the report's. The export's differ a little, since it cuts smaller pieces."""
    counts = rows_that_equal_the_export(large, python, "run.wtr", but_for="findings")
    assert (counts["kernels"], counts["findings"]) == (
        28_000,
        len(large.report("run.wtr")["findings"]),
    )


def test_a_table_beyond_the_limit_comes_in_pieces_or_is_refused(large, python):
    large.environment["WARPTRACE_MEMORY_MIB"] = "8"
    more = [on_gpu("kernel", "k", 200 + 2 * at, 1) for at in range(25_000)]
    write_kineto(large.folder / "trace.json", more=more)
    script = """
        import pyarrow
        show(pyarrow.table(warptrace.open("run.wtr").table("kernels")).num_rows)
        trace = warptrace.open("trace.json")
        try:
            trace.table("kernels")
        except warptrace.MemoryLimitError:
            show(pyarrow.table(trace.table("kernels", ["name", "duration_ns"])).shape)
    """
    assert run_script(large, script, python=python) == [28_000, [25_002, 2]]


def test_ctrl_c_and_a_lost_file_end_a_stream_with_an_error(large, python):
    script = """
        import _thread, operator, os, pyarrow
        kernels = warptrace.open("run.wtr").table("kernels")
        reader = pyarrow.RecordBatchReader.from_stream(kernels)
        reader.read_next_batch()
        try:
            try:  # with no Python between the two calls, which would act on the signal
                list(map(operator.call, [_thread.interrupt_main, reader.read_all]))
            finally:
                (lambda: None)()  # a call is where it does
        except KeyboardInterrupt:
            show("interrupted")
        os.remove("run.wtr")
        for read in [reader.read_all, lambda: pyarrow.table(kernels)]:
            try:
                read()
            except OSError as error:
                show(str(error))
    """
    raised, again, lost = run_script(large, script, python=python)
    assert (raised, "interrupted" in again, "run.wtr" in lost) == ("interrupted", True, True)


def test_python_ends_while_duckdb_still_reads_ahead(large, python):
    script = """
        import duckdb
        kernels = warptrace.open("run.wtr").table("kernels")
        show(duckdb.sql("select kind from kernels limit 2").fetchall())
    """
    assert run_script(large, script, python=python) == [[["kernel"], ["kernel"]]]


def test_the_libraries_agree_with_the_report(warptrace, python):
    script = """
        import gc, duckdb, pandas, polars, pyarrow
        kernels = warptrace.open(sys.argv[1]).table("kernels")
        column = pyarrow.table(kernels)["name"]
        frame = pandas.DataFrame.from_arrow(kernels)
        show({name: int(total) for name, total in frame.groupby("name").duration_ns.sum().items()})
        show(dict(polars.DataFrame(kernels).group_by("name").agg(polars.sum("duration_ns")).rows()))
        duckdb.sql("from kernels").write_parquet("kernels.parquet")
        for source in ["kernels", "'kernels.parquet'"]:
            totals = duckdb.sql(f"select name, sum(duration_ns) from {source} group by 1")
            show(dict(totals.fetchall()))
        del kernels, frame, totals
        gc.collect()
        show(column.chunk(0).dictionary.to_pylist())
    """
    *sums, names = run_script(warptrace, script, BEFORE, python=python)
    expected = {}
    for row in warptrace.report(BEFORE)["kernels"]:
        expected[row["name"]] = expected.get(row["name"], 0) + row["total_ns"]
    assert (sums, names) == ([expected] * 4, sorted(expected))


def test_empty_tables_keep_their_columns(warptrace, python):
    script = """
        import duckdb, pandas, polars
        empty = warptrace.open(sys.argv[1]).table("collectives")
        frames = [pandas.DataFrame.from_arrow(empty), polars.DataFrame(empty)]
        frames.append(duckdb.sql("from empty"))
        show([[len(frame), tuple(frame.columns) == empty.columns] for frame in frames])
    """
    assert run_script(warptrace, script, BEFORE, python=python) == [[[0, True]] * 3]


def test_the_example_notebook(warptrace, python):
    warptrace.environment |= dict.fromkeys(
        ["IPYTHONDIR", "JUPYTER_RUNTIME_DIR"], str(warptrace.temporary)
    )
    script = """
        import os, shutil, nbclient, nbformat
        os.chdir(shutil.copytree(sys.argv[1], "example"))
        notebook = nbclient.execute(nbformat.read("analysis.ipynb", as_version=4), timeout=300)
        show([output for cell in notebook.cells for output in cell.get("outputs", [])])
        show(os.path.exists("kernels.parquet"))
    """
    outputs, has_parquet = run_script(warptrace, script, BEFORE.parent, python=python)
    finding = warptrace.report(BEFORE)["findings"][0]["id"]
    first = outputs[0]["data"]
    assert (finding in first["text/plain"], "<iframe" in first["text/html"]) == (True, True)
    assert has_parquet
    assert [output for output in outputs if output.get("name") == "stderr"] == []

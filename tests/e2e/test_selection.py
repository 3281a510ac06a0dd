"""--from, --to and --range mean the same in every command, and outputs agree with the report."""

import csv
import io
import json
import sqlite3
from contextlib import closing

import pytest

from support.foreign_traces import write_kineto
from support.places import REAL, ROOT
from support.viewer import Client, slices_of

SELECTIONS = [
    (REAL / "server.wtr", []),
    (REAL / "server.wtr", ["--range", "req*"]),
    (REAL / "server.wtr", ["--from", "@40%", "--to", "@60%"]),
    (REAL / "server.wtr", ["--from", "@40%", "--to", "@60%", "--range", "request"]),
    (REAL / "compile-graphs.wtr", ["--from", "@99.5%"]),
    (REAL / "torch_graph-faulty.wtr", ["--from", "@99%"]),
    (REAL / "ranks-slow.wtr", ["--from", "@80%"]),
    (ROOT / "tests" / "fixtures" / "graph.sqlite.gz", ["--to", "@50%"]),
]


@pytest.fixture(params=SELECTIONS, ids=lambda case: " ".join([case[0].name, *case[1]]))
def arguments(request, warptrace):
    """A file and its options, where "@N%" is a time within the GPU's span."""
    path, options = request.param
    (gpu,) = warptrace.report(path, "--no-findings")["devices"]

    def resolved(word):
        share = word.startswith("@") and float(word[1:-1]) / 100
        return f"{int(gpu['start_ns'] + share * gpu['span_ns'])}ns" if share else word

    return [path, *map(resolved, options)]


def test_sql_gives_the_reports_figures(warptrace, arguments):
    report = warptrace.report(*arguments)
    (gpu,) = report["devices"]
    warptrace.run("export", *arguments, "-o", "out.sqlite")
    with closing(sqlite3.connect(warptrace.folder / "out.sqlite")) as database:

        def by_name(query):
            return {name: tuple(rest) for name, *rest in database.execute(query)}

        assert by_name("SELECT 0, count(*), sum(duration_ns) FROM kernels") == {
            0: (gpu["kernels"], gpu["kernel_sum_ns"])
        }
        assert by_name("SELECT name, count(*), sum(duration_ns) FROM calls GROUP BY name") == {
            row["name"]: (row["count"], row["total_ns"]) for row in report["calls"]
        }
        assert by_name(
            "SELECT name, sum(duration_ns), sum(kind = 'kernel') FROM kernel_ranges GROUP BY name"
        ) == {
            row["name"]: (row["gpu_ns"], row["kernels"])
            for row in report["ranges"]
            if row["gpu_ns"]
        }
        assert by_name("SELECT cause, sum(duration_ns) FROM idle GROUP BY cause") == {
            cause: (time,) for cause, time in gpu["idle"].items() if time
        }
        assert by_name("SELECT id, message, saving_ns, count FROM findings") == {
            row["id"]: (row["message"], row["saving_ns"], row["evidence"]["count"])
            for row in report["findings"]
        }
        operations = "(SELECT id FROM kernels UNION SELECT id FROM copies)"
        for dangling in [
            "kernels WHERE call_id NOT IN (SELECT id FROM calls)",
            "kernel_ranges WHERE range_id NOT IN (SELECT id FROM ranges)",
            f"kernel_ranges WHERE kernel_id NOT IN {operations}",
            f"idle WHERE next_id NOT IN {operations}",
        ]:
            assert database.execute(f"SELECT count(*) FROM {dangling}").fetchone() == (0,)


def test_an_exported_part_has_the_same_gpu_figures(warptrace, arguments):
    report = warptrace.report(*arguments)
    warptrace.run("export", *arguments, "-o", "part.wtr")
    part = warptrace.report("part.wtr")
    for kernel in part["kernels"] + report["kernels"]:
        del kernel["critical_ns"]  # the critical path can begin before the part
    for table in ["devices", "kernels", "copies", "telemetry"]:
        assert part[table] == report[table], table
    assert [row["id"] for row in part["findings"]] == [row["id"] for row in report["findings"]]
    added = {row["id"] for row in part["warnings"]} ^ {row["id"] for row in report["warnings"]}
    assert added == ({"excerpt"} if arguments[1:] else set())


def test_diff_and_view_take_the_same_work(warptrace, arguments):
    (gpu,) = warptrace.report(*arguments)["devices"]
    diff = json.loads(warptrace.run("diff", "--json", arguments[0], *arguments).stdout)
    assert diff["span_ns"] == {"before": gpu["span_ns"], "after": gpu["span_ns"]}
    viewer = Client(warptrace.start("view", "--no-open", *arguments))
    assert slices_of(viewer, "stream") == sum(stream["operations"] for stream in gpu["by_stream"])


def test_csv_offers_every_table_of_sqlite(warptrace):
    trace = write_kineto(warptrace.folder / "trace.json")
    warptrace.run("export", trace, "-o", "out.sqlite")
    with closing(sqlite3.connect(warptrace.folder / "out.sqlite")) as database:
        names = database.execute("SELECT name FROM sqlite_master WHERE name != 'warptrace'")
        for (name,) in names.fetchall():
            result = warptrace.run("export", trace, "--table", name, "--format", "csv", "-o", "-")
            rows = database.execute(f"SELECT * FROM {name}")
            expected = [[column[0] for column in rows.description]]
            expected += [["" if cell is None else str(cell) for cell in row] for row in rows]
            assert list(csv.reader(io.StringIO(result.stdout))) == expected


@pytest.mark.parametrize(
    "command", [["report"], ["view"], ["diff", REAL / "server.wtr"], ["export", "-o", "x.csv"]]
)
def test_every_command_refuses_the_same_selections(warptrace, command):
    for options, words in [
        (["--range", "nothing*"], "no range that matches 'nothing*'"),
        (["--from", "2s", "--to", "1s"], "--from must come before --to"),
    ]:
        result = warptrace.run(*command, REAL / "server.wtr", *options)
        assert (result.returncode, words in result.stderr) == (2, True), result.stderr


def test_a_part_of_a_cut_recording_still_says_so(warptrace):
    whole = (REAL / "server.wtr").read_bytes()
    (warptrace.folder / "cut.wtr").write_bytes(whole[: len(whole) // 2])
    warptrace.run("export", "cut.wtr", "--range", "request", "-o", "part.wtr")
    part = warptrace.report("part.wtr")
    assert (part["complete"], {row["id"] for row in part["warnings"]}) == (
        False,
        {"cut", "excerpt"},
    )


def test_diff_names_a_selection_that_has_no_work(warptrace):
    trace = write_kineto(warptrace.folder / "a.json")
    result = warptrace.run("diff", trace, trace, "--from", "10s")
    assert (result.returncode, "no GPU work to compare from 10" in result.stderr) == (2, True)

"""Recordings that exceed the memory limit, through each command."""

import json
import sqlite3
import urllib.request
from contextlib import closing

import pytest

from support.standins import STEP, app

STEPS = 4000


@pytest.fixture
def large(warptrace):
    """With a limit that it exceeds several times."""
    warptrace.record(*app(f"init repeat:{STEPS} {STEP} done"), options=["-q"])
    return warptrace


def limit(warptrace):
    warptrace.environment["WARPTRACE_MEMORY_MIB"] = "3"


def counted(report, table, *keys):
    return {
        row.get("name", row.get("direction")): [row[key] for key in keys] for row in report[table]
    }


def test_a_page_holds_less_where_memory_is_short(large):
    def size_within(mebibytes):
        large.environment["WARPTRACE_MEMORY_MIB"] = str(mebibytes)
        assert large.report("run.wtr", "--html", "page.html")["pieces"] == 1
        return (large.folder / "page.html").stat().st_size

    assert size_within(128) < size_within(4096) / 2


def test_the_report_has_the_same_totals_and_says_that_it_was_read_in_pieces(large):
    whole = large.report("run.wtr")
    limit(large)
    pieces = large.report("run.wtr")
    assert (whole["pieces"], pieces["pieces"] > 3) == (1, True)
    for table in ("kernels", "calls", "copies"):
        assert counted(pieces, table, "count", "total_ns") == counted(
            whole, table, "count", "total_ns"
        )
    assert counted(pieces, "ranges", "count", "gpu_ns") == counted(
        whole, "ranges", "count", "gpu_ns"
    )
    for key in ("kernels", "copies", "span_ns", "busy_ns", "concurrency_ns", "by_stream"):
        assert pieces["devices"][0][key] == whole["devices"][0][key]
    assert pieces["steps"]["count"] == pytest.approx(whole["steps"]["count"], abs=10)
    assert pieces["warnings"] == whole["warnings"]
    assert all(
        "These figures are of the steps from" in one["message"] for one in pieces["findings"]
    )
    assert f"read in {pieces['pieces']} pieces" in large.run("report", "run.wtr").stdout
    assert large.run("diff", "run.wtr", "run.wtr", "--fail-above", "0%").returncode == 0


def test_exports_have_the_same_rows_and_their_ids_still_join(large):
    def export(name):
        for suffix in ("sqlite", "csv", "folded", "pftrace"):
            result = large.run("export", "run.wtr", "-o", f"{name}.{suffix}")
            assert result.returncode == 0, result.stderr
        queries = [
            "select count(*), sum(k.start_ns - c.start_ns) from kernels k"
            " join calls c on c.id = k.call_id",
            "select count(*), sum(k.start_ns - r.start_ns) from kernel_ranges"
            " join ranges r on r.id = range_id join kernels k on k.id = kernel_id",
            "select count(*), sum(f.source_line) from kernels join frames f on f.id = stack_id",
            "select sum(duration_ns) from idle",
            *(
                f"select count(*) from {table}"
                for table in ("allocations", "processes", "streams", "copies")
            ),
        ]
        with closing(sqlite3.connect(large.folder / f"{name}.sqlite")) as database:
            figures = [database.execute(query).fetchone() for query in queries]
        folded = (large.folder / f"{name}.folded").read_text().splitlines()
        lines = len((large.folder / f"{name}.csv").read_text().splitlines())
        return figures, lines, [line for line in folded if "idle" not in line]

    whole = export("whole")
    limit(large)
    assert export("pieces") == whole
    assert whole[1] == 7 * STEPS + 1
    sizes = [(large.folder / f"{name}.pftrace").stat().st_size for name in ("whole", "pieces")]
    assert sizes[1] == pytest.approx(sizes[0], rel=0.1)


def test_a_window_that_does_not_fit_is_exported_too(large):
    gpu = large.report("run.wtr")["devices"][0]
    window = [
        "--from",
        f"{gpu['start_ns'] + gpu['span_ns'] // 10}ns",
        "--to",
        f"{gpu['start_ns'] + gpu['span_ns'] * 9 // 10}ns",
    ]
    expected = large.report("run.wtr", *window)
    limit(large)
    assert large.run("export", "run.wtr", *window, "-o", "part.wtr").returncode == 0
    part = large.report("part.wtr")
    assert counted(part, "kernels", "count", "total_ns") == counted(
        expected, "kernels", "count", "total_ns"
    )


def test_the_viewer_has_an_overview_and_loads_parts(large):
    limit(large)
    root = large.start("view", "--no-open", "run.wtr").stdout.readline().strip()

    def get(route):
        with urllib.request.urlopen(root + route) as response:
            return json.load(response)

    whole = get("parts")["whole"]
    assert get(f"fit?from={whole['start']}&to={whole['end']}")["part"] is None
    assert get("count?text=and%20others")["count"] > 0
    work = get("outline")["gpuSpan"]
    middle = (work["start"] + work["end"]) // 2
    part = get(f"fit?from={middle}&to={middle + 1000}")["part"]
    assert part["start"] <= middle < part["end"]
    page = f"part/{part['start']}/{part['end']}/"
    assert get(page + "count?text=and%20others")["count"] == 0
    (card,) = get(page + "analysis")["whole"]["gpus"]
    assert dict(card["facts"])["work"].startswith(f"{7 * STEPS:,} kernels")
    steps = get("analysis")["steps"]
    assert steps["typical"]["end"] - steps["typical"]["start"] == steps["median"]
    # A file cannot load parts, so it has the one around that step.
    assert large.run("report", "run.wtr", "--html", "page.html").returncode == 0
    assert "around a typical step" in " ".join((large.folder / "page.html").read_text().split())


@pytest.mark.parametrize("value", ["2G", "-1", "1.5", "lots"])
@pytest.mark.parametrize("command", [["report", "run.wtr"], ["record", "--", *app("say:ran")]])
def test_a_limit_that_cannot_be_read_is_an_error(warptrace, value, command):
    warptrace.record(*app("init"), options=["-q"])
    warptrace.environment["WARPTRACE_MEMORY_MIB"] = value
    result = warptrace.run(*command)
    assert (result.returncode, result.stdout, "WARPTRACE_MEMORY_MIB" in result.stderr) == (
        2,
        "",
        True,
    )

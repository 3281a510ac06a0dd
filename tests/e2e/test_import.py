"""Other tools' files, well-formed and not."""

import gzip
import json
import os
import pty
import sqlite3
import time

import pytest

from support import foreign_traces as traces
from support.foreign_traces import FIGURES, WRITERS, figures, on_gpu
from support.places import CASES
from support.targets import eventually

TEXT = json.dumps(traces.kineto())


def warnings(report):
    return {warning["id"]: warning["message"] for warning in report["warnings"]}


def report_on(warptrace, content):
    (warptrace.folder / "trace").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return warptrace.report("trace")


def real_files():
    files = [
        pytest.param(index.parent / name, expected["devices"], id=name)
        for index in [CASES / "traces" / "expected.json", CASES / "known" / "expected.json"]
        if index.exists()
        for name, expected in json.loads(index.read_text()).items()
    ]
    skip = pytest.mark.skip(reason="no real traces: set WARPTRACE_CASES")
    return files or [pytest.param(None, None, marks=skip)]


@pytest.mark.parametrize(("path", "expected"), real_files())
def test_real_files_before_and_after_export(warptrace, path, expected):
    report = warptrace.report(path)
    pairs = zip(report["devices"], expected, strict=True)
    assert [{key: device[key] for key in wanted} for device, wanted in pairs] == expected
    assert report["complete"]
    assert warptrace.run("export", path, "-o", "copy.wtr").returncode == 0
    assert warptrace.report("copy.wtr") == report


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_by_content_packed_piped_and_exported(warptrace, name):
    path = WRITERS[name](warptrace.folder / "misnamed.csv")
    report = warptrace.report(path)
    assert (figures(report), report["warnings"], report["complete"]) == ([FIGURES], [], True)
    spin = next(kernel for kernel in report["kernels"] if kernel["name"] == "spin")
    assert (spin["grid"], spin["block"]) == ([8, 2, 1], [128, 1, 1])
    (copies,) = report["copies"]
    assert (copies["direction"], copies["host_memory"]) == ("host to device", "pageable")
    assert report["ranges"][0]["kernels"] >= 1  # by way of its launch
    if name in {"kineto", "nsys", "nvprof"}:
        assert report["devices"][0]["name"] == "Test GPU"

    content = path.read_bytes()
    assert report_on(warptrace, gzip.compress(content[:99]) + gzip.compress(content[99:])) == report
    with (warptrace.folder / "trace").open("rb") as file:
        assert json.loads(warptrace.run("report", "--json", "-", stdin=file).stdout) == report
    warptrace.run("export", path, "-o", "copy.wtr")
    assert warptrace.report("copy.wtr") == report
    assert (path.read_bytes(), list(warptrace.temporary.iterdir())) == (content, [])


def test_nsys_graphs_streams_and_memory(warptrace):
    gpu = {"globalPid": traces.NSYS_PROCESS}
    memory = {"address": 8, "bytes": 4096, "memKind": 2, "memoryOperationType": 0}
    more = {
        "*GRAPH_TRACE": [traces.row(200, 300, 7, 9, graphId=4, **gpu)],
        "CUDA_GPU_MEMORY_USAGE_EVENTS": [traces.row(50, 50, 7, **memory, **gpu)],
    }
    (device,) = warptrace.report(traces.write_nsys(warptrace.folder / "a", **more))["devices"]
    assert (device["whole_graphs"], device["busy_ns"]) == (1, 161_000)
    assert [stream["kind"] for stream in device["by_stream"]] == ["default", "non-blocking"]
    assert device["peak_memory_bytes"] == 4096


def test_nsys_gives_up_the_rank_and_nothing_else_of_the_environment(warptrace):
    variables = {"name": "DeviceEnvironment", "value": "LOCAL_RANK=1;TOKEN=secret;RANK=9"}
    path = traces.write_nsys(warptrace.folder / "a", TARGET_INFO_SYSTEM_ENV=[variables])
    report = warptrace.report(path)
    assert (report["devices"][0]["rank"], "secret" in json.dumps(report)) == (9, False)


def test_xla_work_outside_any_stream_is_counted(warptrace):
    text = traces.write_xla(warptrace.folder / "a").read_text()
    report = report_on(warptrace, text.replace("Stream #9", "Queue 9"))
    assert "Skipped 2 GPU" in warnings(report)["unknown-records"]


def test_times_keep_every_digit(warptrace):
    events = [on_gpu("kernel", "a", "A", 0.001), on_gpu("kernel", "b", "B", 1e-3)]
    text = json.dumps(events).replace('"A"', "1712195495505582.988")
    report = report_on(warptrace, text.replace('"B"', "1.712195495505582991e15"))
    assert report["devices"][0]["span_ns"] == 4


def test_work_without_times_is_counted_and_left_out(warptrace):
    more = [on_gpu("kernel", "zero", 0, 0), on_gpu("kernel", "back", 9, -1)]
    report = report_on(warptrace, json.dumps(traces.kineto(more=more)))
    assert figures(report) == [FIGURES]
    assert "2 operations" in warnings(report)["untimed"]


@pytest.mark.parametrize(
    ("written", "name", "counted"),
    [
        (rb'"spin", "bandwidth": inf', "spin", "1 bare word"),
        (rb'"spin", "a": N/A, "b": -nan(ind)', "spin", "2 bare words"),
        (rb'"spin", "Process Group Description": ', "spin", "1 missing value"),
        (rb'"C:\Users\new\a.py"', r"C:\Users\new\a.py", "1 string with unescaped backslashes"),
        (rb'"C:\temp\"', "C:\\temp\\", "1 string with unescaped backslashes"),
        (rb'"C:\temp\new\train.py"', r"C:\temp\new\train.py", "1 string with unescaped back"),
        (rb'"spin", "dtype": unsigned char', "spin", "1 bare word"),
        (rb'"spin", "inputs": ["", ""abc"", "1"]', "spin", "1 string with unescaped quotes"),
        (b'"f("a", "b") {"c"}"', 'f("a", "b") {"c"}', "1 string with unescaped quotes"),
        (b'"a\xffb\nc"', "a\ufffdb\nc", "1 string with control characters"),
    ],
)
def test_malformed_json_is_repaired_and_counted(warptrace, written, name, counted):
    report = report_on(warptrace, TEXT.encode().replace(b'"spin"', written))
    assert (figures(report), report["complete"]) == ([FIGURES], True)
    assert name in [kernel["symbol"] for kernel in report["kernels"]]
    assert counted in warnings(report)["repaired"]


def test_log_text_in_the_metadata_costs_nothing_else(warptrace):
    report = report_on(warptrace, TEXT.replace('"distr', '"INFO": ["a "b" } c", x: y], "distr'))
    assert (figures(report), report["devices"][0]["rank"]) == ([FIGURES], 0)
    assert "metadata" in warnings(report)["repaired"]


@pytest.mark.parametrize("damage", ['"ts" 180 :::', '"ts": "1\0\0\0",'])
def test_an_event_beyond_repair_costs_only_itself(warptrace, damage):
    report = report_on(warptrace, TEXT.replace('"ts": 180,', damage))
    (device,) = report["devices"]
    assert (device["kernels"], device["memsets"], report["complete"]) == (2, 0, False)
    assert "at least 1 " in warnings(report)["damaged-input"]


@pytest.mark.parametrize("pack", [bytes, lambda text: gzip.compress(text)[:-8]])
def test_a_cut_file_gives_what_came_before(warptrace, pack):
    report = report_on(warptrace, pack(TEXT[: TEXT.index("AllReduce")].encode()))
    assert (report["devices"][0]["kernels"], report["complete"]) == (1, False)
    assert list(warnings(report)) == ["cut"]
    assert "keep it" in warptrace.run("export", "trace", "-o", "copy.wtr").stderr
    assert warptrace.report("copy.wtr") == report


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_however_it_was_saved(warptrace, encoding):
    document = traces.kineto(more=[on_gpu("kernel", "é🚀", 130, 0)])
    text = json.dumps(document, indent="\t", sort_keys=True, ensure_ascii=False)
    saved = report_on(warptrace, text.replace("\n", "\r\n").encode(encoding))
    assert saved == report_on(warptrace, json.dumps(document))
    assert saved["kernels"][-1]["name"] == "é🚀"


@pytest.mark.parametrize("content", ['{"traceEvents": []}', [traces.span("cpu_op", "a", 1, 2)]])
def test_no_gpu_work_is_no_error(warptrace, content):
    report = report_on(warptrace, content if isinstance(content, str) else json.dumps(content))
    assert report["devices"] == []
    assert "No GPU work" in warptrace.run("report", "trace").stdout


REFUSED = {
    "empty": gzip.compress(b""),
    "no trace events": b'{"name": "settings", "list": [{"a": 1}]}',
    "Visual Profiler session": b'<?xml version="1.0"?>\n<session version="2">',
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\n",
    "zip archive": b"PK\x03\x04....",
    "gzip file that is cut": b"\x1f\x8b\x08\x00junk",
    "SQLite file that is cut": b"SQLite format 3\0" + 200 * b"x",
    "nested over 256": b'{"traceEvents": [{"args": ' + 100_000 * b"[",
    "hardly any of it": b"{" + 10_000 * b'"a" "deviceProperties" ',
    "several JSON documents": 2 * TEXT.encode(),
    "nsys export --type sqlite": b"NVIDIA Tegra Profiler Report 2025",
}


@pytest.mark.parametrize("said", REFUSED)
def test_what_is_no_trace_is_named(warptrace, said):
    warptrace.environment["PATH"] = ""
    (warptrace.folder / "thing").write_bytes(REFUSED[said])
    result = warptrace.run("report", "thing")
    assert (result.returncode, result.stdout) == (2, "")
    assert "thing" in result.stderr
    assert said in result.stderr


def test_the_copy_of_an_interrupted_import_is_cleared_away(warptrace):
    database = b"SQLite format 3\0" + bytes(4 << 20)
    (warptrace.folder / "other").write_bytes(gzip.compress(database[:4096]))
    slow = warptrace.start("report", "/dev/stdin")
    slow.stdin.buffer.write(database)
    slow.stdin.flush()
    assert eventually(lambda: list(warptrace.temporary.glob("*/input.sqlite")))
    warptrace.run("report", "other")
    assert list(warptrace.temporary.glob("*/input.sqlite")), "it is still in use"
    slow.kill()
    slow.wait()
    warptrace.run("report", "other")
    assert list(warptrace.temporary.iterdir()) == []


def test_gzip_bomb_is_refused(warptrace):
    bomb = gzip.compress(b"SQLite format 3\0") + 4000 * gzip.compress(bytes(4 << 20))
    (warptrace.folder / "bomb").write_bytes(bomb)
    result = warptrace.run("report", "bomb")
    assert (result.returncode, "250 times" in result.stderr) == (2, True)
    assert list(warptrace.temporary.iterdir()) == []


def test_memory_limit(warptrace):
    warptrace.environment["WARPTRACE_MEMORY_MIB"] = "0"
    result = warptrace.run("report", traces.write_kineto(warptrace.folder / "a"))
    assert (result.returncode, "WARPTRACE_MEMORY_MIB" in result.stderr) == (2, True)


def test_views_in_a_database_are_never_run(warptrace):
    path = traces.write_nsys(warptrace.folder / "what?#%41.sqlite")
    database = sqlite3.connect(path)
    database.execute(
        "CREATE VIEW CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS WITH RECURSIVE n(start) AS "
        "(SELECT 1 UNION ALL SELECT start + 1 FROM n) SELECT * FROM n"
    )
    database.close()
    assert figures(warptrace.report(path)) == [FIGURES]


def test_nsys_is_asked_to_export_its_report(warptrace):
    exported = traces.write_nsys(warptrace.folder / "exported")
    nsys = warptrace.folder / "nsys"
    nsys.write_text(f'#!/bin/sh\necho chatter\n[ "$1 $3" = "export sqlite" ] && cp {exported} $5\n')
    nsys.chmod(0o755)
    warptrace.environment["PATH"] = f"{warptrace.folder}:{os.environ['PATH']}"
    assert figures(report_on(warptrace, "NVIDIA Tegra Profiler Report 2025")) == [FIGURES]
    nsys.write_text("#!/bin/sh\necho too new; exit 1\n")
    assert "too new" in warptrace.run("report", "trace").stderr


def test_progress_bar_on_a_terminal(warptrace):
    ours, theirs = pty.openpty()
    slow = warptrace.start("report", "--json", "-", stderr=theirs)
    time.sleep(1.1)
    assert b"% " in os.read(ours, 4096)
    stdout, _ = slow.communicate(TEXT)
    assert figures(json.loads(stdout)) == [FIGURES]
    os.close(ours)
    os.close(theirs)


def test_a_bare_list_without_its_end_is_cut(warptrace):
    report = report_on(warptrace, json.dumps(traces.kineto()["traceEvents"])[:-1])
    assert (figures(report), report["complete"]) == ([FIGURES], False)


def test_events_behind_a_stray_bracket_are_counted_as_lost(warptrace):
    first, second = (json.dumps(on_gpu("kernel", name, 5, 5)) for name in "ab")
    report = report_on(warptrace, f'{{"traceEvents": [{first}], {second}]}}')
    assert (report["devices"][0]["kernels"], report["complete"]) == (1, False)


def test_a_path_in_the_last_key_is_no_cut(warptrace):
    report = report_on(warptrace, TEXT[:-1] + ', "traceName": "C:\\logs\\run\\"\n}')
    assert (figures(report), report["complete"]) == ([FIGURES], True)


def test_a_broken_last_event_costs_no_metadata(warptrace):
    good = json.dumps(on_gpu("kernel", "a", 5, 5))
    events = good + ', {"ph": "X", "ts" 1 ::}'
    text = f'{{"traceEvents": [{events}], "distributedInfo": {{"rank": 3}}}}'
    report = report_on(warptrace, text)
    assert (report["devices"][0]["rank"], "cut" in warnings(report)) == (3, False)


def test_a_start_of_zero_among_times_since_1970_is_no_time(warptrace):
    starts = [0, traces.EPOCH // 1000, traces.EPOCH // 1000 + 10]
    report = report_on(warptrace, json.dumps([on_gpu("kernel", "k", ts, 5) for ts in starts]))
    assert (report["devices"][0]["span_ns"], "untimed" in warnings(report)) == (15_000, True)


def test_a_folder_with_an_export_and_a_dead_rank(warptrace):
    (warptrace.folder / "job").mkdir()
    (warptrace.folder / "job/0.json").write_text(TEXT)
    (warptrace.folder / "job/1.json").write_text('{"schemaVersion": 1,')
    warptrace.run("export", "job/0.json", "-o", "job/0.wtr")
    report = warptrace.report("job")
    assert (figures(report), report["complete"]) == ([FIGURES], False)
    assert set(warnings(report)) == {"repeated-trace", "unfinished-trace"}


def test_export_keeps_a_files_mode_and_what_stdout_held(warptrace):
    (warptrace.folder / "trace").write_text(TEXT)
    private = warptrace.folder / "private.csv"
    private.write_text("earlier\n")
    private.chmod(0o600)
    with private.open("a") as log:
        warptrace.run("export", "trace", "--format", "csv", "-o", "/dev/stdout", stdout=log)
    assert private.read_text().startswith("earlier\n")
    assert "spin" in private.read_text()
    warptrace.run("export", "trace", "-o", private)
    assert private.stat().st_mode & 0o777 == 0o600

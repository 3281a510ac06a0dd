import os
import sqlite3
from pathlib import Path

import pytest

from support import cuda_programs

MS = 1_000_000

# mode: kernels, copies, streams
COUNTS = {
    "concurrent": (3, 0, 3),
    "one-stream": (3, 0, 1),
    "synced": (3, 0, 3),
    "default-stream": (6, 0, 4),
    "full-gpu": (3, 0, 3),
    "copy-pageable": (8, 8, 1),
    "copy-serial": (8, 8, 1),
    "copy-overlap": (8, 8, 2),
    "storm": (200_000, 0, 1),
    "threads": (200_000, 0, 4),
    "graph": (200_000, 0, 1),
}
AT_ONCE = {"concurrent": 3, "one-stream": 1, "synced": 1, "default-stream": 1, "storm": 1}


@pytest.mark.parametrize("mode", COUNTS)
def test_counts_are_exact(warptrace, known, mode):
    run = warptrace.record(known, mode)
    assert (run.status, run.warnings, run.report["complete"]) == (0, {}, True)
    gpu = run.gpu
    assert (gpu["kernels"], gpu["copies"], gpu["streams"]) == COUNTS[mode]
    assert gpu["uuid"].startswith(("GPU-", "MIG-"))
    if mode in AT_ONCE:
        assert gpu["max_concurrent_kernels"] == AT_ONCE[mode]
    if mode == "concurrent":
        spin = run.rows("kernels")["spin"]
        assert spin["median_ns"] == pytest.approx(20 * MS, rel=0.002)
        assert (spin["grid"], spin["block"]) == ([1, 1, 1], [32, 1, 1])
        assert {stream["kind"] for stream in gpu["by_stream"]} == {"non-blocking"}
    if mode == "default-stream":
        assert {stream["kind"] for stream in gpu["by_stream"]} == {"blocking", "default"}
    if mode.startswith("copy"):
        (copies,) = run.report["copies"]
        assert copies["host_memory"] == ("pageable" if mode == "copy-pageable" else "pinned")
        assert copies["bytes"] == 8 * 64 << 20
        assert (gpu["copy_kernel_overlap_ns"] > MS) == (mode == "copy-overlap")
        assert run.rows("ranges")["chunk"]["kernels"] == 8


def test_whole_graphs(warptrace, known):
    run = warptrace.record(known, "graph", 1000, options=["--graphs", "whole"])
    assert (run.gpu["whole_graphs"], run.gpu["kernels"], run.warnings) == (10, 0, {})


@pytest.mark.parametrize("detail", ["none", "launches", "all"])
def test_call_detail(warptrace, known, detail):
    run = warptrace.record(known, "storm", 100, options=["--calls", detail])
    calls = run.rows("calls")
    assert (run.gpu["kernels"], run.warnings) == (100, {})
    assert ("cudaLaunchKernel" in calls) == (detail != "none")
    assert ("cudaFuncGetAttributes" in calls) == (detail == "all")


def test_memory_copies_and_events(warptrace, features):
    run = warptrace.record(features, "memory")
    routes = {(row["direction"], row["host_memory"]) for row in run.report["copies"]}
    assert routes == {
        ("host to device", "pageable"),
        ("device to device", None),
        ("device to host", "pinned"),
    }
    assert (run.gpu["memsets"], run.warnings) == (1, {})
    assert run.gpu["peak_memory_bytes"] == pytest.approx(12 << 20, rel=0.01)
    assert {"cudaEventRecord", "cudaStreamWaitEvent", "cudaMalloc"} <= set(run.rows("calls"))


def test_waits_name_their_stream_and_event(warptrace, features):
    warptrace.record(features, "memory")
    assert warptrace.run("export", "run.wtr", "-o", "run.sqlite").returncode == 0
    rows = sqlite3.connect(warptrace.folder / "run.sqlite").execute
    [(consumer,)] = rows("select stream from copies order by start_ns desc limit 1")
    waits = list(rows("select stream, event from waits order by start_ns"))
    assert [(stream, bool(event)) for stream, event in waits] == [
        (consumer, True),
        (consumer, False),
    ]


def test_page_migration(warptrace, features):
    run = warptrace.record(features, "managed")
    moved = {row["direction"]: row["bytes"] for row in run.report["copies"]}
    assert moved == {"host to device": 4 << 20, "device to host": 4 << 20}
    assert {row["host_memory"] for row in run.report["copies"]} == {"migration"}
    assert (run.gpu["streams"], run.warnings) == (1, {})


def test_ranges_follow_graph_replays(warptrace, features):
    ranges = warptrace.record(features, "graph-ranges").rows("ranges")
    assert {name: row["kernels"] for name, row in ranges.items()} == {
        "replay": 15,
        "layer": 10,
        "set-up": 0,
    }
    assert ranges["layer"]["gpu_ns"] == pytest.approx(10 * MS, rel=0.02)


@pytest.mark.parametrize("name", ["wanted", "profiler"])
@pytest.mark.parametrize("calls", ["launches", "none"])
def test_range_option(warptrace, features, name, calls):
    run = warptrace.record(features, "windows", options=["--range", name, "--calls", calls])
    assert (run.kernel_counts, run.warnings) == ({"inside": 30}, {})


def test_delay_and_duration(warptrace, features):
    run = warptrace.record(features, "steady", options=["--delay", "1.3s", "--duration", "300ms"])
    assert (run.status, run.warnings, run.stdout.split()[-1]) == (0, {}, "246")
    assert run.gpu["kernels"] == pytest.approx(30, abs=2)
    assert run.rows("calls")["cudaLaunchKernel"]["count"] == run.gpu["kernels"]


def test_short_lived_threads(warptrace, features):
    run = warptrace.record(features, "short-threads")
    assert (run.kernel_counts, run.warnings) == ({"inside": 2000}, {})


def test_captured_ranges_under_a_window(warptrace, features):
    run = warptrace.record(features, "graph-ranges", options=["--range", "replay"])
    assert (run.rows("ranges")["layer"]["kernels"], run.warnings) == (10, {})


def test_device_reset(warptrace, features):
    run = warptrace.record(features, "reset")
    assert (run.kernel_counts, run.warnings) == ({"inside": 2}, {})


def test_selftest(warptrace):
    result = warptrace.run("selftest", "-o", "selftest.wtr")
    assert result.returncode == 0, result.stdout + result.stderr
    report = warptrace.report("selftest.wtr")
    assert (report["devices"][0]["max_concurrent_kernels"], report["warnings"]) == (3, [])


OTHER_CUPTIS = [path for path in os.environ.get("WARPTRACE_TEST_CUPTI", "").split(":") if path]


@pytest.mark.parametrize("path", OTHER_CUPTIS)
def test_other_cupti(warptrace, known, features, path):
    options = ["--cupti", Path(path).resolve()]
    run = warptrace.record(known, "copy-overlap", options=options)
    assert (run.gpu["kernels"], run.gpu["copies"], run.warnings) == (8, 8, {})
    assert run.report["processes"][0]["cupti_path"] == str(Path(path).resolve())
    assert warptrace.record(known, "threads", 20_000, options=options).gpu["kernels"] == 20_000
    ranges = warptrace.record(features, "graph-ranges", options=options).rows("ranges")
    assert ranges["layer"]["kernels"] == 10
    causes = cuda_programs.program("causes")
    findings = warptrace.record(causes, "event-wait", options=options).report["findings"]
    assert findings[0]["id"] == "event-wait"
    hang = warptrace.record("timeout", "-s", "KILL", "2", known, "hang", options=options)
    assert hang.kernel_counts == {"tiny": 1000}
    assert "spin" in hang.warnings["still-running"]


@pytest.mark.parametrize("arguments", [[], ["--graph"]])
def test_example_solver(warptrace, arguments):
    run = warptrace.record(cuda_programs.solver(), *arguments, options=["--range", "solve"])
    assert (run.status, run.warnings) == (0, {})
    assert run.rows("ranges")["ten steps"]["kernels"] == run.gpu["kernels"]


def test_copies_of_a_batch_count_singly(warptrace, features):
    run = warptrace.record(features, "batched-copies")
    (copies,) = run.report["copies"]
    assert (run.gpu["copies"], copies["count"], copies["bytes"]) == (32, 32, 32 * 4096)


def test_ranges_with_payloads(warptrace, features):
    (pushed,) = warptrace.record(features, "payload-ranges").report["ranges"]
    assert (pushed["name"], pushed["kernels"], pushed["open"]) == ("pushed", 1, 0)


def test_a_full_green_context_has_no_room(warptrace):
    run = warptrace.record(cuda_programs.program("green"))
    assert (run.status, run.kernel_counts, run.warnings) == (0, {"spin": 11}, {})
    assert not {"same-stream", "small-grid"} & {each["id"] for each in run.report["findings"]}

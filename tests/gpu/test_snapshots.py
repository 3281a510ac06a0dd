"""The flight recorder and --standby on real CUPTI."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import cuda_programs
from support.live_jobs import LiveJob, wait_for
from support.python_programs import line_marked

PROGRAM = cuda_programs.PROGRAMS / "long_job.py"
JOB = [sys.executable, PROGRAM]
KEEP = ["-o", "run.wtr", "--keep", "3s"]


def digests_of(process):
    stdout, stderr = process.communicate("exit 0\n", timeout=120)
    assert process.returncode == 0, stderr
    return stdout.split("steps ")[1].split()


@pytest.mark.parametrize(
    "options", [[*KEEP, "--auto-snapshots", "0"], ["--standby"]], ids=["keep", "standby"]
)
def test_twenty_snapshots_read_without_a_warning_and_change_no_result(warptrace, options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(JOB, text=True, **pipes) as bare:
        job = LiveJob(warptrace, *options, command=JOB)
        time.sleep(4)
        for number in range(20):
            asks_ahead = "--standby" in options or number % 2
            snapshot = job.snapshot(*(["--duration", "500ms"] if asks_ahead else []))
            assert (snapshot.warnings, snapshot.report["failure"]) == ({}, None), number
            assert snapshot.gpu["name"].startswith("NVIDIA")
            steps = snapshot.report["steps"]["count"]
            assert steps > 10
            assert snapshot.rows("calls")["cudaGraphLaunch"]["count"] == pytest.approx(steps, abs=4)
            assert (
                sum(line["gpu_ns"] for line in snapshot.report["lines"])
                > 0.9 * snapshot.gpu["kernel_sum_ns"]
            )
            assert snapshot.report["memory"]["peak_bytes"] > 2048 * 512 * 4
        print(snapshot.stdout)
        ours, theirs = digests_of(job.process), digests_of(bare)
    common = min(len(ours), len(theirs))
    assert common > 20
    assert ours[:common] == theirs[:common]


def test_standby_wakes_in_a_program_that_keeps_capturing_graphs(warptrace):
    job = LiveJob(warptrace, "--standby", command=[*JOB, "recapture"])
    for _ in range(5):
        assert job.snapshot("--duration", "500ms").gpu["kernels"] > 0
    job.finish()


def hang_in(warptrace):
    def saved():
        reports = {
            path: warptrace.report(path) for path in warptrace.folder.glob("run-stall-*.wtr")
        }
        return next(
            (
                (path, one)
                for path, one in reports.items()
                if one["snapshot"]["reason"] == "silence"
            ),
            None,
        )

    path, report = wait_for(saved, "a snapshot of the hang")
    print(warptrace.run("report", path, "--top", "2").stdout)
    return report


def test_a_stall_and_a_deadlock_are_caught_unasked_with_their_lines(warptrace):
    job = LiveJob(warptrace, *KEEP, command=JOB)
    job.run_for(4)
    job.order("stall 1")
    stall = job.stall_file(reason="slow-step")
    print(warptrace.run("report", "run-stall-1.wtr", "--top", "2").stdout)
    assert stall.report["snapshot"]["slow_step"]["where"][0]["line"] == line_marked(
        PROGRAM, "stall"
    )
    job.run_for(3)
    job.order("deadlock")
    failure = hang_in(warptrace)["failure"]
    lines = {line_marked(PROGRAM, mark) for mark in ("deadlock", "other side of the deadlock")}
    assert (failure["id"], {place["line"] for place in failure["where"]}) == ("host-hang", lines)


def test_a_kernel_that_does_not_end_is_named(warptrace):
    job = LiveJob(warptrace, *KEEP, command=JOB)
    job.run_for(4)
    job.order("endless")
    report = hang_in(warptrace)
    (work,) = report["snapshot"]["unfinished"]
    assert (report["failure"]["id"], work["where"]["line"]) == (
        "gpu-hang",
        line_marked(PROGRAM, "endless"),
    )
    assert "cudaDeviceSynchronize" in {thread["inside"] for thread in report["snapshot"]["threads"]}


@pytest.mark.skipif(
    not Path("/proc/self/syscall").exists(), reason="a sandbox hides blocked threads"
)
def test_a_deadlock_in_cuda_cpp_has_its_lines(warptrace):
    LiveJob(warptrace, *KEEP, command=[cuda_programs.program("deadlock", "-g")])
    failure = hang_in(warptrace)["failure"]
    source = cuda_programs.PROGRAMS / "deadlock.cu"
    lines = {line_marked(source, mark) for mark in ("deadlock", "other side of the deadlock")}
    assert (failure["id"], {place["line"] for place in failure["where"]}) == ("host-hang", lines)

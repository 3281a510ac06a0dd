"""record --counters against the stand-in CUPTI, and what doctor says of it."""

import csv
import re
import time

import pytest

from support.machines import Machine
from support.standins import app, library_path

PROGRAM = app("init launch:k:1:100ms:6 sync")


def record(warptrace, mode="", options=("--counters",)):
    warptrace.environment["STANDIN_COUNTERS"] = mode
    return warptrace.record(*PROGRAM, options=options)


def exported(warptrace, *options):
    result = warptrace.run(
        "export", "run.wtr", "--format=csv", "--table=counters", "-o", "-", *options
    )
    return list(csv.DictReader(result.stdout.splitlines()))


def test_counters_give_a_kernel_its_bound_and_reach_the_exports(warptrace):
    run = record(warptrace, options=["--counter-interval", "5ms"])
    (kernel,) = run.report["kernels"]
    assert (kernel["bound"], kernel["class"], run.warnings) == ("memory", "unknown", {})
    assert kernel["memory_limit_pct"] == pytest.approx(90, abs=3)
    # The screen is about the steps, which the host had launched long before they ran.
    assert re.search(r"\n  k .* 90% +10% +memory\n", run.stderr)
    rows = exported(warptrace)
    values = {
        (row["duration_ns"], row["dram_pct"], row["pcie_rx_mb_s"], row["nvlink_rx_mb_s"])
        for row in rows
    }
    assert values == {("5000000", "90", "2000", "")}
    assert 0 < len(exported(warptrace, "--to", "100ms")) < len(rows)
    warptrace.run("export", "run.wtr", "-o", "run.pftrace")
    assert b"issue rate, %" in (warptrace.folder / "run.pftrace").read_bytes()


def test_the_time_that_counters_take_to_start_is_not_the_programs(warptrace):
    before = time.time_ns()
    run = record(warptrace, "slow")
    assert run.report["run"]["started_unix_ns"] > before + 1e9
    first, *_ = exported(warptrace)
    assert 0 <= int(first["start_ns"]) <= int(first["duration_ns"]) + run.gpu["start_ns"]


def test_without_the_option_nvml_gives_means_but_no_bound(warptrace):
    run = warptrace.record(*app("init launch:k:1:100ms:15 sync"))
    means = run.gpu["counters"]
    assert (means["tensor_pct"], means["issue_pct"]) == (pytest.approx(5.5), None)
    assert run.report["kernels"][0]["bound"] is None
    assert record(warptrace, options=["--sample", "0s"]).gpu["counters"] is None


@pytest.mark.parametrize(
    ("mode", "advice"),
    [
        ("35", "NVreg_RestrictProfilingToAdminUsers=0"),
        ("26", "dcgmi profile --pause"),
        ("27", "cannot sample them"),
        ("43", "without MIG"),
        ("wsl", "WSL2"),
        ("fails", "stop early"),
    ],
)
def test_a_refusal_costs_only_the_counters(warptrace, mode, advice):
    run = record(warptrace, mode, ["--counters", "-q"])
    assert (run.status, run.kernel_counts, list(run.warnings)) == (0, {"k": 6}, ["no-counters"])
    assert advice in run.warnings["no-counters"]
    assert " ".join(run.stderr.split()).count(advice) == 1


def test_sampling_goes_on_after_an_overflow(warptrace):
    run = record(warptrace, "overflows", ["--counter-interval", "500us"])
    assert "1 gap(s)" in run.warnings["counters-lost"]
    assert int(exported(warptrace)[-1]["end_ns"]) > run.gpu["start_ns"] + 0.9 * run.gpu["span_ns"]


def test_an_old_cupti_records_without_counters(warptrace):
    warptrace.environment["LD_LIBRARY_PATH"] = library_path("driver")
    run = record(warptrace, options=["--counters", "--cupti", library_path("cupti12")])
    assert (run.kernel_counts, "CUPTI 12.6" in run.warnings["no-counters"]) == ({"k": 6}, True)


def test_an_impossible_interval_is_refused(warptrace):
    result = warptrace.run("record", "--counter-interval", "1us", "true")
    assert (result.returncode, "from 20us to 100ms" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("gpu", "toolkit", "restricted", "rights", "cause"),
    [
        ("H100", "12.8", 0, "0", None),
        ("H100", "12.8", 1, "000001ffffffffff", None),
        ("H100", "12.8", 1, "00000000a80425fb", "only administrators"),
        ("H100", "12.4", 0, "0", "CUPTI 12.6"),
        ("V100", "12.8", 0, "0", "compute capability 7.5"),
    ],
)
def test_doctor_says_whether_counters_will_work(warptrace, gpu, toolkit, restricted, rights, cause):
    machine = Machine(warptrace)
    machine.gpu = gpu
    machine.driver("570.86.10")
    machine.toolkit(toolkit)
    machine.write("/proc/driver/nvidia/params", f"RmProfilingAdminOnly: {restricted}\n")
    machine.write("/proc/self/status", f"CapEff:\t{rights}\n")
    diagnosis = machine.diagnose()
    assert diagnosis.verdict == "ok"
    if cause:
        assert cause in diagnosis.problem("record-without-counters")["message"]
    else:
        assert "record-without-counters" not in diagnosis.ids("note")

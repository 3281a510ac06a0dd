"""Hardware counters, beside Nsight Compute's. They need the right to profile."""

import csv
import shutil
import subprocess

import pytest

from support import cuda_programs, ordinary

BOUNDS = {
    "copy": "memory",
    "product": "compute",
    "fma_loop": "compute",
    "fp64_loop": "compute",
    "uncoalesced": "latency",
    "tiny_grid": "grid",
}
NCU_METRICS = {
    "dram__throughput.avg.pct_of_peak_sustained_elapsed": "dram_pct",
    "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed": "tensor_pct",
}


@pytest.fixture(scope="module")
def limits():
    return cuda_programs.program("limits", "-lcublas")


def known_name(name):
    return next((known for known in BOUNDS if known in name), "product")


def measured_by_ncu(program):
    options = ["--clock-control", "none", "--csv", "--metrics", ",".join(NCU_METRICS)]
    output = subprocess.check_output([shutil.which("ncu"), *options, program, "1"], text=True)
    rows = csv.DictReader(line for line in output.splitlines() if line.startswith('"'))
    return {
        (known_name(row["Kernel Name"]), NCU_METRICS[row["Metric Name"]]): float(
            row["Metric Value"]
        )
        for row in rows
    }


def test_each_kernel_gets_its_bound_and_the_shares_of_nsight_compute(warptrace, limits):
    recording = warptrace.record(limits, 40, options=["--counters"])
    assert recording.warnings == {}
    kernels = {known_name(kernel["name"]): kernel for kernel in recording.report["kernels"]}
    assert {name: kernel["bound"] for name, kernel in kernels.items()} == BOUNDS
    theirs = measured_by_ncu(limits)
    ours = {(name, key): kernels[name][key] for name, key in theirs}
    print({key: (round(ours[key], 1), theirs[key]) for key in ours})
    assert len(ours) == len(BOUNDS) * len(NCU_METRICS)
    assert ours == pytest.approx(theirs, abs=10)


def test_a_strided_stencil_is_inefficient_and_its_fix_is_at_the_limit(warptrace):
    program = cuda_programs.compiled(ordinary.FOLDER / "cuda_strided.cu", "-g")
    (finding,) = warptrace.record(program, options=["--counters"]).report["findings"]
    assert finding["id"] == "inefficient-kernel"
    assert f"ncu --set full -c 1 -k relax {program}" in finding["fix"]
    assert "planted" in finding["where"][0]["source"]
    (warptrace.folder / "run.wtr").unlink()
    fixed = warptrace.record(program, "--fixed", options=["--counters"]).report
    assert fixed["findings"] == []
    assert "at the memory limit" in fixed["verdict"]["next_step"]


def test_a_second_recorder_goes_on_without_the_counters(warptrace, limits):
    holder = warptrace.start("record", "-o", "holder.wtr", "--counters", "sh", "-c", "echo; cat")
    holder.stdout.readline()
    recording = warptrace.record(limits, 5, options=["--counters"])
    holder.communicate("")
    assert len(recording.kernel_counts) == len(BOUNDS)
    assert "another program holds them" in recording.warnings["no-counters"]


def test_without_the_option_the_steps_have_nvmls_means(warptrace, limits):
    report = warptrace.record(limits, 100).report
    if float(report["devices"][0]["compute_capability"]) < 9:
        pytest.skip("NVML has these from Hopper on")
    means = report["steps"]["devices"][0]["counters"]
    assert 50 < means["sm_activity_pct"] < 98
    assert min(means["tensor_pct"], means["dram_pct"]) > 3
    assert {kernel["bound"] for kernel in report["kernels"]} == {None}

"""Classes of kernels, and the findings that rest on them, in recordings of real programs."""

import pytest

from support.places import CASES, REAL

# The nsys files of these names hold hand-written kernels, and the others are not CUDA's.
NOT_OF_CUDA_FRAMEWORKS = ("nsys-2023", "nsys-2025", "4streams", "stuck", "three-k", "rocm", "mi300")
NOT_TRACES = ("cpu-only", "no-cuda", "not-a-trace", "expected", "SOURCES", "README")
FRAMEWORK_TRACES = [
    path
    for path in sorted([*CASES.glob("traces/*"), *CASES.glob("real/*"), *REAL.glob("torch_*")])
    if not any(word in path.name for word in NOT_OF_CUDA_FRAMEWORKS + NOT_TRACES)
]


@pytest.mark.parametrize("path", FRAMEWORK_TRACES, ids=lambda path: path.name)
def test_nine_tenths_of_a_frameworks_kernel_time_have_a_class(warptrace, path):
    report = warptrace.report(path)
    times = {row["name"]: row["total_ns"] for row in report["classes"]}
    assert sum(times.values()) == sum(kernel["total_ns"] for kernel in report["kernels"])
    assert times.get("unknown", 0) <= sum(times.values()) / 10


# The real savings are the differences to recordings of the fixed programs on the same GPU.
@pytest.mark.parametrize(
    ("program", "finding", "real_ms", "code", "advice"),
    [
        ("fp32", "no-tensor-cores", 38.3, None, "set_float32_matmul_precision"),
        ("torch_vocabulary", "no-tensor-cores", 33.7, "head(body(words))", "multiple of 8"),
        ("torch_contiguous", "memory-layout", 4.16, ".contiguous()", "one order of dimensions"),
        ("torch_attention", "unfused-attention", 35.0, ".softmax(-1)", "scaled_dot_product"),
        ("torch_activation", "unfused-elementwise", 14.3, "torch.tanh", "torch.compile"),
        ("cupy_formula", "unfused-elementwise", 2.14, "cupy.sin", "cupy.fuse"),
    ],
)
def test_the_line_the_fix_and_the_saving(warptrace, program, finding, real_ms, code, advice):
    (found,) = warptrace.report(REAL / f"{program}-faulty.wtr")["findings"]
    assert (found["id"], advice in found["fix"]) == (finding, True)
    assert found["step_saving_ns"] / 1e6 == pytest.approx(real_ms, rel=0.25)
    assert found["saving_is_lower_bound"] == (finding == "memory-layout")
    assert not found["saving_is_lower_bound"] or found["step_saving_ns"] / 1e6 <= real_ms
    assert code is None or code in found["where"][0]["source"]


@pytest.mark.parametrize("program", ["conv1d", "instance_norm"])
def test_channels_last_is_not_advised_where_operators_need_channels_first(warptrace, program):
    report = warptrace.report(REAL / f"{program}.wtr")
    assert report["steps"]["by_class_ns"]["layout change"] > report["steps"]["mean_ns"] / 5
    assert "memory-layout" not in [finding["id"] for finding in report["findings"]]


def test_xlas_wait_between_launches_is_not_the_hosts_limit(warptrace):
    (finding,) = warptrace.report(REAL / "jax_highest.wtr")["findings"]
    assert finding["id"] == "no-tensor-cores"
    assert finding["step_saving_ns"] / 1e6 == pytest.approx(2.32, rel=0.25)


def test_a_steps_time_by_class(warptrace):
    path = REAL / "torch_vocabulary-faulty.wtr"
    steps = warptrace.report(path)["steps"]
    assert sum(steps["by_class_ns"].values()) == pytest.approx(steps["busy_ns"], rel=0.02)
    assert {"matrix product", "normalisation", "optimizer"} <= set(steps["by_class_ns"])
    assert "A step's kernels: matrix product " in warptrace.run("report", path).stdout

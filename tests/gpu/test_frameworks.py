import importlib.util
import socket
import sys

import pytest

from support.cuda_programs import PROGRAMS

SCRIPT = PROGRAMS / "frameworks.py"


def record(warptrace, mode):
    package = mode.split("-")[0]
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"{package} is not installed")
    run = warptrace.record(sys.executable, SCRIPT, mode)
    assert (run.status, run.stdout) == (0, "True\n"), run.stderr
    print(run.stderr)
    return run


def count_of(run, part):
    return sum(row["count"] for row in run.report["kernels"] if part in row["full_name"])


def test_torch_eager(warptrace):
    run = record(warptrace, "torch-eager")
    assert run.warnings == {}
    assert "-packages/" in run.report["processes"][0]["cupti_path"]
    # The backward pass is launched from another thread, and belongs to the step all the same.
    assert run.rows("ranges")["step"]["kernels"] >= run.gpu["kernels"] - 6 > 25


def test_torch_graph(warptrace):
    run = record(warptrace, "torch-graph")
    assert (run.rows("ranges")["captured"]["kernels"], run.warnings) == (40, {})


@pytest.mark.parametrize("mode", ["torch-fork", "torch-spawn"])
def test_torch_workers(warptrace, mode):
    run = record(warptrace, mode)
    assert (len(run.report["processes"]), len(run.report["devices"])) == (2, 1)
    assert (count_of(run, "cos"), run.warnings) == (100, {})


def record_two_ranks(warptrace, mode):
    if importlib.util.find_spec("torch") is None:
        pytest.skip("torch is not installed")
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = ["--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"]
    return warptrace.record(*launcher, *meeting, SCRIPT, mode)


def test_torchrun(warptrace):
    run = record_two_ranks(warptrace, "worker")
    assert (run.status, count_of(run, "cos"), run.warnings) == (0, 100, {}), run.stderr
    assert {0, 1} <= {process["rank"] for process in run.report["processes"]}


def test_every_range_of_nccl_is_closed(warptrace):
    run = record_two_ranks(warptrace, "rank")
    assert (run.status, run.warnings) == (0, {}), run.stderr
    ranges = run.rows("ranges")
    assert [name for name, row in ranges.items() if row["open"]] == []
    assert (ranges["ncclAllReduce"]["count"], ranges["ncclCommInitRankConfig"]["kernels"]) == (
        20,
        0,
    )


def test_operators_of_emit_nvtx(warptrace):
    cosine = record(warptrace, "torch-emit-nvtx").rows("ranges")["aten::cos_"]
    assert (cosine["count"], cosine["kernels"]) == (50, 50)


@pytest.mark.parametrize(
    ("mode", "kernels", "name"),
    [
        ("torch-profiler", 2, "torch.profiler"),
        ("torch-insistent-profiler", 3, "own profiler"),
        ("jax-profiler", 3, "jax.profiler"),
    ],
)
def test_program_with_its_own_profiler(warptrace, mode, kernels, name):
    run = record(warptrace, mode)
    assert count_of(run, "cos") == kernels
    (warning,) = run.report["warnings"]
    assert (warning["id"], name in warning["message"]) == ("other-profiler", True)


@pytest.mark.parametrize("mode", ["jax", "cupy"])
def test_array_libraries(warptrace, mode):
    run = record(warptrace, mode)
    assert run.gpu["kernels"] >= 2
    assert run.warnings == {}


def test_triton(warptrace):
    run = record(warptrace, "triton")
    assert (run.kernel_counts["double_all"], run.warnings) == (3, {})

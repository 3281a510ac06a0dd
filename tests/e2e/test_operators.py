"""PyTorch's operators, with real releases of it for the CPU. ./dev test --full installs those."""

import tempfile

import pytest

from support.python_programs import (
    PROGRAMS,
    TORCH_PYTHONS,
    line_marked,
    name_of,
    query,
    record,
    stacks_of_kernels,
)

pytestmark = pytest.mark.parametrize("python", TORCH_PYTHONS, ids=[*map(name_of, TORCH_PYTHONS)])
PROGRAM = PROGRAMS / "operators.py"


def line(mark):
    return line_marked("operators.py", mark)


def test_kernels_have_their_operators_and_the_backward_pass_its_forward_lines(warptrace, python):
    recording = record(warptrace, python, PROGRAM, "operators")
    assert query(warptrace, "select name, source_line, count(*) from kernels group by 1, 2") == [
        ("of_exp", line("exp"), 5),
        ("of_sin", line("sin"), 5),
        ("scale", line("in the operator"), 5),
    ]
    stacks = stacks_of_kernels(warptrace, ["python", "operator", "backward"])
    functions = {name: [frame[2] for frame in stack] for name, stack in stacks.items()}
    assert functions["of_sin"] == ["<module>", "step", "aten::sin", "SinBackward0", "<lambda>"]
    assert functions["scale"].index("step") < functions["scale"].index("tests::scale")
    operators = recording.rows("operators")
    assert (operators["SinBackward0"]["count"], operators["SinBackward0"]["gpu_ns"]) == (5, 5000)
    assert operators["aten::sin"]["count"] == 5
    assert recording.warnings == {}


@pytest.mark.parametrize(
    ("workers", "said"), [(0, "loads the next batch itself"), (1, "one is busy")]
)
def test_a_slow_item_is_named_with_and_without_workers(warptrace, python, workers, said):
    # Workers pass tensors through a socket there, and a socket's path must be short.
    warptrace.environment["TMPDIR"] = tempfile.gettempdir()
    recording = record(warptrace, python, PROGRAM, workers)
    finding = recording.report["findings"][0]
    assert (finding["id"], finding["where"][0]["line"]) == ("host-gaps", line("slow item"))
    assert said in finding["message"]
    assert "num_workers" in finding["fix"]
    assert f"from operators.py:{line('loop')}:" in recording.stderr


def test_lines_and_operators_stay_right_while_the_hook_rests(warptrace, python):
    recording = record(warptrace, python, PROGRAM, "train")
    kernels = "select name, source_line, operator, count(*) from kernels group by 1, 2, 3"
    assert query(warptrace, kernels) == [
        ("forward", line("trained forward"), None, 2000),
        ("of_exp", line("trained exp"), "ExpBackward0", 2000),
        ("of_sin", line("trained sin"), "SinBackward0", 40_000),
    ]
    sin = recording.rows("operators")["aten::sin"]
    assert sin["count"] == pytest.approx(40_000, rel=0.05)
    assert sin["estimated_count"] > 0
    host_time = sum(row["host_ns"] for row in recording.report["operators"])
    assert host_time < 3 * recording.gpu["span_ns"]
    assert recording.warnings == {}

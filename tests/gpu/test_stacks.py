"""The lines behind real PyTorch's kernels."""

import sys

import pytest

from support.cuda_programs import PROGRAMS
from support.python_programs import query

pytest.importorskip("torch")


def marked_lines(report):
    marked = [row for row in report["lines"] if "  # " in (row["source"] or "")]
    return {row["source"].split("  # ")[1]: row for row in marked}


def test_compiled_kernels_have_the_models_lines_with_a_cold_cache(warptrace):
    warptrace.environment["TORCHINDUCTOR_CACHE_DIR"] = str(warptrace.folder / "cache")
    lines = marked_lines(warptrace.record(sys.executable, PROGRAMS / "lines.py", "compiled").report)
    for name in ["first", "second"]:
        assert 0 < lines[name]["backward_gpu_ns"] < lines[name]["gpu_ns"]


def test_the_backward_pass_follows_its_loss_while_the_hook_rests(warptrace):
    recording = warptrace.record(sys.executable, PROGRAMS / "lines.py", "two_losses")
    lines = marked_lines(recording.report)
    cosines = "select source_line, count(*) from kernels where full_name like '%cos_kernel%'"
    counts = dict(query(warptrace, cosines + " group by 1"))
    assert counts[lines["early"]["line"]] == 1000
    assert 1990 <= counts[lines["late"]["line"]] <= 2000
    assert recording.rows("operators")["aten::sin"]["estimated_count"] > 0
    assert recording.warnings == {}

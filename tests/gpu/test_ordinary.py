"""Programs as people write them, each recorded whole with its fault and with its fix."""

import pytest

from support import ordinary

BUSY_GPU_FINDINGS = {
    "no-tensor-cores",
    "memory-layout",
    "unfused-attention",
    "unfused-optimizer",
    "unfused-elementwise",
}


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = ordinary.KEPT or tmp_path_factory.mktemp("ordinary")
    runs = [run for name in ordinary.PROGRAMS for run in ordinary.runs_of(name, False)]
    assert ordinary.run_missing(runs, folder) == []
    return folder


@pytest.mark.parametrize("name", ordinary.PROGRAMS)
def test_the_steps_and_the_planted_fault_are_found(warptrace, recordings, name):
    planted = ordinary.PROGRAMS[name]
    runs = ordinary.runs_of(name, False)
    reports = [warptrace.report(run.result_in(recordings)) for run in runs]
    for report in reports:
        assert planted.steps / 2 <= report["steps"]["count"] <= planted.steps
        assert (report["failure"], report["verdict"]["model_error"] < 0.03) == (None, True)
    if planted.finding is None:
        assert reports[0]["verdict"]["id"] == "healthy"
        return
    # In a loop that is short of launches too, graphs would save more than the planted fault.
    # Nor is waste that the fixed program has too the planted fault.
    faulty, fixed = ([finding["id"] for finding in report["findings"]] for report in reports)
    ids = [one for one in faulty if one not in BUSY_GPU_FINDINGS or one not in fixed]
    assert ids[:1] == [planted.finding] or ids[:2] == ["launch-bound", planted.finding]
    paths = [run.result_in(recordings) for run in runs]
    assert warptrace.run("diff", *paths, "--fail-above", "0%").returncode == 0
    assert warptrace.run("diff", *reversed(paths), "--fail-above", "5%").returncode == 1


def named_line(warptrace, recordings, name):
    """The first line that the planted fault's finding names."""
    report = warptrace.report(ordinary.runs_of(name, False)[0].result_in(recordings))
    findings = [one for one in report["findings"] if one["id"] == ordinary.PROGRAMS[name].finding]
    return findings[0]["where"][0] if findings and findings[0]["where"] else {}


def test_nine_findings_in_ten_name_the_planted_line(warptrace, recordings):
    faulty = [name for name, planted in ordinary.PROGRAMS.items() if planted.finding]
    lines = {name: named_line(warptrace, recordings, name) for name in faulty}
    missed = {name for name, line in lines.items() if "planted" not in (line.get("source") or "")}
    assert len(missed) <= len(faulty) / 10, {name: lines[name] for name in missed}
    essential = [
        "loader",
        "workers",
        "metrics",
        "gc",
        "checkpoint",
        "empty_cache",
        "backward",
        "graph",
    ]
    assert not missed & {"cuda_waits", *(f"torch_{name}" for name in essential)}
    assert lines["torch_backward"]["backward_ns"] == lines["torch_backward"]["ns"]


@pytest.mark.parametrize(
    "name", [name for name, own in ordinary.PROGRAMS.items() if own.finding in BUSY_GPU_FINDINGS]
)
def test_waste_on_a_busy_gpu_goes_with_its_fix_and_saves_as_said(warptrace, recordings, name):
    planted = ordinary.PROGRAMS[name].finding
    faulty, fixed = (
        warptrace.report(run.result_in(recordings)) for run in ordinary.runs_of(name, False)
    )
    assert planted not in [finding["id"] for finding in fixed["findings"]]
    (finding,) = [finding for finding in faulty["findings"] if finding["id"] == planted]
    real = faulty["steps"]["mean_ns"] - fixed["steps"]["mean_ns"]
    print(f"{name}: {finding['step_saving_ns'] / 1e6:.2f} ms predicted, {real / 1e6:.2f} real")
    if finding["saving_is_lower_bound"]:
        assert finding["step_saving_ns"] <= real
    else:
        assert finding["step_saving_ns"] == pytest.approx(real, rel=0.25)

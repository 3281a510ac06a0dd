"""Steps, failures and fixes, on recordings of real programs."""

import json
import signal

import pytest

from support import ordinary
from support.places import CASES, REAL
from support.standins import app

FAULTS = CASES / "faults" / "traces"
needs_cases = pytest.mark.skipif(not FAULTS.exists(), reason="no real traces: set WARPTRACE_CASES")


def ids(report):
    return [finding["id"] for finding in report["findings"]]


def real_cases():
    index = CASES / "real" / "expected.json"
    entries = json.loads(index.read_text()).items() if index.exists() else []
    return [pytest.param(name, own, id=name) for name, own in entries]


@pytest.mark.parametrize(("name", "expected"), real_cases())
def test_recordings_with_a_known_answer(warptrace, name, expected):
    report = warptrace.report(CASES / "real" / name)
    steps, found = report["steps"], ids(report)
    assert not set(found) & set(expected.get("never", []))
    if "steps" in expected:
        assert expected["steps"][0] <= steps["count"] <= expected["steps"][1]
    for figure in ["mean", "median"]:
        if f"{figure}_ms" in expected:
            assert steps[f"{figure}_ns"] / 1e6 == pytest.approx(expected[f"{figure}_ms"], rel=0.1)
    if "first" in expected:
        assert found[0] in expected["first"]
    if "has" in expected:
        assert set(found[:3]) & set(expected["has"])
    for saving in ["saving", "step_saving"]:
        if f"{saving}_ms" in expected:
            low, high = expected[f"{saving}_ms"]
            assert low <= report["findings"][0][f"{saving}_ns"] / 1e6 <= high
    if "verdict" in expected:
        assert report["verdict"]["id"] == expected["verdict"]
    if "failure" in expected:
        assert (report["failure"] or {}).get("id") == expected["failure"]
    if "failed_rank" in expected:
        assert report["failure"]["rank"] == expected["failed_rank"]
    if "slowest_rank" in expected:
        assert report["slowest_rank"]["rank"] == expected["slowest_rank"]


@pytest.mark.parametrize(
    "path",
    sorted([*REAL.glob("*.wtr"), *(CASES / "real").glob("*.wtr")]),
    ids=lambda path: f"{path.parts[-3]}-{path.stem}",
)
def test_the_model_fits_and_nothing_saves_more_than_there_is(warptrace, path):
    report = warptrace.report(path)
    assert report["verdict"]["model_error"] < 0.03
    assert all((own["saving_ns"] or 0) <= own["evidence"]["total_ns"] for own in report["findings"])
    if steps := report["steps"]:
        start_up = report["start_up"]
        assert sum(start_up["parts"].values()) == start_up["ns"] == steps["start_ns"]
        assert all(own["saving_ns"] <= start_up["ns"] for own in start_up["findings"])
        assert all((own["step_saving_ns"] or 0) < steps["mean_ns"] for own in report["findings"])


@pytest.mark.parametrize(
    ("program", "cause"), [("cache", "alloc-in-loop"), ("checkpoint", "periodic-stall")]
)
def test_the_saving_in_a_pytorch_loop_is_what_its_fix_gained(warptrace, program, cause):
    faulty, fixed = (warptrace.report(REAL / f"{program}-{run}.wtr") for run in ["faulty", "fixed"])
    assert (ids(faulty)[0], fixed["verdict"]["id"]) == (cause, "healthy")
    gained = faulty["steps"]["mean_ns"] - fixed["steps"]["mean_ns"]
    assert faulty["findings"][0]["step_saving_ns"] == pytest.approx(gained, rel=0.2)


@pytest.mark.parametrize(
    ("program", "advice"),
    [
        ("torch_round_trip", ".cpu()"),
        ("torch_rnn", "torch.cuda.graph"),
        ("compiled_small", "Give torch.compile"),
        ("jax_read_loss", "jax.device_get"),
        ("cupy_pool", "free_all_blocks"),
        ("cuda_scratch", "cudaMallocAsync"),
    ],
)
def test_the_fix_is_in_the_programs_own_terms(warptrace, program, advice):
    findings = warptrace.report(REAL / f"{program}-faulty.wtr")["findings"]
    fixes = {finding["id"]: finding["fix"] for finding in findings[:2]}
    assert advice in fixes[ordinary.PROGRAMS[program].finding]


def test_a_compiled_and_graphed_program_is_not_told_to_do_that(warptrace):
    report = warptrace.report(REAL / "compile-graphs.wtr")
    assert report["start_up"]["findings"][0]["id"] == "compiling"
    (finding,) = report["findings"]
    assert finding["message"].startswith("Most work is replayed as graphs")
    assert "reduce-overhead" not in finding["fix"]


def test_the_screen_leaves_out_the_kernels_of_start_up_but_the_json_does_not(warptrace):
    path = REAL / "compile-graphs.wtr"
    tuners = warptrace.report(path)["kernels"][0]["name"]
    assert "FillFunctor<int>" in tuners

    def first_row(*options):
        return warptrace.run("report", path, *options).stdout.split("\nKernels")[1].split("\n")[1]

    assert (tuners[:30] in first_row(), tuners[:30] in first_row("--no-steps")) == (False, True)


def test_a_server_loses_time_only_inside_its_requests(warptrace):
    for options in [[], ["--range", "request"], ["--range", "request", "--no-steps"]]:
        report = warptrace.report(REAL / "server.wtr", *options)
        (request,) = report["ranges"]
        assert sum(own["saving_ns"] for own in report["findings"]) < request["host_ns"]
    assert request["median_ns"] < request["p99_ns"] < 2e6
    waits = [own["end_ns"] - own["start_ns"] for own in request["slowest"]]
    assert waits == pytest.approx([80e6] * 3, rel=0.05)


def test_a_window_has_the_steps_that_lie_whole_inside_it(warptrace):
    whole = warptrace.report(REAL / "healthy.wtr")["steps"]
    start, end = (whole["start_ns"] + int(count * whole["mean_ns"]) for count in [10.5, 40.5])
    part = warptrace.report(REAL / "healthy.wtr", "--from", f"{start}ns", "--to", f"{end}ns")
    assert start <= part["steps"]["start_ns"] < part["steps"]["end_ns"] <= end
    assert part["steps"]["count"] > 15
    assert part["steps"]["mean_ns"] == pytest.approx(whole["mean_ns"], rel=0.05)


@pytest.mark.parametrize("options", ["--step missing", "--step request --no-steps"])
def test_steps_that_cannot_be_had_are_refused(warptrace, options):
    result = warptrace.run("report", REAL / "server.wtr", *options.split())
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)


@pytest.mark.parametrize(
    ("name", "failure"), [("stuck-kernel", "gpu-hang"), ("server-deadlock", "host-hang")]
)
def test_a_hang_is_the_first_line(warptrace, name, failure):
    assert warptrace.run("report", REAL / f"{name}.wtr").stdout.startswith(f"Failed: {failure}.")


def test_record_begins_with_the_failure(warptrace):
    run = warptrace.record(*app("init launch:k:1:1ms:20 sync exit:3"))
    assert run.stderr.strip().startswith("Failed: exit-status."), run.stderr
    assert (run.status, run.report["verdict"]["id"]) == (3, "failed")


@needs_cases
def test_small_traces_that_misled(warptrace):
    def findings(name):
        return warptrace.report(FAULTS / name)["findings"]

    assert [own["id"] for own in findings("launch-bound-48.json")] == ["launch-bound"]
    assert findings("dependent-launch.json") == findings("leftover-4.json") == []
    assert "release threshold" in findings("already-malloc-async.sqlite")[0]["fix"]
    trips, pinning = findings("t4-round-trips.sqlite")
    assert (trips["id"], pinning["id"]) == ("host-round-trip", "pageable-copy")
    assert pinning["step_saving_ns"] <= 250e6 - 2 * 500e6 / 15.75  # the raw rate of PCIe 3
    assert trips["step_saving_ns"] == pytest.approx(250e6, rel=0.05)
    gate = ["--fail-above", "1%"]
    leftovers = [FAULTS / f"leftover-{count}.json" for count in [0, 4]]
    assert warptrace.run("diff", *leftovers, *gate).returncode == 0


def test_a_program_that_answers_ctrl_c_with_a_status_has_not_failed(warptrace):
    process = warptrace.start_recording(*app("on-interrupt init launch:k:1:1ms say:ready sleep:9s"))
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGINT)
    run = warptrace.finish(process)
    assert (run.status, run.report["failure"]) == (42, None)

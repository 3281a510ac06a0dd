"""Memory by line, beside PyTorch's own figures, and each way of running out of it."""

import json
import re

import pytest

from support import memory_cases, ordinary
from support.python_programs import query

MIB = 1 << 20


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = ordinary.KEPT / "memory" if ordinary.KEPT else tmp_path_factory.mktemp("memory")
    memory_cases.record_missing(folder)
    return folder


def printed(folder, name):
    return json.loads((folder / f"{name}.out").read_text().splitlines()[-1])


def findings(report, which):
    return [finding for finding in report["findings"] if finding["id"] == which]


@pytest.mark.parametrize("setting", ["", "-expandable"])
@pytest.mark.parametrize("case", ["exact", "exact_graphs"])
def test_totals_and_owners_are_pytorchs_own(warptrace, folder, case, setting):
    theirs, path = printed(folder, case + setting), folder / f"{case}{setting}.wtr"
    memory = warptrace.report(path)["memory"]
    assert (memory["end_bytes"], memory["peak_bytes"]) == (theirs["current"], theirs["peak"])
    assert memory["end_bytes"] + memory["end_cached_bytes"] == theirs["reserved"]
    assert sum(owner["bytes"] for owner in memory["owners"]) == theirs["peak"]

    live = query(warptrace, "select address, bytes from tensors where end_ns is null", path)
    assert sorted(live) == sorted(map(tuple, theirs["blocks"]))
    ours = query(warptrace, "select address, source_file, source_line from tensors", path)
    assert [row[0] for row in ours] == [address for address, _ in theirs["allocations"]]
    compared = 0
    for (_, *place), (_, frames) in zip(ours, theirs["allocations"], strict=True):
        # PyTorch has no frames for the backward pass, where we have the forward line.
        own = [frame for frame in frames if frame[0].startswith(str(ordinary.FOLDER))]
        assert place == own[0] if own else place[1] is not None
        compared += bool(own)
    assert compared > len(ours) / 4


@pytest.mark.parametrize(
    ("case", "mark", "per_step"),
    [
        ("leak", "# leak", 512),
        ("leak-expandable", "# leak", 512),
        ("leak_in_cache", "# leak_in_cache", 32),
        ("async", "# leak_in_cache", 32),
        ("concatenated", "# concatenated", 64),
        ("cuda_leak", "// planted", 64),
        ("cuda_pool", "// planted", 64),
    ],
)
def test_a_leak_has_its_line_and_its_pace(warptrace, folder, case, mark, per_step):
    finding = warptrace.report(folder / f"{case}.wtr")["findings"][0]
    assert finding["id"] == "memory-leak"
    assert finding["where"][0]["source"].endswith(mark)
    assert finding["leaked_bytes_per_step"] == pytest.approx(per_step * MIB, rel=0.03)


@pytest.mark.parametrize("case", ["leak", "leak-expandable", "cuda_abort"])
def test_the_step_at_which_it_is_full_is_foreseen_halfway(warptrace, folder, case):
    steps = warptrace.report(folder / f"{case}.wtr")["steps"]
    halfway = (steps["start_ns"] + steps["end_ns"]) // 2
    memory = warptrace.report(folder / f"{case}.wtr", "--to", f"{halfway}ns")["memory"]
    assert memory["full_at_step"] == pytest.approx(steps["count"], abs=4)


@pytest.mark.parametrize(
    "case",
    [
        "generate",
        "full_cache",
        "small_leak",
        "recovered",
        "fragmentation-expandable",
        "example-fixed",
        "jax",
    ],
)
def test_healthy_runs_have_no_leak_and_no_failure(warptrace, folder, case):
    report = warptrace.report(folder / f"{case}.wtr")
    assert (report["failure"], findings(report, "memory-leak")) == (None, [])
    if case == "generate":
        assert report["memory"]["growth_bytes_per_step"] > 0
        assert findings(report, "allocator-retries") == []
    assert report["memory"]["closed_pool"] == ("JAX" if case == "jax" else None)


@pytest.mark.parametrize(
    ("case", "cause", "said"),
    [
        ("leak", "leak", "list, dict"),
        ("leak-expandable", "leak", "list, dict"),
        ("cuda_abort", "leak", "Free that memory"),
        ("example", "kept-activations", "Run train.py:31 under torch.no_grad()"),
        ("fragmentation", "fragmentation", "expandable_segments"),
        ("other_process", "other-process", "End that process"),
        ("limited", "limit", "Raise that fraction"),
        ("large_batch", "too-large", "smaller batch"),
        ("large_in_backward", "too-large", "smaller batch"),
        ("large_optimizer", "too-large", "the weights themselves"),
        ("large_model", "too-large", "the weights themselves"),
        ("large_toy", "too-large", "smaller batch"),
    ],
)
def test_running_out_has_its_cause_and_pytorchs_figures(warptrace, folder, case, cause, said):
    report = warptrace.report(folder / f"{case}.wtr")
    failure, memory = report["failure"], report["failure"]["memory"]
    assert (failure["id"], memory["cause"]) == ("out-of-memory", cause)
    assert said in failure["fix"]
    assert bool(findings(report, "memory-leak")) == (cause == "leak")
    if case == "cuda_abort":
        assert memory["requested_bytes"] == 2048 * MIB
        return
    errors = (folder / f"{case}.err").read_text()

    def in_message(pattern):
        number, unit = re.search(pattern.replace("SIZE", r"([\d.]+) (\w+)"), errors).groups()
        return float(number) * 1024 ** ["bytes", "KiB", "MiB", "GiB"].index(unit)

    last_own = re.findall(r'File ".*/(?:ordinary|examples)/.*", line (\d+)', errors)[-1]
    (place,) = failure["where"]
    assert "_engine_run_backward" in errors if place["is_after"] else place["line"] == int(last_own)
    assert memory["requested_bytes"] == pytest.approx(in_message("allocate SIZE"), rel=0.01)
    assert memory["live_bytes"] == pytest.approx(in_message("SIZE is allocated by"), rel=0.01)
    assert memory["cached_bytes"] == pytest.approx(in_message("SIZE is reserved by"), rel=0.01)
    used = memory["live_bytes"] + memory["cached_bytes"] + memory["other_bytes"]
    free = memory["capacity_bytes"] - used
    assert free == pytest.approx(in_message("SIZE is free"), abs=128 * MIB)


def test_retries_go_with_their_fix_and_save_as_said(warptrace, folder):
    faulty, fixed = (warptrace.report(folder / f"retries{end}.wtr") for end in ["", "-expandable"])
    (finding,) = findings(faulty, "allocator-retries")
    assert finding["where"][0]["source"].endswith("# retries")
    assert "expandable_segments" in finding["fix"]
    assert findings(fixed, "allocator-retries") == []
    real = faulty["steps"]["mean_ns"] - fixed["steps"]["mean_ns"]
    print(f"retries: {finding['step_saving_ns'] / 1e6:.2f} ms predicted, {real / 1e6:.2f} real")
    assert finding["step_saving_ns"] == pytest.approx(real, rel=0.3)


def test_pytorchs_own_profile_fills_the_same_tables(warptrace, folder):
    report = warptrace.report(folder / "profiled.json.gz")
    assert report["memory"]["end_bytes"] == printed(folder, "profiled")["current"]
    (finding,) = findings(report, "memory-leak")
    assert (finding["leaked_bytes_per_step"], finding["where"][0]["function"]) == (
        256 * MIB,
        "block",
    )

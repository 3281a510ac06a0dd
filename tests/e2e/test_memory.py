"""Memory by line: the real collector with a stand-in for PyTorch's allocator, and other traces."""

import json
import sys
import textwrap

import pytest

from support import foreign_traces
from support.places import REAL, ROOT
from support.python_programs import (
    PROGRAMS,
    PYTHONS,
    TORCH_PYTHONS,
    line_marked,
    name_of,
    query,
)
from support.standins import STANDIN, app

MIB = 1 << 20


def record(warptrace, case, *options, python=sys.executable):
    warptrace.environment["PYTHONPATH"] = str(ROOT / "tests" / "support")
    library = STANDIN / "torch" / "libc10_cuda.so"
    return warptrace.record(python, "-B", PROGRAMS / "tensors.py", library, case, options=options)


def line(mark):
    return line_marked("tensors.py", mark)


def owners(memory):
    return {owner["line"]: owner["bytes"] // MIB for owner in memory["owners"]}


def leaks(report):
    return [finding for finding in report["findings"] if finding["id"] == "memory-leak"]


@pytest.mark.parametrize("python", PYTHONS, ids=name_of)
def test_the_peak_has_its_owners_and_the_end_is_the_scripts(warptrace, python):
    recording = record(warptrace, "steady", python=python)
    memory = recording.report["memory"]
    assert (memory["peak_bytes"], memory["end_bytes"]) == (400 * MIB, 300 * MIB)
    assert owners(memory) == {line("weights"): 300, line("activations"): 100}
    assert (memory["end_cached_bytes"], memory["growth_bytes_per_step"]) == (100 * MIB, 0)
    assert (memory["closed_pool"], leaks(recording.report), recording.warnings) == (None, [], {})
    assert recording.stdout == "61\n"  # PyTorch's own profiler still hears of everything


@pytest.mark.parametrize("python", TORCH_PYTHONS, ids=[*map(name_of, TORCH_PYTHONS)])
def test_releases_of_pytorch_have_the_functions_that_are_hooked(warptrace, python):
    memory = record(warptrace, "with_pytorch", python=python).report["memory"]
    assert (memory["end_bytes"], memory["closed_pool"]) == (300 * MIB, None)


@pytest.mark.parametrize("case", ["late", "threads_and_a_fork"])
def test_the_totals_stay_exact(warptrace, case):
    memory = record(warptrace, case).report["memory"]
    assert (memory["peak_bytes"], memory["end_bytes"]) == (400 * MIB, 300 * MIB)
    assert owners(memory) == {line("weights"): 300, line("activations"): 100}


def test_an_emptied_cache_is_gone_at_once(warptrace):
    assert record(warptrace, "emptied").report["memory"]["end_cached_bytes"] == 0


def test_without_stacks_the_allocator_is_left_alone(warptrace):
    record(warptrace, "steady", "--stacks", "none")
    assert query(warptrace, "select count(*) from tensors") == [(0,)]


def test_a_leak_has_its_line_its_pace_and_its_end(warptrace):
    recording = record(warptrace, "leak")
    finding = recording.report["findings"][0]
    assert (finding["id"], finding["where"][0]["line"]) == ("memory-leak", line("leak"))
    assert finding["leaked_bytes_per_step"] == 16 * MIB
    assert recording.report["memory"]["growth_bytes_per_step"] == 16 * MIB
    at_most = (8192 - 400) // 16
    assert 0.8 * at_most < finding["full_at_step"] <= at_most + 1
    assert "memory-leak: grows by 16.0 MiB a step, and fills the GPU at step" in recording.stderr


def test_a_cache_that_fills_is_no_leak(warptrace):
    report = record(warptrace, "full_cache").report
    assert (leaks(report), report["memory"]["growth_bytes_per_step"]) == ([], 0)


def test_running_out_names_the_request_the_holder_and_the_cause(warptrace):
    recording = record(warptrace, "leak_to_the_end")
    failure = recording.report["failure"]
    memory = failure["memory"]
    assert (failure["id"], failure["where"][0]["line"]) == ("out-of-memory", line("leak"))
    assert (memory["cause"], memory["requested_bytes"]) == ("leak", 256 * MIB)
    assert owners(memory) == {line("leak"): 30 * 256, line("weights"): 300}
    assert memory["cached_bytes"] == 0
    assert recording.stderr.count("fix: Find the list") == 1
    assert f"held by 7.50 GiB  tensors.py:{line('leak')}" in recording.stderr


@pytest.mark.parametrize(
    ("case", "mark", "size"),
    [("too_large", "too large", 8000), ("library_aborts", "library", 9000)],
)
def test_a_request_that_is_simply_too_large(warptrace, case, mark, size):
    failure = record(warptrace, case).report["failure"]
    assert failure["where"][0]["line"] == line(mark)
    assert failure["memory"]["cause"] == "too-large"
    assert failure["memory"]["requested_bytes"] == size * MIB


def test_a_refusal_that_the_program_gets_over_is_no_failure(warptrace):
    assert record(warptrace, "recovered").report["failure"]["id"] == "exit-status"


def test_a_refusal_is_saved_before_the_program_can_abort(warptrace):
    steps = "init launch:k:1:1ms sync allocate:9000000000 raise:6"
    failure = warptrace.record(*app(steps)).report["failure"]
    assert (failure["id"], failure["memory"]["requested_bytes"]) == ("out-of-memory", 9 * 10**9)


def test_a_program_in_cpp_has_its_tensors_with_native_stacks(warptrace):
    steps = f"load:{STANDIN / 'torch' / 'libc10_cuda.so'} init tensor:4096 launch:k:1:1ms sync"
    (owner,) = warptrace.record(*app(steps)).report["memory"]["owners"]
    assert owner["bytes"] == 4096
    callers = """
        with recursive stack(id) as (
            select stack_id from tensors union select caller_id from frames join stack using (id))
        select function from frames join stack using (id)"""
    assert any("use_tensor" in (function or "") for (function,) in query(warptrace, callers))


def test_a_window_that_hides_the_launches_does_not_deny_a_leak(warptrace):
    failure = record(warptrace, "leak_to_the_end", "--delay", "1h").report["failure"]
    assert failure["memory"]["cause"] in ("leak", "unknown")
    assert owners(failure["memory"])[line("leak")] == 30 * 256


def test_a_window_knows_the_owners_from_before_it(warptrace):
    recording = record(warptrace, "slowly", "--delay", "1s")
    expected = {line("weights"): 300, line("activations"): 100, line("early"): 64}
    assert owners(recording.report["memory"]) == expected
    ((tensors,),) = query(warptrace, "select count(*) from tensors")
    assert tensors <= recording.kernel_counts["forward"] + 4


def test_a_selection_and_its_export_have_the_same_memory(warptrace):
    steps = record(warptrace, "leak").report["steps"]
    part = ["--from", f"{steps['start_ns'] + 10 * steps['mean_ns']}ns"]
    part += ["--to", f"{steps['start_ns'] + 20 * steps['mean_ns']}ns"]
    selected = warptrace.report("run.wtr", *part)["memory"]
    assert 400 * MIB < selected["peak_bytes"] < (400 + 40 * 16) * MIB
    assert warptrace.run("export", "run.wtr", *part, "-o", "part.wtr").returncode == 0
    exported = warptrace.report("part.wtr")["memory"]
    assert (exported["peak_bytes"], owners(exported)) == (selected["peak_bytes"], owners(selected))


def test_exports_agree_with_the_report(warptrace):
    memory = record(warptrace, "leak").report["memory"]
    assert query(warptrace, "select max(live_bytes) from memory") == [(memory["peak_bytes"],)]
    rows = query(warptrace, "select source_line, bytes / 1048576 from memory_owners")
    assert dict(rows) == owners(memory)
    kept = "select source_line, count(*) from tensors where end_ns is null group by 1"
    assert dict(query(warptrace, kept)) == {line("weights"): 1, line("leak"): 40}
    assert query(warptrace, "select min(source_line) from allocations") == [(line("activations"),)]


def test_the_gate_sees_live_bytes_and_not_the_cache(warptrace):
    record(warptrace, "steady")
    (warptrace.folder / "run.wtr").rename(warptrace.folder / "before.wtr")
    record(warptrace, "leak")
    assert (
        "memory    at most 400 MiB -> 1.00 GiB"
        in warptrace.run("diff", "before.wtr", "run.wtr").stdout
    )
    gate = ["--gate", "memory", "--fail-above"]
    assert warptrace.run("diff", "before.wtr", "run.wtr", *gate, "150%").returncode == 1
    assert warptrace.run("diff", "before.wtr", "run.wtr", *gate, "160%").returncode == 0


def test_kinetos_memory_events_fill_the_same_table(warptrace):
    def memory(name, time, address, size, total):
        arguments = {"Device Type": 1, "Device Id": 1, "Addr": address, "Bytes": size}
        arguments |= {"Total Allocated": total, "Total Reserved": 64 * MIB}
        return {**foreign_traces.span("cpu_instant_event", name, time, 0, **arguments), "ph": "i"}

    events = [
        foreign_traces.span("python_function", "train.py(5): step", 200, 100),
        memory("[memory]", 210, 4096, 8 * MIB, 40 * MIB),
        memory("[memory]", 220, 8192, -2 * MIB, 38 * MIB),
        memory("[OutOfMemory]", 230, 0, 900 * MIB, 38 * MIB),
    ]
    (warptrace.folder / "trace.json").write_text(json.dumps(foreign_traces.kineto(more=events)))
    report = warptrace.report("trace.json")
    assert (report["memory"]["peak_bytes"], report["memory"]["end_bytes"]) == (40 * MIB, 38 * MIB)
    assert (owners(report["memory"]), report["memory"]["end_cached_bytes"]) == ({5: 8}, 26 * MIB)
    assert report["devices"][0]["peak_memory_bytes"] == 40 * MIB
    assert report["failure"]["memory"]["requested_bytes"] == 900 * MIB


def test_a_part_before_the_refusal_points_to_the_whole(warptrace):
    whole = ROOT / "examples" / "out_of_memory" / "run.wtr"
    warptrace.run("export", whole, "--from", "12s", "--to", "13s", "-o", "part.wtr")
    failure = warptrace.report("part.wtr")["failure"]
    assert (failure["id"], "on the whole" in failure["fix"]) == ("exit-status", True)


def test_the_manual_shows_what_its_example_gives(warptrace):
    text = warptrace.run("report", ROOT / "examples" / "out_of_memory" / "run.wtr").stdout
    failure = text.split("\n\n")[0]
    assert "fix: Run train.py:31 under torch.no_grad()" in failure
    assert textwrap.indent(failure, "    ") in (ROOT / "docs" / "memory.md").read_text()


@pytest.mark.parametrize(
    ("name", "cause", "found"),
    [
        ("generate", None, set()),
        ("retries", None, {"allocator-retries"}),
        ("large_toy", "too-large", set()),
        ("cuda_abort", "leak", {"memory-leak"}),
    ],
)
def test_real_programs(warptrace, name, cause, found):
    report = warptrace.report(REAL / f"memory_{name}.wtr")
    assert (report["failure"] and report["failure"]["memory"]["cause"]) == cause
    ids = {finding["id"] for finding in report["findings"]}
    assert ids & {"memory-leak", "allocator-retries"} == found


def test_a_pool_that_is_closed_is_called_its_size(warptrace):
    for name, framework in [("jax_highest", "JAX"), ("healthy", "PyTorch")]:
        memory = warptrace.report(REAL / f"{name}.wtr")["memory"]
        assert (memory["closed_pool"], memory["owners"]) == (framework, [])
        text = " ".join(warptrace.run("report", REAL / f"{name}.wtr").stdout.split())
        assert f"the size of {framework}'s pool and not its use" in text

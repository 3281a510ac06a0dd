import json

import pytest

from support.places import REAL, ROOT
from support.standins import app


def record_as(warptrace, name, steps):
    warptrace.record(*app(f"init {steps} sync"))
    (warptrace.folder / "run.wtr").rename(warptrace.folder / name)


def diff(warptrace, *arguments):
    result = warptrace.run("diff", "--json", *arguments)
    changes = json.loads(result.stdout)
    span = changes["span_ns"]
    assert sum(c["delta_ns"] for c in changes["changes"]) == span["after"] - span["before"]
    return result.returncode, changes


def test_names_what_changed(warptrace):
    record_as(warptrace, "a", "launch:same:1:50ms launch:grown:1:30ms launch:gone:1:9ms")
    record_as(warptrace, "b", "launch:same:1:50.1ms launch:grown:1:90ms launch:new:1:20ms")
    status, result = diff(warptrace, "a", "b")
    kernels = [c for c in result["changes"] if c["kind"] == "kernel"]
    assert [(c["name"], c["delta_ns"], c["within_noise"]) for c in kernels] == [
        ("grown", 60_000_000, False),
        ("new", 20_000_000, False),
        ("gone", -9_000_000, False),
        ("same", 100_000, True),
    ]
    assert (status, kernels[1]["before_ns"], kernels[2]["after_ns"]) == (0, None, None)
    assert [difference["what"] for difference in result["setup"]] == ["command"]
    assert "new: new" in warptrace.run("diff", "a", "b").stdout

    assert diff(warptrace, "a", "b", "--fail-above", "5%")[0] == 1
    assert diff(warptrace, "a", "b", "--fail-above", "150%")[0] == 0
    assert diff(warptrace, "b", "a", "--fail-above", "0%")[0] == 0


def test_compares_per_iteration_where_counts_differ(warptrace):
    for name, steps in [("a", 3), ("b", 7)]:
        record_as(warptrace, name, f"repeat:{steps} push:step launch:k:1:40ms pop done")
    status, result = diff(warptrace, "a", "b", "--fail-above", "20%")
    assert (status, result["iterations"]) == (0, {"range": "step", "before": 3, "after": 7})


def test_says_which_findings_were_fixed(warptrace):
    record_as(warptrace, "a", "repeat:3 launch:k:1:1ms sleep:50ms done")
    record_as(warptrace, "b", "launch:k:1:100ms:3")
    assert "host-gaps" in diff(warptrace, "a", "b")[1]["findings_fixed"]


@pytest.mark.parametrize("arguments", ["a", "a empty", "a a --fail-above 5", "a missing"])
def test_refuses_what_it_cannot_compare(warptrace, arguments):
    record_as(warptrace, "a", "launch:k:1:1us")
    record_as(warptrace, "empty", "")
    result = warptrace.run("diff", *arguments.split())
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)


def test_says_which_trace_lacks_the_range(warptrace):
    record_as(warptrace, "marked", "push:step launch:k:1:1ms pop")
    record_as(warptrace, "plain", "launch:k:1:1ms")
    result = warptrace.run("diff", "--range", "step", "marked", "plain")
    assert (result.returncode, "plain: the trace has no range" in result.stderr) == (2, True)


def gate(warptrace, *arguments):
    return warptrace.run("diff", "--fail-above", "20%", *arguments).returncode


def test_the_gate_judges_the_step_and_not_start_up(warptrace):
    record_as(warptrace, "a", "repeat:12 launch:k:1:9ms launch:l:1:9ms done")
    record_as(warptrace, "b", "launch:fill:1:600ms repeat:30 launch:k:1:4ms launch:l:1:9ms done")
    steps = diff(warptrace, "a", "b")[1]["steps"]
    assert (steps["before_ns"], steps["after_ns"]) == pytest.approx((18e6, 13e6), rel=0.1)
    changes = steps["changes"]
    assert (changes[0]["name"], changes[0]["delta_ns"]) == ("k", pytest.approx(-5e6, rel=0.1))
    assert "fill" not in [change["name"] for change in changes]
    assert (gate(warptrace, "a", "b"), gate(warptrace, "b", "a")) == (0, 1)
    assert gate(warptrace, "a", "b", "--no-steps") == 1


def test_steps_of_real_runs_differ_by_their_changes(warptrace):
    steps = diff(warptrace, REAL / "cache-faulty.wtr", REAL / "cache-fixed.wtr")[1]["steps"]
    gained = steps["after_ns"] - steps["before_ns"]
    assert sum(change["delta_ns"] for change in steps["changes"]) == pytest.approx(gained, abs=2)
    assert 0 < steps["noise_ns"] < -gained / 10


def test_other_gates(warptrace):
    record_as(warptrace, "a", "allocate:1000 repeat:9 launch:k:1:9ms launch:l:1:9ms done")
    record_as(warptrace, "more", "allocate:1000 repeat:9 launch:k:1:3ms:3 launch:l:1:9ms done")
    record_as(warptrace, "longer", "allocate:1000 repeat:9 launch:k:1:19ms launch:l:1:9ms done")
    record_as(warptrace, "larger", "allocate:2000 repeat:9 launch:k:1:9ms launch:l:1:9ms done")
    for kind, culprit in [("launches", "more"), ("kernels", "longer"), ("memory", "larger")]:
        runs = ["more", "longer", "larger"]
        assert [run for run in runs if gate(warptrace, "a", run, "--gate", kind)] == [culprit]
    assert warptrace.run("diff", "a", "a", "--gate", "memory").returncode == 2


def test_a_later_run_that_failed_fails_the_gate(warptrace):
    record_as(warptrace, "a", "launch:k:1:9ms:9")
    record_as(warptrace, "failed", "launch:k:1:1ms:9 sync exit:1")
    record_as(warptrace, "at-once", "exit:1")
    for later in ["failed", "at-once", REAL / "stuck-kernel.wtr"]:
        assert gate(warptrace, "a", later) == 1
    assert warptrace.run("diff", "a", "failed").returncode == 0


def test_a_cut_side_passes_the_gate_only_by_its_steps(warptrace):
    for name, steps in [("loop", "launch:k:1:20ms:20"), ("once", "launch:k:1:20ms")]:
        record_as(warptrace, name, steps)
        (warptrace.folder / f"cut-{name}").write_bytes((warptrace.folder / name).read_bytes()[:-40])
    assert (gate(warptrace, "loop", "cut-loop"), gate(warptrace, "once", "cut-once")) == (0, 2)


def test_kernels_of_one_short_name_are_told_apart(warptrace):
    record_as(warptrace, "a", "launch:_ZN1a1kEv:1:10ms launch:_ZN1b1kEv:1:30ms")
    record_as(warptrace, "b", "launch:_ZN1a1kEv:1:30ms launch:_ZN1b1kEv:1:10ms")
    changes = diff(warptrace, "a", "b")[1]["changes"]
    kernels = {c["name"]: c["delta_ns"] for c in changes if c["kind"] == "kernel"}
    assert kernels == {"a::k()": 20_000_000, "b::k()": -20_000_000}


def test_top_bounds_the_json(warptrace):
    runs = [ROOT / f"examples/image_classifier/{name}.wtr" for name in ["before", "after"]]
    whole, bounded = (
        json.loads(warptrace.run("diff", "--json", *runs, *top).stdout)
        for top in [[], ["--top", 2]]
    )
    assert bounded["steps"]["changes"] == whole["steps"]["changes"][:2]
    assert bounded["omitted"]["steps.changes"] == len(whole["steps"]["changes"]) - 2
    assert warptrace.run("diff", *runs, "--top", 2).returncode == 2

import json

import pytest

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

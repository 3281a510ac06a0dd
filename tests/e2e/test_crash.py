"""debug --crash. The stand-in GPU faults in kernels whose names start with "bad"."""

import gzip
import json
import os
import signal

import pytest

from support.places import ROOT
from support.standins import app
from support.targets import eventually, processes_with

FAULT = "init launch:good:1:1ms:7 push:epoch push:step launch:bad:2:1ms pop pop launch:later:1:1ms"


def crash(warptrace, steps, *options):
    result = warptrace.run("debug", "--crash", "--json", *options, "--", *app(steps))
    return result, json.loads(result.stderr.splitlines()[-1])


@pytest.mark.parametrize(
    ("end", "status"), [("sync exit:1", 1), ("raise:6", 134), ("raise:9", 137)]
)
def test_blames_the_launch_however_the_program_ends(warptrace, end, status):
    result, report = crash(warptrace, f"say:mine {FAULT} {end}", "--no-rerun")
    assert (result.returncode, result.stdout) == (status, "mine\n")
    assert (report["kernel"], report["error"]) == ("bad", "cudaErrorIllegalAddress")
    assert (report["grid"], report["stream"], report["ranges"]) == (
        [2, 1, 1],
        14,
        ["epoch", "step"],
    )
    assert [operation["name"] for operation in report["last_operations"]] == ["good"] * 5
    frames = [frame["function"] for frame in report["host_stack"]]
    assert ("launch" in frames[0], frames[-1]) == (True, "main"), frames
    assert (report["line"], "once more" in result.stderr) == (None, False)


def test_a_kernel_that_outlasts_the_wait_is_still_blamed(warptrace):
    steps = "init launch:slow:1:2100ms launch:bad:1:100ms launch:queued:1:1ms sync"
    _, report = crash(warptrace, steps, "--no-rerun")
    assert (report["kernel"], report["note"]) == ("bad", None)
    assert [operation["name"] for operation in report["last_operations"]] == ["slow"]


def test_a_fault_in_a_graph_and_in_a_child(warptrace):
    nodes = "launch:first:0:1ms launch:bad:0:1ms launch:last:0:1ms"
    graph = f"call:cuStreamBeginCapture_v2 {nodes} call:cuStreamEndCapture call:cuGraphLaunch"
    _, report = crash(warptrace, f"fork init {graph} done", "--no-rerun")
    assert (report["kernel"], report["in_graph"]) == ("bad", True)
    assert "parallel branch" in report["note"]


def test_a_second_run_gives_the_line_from_a_real_core_dump(warptrace):
    """Of tests/gpu/programs/faults.cu on an H100, with the driver's own kernels blanked."""
    dump = warptrace.folder / "dump"
    dump.write_bytes(gzip.decompress((ROOT / "tests/fixtures/inlined.nvcudmp.gz").read_bytes()))
    warptrace.environment["STANDIN_DUMP"] = str(dump)
    graph = "call:cuStreamBeginCapture_v2 launch:bad:0:1ms call:cuStreamEndCapture"
    steps = f"say:once init {graph} call:cuGraphLaunch sync"
    result, report = crash(warptrace, steps)
    assert (result.stdout, "once more" in result.stderr) == ("once\n", True)
    assert (report["kernel"], report["file"]) == ("calls_helper", "/opt/faults/faults.cu")
    assert [frame["line"] for frame in report["device_stack"]] == [33, 37]

    text = warptrace.run("debug", "--crash", "--", *app(steps)).stderr
    assert "GPU fault: calls_helper read or wrote an address" in text
    assert "at       /opt/faults/faults.cu:33\n  from     /opt/faults/faults.cu:37" in text

    dump.write_bytes(dump.read_bytes()[:5000])
    result, report = crash(warptrace, steps)
    assert (report["kernel"], report["line"], "cut off" in result.stderr) == ("bad", None, True)


@pytest.mark.parametrize("outputs", ["", "exec >&- 2>&-;"])
def test_ctrl_c_in_the_second_run_keeps_the_report_and_leaves_nothing(warptrace, outputs):
    marker = warptrace.folder / "ran"
    linger = f'{outputs} sh -c "$LINGER" "$0" & wait'
    warptrace.environment["LINGER"] = 'touch "$0.again"; while :; do sleep 1; done'
    script = f'[ -e "$0" ] && {{ {linger}; }}; touch "$0"; exec "$@"'
    program = ["sh", "-c", script, marker, *app(f"{FAULT} sync exit:1")]
    session = warptrace.start("debug", "--crash", "--json", "--", *program)
    assert eventually(marker.with_suffix(".again").exists)
    os.killpg(session.pid, signal.SIGINT)
    _, said = session.communicate()
    assert (session.returncode, json.loads(said.splitlines()[-1])["kernel"]) == (1, "bad")
    assert eventually(lambda: not processes_with(str(marker)))
    assert list(warptrace.temporary.iterdir()) == []


def test_one_thread_among_many_is_blamed(warptrace):
    healthy = " ".join(f"thread repeat:50 launch:good:{n % 5}:10us done done" for n in range(16))
    steps = f"init {healthy} thread push:mine launch:good:1:1ms launch:bad:1:1ms done join sync"
    _, report = crash(warptrace, steps, "--no-rerun")
    assert (report["kernel"], report["ranges"], report["note"]) == ("bad", ["mine"], None)


def test_a_healthy_program(warptrace):
    result, report = crash(warptrace, "init launch:a:1:5ms launch:b:2:5ms sync", "-o", "kept.wtr")
    assert (result.returncode, report["error"], report["checked"]) == (0, None, True)
    assert "one at a time" in result.stderr and "no GPU fault in 2 operations" in result.stderr
    assert warptrace.report("kept.wtr")["devices"][0]["max_concurrent_kernels"] == 1


def test_an_unchecked_run_is_not_called_healthy(warptrace):
    result, report = crash(warptrace, "raise:11")
    assert (result.returncode, report["checked"]) == (139, False)
    assert "no launch was checked" in result.stderr and "--ex backtrace" in result.stderr


@pytest.mark.parametrize(
    "arguments", ["", "--crash", "--json x", "--mi --crash x", "--crash --ex run x", "--tty t x"]
)
def test_wrong_usage(warptrace, arguments):
    assert warptrace.run("debug", *arguments.split()).returncode == 2


def test_a_missing_program(warptrace):
    result = warptrace.run("debug", "--crash", "./missing")
    assert (result.returncode, "./missing" in result.stderr) == (125, True)

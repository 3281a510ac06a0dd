import os
import signal
import time

import pytest


@pytest.mark.parametrize(("mode", "status"), [("kill", 137), ("segv", 139), ("_exit", 3)])
def test_death_keeps_every_kernel(warptrace, known, mode, status):
    run = warptrace.record(known, mode)
    assert (run.status, run.kernel_counts) == (status, {"tiny": 1000})
    assert set(run.warnings) == (set() if mode == "_exit" else {"unfinished-process"})


def test_fault_keeps_the_good_kernels(warptrace, known):
    run = warptrace.record(known, "fault")
    assert (run.status, run.kernel_counts) == (1, {"tiny": 10})
    assert "illegal memory access" in run.warnings["gpu-fault"]
    assert "write_out_of_bounds" in run.warnings["untimed"]


def test_hang_names_the_running_kernel(warptrace, known):
    run = warptrace.record("timeout", "-s", "KILL", "2", known, "hang")
    assert run.kernel_counts == {"tiny": 1000}
    assert "spin" in run.warnings["still-running"]


def test_kill_of_the_whole_group(warptrace, known):
    process = warptrace.start_recording(known, "hang")
    time.sleep(2)
    os.killpg(process.pid, signal.SIGKILL)
    run = warptrace.finish(process)
    assert (run.kernel_counts, run.report["complete"]) == ({"tiny": 1000}, False)
    assert "spin" in run.warnings["still-running"]


@pytest.mark.parametrize("finished", [43, 67, 90])
def test_kill_in_steady_work_loses_at_most_250_ms(warptrace, features, finished):
    process = warptrace.start_recording(features, "steady")
    while int(process.stdout.readline()) < finished:
        continue
    os.killpg(process.pid, signal.SIGKILL)
    lost = finished - warptrace.finish(process).gpu["kernels"]
    print(f"lost {10 * lost} ms")
    assert lost <= 25


def test_long_kernel_keeps_its_end(warptrace, features):
    run = warptrace.record(features, "long-kernel")
    assert run.gpu["kernel_ns"] == pytest.approx(700e6, rel=0.001)
    assert run.warnings == {}


def test_program_that_does_not_wait(warptrace, features):
    run = warptrace.record(features, "no-final-wait")
    assert (run.kernel_counts, run.warnings) == ({"spin": 1}, {})


def test_killed_recorder_leaves_the_program_running(warptrace, features):
    process = warptrace.start_recording(features, "steady")
    while int(process.stdout.readline()) < 50:
        continue
    process.kill()
    run = warptrace.finish(process)
    assert run.stdout.split()[-1] == "246"
    assert run.stderr.count("the recorder was killed") == 1
    assert run.gpu["kernels"] >= 25

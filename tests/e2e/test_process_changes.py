"""What real programs do to their own process, and to the libraries that we share with them."""

import os
import secrets
import signal
import time
from pathlib import Path

import pytest

from support.places import BUILD
from support.standins import STANDIN, app
from support.targets import eventually

NEEDS_ROOT = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")
USES_ALL_DESCRIPTORS = pytest.mark.skipif(
    BUILD.name == "sanitize", reason="UBSan's check of a virtual call opens a pipe"
)
LATER_WORK = "repeat:3 launch:late:1:1us:1000 sync sleep:150ms done"


@pytest.mark.parametrize("pause", ["", "launch:early:1:1us sleep:300ms"])
@pytest.mark.parametrize(
    "change",
    [
        pytest.param("no-more-files", marks=USES_ALL_DESCRIPTORS),
        pytest.param("close-files no-more-files", marks=USES_ALL_DESCRIPTORS),
        pytest.param("drop-root", marks=NEEDS_ROOT),
        pytest.param("chroot:tmp drop-root", marks=NEEDS_ROOT),
    ],
)
def test_recording_goes_on_when_no_file_can_be_opened(warptrace, change, pause):
    run = warptrace.record(*app(f"init {pause} {change} {LATER_WORK} _exit:0"))
    assert (run.status, run.kernel_counts.get("late"), run.warnings) == (0, 3000, {})
    assert "standin-app" in run.report["processes"][0]["command"]
    assert list(warptrace.temporary.iterdir()) == []


@USES_ALL_DESCRIPTORS
def test_the_files_take_over_again_when_the_shortage_is_past(warptrace):
    work = "launch:k:1:1us sleep:250ms"
    shortages = f"repeat:3 no-more-files {work} files-again {work} done"
    steps = f"init push:first pop {shortages} say:ready ranges-of-input launch:k:1:1us say:done"
    recorder = warptrace.start_recording(*app(steps))
    warptrace.wait_until(lambda run: run.report["processes"])
    recorder.send_signal(signal.SIGSTOP)
    recorder.stdout.readline()
    recorder.stdin.write(secrets.token_hex(3 << 20))
    recorder.stdin.close()
    recorder.stdin = None
    recorder.stdout.readline()
    recorder.send_signal(signal.SIGCONT)
    run = warptrace.finish(recorder)
    assert (run.kernel_counts, run.warnings, run.report["complete"]) == ({"k": 7}, {}, True)


@USES_ALL_DESCRIPTORS
def test_a_loss_for_want_of_descriptors_names_that_cause(warptrace):
    steps = "init push:first pop no-more-files say:ready ranges-of-input _exit:0"
    recorder = warptrace.start_recording(*app(steps))
    recorder.stdout.readline()
    warptrace.wait_until(lambda run: run.report["processes"])
    pid = warptrace.report("run.wtr")["processes"][0]["pid"]
    # With the recorder held up, this is more than the ring takes.
    recorder.send_signal(signal.SIGSTOP)
    recorder.stdin.write(secrets.token_hex(3 << 20))
    recorder.stdin.close()
    recorder.stdin = None
    assert eventually(lambda: "zombie" in Path(f"/proc/{pid}/status").read_text())
    recorder.send_signal(signal.SIGCONT)
    warnings = warptrace.finish(recorder).warnings
    assert "(Too many open files). Raise the limit" in warnings["spool-failed"]
    assert not any("250 ms" in message for message in warnings.values())


@pytest.mark.parametrize(
    "others",
    [
        "",
        pytest.param("no-more-files", marks=USES_ALL_DESCRIPTORS),
        "thread sleep:400ms launch:k:1:1us sync done",
    ],
)
def test_main_that_ends_in_pthread_exit(warptrace, others):
    run = warptrace.record(
        "timeout", "-s", "KILL", "30", *app(f"init launch:k:1:1us sync {others} pthread-exit")
    )
    assert (run.status, run.kernel_counts, run.warnings) == (
        0,
        {"k": 1 + others.count("launch")},
        {},
    )
    assert "standin-app" in run.report["processes"][0]["command"]


def test_crash_as_cuda_starts(warptrace):
    for _ in range(5):
        run = warptrace.record(*app("init raise:9"))
        assert (len(run.report["processes"]), set(run.warnings)) == (1, {"unfinished-process"})


def test_ranges_that_are_open_at_a_kill_last_until_then(warptrace):
    command = app("init push:closed pop push:stuck launch:k:1:1us sleep:1500ms raise:9")
    began = time.monotonic_ns()
    run = warptrace.record("sh", "-c", '"$@"; sleep 2', "sh", *command)
    before_the_last_second = time.monotonic_ns() - began - 10**9
    closed, stuck = run.rows("ranges")["closed"], run.rows("ranges")["stuck"]
    assert (closed["open"], stuck["open"]) == (0, 1)
    assert 1.5e9 <= stuck["host_ns"] < before_the_last_second
    assert "stuck (1 still open)" in warptrace.run("report", "run.wtr").stdout


def test_a_programs_own_numbers_stay_in_its_names(warptrace):
    name = "request, seq = 1 prefill"
    assert list(warptrace.record(*app("init"), f"push:{name}", "pop").rows("ranges")) == [name]


def test_a_range_that_is_never_popped_is_marked(warptrace):
    assert warptrace.record(*app("init push:a launch:k:1:1us")).rows("ranges")["a"]["open"] == 1
    table = warptrace.run("export", "run.wtr", "--format=csv", "--table=ranges", "-o-").stdout
    assert [line.split(",")[-2] for line in table.splitlines()] == ["open", "1"]


def test_ranges_that_end_with_a_payload(warptrace):
    steps = "init domain-push:NCCL:ncclCommInitRankConfig payload-pop:NCCL launch:k:1:1us sync"
    (only,) = warptrace.record(*app(steps)).report["ranges"]
    assert (only["kernels"], only["open"]) == (0, 0)


@pytest.mark.parametrize("options", [[], ["--range", "mm"]])
def test_numbered_operators_are_one_operator(warptrace, options):
    names = ["mm, seq = 0, op_id = 1", "mm, op_id = 2, sizes = [[4, 4]]"]
    steps = [step for name in names for step in [f"push:{name}", "launch:k:1:1us", "pop"]]
    (only,) = warptrace.record(*app("init"), *steps, "sync", options=options).report["ranges"]
    assert (only["name"], only["count"], only["kernels"]) == ("mm", 2, 2)


@pytest.mark.parametrize("way", ["imports", "dlsym"])
def test_a_profiler_that_ignores_its_refusal_costs_us_nothing(warptrace, way):
    steps = f"init launch:k:1:1ms sync profile:{way} launch:k:1:1ms sync"
    run = warptrace.record("env", f"LD_PRELOAD={STANDIN}/cupti12/libcupti.so.12", *app(steps))
    assert (run.kernel_counts, run.gpu["kernel_sum_ns"]) == ({"k": 2}, 2_000_000)
    assert (run.rows("calls")["cuLaunchKernel"]["count"], set(run.warnings)) == (
        2,
        {"other-profiler"},
    )


def test_a_mig_instance_gets_its_gpus_samples(warptrace):
    warptrace.environment |= {
        "STANDIN_CUPTI": "mig",
        "STANDIN_NVML": "mig",
        "STANDIN_GPUS": "90,90",
    }
    run = warptrace.record(*app("init launch:k:1:400ms sync"), options=["--sample", "10ms"])
    (sensors,) = run.report["telemetry"]
    assert (run.gpu["uuid"][:6], sensors["uuid"][:12]) == ("MIG-77", "GPU-abcdef01")
    assert "sensors" in warptrace.run("report", "run.wtr").stdout

"""record --keep: the last stretch, and the snapshots that it takes unasked."""

import os
import signal
import time

import pytest

from support.live_jobs import LiveJob, wait_for
from support.python_programs import line_marked, query
from support.standins import app

KEEP = ["-o", "run.wtr", "--keep"]
SECOND = 10**9


def line_of(mark):
    return line_marked("stalls.py", mark)


def test_only_the_last_stretch_is_kept_with_all_that_explains_it(warptrace):
    steps = "init allocate:4096 push:epoch launch:early:1:1ms sync"
    steps += " repeat:400 launch:late:1:10ms sync done exit:5"
    run = warptrace.record(*app(steps), options=["--keep", "1s"])
    assert (run.status, run.warnings, run.report["complete"]) == (5, {}, True)
    assert list(run.kernel_counts) == ["late"]
    assert run.gpu["span_ns"] == pytest.approx(SECOND, rel=0.2)
    assert (run.gpu["name"], run.gpu["peak_memory_bytes"]) == ("Stand-in GPU", 4096)
    assert run.gpu["by_stream"][0]["kind"] == "non-blocking"
    assert run.rows("ranges")["epoch"]["kernels"] == run.kernel_counts["late"]
    assert run.report["start_up"]["ns"] == 0
    assert run.report["snapshot"]["reason"] is None
    assert query(warptrace, "select count(*) from kernels where stack_id is null") == [(0,)]


def test_a_short_run_is_kept_whole(warptrace):
    run = warptrace.record(*app("init launch:k:1:1ms:7 sync"), options=["--keep", "60s"])
    assert (run.kernel_counts, run.warnings, run.report["snapshot"]) == ({"k": 7}, {}, None)


def test_the_file_stays_level(warptrace):
    job = LiveJob(warptrace, *KEEP, "1s", "--auto-snapshots", "0")
    file = warptrace.folder / "run.wtr"
    job.run_for(6)
    # What it holds beyond the stretch is hidden from no reader, so its span bounds its size.
    assert warptrace.report("run.wtr")["devices"][0]["span_ns"] < 4 * SECOND
    job.finish()
    assert [path.name for path in warptrace.folder.glob("*.wtr*")] == [file.name]


@pytest.mark.parametrize("victim", ["recorder", "job"])
def test_the_stretch_survives_a_kill(warptrace, victim):
    job = LiveJob(warptrace, *KEEP, "1s", "--auto-snapshots", "0")
    job.run_for(3)
    pid = warptrace.report("run.wtr")["processes"][0]["pid"]
    os.kill(job.process.pid if victim == "recorder" else pid, signal.SIGKILL)
    stdout, _ = job.process.communicate("exit 0\n" if victim == "recorder" else None, timeout=60)
    assert stdout.startswith("steps") == (victim == "recorder"), "the program runs on"
    report = warptrace.report("run.wtr")
    assert "damaged" not in {warning["id"] for warning in report["warnings"]}
    assert report["devices"][0]["span_ns"] > 0.7 * SECOND
    assert report["lines"][0]["file"].endswith("stalls.py")


def test_a_file_that_is_removed_does_not_go_on_growing(warptrace):
    job = LiveJob(warptrace, *KEEP, "1s", "--auto-snapshots", "0")
    job.run_for(1)
    while (warptrace.folder / "run.wtr").exists():  # a new copy may be on its way
        (warptrace.folder / "run.wtr").unlink()
        time.sleep(0.5)
    assert "was removed during the run. Recording stops here" in job.process.stderr.readline()
    job.finish()


def stall_until_noticed(job, seconds, number=1):
    """On a busy machine, the watch may need longer to learn the usual step."""
    for _ in range(8):
        job.run_for(2)
        job.order(f"stall {seconds}")
        job.run_for(seconds + 1.5)
        if (job.runner.folder / f"run-stall-{number}.wtr").exists():
            return
    raise AssertionError("no stall was noticed")


def test_a_stall_is_saved_unasked_with_its_line(warptrace):
    job = LiveJob(warptrace, *KEEP, "3s")
    stall_until_noticed(job, 1.2)
    stderr = job.finish()
    saved = job.stall_file(reason="slow-step")
    assert saved.warnings == {}
    assert "a step took" in stderr
    assert saved.report["snapshot"]["slow_step"]["where"][0]["line"] == line_of("stall")
    screen = warptrace.run("report", "run-stall-1.wtr").stdout
    assert ("The GPU was idle for" in screen, "next request" in screen) == (True, False)
    assert "a stall is in run-stall-1.wtr" in stderr
    assert line_of("stall") in {
        (t["where"] or {}).get("line") for t in saved.report["snapshot"]["threads"]
    }
    # On a slow machine, the gaps between the loop's launches add up to more than the stall.
    idle = {row["line"]: row["idle_ns"] for row in saved.report["lines"]}
    assert idle[line_of("stall")] > SECOND


def test_a_silence_that_ends_becomes_a_slow_step_in_the_same_file(warptrace):
    job = LiveJob(warptrace, *KEEP, "2s", "--auto-snapshots", "1")
    job.run_for(4)
    job.order("stall 5")
    job.stall_file()
    saved = job.stall_file(reason="slow-step")
    assert saved.report["failure"] is None
    job.order("stall 1")
    job.run_for(3)
    job.finish()
    assert [path.name for path in warptrace.folder.glob("*stall*")] == ["run-stall-1.wtr"]


def hang(warptrace, order):
    job = LiveJob(warptrace, *KEEP, "2s", "--auto-snapshots", "9")
    job.run_for(4)
    job.order(order)

    def saved_hang():
        reports = [warptrace.report(path) for path in warptrace.folder.glob("run-stall-*.wtr")]
        return next((one for one in reports if one["snapshot"]["reason"] == "silence"), None)

    return job, wait_for(saved_hang, "a snapshot of the hang")


def test_a_deadlock_is_saved_unasked_with_both_its_lines(warptrace):
    job, report = hang(warptrace, "deadlock")
    lines = {line_of("deadlock"), line_of("other side of the deadlock")}
    assert report["failure"]["id"] == "host-hang"
    assert {place["line"] for place in report["failure"]["where"]} == lines
    assert {
        thread["where"]["line"] for thread in report["snapshot"]["threads"] if thread["python"]
    } == lines
    asked = job.snapshot()
    assert "Failed: host-hang" in asked.stdout
    assert "second.acquire()" in asked.stdout
    assert asked.report["steps"]["count"] > 100, "the work before the silence is still kept"


def test_a_kernel_that_never_ends_is_named(warptrace):
    _, report = hang(warptrace, "endless")
    assert (report["failure"]["id"], report["warnings"]) == ("gpu-hang", [])
    (work,) = report["snapshot"]["unfinished"]
    assert (work["name"], work["where"]["line"]) == ("endless", line_of("endless"))
    (main,) = (thread for thread in report["snapshot"]["threads"] if thread["python"])
    assert (main["where"]["line"], main["inside"]) == (
        line_of("awaits the endless"),
        "cuCtxSynchronize",
    )


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--auto-snapshots", "2"], "needs --keep"),
        (["--keep", "10ms"], "at least 1s"),
        (["--standby", "--delay", "1s"], "does not go with"),
        (["--keep", "2s", "-o", "/dev/null"], "ordinary file"),
    ],
)
def test_options_that_cannot_work_are_refused(warptrace, options, said):
    result = warptrace.run("record", *options, "--", *app("say:ran"))
    assert (result.stdout, said in result.stderr) == ("", True), result.stderr

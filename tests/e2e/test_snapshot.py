"""warptrace snapshot, and record --standby."""

import os
import random
import resource
import signal
import time
from pathlib import Path

import pytest

from support.live_jobs import LiveJob, wait_for
from support.python_programs import line_marked
from support.standins import app, library_path

KEEP = ["-o", "run.wtr", "--auto-snapshots", "0", "--keep"]
SECOND = 10**9
KERNELS = {"forward", "backward", "update"}


def length_of(snapshot):
    return snapshot.report["snapshot"]["end_ns"] - snapshot.report["snapshot"]["start_ns"]


def test_a_snapshot_is_a_whole_recording_and_the_job_goes_on(warptrace):
    job = LiveJob(warptrace, *KEEP, "1s")
    job.run_for(2)
    kept, coming = job.snapshot(), job.snapshot("--duration", "2500ms")
    for snapshot in (kept, coming):
        assert (snapshot.warnings, snapshot.report["complete"]) == ({}, True)
        assert (set(snapshot.kernel_counts), snapshot.report["failure"]) == (KERNELS, None)
        assert snapshot.report["lines"][0]["file"].endswith("stalls.py")
        assert "a snapshot of" in snapshot.stdout
    assert warptrace.run("export", "snapshot-1.wtr", "-o", "copy.wtr").stderr == ""
    assert (
        "of which this file holds"
        in warptrace.run("report", "snapshot-2.wtr", "--to", "1ms").stdout
    )
    assert length_of(kept) >= SECOND
    assert length_of(coming) == 2.5 * SECOND
    assert coming.gpu["span_ns"] > 2 * SECOND, "more than is kept"
    assert coming.report["snapshot"]["start_ns"] > kept.report["snapshot"]["end_ns"]
    job.finish()


def test_the_time_between_two_snapshots_is_not_idle(warptrace):
    job = LiveJob(warptrace, *KEEP, "1s")
    first = job.snapshot("--duration", "300ms")
    job.run_for(1)
    second = job.snapshot("--duration", "300ms")
    job.finish()
    parts = [(warptrace.folder / f"snapshot-{number}.wtr").read_bytes() for number in (1, 2)]
    (warptrace.folder / "both.wtr").write_bytes(b"".join(parts))
    both = warptrace.report("both.wtr")
    (gpu,) = both["devices"]
    assert (both["warnings"], both["complete"]) == ([], True)
    assert gpu["kernels"] >= first.gpu["kernels"] + second.gpu["kernels"]
    assert gpu["unrecorded_ns"] > SECOND / 2
    assert both["start_up"]["ns"] == 0
    assert gpu["busy_ns"] + sum(gpu["idle"].values()) + gpu["unrecorded_ns"] == gpu["span_ns"]


def test_work_that_a_range_leaves_out_is_not_idle_time(warptrace):
    steps = "init repeat:5 push:in launch:seen:1:2ms sync pop launch:unseen:1:100ms sync done"
    run = warptrace.record(*app(steps), options=["--range", "in"])
    assert run.gpu["unrecorded_ns"] > 0.39 * SECOND
    assert (
        sum(run.gpu["idle"].values()) + run.gpu["busy_ns"] + run.gpu["unrecorded_ns"]
        == run.gpu["span_ns"]
    )
    assert all((one["saving_ns"] or 0) < 0.3 * SECOND for one in run.report["findings"])
    assert "were not recorded" in run.stderr


def test_a_plain_recording_gives_snapshots_too(warptrace):
    job = LiveJob(warptrace, "-o", "run.wtr")
    job.run_for(0.2)
    result = warptrace.run("snapshot", "-q", job.process.pid)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert warptrace.report("warptrace-1.wtr")["warnings"] == []
    job.finish()
    assert warptrace.report("run.wtr")["warnings"] == []


def maps_of_program(warptrace):
    (card,) = warptrace.temporary.glob("*/job")
    return Path("/proc", card.read_text().split()[1], "maps").read_text()


@pytest.mark.parametrize("cupti", ["cupti13", "cupti12"])
def test_standby_loads_no_cupti_until_it_is_asked(warptrace, cupti):
    warptrace.environment["LD_LIBRARY_PATH"] = library_path("driver", cupti)
    job = LiveJob(warptrace, "--standby")
    wait_for(lambda: list(warptrace.temporary.glob("*/job")), "the job's card")
    assert "libcupti" not in maps_of_program(warptrace)
    for _ in range(3):
        snapshot = job.snapshot("--duration", "500ms")
        assert (snapshot.warnings, set(snapshot.kernel_counts)) == ({}, KERNELS)
        assert (snapshot.gpu["name"], length_of(snapshot)) == ("Stand-in GPU", SECOND / 2)
        assert snapshot.report["lines"][0]["file"].endswith("stalls.py")
        assert "Tracing began late" in snapshot.stdout
    assert "libcupti" in maps_of_program(warptrace)
    assert job.finish() == ""
    assert len(list(warptrace.folder.glob("*.wtr"))) == 3


def test_standby_with_a_file_keeps_its_looks_and_what_lies_between_is_not_idle(warptrace):
    job = LiveJob(warptrace, "--standby", "-o", "run.wtr")
    job.snapshot("--duration", "200ms")
    time.sleep(2)
    job.snapshot("--duration", "200ms")
    job.finish(0)
    report = warptrace.report("run.wtr")
    assert (report["warnings"], report["failure"]) == ([], None)
    assert report["devices"][0]["unrecorded_ns"] > SECOND
    steps = report["steps"]
    assert steps["mean_ns"] * steps["count"] < steps["end_ns"] - steps["start_ns"] - SECOND


def test_standby_with_keep_goes_on_after_the_first_look(warptrace):
    job = LiveJob(warptrace, "--standby", *KEEP, "60s")
    first = job.snapshot("--duration", "200ms")
    job.run_for(1)
    later = job.snapshot()
    assert later.report["snapshot"]["start_ns"] <= first.report["snapshot"]["start_ns"]
    assert length_of(later) > SECOND
    job.finish()


@pytest.mark.parametrize("options", [[], ["--keep", "5s"]])
def test_standby_that_is_never_asked_leaves_nothing(warptrace, options):
    result = warptrace.run(
        "record", "--standby", *options, "--", *app("init launch:k:1:1ms sync exit:4")
    )
    assert (result.returncode, result.stderr) == (4, "")
    assert [path.name for path in warptrace.folder.rglob("*")] == ["tmp"]


def test_standby_shows_the_threads_of_a_job_that_hung_before(warptrace):
    job = LiveJob(warptrace, "--standby")
    job.order("deadlock")
    wait_for(
        lambda: (
            f"stalls.py:{line_marked('stalls.py', 'deadlock')} in deadlock"
            in job.snapshot("--duration", "1s").stdout
        ),
        "the deadlock",
    )


def test_a_job_is_found_by_any_of_its_processes_and_from_another_tmpdir(warptrace):
    jobs = [LiveJob(warptrace, "-o", f"{name}.wtr", "--keep", "5s") for name in "ab"]
    for job, name in zip(jobs, "ab", strict=True):
        job.run_for(0.1, f"{name}.wtr")
    pids = [warptrace.report(f"{name}.wtr")["processes"][0]["pid"] for name in "ab"]
    result = warptrace.run("snapshot")
    assert result.returncode == 2
    assert all(f"warptrace:   {pid}  " in result.stderr for pid in pids), result.stderr
    warptrace.environment["TMPDIR"] = str(warptrace.folder)
    for job, pid in zip(jobs, pids, strict=True):
        for named in (pid, job.process.pid):
            assert job.snapshot(pid=named).report["processes"][0]["pid"] == pid


def test_a_process_that_warptrace_did_not_start(warptrace):
    result = warptrace.run("snapshot", os.getpid())
    assert (result.returncode, "warptrace record --keep 60s" in result.stderr) == (2, True)
    for word, said in [("99999999", "no process"), ("train.py", "not a process id")]:
        result = warptrace.run("snapshot", word)
        assert (result.returncode, said in result.stderr) == (2, True)
    assert list(warptrace.folder.glob("*.wtr")) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to give a folder away")
def test_another_users_job_is_not_asked(warptrace):
    job = LiveJob(warptrace, *KEEP, "5s")
    (folder,) = warptrace.temporary.glob("warptrace-spool-*")
    assert folder.stat().st_mode & 0o777 == 0o700
    os.chown(folder, 12345, -1)
    assert warptrace.run("snapshot", job.process.pid).returncode == 2


def test_a_job_that_ends_meanwhile_gives_what_it_has(warptrace):
    job = LiveJob(warptrace, *KEEP, "5s")
    asking = warptrace.start("snapshot", job.process.pid, "--duration", "10m", "-o", "last.wtr")
    wait_for(
        lambda: any("seen" in path.read_text() for path in warptrace.temporary.glob("*/*.request")),
        "the request",
    )
    job.run_for(0.3)
    job.finish()
    assert asking.wait(60) == 0, asking.stderr.read()
    assert warptrace.report("last.wtr")["devices"][0]["kernels"] > 0


@pytest.mark.parametrize("seed", range(4))
def test_kills_full_disks_and_snapshots_at_random_moments(warptrace, seed):
    chance = random.Random(seed)
    job = LiveJob(warptrace, "-o", "run.wtr", "--keep", "1s", *(["--standby"] if seed % 2 else []))
    finished = {}
    for number in range(12):
        time.sleep(chance.uniform(0, 0.2))
        name = f"{number}.wtr"
        mishap = chance.choice(
            ["none", "none", "kill the asker", "fill the asker's disk", "fill the recorder's disk"]
        )
        if number == 10 and seed < 2:
            mishap = "kill the recorder"

        def limit_files(mishap=mishap):
            if mishap == "fill the asker's disk":
                resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

        asking = warptrace.start(
            "snapshot",
            job.process.pid,
            "-o",
            name,
            "--duration",
            f"{chance.randint(1, 300)}ms",
            preexec_fn=limit_files,
        )
        time.sleep(chance.uniform(0, 0.5))
        if mishap == "kill the asker":
            asking.kill()
        elif mishap == "kill the recorder":
            job.process.kill()
        elif mishap == "fill the recorder's disk" and number > 7 and job.process.poll() is None:
            resource.prlimit(job.process.pid, resource.RLIMIT_FSIZE, (2000, resource.RLIM_INFINITY))
        asking.communicate(timeout=120)
        path = warptrace.folder / name
        assert path.exists() or asking.returncode != 0
        if path.exists():
            finished[name] = path.read_bytes()
    stdout, _ = job.process.communicate("exit 6\n", timeout=120)
    assert stdout.startswith("steps ")
    assert job.process.returncode == (-signal.SIGKILL if seed < 2 else 6)
    assert finished
    for name, content in finished.items():
        assert (warptrace.folder / name).read_bytes() == content
        report = warptrace.report(name)
        assert (report["complete"], report["warnings"]) == (True, []), name
    assert "damaged" not in {one["id"] for one in warptrace.report("run.wtr")["warnings"]}

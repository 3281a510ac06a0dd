"""Snapshots of a job on another machine, of every kind."""

from support.live_jobs import wait_for


def start(laptop, target, steps, *options):
    job = laptop.start("record", *options, *target.options(), "--", *target.app(steps))
    return job, int(job.stdout.readline())


def snapshot(laptop, target, *options):
    def taken():
        result = laptop.run("snapshot", *target.options(), "-o", "now.wtr", *options)
        assert result.returncode == 0, result.stderr
        return laptop.report("now.wtr")["devices"]

    wait_for(taken, "a snapshot with work")
    return laptop.report("now.wtr")


def test_a_hang_there_is_saved_here_and_the_job_answers(laptop, target):
    steps = "init say-pid repeat:600 launch:a:1:4ms launch:b:1:4ms sync done cat"
    job, pid = start(laptop, target, steps, "-o", "run.wtr", "--keep", "2s")
    report = snapshot(laptop, target, pid)
    assert (report["warnings"], {row["name"] for row in report["kernels"]}) == ([], {"a", "b"})

    def hang():
        reports = [laptop.report(path) for path in laptop.folder.glob("run-stall-*.wtr")]
        return [one for one in reports if one["snapshot"]["reason"] == "silence"]

    assert wait_for(hang, "the hang")[0]["failure"]["id"] == "host-hang"
    job.communicate("", timeout=120)
    assert job.returncode == 0
    kept = laptop.report("run.wtr")
    assert (kept["warnings"], kept["devices"][0]["kernels"] < 600) == ([], True)


def test_a_job_in_standby_there(laptop, target):
    steps = "init say-pid thread repeat:100000 launch:a:1:4ms sync done done cat _exit:0"
    job, pid = start(laptop, target, steps, "--standby")
    report = snapshot(laptop, target, pid, "--duration", "300ms")
    assert (report["warnings"], report["snapshot"]["late_start"]) == ([], True)
    job.communicate("", timeout=120)
    assert job.returncode == 0


def test_the_only_job_needs_no_number(laptop, cmd_box):
    """Under Wine, no other test's jobs are in sight."""
    result = laptop.run("snapshot", *cmd_box.options())
    assert (result.returncode, "none of your programs" in result.stderr) == (2, True)
    job, pid = start(laptop, cmd_box, "init launch:a:1:1ms sync say-pid cat", "--keep", "60s")
    assert snapshot(laptop, cmd_box)["processes"][0]["pid"] == pid
    job.communicate("", timeout=120)

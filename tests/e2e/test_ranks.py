"""Several files at once."""

import csv
import io
import socket

import pytest

from support.foreign_traces import EPOCH, FIGURES, figures, on_gpu, span, write_kineto
from support.places import REAL
from support.rights import closed_folder
from support.smi_logs import LOGS
from support.standins import app
from support.viewer import Client


@pytest.fixture
def job(warptrace):
    """Three ranks on three hosts, each begun 1 ms after the last. Rank 1 works 100 us longer."""
    folder = warptrace.folder / "job"
    folder.mkdir()
    for rank in range(3):
        more = [on_gpu("kernel", "late", 181, 100)] if rank == 1 else []
        clock = {"baseTimeNanoseconds": EPOCH + rank * 10**6, "host_name": f"node{rank}"}
        write_kineto(folder / f"{9 - rank}.json", rank=rank, more=more, **clock)
    (folder / "settings.json").write_text('{"batch": 8}')
    return folder


def test_a_folder_gives_a_row_per_rank_and_the_slowest(warptrace, job):
    report = warptrace.report(job)
    rows = [(row["rank"], row["host"], row["start_ns"]) for row in report["devices"]]
    assert rows == [(0, "node0", 10_000), (1, "node1", 1_010_000), (2, "node2", 2_010_000)]
    assert figures(report)[::2] == [FIGURES, FIGURES]
    assert report["slowest_rank"] == {"rank": 1, "own_ns": 161_000, "median_own_ns": 61_000}
    spin = next(kernel for kernel in report["kernels"] if kernel["name"] == "spin")
    assert (spin["count"], spin["total_ns"], spin["median_ns"]) == (3, 90_000, None)
    assert [warning["id"] for warning in report["warnings"]] == ["clocks"]
    text = warptrace.run("report", job)
    assert ("Slowest: rank 1 on node1" in text.stdout, "settings" in text.stderr) == (True, True)


def test_one_exported_file_lines_up_as_the_files_do(warptrace, job):
    warptrace.run("export", job, "-o", "all.wtr")
    for options in [[], ["--from", "1ms", "--to", "1050us"]]:
        apart, together = (warptrace.report(name, *options)["devices"] for name in [job, "all.wtr"])
        assert [device | {"file": None} for device in apart] == together
    assert [(device["rank"], device["kernel_ns"]) for device in together] == [(1, 20_000)]


def pause_and_launch(microseconds):
    start = 200 + microseconds
    return [
        span("cuda_runtime", "cudaLaunchKernel", start, 3, correlation=9),
        on_gpu("kernel", "next", start + 5, 30, correlation=9),
    ]


@pytest.fixture
def uneven_job(warptrace):
    """Both ranks pause on the host, and rank 1 for longer. Both call their GPU 1."""
    return [
        write_kineto(warptrace.folder / f"r{rank}.json", rank=rank, more=pause_and_launch(pause))
        for rank, pause in enumerate([2000, 9000])
    ]


@pytest.mark.parametrize("options", [[], ["--to", "5ms"]])
def test_ranks_give_the_same_findings_apart_and_joined(warptrace, uneven_job, options):
    warptrace.run("export", *uneven_job, "-o", "all.wtr")
    apart = warptrace.report(*uneven_job, *options)["findings"]
    rank = 0 if options else 1
    assert apart[0]["message"].startswith(f"Rank {rank}: The host was busy")
    assert (apart[0]["evidence"]["rank"], apart[0]["evidence"]["file"]) == (
        rank,
        str(uneven_job[rank]),
    )
    for finding in apart:
        finding["evidence"]["file"] = None
    assert warptrace.report("all.wtr", *options)["findings"] == apart


@pytest.mark.parametrize("order", [1, -1])
def test_a_finding_opens_its_own_gpu(warptrace, uneven_job, order):
    viewer = Client(warptrace.start("view", "--no-open", *uneven_job[::order]))
    titles = {group["device"]: group["title"] for group in viewer.json("outline")["groups"]}
    assert titles[viewer.json("analysis")["findings"][0]["device"]] == "GPU 1, rank 1"


def test_logs_and_other_databases_in_a_folder_are_skipped(warptrace, job):
    (job / "slurm-1.out").write_text(LOGS["table"])
    assert warptrace.report(job)["telemetry"] == []
    assert warptrace.run("export", job / "9.json", "-o", job / "queries.sqlite").returncode == 0
    assert [device["rank"] for device in warptrace.report(job)["devices"]] == [0, 1, 2]


def test_joined_ranks_of_unnamed_hosts_keep_the_doubt_about_clocks(warptrace):
    files = [write_kineto(warptrace.folder / f"{rank}.json", rank=rank) for rank in range(2)]
    for file in files:
        file.write_text(file.read_text().replace('"host_name"', '"other"'))
    warptrace.run("export", *files, "-o", "all.wtr")
    assert [warning["id"] for warning in warptrace.report("all.wtr")["warnings"]] == ["clocks"]


def test_no_findings_leaves_the_figures_as_they_are(warptrace, job):
    report = warptrace.report(job, "--no-findings")
    assert figures(report) == figures(warptrace.report(job))
    assert (report["findings"], report["critical_path"]) == ([], None)
    assert "Healthy" not in warptrace.run("report", job, "--no-findings").stdout


def test_html_and_export_see_a_folder_as_the_report_does(warptrace, job):
    warptrace.run("export", job / "9.json", "-o", job / "copy.wtr")
    (job / "dead.json").touch()
    report = warptrace.report(job)
    assert warptrace.report(job, "--html", "all.html") == report
    warptrace.run("export", job, "-o", "all.wtr")
    joined = warptrace.report("all.wtr")
    assert (figures(joined), joined["complete"]) == (figures(report), False)
    assert [warning["id"] for warning in joined["warnings"]] == ["unfinished-trace", "clocks"]


def test_a_file_named_twice_counts_once(warptrace, job):
    assert figures(warptrace.report(job / "9.json", "job/9.json")) == [FIGURES]


def test_a_range_need_not_be_in_every_file(warptrace, job):
    (job / "7.json").write_text((job / "7.json").read_text().replace('"step"', '"other"'))
    report = warptrace.report(job, "--range", "step")
    assert [device["rank"] for device in report["devices"]] == [0, 1]
    assert "no-such-range" in [warning["id"] for warning in report["warnings"]]
    assert warptrace.run("report", job, "--range", "nowhere").returncode == 2


@pytest.mark.parametrize("variable", ["SLURM_PROCID", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "RANK"])
def test_placeholders_in_the_output_name(warptrace, variable):
    warptrace.environment[variable] = "5"
    process = warptrace.start("record", "-o", "%h-%p-%r-%%r.wtr", "--", *app("init launch:a:1:1ms"))
    process.communicate()
    (device,) = warptrace.report(f"{socket.gethostname()}-{process.pid}-5-%r.wtr")["devices"]
    assert device["rank"] == 5


def test_rank_placeholder_without_a_launcher(warptrace):
    result = warptrace.run("record", "-o", "%r.wtr", "--", "true")
    assert (result.returncode, "mpirun" in result.stderr) == (2, True)


@pytest.mark.parametrize("mode", [0o000, 0o444])
def test_an_unreadable_folder_is_not_called_empty(warptrace, mode):
    with closed_folder(warptrace.folder / "job", mode) as drop_rights:
        result = warptrace.run("report", "job", preexec_fn=drop_rights)
    assert (result.returncode, "job: Permission denied" in result.stderr) == (2, True)


def exported_rows(warptrace, table, *arguments):
    result = warptrace.run("export", *arguments, "--format", "csv", "--table", table, "-o", "-")
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_times_count_from_the_earliest_file_even_if_it_lacks_the_range(warptrace, job):
    (job / "9.json").write_text((job / "9.json").read_text().replace('"step"', '"other"'))
    selected = [job, "--range", "step"]
    devices = warptrace.report(*selected)["devices"]
    assert [device["start_ns"] for device in devices] == [1_010_000, 2_010_000]
    copies = exported_rows(warptrace, "copies", *selected)
    assert [int(copy["start_ns"]) for copy in copies] == [1_010_000, 2_010_000]
    assert warptrace.report(*selected, "--html", "all.html")["devices"] == devices
    assert "no-such-range" in [
        row["warning"] for row in exported_rows(warptrace, "warnings", *selected)
    ]


def test_the_findings_table_of_several_files_is_the_reports(warptrace):
    files = [REAL / "cache-faulty.wtr", REAL / "server.wtr"]
    findings = warptrace.report(*files)["findings"]
    assert len({finding["evidence"]["file"] for finding in findings}) == 2
    assert [
        (row["message"], row["file"], int(row["start_ns"]))
        for row in exported_rows(warptrace, "findings", *files)
    ] == [(row["message"], row["evidence"]["file"], row["start_ns"]) for row in findings]


def test_ranks_that_share_a_gpu_keep_their_straggler_beside_another_run(warptrace, uneven_job):
    slow = REAL / "ranks-slow.wtr"
    findings = {
        row["id"]: row["message"] for row in warptrace.report(slow, *uneven_job)["findings"]
    }
    assert findings["straggler"].startswith(f"{slow}: Rank 1 comes last")
    assert findings["host-gaps"].startswith(f"{uneven_job[1]}, rank 1: The host was busy")

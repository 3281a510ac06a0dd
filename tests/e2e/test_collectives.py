"""Collectives, from NCCL's calls in a recording and from other tools' files."""

import csv
import io
import json
import struct

import pytest

from support.foreign_traces import NSYS_PROCESS, on_gpu, span, write_kineto, write_nsys
from support.foreign_traces import row as nsys_row
from support.live_jobs import wait_for
from support.places import CASES, REAL
from support.standins import app

WORLD = 0xF123456789ABCDEF
MIB = 1 << 20


def all_reduce(length, size=MIB, function="AllReduce"):
    return f"nccl:{function}:{WORLD}:{size} launch:ncclDevKernel_{function}:1:{length}"


def start_rank(warptrace, rank, size, steps, *options):
    warptrace.environment |= {"RANK": str(rank), "WORLD_SIZE": str(size)}
    program = app(f"init nccl-join:{WORLD}:{rank}:{size} {steps}")
    process = warptrace.start("record", "-q", "-o", "run-%r.wtr", *options, "--", *program)
    del warptrace.environment["RANK"], warptrace.environment["WORLD_SIZE"]
    return process


def rows_of(warptrace, *files):
    result = warptrace.run("export", *files, "--format", "csv", "--table", "collectives", "-o", "-")
    return list(csv.DictReader(io.StringIO(result.stdout)))


def recorded_rows(warptrace, steps, *columns, options=()):
    warptrace.record(*app(f"init {steps} sync"), options=options)
    return [tuple(row[column] for column in columns) for row in rows_of(warptrace, "run.wtr")]


def test_calls_are_numbered_by_communicator_and_peer(warptrace):
    steps = f"nccl-join:{WORLD}:2:4 nccl-join:7:1:2 {all_reduce('1ms')}"
    steps += " nccl:AllGather:7:512 launch:ncclDevKernel_Generic:1:1ms"
    for peer in [1, 3, 1]:
        steps += f" nccl:Send:{WORLD}:64:{peer} launch:ncclDevKernel_SendRecv:1:1ms"
    steps += f" {all_reduce('1ms', 8)}"
    columns = "name", "bytes", "communicator", "sequence", "communicator_rank", "peer"
    assert recorded_rows(warptrace, steps, *columns) == [
        ("all-reduce", str(MIB), str(WORLD), "1", "2", ""),
        ("all-gather", "512", "7", "1", "1", ""),
        ("send", "64", str(WORLD), "1", "2", "1"),
        ("send", "64", str(WORLD), "1", "2", "3"),
        ("send", "64", str(WORLD), "2", "2", "1"),
        ("all-reduce", "8", str(WORLD), "2", "2", ""),
    ]


def test_grouped_calls_share_their_kernel(warptrace):
    def group(*calls):
        return f"nccl:GroupStart {' '.join(calls)} nccl:GroupEnd launch:ncclDevKernel_Generic:1:1ms"

    exchanges = [f"nccl:Send:5:100:{peer} nccl:Recv:5:30:{peer}" for peer in range(4)]
    steps = f"nccl-join:5:0:4 {group(*exchanges)} {group(exchanges[1])}"
    steps += f" {group('nccl:AllReduce:5:10', 'nccl:AllReduce:5:20')}"
    assert recorded_rows(warptrace, steps, "name", "bytes") == [
        ("all-to-all", "400"),
        ("send and receive", "100"),
        ("all-reduce", "30"),
    ]


def test_calls_before_the_window_still_count(warptrace):
    steps = (
        f"nccl-join:{WORLD}:0:2 repeat:5 {all_reduce('10us')} done push:a {all_reduce('1ms')} pop"
    )
    assert recorded_rows(warptrace, steps, "sequence", options=["--range", "a"]) == [("6",)]


def test_workers_without_a_launcher_take_their_ranks_from_nccl(warptrace):
    workers = (f"fork init nccl-join:9:{rank}:2 launch:k:1:1ms sync done" for rank in [1, 0])
    report = warptrace.record(*app(" ".join(workers))).report
    assert sorted(process["rank"] for process in report["processes"]) == [0, 1]


@pytest.fixture
def slow_job(warptrace):
    """Rank 1 computes for 20 ms longer in each step. The ranks run one after the other."""
    for rank in range(3):
        work, wait = (30, 2) if rank == 1 else (10, 22)
        steps = f"repeat:12 launch:layer:1:{work}ms {all_reduce(f'{wait}ms')} done sync"
        start_rank(warptrace, rank, 3, steps).communicate()
    return [f"run-{rank}.wtr" for rank in range(3)]


def test_the_late_rank_and_the_bandwidth(warptrace, slow_job):
    report = warptrace.report(*slow_job, "--no-steps")
    first = report["findings"][0]
    assert (first["id"], first["evidence"]["rank"]) == ("straggler", 1)
    assert "most of all layer" in first["message"]
    (total,) = report["collectives"]
    assert (total["name"], total["count"], total["bytes"]) == ("all-reduce", 36, 36 * MIB)
    assert total["waiting_ns"] == pytest.approx(24 * 20e6, rel=0.1)
    assert max(report["ranks"], key=lambda rank: rank["waited_for_ns"])["rank"] == 1


def test_work_between_the_selected_steps_makes_no_straggler(warptrace):
    for rank, (between, wait) in enumerate([("launch:evaluate:1:20ms", 2), ("", 22)]):
        steps = f"repeat:12 {between} push:a launch:k:1:5ms {all_reduce(f'{wait}ms')} pop done sync"
        start_rank(warptrace, rank, 2, steps).communicate()

    def has_straggler(*options):
        findings = warptrace.report("run-0.wtr", "run-1.wtr", *options)["findings"]
        return "straggler" in [row["id"] for row in findings]

    assert (has_straggler(), has_straggler("--range", "a")) == (True, False)


def test_a_second_file_of_a_rank_is_pointed_out(warptrace, slow_job):
    (warptrace.folder / slow_job[0]).rename(warptrace.folder / "first.wtr")
    start_rank(warptrace, 0, 3, f"{all_reduce('1ms')} sync").communicate()
    report = warptrace.report("first.wtr", *slow_job)
    assert "repeated-ranks" in [warning["id"] for warning in report["warnings"]]
    assert report["findings"][0]["id"] == "straggler"
    (warptrace.folder / "run-0.wtr").rename(warptrace.folder / "first-stall-1.wtr")
    assert len(warptrace.report(".")["ranks"]) == 3


def test_one_rank_alone_knows_no_waiting(warptrace, slow_job):
    report = warptrace.report(slow_job[1])
    (total,) = report["collectives"]
    assert (total["waiting_ns"], report["ranks"]) == (None, [])
    assert total["bus_bytes_per_second"] == pytest.approx(MIB * 4 / 3 / 2e-3)


def hung_job(warptrace, *last_steps, options=()):
    """Returns once the ranks have been stuck for long enough."""
    before = f"repeat:3 {all_reduce('1ms')} done sync"
    ranks = [
        start_rank(warptrace, rank, len(last_steps), f"{before} {steps} sleep:600s", *options)
        for rank, steps in enumerate(last_steps)
    ]
    files = [f"run-{rank}.wtr" for rank in range(len(ranks))]

    def has_hung(file):
        result = warptrace.run("report", "--json", file)
        return result.returncode == 0 and json.loads(result.stdout)["failure"]

    for file, steps in zip(files, last_steps, strict=True):
        if steps:
            wait_for(lambda file=file: has_hung(file), "a hang")
        else:
            wait_for(lambda file=file: len(rows_of(warptrace, file)) == 3, "the last collective")
    return ranks, files


def stopped(warptrace, ranks, files):
    for rank in ranks:
        rank.terminate()
    for rank in ranks:
        rank.communicate()
    return warptrace.report(*files)["failure"]


def absentees(failure):
    return [(rank["rank"], rank["reason"]) for rank in failure["collective"]["absent"]]


def test_a_rank_that_never_comes(warptrace):
    ranks, files = hung_job(warptrace, all_reduce("1000s"), "", all_reduce("1000s"))
    failure = stopped(warptrace, ranks, files)
    hung = failure["collective"]
    assert (failure["id"], failure["rank"]) == ("collective-hang", 1)
    assert (hung["name"], hung["bytes"], hung["sequence"]) == ("all-reduce", MIB, 4)
    assert (hung["waiting_ranks"], absentees(failure)) == ([0, 2], [(1, "never-called")])
    without_it = warptrace.report(files[0], files[2])["failure"]
    assert (without_it["rank"], "no trace of rank 1" in without_it["message"]) == (None, True)


def test_the_ranks_of_another_run_are_not_blamed(warptrace):
    ranks, files = hung_job(warptrace, all_reduce("1000s"), "")
    stopped(warptrace, ranks, files)
    hung = [(warptrace.folder / file).rename(warptrace.folder / f"hung-{file}") for file in files]
    longer = "sleep:6s launch:k:1:1ms sync"
    for rank in [start_rank(warptrace, rank, 2, longer) for rank in range(2)]:
        rank.communicate()
    failure = warptrace.report(*hung, *files)["failure"]
    assert (failure["id"], absentees(failure)) == ("collective-hang", [(1, "never-called")])


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (all_reduce("1000s", function="AllGather"), "all-gather of 1.00 MiB in its place"),
        (all_reduce("1000s", size=2 * MIB), "all-reduce of 2.00 MiB in its place"),
    ],
)
def test_a_rank_that_calls_another(warptrace, other, words):
    failure = stopped(warptrace, *hung_job(warptrace, other, *[all_reduce("1000s")] * 2))
    assert (absentees(failure), words in failure["message"]) == ([(0, "called-another")], True)


def test_a_chain_of_waits_is_followed_to_its_end(warptrace):
    def receive(peer):
        return f"nccl:Recv:{WORLD}:64:{peer} launch:ncclDevKernel_SendRecv:1:1000s"

    failure = stopped(warptrace, *hung_job(warptrace, receive(1), receive(2), ""))
    assert (failure["collective"]["waiting_ranks"], failure["rank"]) == ([1], 2)


@pytest.mark.parametrize(
    ("steps", "absent"),
    [
        (
            [
                f"nccl:{name}:{WORLD}:64:{peer} launch:ncclDevKernel_SendRecv:1:1000s"
                for name, peer in [("Send", 1), ("Recv", 0)]
            ],
            [],
        ),
        ([all_reduce("1000s"), f"{all_reduce('1ms')} {all_reduce('1000s')}"], [(1, "finished-it")]),
    ],
)
def test_a_hang_in_which_all_calls_agree_points_at_the_links(warptrace, steps, absent):
    failure = stopped(warptrace, *hung_job(warptrace, *steps))
    assert (absentees(failure), "links" in failure["fix"]) == (absent, True)


def test_snapshots_under_a_launcher_gather_a_live_hang(warptrace):
    ranks, _ = hung_job(warptrace, "", all_reduce("1000s"))
    for rank, process in enumerate(ranks):
        warptrace.environment |= {"PMI_RANK": str(rank), "PMI_SIZE": "2"}
        result = warptrace.run("snapshot", "-o", "stuck-%r.wtr")
        assert (result.returncode, result.stdout, process.poll()) == (0, "", None), result.stderr
        assert ("warptrace report stuck-*.wtr" in result.stderr) == (rank == 0)
    assert absentees(warptrace.report("stuck-0.wtr", "stuck-1.wtr")["failure"]) == [
        (0, "never-called")
    ]


def test_a_hang_is_explained_under_standby_too(warptrace):
    ranks = [
        start_rank(
            warptrace,
            rank,
            2,
            f"repeat:{calls} {all_reduce('1ms')} done say:stuck sleep:600s",
            "--standby",
        )
        for rank, calls in enumerate([9, 6])
    ]
    for rank, process in enumerate(ranks):
        assert process.stdout.readline() == "stuck\n"
        warptrace.run("snapshot", process.pid, "--duration", "2s", "-q", "-o", f"stuck-{rank}.wtr")
    failure = warptrace.report("stuck-0.wtr", "stuck-1.wtr")["failure"]
    assert (failure["collective"]["sequence"], absentees(failure)) == (7, [(1, "never-called")])


def test_a_watchdogs_abort_is_a_hang(warptrace):
    steps = (
        f"repeat:8 launch:k:1:1ms {all_reduce('1ms')} sync done {all_reduce('2500ms')} sync exit:1"
    )
    start_rank(warptrace, 0, 2, steps).communicate()
    failure = warptrace.report("run-0.wtr")["failure"]
    assert (failure["id"], "until it was aborted" in failure["message"]) == (
        "collective-hang",
        True,
    )


def test_kineto_gives_bytes_and_peers(warptrace):
    def kernel(number, name, **arguments):
        group = {"dtype": "BFloat16", "Group size": 4, "Process Group Name": "3"}
        arguments |= {"Collective name": name, "In msg nelems": 400, "Out msg nelems": 100}
        start = 200 + 50 * number
        return [
            span("cuda_runtime", "cudaLaunchKernel", start, 3, correlation=20 + number),
            on_gpu(
                "kernel",
                "ncclDevKernel_Generic",
                start + 5,
                30,
                correlation=20 + number,
                **group,
                **arguments,
            ),
        ]

    more = [*kernel(0, "_reduce_scatter_base", Seq=9), *kernel(1, "send", **{"Dst Rank": 6})]
    rows = rows_of(warptrace, write_kineto(warptrace.folder / "a.json", rank=5, more=more))
    assert [(row["name"], row["bytes"], row["sequence"], row["peer"]) for row in rows[1:]] == [
        ("reduce-scatter", "200", "9", ""),
        ("send", "800", "", "6"),
    ]


def test_nsys_gives_its_payloads(warptrace):
    thread = {"globalTid": NSYS_PROCESS | 50}

    def event(start, kind, text, schema=0, payload=b""):
        blob = struct.pack("<4Q", 8, schema, len(payload), 32 + len(payload)) + payload
        return nsys_row(
            start, start + 1, eventType=kind, text=text, domainId=8, binaryData=blob, **thread
        )

    labels = {
        11: [("NCCL communicator ID", None), ("No. of ranks", 8), ("Rank", 12)],
        5: [("NCCL communicator ID", None), ("Message size [bytes]", 8)],
    }
    tables = {
        "*RUNTIME": [nsys_row(105, 108, correlation=3, nameId=2, **thread)],
        "NVTX_PAYLOAD_SCHEMA_ENTRIES": [
            {"domainId": 8, "schemaId": schema, "idx": place, "name": name, "offset": offset}
            for schema, entries in labels.items()
            for place, (name, offset) in enumerate(entries)
        ],
        "NVTX_EVENTS": [
            event(90, 75, "NCCL"),
            event(95, 59, "ncclCommInitRankConfig", 11, struct.pack("<Qii", 77, 4, 3)),
            event(104, 59, "ncclAllGather", 5, struct.pack("<QQ", 77, 4096)),
        ],
    }
    (found,) = rows_of(warptrace, write_nsys(warptrace.folder / "a.sqlite", **tables))
    columns = "name", "bytes", "communicator", "sequence", "communicator_size", "rank"
    assert [found[column] for column in columns] == ["all-gather", "4096", "77", "1", "4", "3"]


def test_real_ranks_on_one_gpu(warptrace):
    report = warptrace.report(REAL / "ranks-slow.wtr")
    first = report["findings"][0]
    assert (first["id"], report["slowest_rank"]["rank"]) == ("straggler", 1)
    assert first["step_saving_ns"] == pytest.approx(50e6, rel=0.1)


@pytest.mark.parametrize("job", ["fsdp-slow", "graph-slow"])
def test_a_real_rank_that_sleeps_is_told_so(warptrace, job):
    report = warptrace.report(REAL / job)
    first = report["findings"][0]
    assert (first["id"], first["evidence"]["rank"]) == ("straggler", 1)
    assert first["where"][0]["source"].endswith("# slow")
    assert first["fix"].startswith("Remove the sleep")
    assert first["step_saving_ns"] == pytest.approx(100e6, rel=0.1)
    assert "is taken as waiting" not in warptrace.run("report", REAL / job).stdout


def test_a_late_rank_alone_is_told_of_its_sleep(warptrace):
    first = warptrace.report(REAL / "fsdp-slow" / "run-1.wtr")["findings"][0]
    assert (first["id"], first["where"][0]["source"].endswith("# slow")) == ("host-gaps", True)


def test_a_job_beside_another_is_judged_as_it_is_alone(warptrace):
    def savings(*jobs):
        findings = warptrace.report(*jobs)["findings"]
        return {row["id"]: row["step_saving_ns"] for row in findings}

    jobs = REAL / "fsdp-slow", REAL / "graph-even"
    apart = savings(jobs[0]) | savings(jobs[1])
    assert savings(*jobs) == pytest.approx(apart, rel=0.05)
    screen = warptrace.run("report", REAL / "graph-slow", REAL / "graph-even").stdout
    assert "is taken as waiting" not in " ".join(screen.split())


@pytest.mark.parametrize("start", ["45s", "46s", "47s"])
def test_a_window_does_not_pair_a_collective_with_the_next_steps(warptrace, start):
    ranks = warptrace.report(REAL / "graph-slow", "--from", start)["ranks"]
    assert [rank["clock_correction_ns"] for rank in ranks] == [0, 0]


def test_fsdps_layers_are_no_steps_and_its_waits_no_finding(warptrace):
    report = warptrace.report(REAL / "fsdp-slow" / "run-0.wtr")
    assert report["steps"]["count"] == pytest.approx(40, abs=2)
    assert "event-wait" not in [finding["id"] for finding in report["findings"]]


def test_time_slices_of_a_shared_gpu_make_no_straggler(warptrace):
    report = warptrace.report(REAL / "graph-even")
    assert len(report["ranks"]) == 2
    assert "straggler" not in [finding["id"] for finding in report["findings"]]


def test_a_real_pipeline_hangs_for_its_middle_rank(warptrace):
    failure = warptrace.report(REAL / "pipeline-hang")["failure"]
    assert (failure["id"], absentees(failure)) == ("collective-hang", [(1, "never-called")])
    assert failure["where"][0]["source"].endswith("# hang")


needs_cases = pytest.mark.skipif(not CASES.is_dir(), reason="the cases are not here")


@needs_cases
def test_the_rank_that_comes_last_is_not_the_one_with_most_work(warptrace):
    report = warptrace.report(CASES / "faults" / "traces" / "straggler")
    assert (report["findings"][0]["evidence"]["rank"], report["slowest_rank"]["rank"]) == (2, 2)


@needs_cases
def test_other_libraries_kernels_communicate_too(warptrace):
    report = warptrace.report(CASES / "faults" / "traces" / "custom-collectives.json", "--no-steps")
    assert report["devices"][0]["communication_ns"] == 3_980_000
    assert (report["findings"][0]["id"], report["findings"][0]["saving_ns"]) == (
        "exposed-communication",
        3_980_000,
    )

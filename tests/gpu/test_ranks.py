"""Jobs with real NCCL, whose ranks take turns on one GPU."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import cuda_programs, ordinary
from support.python_programs import line_marked
from support.runner import Runner

PROGRAM = cuda_programs.PROGRAMS / "parallel.py"
LAYER_BYTES, ACTIVATION_BYTES, LAYERS, STEPS = 768 * 768 * 4, 2048 * 768 * 4, 4, 40
RANKS = {"ddp": 2, "fsdp": 3, "pipeline": 3, "graph": 2}
JOBS = [(kind, fault) for kind in RANKS for fault in ("even", "slow", "hang")]


def record_job(folder, kind, fault):
    (folder / f"{kind}-{fault}").mkdir()
    runner = Runner(folder / f"{kind}-{fault}", WORLD_SIZE=str(RANKS[kind]))
    command = [sys.executable, "-B", PROGRAM, kind, fault, folder / "turns"]
    try:
        ranks = []
        for rank in range(RANKS[kind]):
            runner.environment["RANK"] = str(rank)
            ranks.append(runner.start("record", "-q", "-o", "run-%r.wtr", "--", *command))
        if fault != "hang":
            for process in ranks:
                errors = process.communicate(timeout=600)[1]
                assert process.returncode == 0, errors
            return
        for process in ranks:
            assert process.stdout.readline() == "stuck\n", process.stderr.read()
        time.sleep(5)
        for rank in range(RANKS[kind]):
            runner.environment["RANK"] = str(rank)
            result = runner.run("snapshot", "-o", "stuck-%r.wtr")
            assert result.returncode == 0, result.stderr
    finally:
        runner.close()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = ordinary.KEPT / "ranks" if ordinary.KEPT else tmp_path_factory.mktemp("ranks")
    folder.mkdir(parents=True, exist_ok=True)
    missing = [job for job in JOBS if not (folder / "-".join(job)).exists()]
    with ThreadPoolExecutor(len(JOBS)) as pool:
        list(pool.map(lambda job: record_job(folder, *job), missing))
    return folder


def report_of(warptrace, folder, job, files="run-*.wtr"):
    return warptrace.report(*sorted((folder / job).glob(files)))


@pytest.mark.parametrize(
    ("kind", "name", "bytes_in_a_step"),
    [
        ("ddp", "all-reduce", 2 * LAYERS * LAYER_BYTES),
        ("fsdp", "reduce-scatter", LAYERS * LAYER_BYTES),
        ("fsdp", "all-gather", 2 * LAYERS * LAYER_BYTES),
        ("pipeline", "send", 4 * ACTIVATION_BYTES),
    ],
)
def test_the_bytes_are_those_that_were_sent(warptrace, folder, kind, name, bytes_in_a_step):
    rows = report_of(warptrace, folder, f"{kind}-even")["collectives"]
    assert sum(row["bytes"] for row in rows if row["name"] == name) == STEPS * bytes_in_a_step


@pytest.mark.parametrize("kind", RANKS)
def test_the_late_rank_is_named_with_its_line(warptrace, folder, kind):
    report = report_of(warptrace, folder, f"{kind}-slow")
    first = report["findings"][0]
    screen = warptrace.run("report", folder / f"{kind}-slow").stdout
    assert ("sleep" in first["fix"], "is taken as waiting" in screen) == (True, False)
    assert (first["id"], first["evidence"]["rank"]) == ("straggler", 1)
    assert first["where"][0]["line"] == line_marked(PROGRAM, "slow")
    assert first["step_saving_ns"] == pytest.approx(100e6, rel=0.1)


def test_fsdp_has_whole_steps_and_the_programs_lines(warptrace, folder):
    report = report_of(warptrace, folder, "fsdp-even")
    assert report["steps"]["count"] == pytest.approx(STEPS, abs=3)
    assert "event-wait" not in [finding["id"] for finding in report["findings"]]
    own = sum(line["gpu_ns"] for line in report["lines"] if line["file"].endswith(PROGRAM.name))
    assert own > 0.99 * sum(line["gpu_ns"] for line in report["lines"])


@pytest.mark.parametrize("kind", RANKS)
def test_even_ranks_have_no_straggler(warptrace, folder, kind):
    report = report_of(warptrace, folder, f"{kind}-even")
    assert "straggler" not in [finding["id"] for finding in report["findings"]]
    assert (report["warnings"], report["failure"], len(report["ranks"])) == ([], None, RANKS[kind])


@pytest.mark.parametrize("files", ["stuck-*.wtr", "run-*.wtr"], ids=["live", "killed"])
@pytest.mark.parametrize("kind", RANKS)
def test_a_hang_names_the_rank_that_never_came(warptrace, folder, kind, files):
    failure = report_of(warptrace, folder, f"{kind}-hang", files)["failure"]
    assert (failure["id"], failure["rank"]) == ("collective-hang", 1)
    (absent,) = failure["collective"]["absent"]
    assert (absent["reason"], absent["where"][0]["line"]) == (
        "never-called",
        line_marked(PROGRAM, "hang"),
    )

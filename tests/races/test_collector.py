"""The collector, the stand-ins and their program, all built with ThreadSanitizer."""

import re
import shutil

import pytest

from support.places import BUILD
from support.runner import Runner

RACES = BUILD / "races"
THREADS = " ".join(
    f"thread repeat:150 push:work{n} launch:k{n}:{n}:20us:4 sync pop sleep:1ms done done"
    for n in range(1, 5)
)


@pytest.fixture
def warptrace(tmp_path):
    """The ordinary recorder, installed with the sanitized collector."""
    installation = tmp_path / "installation"
    shutil.copytree(BUILD / "bin", installation / "bin", ignore=shutil.ignore_patterns("*-*"))
    shutil.copytree(
        BUILD / "lib" / "warptrace",
        installation / "lib" / "warptrace",
        ignore=shutil.ignore_patterns("*-x86_64"),
    )
    shutil.copytree(RACES / "lib", installation / "lib", dirs_exist_ok=True)
    runner = Runner(tmp_path, TSAN_OPTIONS="die_after_fork=0:report_thread_leaks=0")
    runner.program = [installation / "bin" / "warptrace"]
    yield runner
    runner.close()


def record(warptrace, steps, *options):
    """Only the program gets the stand-ins, since the recorder has no sanitizer to run them with."""
    libraries = ":".join(str(RACES / "standin" / name) for name in ["driver", "cupti13"])
    program = ["env", f"LD_LIBRARY_PATH={libraries}", RACES / "standin" / "standin-app"]
    run = warptrace.record(*program, *steps.split(), options=["-q", *options])
    assert "ThreadSanitizer" not in run.stderr, run.stderr
    assert run.status == 0, run.stderr
    return run


def test_the_collector_is_really_sanitized(warptrace):
    (collector,) = warptrace.folder.glob("installation/lib/warptrace/*collector*")
    assert b"__tsan_write8" in collector.read_bytes()


@pytest.mark.parametrize("options", [[], ["--calls", "all"]])
def test_threads_that_launch_wait_and_mark_ranges(warptrace, options):
    run = record(warptrace, f"init {THREADS} join", *options)
    assert run.kernel_counts == {f"k{n}": 600 for n in range(1, 5)}


def test_threads_that_compete_for_too_few_buffers(warptrace):
    run = record(warptrace, f"init {THREADS} join", "--buffer-mib", "2")
    (warning,) = (w for w in run.report["warnings"] if w["id"] == "dropped-records")
    dropped = int(re.search(r"dropped ([\d,]+) record", warning["message"])[1].replace(",", ""))
    assert 2400 - dropped <= sum(run.kernel_counts.values()) <= 2400


def test_threads_that_allocate_tensors(warptrace):
    threads = THREADS.replace("sync", "tensor:4096 sync")
    steps = f"load:{RACES / 'standin' / 'torch' / 'libc10_cuda.so'} init {threads} join"
    memory = record(warptrace, steps).report["memory"]
    assert (memory["peak_bytes"] >= 4096, memory["end_bytes"]) == (True, 0)


def kernels_in_window(warptrace, *options):
    (warptrace.folder / "run.wtr").unlink(missing_ok=True)
    return record(warptrace, f"init {THREADS} join sleep:300ms", *options).kernel_counts


@pytest.mark.parametrize("options", [["--range", "work2"], ["--delay", "100ms"]])
def test_a_window_that_opens_among_them(warptrace, options):
    assert kernels_in_window(warptrace, *options)


def test_a_window_that_closes_among_them(warptrace):
    # On a busy machine the program takes longer than the first window to start.
    lengths = (f"{300 << doublings}ms" for doublings in range(6))
    assert any(kernels_in_window(warptrace, "--duration", length) for length in lengths)


@pytest.mark.parametrize("end", ["exit:0", "_exit:0"])
def test_an_exit_while_they_still_run(warptrace, end):
    assert record(warptrace, f"init {THREADS} sleep:150ms {end}").report["complete"]


@pytest.mark.parametrize("attempt", range(5))
def test_threads_whose_first_ranges_come_at_the_same_moment(warptrace, attempt):
    first = f"thread meet:4 push:first{attempt} pop done " * 4
    run = record(warptrace, f"{first} join init launch:k:1:20us sync")
    assert [(r["name"], r["count"]) for r in run.report["ranges"]] == [(f"first{attempt}", 4)]


def test_ranges_before_cuda_starts_and_a_lack_of_descriptors(warptrace):
    early = "thread repeat:200 push:early pop sleep:200us done done"
    steps = f"{early} init no-more-files {THREADS} join files-again"
    assert sum(record(warptrace, steps).kernel_counts.values()) == 2400

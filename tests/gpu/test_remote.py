"""--host to this very machine, through a loopback sshd."""

import csv
import os
import subprocess
import tarfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from support import sshd
from support.runner import Recording, Runner


@pytest.fixture
def box(tmp_path_factory: pytest.TempPathFactory) -> Iterator[sshd.Sshd]:
    if not sshd.is_available():
        pytest.skip("there is no sshd; see tests/support/sshd.py")
    with sshd.Sshd(tmp_path_factory.mktemp("box"), sshd.gpu_environment()) as server:
        yield server
        print(server.log.read_text())  # shown if the test has failed


def essence(run: Recording) -> dict[str, object]:
    assert (run.status, run.warnings, run.report["complete"]) == (0, {}, True), run.stderr
    return {
        "kernels": run.kernel_counts,
        **{key: run.gpu[key] for key in ["uuid", "copies", "memsets", "streams"]},
    }


def findings_above(run: Recording, share: float) -> set[str]:
    least = share * run.gpu["span_ns"]
    return {each["id"] for each in run.report["findings"] if (each["saving_ns"] or 0) > least}


@pytest.mark.parametrize("mode", ["concurrent", "one-stream", "synced", "copy-pageable", "storm"])
def test_same_counts_and_findings_as_a_local_run(warptrace, known, box, mode):
    local = warptrace.record(known, mode)
    remote = warptrace.record(known, mode, options=[*box.options(), "--upload", known])
    both = f"{local.stderr}\nREMOTE:\n{remote.stderr}"
    assert essence(remote) == essence(local), both
    # Savings differ between any two runs, so one may lie on either side of any single limit.
    assert findings_above(local, 0.2) <= findings_above(remote, 0.05), both
    assert findings_above(remote, 0.2) <= findings_above(local, 0.05), both


def test_selftest_monitor_and_doctor(warptrace, box):
    test = warptrace.run("selftest", *box.options())
    assert test.returncode == 0, test.stdout + test.stderr
    watch = warptrace.run("monitor", *box.options(), "--interval=100ms", "--duration=2s")
    rows = list(csv.DictReader(watch.stdout.splitlines()))
    assert rows and float(rows[-1]["mem_total_mib"]) > 0, watch.stdout + watch.stderr
    doctor = warptrace.run("doctor", *box.options())
    assert (doctor.returncode, rows[0]["name"][-4:] in doctor.stdout) == (0, True), doctor


def test_the_unpacked_archive_records(warptrace: Runner, known: Path, box: sshd.Sshd) -> None:
    archive = os.environ.get("WARPTRACE_ARCHIVE")
    if not archive:
        pytest.skip("WARPTRACE_ARCHIVE names no archive from ./dev dist")
    with tarfile.open(archive) as packed:
        packed.extractall(warptrace.folder)
    (program,) = warptrace.folder.glob("warptrace-*/bin/warptrace")
    for options in [[], box.options()]:
        command = [program, "record", "-o", "run.wtr", *options, "--", known, "concurrent"]
        result = subprocess.run(command, cwd=warptrace.folder, capture_output=True, text=True)
        assert result.returncode == 0, result
        report = warptrace.report("run.wtr")
        found = (report["warnings"], [gpu["max_concurrent_kernels"] for gpu in report["devices"]])
        assert found == ([], [3]), result

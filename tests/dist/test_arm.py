"""The aarch64 archive under qemu-user, with glibc 2.17 and the stand-ins."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.packages import ARM_BUILD, ON_ARM, arm_environment
from support.places import CASES, REAL, ROOT
from support.runner import Runner
from support.sshd import Sshd, write_script
from support.standins import STEP

APP = ARM_BUILD / "standin" / "standin-app"


@pytest.fixture
def on_arm(tmp_path_factory, arm):
    runner = Runner(tmp_path_factory.mktemp("run"), **arm_environment())
    runner.program = [ON_ARM, arm / "bin/warptrace"]
    yield runner
    runner.close()


def test_the_unit_tests():
    command = [ON_ARM, ARM_BUILD / "bin/warptrace-tests", "--gtest_brief=1"]
    subprocess.run(command, env=os.environ | arm_environment(), check=True, timeout=3600)


@pytest.mark.parametrize("page_size", [4096, 65536])
def test_it_records_all_up_to_an_exit_that_skips_the_handlers(on_arm, page_size):
    if page_size != 4096:
        # With such pages, qemu 7 crashes any program that has glibc 2.17, or that copies a
        # library's name with SVE.
        on_arm.environment |= {
            "QEMU_PAGESIZE": str(page_size),
            "QEMU_LD_PREFIX": "/usr/aarch64-linux-gnu",
            "QEMU_CPU": "neoverse-n1",
        }
    recording = on_arm.record(APP, *f"init repeat:200 {STEP} done _exit:3".split())
    assert (recording.status, recording.kernel_counts) == (3, {"a": 1200, "b": 200})
    assert (recording.report["complete"], recording.warnings) == (True, {})
    assert recording.rows("kernels")["b"]["median_ns"] == pytest.approx(50_000, rel=0.01)
    assert recording.report["lines"][0]["function"] != ""


def test_a_killed_program_keeps_what_was_read_early(on_arm):
    steps = "init launch:quick:1:1ms:5 launch:stuck:1:1000s sleep:1000s"
    recorder = on_arm.start_recording(APP, *steps.split())
    on_arm.wait_until(lambda run: run.kernel_counts == {"quick": 5})
    (process,) = on_arm.report("run.wtr")["processes"]
    os.kill(process["pid"], signal.SIGKILL)
    assert "stuck" in on_arm.finish(recorder).warnings["still-running"]


@pytest.mark.parametrize("folder", [REAL.parent, ROOT / "examples", CASES], ids=["fixtures", "examples", "cases"])
def test_reports_equal_those_of_x86_64(on_arm, warptrace, folder):
    if not folder.is_dir():
        pytest.skip("no real traces: set WARPTRACE_CASES")
    read = 0
    for path in sorted(folder.rglob("*")):
        ours, theirs = (runner.run("report", "--json", path) for runner in [on_arm, warptrace])
        assert (ours.returncode, ours.stdout) == (theirs.returncode, theirs.stdout), path
        read += ours.returncode == 0
    assert read > 4


def test_from_x86_64_to_an_arm_host(warptrace, arm):
    box = warptrace.folder / "box"
    box.mkdir()
    write_script(box / "uname", "echo Linux aarch64")
    shell = write_script(box / "login", f'PATH={box}:$PATH exec {ON_ARM} /bin/sh "$@"')
    with Sshd(box, arm_environment(), shell) as sshd:
        steps = "init launch:spin:1:1ms:3 sync".split()
        recording = warptrace.record(APP, *steps, options=sshd.options())
        assert (recording.status, recording.kernel_counts) == (0, {"spin": 3}), recording.stderr
        (agent,) = Path(sshd.home).rglob("warptrace-agent")
        assert agent.read_bytes() == (arm / "lib/warptrace/warptrace-agent").read_bytes()
        monitor = warptrace.run("monitor", *sshd.options(), "--", "sleep", "1")
        assert "Stand-in" in monitor.stdout + monitor.stderr

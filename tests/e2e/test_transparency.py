"""The program behaves as it would without us."""

import os
import pty
import signal
import subprocess
import sys

import pytest

from support.places import WARPTRACE
from support.standins import app

COUNT_SIGNALS = """
import signal, sys, time
seen = []
for number in sys.argv[1:]: signal.signal(int(number), lambda *_: seen.append(1))
print("ready", flush=True)
while not seen: time.sleep(0.01)
time.sleep(0.5)
print(len(seen))
"""


def test_streams_arguments_and_status_pass_through(warptrace):
    script = 'cat; printf "%s|" "$@"; echo oops >&2; exit 42'
    run = warptrace.record("sh", "-c", script, "sh", "-o", "--", "", "a b", "[1,2]", input="in\n")
    assert (run.status, run.stdout) == (42, "in\n-o|--||a b|[1,2]|")
    assert run.stderr.startswith("oops\n")


def test_the_separator_is_optional(warptrace):
    result = warptrace.run("record", "-q", "printf", "%s,", "-q", "--help", "--", "x")
    assert result.stdout == "-q,--help,--,x,"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_exactly_once(warptrace, number, send):
    process = warptrace.start_recording(sys.executable, "-c", COUNT_SIGNALS, int(number))
    assert process.stdout.readline() == "ready\n"
    send(process.pid, number)
    run = warptrace.finish(process)
    assert (run.status, run.stdout, run.report["complete"]) == (0, "1\n", True)


def test_signal_settings_and_open_files_are_inherited_unchanged(warptrace):
    def as_under_nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    command = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    blocked, ignored = warptrace.record(*command, preexec_fn=as_under_nohup).stdout.split()[1::2]
    assert (int(blocked, 16), int(ignored, 16) & 0xFFFF) == (0, 1)
    assert warptrace.record("ls", "/proc/self/fd").stdout.split() == ["0", "1", "2", "3"]


def test_a_daemon_is_not_waited_for(warptrace):
    run = warptrace.record("sh", "-c", "setsid sleep 2 >/dev/null 2>&1 </dev/null &")
    assert "waiting" not in run.stderr


@pytest.mark.parametrize(("death", "status"), [("raise:9", 137), ("raise:11", 139)])
def test_death_keeps_the_work_before_it(warptrace, death, status):
    run = warptrace.record(*app(f"init push:open launch:k:1:1us:1000 sync sleep:600ms {death}"))
    assert (run.status, run.kernel_counts, run.report["complete"]) == (status, {"k": 1000}, False)
    assert run.report["run"]["exit_signal"] in run.warnings["unfinished-process"]
    assert run.rows("ranges")["open"]["kernels"] == 1000


def test_underscore_exit_loses_nothing(warptrace):
    run = warptrace.record(*app("init launch:k:1:1us:1000 sync _exit:3"))
    assert (run.status, run.kernel_counts, run.warnings) == (3, {"k": 1000}, {})


def test_exit_does_not_wait_for_a_long_kernel(warptrace):
    run = warptrace.record(*app("init launch:short:1:20ms launch:endless:2:1h"))
    assert run.kernel_counts == {"short": 1}
    assert "endless" in run.warnings["untimed"]


def test_kill_of_the_whole_job_during_a_hang(warptrace):
    steps = "init launch:k:1:1us:500 launch:stuck:1:1h launch:behind:1:1us launch:k:2:1us:500 sync"
    process = warptrace.start_recording(*app(steps))
    warptrace.wait_until(lambda run: run.kernel_counts == {"k": 1000})
    os.killpg(process.pid, signal.SIGKILL)
    run = warptrace.finish(process)
    assert (run.kernel_counts, set(run.warnings)) == ({"k": 1000}, {"cut", "still-running"})
    assert "stuck" in run.warnings["still-running"]
    assert "behind" not in run.warnings["still-running"]

    assert list(warptrace.temporary.iterdir())
    warptrace.record("true")
    assert not list(warptrace.temporary.iterdir()), "the next recording clears up"


def test_killed_recorder_leaves_the_program_running(warptrace):
    # It waits at "cat" until finish() ends its input.
    steps = "init launch:k:1:1us cat repeat:100 launch:k:1:1us sleep:20ms done say:finished"
    process = warptrace.start_recording(*app(steps))
    warptrace.wait_until(lambda run: run.kernel_counts)
    process.kill()
    run = warptrace.finish(process)
    assert (run.stdout, run.stderr.count("the recorder was killed")) == ("finished\n", 1)
    assert 0 < run.gpu["kernels"] < 100
    assert set(run.warnings) - {"still-running"} == {"cut"}
    assert not list(warptrace.temporary.iterdir())


def bash(warptrace, script):
    """Runs a script in which "$@" is `warptrace record -o run.wtr --`."""
    command = ["bash", "-c", script, "bash", WARPTRACE, "record", "-o", "run.wtr", "--"]
    return subprocess.run(
        command, cwd=warptrace.folder, env=warptrace.environment, capture_output=True, text=True
    )


def test_a_reader_that_the_shell_started_is_not_waited_for(warptrace):
    assert "waiting" not in bash(warptrace, '"$@" echo hi > >(cat)').stderr


def test_status_survives_a_closed_stderr(warptrace):
    script = """"$@" sh -c 'echo hi; sleep 0.3' 2>&1 | head -1; exit ${PIPESTATUS[0]}"""
    assert bash(warptrace, script).returncode == 0


def test_stdout_closes_when_the_program_closes_it(warptrace):
    process = warptrace.start_recording("sh", "-c", "exec >&-; read line")
    assert process.stdout.read() == ""
    assert process.poll() is None


def test_signals_in_quick_succession_arrive_once_each(warptrace):
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGXCPU, signal.SIGRTMIN]
    process = warptrace.start_recording(sys.executable, "-c", COUNT_SIGNALS, *map(int, numbers))
    process.stdout.readline()
    for number in numbers:
        os.killpg(process.pid, number)
    run = warptrace.finish(process)
    assert (run.status, run.stdout, run.report["complete"]) == (0, "4\n", True)


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_waiting_for_jobs_ends_at_a_signal_unless_it_is_ignored(warptrace, number):
    os.mkfifo(gate := warptrace.folder / "gate")
    job = app("init say-file:gate launch:k:1:1ms sync")
    process = warptrace.start_recording(
        "sh",
        "-c",
        '"$@" &',
        "sh",
        *job,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    )
    assert "waiting" in process.stderr.readline()
    with gate.open("w"):  # the job goes on once this is closed
        process.send_signal(number)
        if number == signal.SIGTERM:
            process.wait(60)
    assert ("left-running" in warptrace.finish(process).warnings) == (number == signal.SIGTERM)


def test_ctrl_c_stops_the_loop_that_we_are_in(warptrace):
    script = """for i in 1 2; do "$0" record -q -o "$1" sh -c 'echo ready; exec sleep 5'; done"""
    pid, terminal = pty.fork()
    if pid == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        arguments = ["bash", "-c", script, WARPTRACE, warptrace.folder / "run.wtr"]
        os.execvpe("bash", arguments, warptrace.environment)
    assert b"ready" in os.read(terminal, 100)
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGINT
    os.close(terminal)
    assert warptrace.report("run.wtr")["complete"]

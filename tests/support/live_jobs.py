"""A job that runs under warptrace while a test asks for its snapshots."""

import sys
import time

from support.places import ROOT
from support.python_programs import PROGRAMS
from support.runner import Recording


def wait_for(condition, what):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline, f"it never came to {what}"
        time.sleep(0.05)
    return result


class LiveJob:
    """tests/e2e/programs/stalls.py, unless another command is given that takes the same orders."""

    def __init__(self, runner, *options, command=None):
        self.runner = runner
        support = f"PYTHONPATH={ROOT / 'tests' / 'support'}"
        command = command or [sys.executable, "-B", PROGRAMS / "stalls.py"]
        self.process = runner.start("record", *options, "--env", support, "--", *command)
        assert self.process.stdout.readline() == "running\n", self.process.stderr.read()
        self.taken = 0

    def order(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def snapshot(self, *options, pid=None):
        self.taken += 1
        name = f"snapshot-{self.taken}.wtr"
        result = self.runner.run("snapshot", pid or self.process.pid, "-o", name, *options)
        assert result.returncode == 0, result.stderr
        return Recording(0, result.stdout, result.stderr, self.runner.report(name))

    def run_for(self, seconds, file="run.wtr"):
        """Of the recording's own time, from now."""

        def last_work():
            if self.runner.run("report", "--no-findings", file).returncode != 0:
                return 0
            devices = self.runner.report("--no-findings", file)["devices"]
            return max((gpu["start_ns"] + gpu["span_ns"] for gpu in devices), default=0)

        end = wait_for(last_work, "any work") + seconds * 1e9
        wait_for(lambda: last_work() >= end, f"{seconds} s more")

    def stall_file(self, number=1, reason=None):
        name = f"run-stall-{number}.wtr"

        def saved():
            report = (self.runner.folder / name).exists() and self.runner.report(name)
            return report and reason in (None, report["snapshot"]["reason"]) and report

        return Recording(0, "", "", wait_for(saved, name))

    def finish(self, status=3):
        stdout, stderr = self.process.communicate(f"exit {status}\n", timeout=120)
        assert (self.process.returncode, stdout.startswith("steps ")) == (status, True), stderr
        return stderr
